"""Migrating an empty database takes seconds, so it is done once and the tests work on copies."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from filelock import FileLock

from tests.support.paths import CHECKOUT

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
    command = [sys.executable, CHECKOUT / "manage.py", "migrate", "--skip-checks", "--verbosity", "0"]
    subprocess.run(command, env=environment, check=True)


def copy_migrated_sqlite(path):
    """Write to `path` the database that `pitbook migrate` would make now."""
    _CACHE.mkdir(parents=True, exist_ok=True)
    cached = _CACHE / f"{_fingerprint()}.sqlite3"
    with FileLock(_CACHE / "lock"):
        if not cached.exists():
            for stale in _CACHE.glob("*.sqlite3"):
                stale.unlink()
            with tempfile.TemporaryDirectory(dir=_CACHE) as home:
                _migrate(home)
                Path(home, "pitbook.sqlite3").rename(cached)
        shutil.copy(cached, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        (guard,) = database.execute("SELECT sql FROM sqlite_master WHERE name = 'core_house_no_update'").fetchone()
        database.executescript(
            f"DROP TRIGGER core_house_no_update; UPDATE core_house SET installed_at = datetime('now'); {guard}"
        )
