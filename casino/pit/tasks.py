from celery import shared_task

from casino.pit.uploads import kept


@shared_task(name="pit.forget_old_uploads")
def forget_old_uploads() -> None:
    kept.forget_old()
