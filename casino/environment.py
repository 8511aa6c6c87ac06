"""Where an installation keeps its data, and which database and broker it uses."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

SQLITE_WAIT_SECONDS = 20


def home() -> Path:
    return Path(os.environ.get("PITBOOK_HOME") or ".pitbook").expanduser().resolve()


def listed(variable: str) -> list[str]:
    return [item.strip() for item in os.environ.get(variable, "").split(",") if item.strip()]


def prepare_home() -> None:
    """Make the data folder and its secret key. Entry points call this before Django starts."""
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if queue := broker()[1].get("data_folder_in"):
            Path(queue).mkdir(parents=True, exist_ok=True)
        if not secret_key():
            _generate_secret_key(home() / "secret_key")
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {home()} cannot be used ({error.strerror}); set PITBOOK_HOME to another."
        ) from error


def _generate_secret_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        os.fsync(draft.fileno())
        # A link fails if the name exists, so processes that start together agree on one key.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)


def secret_key() -> str:
    """Empty until `prepare_home` has run; Django refuses to sign anything with that."""
    if key := os.environ.get("PITBOOK_SECRET_KEY"):
        return key
    try:
        return (home() / "secret_key").read_text().strip()
    except OSError:
        return ""


def database() -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://, or be unset for SQLite.")
    try:
        config: dict[str, Any] = dict(dj_database_url.parse(url)) if url else {}
    except ValueError as error:
        raise ImproperlyConfigured("DATABASE_URL cannot be read; percent-encode its password.") from error
    config.setdefault("ENGINE", "django.db.backends.sqlite3")
    config.setdefault("NAME", str(home() / "pitbook.sqlite3"))
    if config["ENGINE"].endswith("sqlite3"):
        config["OPTIONS"] = {
            # A writer takes the lock as it begins, so it never fails half-way on a stale read.
            "transaction_mode": "IMMEDIATE",
            "timeout": SQLITE_WAIT_SECONDS,
            # Without recursive triggers, INSERT OR REPLACE would slip past the append-only guards.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON",
        }
    else:
        config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def broker() -> tuple[str, dict[str, Any]]:
    """The broker's URL and its transport options."""
    if url := os.environ.get("CELERY_BROKER_URL"):
        return url, {}
    folder = home() / "broker"
    queue = str(folder / "queue")
    return "filesystem://", {
        "data_folder_in": queue,
        "data_folder_out": queue,
        "control_folder": str(folder / "control"),
        "polling_interval": 0.2,
    }
