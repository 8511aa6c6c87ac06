"""The night's work: check each book, then build, store and publish the day's report, and keep it true."""

import json
import logging
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.models import GamingDay
from casino.staff.settings_history import SettingsHistory
from ledger.journal import log_house_event
from ledger.models import Book, Entry
from reports import alerts
from reports.damage import UNREADABLE, is_damaged, prove_damage
from reports.hold import rollups
from reports.hold.daily import read_books
from reports.hold.outstanding import iou_changes
from reports.hold.scope import Cut, Scope
from reports.models import DUE, Alert, BookDay, Comparison, DailyFigures, Night, Staleness, StoredReport
from reports.nightly import history, mail, schedule
from reports.nightly.compose import compose
from reports.nightly.files import publish_reports
from reports.nightly.findings import findings_of
from reports.nightly.premature import real_revisions
from reports.nightly.staleness import is_revised_unasked, staleness_of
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
    return list(rollups.as_stored(reading)), {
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
    today = Days().today().day
    keep |= {"checked_on": today, "recheck_on": history.next_turn(job.day, today)}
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
        alerts.raise_alerts(day, SettingsHistory().on(day))
        with snapshot():
            night.refresh_from_db()
            if not _all_checked(day):
                return None
            body = compose(day) if _needs_revision(day) else None
        if body:
            return _store(night, body)
        Night.objects.filter(day=day, done=night.done).update(done=night.wanted)
        return None


def _needs_revision(day: date) -> bool:
    """New entries make none unless they change what the latest revision states."""
    latest = StoredReport.objects.filter(day=day).order_by("revision").last()
    if latest is None or Comparison.objects.filter(report=latest, revision_requested=True).exists():
        return True
    reported = {each["id"] for each in (*latest.body["findings"], *latest.body["alerts"])}
    faults = {each["id"] for each in findings_of(day, Result()) if each["level"] == "fault"}
    raised = {alert.body["id"] for alert in Alert.objects.filter(day=day, withdrawn=False)}
    return not faults | raised <= reported or is_revised_unasked(day, staleness_of(latest))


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
    Comparison.objects.filter(report__day=night.day).delete()
    Comparison.objects.create(report=report)
    # The files of earlier revisions name the one that replaced them.
    StoredReport.objects.filter(day=night.day, revision=report.revision - 1).update(published=False)
    earlier = [each for each in real_revisions(night.day) if each != report]
    if not earlier:
        # Only a report stored under a wrong clock can have been signed.
        GamingDay.objects.filter(day=night.day, signed_off=True).update(signed_off=False)
    mail.address_to_the_list(report, earlier[-1] if earlier else None)
    logger.info("Stored the hold report for %s, revision %s.", night.day, report.revision)
    return report


def compare_report(report_id: int) -> bool:
    """Note how a day's latest revision stands against the books. True if it is now to be revised."""
    job = Comparison.objects.filter(pk=report_id).select_related("report").first()
    if job is None:
        return False
    with schedule.leased(schedule.due_comparisons(), job) as taken:
        if not taken:
            return False
        with snapshot():
            found, heads = staleness_of(job.report), list(Book.objects.values_list("pk", "last_sequence"))
        revise = is_revised_unasked(job.report.day, found)
        with transaction.atomic():
            if revise:
                schedule.want_night(job.report.day)
            kept = {"staleness": found, "heads": None if found == Staleness.PREMATURE else heads}
            Comparison.objects.filter(pk=report_id, done__lt=job.wanted).update(done=job.wanted, **kept)
            if found != job.staleness:
                StoredReport.objects.filter(pk=report_id).update(published=False)
        return revise


def _build_due_reports() -> list[StoredReport]:
    for book_id, day in list(schedule.due_checks().values_list("book", "day")):
        check_book(book_id, day)
    return [report for night in list(schedule.due_nights()) if (report := build_report(night.day))]


def run_due_work() -> list[StoredReport]:
    """Do here and now what beat and the workers would."""
    schedule.discover()
    try:
        history.recheck_old_days()
    finally:
        # An old day that cannot be checked must not hold up last night's report.
        built = _report_and_publish()
    return built


def _report_and_publish() -> list[StoredReport]:
    built = _build_due_reports()
    try:
        if sum(map(compare_report, list(schedule.due_comparisons().values_list("pk", flat=True)))):
            built += _build_due_reports()
    finally:
        # Nor must an old report that cannot be compared.
        publish_reports()
        mail.send_due()
    return built
