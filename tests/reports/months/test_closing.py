"""Closing a month, and what becomes of later changes to it."""

import csv
import json
import zipfile
from decimal import Decimal

import pytest
from django.db import connection

from reports.models import ClosedMonth, StoredReport
from reports.months import closing
from reports.nightly import jobs
from reports.nightly.jobs import run_due_work
from tests.casino.pit.reader import Reader
from tests.reports.nightly.test_races import before_first
from tests.support.cast import PLAYER_WINS, Game, RatedTable, Staff, findings, hold, run
from tests.support.month_end import close, month_end, net_debits, play_march, sign_every_day
from tests.support.tampering import tamper
from tests.tables.corrections.helpers import correct, void
from tests.tables.test_races import at_once

CLOSE_MARCH = "/reports/months/2026-03/close"
LOG = "time,table,player_cards,banker_cards,bet,amount\n{} 12:00:00,LOG-1,K 6,4 5,player,70\n"


def journal_file(folder, day, revision):
    return list(csv.DictReader((folder / f"journal-{day}-r{revision}.csv").read_text().splitlines()))


@pytest.mark.slow
def test_a_month_closes_once_it_has_ended_and_its_days_are_signed(march, clock):
    auditor = march.auditor
    assert auditor.refused("/reports/months/2026-04/close")["code"] == "month_not_ended"
    assert "no nightly report yet: 2026-03-30, 2026-03-31" in auditor.refused(CLOSE_MARCH)["detail"]
    run_due_work()
    refusal = auditor.refused(CLOSE_MARCH)
    assert (refusal["status"], refusal["code"], refusal["days"]) == (
        409,
        "days_not_signed",
        ["2026-03-30", "2026-03-31"],
    )

    sign_every_day(auditor, "2026-03")
    correct(march.boss, march.box_counted, counted="2100")
    assert (
        "changed since they were signed, and need a new revision signing: 2026-03-31."
        in auditor.refused(CLOSE_MARCH)["detail"]
    )
    clock("2026-05-01 07:00")
    assert auditor.refused("/reports/months/2026-04/close")["code"] == "month_out_of_order"
    assert march.boss.refused(CLOSE_MARCH)["code"] == "wrong_role"

    closed = close(auditor, "2026-03")

    assert (closed["counted_win"], closed["tax"], closed["closed"]["by"]) == ("1879.00", None, "auditor")
    month = auditor.get("/reports/months/2026-03")
    assert month == month_end("2026-03")
    assert (month["status"], month["provisional"], [day["revision"] for day in month["days"]]) == (
        "closed",
        False,
        [1, 2],
    )
    assert [
        (each["month"], each["status"], each["counted_win"]) for each in auditor.get("/reports/months")["months"]
    ] == [
        ("2026-05", "open", None),
        ("2026-04", "open", None),
        ("2026-03", "closed", "1879.00"),
    ]
    assert {auditor.refused(f"/reports/months/{each}/close")["code"] for each in ("2026-03", "2026-02")} == {
        "month_closed"
    }
    assert findings(level="fault") == []
    assert [word for word in ("P1001", "P1002", "Mei") if word in ClosedMonth.objects.get().text] == []


@pytest.mark.slow
def test_a_correction_to_a_closed_month_leaves_the_next_months_signed_days_signed(closed_march, clock):
    clock("2026-04-03 07:00")
    run_due_work()
    sign_every_day(closed_march.auditor, "2026-04")
    correct(closed_march.boss, closed_march.box_counted, counted="2100")

    assert closed_march.auditor.get("/reports/nightly/2026-04-01")["out_of_date"]
    assert month_end("2026-04")["days"][0]["state"] == "signed"


@pytest.mark.slow
def test_a_month_waits_until_the_closed_days_that_it_adjusts_for_are_signed_again(closed_march, clock):
    auditor, close_april = closed_march.auditor, "/reports/months/2026-04/close"
    clock("2026-05-01 07:00")
    sign_every_day(auditor, "2026-04")
    correct(closed_march.boss, closed_march.box_counted, counted="2100")

    refusal = auditor.refused(close_april)
    assert (refusal["code"], refusal["days"]) == ("days_not_signed", ["2026-03-31"])
    run_due_work()
    sign_every_day(auditor, "2026-04")
    assert auditor.refused(close_april)["detail"] == "These days are not signed: 2026-03-31."
    assert month_end("2026-04")["provisional"]
    page = Reader(auditor).open("/reports/months/2026-04")
    assert page.link("Not signed") == "/reports/nightly/2026-03-31?revision=2"

    sign_every_day(auditor, "2026-03")

    assert auditor.post(close_april)["taxable_revenue"] == "100.00"
    assert [(each["state"], each["revision"]) for each in month_end("2026-04")["adjustments"]] == [("signed", 2)]


@pytest.mark.slow
def test_a_month_with_a_box_still_to_count_stays_open(march):
    void(march.boss, march.box_counted)
    sign_every_day(march.auditor, "2026-03")

    refusal = march.auditor.refused(CLOSE_MARCH)

    assert (refusal["code"], "BAC-1 on 2026-03-31" in refusal["detail"]) == ("count_missing", True)
    run("house", "--tax-rate", "10%", "--tax-lines", "credit")
    month = month_end("2026-03")
    assert (month["counted_win"], month["tax"]) == (None, None)
    assert month["so_far"] == {
        "to": "2026-03-30",
        "counted_win": "1000.00",
        "taxable_revenue": "1000.00",
        "tax": "100.00",
    }


@pytest.mark.slow
def test_a_late_correction_is_adjusted_for_once_and_so_is_its_own_correction(closed_march, clock, report_folder):
    boss, auditor = closed_march.boss, closed_march.auditor
    as_closed, daily = month_end("2026-03"), run("journal", "--from", "2026-03-30", "--to", "2026-03-31")
    assert (as_closed["taxable_revenue"], as_closed["tax"]) == ("1629.00", "112.90")

    correct(boss, closed_march.box_counted, counted="2100")
    run("house", "--tax-rate", "20%", "--tax-lines", "", "--gl-account", "game_win=4999", "--gl-account", "cage=1000")
    before_the_job = month_end("2026-04")
    run_due_work()
    april = month_end("2026-04")

    assert hold("--to", "2026-03-31")["totals"]["counted_win"] == "879.00"
    assert journal_file(report_folder, "2026-03-31", 2) == []
    assert run("journal", "--from", "2026-03-30", "--to", "2026-03-31") == daily
    (adjustment,) = before_the_job["adjustments"]
    assert (adjustment["state"], adjustment["revision"]) == ("out_of_date", 1)
    revised = adjustment | {"state": "not_signed", "revision": 2}
    assert april == before_the_job | {"adjustments": [revised], "summary": april["summary"]}
    names = ("counted_win", "prior_period_adjustments", "taxable_revenue", "tax")
    assert [april[name] for name in names] == ["0.00", "100.00", "100.00", "20.00"]
    assert (april["journal"], net_debits(april["prior_period_journal"])) == ([], {"cage": 100, "over_short": -100})
    assert run("month_end", "2026-04", "--format", "adjustments").splitlines()[1] == (
        "pitbook-2026-04-open-prior,2026-04-30,,cage,1000,100.00,0.00,USD"
    )

    clock("2026-06-01 07:00")
    assert month_end("2026-05")["prior_period_adjustments"] == "0.00"
    close(auditor, "2026-04")
    assert month_end("2026-05")["adjustments"] == []
    correct(boss, boss.get("/entries", kind="box_counted")["entries"][0]["id"], counted="2040")
    close(auditor, "2026-05")

    months = [month_end(f"2026-0{number}") for number in (3, 4, 5, 6)]
    assert months[0] == as_closed
    assert [month["prior_period_adjustments"] for month in months] == ["0.00", "100.00", "-60.00", "0.00"]
    assert [net_debits(month["prior_period_journal"]).get("cage") for month in months] == [None, 100, -60, None]
    assert findings(level="fault") == []


@pytest.mark.slow
def test_corrected_credit_is_carried_in_the_roll_forward_and_taxed_as_its_own_month_was(closed_march):
    run("house", "--tax-lines", "")
    # The drop, and so the win, gain 200 that was lent. The last payment no longer needs to recover 50.
    correct(closed_march.boss, closed_march.marker_issued, amount="1200")
    april = month_end("2026-04")
    assert [(each["counted_win"], each["taxable_revenue"], each["markers"]) for each in april["adjustments"]] == [
        ("200.00", "0.00", "150.00")
    ]

    void(closed_march.boss, closed_march.marker_repaid)
    april = month_end("2026-04")
    assert april["prior_period_adjustments"] == "-250.00"
    assert [april["markers"][name] for name in ("opening", "repaid", "adjusted", "closing")] == [
        "700.00",
        "0.00",
        "400.00",
        "1100.00",
    ]


def test_a_closed_days_count_that_is_taken_back_is_unknown_until_it_is_made_again(closed_march):
    void(closed_march.boss, closed_march.box_counted)
    april = month_end("2026-04")
    assert (april["taxable_revenue"], april["not_counted"]) == (None, [{"table": "BAC-1", "day": "2026-03-31"}])

    closed_march.boss.post("/tables/BAC-1/drop", counted="2000")
    assert month_end("2026-04")["adjustments"] == []


@pytest.mark.slow
@pytest.mark.parametrize("day", ["2026-03-14", "2026-01-14"])
def test_play_imported_into_a_closed_day_reaches_only_the_next_months_journal(
    closed_march, tmp_path, report_folder, day
):
    (tmp_path / "log.csv").write_text(LOG.format(day))
    run("import_hands", str(tmp_path / "log.csv"))
    run_due_work()

    april = month_end("2026-04")

    assert net_debits(april["prior_period_journal"]) == {"game_win": -70, "logged_chips": 70}
    assert [(each["day"], each["taxable_revenue"]) for each in april["adjustments"]] == [(day, "0.00")]
    assert journal_file(report_folder, day, 1) == list(csv.DictReader(run("journal", "--to", day).splitlines())) == []
    run("export", "--from", day, "--to", "2026-03-31", "--output", str(tmp_path / "all.zip"))
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert json.loads(archive.read(f"nightly/hold-{day}-r1.json"))["journal_to_post"] == []
        assert json.loads(archive.read("months/month-2026-03.json")) == month_end("2026-03")


def test_a_month_from_long_before_the_books_began_cannot_be_closed(march):
    assert march.auditor.refused("/reports/months/2025-03/close")["code"] == "month_closed"
    assert (month_end("2025-03")["status"], ClosedMonth.objects.count()) == ("passed_over", 0)


@pytest.mark.slow
def test_months_of_imported_play_before_the_first_box_need_no_close(march, tmp_path, report_folder):
    (tmp_path / "log.csv").write_text(LOG.format("2025-12-14"))
    run("import_hands", str(tmp_path / "log.csv"))

    close(march.auditor, "2026-03")

    assert net_debits(journal_file(report_folder, "2025-12-14", 1)) == {"game_win": -70, "logged_chips": 70}
    december = month_end("2025-12")
    assert (december["status"], month_end("2026-04")["adjustments"]) == ("passed_over", [])
    assert "Imported play won 70.00, which no count covers and the worksheet leaves out." in december["summary"]


@pytest.mark.slow
def test_an_import_that_is_undone_after_the_close_is_taken_out_of_the_next_month(march, tmp_path, report_folder):
    (tmp_path / "log.csv").write_text(LOG.format("2026-03-14"))
    run("import_hands", str(tmp_path / "log.csv"))
    close(march.auditor, "2026-03")
    as_closed, (imported,) = month_end("2026-03"), json.loads(run("imports", "--format", "json"))["imports"]

    run("undo_import", str(imported["id"]), "--reason", "Another casino's log")
    run_due_work()

    assert (month_end("2026-03"), net_debits(as_closed["journal"])["logged_chips"]) == (as_closed, 70)
    assert net_debits(month_end("2026-04")["prior_period_journal"]) == {"game_win": 70, "logged_chips": -70}
    assert journal_file(report_folder, "2026-03-14", 2) == []
    assert findings(level="fault") == []


@pytest.mark.slow
def test_history_that_is_brought_in_is_no_part_of_a_month_or_its_adjustments(march, tmp_path):
    def bring_in(day):
        (tmp_path / "history.csv").write_text(f"day,table,drop,win\n{day},BAC-1,9000,1500\n")
        run("import_records", "history", str(tmp_path / "history.csv"))

    bring_in("2026-03-30")
    closed = close(march.auditor, "2026-03")
    bring_in("2026-03-29")

    assert hold("--from", "2026-03-01", "--to", "2026-03-31")["totals"]["counted_win"] == "4779.00"
    assert (closed["taxable_revenue"], month_end("2026-04")["adjustments"]) == ("1779.00", [])
    assert "also have a win of 1,500.00 from before Pitbook" in " ".join(month_end("2026-03")["summary"])
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_correction_that_arrives_while_the_month_closes_refuses_the_close(march, monkeypatch):
    sign_every_day(march.auditor, "2026-03")
    before_first(monkeypatch, closing, "_require_ready", lambda: correct(march.boss, march.box_counted, counted="2100"))

    assert march.auditor.refused(CLOSE_MARCH)["code"] == "books_changed"


@pytest.mark.exhaustive
@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
@pytest.mark.django_db(transaction=True)
def test_a_correction_and_its_revision_just_before_the_close_commits_are_posted_once(clock, monkeypatch):
    march = play_march(clock)
    sign_every_day(march.auditor, "2026-03")

    def correct_meanwhile():
        at_once(lambda: correct(march.boss, march.box_counted, counted="2100"))

    before_first(monkeypatch, closing, "log_house_event", correct_meanwhile)
    assert march.auditor.post(CLOSE_MARCH)["counted_win"] == "1779.00"
    jobs.run_due_work()

    assert StoredReport.objects.get(day="2026-03-31", revision=2).body["journal_to_post"] == []
    assert month_end("2026-04")["prior_period_adjustments"] == "100.00"
    assert findings(level="fault") == []


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        ("UPDATE reports_closedmonth SET text = replace(text, '779.00', '79.00')", {"record_changed", "month_wrong"}),
        ("UPDATE reports_closedmonth SET text = 'x'", {"record_changed", "month_wrong"}),
        ("DELETE FROM reports_closedmonth", {"record_missing"}),
        ("DELETE FROM reports_signoff", {"record_missing", "month_wrong"}),
    ],
)
def test_reconcile_checks_a_close(closed_march, change, codes):
    tamper(change)
    assert {fault["code"] for fault in findings(level="fault")} == codes


@pytest.fixture
def lent_around_the_months_end(db, clock):
    """Two tables lend 1,000 and 300, which are lost, on the other side of 06:00 on 1 April from their boxes' days.

    BAC-1 also takes 100 back in cash. Its box is March's and comes off late, while BJ-1's went on early for April.
    """
    clock("31 20:00")
    boss, dealer, cage, auditor = (Staff(role, role) for role in ("pit_boss", "dealer", "cage", "auditor"))
    run("house", "--tax-rate", "10%", "--tax-lines", "credit")
    cage.post("/patrons", patron="P1001", credit_limit="5000")
    game, rated = Game("BAC-1", boss, dealer).start(), RatedTable("BJ-1", boss, boss, cage, game="blackjack")
    clock("2026-04-01 05:40")
    boss.post(f"{rated.path}/count", chips={"100": 300})
    cage.post(f"{rated.path}/drop", counted="0")
    boss.post(f"{rated.path}/markers", patron="P1001", amount="300")
    clock("2026-04-01 06:10")
    game.sit(1, "P1001")
    boss.post(f"{game.path}/seats/1/marker", amount="1000")
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    game.do("marker-payments", patron="P1001", amount="100", means="cash")
    game.close()
    cage.post(f"{game.path}/drop", counted="100")
    rated.close_with("30000", box="0")
    clock("2026-04-02 07:00")
    return boss, auditor


@pytest.mark.slow
def test_credit_is_taken_off_in_the_month_whose_box_counted_it_as_win(lent_around_the_months_end):
    boss, auditor = lent_around_the_months_end

    def figures(name):
        month = month_end(name)
        assert sum(Decimal(step["amount"]) for step in month["bridge"]) == Decimal(month["counted_win"])
        return month["counted_win"], [step["amount"] for step in month["worksheet"]], month["taxable_revenue"]

    close(auditor, "2026-03")

    assert hold("--from", "2026-03-01", "--to", "2026-03-31")["totals"]["markers_issued"] == "1000.00"
    assert figures("2026-03") == ("1000.00", ["-300.00", "0.00", "0.00", "-600.00"], "100.00")
    assert figures("2026-04") == ("300.00", ["-1000.00", "100.00", "0.00", "600.00"], "0.00")
    assert [month_end(name)["markers"]["closing"] for name in ("2026-03", "2026-04")] == ["300.00", "1200.00"]

    # More credit is more win, and no more taxable revenue.
    for entry in boss.get("/entries", kind="marker_issued")["entries"]:
        correct(boss, entry["id"], amount="1500")

    april = month_end("2026-04")
    assert [(each["counted_win"], each["taxable_revenue"]) for each in april["adjustments"]] == [("500.00", "0.00")]
    assert figures("2026-04") == ("1500.00", ["-1500.00", "100.00", "0.00", "-100.00"], "0.00")
    for name, total in (("2026-03", "−600.00"), ("2026-04", "−100.00")):
        assert f"In all {total}" in Reader(auditor).open(f"/reports/months/{name}", figure="markers_cut_off").text
    assert findings(level="fault") == []
