"""The night's work: check each book, then build, store and publish the day's report."""

import json
import logging
from datetime import date
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from casino.core.database import snapshot
from casino.core.days import Days
from casino.core.files import write_whole
from casino.core.text import natural_order
from ledger.journal import log_house_event
from ledger.models import Book, Entry
from reports import formats
from reports.hold.report import Hold
from reports.hold.scope import By, Scope
from reports.models import DUE, BookDay, Night, StoredReport
from reports.nightly import schedule
from reports.nightly.changes import changes_since
from reports.reconciliation.books import reconcile_book
from reports.reconciliation.findings import Result

FORMAT_VERSION = 1
_BREAKDOWNS = (By.SHIFT, By.DEALER, By.BET, By.PATRON)

logger = logging.getLogger(__name__)


def check_book(book_id: int, day: date) -> bool:
    """Reconcile one book for one day. False if that was not due, or another worker has it."""
    job = BookDay.objects.filter(book=book_id, day=day).first()
    if job is None:
        return False
    with schedule.leased(schedule.due_checks(), job) as taken:
        if taken:
            result = Result()
            with snapshot():
                job.refresh_from_db()
                reconcile_book(Book.objects.get(pk=book_id), day, result)
            findings = [finding.as_json() for finding in result.findings]
            BookDay.objects.filter(pk=job.pk, done__lt=job.wanted).update(
                done=job.wanted, findings=findings, faults=result.faults
            )
        return taken


def build_report(day: date) -> StoredReport | None:
    """Store the day's next revision. None if none is due, or another worker has it."""
    night = Night.objects.filter(day=day).first()
    if night is None:
        return None
    with schedule.leased(schedule.due_nights(), night) as taken:
        if not taken:
            return None
        with snapshot():
            night.refresh_from_db()
            body = _compose(day) if _all_checked(day) else None
        return _store(night, body) if body else None


def _all_checked(day: date) -> bool:
    """So that a report's findings are about the very entries that its figures come from."""
    checks = BookDay.objects.filter(day=day)
    checked = dict(checks.values_list("book", "done"))
    latest = Entry.objects.filter(gaming_day=day).values_list("book").annotate(last=Max("sequence"))
    return not checks.filter(DUE).exists() and all(last <= checked.get(book, 0) for book, last in latest)


def _compose(day: date) -> dict[str, Any]:
    hold, bounds = Hold(Scope(day, day), list(By)), Days().named(day)
    checks = sorted(BookDay.objects.filter(day=day).select_related("book"), key=lambda c: natural_order(c.book.name))
    findings = [finding for check in checks for finding in check.findings]
    previous = StoredReport.objects.filter(day=day).order_by("revision").last()
    body = hold.report(By.TABLE) | {
        "format_version": FORMAT_VERSION,
        "revision": previous.revision + 1 if previous else 1,
        "built_at": timezone.now().isoformat(),
        "starts_at": bounds.starts_at.isoformat(),
        "ends_at": bounds.ends_at.isoformat(),
        "time_zone": bounds.time_zone,
        "breakdowns": {by.value: hold.report(by)["rows"] for by in _BREAKDOWNS},
        "findings": sorted(findings, key=lambda finding: finding["level"] != "fault"),
        "heads": [
            {"book": book.pk, "name": book.name, "sequence": book.last_sequence, "hash": bytes(book.head).hex()}
            for book in Book.objects.order_by("pk")
        ],
    }
    return body | {"changes": changes_since(previous.body, body) if previous else None}


@transaction.atomic
def _store(night: Night, body: dict[str, Any]) -> StoredReport | None:
    current = Night.objects.select_for_update().get(pk=night.pk)
    if current.done != night.done or night.done >= night.wanted:
        return None  # A worker whose lease had run out got there first.
    text = json.dumps(body, separators=(",", ":"))
    report = StoredReport(day=night.day, revision=body["revision"], text=text)
    log_house_event("report_stored", f"{night.day}, revision {report.revision}.", actor_id=None, record=report)
    Night.objects.filter(pk=night.pk).update(done=night.wanted)
    logger.info("Stored the hold report for %s, revision %s.", night.day, report.revision)
    return report


def report_folder() -> Path:
    return Path(settings.PITBOOK_HOME) / "reports"


def publish_reports() -> None:
    """Write out every stored report that has no files yet. One that fails is tried again next time."""
    for report_id in list(StoredReport.objects.filter(published=False).order_by("day").values_list("pk", flat=True)):
        report = StoredReport.objects.get(pk=report_id)
        try:
            report_folder().mkdir(exist_ok=True)
            for form, ending in formats.FILE_ENDINGS.items():
                path = report_folder() / f"hold-{report.day}-r{report.revision}.{ending}"
                write_whole(path, formats.as_file(report.body, form))
        except OSError as error:
            logger.error("The report for %s is stored, but its files could not be written: %s", report.day, error)
            return
        StoredReport.objects.filter(pk=report.pk).update(published=True)


def run_due_work() -> list[StoredReport]:
    """Do here and now what beat and the workers would."""
    schedule.discover()
    for book_id, day in list(schedule.due_checks().values_list("book", "day")):
        check_book(book_id, day)
    built = [build_report(night.day) for night in list(schedule.due_nights())]
    publish_reports()
    return [report for report in built if report]
