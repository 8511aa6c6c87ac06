import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from ledger.verify import Facts, Fault


class Warn(NamedTuple):
    """Something that a person should look at, on the gaming day to which it belongs."""

    code: str
    message: str
    day: date
    entry_id: int | None = None
    facts: Facts = ()


def finding_id(*identity: int | str | None) -> str:
    """Hash a finding's table, code, entry and facts. Reviews are stored under the result."""
    return "F" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]


class Finding(NamedTuple):
    level: Literal["fault", "warning"]
    code: str
    table: str | None  # None for the house's own book.
    message: str
    day: date | None
    entry_id: int | None
    facts: Facts

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "facts"}
        return fields | {"day": self.day and self.day.isoformat()}

    def as_stored(self) -> dict[str, Any]:
        return {"id": finding_id(self.table, self.code, self.entry_id, *self.facts)} | self.as_json()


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
        for each in found:
            if isinstance(each, Fault):
                self.findings.append(Finding("fault", each.code, table, each.message, day, each.entry_id, each.facts))
            elif day in (None, each.day):
                self.findings.append(
                    Finding("warning", each.code, table, each.message, each.day, each.entry_id, each.facts)
                )
