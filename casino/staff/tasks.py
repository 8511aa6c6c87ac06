from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore

from casino.staff import idempotency


@shared_task(name="staff.forget_old_answers")
def forget_old_answers() -> None:
    idempotency.forget_old_answers()


@shared_task(name="staff.forget_old_sign_ins")
def forget_old_sign_ins() -> None:
    SessionStore.clear_expired()
