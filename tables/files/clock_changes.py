"""Placing rows in the hour that happens twice when the clocks go back."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from casino.core.sentences import Sentence
from tables.files.options import Options
from tables.files.play import LoggedTable, LogShape, Row
from tables.files.spool import Spool
from tables.files.times import Times, When

# A smaller step back in time is rows slightly out of order.
_SHORTEST_JUMP_SECONDS = 5 * 60
_UNCLEAR_TIME = (
    "The clocks went back, so {time} came twice, and the order of the rows does not show which is meant; "
    "say --repeated-hour first or --repeated-hour second."
)


class RepeatedHours:
    """Collects rows in a repeated hour. They start in its first pass, and `settle` moves those of its second."""

    def __init__(self) -> None:
        self._second_times: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)

    def add(self, row: Row, when: When) -> None:
        if when.second_at is not None:
            week = row.day // 7
            self._second_times[row.table, week][row.line] = when.second_at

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
                    spool.refuse(row.line, Sentence(_UNCLEAR_TIME, time=times.on_the_clock(row.at)))
            for row in later or ():
                at = second_times[row.line]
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
