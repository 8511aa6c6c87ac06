import multiprocessing
import os
import signal

import pytest
from django.db import connection

from reports.models import DailyFigures, StoredReport
from reports.nightly import jobs, mail, schedule
from tests.support.cast import BANKER_WINS, PLAYER_WINS, findings, hold
from tests.tables.test_races import at_once

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def hand_id(clock, game, other_game):
    """It is the morning after a day on which the house lost 190.00 at one table and won 50.00 at the other."""
    for each in (game, other_game):
        each.sit(1)
    other_game.deal(PLAYER_WINS, (1, "banker", "50"))
    hand_id = game.deal(BANKER_WINS, (1, "banker", "200"))["id"]
    clock("15 06:01")
    return hand_id


def reported():
    return [(each.revision, each.body["totals"]["actual_win"]) for each in StoredReport.objects.order_by("pk")]


def assert_reported_once(folder):
    assert reported() == [(1, "-140.00")]
    assert hold()["totals"]["actual_win"] == "-140.00"
    assert len([*folder.glob("*-2026-03-14-r1.*")]) == 6
    assert findings(level="fault") == []


def before_first(monkeypatch, owner, name, interruption):
    """Run `interruption` just before the first call of `owner.name`."""
    original = getattr(owner, name)

    def interrupted(*arguments, **keywords):
        monkeypatch.setattr(owner, name, original)
        interruption()
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, interrupted)


def test_several_workers_given_the_same_night_store_one_report(hand_id, report_folder):
    at_once(*[jobs.run_due_work] * 3)
    jobs.run_due_work()
    assert_reported_once(report_folder)


@pytest.mark.parametrize("step", ["reconcile_book", "compose"])
def test_a_slow_worker_that_another_overtakes_stores_nothing_more(hand_id, clock, report_folder, monkeypatch, step):
    def overtake():
        clock("15 06:04")
        assert at_once(lambda: len(jobs.run_due_work())) == [1]

    before_first(monkeypatch, jobs, step, overtake)

    assert jobs.run_due_work() == []
    assert_reported_once(report_folder)


@pytest.mark.parametrize(("step", "revisions"), [("reconcile_book", []), ("compose", [(1, "-140.00")])])
def test_a_void_during_the_nightly_job_reaches_the_last_revision(hand_id, boss, monkeypatch, step, revisions):
    def void():
        boss.post(f"/hands/{hand_id}/void", reason="Dealt out of turn")
        schedule.discover()

    before_first(monkeypatch, jobs, step, lambda: at_once(void))

    jobs.run_due_work()
    jobs.run_due_work()

    assert reported() == [*revisions, (len(revisions) + 1, "50.00")]


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        pytest.param(schedule, "want_night", id="noting what is due"),
        pytest.param(jobs, "reconcile_book", id="checking a book"),
        pytest.param(DailyFigures.objects, "bulk_create", id="keeping its figures"),
        pytest.param(jobs, "compose", id="composing the report"),
        pytest.param(mail, "queue_for_recipients", id="storing it"),
        pytest.param(os, "fsync", id="writing a file"),
    ],
)
def test_a_worker_killed_halfway_leaves_the_night_to_the_next(hand_id, clock, report_folder, monkeypatch, owner, name):
    def work_until_killed():
        before_first(monkeypatch, owner, name, lambda: os.kill(os.getpid(), signal.SIGKILL))
        jobs.run_due_work()

    connection.close()
    worker = multiprocessing.get_context("fork").Process(target=work_until_killed)
    worker.start()
    worker.join()
    assert worker.exitcode == -signal.SIGKILL

    clock("15 06:04")
    jobs.run_due_work()

    assert_reported_once(report_folder)
