"""Adding up a range: from the kept daily figures where they are current, and from the books where not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

from django.utils.functional import cached_property

from reports.damage import UNREADABLE, is_damaged
from reports.hold import rollups
from reports.hold.counted import is_counted
from reports.hold.daily import Reading, Tally, read_books
from reports.hold.scope import By, Cut, Key, Row, Scope
from reports.models import BookDay, DailyFigures
from tables.models import Table


def total_of(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total


class Sums:
    """Use it inside one `snapshot`. With `only_counted`, table-days that lack a count are left out."""

    def __init__(self, scope: Scope, groupings: Collection[By] = (), *, only_counted: bool = False) -> None:
        self.scope, self._only_counted = scope, only_counted
        stale, cuts = rollups.stale_stretches(scope), {Cut.TABLE, Cut.HOUR, *map(Cut.behind, groupings)}
        self._current = scope.days() & rollups.not_in(stale)
        # The tables and days whose records are too damaged to add up.
        self.left_out: list[tuple[str, date]] = []
        self._readings = [reading for stretch in stale for reading in self._read(stretch, cuts)]

    def _read(self, stretch: Scope, cuts: Collection[Cut]) -> list[Reading]:
        try:
            return [read_books(stretch, cuts)]
        except UNREADABLE:
            already = len(self.left_out)
            readings = [self._read_day(table_id, day, cuts) for table_id, day in stretch.table_days()]
            if len(self.left_out) == already:
                raise
            return readings

    def _read_day(self, table_id: int, day: date, cuts: Collection[Cut]) -> Reading:
        try:
            return read_books(Scope(day, day, (table_id,)), cuts)
        except UNREADABLE:
            if not is_damaged(table_id, day):
                raise
        self.left_out.append((Table.objects.get(pk=table_id).code, day))
        marks = Counter(left_out=1, uncounted=1, provisional=1)
        return Reading({Row(Cut.TABLE, table_id, day): Tally(amounts=marks)}, {}, {})

    @cached_property
    def kinds(self) -> dict[int, str]:
        return dict(Table.objects.values_list("pk", "kind"))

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
        if by is By.KIND:
            kinds: defaultdict[Key, Tally] = defaultdict(Tally)
            for table_id, kind in self.kinds.items():
                if table_id in self._by_table:
                    kinds[kind].add(self._by_table[table_id])
            return dict(kinds)
        read = int if by in (By.DEALER, By.PATRON) else str
        return {read(key) if key else None: tally for key, tally in self._added(Cut(by), "key").items()}

    def by_hour(self) -> dict[int, Tally]:
        """By the hour of the gaming day, from 0."""
        return {int(key): tally for key, tally in self._added(Cut.HOUR, "key").items()}

    def rules_ids(self) -> set[int]:
        lists = list(BookDay.objects.filter(self._current).values_list("rules", flat=True).distinct())
        return set().union(*lists, *(ids for reading in self._readings for ids in reading.rules_ids.values()))

    def _added(self, cut: Cut, field: str) -> dict[Any, Tally]:
        tallies: defaultdict[Any, Tally] = defaultdict(Tally)
        stored = DailyFigures.objects.filter(self._current)
        stored = stored.filter(counted=1, uncounted=0) if self._only_counted else stored
        for key, tally in rollups.added_up(stored, field, cut, self.scope.first):
            tallies[key].add(tally)
        for reading in self._readings:
            for row, tally in reading.rows.items():
                if row.cut is cut and (is_counted(tally.amounts) or not self._only_counted):
                    into = tallies[getattr(row, "table_id" if field == "book" else field)]
                    into.add(tally)
                    carried, carried_from = reading.carried.get(row, (0, row.day))
                    into.amounts["carried"] += carried if carried_from in self.scope else 0
        return dict(tallies)
