"""What each of Pitbook's processes checks and prepares before it touches the data, and how it reports a failure."""

import gc
import logging
import os
import sqlite3
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import Error, OperationalError, connection, connections
from django.db.backends.signals import connection_created
from django.urls import get_resolver

from casino.core.errors import DomainError
from casino.ops import environment, logs

# The first version that has RETURNING.
OLDEST_SQLITE = (3, 35)
_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# The data folder may be one that holds other things too, so only these are touched.
_DATA_FILES = ("pitbook.sqlite3*", "secret_key", "reports", "uploads", "broker", "beat-schedule*", "migrate.lock")

logger = logging.getLogger(__name__)


def refuse_pytables() -> None:
    if any(True for _ in metadata.distributions(name="tables")):
        raise ImproperlyConfigured(
            "PyTables is installed here, and its package `tables` clashes with Pitbook's. "
            "Install Pitbook into a virtual environment of its own."
        )


def _refuse_old_sqlite() -> None:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise ImproperlyConfigured(
            f"Pitbook needs SQLite {OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or newer, and this Python has "
            f"{sqlite3.sqlite_version}. Use another Python, or set DATABASE_URL to a PostgreSQL."
        )


def prepare() -> None:
    """Check the environment, and only then make the data folder, so that a mistake leaves nothing behind."""
    # Models cannot be imported until Django has been set up.
    from casino.core import house

    house.read_seeds()
    _refuse_old_sqlite()
    environment.prepare_home()
    _make_data_private()
    # On a first start the settings were read before the key existed.
    settings.SECRET_KEY = environment.secret_key()


def _make_data_private() -> None:
    """Make private every file that this process will write, and the data files that exist."""
    os.umask(_GROUP_AND_OTHERS)
    paths = [path for name in _DATA_FILES for path in settings.PITBOOK_HOME.glob(name)]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"]).resolve()
        paths += [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
    for path in paths:
        try:
            was_open = _make_private(path)
        except OSError as error:
            raise ImproperlyConfigured(
                f"{path} cannot be made private ({error.strerror}); give it to the user who runs Pitbook."
            ) from error
        for inner in path.glob("*") if was_open else ():
            # Another user's file is covered by the folder.
            with suppress(PermissionError):
                if not inner.is_symlink():
                    _make_private(inner)


def _make_private(path: Path) -> bool:
    """Take away others' access to a file, which may have just been removed, and return whether they had any."""
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _GROUP_AND_OTHERS:
            path.chmod(mode & ~_GROUP_AND_OTHERS)
            return True
    return False


def prepare_service() -> None:
    """Prepare a web server or a worker, which must start even while the database is down."""
    from casino.core.db import database

    prepare()
    try:
        database.make_ready()
    except OperationalError as error:
        logger.warning("%s", _database_failure(error))
        connection_created.connect(_refuse_until_migrated)
    finally:
        # Processes that are forked from this one must not share its connection.
        connections.close_all()


def _refuse_until_migrated(**kwargs: object) -> None:
    """Treat the database as down until it is up to date, for a service that could not check that as it started."""
    from casino.core.db import database

    try:
        if database.needs_migrating():
            raise OperationalError("it is not up to date; run `pitbook migrate`")
    except (Error, DomainError) as error:
        connection.close()
        raise OperationalError(str(error)) from error
    connection_created.disconnect(_refuse_until_migrated)


def prepare_web_server() -> None:
    from casino.core.db import database
    from casino.core.db.postgresql.base import WatchedConnection

    prepare_service()
    # Only now, so that a migration waits as long as it must.
    connection_created.connect(database.limit_lock_waits)
    WatchedConnection.patience_seconds = 0
    logging.getLogger("gunicorn.error").addFilter(logs.WithoutRequestData())


def tune_gc() -> None:
    """Run the garbage collector less often. By default it takes a tenth of the time, mostly on what was imported."""
    gc.freeze()
    gc.set_threshold(50_000)


def warm_up() -> None:
    """Do the slow first-time work before the web server forks, so that the first dealers do not wait for it."""
    from tables.rules import TableRules

    get_resolver().reverse_dict  # noqa: B018
    TableRules().exposure  # noqa: B018
    tune_gc()
    # A hand waits on the database a dozen times, and after each for any thread that is drawing a page.
    sys.setswitchinterval(0.0005)


def _database_failure(error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    name = connection.settings_dict["NAME"] if connection.vendor == "sqlite" else "in DATABASE_URL"
    return f"The database {name} cannot be used: {cause}"


@contextmanager
def failing_in_one_line() -> Iterator[None]:
    """Exit with one sentence, and no traceback, if the installation is at fault."""
    try:
        yield
    except (ImproperlyConfigured, DomainError) as error:
        sys.exit(f"pitbook: {error}")
    except Error as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"pitbook: {_database_failure(error)}")
