"""Files of past days' drop and win, and what reports make of them."""

from datetime import date, timedelta
from io import BytesIO

import pytest
from django.urls import reverse
from openpyxl import load_workbook

from reports import formats
from reports.hold.report import read_hold_report
from reports.hold.scope import Scope
from reports.models import StoredReport
from reports.nightly.jobs import run_due_work
from reports.nightly.sections.exceptions import exceptions_on
from tables.models import PastDay
from tests.support.cast import BANKER_WINS, findings, hold, journal, run

HISTORY = """
    day,table,drop,win
    2026-03-01,BAC-1,"10,000",2500
    2026-03-02,bac-1,4000,(700.50)
    2026-03-02,BJ-1,1000,200
    Total,,"15,000",1999.50
"""
MARCH = ("--from", "2026-03-01", "--to", "2026-03-14")


@pytest.fixture
def floor(clock, game, boss):
    rules = {"house_edge": "1.5%", "hands_per_hour": 70, "std_dev": "1.15"}
    boss.post("/tables", code="BJ-1", game="blackjack", pit="North", **rules)
    return game


def play_and_count(game, cage):
    """On 14 March BAC-1 drops 1,000 and wins 100."""
    game.sit(1, "P1", buy_in="1000")
    game.deal(BANKER_WINS, (1, "player", "100"))
    game.close()
    cage.post("/tables/BAC-1/drop", counted="1000")


def by(grouping, *days):
    rows = hold(*days, "--by", grouping)["rows"]
    return {row["key"]: (row["drop"], row["counted_win"]) for row in rows}


def test_history_is_drop_and_counted_win_with_no_theoretical_win_and_no_journal(office, floor):
    journal_before, days = journal("2026-03-14"), ("--from", "2026-03-01", "--to", "2026-03-02")
    assert "Control total: 3 table-days in the file, drop 15,000.00, win 1,999.50." in office.imports(
        "history", HISTORY
    )
    assert "Already stored: 3 table-days" in office.adds_nothing("history", HISTORY)

    assert by("day", *days) == {"2026-03-01": ("10000.00", "2500.00"), "2026-03-02": ("5000.00", "-500.50")}
    assert by("table", *days) == {"BAC-1": ("14000.00", "1799.50"), "BJ-1": ("1000.00", "200.00")}
    assert by("game", *days)["blackjack"] == by("pit", *days)["North"] == ("1000.00", "200.00")
    assert by("shift", *days) == {None: ("15000.00", "1999.50")}
    totals = hold(*days)["totals"]
    assert (totals["basis"], totals["hold_on_drop_pct"], totals["win_brought_in"]) == ("brought_in", 13.33, "1999.50")
    assert {totals[name] for name in ("theo_win", "luck", "handle", "hands", "over_short", "opener")} == {None}
    assert (journal("2026-03-01"), journal("2026-03-14")) == ({}, journal_before)
    assert not findings(level="fault")


def test_a_range_with_both_adds_them_and_gives_luck_only_for_pitbooks_own_play(office, floor, cage, boss, pages):
    play_and_count(floor, cage)
    own = hold(*MARCH)["totals"]
    office.imports("history", HISTORY)
    report = hold(*MARCH)
    both = report["totals"]
    assert (both["drop"], both["counted_win"], both["drop_brought_in"]) == ("16000.00", "2099.50", "15000.00")
    assert (both["theo_win"], both["luck"], both["over_short"]) == (own["theo_win"], own["luck"], "0.00")
    assert "On 3 table-days brought in from before Pitbook, the house won 1,999.50" in report["summary"][1]

    client, query = pages(boss), {"first": "2026-03-01", "last": "2026-03-14"}
    assert "Win brought in" in client.get(reverse("reports"), query).text
    assert "2026-03-02: drop 4,000.00, win -700.50." in client.get(reverse("entries"), query | {"figure": "drop"}).text
    assert "Brought in" in client.get(reverse("table-day", args=["BAC-1", "2026-03-01"])).text


@pytest.mark.parametrize("last", [2, 14])
def test_every_format_marks_what_was_brought_in(office, floor, cage, last):
    play_and_count(floor, cage)
    office.imports("history", HISTORY)
    report = read_hold_report(Scope(date(2026, 3, 1), date(2026, 3, last)))
    written = {name: form.write(report) for name, form in formats.FORMATS.items()}
    cells = {cell for sheet in load_workbook(BytesIO(written["xlsx"])) for row in sheet.values for cell in row}
    assert {"Brought in", "Win brought in"} <= cells
    assert written["pdf"].startswith(b"%PDF")
    assert "BJ-1,brought_in," in run("hold_report", *MARCH[:3], f"2026-03-{last:02}", "--format", "csv")
    assert "Brought in" in run("hold_report", *MARCH[:3], f"2026-03-{last:02}")


@pytest.mark.slow
def test_history_is_the_base_of_a_months_hold_and_queues_no_report_of_its_own(office, floor, cage, auditor, clock):
    days = [date(2025, 3, 1) + timedelta(days=n) for n in range(365)]
    office.imports("history", "\n".join(["day,table,drop,win", *(f"{day},BAC-1,1000,150" for day in days)]))
    play_and_count(floor, cage)
    clock("15 07:00")
    run_due_work()
    assert [str(report.day) for report in StoredReport.objects.all()] == ["2026-03-14"]
    *earlier, march = auditor.get("/reports/nightly/2026-03-14")["report"]["months"]["rows"]
    assert (march["hold_on_drop_pct"], march["base_hold_on_drop_pct"], march["base_months"]) == (10, 15, 12)
    assert (march["brought_in"], march["base_brought_in"], march["luck_points"]) == (False, True, None)
    assert [month["brought_in"] for month in earlier] == [True] * 11


@pytest.mark.slow
def test_a_stored_report_is_out_of_date_while_history_changes_its_figures_to_date(office, floor, cage, auditor, clock):
    play_and_count(floor, cage)
    clock("15 07:00")
    run_due_work()
    office.imports("history", HISTORY)
    assert auditor.get("/reports/nightly/2026-03-14")["out_of_date"]
    run_due_work()
    office.undo()
    assert not auditor.get("/reports/nightly/2026-03-14")["out_of_date"]
    undone = [(each.kind, each.table, str(each.amount)) for each in exceptions_on(date(2026, 3, 15))]
    assert sorted(undone) == [("import_undone", "BAC-1", "1799.50"), ("import_undone", "BJ-1", "200.00")]


def test_a_day_with_counts_or_not_yet_over_or_with_other_figures_is_a_bad_row(office, floor, clock):
    office.imports("history", HISTORY)
    clock("16 20:00")
    rows = ["2026-03-14,BAC-1,5,5", "2026-03-16,BJ-1,5,5", "2026-03-01,BAC-1,10000,25", "2026-03-03,X,5,5"]
    said = office.refused("history", "\n".join(["day,table,drop,win", *rows, "2026-03-04,BJ-1,-5,5"]))
    assert "line 2: Pitbook has its own counts for BAC-1 on 2026-03-14" in said
    assert "line 3: 2026-03-16 has not ended yet" in said
    assert "line 4: 2026-03-01 at BAC-1 is stored with the win 2,500.00, and not 25.00." in said
    assert "line 5: There is no table 'X'" in said
    assert "line 6: An amount cannot be negative" in said


def test_reconcile_finds_a_day_that_comes_to_have_counts_and_reports_count_it_once(office, floor, cage, clock):
    clock("15 20:00")
    floor.close()
    cage.post("/tables/BAC-1/drop", counted="0")
    clock("17 20:00")
    office.imports("history", "day,table,drop,win\n2026-03-16,BAC-1,900,90")
    clock("16 20:00")
    play_and_count(floor.start(), cage)
    clock("17 21:00")
    assert "history_overlaps" in str(findings("--day", "2026-03-16"))
    assert by("table", "--from", "2026-03-16", "--to", "2026-03-16") == {"BAC-1": ("1000.00", "100.00")}


@pytest.mark.slow
def test_a_past_day_is_corrected_like_any_entry_and_its_import_can_be_undone(office, floor, boss, pages):
    office.imports("history", HISTORY)
    first = PastDay.objects.earliest("day").pk
    assert "Drop" in pages(boss).get(reverse("correct-entry", args=[first])).text
    boss.post(f"/entries/{first}/correct", win="-2500", reason="It was a loss")
    assert by("day", *MARCH)["2026-03-01"] == ("10000.00", "-2500.00")

    office.undo(boss)
    assert "2026-03-01" not in by("day", *MARCH)
    office.imports("history", HISTORY)
    assert by("day", *MARCH)["2026-03-01"] == ("10000.00", "2500.00")
    assert not findings(level="fault")


def test_a_day_that_was_voided_stays_void_when_its_file_comes_again(office, floor, boss):
    office.imports("history", HISTORY)
    boss.post(f"/entries/{PastDay.objects.earliest('pk').pk}/void", reason="The table was closed")
    assert "then voided is not brought back (line 2)" in office.adds_nothing("history", HISTORY)


def test_a_mistyped_year_is_asked_about_and_an_accountants_dashes_are_read(office, floor):
    rows = "".join(f"2026-02-{day:02},BAC-1, $-  ,–7\n" for day in range(1, 11))
    said = office.refused("history", f"day,table,drop,win\n{rows}2016-02-11,BAC-1,1,1")
    assert "line 12: 2016-02-11 is far from all the other days" in said
    assert "drop 0.00, win -70.00" in office.imports("history", f"day,table,drop,win\n{rows}")
