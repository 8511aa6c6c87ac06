"""This module has been merged into `casino.ops.celery_backends`."""

from casino.ops.celery_backends import FreshScheduler

__all__ = ["FreshScheduler"]
