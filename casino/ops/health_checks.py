"""The health checks. They need no token, and ignore the broker, because dealers can keep dealing without it."""

import secrets
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

from casino.api.problems import is_read_only, log_outage, problem
from casino.core.db import database
from casino.core.errors import DomainError
from tables.transaction import locked_tables

FRESH_SECONDS = 1
_LONGEST_WAIT_SECONDS = 2
# This is several times what a hand takes. A small write can still fit into a file's spare room on a full disk.
_ROOM_BYTES = 2**20
_APPS_THAT_A_HAND_WRITES = ("core", "ledger", "staff", "tables")


class Failure(NamedTuple):
    code: str
    detail: str


_UNAVAILABLE = Failure("database_unavailable", "The database cannot take a hand. The server's log says why.")


class SharedCheck:
    """A check that anyone may ask for. A process runs it in one thread at a time, and at most once a second."""

    def __init__(self, check: Callable[[], Failure | None]) -> None:
        self._check, self._running = check, threading.Lock()
        self._failure: Failure | None = None
        self._fresh_until = float("-inf")

    def failure(self) -> Failure | None:
        # While it fails it may be slow, and callers that waited for it would take the dealers' threads.
        if not self._running.acquire(timeout=0 if self._failure else _LONGEST_WAIT_SECONDS):
            self._failure = self._failure or _UNAVAILABLE
            return self._failure
        try:
            if time.monotonic() >= self._fresh_until:
                self._failure = self._run()
                self._fresh_until = time.monotonic() + FRESH_SECONDS
            return self._failure
        finally:
            self._running.release()

    def _run(self) -> Failure | None:
        try:
            return self._check()
        except DomainError as error:
            return Failure(error.code, error.message)
        except (DatabaseError, InterfaceError, OSError) as error:
            log_outage(error)
            if is_read_only(error):
                return Failure("database_read_only", "The database takes no writes.")
            return _UNAVAILABLE


def check_schema() -> Failure | None:
    if database.needs_migrating():
        return Failure("not_migrated", "The database is not up to date; run `pitbook migrate`.")
    return None


def check_writes() -> None:
    """Raise the error that storing a hand would meet now, without storing one. It waits for locks as a hand would."""
    if connection.vendor == "sqlite":
        with tempfile.TemporaryFile(dir=Path(connection.settings_dict["NAME"]).parent) as file:
            file.write(bytes(_ROOM_BYTES))
    else:
        with transaction.atomic():
            _check_room_on_postgres()
            _check_locks_on_postgres()
            transaction.set_rollback(True)
    # Only a commit reaches the disk and any standby. This one leaves no row, and touches none that is in use.
    with transaction.atomic():
        Session.objects.create(session_key=secrets.token_hex(16), expire_date=timezone.now()).delete()


def _check_room_on_postgres() -> None:
    """Make the server write a temporary file, which takes no privilege: these rows do not fit in `work_mem`."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL work_mem = '64kB'")
        cursor.execute("SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[%s]))", [_ROOM_BYTES // 1024])


def _check_locks_on_postgres() -> None:
    models = (model for app in _APPS_THAT_A_HAND_WRITES for model in apps.get_app_config(app).get_models())
    names = sorted({model._meta.db_table for model in models})
    with connection.cursor() as cursor:
        # Writers all take this mode, so it waits only for what would stop them, and stops none.
        cursor.execute(f"LOCK TABLE {', '.join(names)} IN ROW EXCLUSIVE MODE")
    # One stuck table must not take the whole casino out of service, so any free one will do.
    open_tables = locked_tables().exclude(box=None)
    if not open_tables.select_for_update(no_key=True, skip_locked=True).first():
        open_tables.first()


WRITES, SCHEMA = SharedCheck(check_writes), SharedCheck(check_schema)


def _answer(failure: Failure | None) -> HttpResponse:
    if failure is None:
        return JsonResponse({"status": "ok"})
    response = problem(503, *failure)
    response["Retry-After"] = "1"
    return response


def livez(request: HttpRequest) -> HttpResponse:
    """Answer 200 while the web server runs at all, since restarting it would not bring a database back."""
    return _answer(None)


def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 only while a hand can be written."""
    return _answer(WRITES.failure())


def readyz(request: HttpRequest) -> HttpResponse:
    """Answer 200 if this server should get traffic: it is healthy, and the database has this release's schema."""
    return _answer(SCHEMA.failure() or WRITES.failure())
