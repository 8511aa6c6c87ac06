"""Finding a stored report, signing it off, and asking for it to be revised."""

from datetime import date
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from casino.core.days import Days
from casino.core.errors import Forbidden, NotFound, WrongState
from casino.core.models import GamingDay
from casino.core.text import clean_reason, counted
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import lock_house_book, log_house_event
from ledger.models import Transfer
from reports.models import SignOff, Staleness, StoredReport
from reports.nightly import review, schedule
from reports.nightly.staleness import is_revised_unasked, staleness_of


def stored_reports() -> QuerySet[StoredReport]:
    return StoredReport.objects.select_related("entry", "sign_off__entry__actor")


def find_report(day: date, revision: int | None = None) -> StoredReport:
    """Return one revision of a day's report, by default the latest."""
    revisions = stored_reports().filter(day=day).order_by("revision")
    report = (revisions if revision is None else revisions.filter(revision=revision)).last()
    if report is None:
        if revision is None:
            raise NotFound("unknown_report", "No report for {day} has been stored.", day=day)
        raise NotFound(
            "unknown_report",
            "No revision {revision} of the report for {day} has been stored.",
            revision=revision,
            day=day,
        )
    return report


def _latest(day: date, revision: int) -> StoredReport:
    """Return this revision, and refuse it if a later one has replaced it."""
    report, latest = find_report(day, revision), find_report(day)
    if report != latest:
        raise WrongState(
            "report_revised", "The report for {day} is now at revision {revision}.", day=day, revision=latest.revision
        )
    return report


def _require_up_to_date(report: StoredReport) -> None:
    day, staleness = report.day, staleness_of(report)
    if staleness == Staleness.PREMATURE:
        raise WrongState(
            "report_premature",
            "This report was stored before {day} had ended, while the clock was wrong. Sign the one that follows.",
            day=day,
        )
    if is_revised_unasked(day, staleness):
        raise WrongState(
            "report_revised", "The books have changed since the report for {day}; a revision is on its way.", day=day
        )
    if staleness:
        refusal = WrongState(
            "report_out_of_date",
            "An earlier day has changed, so the figures to date in the report for {day} are out of date. Ask for a "
            "revision, and sign that.",
            day=day,
        )
        refusal.afterwards = partial(schedule.request_revision, report)
        raise refusal


@transaction.atomic
def request_revision(*, day: date, revision: int) -> StoredReport:
    """Ask for an out-of-date revision to be replaced. An up-to-date revision is kept, with its signature."""
    report = _latest(day, revision)
    if not staleness_of(report):
        raise WrongState(
            "report_up_to_date", "Revision {revision} of {day} still agrees with the books.", revision=revision, day=day
        )
    schedule.request_revision(report)
    return report


@transaction.atomic
def sign_off(*, day: date, revision: int, actor: User, note: str = "") -> SignOff:
    """Sign the revision that the auditor has read. From then on, only a pit boss can post into its day."""
    May.SIGN_OFF.require(actor)
    lock_house_book()
    report = _latest(day, revision)
    _require_up_to_date(report)
    if hasattr(report, "sign_off"):
        raise WrongState(
            "already_signed", "Revision {revision} of {day} has been signed off.", revision=revision, day=day
        )
    if Transfer.objects.filter(entry__gaming_day=day, entry__actor=actor).exists():
        raise Forbidden(
            "own_day", "You moved money on {day} in another role, so another auditor must sign it off.", day=day
        )
    if items := review.still_open(report):
        left = counted(len(items), "more item")
        refusal = WrongState("items_open", "Explain or clear {left} of {day} first.", left=left, day=day)
        raise refusal.with_details(items=items)
    signature = SignOff(report=report)
    memo = f"{day}, revision {revision}. {note and clean_reason(note)}".strip()
    log_house_event("day_signed_off", memo, actor_id=actor.pk, record=signature)
    StoredReport.objects.filter(pk=report.pk).update(published=False)
    days = Days()
    days.store(days.named(day))
    GamingDay.objects.filter(day=day).update(signed_off=True)
    return signature
