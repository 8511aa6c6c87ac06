"""What checking a file produces: bad rows, grouped by their cause, and notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from casino.core.errors import Malformed, TooLarge
from casino.core.house import currency
from casino.core.sentences import Sentence

_LINES_NAMED = 5


def unreadable(template: str, /, **params: object) -> Malformed:
    """Return the error for unreadable input. Whoever catches it decides if a cell, a row or the file is refused."""
    return Malformed("invalid_file", template, **params)


def too_large(template: str, /, **params: object) -> TooLarge:
    return TooLarge("file_too_large", template, **params)


class BadRow(NamedTuple):
    """A line that cannot be imported. Rows that are wrong in the same way have the same `kind`."""

    line: int
    cause: str
    kind: str

    @classmethod
    def of(cls, line: int, *causes: Sentence) -> "BadRow":
        return cls(line, " ".join(dict.fromkeys(map(str, causes))), causes[0].template)

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


@dataclass
class BadRowGroup:
    """The rows that are wrong in one way: how many there are, and the first few."""

    count: int = 0
    first: list[BadRow] = field(default_factory=list)

    @property
    def more(self) -> int:
        return self.count - len(self.first)


def grouped(bad_rows: Iterable[BadRow]) -> list[BadRowGroup]:
    """Group bad rows by their kind of cause, with the commonest first."""
    groups: dict[str, BadRowGroup] = {}
    for row in bad_rows:
        group = groups.setdefault(row.kind, BadRowGroup())
        group.count += 1
        if len(group.first) < _LINES_NAMED:
            group.first.append(row)
    return sorted(groups.values(), key=lambda group: -group.count)


class Notes:
    """Remarks about a file that do not stop its import. One that applies to many lines is made once."""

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


def compare_total(
    stated: Mapping[int, int], sums: Sequence[int], name: str, notes: Notes
) -> Iterator[tuple[int, Sentence]]:
    """Yield a bad line unless a file's first total, its last or the sum of its subtotals is what its rows add up to.

    `stated` has the file's own totals by line, and `sums` each way of adding up its rows.
    """
    if not stated:
        return
    last, money = max(stated), currency().grouped
    if {stated[last], stated[min(stated)], sum(stated.values())}.intersection(sums):
        notes.add("The file's own total of {name} agrees with its rows", name=name)
    else:
        text = (
            "The file's total of {name} is {stated}, but its rows add up to {total}. Find the rows that are "
            "missing or wrong, or take this row out."
        )
        yield last, Sentence(text, name=name, stated=money(stated[last]), total=money(sums[0]))
