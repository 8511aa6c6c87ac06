"""Celery's part: passing on hints. A lost or repeated message costs a minute at most, and changes no result."""

from datetime import date

from celery import shared_task
from kombu.transport import redis

from reports import alerts
from reports.models import StoredReport
from reports.nightly import files, history, jobs, mail, schedule

# A worker that loses Redis would try to hand its waiting messages back over the closed connection, and die of it.
redis.Channel.do_restore = False


@shared_task(name="reports.queue_due_work")
def queue_due_work() -> None:
    schedule.discover()
    for book_id, day in list(schedule.due_checks().values_list("book", "day")):
        check_book.apply_async(kwargs={"book_id": book_id, "day": day.isoformat()}, expires=600)
    for night in list(schedule.due_nights()):
        build_report.apply_async(kwargs={"day": night.day.isoformat()}, expires=600)
    for report_id in list(schedule.due_comparisons().values_list("pk", flat=True)):
        compare_report.apply_async(kwargs={"report_id": report_id}, expires=55)
    if history.due_rechecks().exists():
        recheck_old_days.apply_async(expires=55)
    if mail.due_deliveries().exists() or StoredReport.objects.filter(published=False).exists():
        publish.apply_async(expires=600)


@shared_task(name="reports.check_book")
def check_book(*, book_id: int, day: str) -> None:
    if jobs.check_book(book_id, date.fromisoformat(day)) and schedule.due_nights().filter(day=day).exists():
        build_report.delay(day=day)


@shared_task(name="reports.build_report")
def build_report(*, day: str) -> None:
    night = date.fromisoformat(day)
    if not schedule.is_too_soon(night) and jobs.build_report(night):
        publish.delay()


@shared_task(name="reports.compare_report")
def compare_report(*, report_id: int) -> None:
    jobs.compare_report(report_id)


@shared_task(name="reports.recheck_old_days")
def recheck_old_days() -> None:
    """For most of a minute, so that the next minute's work waits little for a lone worker."""
    history.recheck_old_days(seconds=40)


@shared_task(name="reports.publish")
def publish() -> None:
    files.publish_reports()
    mail.send_due()


@shared_task(name="reports.watch_shoes")
def watch_shoes() -> None:
    alerts.watch_openers()
    alerts.watch_shoes()
