"""Keeping data files private to the user who runs Pitbook."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# The data folder may be one that holds other things too, so only these are touched.
_OWN_NAMES = ("pitbook.sqlite3*", "secret_key", "reports", "uploads", "broker", "beat-schedule*", "migrate.lock")


def make_data_private() -> None:
    """Make private every file that this process will write, and the data files that exist."""
    os.umask(_GROUP_AND_OTHERS)
    paths = [path for name in _OWN_NAMES for path in settings.PITBOOK_HOME.glob(name)]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"]).resolve()
        paths += [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
    for path in paths:
        try:
            was_open = _make_private(path)
        except OSError as error:
            raise ImproperlyConfigured(
                f"{path} cannot be made private ({error.strerror}); give it to the user who runs Pitbook."
            ) from error
        for inner in path.glob("*") if was_open else ():
            # Another user's file is covered by the folder.
            with suppress(PermissionError):
                if not inner.is_symlink():
                    _make_private(inner)


def _make_private(path: Path) -> bool:
    """Return whether others had any access. Another process may remove a working file at any moment."""
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _GROUP_AND_OTHERS:
            path.chmod(mode & ~_GROUP_AND_OTHERS)
            return True
    return False
