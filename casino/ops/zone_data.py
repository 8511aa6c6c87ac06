"""Choosing between the system's time zone rules and those of the `tzdata` package."""

import re
import zoneinfo
from pathlib import Path

import tzdata

# Linux names the edition on the first line of one, and macOS in the other.
_VERSION_FILES = ("tzdata.zi", "+VERSION")


def _edition(folder: Path) -> str:
    """Return a name such as 2026a, which sorts by age, or nothing if the folder does not say."""
    for path in (folder / name for name in _VERSION_FILES):
        if path.is_file() and (found := re.search(rb"\d{4}[a-z]+", path.read_bytes()[:40])):
            return found[0].decode()
    return ""


def use_the_newer() -> None:
    """Call this before any zone is loaded. `zoneinfo` reads the package only for a zone that its path lacks."""
    zoneinfo.reset_tzpath([folder for folder in zoneinfo.TZPATH if _edition(Path(folder)) > tzdata.IANA_VERSION])
