"""Migrating an empty database takes seconds, so it is done once and the tests work on copies."""

import hashlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from django.db import connection
from filelock import FileLock

from tests.support.paths import CHECKOUT

_RUN_BEGAN_AT = datetime.now(UTC)
_CACHE = CHECKOUT / ".pytest_cache" / "databases"
# The files that decide what `migrate` leaves in an empty database.
_INPUTS = ("migrations/*.py", "apps.py", "models.py", "models/*.py", "guards.py", "house.py", "settings.py")


def clean_environment():
    """This process's environment without any variable that configures Pitbook."""
    ours = ("PITBOOK_", "CELERY_", "DATABASE_URL", "DJANGO_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"PYTHONPATH": str(CHECKOUT)}


@cache
def _fingerprint():
    packages = ("casino", "ledger", "reports", "tables")
    paths = sorted(path for package in packages for name in _INPUTS for path in (CHECKOUT / package).rglob(name))
    return hashlib.sha256(b"".join(map(Path.read_bytes, [CHECKOUT / "constraints.txt", *paths]))).hexdigest()[:16]


def _migrate(home, **variables):
    environment = clean_environment() | {"PITBOOK_HOME": home} | variables
    without_gc = "import gc; gc.disable(); from casino.cli import main; main()"
    command = [sys.executable, "-c", without_gc, "migrate", "--skip-checks", "--verbosity", "0"]
    subprocess.run(command, env=environment, check=True)


def copy_migrated_sqlite(path, installed_at):
    """Make the SQLite database at `path` what `pitbook migrate` would have made at `installed_at`."""
    _CACHE.mkdir(parents=True, exist_ok=True)
    cached = _CACHE / f"{_fingerprint()}.sqlite3"
    with FileLock(_CACHE / "lock"), closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as copy:
        if not cached.exists():
            for stale in _CACHE.glob("*.sqlite3"):
                stale.unlink()
            with tempfile.TemporaryDirectory(dir=_CACHE) as home:
                _migrate(home)
                Path(home, "pitbook.sqlite3").rename(cached)
        copy.execute("PRAGMA synchronous = OFF")
        # Unlike copying the file, a backup is safe while a live server's threads have the database open.
        with closing(sqlite3.connect(cached)) as original:
            original.backup(copy)
        (guard,) = copy.execute("SELECT sql FROM sqlite_master WHERE name = 'core_house_no_update'").fetchone()
        copy.execute("DROP TRIGGER core_house_no_update")
        copy.execute("UPDATE core_house SET installed_at = ?", [str(installed_at.replace(tzinfo=None))])
        copy.execute(guard)


def postgres_url(name):
    """The URL of the database `name` on the server that the test run was given."""
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


def on_postgres_server(*statements):
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        for statement in statements:
            server.execute(statement)


@cache
def _postgres_template():
    """The name of a migrated database, which stays on the server for later test runs."""
    name, draft = f"test_pitbook_template_{_fingerprint()}", "test_pitbook_template_draft"
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        server.execute("SELECT pg_advisory_lock(hashtext(%s))", [draft])
        if not server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            on_postgres_server(f"DROP DATABASE IF EXISTS {draft} WITH (FORCE)", f"CREATE DATABASE {draft}")
            with tempfile.TemporaryDirectory() as home:
                _migrate(home, DATABASE_URL=postgres_url(draft))
            with psycopg.connect(postgres_url(draft)) as database:
                # Autovacuum cannot see uncommitted rows. It would call the tables empty, and plans would take hours.
                for (table,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                    database.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
            server.execute(f"ALTER DATABASE {draft} RENAME TO {name}")
    return name


def copy_migrated_postgres(name, installed_at):
    """Make the PostgreSQL database `name` what `pitbook migrate` would have made at `installed_at`."""
    on_postgres_server(
        f"DROP DATABASE IF EXISTS {name} WITH (FORCE)", f"CREATE DATABASE {name} TEMPLATE {_postgres_template()}"
    )
    with psycopg.connect(postgres_url(name)) as copy:
        copy.execute("ALTER TABLE core_house DISABLE TRIGGER USER")
        copy.execute("UPDATE core_house SET installed_at = %s", [installed_at])
        copy.execute("ALTER TABLE core_house ENABLE TRIGGER USER")


def reset():
    """Replace the database that Django is using with a newly migrated one."""
    connection.close()
    copy_migrated = copy_migrated_sqlite if connection.vendor == "sqlite" else copy_migrated_postgres
    copy_migrated(connection.settings_dict["NAME"], _RUN_BEGAN_AT)
