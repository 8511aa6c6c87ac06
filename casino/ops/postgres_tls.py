"""Verified TLS to a PostgreSQL on another machine. By itself libpq checks no certificate, and accepts plain text."""

import ipaddress
import os
import ssl
from typing import Any

from psycopg import pq

_MODES_THAT_FALL_BACK = ("allow", "prefer")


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


def options(host: str, given: dict[str, Any]) -> dict[str, str]:
    """Return the connection options to add to those given. A mode that cannot fall back is left as it was chosen."""
    chosen = {"sslmode": "prefer"} | _libpq_defaults(given.get("service")) | given | ({"host": host} if host else {})
    hosts = f"{chosen.get('host', '')},{chosen.get('hostaddr', '')}".split(",")
    added = {}
    if chosen["sslmode"] in _MODES_THAT_FALL_BACK and not all(map(_is_local, hosts)):
        added["sslmode"] = "verify-full"
    # Unlike Path's, these two never raise, whatever the user's home is.
    has_roots = "sslrootcert" in chosen or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))  # noqa: PTH110, PTH111
    if (chosen | added)["sslmode"] == "verify-full" and not has_roots:
        # Not libpq's `system`: pg_dump 15 lacks it, and the OpenSSL in psycopg's wheel has other folders.
        paths = ssl.get_default_verify_paths()
        added["sslrootcert"] = os.environ.get(paths.openssl_cafile_env) or paths.openssl_cafile
    return added
