"""What is checked before any of Pitbook's processes touches its data, and how a failure is worded."""

import gc
import logging
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import Error, OperationalError, connection, connections
from django.db.backends.signals import connection_created
from django.urls import get_resolver

from casino.core.errors import DomainError
from casino.ops import environment, logs, privacy

# The first with RETURNING.
OLDEST_SQLITE = (3, 35)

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
    """Refuse bad seed values before a database is begun with them, then make the data folder."""
    # Models cannot be imported until Django has been set up.
    from casino.core import house
    from casino.core.money import Currency

    readers = {
        "PITBOOK_TIME_ZONE": house.parse_zone,
        "PITBOOK_DAY_STARTS": house.parse_clock,
        "PITBOOK_CURRENCY": Currency.named,
    }
    for variable, read in readers.items():
        try:
            if text := getattr(settings, variable):
                read(text)
        except DomainError as error:
            raise ImproperlyConfigured(f"{variable}: {error}") from error
    _refuse_old_sqlite()
    environment.prepare_home()
    privacy.make_data_private()
    # On a first start the settings were read before the key existed.
    settings.SECRET_KEY = environment.secret_key()


def prepare_service() -> None:
    """For a web server or a worker, which must outlast a database that is down for now."""
    from casino.core.db import database

    prepare()
    try:
        database.make_ready()
    except OperationalError as error:
        logger.warning("%s", _database_failure(error))
    finally:
        # Processes that are forked from this one must not share its connection.
        connections.close_all()


def prepare_web_server() -> None:
    from casino.core.db import database

    prepare_service()
    # Only now, so that a migration waits as long as it must.
    connection_created.connect(database.limit_lock_waits)
    logging.getLogger("gunicorn.error").addFilter(logs.WithoutRequestData())


def tune_gc() -> None:
    """By default it keeps walking all that was imported, and the rows of each batch, for a tenth of the time."""
    gc.freeze()
    gc.set_threshold(50_000)


def warm_up() -> None:
    """Do now, once for all of a web server's processes, what would keep the first dealers waiting."""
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
    """Exit with a sentence where the installation is at fault."""
    try:
        yield
    except (ImproperlyConfigured, DomainError) as error:
        sys.exit(f"pitbook: {error}")
    except Error as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"pitbook: {_database_failure(error)}")
