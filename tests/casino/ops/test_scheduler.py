from celery import Celery

from casino.ops.celery_backends import FreshScheduler


def test_tasks_go_on_after_a_clock_that_was_ahead_is_put_right(clock, tmp_path):
    sent, app = [], Celery(broker="memory://", set_as_current=False)
    app.conf.update(beat_schedule={"due-work": {"task": "due-work", "schedule": 60}}, result_expires=None)

    class Recording(FreshScheduler):
        def apply_entry(self, entry, producer=None):
            sent.append(f"{app.now():%m-%d %H:%M}")

    clock("2026-04-14 20:00")
    scheduler = Recording(app, schedule_filename=str(tmp_path / "schedule"))
    for moment in ("2026-04-14 20:00", "14 20:05", "14 20:05", "14 20:07"):
        clock(moment)
        scheduler.tick()
    scheduler.close()

    assert sent == ["04-14 20:00", "03-14 20:05", "03-14 20:07"]
