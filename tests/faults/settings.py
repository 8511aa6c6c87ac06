"""The product's settings, on the drill's clock."""

import os

from django.utils import timezone

from casino.settings import *  # noqa: F403
from casino.settings import CELERY_BEAT_SCHEDULE, LOGGING
from tests.faults import clock

timezone.now = clock.Clock(os.environ[clock.VARIABLE]).now

_due_work = CELERY_BEAT_SCHEDULE["queue-due-work"]
_due_work["schedule"] /= clock.SPEED
_due_work["options"]["expires"] /= clock.SPEED

# A worker that gave way to every other process could take minutes to start on a busy machine.
os.nice = lambda increment: 0

# For the line with which a worker says that it is ready.
LOGGING["loggers"]["celery.apps.worker"] = {"level": "INFO"}
