"""A disk that can be filled: a small tmpfs where mounting is allowed, and otherwise a limit on the size of files."""

import errno
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil

# Room for the logs, and for little of a database.
_LARGEST_FILE = 128 * 1024


@contextmanager
def small_disk(folder):
    """The mounted folder, or None."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=128m,mode=711", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        yield None
        return
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**16))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def files_limited(service):
    _, unlimited = service.process.rlimit(psutil.RLIMIT_FSIZE)

    def limit(size):
        for process in (service.process, *service.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, unlimited))

    limit(_LARGEST_FILE)
    try:
        yield
    finally:
        limit(unlimited)
