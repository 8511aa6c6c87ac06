"""Data files are private to their owner, whatever the folder and the umask."""

import os
import stat

import pytest

from tests.casino.ops.installation import get
from tests.casino.ops.test_serve import import_one_hand

_UPLOAD = """
from django.test import Client
from tests.support.cast import Staff
browser = Client(SERVER_NAME="localhost")
browser.force_login(Staff("boss", "pit_boss").user)
browser.post("/floor/import", {"file": open("hands.csv", "rb")})
"""


@pytest.fixture(autouse=True)
def _generous_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def open_to_others(folder):
    modes = {path: path.stat().st_mode for path in folder.rglob("[!.]*") if path.suffix != ".msg"}
    return {str(path.relative_to(folder)) for path, mode in modes.items() if mode & (stat.S_IRWXG | stat.S_IRWXO)}


def test_all_that_is_written_in_a_folder_made_beforehand_is_private(embedded):
    embedded.home.mkdir()
    report = import_one_hand(embedded)
    server = embedded.serve()
    server.until(report.exists)
    get(server.port(), "/healthz")  # The connection that this opens keeps the write-ahead log there.
    embedded.output("shell", "--no-imports", "-c", _UPLOAD)
    embedded.output("backup", "home/backup")
    embedded.output("export", "--from", "2026-03-14", "--output", "home/export.zip")
    embedded.output("hold_report", "--from", "2026-03-14", "--format", "csv", "--output", "home/hold.csv")

    written = {path.name for path in embedded.home.iterdir()}
    assert written >= {"pitbook.sqlite3-wal", "pitbook.sqlite3-shm", "broker", "backup", "export.zip", "hold.csv"}
    assert any((embedded.home / "uploads").iterdir())
    assert open_to_others(embedded.home) == set()


def test_what_was_left_readable_is_made_private_and_nothing_else_is_touched(embedded):
    elsewhere = {"DATABASE_URL": f"sqlite:///{embedded.home}/books.db"}
    (embedded.migrated().home / "pitbook.sqlite3").rename(embedded.home / "books.db")
    (embedded.home / "secret_key").write_text("An earlier key")
    for name in ("pitbook.sqlite3", "pitbook.sqlite3-wal", "reports/hold.pdf", "uploads/1-abc", "broker/1", "notes"):
        (embedded.home / name).parent.mkdir(exist_ok=True)
        (embedded.home / name).touch()
    for name in ("books.db", "secret_key"):
        (embedded.home / name).chmod(0o644)

    embedded.output("house", **elsewhere)

    assert open_to_others(embedded.home) == {"notes"}
