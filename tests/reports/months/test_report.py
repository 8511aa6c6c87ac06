"""An open month, whose figures `play_march` works out by hand."""

import pytest
from django.core.management.base import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ledger.statements import trial_balance
from reports.models import BookDay
from reports.months.closed import parse_month
from reports.nightly.jobs import run_due_work
from tests.support.cast import findings, hold, run
from tests.support.month_end import month_end, net_debits


@pytest.mark.slow
@pytest.mark.parametrize("daily_sums", ["none", "stored", "stored by an earlier release"])
def test_a_month_adds_up_with_or_without_nightly_reports(march, daily_sums):
    if daily_sums != "none":
        run_due_work()
    if daily_sums == "stored by an earlier release":
        BookDay.objects.update(movements=None)

    month = month_end("2026-03")

    assert [(each["game"], each["drop"], each["counted_win"]) for each in month["games"]] == [
        ("baccarat", "2600.00", "779.00"),
        ("blackjack", "1500.00", "1000.00"),
    ]
    totals = hold("--from", "2026-03-01", "--to", "2026-03-31")["totals"]
    assert month["counted_win"] == month["taxable_revenue"] == totals["counted_win"] == "1779.00"
    assert (month["worksheet"], month["prior_period_adjustments"], month["tax"]) == ([], "0.00", None)
    assert month["markers"] == {
        "opening": "0.00",
        "brought_in": "1000.00",
        "issued": "1000.00",
        "repaid": "850.00",
        "written_off": "450.00",
        "adjusted": "0.00",
        "closing": "700.00",
    }
    assert list(month["commission"].values()) == ["0.00", "0.00", "10.00", "4.00", "0.00", "0.00", "6.00"]
    journal = net_debits(month["journal"])
    assert journal == {
        "cage": -56070,
        "commission_due": 6,
        "commission_income": -10,
        "game_win": -1800,
        "marker_write_offs": 450,
        "markers": 700,
        "opening_balances": -1000,
        "over_short": 25,
        "tray": 57699,
    }
    assert trial_balance(as_of=parse_month("2026-03").last)["markers"] == 700_00
    assert [step["amount"] for step in month["bridge"]] == ["1800.00", "4.00", "0.00", "0.00", "0.00", "-25.00"]
    state = "no_report" if daily_sums == "none" else "not_signed"
    assert [(day["state"], day["counted_win"]) for day in month["days"]] == [(state, "1000.00"), (state, "779.00")]
    assert (month["status"], month["provisional"]) == ("open", True)
    assert "The tax is unknown, because no rate was set." in month["summary"]


def test_the_casino_switches_lines_on_and_sets_its_rate(march):
    shown = run("house", "--tax-rate", "5%; 10% above 1000", "--tax-lines", "credit")
    month = month_end("2026-03")

    assert "5%; 10% above 1,000.00" in shown
    assert [step["amount"] for step in month["worksheet"]] == ["-1000.00", "800.00", "50.00"]
    assert [(tier["revenue"], tier["tax"]) for tier in month["tax_tiers"]] == [
        ("1000.00", "50.00"),
        ("629.00", "62.90"),
    ]
    assert (month["taxable_revenue"], month["tax"]) == ("1629.00", "112.90")
    assert findings(level="fault") == []

    for wrong in (("--tax-lines", "comps"), ("--tax-rate", "6.75")):
        with pytest.raises(CommandError, match="is not a"):
            run("house", *wrong)
    run("house", "--tax-rate", "", "--tax-lines", "")
    assert [month_end("2026-03")[name] for name in ("taxable_revenue", "tax")] == ["1779.00", None]


def test_a_month_under_way_says_what_it_waits_for(march):
    run("house", "--tax-rate", "10%")
    march.game.start()
    march.cage.post("/cage/marker-payments", patron="=P1002", amount="100")

    april = month_end("2026-04")

    assert [april[name] for name in ("counted_win", "taxable_revenue", "tax")] == [None] * 3
    assert (april["not_counted"], april["waits_for"]) == ([{"table": "BAC-1", "day": "2026-04-01"}], "2026-03")
    assert [(day["day"], day["state"]) for day in april["days"]] == [("2026-04-01", "not_ended")]
    assert [april["markers"][name] for name in ("opening", "repaid", "closing")] == ["700.00", "100.00", "600.00"]
    assert "2026-04 has not ended. Its last day is 2026-04-30." in april["summary"]


@pytest.mark.slow
@pytest.mark.parametrize("nightly_job_has_run", [False, True])
def test_debts_are_aged_as_at_any_day_though_they_have_since_been_paid(march, clock, nightly_job_has_run):
    def aged(*arguments):
        debts = month_end("2026-03", *arguments)["debts"]
        return [(debt["patron"], debt["kind"], debt["age_days"], debt["amount"]) for debt in debts]

    clock("2026-04-03 20:00")
    march.cage.post("/cage/marker-payments", patron="=P1002", amount="700")
    march.game.start()
    march.dealer.post(f"/debts/{march.boss.get('/debts')['debts'][0]['id']}/settle", table="BAC-1")
    clock("2026-04-04 07:00")
    if nightly_job_has_run:
        run_due_work()

    assert aged() == [("=P1002", "marker", 80, "700.00"), ("P1001", "commission", 0, "6.00")]
    assert aged("--as-at", "2026-03-30") == [("=P1002", "marker", 79, "700.00"), ("P1001", "marker", 29, "300.00")]
    assert aged("--as-at", "2026-04-02") == [("=P1002", "marker", 82, "700.00"), ("P1001", "commission", 2, "6.00")]
    assert aged("--as-at", "2026-04-03") == aged("--as-at", "2026-03-29") == []


@pytest.mark.slow
def test_a_checked_month_reads_no_bet_and_no_tables_day_of_transfers(march):
    run_due_work()
    with CaptureQueriesContext(connection) as captured:
        month_end("2026-03")
    queries = [each["sql"] or "" for each in captured]

    assert [sql for sql in queries if "tables_bet" in sql] == []
    # The house's book has no daily sums, and is read once for the month and once for the days since.
    assert len([sql for sql in queries if 'SUM("ledger_transfer"' in sql]) == 2


@pytest.mark.slow
def test_reconcile_checks_the_daily_sums_that_a_month_is_made_of(march):
    run_due_work()
    BookDay.objects.filter(day="2026-03-31").exclude(movements=None).update(movements=[])
    assert [fault["code"] for fault in findings(level="fault")] == ["daily_figures_wrong"]


@pytest.mark.parametrize("month", ["2026-13", "2026-3", "march", "0000-01", "2026-03-14"])
def test_a_month_that_is_not_one_is_refused(auditor, month):
    assert auditor.client.get(f"/api/v1/reports/months/{month}").json()["code"] == "invalid_month"
    with pytest.raises(CommandError, match="write it like 2026-03"):
        run("month_end", month)
