"""The night's work: check each book, then build, store and publish the day's report, and revise it when it changes.

`STEPS`, at the end, lists the work in order. Celery's workers and `pitbook nightly` both run it from that list.
"""

import gc
import json
import logging
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F, Max, QuerySet

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.models import GamingDay
from casino.staff.house_settings import SettingsHistory
from ledger.findings import Result
from ledger.journal import lock_house_book, log_house_event
from ledger.models import Book, Entry
from reports import alerts
from reports.damage import UNREADABLE, is_damaged
from reports.hold import rollups
from reports.hold.movements import read_movements
from reports.hold.outstanding import iou_changes
from reports.hold.rollups import read_books
from reports.hold.scope import Cut, Scope
from reports.models import DUE, Alert, BookDay, Comparison, DailyFigures, Night, Staleness, StoredReport
from reports.months.closed import closed_through
from reports.nightly import history, mail, schedule
from reports.nightly.compose import compose
from reports.nightly.files import publish_reports
from reports.nightly.findings import findings_of
from reports.nightly.premature import real_revisions
from reports.nightly.staleness import is_revised_unasked, staleness_of
from reports.reconciliation.books import reconcile_book
from tables.files.imports.undoing import find_import, finish_undoing
from tables.models import Table, being_undone

logger = logging.getLogger(__name__)

Arguments = Mapping[str, Any]

_IN_A_CLOSED_MONTH = (
    "This day's month is closed, so this revision's journal file is empty. The change is a prior-period adjustment "
    "in the next open month."
)


def check_book(book_id: int, day: date) -> bool:
    """Reconcile one book for one day and keep its figures. Return False if that is not due or another worker has it."""
    with schedule.leased(schedule.due_checks().filter(book=book_id, day=day)) as job:
        if job:
            _check(job)
        return job is not None


def _to_keep(table: Table, day: date) -> tuple[list[DailyFigures], dict[str, Any]]:
    """Return the table's sums for the day, and the fields of its `BookDay` that reports and alerts will read."""
    scope = Scope(day, day, (table.pk,))
    reading = read_books(scope, set(Cut))
    return list(rollups.as_stored(reading)), {
        "figures_kept": True,
        "iou_changes": iou_changes(scope).get(day, []),
        "movements": read_movements(scope.entries("entry__")).get(day, []),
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
                # Damaged records must not keep the faults that describe them from being reported.
                if not is_damaged(table.pk, job.day, result.fault_codes):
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
    """Store the day's next revision. Return None if none is due, or if another worker has the job."""
    with schedule.leased(schedule.due_nights().filter(day=day)) as night:
        if night is None:
            return None
        alerts.raise_alerts(day, SettingsHistory().on(day))
        with snapshot():
            night.refresh_from_db()
            if not _all_checked(day):
                return None
            latest = StoredReport.objects.filter(day=day).order_by("revision").last()
            compared = _compared(latest) if latest and not _needs_revision_anyway(latest) else None
            body = compose(day) if compared is None or is_revised_unasked(day, compared.staleness) else None
        if body:
            return _store(night, body)
        if compared:
            _keep(compared)  # So that `compare_report` need not read the same books again.
        Night.objects.filter(day=day, done=night.done).update(done=night.wanted)
        return None


def _needs_revision_anyway(latest: StoredReport) -> bool:
    """Say whether a new revision was asked for, or the day has a fault or an alert that its latest one lacks."""
    if Comparison.objects.filter(report=latest, revision_requested=True).exists():
        return True
    reported = {each["id"] for each in (*latest.body["findings"], *latest.body["alerts"])}
    faults = {each["id"] for each in findings_of(latest.day, Result()) if each["level"] == "fault"}
    raised = {alert.body["id"] for alert in Alert.objects.filter(day=latest.day, withdrawn=False)}
    return not faults | raised <= reported


class _Compared(NamedTuple):
    report_id: int
    staleness: Staleness
    # Each book's id and last sequence number, or None if the answer does not last.
    heads: list[tuple[int, int]] | None


def _compared(report: StoredReport) -> _Compared:
    found = staleness_of(report)
    heads = None if found == Staleness.PREMATURE else list(Book.objects.values_list("pk", "last_sequence"))
    return _Compared(report.pk, found, heads)


@transaction.atomic
def _keep(compared: _Compared) -> None:
    """Record a comparison that is due, and have the report's files written again if its answer is new."""
    row = Comparison.objects.filter(DUE, report=compared.report_id)
    was = row.select_for_update().values_list("staleness", flat=True).first()
    if row.update(staleness=compared.staleness, heads=compared.heads) and was != compared.staleness:
        StoredReport.objects.filter(pk=compared.report_id).update(published=False)


def _all_checked(day: date) -> bool:
    """Say whether every entry of the day has been checked, so that findings and figures cover the same entries."""
    checks = BookDay.objects.filter(day=day)
    checked = dict(checks.values_list("book", "done"))
    latest = Entry.objects.filter(gaming_day=day).values_list("book").annotate(last=Max("sequence"))
    return not checks.filter(DUE).exists() and all(last <= checked.get(book, 0) for book, last in latest)


@transaction.atomic
def _store(night: Night, body: dict[str, Any]) -> StoredReport | None:
    current = Night.objects.select_for_update().get(pk=night.pk)
    if current.done != night.done or night.done >= night.wanted:
        return None  # A worker whose lease had run out got there first.
    # Under this lock, no month can close between the question and the storing.
    lock_house_book()
    if body["journal_to_post"] and night.day <= (closed_through() or date.min):
        *summary, attention = body["summary"]
        body = body | {"journal_to_post": [], "summary": [*summary, _IN_A_CLOSED_MONTH, attention]}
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
    mail.queue_for_recipients(report, earlier[-1] if earlier else None)
    logger.info("Stored the hold report for %s, revision %s.", night.day, report.revision)
    return report


def compare_report(day: date) -> bool:
    """Record whether a day's latest revision still agrees with the books. Return True if it is now to be revised."""
    with schedule.leased(schedule.due_comparisons().filter(report__day=day).select_related("report")) as job:
        if job is None:
            return False
        with snapshot():
            compared = _compared(job.report)
        revise = is_revised_unasked(day, compared.staleness)
        with transaction.atomic():
            if revise:
                schedule.want_night(day)
            _keep(compared)
            Comparison.objects.filter(pk=job.pk, done__lt=job.wanted).update(done=job.wanted)
        return revise


def _publish() -> None:
    publish_reports()
    mail.send_due()


def _one_job_if_any(*due: QuerySet[Any]) -> list[Arguments]:
    return [{}] if any(rows.exists() for rows in due) else []


class Step(NamedTuple):
    """One kind of job in the night's work."""

    task_name: str
    # Reads the schedule, and returns the keyword arguments of each job that is due.
    due: Callable[[], Iterable[Arguments]]
    run: Callable[..., object]
    # The step for which a job has made work if it returns something true.
    leads_to: "Step | None" = None
    # What a worker calls in place of `run`, where it must pace itself because it is called again every minute.
    run_paced: Callable[..., object] | None = None
    # How long a job's message may wait for a worker. A job that is still due is queued again.
    expires_seconds: int = 600


UNDO = Step(
    "reports.finish_undoing",
    due=lambda: being_undone().values(import_id=F("pk")),
    run=lambda import_id: finish_undoing(find_import(import_id)),
    expires_seconds=55,
)
PUBLISH = Step(
    "reports.publish",
    due=lambda: _one_job_if_any(mail.due_deliveries(), StoredReport.objects.filter(published=False)),
    run=_publish,
)
BUILD = Step(
    "reports.build_report",
    due=lambda: schedule.due_nights().values("day"),
    run=build_report,
    leads_to=PUBLISH,
    run_paced=lambda day: not schedule.is_too_soon(day) and build_report(day),
)
CHECK = Step(
    "reports.check_book", due=lambda: schedule.due_checks().values("book_id", "day"), run=check_book, leads_to=BUILD
)
RECHECK = Step(
    "reports.recheck_old_days",
    due=lambda: _one_job_if_any(history.due_rechecks()),
    run=history.recheck_old_days,
    run_paced=partial(history.recheck_old_days, seconds=40),
    expires_seconds=55,
)
COMPARE = Step(
    "reports.compare_report",
    due=lambda: schedule.due_comparisons().values(day=F("report__day")),
    run=compare_report,
    leads_to=BUILD,
    expires_seconds=55,
)
STEPS = (UNDO, CHECK, RECHECK, BUILD, COMPARE, PUBLISH)


def run_due_work() -> list[StoredReport]:
    """Run every job that is due in this process, and return the reports that were stored, whose text loads on use.

    As among workers, a job that fails does not hold up the others. The first error is raised once they are done.
    """
    steps, stored, failure = deque(STEPS), list[int](), None
    while steps:
        step = steps.popleft()
        for arguments in list(step.due()):
            try:
                result = step.run(**arguments)
            except Exception as error:
                if failure:
                    logger.exception("%s failed too, with %s.", step.task_name, arguments)
                failure = failure or error
                continue
            if isinstance(result, StoredReport):
                if stored:
                    gc.collect()  # Full collections are otherwise so rare that memory creeps up night by night.
                stored.append(result.pk)
            if result and step.leads_to and step.leads_to not in steps:
                steps.appendleft(step.leads_to)
        if step is UNDO:
            schedule.discover()  # Only now, so that the days which an undoing changes are among those due.
    if failure:
        raise failure
    return list(StoredReport.objects.filter(pk__among=stored).defer("text").order_by("pk"))
