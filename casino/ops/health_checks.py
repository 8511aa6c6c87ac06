"""Health checks. None needs a token, or the broker, without which dealers keep dealing."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse

from casino.api.problems import is_read_only, log_outage, problem
from casino.core.db import database
from casino.core.errors import DomainError
from casino.ops import writability

FRESH_SECONDS = 1
_LONGEST_WAIT_SECONDS = 2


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


WRITES, SCHEMA = SharedCheck(writability.check), SharedCheck(check_schema)


def _answer(failure: Failure | None) -> HttpResponse:
    if failure is None:
        return JsonResponse({"status": "ok"})
    response = problem(503, *failure)
    response["Retry-After"] = "1"
    return response


def livez(request: HttpRequest) -> HttpResponse:
    """200 while the web server answers at all. Restarting it would not bring a database back."""
    return _answer(None)


def healthz(request: HttpRequest) -> HttpResponse:
    """200 only while a hand can be written."""
    return _answer(WRITES.failure())


def readyz(request: HttpRequest) -> HttpResponse:
    """200 if this server should be sent traffic: it is healthy, and the database has this release's schema."""
    return _answer(SCHEMA.failure() or WRITES.failure())
