"""Reading the settings that come from the machine: the data folder, database, broker, mail server and time zones."""

import contextlib
import errno
import ipaddress
import os
import re
import secrets
import ssl
import tempfile
import tomllib
import zoneinfo
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

import dj_database_url
import tzdata
from django.core.exceptions import ImproperlyConfigured
from psycopg import pq

SQLITE_WAIT_SECONDS = 20
# With these keepalives libpq, and so pg_dump too, gives up on a server whose packets have vanished for a minute.
_POSTGRES_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 10, "keepalives_count": 5}
# The host means nothing, but Kombu warns without one.
FOLDER_BROKER = "filesystem://localhost"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
# Child processes run here, because they import from their working folder first and another `tables` must not be there.
CODE_FOLDER = Path(__file__).parents[2]


def version() -> str:
    """Return this release's number. A clone's own file comes first, since a pull does not renew its metadata."""
    if (CODE_FOLDER / "manage.py").exists() and (project := CODE_FOLDER / "pyproject.toml").exists():
        return str(tomllib.loads(project.read_text())["project"]["version"])
    return metadata.version("pitbook")


def home() -> Path:
    """Return the data folder, which may not exist yet."""
    return Path(os.environ.get("PITBOOK_HOME") or ".pitbook").expanduser().resolve()


def read_list(variable: str) -> list[str]:
    return [item.strip() for item in os.environ.get(variable, "").split(",") if item.strip()]


def read_boolean(variable: str) -> bool:
    """Read a variable that is true or false. A typo is refused, or it could quietly turn HTTPS off."""
    text = os.environ.get(variable, "").strip().lower()
    if text not in ("", "0", "false", "no", "1", "true", "yes"):
        raise ImproperlyConfigured(f"{variable} must be true or false.")
    return text in ("1", "true", "yes")


def read_number(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", text):
        raise ImproperlyConfigured(f"{variable} must be a whole number above zero.")
    return int(text)


def prepare_home() -> None:
    """Make the data folder and its secret key."""
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(home(), os.R_OK | os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        if not secret_key():
            _generate_secret_key(home() / "secret_key")
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {home()} cannot be used ({error.strerror}); set PITBOOK_HOME to another."
        ) from error
    if not secret_key():
        raise ImproperlyConfigured(f"{home() / 'secret_key'} is empty or unreadable; delete it to get a new key.")


def _generate_secret_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        os.fsync(draft.fileno())
        # A link fails if the name exists, so processes that start together agree on one key.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)


def secret_key() -> str:
    """Return the secret key. Until `prepare_home` has run it is empty, and Django refuses to sign with it."""
    if key := os.environ.get("PITBOOK_SECRET_KEY"):
        return key
    try:
        return (home() / "secret_key").read_text().strip()
    except (OSError, UnicodeDecodeError):
        return ""


def database() -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    config = _parse_database_url(url) if url else {}
    config.setdefault("ENGINE", "django.db.backends.sqlite3")
    config.setdefault("NAME", str(home() / "pitbook.sqlite3"))
    if config["ENGINE"].endswith("sqlite3"):
        config["ENGINE"] = "casino.core.db.sqlite3"
        config["OPTIONS"] = {
            # A writer takes the lock as it begins, so it never fails half-way on a stale read.
            "transaction_mode": "IMMEDIATE",
            "timeout": SQLITE_WAIT_SECONDS,
            # A night's work has several times as many different statements as the default keeps compiled.
            "cached_statements": 1024,
            # Without recursive triggers, INSERT OR REPLACE would slip past the append-only guards.
            # With `secure_delete`, an erased name is overwritten in the file too.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON; "
            "PRAGMA secure_delete=ON",
        }
    else:
        config["ENGINE"] = "casino.core.db.postgresql"
        # Only casino.core.db.queries prepares statements; Django's own cursors never do.
        config["OPTIONS"] = _POSTGRES_TIMEOUTS | {"prepare_threshold": 1} | config.get("OPTIONS", {})
        config["OPTIONS"] |= postgres_tls_options(config.get("HOST", ""), config["OPTIONS"])
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def sqlite_url(path: Path) -> str:
    """Return the DATABASE_URL by which a child process, in any folder, opens this file."""
    return f"sqlite:///{quote(str(path.resolve()))}"


def _parse_database_url(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://, or be unset for SQLite.")
    try:
        config: dict[str, Any] = dict(dj_database_url.parse(url))
    except ValueError as error:
        raise ImproperlyConfigured(
            "DATABASE_URL cannot be read; write it like postgres://user:password@host:5432/name, "
            "and percent-encode the password."
        ) from error
    if config.get("NAME", "") in ("", ":memory:") and "service" not in config.get("OPTIONS", {}):
        raise ImproperlyConfigured("DATABASE_URL names no database; write it like postgres://user@host/name.")
    return config


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() in ("", "localhost") or host.startswith(("/", "@"))


def _libpq_defaults(service: str | None) -> dict[str, str]:
    """Return what libpq takes from its variables and its service file."""
    if service:
        os.environ["PGSERVICE"] = service  # The only way to ask it about a service without connecting.
    return {each.keyword.decode(): os.fsdecode(each.val) for each in pq.Conninfo.get_defaults() if each.val}


def postgres_tls_options(host: str, given: dict[str, Any]) -> dict[str, str]:
    """Return the options that make libpq verify a PostgreSQL on another machine.

    By default libpq checks no certificate, and falls back to plain text. Any other `sslmode` is left as chosen.
    """
    chosen = {"sslmode": "prefer"} | _libpq_defaults(given.get("service")) | given | ({"host": host} if host else {})
    hosts = f"{chosen.get('host', '')},{chosen.get('hostaddr', '')}".split(",")
    added = {}
    if chosen["sslmode"] in ("allow", "prefer") and not all(map(_is_local, hosts)):
        added["sslmode"] = "verify-full"
    # Unlike Path's, these two never raise, whatever the user's home is.
    has_roots = "sslrootcert" in chosen or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))  # noqa: PTH110, PTH111
    if (chosen | added)["sslmode"] == "verify-full" and not has_roots:
        # Not libpq's `system`: pg_dump 15 lacks it, and the OpenSSL in psycopg's wheel has other folders.
        paths = ssl.get_default_verify_paths()
        added["sslrootcert"] = os.environ.get(paths.openssl_cafile_env) or paths.openssl_cafile
    return added


class Broker(NamedTuple):
    url: str
    transport: str | None  # None leaves the choice to the URL.
    options: dict[str, Any]


def broker() -> Broker:
    url = os.environ.get("CELERY_BROKER_URL") or FOLDER_BROKER
    if url.startswith("filesystem://"):
        queue = str(home() / "broker")
        options = {"data_folder_in": queue, "data_folder_out": queue, "polling_interval": 0.2}
        return Broker(FOLDER_BROKER, "casino.ops.celery_backends:FolderTransport", options)
    try:
        parts = urlsplit(url)
        readable = parts.scheme in ("redis", "rediss") and parts.port != 0 and re.fullmatch(r"/?[0-9]*", parts.path)
    except ValueError:
        readable = False
    if not readable:
        raise ImproperlyConfigured(
            "CELERY_BROKER_URL must be written like redis://host:6379/0, or be unset for a folder in PITBOOK_HOME."
        )
    prefix = os.environ.get("PITBOOK_BROKER_PREFIX")
    return Broker(url, None, {"global_keyprefix": prefix} if prefix else {})


def broker_tls() -> dict[str, Any] | None:
    """Return the options that make Kombu verify a Redis's certificate. Options in the URL replace them."""
    is_tls = urlsplit(broker().url).scheme == "rediss"
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True} if is_tls else None


class Smtp(NamedTuple):
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = ""
    starttls: bool = False
    tls: bool = False


def smtp() -> Smtp:
    url = os.environ.get("PITBOOK_SMTP_URL")
    if not url:
        return Smtp()
    try:
        parts = urlsplit(url)
        port = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}[parts.scheme]
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if parts.hostname:
            return Smtp(parts.hostname, parts.port or port, user, password, port == 587, port == 465)
    except (KeyError, ValueError):
        pass
    raise ImproperlyConfigured(
        "PITBOOK_SMTP_URL must be written like smtp+starttls://user:password@host:587, smtps://… or smtp://…, "
        "with the password percent-encoded."
    )


def _zone_data_edition(folder: Path) -> str:
    """Return the edition of a folder of zone rules, such as 2026a, or an empty string if it names none."""
    # Linux names the edition on the first line of one file, and macOS in the other.
    for path in (folder / "tzdata.zi", folder / "+VERSION"):
        if path.is_file() and (found := re.search(rb"\d{4}[a-z]+", path.read_bytes()[:40])):
            return found[0].decode()
    return ""


def use_newest_zone_data() -> None:
    """Use the system's zone rules only if they are newer than the `tzdata` package's. Call it before loading a zone."""
    zoneinfo.reset_tzpath(
        [folder for folder in zoneinfo.TZPATH if _zone_data_edition(Path(folder)) > tzdata.IANA_VERSION]
    )
