"""Backups of the embedded database, which are SQLite databases themselves."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from casino.core.db import database
from casino.core.errors import Malformed, WrongState

SIGNATURE = b"SQLite format 3\0"


def back_up(path: Path) -> None:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])
    try:
        with closing(sqlite3.connect(path)) as books:
            _require_whole(books)
    except sqlite3.Error as error:
        raise WrongState(
            "backup_unusable",
            "No backup was made, since it could not be restored: {error}. The database is damaged; keep the earlier "
            "backups, and a copy of the data folder.",
            error=error,
        ) from error


def _require_whole(books: sqlite3.Connection) -> None:
    (verdict,) = books.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])
    books.execute("SELECT 1 FROM core_house, ledger_entry, django_migrations LIMIT 1")


def applied_migrations(books: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(books.execute("SELECT app, name FROM django_migrations"))


@contextmanager
def checked_copy(path: Path) -> Iterator[Path]:
    """A whole copy that may be changed. It includes any write-ahead log, so `path` can be a stopped database too."""
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=settings.PITBOOK_HOME) as folder:
        copy = Path(folder) / "pitbook.sqlite3"
        try:
            with (
                closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as books,
            ):
                source.backup(books)
                _require_whole(books)
                database.require_known(applied_migrations(books), MigrationLoader(None))
        except sqlite3.Error as error:
            raise Malformed(
                "not_a_backup", "{path} is not a whole backup of Pitbook: {error}.", path=path, error=error
            ) from error
        yield copy


def restore(copy: Path) -> None:
    connection.ensure_connection()
    with closing(sqlite3.connect(copy)) as books, connection.wrap_database_errors:
        books.backup(connection.connection)
    connection.close()
