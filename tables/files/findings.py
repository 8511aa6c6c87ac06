"""What checking a log produces: bad rows, notes, and a tally of the hands."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from casino.core.errors import Malformed
from casino.core.sentences import Sentence
from tables.files.play import LoggedHand

_LINES_NAMED = 5


class BadRow(NamedTuple):
    line: int
    cause: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


def unreadable(template: str, /, **params: object) -> Malformed:
    """Return the error for unreadable input. Whoever catches it decides if a cell, a row or the file is refused."""
    return Malformed("invalid_log", template, **params)


@dataclass
class Tally:
    """Counts of the hands that are to be stored, or have been."""

    winners: Counter[str] = field(default_factory=Counter)
    bets: int = 0
    shoes: int = 0
    without_cards: int = 0
    already_stored: int = 0
    new_tables: list[str] = field(default_factory=list)

    @property
    def hands(self) -> int:
        return self.winners.total()

    def add_shoe(self, hands: list[LoggedHand]) -> None:
        self.shoes += bool(hands)
        for hand in hands:
            self.winners[hand.deal.winner] += 1
            self.bets += len(hand.bets)
            self.without_cards += not hand.deal.has_cards


class Notes:
    """Remarks about a log that do not stop its import. One that applies to many lines is made once."""

    def __init__(self) -> None:
        self._lines: dict[str, list[int]] = {}
        self._counts: Counter[str] = Counter()

    def add(self, template: str, line: int | None = None, /, **params: object) -> None:
        note = str(Sentence(template, **params))
        lines = self._lines.setdefault(note, [])
        if line is not None:
            self._counts[note] += 1
            lines[:] = sorted([*lines, line])[:_LINES_NAMED]

    def sentences(self) -> list[str]:
        return [f"{note}{self._where(note)}." for note in self._lines]

    def _where(self, note: str) -> str:
        lines, count = self._lines[note], self._counts[note]
        if not lines:
            return ""
        more = f" and {count - len(lines):,} more" if count > len(lines) else ""
        return f" (line{'s' if count > 1 else ''} {', '.join(map(str, lines))}{more})"
