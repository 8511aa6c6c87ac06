"""Backups of PostgreSQL, through its own pg_dump and pg_restore."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg import pq
from psycopg.conninfo import make_conninfo

from casino.core.db import database
from casino.core.errors import Malformed, WrongState

SIGNATURE = b"PGDMP"
# A restore belongs to whichever role makes it.
_WITHOUT_ROLES = ("--no-owner", "--no-privileges")


def _run(program: str, *arguments: str, connected: bool = True) -> str:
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
        raise WrongState("program_failed", " ".join(done.stderr.split())[:500] or f"{program} was stopped.")
    return done.stdout


def _require_the_servers_version(program: str) -> None:
    """A newer client writes archives and statements that an older server and its own clients cannot read."""
    server = connection.get_database_version()[0]
    said = _run(program, "--version", connected=False).strip()
    if not re.search(rf"\(PostgreSQL\) {server}(?!\d)", said):
        raise WrongState(
            "backup_unusable",
            "No backup was made, since it might not restore: the server is PostgreSQL {server}, but PATH has {said}."
            " Put the client programs of PostgreSQL {server} first on PATH.",
            server=server,
            said=said,
        )


def back_up(path: Path) -> None:
    for program in ("pg_dump", "pg_restore"):
        _require_the_servers_version(program)
    _run("pg_dump", "--format=custom", *_WITHOUT_ROLES, f"--file={path}")
    try:
        _run("pg_restore", f"--file={os.devnull}", str(path.resolve()), connected=False)
    except WrongState as error:
        raise WrongState(
            "backup_unusable", "No backup was made, since it could not be read back: {error}", error=error
        ) from error


def restore(path: Path) -> None:
    archive = str(path.resolve())
    if " ledger_entry " not in _run("pg_restore", "--list", archive, connected=False):
        raise Malformed("not_a_backup", "{path} is a backup of some other program's database.", path=path)
    applied = _run("pg_restore", "--data-only", "--table=django_migrations", "--file=-", archive, connected=False)
    database.require_known(re.findall(r"^\d+\t(\w+)\t(\w+)\t", applied, re.MULTILINE), MigrationLoader(None))
    # An installation that has been migrated, but never used, has tables that would be in the way.
    with connection.cursor() as cursor:
        tables = [*connection.introspection.django_table_names(), "django_migrations"]
        cursor.execute(f"DROP TABLE IF EXISTS {', '.join(tables)}; DROP FUNCTION IF EXISTS pitbook_refuse")
    _run("pg_restore", "--single-transaction", *_WITHOUT_ROLES, archive)
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {', '.join(connection.introspection.django_table_names(only_existing=True))}")
