"""Closing a month, which seals its report as it stands."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import msgspec
from django.db import transaction

from casino.core.errors import WrongState
from casino.core.text import listed
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import lock_house_book, log_house_event
from ledger.models import Book
from reports.hold.rollups import days_touched
from reports.models import DUE, BookCursor, ClosedMonth, Night
from reports.months import closed
from reports.months.closed import Month
from reports.months.days import latest_revisions
from reports.months.report import build_report
from reports.months.schema import Adjustment, Day, MonthReport
from reports.nightly import schedule
from reports.schema import ChainHead

_DAYS_IN_THE_WAY = {
    "no_report": "These days have no nightly report yet: {days}.",
    "not_signed": "These days are not signed: {days}.",
    "out_of_date": "These days have changed since they were signed, and need a new revision signing: {days}.",
}


def _days_to_sign(report: MonthReport) -> list[Adjustment | Day]:
    """Return the days that are still to be signed: the closed ones that the month adjusts for, and its own."""
    days: list[Adjustment | Day] = [*report.adjustments, *report.days]
    return [each for each in days if each.state not in ("signed", None)]


def obstacles(report: MonthReport) -> Iterator[WrongState]:
    """Yield a refusal for each thing that keeps this month from being closed."""
    if report.status == "closed":
        yield WrongState("month_closed", "{month} has been closed.", month=report.month)
        return
    if report.status == "passed_over":
        yield WrongState("month_closed", "{month} is before the first month to close.", month=report.month)
        return
    if not report.ended:
        yield WrongState(
            "month_not_ended", "{month} has not ended. Its last day is {day}.", month=report.month, day=report.last
        )
    if report.waits_for:
        yield WrongState("month_out_of_order", "Months close in order, so close {month} first.", month=report.waits_for)
    for state, template in _DAYS_IN_THE_WAY.items():
        if days := [str(each.day) for each in _days_to_sign(report) if each.state == state]:
            yield WrongState("days_not_signed", template, days=", ".join(days))
    if report.not_counted:
        named = [f"{each.table} on {each.day}" for each in report.not_counted]
        text = "The counted win is unknown until these have all their counts: {tables}."
        yield WrongState("count_missing", text, tables=listed(named))


def _request_revisions(days: list[date]) -> None:
    for stored in latest_revisions(days).values():
        schedule.request_revision(stored)


def _require_ready(month: Month, report: MonthReport) -> None:
    if found := list(obstacles(report)):
        refusal = found[0]
        if refusal.code == "days_not_signed":
            refusal = WrongState(refusal.code, "{causes}", causes=" ".join(each.message for each in found))
            stale = [each.day for each in _days_to_sign(report) if each.state == "out_of_date"]
            refusal.afterwards = partial(_request_revisions, stale)
            refusal.with_details(days=[str(each.day) for each in _days_to_sign(report)])
        raise refusal
    if closed.closed_through() is None:
        # A first close covers all earlier days too, and their last journal files must have been made by then.
        waiting = Night.objects.filter(DUE).order_by("day").values_list("day", flat=True).first()
        if (day := min(waiting or date.max, schedule.earliest_day_unseen() or date.max)) < month.first:
            raise WrongState("report_due", "The nightly job has yet to report on {day}. Try again soon.", day=day)


@transaction.atomic
def close_month(month: Month, *, actor: User) -> MonthReport:
    """Close a month. No table is locked: a correction either comes first and refuses the close, or is adjusted for."""
    May.CLOSE_MONTH.require(actor)
    # Holding the nightly job's place in each book keeps it from changing, halfway, which daily sums are current.
    list(BookCursor.objects.select_for_update().order_by("pk"))
    lock_house_book()
    heads = [ChainHead(book.pk, book.name, book.last_sequence, book.head.hex()) for book in Book.objects.order_by("pk")]
    report = closed.closed_report(month) or build_report(month)
    _require_ready(month, report)
    seen = dict.fromkeys(Book.objects.values_list("pk", flat=True), 0) | {head.book: head.sequence for head in heads}
    if changed := [day for _, day in days_touched(seen) if day <= month.last]:
        raise WrongState("books_changed", "{day} was changed while the month was closing. Try again.", day=min(changed))
    report = msgspec.structs.replace(report, status="closed", heads=heads)
    record = ClosedMonth(last_day=month.last, text=msgspec.json.encode(report).decode())
    log_house_event("month_closed", f"{month}.", actor_id=actor.pk, record=record)
    return closed.report_of(ClosedMonth.objects.get(pk=record.pk))
