"""The nightly job checks a slice of old days, and so all of them in 30 days."""

from datetime import date, timedelta

import pytest
from django.utils import timezone

from casino.core.models import House
from reports import tasks
from reports.models import BookDay, HistoryFault, StoredReport
from reports.nightly import history, jobs, schedule
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS
from tests.support.tampering import drop_guards, tamper

FIRST = date(2026, 3, 14)


@pytest.fixture
def reported(clock, game, night, monkeypatch):
    """14 March has a hand and a report."""
    monkeypatch.setattr(jobs, "publish_reports", lambda: None)
    drop_guards()
    House.objects.update(installed_at=timezone.now())
    tamper()
    game.sit(1)
    game.deal(BANKER_WINS, (1, "player", "100"))
    game.close()
    return night()


def faults_of(report):
    return [(each["table"], each["code"], each["day"]) for each in report["findings"] if each["level"] == "fault"]


def test_days_take_turns_so_that_each_is_checked_every_30_days():
    today = date(2026, 6, 1)
    turns = [history.next_turn(today - timedelta(days=age), today) for age in range(1, 301)]

    assert {turn: turns.count(turn) for turn in turns} == {today + timedelta(days=n): 10 for n in range(1, 31)}
    assert history.next_turn(FIRST, turn := history.next_turn(FIRST, today)) == turn + timedelta(days=30)


def test_a_changed_card_of_an_old_day_is_in_the_latest_report_within_30_days(reported, night, boss):
    tamper("UPDATE tables_hand SET player_cards = 'Q 6'")

    assert faults_of(night("2026-04-12 07:00")) == []
    report = night("2026-04-13 07:00")

    assert faults_of(report) == [("BAC-1", "record_changed", "2026-03-14")]
    assert report["history"] == {"days": 29, "days_checked": 29, "since": "2026-03-14", "earliest_unchecked": None}
    assert "1 fault in the books" in report["summary"][-1]
    assert StoredReport.objects.filter(day=FIRST).count() == 1
    assert "The books of 2026-04-12 have 1 fault." in Reader(boss).open("/floor").text
    assert "Every earlier day, 29 in all, has been checked" in Reader(boss).open("/reports/nightly/2026-04-12").text


@pytest.mark.slow
def test_a_report_says_when_the_checks_are_behind_and_is_revised_for_what_they_then_find(reported, clock):
    tamper("UPDATE tables_hand SET player_cards = 'Q 6'")
    clock("2026-04-15 07:00")
    schedule.discover()
    for book, day in list(schedule.due_checks().values_list("book", "day")):
        jobs.check_book(book, day)
    first = jobs.build_report(date(2026, 4, 14)).body
    assert (
        "Of 31 earlier days, 30 have been checked in the past 30 days. The earliest that has not is 2026-03-14."
    ) in first["summary"]

    tasks.TASKS[jobs.RECHECK]()

    second = jobs.build_report(date(2026, 4, 14)).body
    assert (second["revision"], second["history"]["days_checked"], len(faults_of(second))) == (2, 31, 1)
    assert not history.due_rechecks().exists()


@pytest.mark.slow
def test_a_turn_set_under_a_wrong_clock_is_not_waited_for(reported):
    assert not history.due_rechecks().exists()
    BookDay.objects.update(recheck_on=date(2027, 3, 14))

    history.recheck_old_days()

    assert set(BookDay.objects.values_list("recheck_on", flat=True)) == {date(2026, 4, 13)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "statements"),
    [
        (
            "record_changed",
            ["UPDATE tables_hand SET player_cards = 'Q 6'", "UPDATE reports_bookday SET recheck_on = NULL"],
        ),
        (
            "record_changed",
            [
                "UPDATE tables_hand SET player_cards = 'Q 6'",
                "DELETE FROM reports_bookday WHERE book_id IN (SELECT book_id FROM tables_table)",
            ],
        ),
        ("chain_broken", ["UPDATE ledger_entry SET gaming_day = '2020-01-01' WHERE kind = 'rules_set'"]),
        (
            "balance_mismatch",
            [
                "INSERT INTO ledger_account (book_id, kind, holder, balance_minor) "
                "SELECT book_id, 'markers', 999999, -500 FROM tables_table"
            ],
        ),
    ],
    ids=["no turn", "no check", "entry moved off its day", "debt with no transfer"],
)
def test_tampering_that_no_days_own_check_would_see_is_found_within_a_cycle(reported, clock, code, statements):
    tamper(*statements)
    clock("2026-04-13 07:00")

    history.recheck_old_days()

    assert code in [fault.finding["code"] for fault in HistoryFault.objects.all()]
