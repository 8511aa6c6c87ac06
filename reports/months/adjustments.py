"""Prior-period adjustments: how the days of closed months have changed since the last close.

A close holds the head of every book, so each entry is either in it or after it, whenever it was committed. Money
that moved after one close and before the next is therefore adjusted for exactly once.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from django.db.models import BigIntegerField, Case, Max, Q, Value, When

from casino.core.days import ONE_DAY
from casino.core.house import house
from casino.core.models import House
from ledger.models import Book
from reports.hold.movements import read_movements
from reports.hold.rollups import days_touched, runs_of
from reports.hold.scope import Scope
from reports.models import BookDay
from reports.months import worksheet
from reports.months.closed import closed_reports
from reports.months.figures import ACCOUNT, IN_BOXES, Counts, Totals, cut_offs_of, net_debits, totals_by_day
from reports.months.schema import Adjustment, Day, MonthReport
from reports.nightly.sections.journal import journal_lines
from reports.schema import JournalLine, TableDay, as_amount, as_minor
from tables.kinds import AccountKind

_FROM_COUNTS = ("counted_win", *IN_BOXES)


def _head_of(book_field: str, closed: MonthReport, books: Collection[int]) -> Case:
    """Express the last sequence number that a close saw in a row's book, which is one of `books`."""
    heads = (When(**{book_field: head.book}, then=Value(head.sequence)) for head in closed.heads if head.book in books)
    return Case(*heads, default=0, output_field=BigIntegerField())


def seen_by(closed: MonthReport) -> Q:
    """Match the transfers that had been made when a month was closed, whatever their days."""
    return Q(entry__sequence__lte=_head_of("entry__book", closed, {head.book for head in closed.heads}))


class LateEntries:
    """The entries that were made after a close and bear on days that it covers."""

    def __init__(self, closed: MonthReport, first: date = date.min) -> None:
        heads = Counter({head.book: head.sequence for head in closed.heads})
        books = Book.objects.values_list("pk", "cursor__seen_sequence", "last_sequence")
        unseen = {book: seen for book, noted, last in books if last > (seen := max(noted or 0, heads[book]))}
        touched = {(book, day) for book, day in days_touched(unseen) if first <= day <= closed.last}
        checks = BookDay.objects.filter(day__range=(first, closed.last))
        changed = {book for book, last in checks.values_list("book").annotate(Max("wanted")) if last > heads[book]}
        newer = checks.filter(book__in=changed, wanted__gt=_head_of("book", closed, changed))
        touched.update(newer.values_list("book", "day"))
        self._closed, self._books = closed, {book for book, _ in touched}
        self.days = sorted({day for _, day in touched})

    def transfers(self, until: MonthReport | None = None) -> Q:
        """Match their transfers, or with `until`, only those that this later close saw."""
        late = Q(entry__sequence__gt=_head_of("entry__book", self._closed, self._books))
        if until:
            late &= Q(entry__sequence__lte=_head_of("entry__book", until, self._books))
        return Q(entry__book__in=self._books, entry__gaming_day__in=self.days) & late


class PriorPeriods(NamedTuple):
    adjustments: list[Adjustment]
    totals: Totals
    not_counted: list[TableDay]


def prior_periods(last_close: MonthReport) -> PriorPeriods:
    """Work out the adjustments that the month after this close takes."""
    late, found = LateEntries(last_close), PriorPeriods([], Totals(), [])
    if not late.days:
        return found
    closes, reported = closed_reports(since=late.days[0]), defaultdict[date, Totals](Totals)
    moved = totals_by_day(read_movements(late.transfers()).items())
    for closed in closes:
        rows: list[Day | Adjustment] = [*closed.days, *closed.adjustments]
        for each in rows:
            for name in _FROM_COUNTS:
                reported[each.day][name] += as_minor(getattr(each, name) or as_amount(0))
    counted: dict[date, Totals] = {}
    for run in runs_of(late.days):
        counts = Counts(Scope(*run))
        counted |= counts.by_day
        found.not_counted.extend(counts.not_counted)
    for day in late.days:
        totals, now = moved[day], counted.get(day, Totals())
        changed = Totals({name: now[name] - reported[day][name] for name in _FROM_COUNTS})
        totals.update(cut_offs_of(changed))
        if not (now["uncounted"] or any(changed.values()) or any(totals.values())):
            continue
        # A correction is taxed on the basis on which its own month was.
        lines = worksheet.lines_for(totals, next(each for each in closes if day <= each.last).tax_lines)
        found.totals.update(totals)
        found.adjustments.append(
            Adjustment(
                day=day,
                state=None,
                revision=None,
                **{name: None if now["uncounted"] else as_amount(minor) for name, minor in changed.items()},
                taxable_revenue=None if now["uncounted"] else as_amount(changed["counted_win"] + sum(lines.values())),
                markers=as_amount(totals[ACCOUNT + AccountKind.MARKERS]),
                commission=as_amount(totals[ACCOUNT + AccountKind.COMMISSION_DUE]),
                journal_debits=as_amount(sum(max(0, net) for net in net_debits(totals).values())),
            )
        )
    return found


def journal_to_post(scope: Scope) -> list[JournalLine]:
    """Return the daily journals of some days. Those of a closed month are as it was closed, codes and all."""
    lines = []
    for closed in closed_reports(since=scope.first):
        if scope.first <= scope.last:
            part, late = replace(scope, last=min(scope.last, closed.last)), LateEntries(closed, scope.first)
            lines += journal_lines(part, House(gl_accounts=closed.gl_accounts), leaving_out=late.transfers())
            scope = replace(scope, first=closed.last + ONE_DAY)
    return lines + journal_lines(scope, house())
