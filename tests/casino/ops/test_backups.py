import json
import os
import shutil
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.casino.ops.installation import Installation, post
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, hand


@pytest.fixture
def in_play(configured):
    """A server at which hands are dealt without a pause, and the ids of those that it has acknowledged."""
    server = configured.migrated().serve()
    port = server.port()
    token = configured.output("add_staff", "boss", "--role", "pit_boss").split()[-1]
    post(port, token, "/tables", {"code": "BAC-1", "kind": "mini", "min_bet": "5", "max_bet": "500"})
    post(port, token, "/tables/BAC-1/open", {"chips": OPENING_CHIPS})
    post(port, token, "/tables/BAC-1/seats/1/sit", {"patron": "陈"})
    play, stop = SimpleNamespace(server=server, hands=[]), threading.Event()

    def deal():
        while not stop.is_set():
            post(port, token, "/tables/BAC-1/shoe/start", {})
            for _ in range(20):
                play.hands.append(
                    post(port, token, "/tables/BAC-1/hands", hand(BANKER_WINS, (1, "banker", "10")))["id"]
                )
                stop.wait(0.05)
            post(port, token, "/tables/BAC-1/shoe/end", {})

    dealer = threading.Thread(target=deal)
    dealer.start()
    yield play
    assert dealer.is_alive()
    stop.set()
    dealer.join()


def test_a_backup_taken_during_play_restores_to_one_moment_of_the_books(in_play, configured, spare, tmp_path):
    before = in_play.server.until(lambda: len(in_play.hands))
    backup = configured.output("backup", str(tmp_path)).strip()
    after = len(in_play.hands)

    assert ": 0 faults" in spare.output("restore", backup)

    totals = json.loads(spare.output("hold_report", "--from", "2026-01-01", "--format", "json"))["totals"]
    assert before < after
    assert before <= totals["hands"] <= after + 1
    assert totals["handle"] == f"{10 * totals['hands']}.00"
    assert oct(next(tmp_path.glob("pitbook-*")).stat().st_mode)[-3:] == "600"
    assert "already has books" in configured.refusal("restore", backup)
    assert "never replaces a file" in configured.refusal("backup", backup)


def test_a_damaged_or_later_backup_is_refused_and_leaves_the_installation_empty(embedded, tmp_path):
    assert "no books here" in embedded.refusal("backup", str(tmp_path))
    embedded.migrated().output("add_staff", "boss", "--role", "pit_boss")
    good, bad = tmp_path / "good", tmp_path / "bad"
    embedded.output("backup", str(good))
    target = Installation(tmp_path / "target")

    for content, cause in ((good.read_bytes()[:100_000], "not a whole backup"), (b"PGDMP", "DATABASE_URL must name")):
        bad.write_bytes(content)
        assert cause in target.refusal("restore", str(bad))
    bad.write_bytes(good.read_bytes())
    with closing(sqlite3.connect(bad)) as books, books:
        books.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('ledger', '9999_later', '2030-01-01')"
        )
    assert "from a later Pitbook" in target.refusal("restore", str(bad))

    assert "0 faults" in target.output("restore", str(good))


def test_a_backup_of_a_damaged_embedded_database_is_refused(embedded):
    embedded.migrated()
    with closing(sqlite3.connect(embedded.home / "pitbook.sqlite3")) as books, books:
        books.execute("PRAGMA ignore_check_constraints = ON")
        books.execute("UPDATE core_house SET hold_variation_points = -1")

    assert "could not be restored: CHECK constraint failed" in embedded.refusal("backup", ".")
    assert list(embedded.folder.iterdir()) == [embedded.home]


@pytest.mark.parametrize(
    ("script", "says"),
    [
        (
            '[ "$1" = --version ] && echo "pg_dump (PostgreSQL) 150.1" || {real} "$@"',
            "PATH has pg_dump (PostgreSQL) 150",
        ),
        ('{real} "$@"; for last; do :; done; [ "$1" = --version ] || truncate -s -200 "${{last#*=}}"', "read back"),
    ],
    ids=["a newer client", "an archive cut short"],
)
def test_a_postgresql_backup_that_would_not_restore_is_refused(configured, tmp_path, script, says):
    if "DATABASE_URL" not in configured.environment:
        pytest.skip("This needs DATABASE_URL to be PostgreSQL.")
    configured.migrated()
    (tmp_path / "pg_dump").write_text(f"#!/bin/sh\n{script.format(real=shutil.which('pg_dump'))}\n")
    (tmp_path / "pg_dump").chmod(0o755)

    assert says in configured.refusal("backup", ".", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert list(configured.folder.iterdir()) == [configured.home]
