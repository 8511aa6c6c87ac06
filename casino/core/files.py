"""Writing a file so that a crash never leaves half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """Yield an empty, private file to fill, which replaces `path` in one step if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
        _sync(draft)
        draft.replace(path)
        _sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that nobody ever reads half of it."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device.
        return
    with drafted(path) as draft:
        draft.write_bytes(content)
