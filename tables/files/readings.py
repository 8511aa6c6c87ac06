"""Settling, from a whole file, a spelling that one value alone leaves open."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

from casino.core.errors import quoted
from tables.files.findings import unreadable

Way = TypeVar("Way", bound=str)
Value = TypeVar("Value")

# Up to one value in this many may be a slip of the pen, without casting doubt on the rest.
_SLIPS = 10


class Convention(Generic[Way]):
    """Which of several ways of writing a file follows. `option` is how a person says so."""

    def __init__(self, option: str, chosen: Way | None) -> None:
        self._option = option
        self._chosen = chosen
        self._votes: Counter[Way] = Counter()
        self._first_lines: dict[Way, int] = {}

    def observe(self, ways: Collection[Way], line: int) -> None:
        """A value that can be read in only one way is evidence for it."""
        if len(ways) == 1:
            (way,) = ways
            self._votes[way] += 1
            self._first_lines.setdefault(way, line)

    def choose(self, text: str, readings: Mapping[Way, Value]) -> Value:
        """The reading that fits the file, or a refusal that names the option."""
        if self._chosen:
            if self._chosen not in readings:
                raise unreadable(f"{quoted(text)} does not fit {self._option} {self._chosen}.")
            return readings[self._chosen]
        values = set(readings.values())
        ranked = self._votes.most_common()
        if len(readings) == 1 and len(ranked) > 1:
            (way,) = readings
            rival, votes = next(entry for entry in ranked if entry[0] != way)
            if votes >= self._votes[way]:
                raise unreadable(
                    f"{quoted(text)} needs {self._option} {way}, but line {self._first_lines[rival]} needs "
                    f"{self._option} {rival}; write them alike."
                )
        if len(values) == 1:
            return values.pop()
        if ranked and ranked[0][0] in readings and (self._votes.total() - ranked[0][1]) * _SLIPS <= ranked[0][1]:
            return readings[ranked[0][0]]
        choices = " or ".join(f"{value} ({self._option} {way})" for way, value in readings.items())
        raise unreadable(f"{quoted(text)} could be {choices}; say which.")
