"""Backing up and restoring. A backup is in its database's own format, so it needs no Pitbook to be opened."""

from pathlib import Path

from django.db import connection

from casino.core import house
from casino.core.db import database
from casino.core.errors import Malformed, WrongState, quoted
from casino.core.files import drafted
from casino.ops.backups import postgres, sqlite, sqlite_to_postgres
from casino.staff.models import User
from ledger.journal import log_house_event
from ledger.models import Entry
from reports.nightly import files


def back_up(path: Path) -> None:
    """One moment of the books, taken without stopping play. It is checked, and only the owner can read it."""
    if Entry._meta.db_table not in connection.introspection.table_names():
        raise WrongState("no_books", "There are no books here to back up. Check PITBOOK_HOME and DATABASE_URL.")
    if path.exists():
        raise WrongState("file_exists", "{path} already exists, and a backup never replaces a file.", path=path)
    with drafted(path) as draft:
        (sqlite if connection.vendor == "sqlite" else postgres).back_up(draft)


def restore(path: Path) -> None:
    """Into an installation that holds nothing. A backup of the embedded database can go into PostgreSQL."""
    with path.open("rb") as file:
        start = file.read(len(sqlite.SIGNATURE))
    if not start.startswith((sqlite.SIGNATURE, postgres.SIGNATURE)):
        raise Malformed(
            "not_a_backup", "{path} was not made by `pitbook backup`. If it is compressed, unpack it.", path=path
        )
    _require_empty()
    if start.startswith(postgres.SIGNATURE):
        if connection.vendor == "sqlite":
            raise WrongState(
                "wrong_database", "{path} is a backup of PostgreSQL, so DATABASE_URL must name one.", path=path
            )
        postgres.restore(path)
    else:
        with sqlite.checked_copy(path) as copy:
            (sqlite.restore if connection.vendor == "sqlite" else sqlite_to_postgres.into_postgres)(copy)
    house.currency.cache_clear()
    database.make_ready(migrate=True)
    log_house_event("books_restored", f"From {quoted(path.name, longest=100)}.", actor_id=None)
    files.want_missing_files()


def _require_empty() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model._default_manager.exists() for model in (Entry, User)):
        raise WrongState(
            "not_empty",
            "This installation already has books, and a restore never replaces them. "
            "Point PITBOOK_HOME or DATABASE_URL at a new folder or database.",
        )
