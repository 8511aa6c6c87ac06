import json
from datetime import date

import pytest
from django.utils import timezone
from kombu.utils import json as wire

from casino.core.models import House
from reports import tasks
from reports.models import BookDay, StoredReport
from reports.nightly import jobs, schedule
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, explain_everything, hand, hold, use_calendar
from tests.support.tampering import drop_guards

pytestmark = pytest.mark.usefixtures("blank_documents")

NIGHT = date(2026, 3, 14)


@pytest.fixture
def hand_id(clock, game, other_game):
    game.sit(1, "P1001")
    return game.deal(BANKER_WINS, (1, "banker", "200"))["id"]


@pytest.fixture
def queue(monkeypatch):
    """Stands in for the broker. It holds each task that has been queued, with its arguments as they would arrive."""
    waiting = []
    for task in tasks.TASKS.values():
        monkeypatch.setattr(
            task,
            "apply_async",
            lambda kwargs, expires, task=task: waiting.append((task, wire.loads(wire.dumps(kwargs)))),
        )
    return waiting


def a_minute_of_work(queue):
    """Runs beat's task and all that follows from it, and returns the names of the tasks that ran."""
    tasks.queue_due_work()
    ran = []
    while queue:
        task, arguments = queue.pop(0)
        task(**arguments)
        ran.append(task.name.removeprefix("reports."))
    return ran


def built():
    return [(report.day.isoformat(), report.revision) for report in jobs.run_due_work()]


@pytest.mark.slow
def test_a_stored_reports_text_is_not_held_in_memory_while_other_nights_are_done(hand_id, clock, report_folder):
    clock("15 06:00")
    (stored,) = jobs.run_due_work()
    assert stored.get_deferred_fields() == {"text"}
    assert stored.body["revision"] == 1


@pytest.mark.slow
def test_a_day_is_reported_once_after_it_ends(hand_id, clock, auditor, report_folder):
    clock("15 05:59")
    assert built() == []
    clock("15 06:00")
    assert built() == [("2026-03-14", 1)]
    assert built() == []
    assert jobs.build_report(NIGHT) is None

    stored = auditor.get("/reports/nightly/2026-03-14")["report"]
    assert (stored["totals"], stored["rows"]) == (hold()["totals"], hold()["rows"])
    assert {finding["code"] for finding in stored["findings"]} == {"count_unsigned", "count_missing"}
    assert [head["name"] for head in stored["heads"]] == ["house", "table bac-1", "table bac-2"]
    assert json.loads((report_folder / "hold-2026-03-14-r1.json").read_text()) == stored
    assert "count_missing" in (report_folder / "hold-2026-03-14-r1.txt").read_text()


def test_the_report_waits_for_every_tables_check(hand_id, clock):
    clock("15 06:01")
    schedule.discover()
    *first, last = schedule.due_checks()
    assert [jobs.check_book(check.book_id, NIGHT) for check in (*first, *first)] == [True, True, False, False]
    assert jobs.build_report(NIGHT) is None

    jobs.check_book(last.book_id, NIGHT)

    assert jobs.build_report(NIGHT).revision == 1


@pytest.mark.slow
def test_work_that_a_dead_worker_took_is_given_out_again(hand_id, clock):
    clock("15 06:01")
    schedule.discover()
    BookDay.objects.update(leased_until=timezone.now() + schedule.LEASE)
    assert built() == []
    clock("15 06:04")
    assert built() == [("2026-03-14", 1)]


@pytest.mark.slow
def test_days_missed_while_the_service_was_down_are_caught_up_through_a_clock_change(clock, db):
    use_calendar("Europe/London", "06:00")
    clock("28 20:00")
    drop_guards()
    House.objects.update(installed_at=timezone.now())
    game = Game("BAC-1", Staff("boss", "pit_boss"), Staff("dealer", "dealer")).start()
    for moment in ("29 04:59", "29 05:00"):  # The clocks went forward at 01:00, so 05:00 UTC is 06:00.
        clock(moment)
        game.deal(PLAYER_WINS)
    clock("2026-04-01 05:30")

    assert built() == [(f"2026-03-{day}", 1) for day in (28, 29, 30, 31)]
    assert [report.body["totals"]["hands"] for report in StoredReport.objects.order_by("day")] == [1, 1, 0, 0]


@pytest.mark.slow
def test_a_correction_makes_a_new_revision_and_keeps_the_old(hand_id, clock, boss):
    clock("15 07:00")
    built()
    boss.post(f"/hands/{hand_id}/void", reason="Dealt out of turn")

    assert built() == [("2026-03-14", 2)]

    old, new = (boss.get("/reports/nightly/2026-03-14", revision=n)["report"] for n in (1, 2))
    assert (old["totals"]["handle"], new["totals"]["handle"]) == ("200.00", "0.00")
    assert {"key": "BAC-1", "figure": "actual_win", "was": "-190.00", "now": "0.00"} in new["changes"]["figures"]
    assert [(entry["kind"], entry["memo"]) for entry in new["changes"]["entries"]] == [
        ("hand_voided", "Dealt out of turn")
    ]


@pytest.mark.slow
def test_only_a_pit_boss_posts_into_a_signed_off_day_and_it_then_needs_signing_again(
    hand_id, clock, game, boss, auditor
):
    clock("15 07:00")
    built()
    path, late = (
        "/reports/nightly/2026-03-14/sign-off",
        hand(PLAYER_WINS, shoe=1, number=2, dealt_at="2026-03-14T21:00Z"),
    )
    assert boss.refused(path, revision=1)["status"] == 403
    explain_everything(auditor, NIGHT)
    assert auditor.post(path, revision=1)["signed_off_by"] == "auditor"

    assert "signed off" in game.refused("hands", **late)["detail"]
    boss.post("/tables/BAC-1/hands", **late)

    assert auditor.refused(path, revision=1)["code"] == "report_revised"
    built()
    assert [report["signed_off_by"] for report in auditor.get("/reports/nightly")["reports"]] == [None, "auditor"]


@pytest.mark.slow
def test_a_folder_that_cannot_be_written_loses_no_report(hand_id, clock, report_folder):
    report_folder.write_text("in the way")
    clock("15 07:00")
    assert built() == [("2026-03-14", 1)]

    report_folder.unlink()

    assert built() == []
    assert sorted(path.suffix for path in report_folder.iterdir()) == [".csv", ".csv", ".json", ".pdf", ".txt", ".xlsx"]


@pytest.mark.slow
def test_a_worker_lets_ten_minutes_of_counts_gather_before_revising_a_provisional_report(
    hand_id, clock, game, auditor, queue
):
    clock("15 06:01")
    built()
    auditor.post(f"/counts/{game.opener['id']}/sign")
    schedule.discover()
    for check in list(schedule.due_checks()):
        jobs.check_book(check.book_id, NIGHT)

    for moment, revisions in (("15 06:10", 1), ("15 06:12", 2)):
        clock(moment)
        tasks.TASKS[jobs.BUILD](day=NIGHT)
        assert StoredReport.objects.count() == revisions


@pytest.mark.slow
def test_workers_check_build_and_publish_within_one_minute_and_leave_nothing_due(hand_id, clock, queue, report_folder):
    clock("15 06:01")

    assert a_minute_of_work(queue) == [*["check_book"] * 3, "build_report", "publish"]

    assert (report_folder / "hold-2026-03-14-r1.json").exists()
    assert (a_minute_of_work(queue), a_minute_of_work(queue), built()) == (["compare_report"], [], [])


@pytest.mark.slow
def test_a_job_that_fails_holds_up_no_other_days_report_and_is_then_raised(hand_id, clock, monkeypatch, report_folder):
    compose = jobs.compose
    monkeypatch.setattr(jobs, "compose", lambda day: 1 / 0 if day == NIGHT else compose(day))
    clock("15 20:00")
    Staff("newcomer", "cage")
    clock("16 07:00")

    with pytest.raises(ZeroDivisionError):
        built()

    assert [path.name for path in report_folder.glob("*.json")] == ["hold-2026-03-15-r1.json"]
