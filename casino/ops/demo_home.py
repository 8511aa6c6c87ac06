"""The demo's own data folder. It is chosen before Django reads its settings."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from casino.ops import environment

# This file marks a folder as a demo's, and is locked while that folder is being served.
MARKER = "this-is-a-demo"
_DEMO_FILES = ("pitbook.sqlite3", "pitbook.sqlite3-wal", "pitbook.sqlite3-shm", "beat-schedule*", "reports/*-*-*-*-r*")
_REAL_SETTINGS = ("DATABASE_URL", "PITBOOK_SECRET_KEY", "CELERY_", "PITBOOK_HTTPS", "PITBOOK_SMTP_URL")

# The markers stay open, and so locked, until the process ends.
_claims: dict[Path, IO[str]] = {}


def claim() -> None:
    """Point the environment at a folder that only this demo uses, and away from any real installation."""
    try:
        names = (".pitbook-demo" if number == 1 else f".pitbook-demo-{number}" for number in count(1))
        folder = next(folder for name in names if _try_to_claim(folder := Path.cwd() / name))
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="pitbook-demo-")).resolve() / "data"
        _try_to_claim(folder)
    for variable in [name for name in os.environ if name.startswith(_REAL_SETTINGS)]:
        del os.environ[variable]
    os.environ["PITBOOK_HOME"] = str(folder)


def _try_to_claim(folder: Path) -> bool:
    """Claim a folder and return True, unless it is in use or holds anything but an earlier demo."""
    if folder.is_symlink() or folder == environment.home():
        return False
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        if not (folder / MARKER).is_file():
            return False
    marker = (folder / MARKER).open("a")
    try:
        fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        marker.close()
        return False
    fcntl.flock(marker, fcntl.LOCK_SH)
    _claims[folder] = marker
    return True


def is_claimed(folder: Path) -> bool:
    return folder in _claims


def clear(folder: Path) -> None:
    """Remove what an earlier demo made, and nothing that someone has put beside it."""
    for pattern in _DEMO_FILES:
        for path in folder.glob(pattern):
            path.unlink()
    shutil.rmtree(folder / "broker", ignore_errors=True)


@contextmanager
def kept_from_demos(folder: Path) -> Iterator[None]:
    """Keep a new demo from claiming an earlier demo's folder while `serve` is using it."""
    if not (folder / MARKER).is_file():
        yield
        return
    with (folder / MARKER).open() as marker:
        fcntl.flock(marker, fcntl.LOCK_SH)
        yield
