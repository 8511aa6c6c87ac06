"""Keeping an upload between its check and its import. It holds patrons' data, so it is private and soon deleted."""

import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from casino.core.files import write_whole
from casino.staff.models import User

KEPT_FOR_SECONDS = 3600
_TOKEN = re.compile("[0-9a-f]{32}")


def _folder() -> Path:
    return Path(settings.PITBOOK_HOME) / "uploads"


def keep(user: User, content: bytes) -> str:
    """Save a file, and return the token by which this user alone can find it."""
    token = secrets.token_hex(16)
    _folder().mkdir(mode=0o700, exist_ok=True)
    path = _folder() / f"{user.pk}-{token}"
    write_whole(path, content)
    # Its age goes by Pitbook's clock, which a shared folder's server may not keep.
    os.utime(path, (time.time(), time.time()))
    return token


def find(user: User, token: str) -> Path | None:
    forget_old()
    path = _folder() / f"{user.pk}-{token}"
    return path if _TOKEN.fullmatch(token) and path.is_file() else None


def forget(user: User, token: str) -> None:
    if path := find(user, token):
        path.unlink(missing_ok=True)


def forget_old() -> None:
    for path in _folder().glob("*"):
        # Another process may delete it first.
        with suppress(FileNotFoundError):
            if abs(time.time() - path.stat().st_mtime) > KEPT_FOR_SECONDS:
                path.unlink()
