"""Checks of each closed month against the revisions that it closed on, the month before it and the ledger."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

import msgspec

from casino.core.errors import DomainError
from ledger.findings import Finding, fault
from ledger.models import Entry
from reports.hold.movements import read_movements
from reports.models import ClosedMonth, StoredReport
from reports.months import closed
from reports.months.adjustments import LateEntries
from reports.months.closed import Month
from reports.months.figures import added, net_debits, totals_by_day
from reports.months.schema import ROLL_FORWARDS, SIGNS, MonthReport
from reports.schema import JournalLine, as_minor

_MARKERS = ("issued", "repaid_in_chips", "repaid_in_cash")


def _net(lines: Iterable[JournalLine]) -> dict[str, int]:
    net: Counter[str] = Counter()
    for line in lines:
        net[line.account] += as_minor(line.debit - line.credit)
    return {account: amount for account, amount in net.items() if amount}


def _against_revisions(report: MonthReport) -> Iterator[str]:
    lines: list[JournalLine] = []
    for day in report.days:
        stored = StoredReport.objects.filter(day=day.day, revision=day.revision or 0, sign_off__isnull=False).first()
        if stored is None:
            yield f"revision {day.revision} of {day.day} is not there and signed"
            continue
        totals = stored.body["totals"]
        # History that was brought in is in the hold reports, and is no part of a month.
        if Decimal(totals["counted_win"] or 0) - Decimal(totals.get("win_brought_in") or 0) != day.counted_win:
            yield f"revision {day.revision} of {day.day} has another counted win"
        issued, *repaid = (Decimal(totals[f"markers_{each}"] or 0) for each in _MARKERS)
        if issued - sum(repaid) != day.net_credit:
            yield f"revision {day.revision} of {day.day} has other markers"
        lines += msgspec.convert(stored.body["journal"], list[JournalLine])
    if _net(lines) != _net(report.journal):
        yield "its journal is not the sum of its days' journals"
    if report.counted_win != sum(day.counted_win or 0 for day in report.days):
        yield "its counted win is not the sum of its days'"


def _against_the_ledger(report: MonthReport) -> Iterator[str]:
    before = closed.closed_before(Month.of(report.first))
    for name in (*ROLL_FORWARDS, *(["front_money"] if report.front_money else [])):
        rolled = getattr(report, name)
        if rolled.opening + sum(sign * getattr(rolled, each, 0) for each, sign in SIGNS.items()) != rolled.closing:
            yield f"its roll-forward of {name} does not add up"
        if before and getattr(before, name) and rolled.opening != getattr(before, name).closing:
            yield f"its opening balance of {name} is not the closing one of {before.month}"
    late = read_movements(LateEntries(before).transfers(until=report)) if before else {}
    if net_debits(added(totals_by_day(late.items()).values())) != _net(report.prior_period_journal):
        yield "its prior-period journal is not what was entered late"
    for head in report.heads:
        entries = Entry.objects.filter(book=head.book, sequence=head.sequence, hash=bytes.fromhex(head.hash))
        if head.sequence and not entries.exists():
            yield f"the book {head.name} no longer holds the entry that it closed on"


def check_closed_months(day: date | None) -> Iterator[Finding]:
    """Check the months that were closed on a gaming day, or all of them."""
    for record in ClosedMonth.objects.filter(**{"entry__gaming_day": day} if day else {}).order_by("pk"):
        try:
            report = closed.report_of(record)
            causes = [*_against_revisions(report), *_against_the_ledger(report)]
        except DomainError:
            causes = ["its record, or that of the month before, cannot be read"]
        for cause in causes:
            text = "The close of {month}, in entry {entry_id}, no longer holds: {cause}."
            yield fault("month_wrong", text, record.pk, facts=(cause,), month=Month.of(record.last_day), cause=cause)
