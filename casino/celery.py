"""The Celery app: `celery --app casino.celery worker`, and `beat`."""

import os
from datetime import timedelta
from typing import Any

from celery import Celery, signals

from casino.running import startup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

app = Celery("pitbook")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.import_modules.connect(sender=app)
def _prepare_home(**kwargs: Any) -> None:
    """Beat opens its schedule file before it sends a signal of its own."""
    with startup.failing_in_one_line():
        startup.prepare()


@signals.worker_init.connect
def _prepare_database(**kwargs: Any) -> None:
    with startup.failing_in_one_line():
        startup.prepare_service()


@signals.beat_init.connect
def _make_everything_due(sender: Any, **kwargs: Any) -> None:
    """Beat would wait a whole interval first, though a report may have been due for days."""
    for name in app.conf.beat_schedule:
        entry = sender.scheduler.schedule[name]
        entry.last_run_at = entry.default_now() - timedelta(days=1)
