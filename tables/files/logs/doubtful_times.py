"""Times that only the rest of a log can judge: those in the hour that the clocks repeat, and mistyped dates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from casino.core.sentences import Sentence
from tables.files.logs.options import Options
from tables.files.logs.play import LoggedTable, LogShape, Row
from tables.files.logs.spool import Spool
from tables.files.sheets.times import Times, When

# A smaller step back in time is rows slightly out of order.
_SHORTEST_JUMP_SECONDS = 5 * 60
_UNCLEAR_TIME = (
    "The clocks went back, so {time} came twice, and the order of the rows does not show which is meant; "
    "say --repeated-hour first or --repeated-hour second."
)
_FEWEST_HANDS_ON_A_REAL_DAY, _FAR_DAYS, _SHORT_LOG_DAYS, _ENOUGH_HANDS = 4, 30, 7, 20
_STRAY_DAY = (
    "This row is dated {day}, far from the rows dated {usual}. Correct the date or, if it is right, import the row in "
    "a file of its own."
)


class RepeatedHours:
    """Collects rows in a repeated hour. They start in its first pass, and `settle` moves those of its second."""

    def __init__(self) -> None:
        self._second_times: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)

    def add(self, row: Row, when: When) -> None:
        if when.second_at is not None:
            week = row.day // 7
            self._second_times[row.table, week][row.key] = when.second_at

    def settle(
        self, spool: Spool, tables: Sequence[LoggedTable], shape: LogShape, times: Times, options: Options
    ) -> None:
        for (table, _), second_times in self._second_times.items():
            rows = spool.rows_at(second_times)
            later = _after_the_change(rows, tables[table], shape)
            if later is None and options.repeated_hour:
                later = rows if options.repeated_hour == "second" else []
            if later is None:
                spool.drop_rows(second_times)
                for row in rows:
                    spool.refuse(row.key, Sentence(_UNCLEAR_TIME, time=times.on_the_clock(row.at)))
            for row in later or ():
                at = second_times[row.key]
                spool.put_rows([row._replace(at=at, day=times.day_at(at))])


def _after_the_change(rows: list[Row], table: LoggedTable, shape: LogShape) -> list[Row] | None:
    """Return the rows after the place where time jumps back, or None unless there is exactly one such place."""
    in_file_order = rows[::-1] if table.newest_first else rows
    orders = [] if table.shuffled else [in_file_order]
    if shape.labelled and shape.numbered:
        labels = list(dict.fromkeys(row.label_key for row in in_file_order))
        orders.append(sorted(rows, key=lambda row: (labels.index(row.label_key), row.number, row.at)))
    for order in orders:
        # A hand written out twice must not pass for the jump.
        hands = list({_hand(row): row.at for row in order}.items())
        jumps = [i for i, (one, other) in enumerate(pairwise(hands), 1) if one[1] - other[1] > _SHORTEST_JUMP_SECONDS]
        if len(jumps) == 1:
            later = {hand for hand, _ in hands[jumps[0] :]}
            return [row for row in rows if _hand(row) in later]
    return None


def _hand(row: Row) -> tuple[object, ...]:
    return row.label_key, row.number, row.at, row.deal


class StrayDays:
    """Finds a day of a few hands, far from any other, that looks like a slip in typing the date."""

    def __init__(self) -> None:
        self._hands: Counter[int] = Counter()
        self._keys: defaultdict[int, list[int]] = defaultdict(list)
        self._latest: tuple[object, ...] = ()

    def add(self, row: Row) -> None:
        if (hand := row[2:8]) != self._latest or not row.number:
            self._latest = hand
            self._hands[row.day] += 1
        if self._hands[row.day] < _FEWEST_HANDS_ON_A_REAL_DAY:
            self._keys[row.day].append(row.key)

    def refuse(self, spool: Spool) -> None:
        days = sorted(self._hands)
        for place, day in enumerate(days):
            gaps = [abs(other - day) for other in days[max(0, place - 1) : place + 2] if other != day]
            is_lone = self._hands[day] < _FEWEST_HANDS_ON_A_REAL_DAY and min(gaps, default=0) > _FAR_DAYS
            if is_lone and (usual := self._meant(day, days)):
                cause = Sentence(_STRAY_DAY, day=date.fromordinal(day), usual=date.fromordinal(usual))
                for row in spool.rows_at(self._keys[day]):
                    spool.refuse(row.key, cause)
                    spool.drop_rows([row.key])
                    # The hand that a bet was meant for must not be stored without it.
                    spool.spoil_nearest(row.key, {"table": row.table, "label": row.label, "number": row.number or -1})

    def _meant(self, day: int, days: list[int]) -> int | None:
        """Return the day that was probably meant: the same date in another year, or the log's only stretch of days."""
        others = [other for other in days if other != day]
        if others[-1] - others[0] < _SHORT_LOG_DAYS and self._hands.total() > _ENOUGH_HANDS:
            return others[0]
        alike = (other for other in others if abs(_day_of_year(other) - _day_of_year(day)) <= 2)
        return next((other for other in alike if self._hands[other] >= self._hands[day]), None)


def _day_of_year(day: int) -> int:
    return date.fromordinal(day).timetuple().tm_yday
