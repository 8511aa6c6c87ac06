"""The export is read here with nothing but the standard library."""

import csv
import hashlib
import io
import json
import re
import zipfile
from collections import Counter
from decimal import Decimal

import pytest
from django.core.management.base import CommandError

from tests.support.cast import hold, run
from tests.support.full_day import DAY, play_a_full_day
from tests.tables.files.records.office import upload


def exported(path, *arguments):
    assert run("export", "--output", str(path), *arguments) == f"{path}\n"
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows(files, name):
    return list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))


def test_an_auditor_can_rework_the_days_figures_from_the_export(clock, db, tmp_path):
    floor = play_a_full_day(clock)
    # A spot check is a rating that changes no figure.
    floor.boss.post("/tables/BAC-2/ratings", patron="P2001", average_bet="10")
    floor.boss.post("/patrons/P2001/merge", into="P1001", reason="One passport")
    upload("history", "day,table,drop,win\n2026-02-01,BAC-1,5000,-400", floor.boss)
    files, totals = exported(tmp_path / "day.zip", "--from", DAY, "--to", "2026-03-15"), hold("--to", DAY)["totals"]

    bets = [bet for bet in rows(files, "bets") if not bet["voided_by"]]
    assert sum(Decimal(bet["amount"]) for bet in bets) == Decimal(totals["handle"])
    assert sum(Decimal(bet["commission"]) - Decimal(bet["won"]) for bet in bets) == Decimal(totals["actual_win"])
    expected = {"table": "BAC-1", "time": "2026-03-14 20:00:00+00:00", "by": "dealer", "player_cards": "K 6"}
    assert bets[0].items() >= (expected | {"seat": "1", "patron": "P1001", "amount": "200.00"}).items()
    tray = Counter()
    for transfer in rows(files, "transfers"):
        sign = (transfer["debit"] == "tray") - (transfer["credit"] == "tray")
        tray[transfer["table"]] += sign * Decimal(transfer["amount"])
    assert str(tray["BAC-2"]) == floor.two.tray()
    assert rows(files, "tray_counts")[0]["chips"] == "200 x 100.00; 400 x 25.00; 80 x 0.25"
    assert rows(files, "slips")[0]["rolling_chips"] == "2 x 100.00"
    assert rows(files, "hand_voids")[0]["note"] == '\'=Seen on "camera", twice'
    assert {"patron": "P1001", "name": "陈大文"} in rows(files, "patrons")
    assert json.loads(files[f"nightly/hold-{DAY}-r1.json"])["totals"] == totals

    sheets = [name for name in files if name.endswith(".csv")]
    assert sorted(set(re.findall(r"\w+\.csv", files["README.txt"].decode()))) == sorted(sheets)
    assert [name for name in sheets if not rows(files, name[:-4])] == []
    sums = dict(reversed(line.split("  ")) for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert not any(floor.boss.token.encode() in content for content in files.values())

    assert rows(exported(tmp_path / "other.zip", "--to", "2026-03-13"), "entries") == []
    with pytest.raises(CommandError, match="never replaces a file"):
        run("export", "--output", str(tmp_path / "day.zip"))
