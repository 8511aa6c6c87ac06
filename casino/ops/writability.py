"""Finding out whether a hand could be written now, without writing one."""

import secrets
import tempfile
from pathlib import Path

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone

from tables.transaction import locked_tables

# Several times what a hand takes. A small write can still fit into a file's spare room on a full disk.
_ROOM_BYTES = 2**20
_APPS_THAT_A_HAND_WRITES = ("core", "ledger", "staff", "tables")


def check() -> None:
    """Raise the database error or `OSError` that a hand would meet. It waits for a lock as long as a hand would."""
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
