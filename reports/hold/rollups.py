"""Adding up a range of days.

Every report is a sum of rows that each cover one table on one day. The nightly job stores these rows as
`DailyFigures`. A day that has none stored, or has had entries since, is read from the books instead.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from typing import Any

import msgspec
from django.db.models import Count, Max, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast
from django.utils.functional import cached_property

from casino.core.days import ONE_DAY
from casino.core.db.memo import once_per_snapshot
from ledger.models import Book, Entry
from reports.calibration.adopted import adopted_calibrations
from reports.damage import UNREADABLE, is_damaged
from reports.hold.counted import (
    COUNTED_AMOUNTS,
    COUNTED_CUTS,
    COUNTED_MARKS,
    DAY_FLOWS,
    CountsInScope,
    flows_in,
    is_counted,
)
from reports.hold.estimates import Estimate, RatedSums
from reports.hold.estimator import Estimator
from reports.hold.history import history_in
from reports.hold.play import PLAY_SUMS, Play, PlayInScope
from reports.hold.premium import PREMIUM_AMOUNTS, premium_rows
from reports.hold.rated import rated_rows
from reports.hold.scope import OF_TABLES, By, Cut, Key, RowKey, Scope
from reports.models import DUE, BookDay, DailyFigures
from reports.schema import Basis
from tables.kinds import EntryKind
from tables.models import RATED_TRACKING, Box, Table

_BOOKS_AT_ONCE = 100
_COUNTS = Q(kind__in=(EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED)) | Q(corrects__isnull=False)
_AMOUNTS = (*DAY_FLOWS, *COUNTED_AMOUNTS, *COUNTED_MARKS)
_THEO = ("theo_whole", "theo_high", "theo_low")
# `DailyFigures` keeps theoretical win exactly, in parts that are small enough for SQL to add.
_SPLIT = 10**9
# Beyond this, one pass over everything in between is quicker than a pass for each.
_MOST_STRETCHES = 40
COLUMNS = (*PLAY_SUMS, *_AMOUNTS, *_THEO, "carried", "carried_from", "rated", "premium")


@dataclass(slots=True)
class Tally:
    """The sums behind one row: its play, and its amounts from the ledger and the counts, by name."""

    play: Play = field(default_factory=Play)
    amounts: Counter[str] = field(default_factory=Counter)
    estimate: Estimate = field(default_factory=Estimate)

    @property
    def is_unknown(self) -> bool:
        """Whether damaged records were left out of this row, and no play remains."""
        return bool(self.amounts["left_out"] and not self.play.hands and not self.estimate.table_days)

    @property
    def basis(self) -> Basis:
        has_own = self.play.hands or self.estimate.table_days or self.amounts["counted"] or self.amounts["uncounted"]
        if self.amounts["days_brought_in"] and not has_own:
            return "brought_in"
        return "exact" if not self.estimate.table_days else "mixed" if self.play.bets else "rated"

    @property
    def has_luck(self) -> bool:
        """Whether any of its play has both a theoretical and an actual win."""
        return self.basis in ("exact", "mixed") or bool(self.estimate.compared)

    def add(self, other: "Tally") -> None:
        self.play.add(other.play)
        self.amounts.update(other.amounts)
        if other.estimate.table_days:
            self.estimate.add(other.estimate)


@dataclass
class DailyRows:
    """The rows of some tables and days, as read from the books."""

    rows: dict[RowKey, Tally]
    # Each opener that was also an earlier day's closer, with that day.
    carried: dict[RowKey, tuple[int, date]]
    # The versions of the rules under which hands were dealt.
    rules_ids: dict[RowKey, set[int]]
    rated: dict[RowKey, RatedSums] = field(default_factory=dict)


def read_books(scope: Scope, cuts: Collection[Cut]) -> DailyRows:
    """Work out the rows of these cuts from the bets, transfers and counts. Call it inside a `snapshot`."""
    play, flows = PlayInScope(scope, cuts), flows_in(scope, by_patron=Cut.PATRON in cuts)
    counts = CountsInScope(scope, flows)
    rows = defaultdict(Tally, {row: Tally(played) for row, played in play.rows.items()})
    for cut in set(cuts) & set(COUNTED_CUTS):
        for row, amounts in counts.rows(cut).items():
            rows[row].amounts.update(amounts)
    for flow in flows:
        if flow.figure in DAY_FLOWS and flow.cell.day in scope:
            keys: dict[Cut, object] = {Cut.PATRON: flow.patron_id, Cut.BET: "banker"}
            for cut in set(DAY_FLOWS[flow.figure]) & set(cuts):
                rows[flow.cell.row(cut, keys.get(cut))].amounts[flow.figure] += flow.amount_minor
    for row, amounts in premium_rows(scope, cuts, flows, counts).items():
        rows[row].amounts.update(amounts)
    rated = rated_rows(scope, cuts, flows, counts)
    return DailyRows({row: rows[row] for row in (*rows, *rated)}, counts.carried(), dict(play.rules_ids), rated)


def days_touched(seen: Mapping[int, int]) -> dict[tuple[int, date], int]:
    """Return each book and day that newer entries may have changed, with the last such sequence number.

    `seen` gives the last sequence number already seen in each book.
    """
    touched: dict[tuple[int, date], int] = {}
    newer = [Q(book=book_id, sequence__gt=sequence) for book_id, sequence in seen.items()]
    for start in range(0, len(newer), _BOOKS_AT_ONCE):
        entries = Entry.objects.filter(Q(*newer[start : start + _BOOKS_AT_ONCE], _connector=Q.OR))
        groups = entries.values_list("book", "gaming_day", "period")
        found = list(groups.annotate(last=Max("sequence"), counts=Count("pk", filter=_COUNTS)).order_by("last"))
        boxes = Box.objects.in_bulk({period for _, _, period, _, _ in found if period})
        for book_id, day, period, last, counts in found:
            # An entry bears on its own day, and on the day of the box that was on the table.
            box = boxes.get(period)
            days = {day, box.day, *(_days_with_no_other_box(box) if counts else ())} if box else {day}
            touched |= {(book_id, each): last for each in days}
    return touched


def _days_with_no_other_box(box: Box) -> set[date]:
    """Return the gaming days that this box stayed on the table through, so that they have no box of their own."""
    days = set(Entry.objects.filter(period=box.pk).values_list("gaming_day", flat=True).distinct())
    return days - set(Box.objects.standing().filter(table=box.table_id, day__in=days).values_list("day", flat=True))


def as_stored(daily: DailyRows) -> Iterator[DailyFigures]:
    """Turn rows into unsaved `DailyFigures`, with one for each denominator of their theoretical win."""
    for row, tally in daily.rows.items():
        carried, carried_from = daily.carried.get(row, (0, None))
        values = {name: getattr(tally.play, name) for name in PLAY_SUMS} | {n: tally.amounts[n] for n in _AMOUNTS}
        values |= {"carried": carried, "carried_from": carried_from, "rated": msgspec.to_builtins(daily.rated.get(row))}
        values["premium"] = {name: tally.amounts[name] for name in PREMIUM_AMOUNTS if tally.amounts[name]} or None
        for denominator, numerator in sorted(tally.play.theo_parts.items()) or [(1, 0)]:
            whole, rest = divmod(numerator, denominator)
            values |= dict(zip(_THEO, (whole, *divmod(rest, _SPLIT)), strict=True))
            yield DailyFigures(
                book_id=row.table_id, day=row.day, grouping=row.cut, key=row.key, denominator=denominator, **values
            )
            values = dict.fromkeys(values, 0) | {"carried_from": None, "rated": None, "premium": None}


def not_in(stretches: Iterable[Scope]) -> Q:
    """Match the `DailyFigures` that are outside all of these scopes."""
    return Q(*(~stretch.days() for stretch in stretches))


@cache
def _summed_by(field: str) -> QuerySet[DailyFigures, Any]:
    """Build the query once, since the ORM takes longer over so many sums than the database does for a short range."""
    sums = {f"total_{name}": Sum(name) for name in (*PLAY_SUMS, *_THEO, *_AMOUNTS)}
    return DailyFigures.objects.values_list(field, "denominator").annotate(**sums)


def stored_sums(rows: Q, field: str, cut: Cut, since: date) -> Iterator[tuple[Any, Tally]]:
    """Add stored rows up by one field. `amounts["carried"]` is the openers carried over from `since` or later."""
    carried = Sum("carried", filter=Q(carried_from__gte=since), default=0)
    for key, denominator, *totals in _summed_by(field).filter(rows, grouping=cut).annotate(total_carried=carried):
        play, (whole, high, low, *amounts) = Play(*totals[: len(PLAY_SUMS)]), totals[len(PLAY_SUMS) :]
        play.theo_parts[denominator] = whole * denominator + high * _SPLIT + low
        yield key, Tally(play, Counter(dict(zip((*_AMOUNTS, "carried"), amounts, strict=True))))


@once_per_snapshot
def _books_seen(table_ids: tuple[int, ...] | None) -> tuple[dict[int, int | None], Collection[tuple[int, date]]]:
    """Return how far the nightly job has looked into each table's book, and the days that later entries bear on."""
    books = Book.objects.filter(Scope(date.min, date.max, table_ids).on_table("pk"), table__isnull=False)
    rows = list(books.values_list("pk", "cursor__seen_sequence", "last_sequence"))
    behind = {pk: upto for pk, upto, last in rows if upto and upto < last}
    return {pk: upto for pk, upto, _ in rows}, days_touched(behind)


@once_per_snapshot
def stale_stretches(scope: Scope) -> list[Scope]:
    """Return the parts of a scope whose stored rows are missing or out of date. No two parts overlap."""
    stale: defaultdict[int, set[date]] = defaultdict(set)
    for book_id, day in BookDay.objects.filter(scope.days(), DUE | Q(figures_kept=False)).values_list("book", "day"):
        stale[book_id].add(day)
    seen, touched = _books_seen(scope.table_ids)
    for book_id, day in touched:
        stale[book_id].add(day)

    tables_by_run = defaultdict(list)
    for book_id, upto in seen.items():
        for run in runs_of(day for day in stale[book_id] if day in scope) if upto else [(scope.first, scope.last)]:
            tables_by_run[run].append(book_id)
    stretches = [Scope(*run, tuple(table_ids)) for run, table_ids in tables_by_run.items()]
    if len(stretches) > _MOST_STRETCHES:
        return [replace(scope, first=min(s.first for s in stretches), last=max(s.last for s in stretches))]
    return stretches


def runs_of(days: Iterable[date]) -> list[tuple[date, date]]:
    """Return the first and last day of each run of consecutive days."""
    runs: list[tuple[date, date]] = []
    for day in sorted(days):
        if runs and runs[-1][1] + ONE_DAY == day:
            runs[-1] = runs[-1][0], day
        else:
            runs.append((day, day))
    return runs


def total_of(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total


@once_per_snapshot
def _groups(by: By) -> dict[int, str | None]:
    return {pk: name or None for pk, name in Table.objects.values_list("pk", by)}


class Sums:
    """The tallies of a scope in several groupings. Use it inside one `snapshot`.

    With `only_counted`, a table's day that lacks a count is left out.
    """

    def __init__(self, scope: Scope, groupings: Collection[By] = (), *, only_counted: bool = False) -> None:
        self.scope, self._only_counted = scope, only_counted
        stale, cuts = stale_stretches(scope), {Cut.TABLE, Cut.HOUR, *map(Cut.behind, groupings)}
        self._cuts, self._current = cuts, scope.days() & not_in(stale)
        self._in_use = self._current & Q(counted=1, uncounted=0) if only_counted else self._current
        # The tables and days whose records are too damaged to add up.
        self.left_out: list[tuple[str, date]] = []
        self._estimated: dict[Cut, dict[str, dict[Any, Estimate]]] = {}
        self._from_books = [daily for stretch in stale for daily in self._read(stretch, cuts)]

    def _read(self, stretch: Scope, cuts: Collection[Cut]) -> list[DailyRows]:
        """Read a stretch whole. If that fails, read each table's day by itself, to leave out only the damaged ones."""
        try:
            return [read_books(stretch, cuts)]
        except UNREADABLE:
            already = len(self.left_out)
            by_day = [self._read_day(table_id, day, cuts) for table_id, day in stretch.table_days()]
            if len(self.left_out) == already:
                raise
            return by_day

    def _read_day(self, table_id: int, day: date, cuts: Collection[Cut]) -> DailyRows:
        try:
            return read_books(Scope(day, day, (table_id,)), cuts)
        except UNREADABLE:
            if not is_damaged(table_id, day):
                raise
        self.left_out.append((Table.objects.get(pk=table_id).code, day))
        marks = Counter(left_out=1, uncounted=1, provisional=1)
        return DailyRows({RowKey(Cut.TABLE, table_id, day): Tally(amounts=marks)}, {}, {})

    def groups(self, by: By) -> dict[int, str | None]:
        """Return the pit, game or kind of each table, or nothing for another grouping."""
        return _groups(by) if by in OF_TABLES else {}

    @cached_property
    def _has_stored(self) -> bool:
        return DailyFigures.objects.filter(self._in_use, grouping=Cut.TABLE).exists()

    @cached_property
    def _has_premium(self) -> bool:
        stored = DailyFigures.objects.filter
        return self._has_stored and stored(self._in_use, grouping__in=self._cuts, premium__isnull=False).exists()

    @cached_property
    def _has_rated(self) -> bool:
        stored = DailyFigures.objects.filter
        return self._has_stored and stored(self._in_use, grouping=Cut.TABLE, rated__isnull=False).exists()

    @cached_property
    def _by_table(self) -> dict[Key, Tally]:
        tallies = self._added(Cut.TABLE, "book")
        # A count in the middle of the range is neither its opener nor its closer.
        for tally in tallies.values():
            tally.amounts.subtract(dict.fromkeys(("opener", "closer"), tally.amounts["carried"]))
        return tallies

    def total(self) -> Tally:
        return total_of(self._by_table.values())

    def by(self, by: By) -> dict[Key, Tally]:
        if by is By.TABLE:
            return self._by_table
        if by is By.DAY:
            return self._added(Cut.TABLE, "day")
        if by in OF_TABLES:
            grouped: defaultdict[Key, Tally] = defaultdict(Tally)
            for table_id, name in self.groups(by).items():
                if table_id in self._by_table:
                    grouped[name].add(self._by_table[table_id])
            return dict(grouped)
        read = int if by in (By.DEALER, By.PATRON) else str
        return {read(key) if key else None: tally for key, tally in self._added(Cut(by), "key").items()}

    def by_hour(self) -> dict[int, Tally]:
        """Return the tallies by the hour of the gaming day, from 0."""
        return {int(key): tally for key, tally in self._added(Cut.HOUR, "key").items()}

    def amounts_by_table_day(self) -> dict[tuple[int, date], Counter[str]]:
        """Return each table's amounts from the ledger and the counts on each day, with nothing of its play."""
        found: defaultdict[tuple[int, date], Counter[str]] = defaultdict(Counter)
        stored = DailyFigures.objects.filter(self._current, grouping=Cut.TABLE)
        for table_id, day, premium, *amounts in stored.values_list("book", "day", "premium", *_AMOUNTS).iterator():
            found[table_id, day].update(dict(zip(_AMOUNTS, amounts, strict=True)) | (premium or {}))
        for daily in self._from_books:
            for row, tally in daily.rows.items():
                if row.cut is Cut.TABLE:
                    found[row.table_id, row.day].update(tally.amounts)
        return dict(found)

    def rules_ids(self) -> set[int]:
        lists = list(BookDay.objects.filter(self._current).values_list("rules", flat=True).distinct())
        return set().union(*lists, *(ids for daily in self._from_books for ids in daily.rules_ids.values()))

    def _added(self, cut: Cut, field: str) -> dict[Any, Tally]:
        tallies: defaultdict[Any, Tally] = defaultdict(Tally)
        for key, tally in stored_sums(self._in_use, field, cut, self.scope.first) if self._has_stored else ():
            tallies[key].add(tally)
        if self._has_premium:
            stored = DailyFigures.objects.filter(self._in_use, grouping=cut, premium__isnull=False)
            for key, amounts in stored.values_list(field, "premium").iterator():
                tallies[key].amounts.update(amounts)
        for daily in self._from_books:
            for row, tally in daily.rows.items():
                if row.cut is cut and (is_counted(tally.amounts) or not self._only_counted):
                    into = tallies[getattr(row, "table_id" if field == "book" else field)]
                    into.add(tally)
                    carried, carried_from = daily.carried.get(row, (0, row.day))
                    into.amounts["carried"] += carried if carried_from in self.scope else 0
        # A past day has no shifts or dealers, so it goes into the row that has no key.
        for (table_id, day), amounts in self._history.items() if cut in COUNTED_CUTS else ():
            tallies[table_id if field == "book" else day if field == "day" else ""].amounts.update(amounts)
        for key, found in self._estimates_by(cut)[field].items():
            tallies[key].estimate.add(found)
        return dict(tallies)

    def _estimates_by(self, cut: Cut) -> dict[str, dict[Any, Estimate]]:
        """Add a cut's estimates up by each field that a report groups it by, so that no row is estimated twice."""
        if cut not in self._estimated:
            fields = {"book": "table_id", "day": "day"} if cut is Cut.TABLE else {"key": "key"}
            sums = {field: defaultdict[Any, Estimate](Estimate) for field in fields}
            for row, found in self.estimates(cut):
                for grouped_by, name in fields.items():
                    sums[grouped_by][getattr(row, name)].add(found)
            self._estimated[cut] = dict(sums)
        return self._estimated[cut]

    def rated_rows(self, cut: Cut) -> Iterator[tuple[RowKey, RatedSums]]:
        """Yield the rated play of each table's day, before any estimate is made from it."""
        if self._has_rated:
            stored = DailyFigures.objects.filter(self._in_use, grouping=cut, rated__isnull=False)
            rows = stored.values_list("book", "day", "key", Cast("rated", TextField()))
            for table_id, day, key, text in rows.iterator():
                yield RowKey(cut, table_id, day, key), msgspec.json.decode(text, type=RatedSums)
        for daily in self._from_books:
            for row, sums in daily.rated.items():
                if row.cut is cut and (is_counted(daily.rows[row].amounts) or not self._only_counted):
                    yield row, sums

    def estimates(self, cut: Cut) -> Iterator[tuple[RowKey, Estimate]]:
        """Yield the estimate of each row of rated play."""
        return ((row, self._estimator.estimate(row, sums)) for row, sums in self.rated_rows(cut))

    @cached_property
    def _history(self) -> dict[tuple[int, date], Counter[str]]:
        return history_in(self.scope)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.scope, self.groups(By.GAME), self._rated_floor, adopted_calibrations())

    def _rated_floor(self, first: date, last: date) -> Iterator[tuple[RowKey, RatedSums]]:
        """Yield the rated play of every table on these days, whether or not it is in scope."""
        if Scope(first, last) == self.scope and not self._only_counted:
            return self.rated_rows(Cut.TABLE)
        return Sums(of_rated_tables(first, last)).rated_rows(Cut.TABLE)


def of_rated_tables(first: date, last: date) -> Scope:
    """Return these days at the tables that have a rated box on any of them."""
    boxes = Box.objects.filter(day__range=(first, last), tracking__in=RATED_TRACKING)
    return Scope(first, last, tuple(boxes.values_list("table", flat=True).distinct()))
