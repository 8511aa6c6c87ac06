"""The server's clock runs ahead while the nightly job works, and is then put right."""

from datetime import date

import pytest
from django.core import mail as post
from django.utils import timezone

from reports import alerts
from reports.models import Alert, BookDay, Delivery
from reports.nightly import schedule
from reports.nightly.jobs import run_due_work
from tests.casino.pit.scene import UNSHUFFLED
from tests.support.cast import PLAYER_WINS, explain_everything, run
from tests.support.tampering import tamper

AHEAD = "18 20:00"
PATH = "/reports/nightly/2026-03-14"


def built():
    return [(report.day.day, report.revision) for report in run_due_work()]


def mailed():
    return [message.subject.removeprefix("Hold report for ")[:10] for message in post.outbox]


@pytest.fixture(autouse=True)
def _floor(clock, settings, game):
    settings.EMAIL_HOST = "unused"  # Tests' mail goes to memory.
    tamper("UPDATE core_house SET installed_at = '2026-03-14 12:00:00'")
    run("house", "--mail-to", "manager@example.com")
    game.sit(1)


@pytest.fixture
def put_right(clock, auditor):
    clock(AHEAD)
    assert built() == [(day, 1) for day in (14, 15, 16, 17)]
    explain_everything(auditor, "2026-03-14")
    auditor.post(f"{PATH}/sign-off", revision=1)
    post.outbox.clear()
    clock("14 21:00")


@pytest.mark.slow
def test_a_report_of_a_day_that_has_not_ended_cannot_be_signed_or_reviewed(put_right, auditor):
    path = "/reports/nightly/2026-03-16"
    assert (built(), auditor.get(path)["out_of_date"]) == ([], True)
    assert auditor.refused(f"{path}/sign-off", revision=1)["code"] == "report_premature"
    review = {"items": ["F1"], "verdict": "explained", "note": "No."}
    assert auditor.refused(f"{path}/reviews", **review)["code"] == "report_premature"


@pytest.mark.slow
def test_the_real_reports_are_stored_mailed_and_signed_as_if_nothing_had_happened(put_right, clock, game, auditor):
    game.deal(PLAYER_WINS, (1, "banker", "200"))
    run("house", "--hold-variation", "7")
    for day in (14, 15, 16, 17):
        clock(f"{day + 1} 06:01")
        assert not schedule.is_too_soon(date(2026, 3, day))
        assert (built(), built()) == ([(day, 2)], [])

    assert mailed() == [f"2026-03-{day}" for day in (14, 15, 16, 17)]
    clock("19 07:00")
    assert built() == [(18, 1)]
    stored = auditor.get(PATH)
    assert (stored["out_of_date"], stored["report"]["changes"]) == (False, None)
    assert (stored["report"]["totals"]["handle"], stored["report"]["months"]["limit_points"]) == ("200.00", 7)
    explain_everything(auditor, "2026-03-14")
    assert auditor.post(f"{PATH}/sign-off", revision=2)["signed_off_by"] == "auditor"


@pytest.mark.slow
def test_a_day_with_no_further_entry_still_gets_its_real_report(put_right, clock):
    clock("15 07:00")
    assert schedule.overdue_night() == date(2026, 3, 14)
    assert (built(), mailed(), schedule.overdue_night()) == ([(14, 2)], ["2026-03-14"], None)


@pytest.mark.slow
def test_a_day_that_had_really_ended_keeps_the_report_that_the_wrong_clock_dated(clock, game, auditor):
    clock("15 06:00")
    game.deal(PLAYER_WINS)
    clock(AHEAD)
    built()
    clock("15 07:00")
    assert (built(), auditor.get(PATH)["out_of_date"]) == ([], False)


@pytest.mark.slow
def test_a_clock_that_was_behind_costs_no_report_its_standing(clock, auditor):
    clock(AHEAD)
    built()
    clock("10 12:00")
    assert built() == []
    clock("18 21:00")
    assert (built(), auditor.get(PATH)["out_of_date"]) == ([], False)


def test_work_leased_under_the_wrong_clock_is_given_out_again(clock):
    clock(AHEAD)
    schedule.discover()
    BookDay.objects.update(leased_until=timezone.now() + schedule.LEASE)
    clock("15 06:01")
    assert built() == [(14, 1)]


@pytest.mark.slow
def test_mail_put_off_under_the_wrong_clock_goes_at_once_unless_its_report_was_premature(clock, settings):
    settings.EMAIL_HOST = ""
    clock("15 07:00")
    built()
    clock(AHEAD)
    built()
    settings.EMAIL_HOST = "unused"

    clock("15 08:00")
    built()
    assert mailed() == ["2026-03-14"]
    clock("16 07:00")
    built()
    assert mailed() == ["2026-03-14", "2026-03-15"]
    assert Delivery.objects.get(report__day="2026-03-15", sent_at__isnull=False).report.revision == 2


@pytest.mark.slow
def test_an_alert_dated_ahead_can_be_reviewed_in_the_next_report(clock, game, auditor):
    clock(AHEAD)
    for cards in UNSHUFFLED:
        game.deal(cards)
    alerts.watch_shoes()
    clock("15 07:00")
    built()
    auditor.post(f"{PATH}/reviews", items=[f"A{Alert.objects.get().pk}"], verdict="cleared", note="Shoe replaced")
    assert auditor.get("/alerts", open="true")["alerts"] == []
