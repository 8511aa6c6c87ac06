"""Stored reports, and an auditor's signature on one."""

from datetime import date

from django.db import transaction
from django.db.models import QuerySet

from casino.core.days import Days
from casino.core.errors import Forbidden, NotFound, WrongState
from casino.core.models import GamingDay
from casino.core.text import clean_reason, counted
from casino.staff.accounts import require_role
from casino.staff.models import Role, User
from ledger.journal import lock_house_book, log_house_event
from ledger.models import Transfer
from reports.models import SignOff, StoredReport
from reports.nightly import review
from reports.nightly.changes import changes_since


def stored_reports() -> QuerySet[StoredReport]:
    return StoredReport.objects.select_related("entry", "sign_off__entry__actor")


def find_report(day: date, revision: int | None = None) -> StoredReport:
    """By default, the latest revision."""
    revisions = stored_reports().filter(day=day).order_by("revision")
    report = (revisions if revision is None else revisions.filter(revision=revision)).last()
    if report is None:
        what = "No report" if revision is None else f"No revision {revision} of the report"
        raise NotFound("unknown_report", f"{what} for {day} has been stored.")
    return report


@transaction.atomic
def sign_off(*, day: date, revision: int, actor: User, note: str = "") -> SignOff:
    """Sign the revision that the auditor has read. From then on, only a pit boss can post into its day."""
    require_role(actor, Role.AUDITOR, to="sign a day off")
    lock_house_book()
    report, latest = find_report(day, revision), find_report(day)
    if report != latest:
        raise WrongState("report_revised", f"The report for {day} is now at revision {latest.revision}.")
    if changes_since(report.body, report.body)["entries"]:
        raise WrongState("report_revised", f"{day} has entries newer than its report; a revision is on its way.")
    if hasattr(report, "sign_off"):
        raise WrongState("already_signed", f"Revision {revision} of {day} has been signed off.")
    if Transfer.objects.filter(entry__gaming_day=day, entry__actor=actor).exists():
        raise Forbidden("own_day", f"You moved money on {day} in another role, so another auditor must sign it off.")
    if items := review.still_open(report.body):
        raise WrongState(
            "items_open", f"Explain or clear {counted(len(items), 'more item')} of {day} first.", items=items
        )
    signature = SignOff(report=report)
    memo = f"{day}, revision {revision}. {note and clean_reason(note)}".strip()
    log_house_event("day_signed_off", memo, actor_id=actor.pk, record=signature)
    days = Days()
    days.store(days.named(day))
    GamingDay.objects.filter(day=day).update(signed_off=True)
    return signature
