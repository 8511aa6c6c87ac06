"""The Celery app: `celery --app casino.celery worker`, and `beat`."""

import os
from typing import Any

from celery import Celery, signals
from django.db import connection

from casino.ops import startup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

app = Celery("pitbook")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.import_modules.connect(sender=app)
def _prepare_home(**kwargs: Any) -> None:
    """Make the data folder this early because beat opens its schedule file before it sends a signal of its own."""
    with startup.failing_in_one_line():
        startup.prepare()


@signals.worker_init.connect
def _prepare_database(**kwargs: Any) -> None:
    with startup.failing_in_one_line():
        startup.prepare_service()
    startup.tune_gc()
    # The night's work gives way to dealers; but not on SQLite, where they would wait for its lock.
    if connection.vendor != "sqlite":
        os.nice(19)
