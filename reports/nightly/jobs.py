"""The night's work: check each book, then build, store and publish the day's report."""

import json
import logging
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max

from casino.core.database import snapshot
from ledger.journal import log_house_event
from ledger.models import Book, Entry
from reports import alerts
from reports.damage import UNREADABLE, is_damaged, prove_damage
from reports.hold import kept
from reports.hold.daily import read_books
from reports.hold.outstanding import iou_changes
from reports.hold.scope import Cut, Scope
from reports.models import DUE, BookDay, DailyFigures, Night, StoredReport
from reports.nightly import mail, schedule
from reports.nightly.compose import compose
from reports.nightly.files import publish_reports
from reports.reconciliation.books import reconcile_book
from reports.reconciliation.findings import Result
from tables.models import Table

logger = logging.getLogger(__name__)


def check_book(book_id: int, day: date) -> bool:
    """Reconcile one book for one day, and keep its figures. False if that was not due, or another worker has it."""
    job = BookDay.objects.filter(book=book_id, day=day).first()
    if job is None:
        return False
    with schedule.leased(schedule.due_checks(), job) as taken:
        if taken:
            _check(job)
        return taken


def _to_keep(table: Table, day: date) -> tuple[list[DailyFigures], dict[str, Any]]:
    scope = Scope(day, day, (table.pk,))
    reading = read_books(scope, set(Cut))
    return list(kept.as_stored(reading)), {
        "figures_kept": True,
        "iou_changes": iou_changes(scope).get(day, []),
        "rules": sorted(set().union(*reading.rules_ids.values())),
        "evidence": alerts.gather_evidence(table, day),
    }


def _check(job: BookDay) -> None:
    result, figures, keep = Result(), list[DailyFigures](), dict[str, Any](figures_kept=True)
    with snapshot():
        job.refresh_from_db()
        reconcile_book(Book.objects.get(pk=job.book_id), job.day, result)
        if table := Table.objects.filter(pk=job.book_id).first():
            try:
                figures, keep = _to_keep(table, job.day)
            except UNREADABLE:
                # Damage that the findings name must not keep them from being reported.
                faults = (finding.code for finding in result.findings if finding.level == "fault")
                if not (prove_damage(faults) or is_damaged(table.pk, job.day)):
                    raise
                keep = {"figures_kept": False, "evidence": {}}
    findings = [finding.as_stored() for finding in result.findings]
    with transaction.atomic():
        still_due = BookDay.objects.filter(pk=job.pk, done__lt=job.wanted)
        if still_due.update(done=job.wanted, findings=findings, faults=result.faults, **keep):
            DailyFigures.objects.filter(grouping__in=Cut, day=job.day, book=job.book_id).delete()
            DailyFigures.objects.bulk_create(figures)


def build_report(day: date) -> StoredReport | None:
    """Store the day's next revision. None if none is due, or another worker has it."""
    night = Night.objects.filter(day=day).first()
    if night is None:
        return None
    with schedule.leased(schedule.due_nights(), night) as taken:
        if not taken:
            return None
        alerts.raise_alerts(day)
        with snapshot():
            night.refresh_from_db()
            body = compose(day) if _all_checked(day) else None
        return _store(night, body) if body else None


def _all_checked(day: date) -> bool:
    """So that a report's findings are about the very entries that its figures come from."""
    checks = BookDay.objects.filter(day=day)
    checked = dict(checks.values_list("book", "done"))
    latest = Entry.objects.filter(gaming_day=day).values_list("book").annotate(last=Max("sequence"))
    return not checks.filter(DUE).exists() and all(last <= checked.get(book, 0) for book, last in latest)


@transaction.atomic
def _store(night: Night, body: dict[str, Any]) -> StoredReport | None:
    current = Night.objects.select_for_update().get(pk=night.pk)
    if current.done != night.done or night.done >= night.wanted:
        return None  # A worker whose lease had run out got there first.
    text = json.dumps(body, separators=(",", ":"))
    report = StoredReport(day=night.day, revision=body["revision"], text=text)
    log_house_event("report_stored", f"{night.day}, revision {report.revision}.", actor_id=None, record=report)
    Night.objects.filter(pk=night.pk).update(done=night.wanted)
    mail.address_to_the_list(report)
    logger.info("Stored the hold report for %s, revision %s.", night.day, report.revision)
    return report


def run_due_work() -> list[StoredReport]:
    """Do here and now what beat and the workers would."""
    schedule.discover()
    for book_id, day in list(schedule.due_checks().values_list("book", "day")):
        check_book(book_id, day)
    built = [build_report(night.day) for night in list(schedule.due_nights())]
    publish_reports()
    mail.send_due()
    return [report for report in built if report]
