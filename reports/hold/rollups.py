"""Daily figures, kept by the nightly job: writing them, adding them up, and knowing when they are out of date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from typing import Any

from django.db.models import Q, QuerySet, Sum

from casino.core.days import ONE_DAY
from ledger.models import Book
from reports.hold.counted import COUNTED_AMOUNTS, COUNTED_MARKS
from reports.hold.daily import Reading, Tally
from reports.hold.flows import DAY_FLOWS
from reports.hold.play import PLAY_SUMS, Play
from reports.hold.scope import Cut, Scope
from reports.hold.stale_days import days_touched
from reports.models import DUE, BookDay, DailyFigures

_AMOUNTS = (*DAY_FLOWS, *COUNTED_AMOUNTS, *COUNTED_MARKS)
_THEO = ("theo_whole", "theo_high", "theo_low")
_SPLIT = 10**9
# Beyond this, one pass over everything in between is quicker than a pass for each.
_MOST_STRETCHES = 40
COLUMNS = (*PLAY_SUMS, *_AMOUNTS, *_THEO, "carried", "carried_from")


def as_stored(reading: Reading) -> Iterator[DailyFigures]:
    for row, tally in reading.rows.items():
        carried, carried_from = reading.carried.get(row, (0, None))
        values = {name: getattr(tally.play, name) for name in PLAY_SUMS} | {n: tally.amounts[n] for n in _AMOUNTS}
        values |= {"carried": carried, "carried_from": carried_from}
        for denominator, numerator in sorted(tally.play.theo_parts.items()) or [(1, 0)]:
            whole, rest = divmod(numerator, denominator)
            values |= dict(zip(_THEO, (whole, *divmod(rest, _SPLIT)), strict=True))
            yield DailyFigures(
                book_id=row.table_id, day=row.day, grouping=row.cut, key=row.key, denominator=denominator, **values
            )
            values = dict.fromkeys(values, 0) | {"carried_from": None}


def not_in(stretches: Iterable[Scope]) -> Q:
    return Q(*(~stretch.days() for stretch in stretches))


def added_up(rows: QuerySet[DailyFigures], field: str, cut: Cut, since: date) -> Iterator[tuple[Any, Tally]]:
    """Sums by one field. `amounts["carried"]` is what was carried over from `since` or later."""
    sums = {f"total_{name}": Sum(name) for name in (*PLAY_SUMS, *_THEO, *_AMOUNTS)}
    sums["total_carried"] = Sum("carried", filter=Q(carried_from__gte=since), default=0)
    for key, denominator, *totals in rows.filter(grouping=cut).values_list(field, "denominator").annotate(**sums):
        play, (whole, high, low, *amounts) = Play(*totals[: len(PLAY_SUMS)]), totals[len(PLAY_SUMS) :]
        play.theo_parts[denominator] = whole * denominator + high * _SPLIT + low
        yield key, Tally(play, Counter(dict(zip((*_AMOUNTS, "carried"), amounts, strict=True))))


def stale_stretches(scope: Scope) -> list[Scope]:
    """The parts of a scope that have to be read from the books. No two overlap."""
    stale: defaultdict[int, set[date]] = defaultdict(set)
    for book_id, day in BookDay.objects.filter(scope.days(), DUE | Q(figures_kept=False)).values_list("book", "day"):
        stale[book_id].add(day)
    books = Book.objects.filter(scope.on_table("pk"), table__isnull=False)
    seen = {pk: (upto, last) for pk, upto, last in books.values_list("pk", "cursor__seen_sequence", "last_sequence")}
    behind = {pk: upto for pk, (upto, last) in seen.items() if upto and upto < last}
    for book_id, day in days_touched(behind):
        stale[book_id].add(day)

    tables_by_run = defaultdict(list)
    for book_id, (upto, _) in seen.items():
        for run in _runs(day for day in stale[book_id] if day in scope) if upto else [(scope.first, scope.last)]:
            tables_by_run[run].append(book_id)
    stretches = [Scope(*run, tuple(table_ids)) for run, table_ids in tables_by_run.items()]
    if len(stretches) > _MOST_STRETCHES:
        return [replace(scope, first=min(s.first for s in stretches), last=max(s.last for s in stretches))]
    return stretches


def _runs(days: Iterable[date]) -> list[tuple[date, date]]:
    runs: list[tuple[date, date]] = []
    for day in sorted(days):
        if runs and runs[-1][1] + ONE_DAY == day:
            runs[-1] = runs[-1][0], day
        else:
            runs.append((day, day))
    return runs
