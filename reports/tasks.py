"""Celery's tasks. The schedule is in the database, so a lost or repeated message costs a minute and changes nothing."""

from typing import Any

from celery import shared_task
from kombu.transport import redis

from reports import alerts
from reports.nightly import schedule
from reports.nightly.jobs import STEPS, Arguments, Step

# A worker that loses Redis would try to hand its waiting messages back over the closed connection, and die of it.
redis.Channel.do_restore = False


@shared_task(name="reports.queue_due_work")
def queue_due_work() -> None:
    schedule.discover()
    for step in STEPS:
        for arguments in step.due():
            _queue(step, arguments)


@shared_task(name="reports.watch_shoes")
def watch_shoes() -> None:
    alerts.watch_openers()
    alerts.watch_shoes()


def _queue(step: Step, arguments: Arguments) -> None:
    TASKS[step].apply_async(kwargs=dict(arguments), expires=step.expires_seconds)


def _task_for(step: Step) -> Any:
    @shared_task(name=step.task_name)
    def run_job(**arguments: Any) -> None:
        if (step.run_paced or step.run)(**arguments) and step.leads_to:
            for following in step.leads_to.due():
                # The jobs of other days have been queued already.
                if following.items() <= arguments.items():
                    _queue(step.leads_to, following)

    return run_job


TASKS = {step: _task_for(step) for step in STEPS}
