"""Naming months, and looking up those that have been closed."""

import re
from datetime import date
from typing import Self

import msgspec
from django.db.models import Max, Min

from casino.core.days import EARLIEST_DAY, LATEST_DAY, ONE_DAY
from casino.core.errors import Malformed, WrongState, quoted
from reports.hold.scope import Scope, months_before
from reports.models import ClosedMonth
from reports.months.schema import Close, MonthReport
from tables.models import Box, FrontMoneySlip, MarkerPayment, TripSettlement


class Month(Scope):
    """The gaming days of one calendar month."""

    @classmethod
    def of(cls, day: date) -> Self:
        first = day.replace(day=1)
        return cls(first, months_before(first, -1) - ONE_DAY)

    def __str__(self) -> str:
        return f"{self.first:%Y-%m}"


def parse_month(text: str) -> Month:
    match = re.fullmatch("([0-9]{4})-(0[1-9]|1[0-2])", text.strip())
    if not match or not EARLIEST_DAY.year <= int(match[1]) <= LATEST_DAY.year:
        raise Malformed("invalid_month", "{text} is not a month; write it like 2026-03.", text=quoted(text))
    return Month.of(date(int(match[1]), int(match[2]), 1))


def closed_through() -> date | None:
    """Return the last day of the last closed month. Every earlier day counts as closed too."""
    last_day: date | None = ClosedMonth.objects.aggregate(last=Max("last_day"))["last"]
    return last_day


def next_to_close() -> Month | None:
    """Return the month after the last closed one.

    Before any close, it is the first with a drop box or a payment at the cage, since no earlier one has any to report.
    """
    if last_day := closed_through():
        return Month.of(last_day + ONE_DAY)
    slips = FrontMoneySlip.objects.exclude(means=FrontMoneySlip.BROUGHT_IN)
    paid = (MarkerPayment.objects.all(), slips, TripSettlement.objects.all())
    firsts = [
        Box.objects.standing().aggregate(first=Min("day"))["first"],
        *(rows.standing().aggregate(first=Min("entry__gaming_day"))["first"] for rows in paid),
    ]
    return Month.of(min(filter(None, firsts))) if any(firsts) else None


def report_of(record: ClosedMonth) -> MonthReport:
    try:
        report = msgspec.json.decode(record.text, type=MonthReport)
    except msgspec.DecodeError as error:
        text = "The record that closed {month} is damaged. Run `pitbook reconcile`."
        raise WrongState("month_damaged", text, month=Month.of(record.last_day)) from error
    close = Close(record.pk, str(record.entry.actor), record.occurred_at.isoformat())
    return msgspec.structs.replace(report, closed=close)


def closed_reports(since: date = date.min) -> list[MonthReport]:
    """Return the reports of the closed months that end on or after a day, oldest first."""
    records = ClosedMonth.objects.filter(last_day__gte=since).select_related("entry__actor")
    return [report_of(record) for record in records.order_by("last_day")]


def closed_report(month: Month) -> MonthReport | None:
    record = ClosedMonth.objects.filter(last_day=month.last).first()
    return report_of(record) if record else None


def closed_before(month: Month) -> MonthReport | None:
    """Return the report of the month just before this one, if that is closed."""
    return closed_report(Month.of(month.first - ONE_DAY))
