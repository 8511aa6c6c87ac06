from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from ledger.verify import Fault
from reports.damage import UNREADABLE


class Warn(NamedTuple):
    """Something that a person should look at, on the gaming day to which it belongs."""

    code: str
    message: str
    day: date
    entry_id: int | None = None


def despite_damage(found: Iterable[Fault | Warn]) -> Iterator[Fault | Warn]:
    """A record too damaged for one check must not hide what the others find."""
    try:
        yield from found
    except UNREADABLE as error:
        yield Fault("record_unreadable", f"A check stopped at a record that makes no sense: {error!r}.")


class Finding(NamedTuple):
    level: Literal["fault", "warning"]
    code: str
    table: str | None  # None for the house's own book.
    message: str
    day: date | None
    entry_id: int | None

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"day": self.day and self.day.isoformat()}


@dataclass
class Result:
    findings: list[Finding] = field(default_factory=list)
    entries: int = 0
    hands: int = 0

    @property
    def faults(self) -> int:
        return sum(finding.level == "fault" for finding in self.findings)

    def include(self, other: "Result") -> None:
        self.findings += other.findings
        self.entries += other.entries
        self.hands += other.hands

    def add(self, table: str | None, day: date | None, found: Iterable[Fault | Warn]) -> None:
        """Keep every fault, and the warnings of `day`, or of all days if it is None."""
        for each in despite_damage(found):
            if isinstance(each, Fault):
                self.findings.append(Finding("fault", each.code, table, each.message, day, each.entry_id))
            elif day in (None, each.day):
                self.findings.append(Finding("warning", each.code, table, each.message, each.day, each.entry_id))
