from celery import shared_task

from casino.staff import idempotency


@shared_task(name="staff.forget_old_answers")
def forget_old_answers() -> None:
    idempotency.forget_old_answers()
