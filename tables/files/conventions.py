"""Deciding, from a whole file, how to read a value such as `1,250` or `01/02/26` that has two readings."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

from casino.core.errors import quoted
from tables.files.findings import unreadable

Way = TypeVar("Way", bound=str)
Value = TypeVar("Value")

# Up to one value in this many may be a typo, without casting doubt on the others.
_TYPO_RATIO = 10


class Convention(Generic[Way]):
    """Works out which convention a file follows, such as its date order. `option` is the flag that overrides it."""

    def __init__(self, option: str, chosen: Way | None) -> None:
        self._option = option
        self._chosen = chosen
        self._votes: Counter[Way] = Counter()
        self._first_lines: dict[Way, int] = {}

    def observe(self, ways: Collection[Way], line: int) -> None:
        """Count a value that can be read in only one way as evidence for that way."""
        if len(ways) == 1:
            (way,) = ways
            self._votes[way] += 1
            self._first_lines.setdefault(way, line)

    def choose(self, text: str, readings: Mapping[Way, Value]) -> Value:
        """Return the reading that fits the file, or raise a refusal that names the option."""
        if self._chosen:
            if self._chosen not in readings:
                raise unreadable(
                    "{text} does not fit {option} {way}.", text=quoted(text), option=self._option, way=self._chosen
                )
            return readings[self._chosen]
        values = set(readings.values())
        ranked = self._votes.most_common()
        if len(readings) == 1 and len(ranked) > 1:
            (way,) = readings
            rival, votes = next(entry for entry in ranked if entry[0] != way)
            if votes >= self._votes[way]:
                raise unreadable(
                    "{text} needs {option} {way}, but line {line} needs {option} {rival}; write them alike.",
                    text=quoted(text),
                    option=self._option,
                    way=way,
                    line=self._first_lines[rival],
                    rival=rival,
                )
        if len(values) == 1:
            return values.pop()
        if ranked and ranked[0][0] in readings and (self._votes.total() - ranked[0][1]) * _TYPO_RATIO <= ranked[0][1]:
            return readings[ranked[0][0]]
        choices = " or ".join(f"{value} ({self._option} {way})" for way, value in readings.items())
        raise unreadable("{text} could be {choices}; say which.", text=quoted(text), choices=choices)
