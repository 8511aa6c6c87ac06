"""Kept daily figures are only a copy: a report must come out the same with them and without."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reports.hold.scope import By
from reports.models import BookDay, DailyFigures
from reports.nightly.jobs import run_due_work
from tables.models import Hand
from tests.support.cast import findings, hold, run

RANGES = [("12", "13"), ("13", "13"), ("12", "12"), ("01", "31")]


def every_report():
    return [
        hold("--from", f"2026-03-{first}", "--to", f"2026-03-{last}", "--by", by)
        for (first, last), groupings in zip(RANGES, (By, By, [By.TABLE], [By.DAY]), strict=True)
        for by in groupings
    ]


def from_the_books():
    BookDay.objects.update(figures_kept=False)
    reports = every_report()
    BookDay.objects.update(figures_kept=True)
    return reports


@pytest.mark.slow
def test_reports_are_the_same_from_kept_figures_as_from_the_books(clock, boss):
    run("simulate", "--tables", "1", "--days", "2", "--seed", "5")
    live = every_report()
    run_due_work()

    with CaptureQueriesContext(connection) as queries:
        hold("--from", "2026-03-01", "--to", "2026-03-31")
    assert not any("tables_bet" in str(query["sql"]) for query in queries)
    assert every_report() == live

    old = Hand.objects.filter(void=None, bets__commission_minor__gt=0, entry__gaming_day="2026-03-12").first()
    boss.post(f"/hands/{old.pk}/void", reason="Found on review", chips="record_wrong")
    corrected = every_report()
    assert corrected != live
    assert corrected == from_the_books()
    run_due_work()
    assert every_report() == corrected
    assert findings(level="fault") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda: DailyFigures.objects.filter(grouping="table").update(actual_win=1),
        lambda: DailyFigures.objects.filter(grouping="patron").delete(),
        lambda: BookDay.objects.update(iou_changes=[]),
    ],
)
def test_a_damaged_copy_is_a_fault_until_the_day_is_done_again(counted_evening, night, damage):
    night()
    damage()
    assert [(fault["table"], fault["code"]) for fault in findings(level="fault")] == [("BAC-1", "daily_figures_wrong")]

    assert run("nightly", "--redo", "2026-03-14") == "Stored the report for 2026-03-14, revision 2.\n"

    assert findings(level="fault") == []
