"""Backing up and restoring. A backup is in its database's own format, so it can be opened without Pitbook."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from psycopg import pq
from psycopg.conninfo import make_conninfo

from casino.core import house
from casino.core.db import database
from casino.core.errors import Malformed, WrongState, quoted
from casino.core.files import drafted
from casino.ops import environment
from casino.staff.models import User
from ledger.journal import log_house_event
from ledger.models import Entry
from reports.nightly import files

_SQLITE_SIGNATURE = b"SQLite format 3\0"
_POSTGRES_SIGNATURE = b"PGDMP"
# A restore belongs to whichever role makes it.
_WITHOUT_ROLES = ("--no-owner", "--no-privileges")


def back_up(path: Path) -> None:
    """Write a snapshot of the database without stopping play. The file is checked, and only its owner can read it."""
    if Entry._meta.db_table not in connection.introspection.table_names():
        raise WrongState("no_books", "There are no books here to back up. Check PITBOOK_HOME and DATABASE_URL.")
    if path.exists():
        raise WrongState("file_exists", "{path} already exists, and a backup never replaces a file.", path=path)
    with drafted(path) as draft:
        (_back_up_sqlite if connection.vendor == "sqlite" else _back_up_postgres)(draft)


def restore(path: Path) -> None:
    """Fill an empty installation from a backup. A backup of SQLite can also be restored into PostgreSQL."""
    with path.open("rb") as file:
        start = file.read(len(_SQLITE_SIGNATURE))
    if not start.startswith((_SQLITE_SIGNATURE, _POSTGRES_SIGNATURE)):
        raise Malformed(
            "not_a_backup", "{path} was not made by `pitbook backup`. If it is compressed, unpack it.", path=path
        )
    _require_empty()
    if start.startswith(_POSTGRES_SIGNATURE):
        if connection.vendor == "sqlite":
            raise WrongState(
                "wrong_database", "{path} is a backup of PostgreSQL, so DATABASE_URL must name one.", path=path
            )
        _restore_postgres(path)
    else:
        with _checked_sqlite_copy(path) as copy:
            (_restore_sqlite if connection.vendor == "sqlite" else _copy_sqlite_into_postgres)(copy)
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


def _back_up_sqlite(path: Path) -> None:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])
    try:
        with closing(sqlite3.connect(path)) as books:
            _require_undamaged(books)
    except sqlite3.Error as error:
        raise WrongState(
            "backup_unusable",
            "No backup was made, since it could not be restored: {error}. The database is damaged; keep the earlier "
            "backups, and a copy of the data folder.",
            error=error,
        ) from error


def _require_undamaged(books: sqlite3.Connection) -> None:
    (verdict,) = books.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])
    books.execute("SELECT 1 FROM core_house, ledger_entry, django_migrations LIMIT 1")


def _applied_migrations(books: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(books.execute("SELECT app, name FROM django_migrations"))


@contextmanager
def _checked_sqlite_copy(path: Path) -> Iterator[Path]:
    """Yield a checked copy that may be changed. It takes in any write-ahead log, so `path` can be a database too."""
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=settings.PITBOOK_HOME) as folder:
        copy = Path(folder) / "pitbook.sqlite3"
        try:
            with (
                closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as books,
            ):
                source.backup(books)
                _require_undamaged(books)
                database.require_known(_applied_migrations(books), MigrationLoader(None))
        except sqlite3.Error as error:
            raise Malformed(
                "not_a_backup", "{path} is not a whole backup of Pitbook: {error}.", path=path, error=error
            ) from error
        yield copy


def _restore_sqlite(copy: Path) -> None:
    connection.ensure_connection()
    with closing(sqlite3.connect(copy)) as books, connection.wrap_database_errors:
        books.backup(connection.connection)
    connection.close()


def _run_client(program: str, *arguments: str, connected: bool = True) -> str:
    """Run one of PostgreSQL's client programs, and return what it prints."""
    if not shutil.which(program):
        raise WrongState(
            "program_missing", "{program} is not on PATH. It comes with PostgreSQL's client programs.", program=program
        )
    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    given = {name: value for name, value in connection.get_connection_params().items() if name in known}
    # Other users can read a command line, but not its environment.
    password = {"PGPASSWORD": str(given.pop("password"))} if "password" in given else {}
    target = ["--no-password", f"--dbname={make_conninfo('', **given)}"] if connected else []
    done = subprocess.run(
        [program, *target, *arguments], env=os.environ | password, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        said = " ".join(done.stderr.split())[:500]
        raise WrongState("program_failed", "{said}" if said else "{program} was stopped.", said=said, program=program)
    return done.stdout


def _require_the_servers_version(program: str) -> None:
    """Refuse a client of another version: a newer one writes archives that the server's own clients cannot read."""
    server = connection.get_database_version()[0]
    said = _run_client(program, "--version", connected=False).strip()
    if not re.search(rf"\(PostgreSQL\) {server}(?!\d)", said):
        raise WrongState(
            "backup_unusable",
            "No backup was made, since it might not restore: the server is PostgreSQL {server}, but PATH has {said}."
            " Put the client programs of PostgreSQL {server} first on PATH.",
            server=server,
            said=said,
        )


def _back_up_postgres(path: Path) -> None:
    for program in ("pg_dump", "pg_restore"):
        _require_the_servers_version(program)
    _run_client("pg_dump", "--format=custom", *_WITHOUT_ROLES, f"--file={path}")
    try:
        _run_client("pg_restore", f"--file={os.devnull}", str(path.resolve()), connected=False)
    except WrongState as error:
        raise WrongState(
            "backup_unusable", "No backup was made, since it could not be read back: {error}", error=error
        ) from error


def _restore_postgres(path: Path) -> None:
    archive = str(path.resolve())
    if " ledger_entry " not in _run_client("pg_restore", "--list", archive, connected=False):
        raise Malformed("not_a_backup", "{path} is a backup of some other program's database.", path=path)
    applied = _run_client(
        "pg_restore", "--data-only", "--table=django_migrations", "--file=-", archive, connected=False
    )
    database.require_known(re.findall(r"^\d+\t(\w+)\t(\w+)\t", applied, re.MULTILINE), MigrationLoader(None))
    # An installation that has been migrated, but never used, has tables that would be in the way.
    with connection.cursor() as cursor:
        tables = [*connection.introspection.django_table_names(), "django_migrations"]
        cursor.execute(f"DROP TABLE IF EXISTS {', '.join(tables)}; DROP FUNCTION IF EXISTS pitbook_refuse")
    _run_client("pg_restore", "--single-transaction", *_WITHOUT_ROLES, archive)
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {', '.join(connection.introspection.django_table_names(only_existing=True))}")


def _migrate_sqlite_copy(copy: Path) -> None:
    """Migrate the copy in another process, since migrations and their hooks work on the default database."""
    with closing(sqlite3.connect(copy)) as books:
        applied = _applied_migrations(books)
    if applied >= set(MigrationLoader(None).graph.leaf_nodes()) and database.UNFINISHED not in applied:
        return
    done = subprocess.run(
        [sys.executable, "-c", "from casino.cli import main; main()", "migrate"],
        env=os.environ | {"DATABASE_URL": environment.sqlite_url(copy), "PITBOOK_HOME": str(copy.parent)},
        cwd=environment.CODE_FOLDER,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise WrongState(
            "not_migrated", "The backup could not be brought up to date: {cause}", cause=done.stderr.strip()[-500:]
        )


def _copy_sqlite_into_postgres(copy: Path) -> None:
    """Copy every row in one transaction, so that all ids and hashes stay as they are."""
    _migrate_sqlite_copy(copy)
    database.make_ready(migrate=True)
    models = apps.get_models(include_auto_created=True)
    columns = {m._meta.db_table: ", ".join(f'"{f.column}"' for f in m._meta.fields) for m in models if m._meta.managed}
    with closing(sqlite3.connect(copy)) as books, transaction.atomic(), connection.cursor() as cursor:
        # The guards would keep the rows with which a new database is seeded.
        cursor.execute("".join(f"ALTER TABLE {table} DISABLE TRIGGER USER;" for table in columns))
        cursor.execute(f"TRUNCATE {', '.join(columns)}")
        cursor.execute("".join(f"ALTER TABLE {table} ENABLE TRIGGER USER;" for table in columns))
        for table, names in columns.items():
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as into:
                for row in books.execute(f"SELECT {names} FROM {table}"):
                    into.write_row(row)
            cursor.execute(f"ANALYZE {table}")
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models)):
            cursor.execute(statement)
