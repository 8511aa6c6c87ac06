"""What reconciliation finds: faults, where records contradict each other, and warnings for a person to look at.

A finding keeps its sentence as a template and parameters, so that it can be worded in each reader's language.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from casino.core.house import currency
from casino.core.sentences import Sentence

# The values that, with its table, code and entry, make a finding's id. If one of them changes, it is a new finding
# and needs a new review. Its sentence can be reworded freely.
Facts = tuple[int | str | None, ...]


class Finding(NamedTuple):
    level: Literal["fault", "warning"]
    code: str
    sentence: Sentence
    entry_id: int | None
    facts: Facts
    day: date | None = None
    table: str | None = None  # None for the house's own book.

    @property
    def message(self) -> str:
        return str(self.sentence)

    def as_json(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "code": self.code,
            "table": self.table,
            "message": self.message,
            "day": self.day and self.day.isoformat(),
            "entry_id": self.entry_id,
        } | _sentence_as_json(self.sentence)

    def as_stored(self) -> dict[str, Any]:
        return {"id": finding_id(self.table, self.code, self.entry_id, *self.facts)} | self.as_json()


def fault(code: str, template: str, entry_id: int | None = None, /, *, facts: Facts = (), **params: object) -> Finding:
    """Describe records that contradict each other. The template may use `{entry_id}` as well as `params`."""
    if "{entry_id}" in template:
        params["entry_id"] = entry_id
    return Finding("fault", code, Sentence(template, **params), entry_id, facts)


def warning(
    code: str, template: str, day: date, entry_id: int | None = None, /, *, facts: Facts = (), **params: object
) -> Finding:
    """Describe something on a gaming day that a person should look at. The template may also use `{day}`."""
    if "{day}" in template:
        params["day"] = day
    return fault(code, template, entry_id, facts=facts, **params)._replace(level="warning", day=day)


def money(minor: int) -> str:
    """Write an amount as it appears in a sentence."""
    return currency().grouped(minor)


def finding_id(*identity: int | str | None) -> str:
    """Hash a finding's table, code, entry and facts. Reviews are stored under the result."""
    return "F" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]


def in_readers_language(stored: dict[str, Any]) -> dict[str, Any]:
    """Make a stored finding's `message` anew from its template. One stored without a template keeps its message."""
    return stored | {"message": str(_sentence_from_json(stored))} if "template" in stored else stored


def _sentence_as_json(sentence: Sentence) -> dict[str, Any]:
    def as_json(value: object) -> object:
        if isinstance(value, Sentence):
            return _sentence_as_json(value)
        return value if isinstance(value, int) else str(value)

    return {"template": sentence.template, "params": {name: as_json(each) for name, each in sentence.params.items()}}


def _sentence_from_json(stored: dict[str, Any]) -> Sentence:
    params = stored["params"]
    nested = {name: _sentence_from_json(each) for name, each in params.items() if isinstance(each, dict)}
    return Sentence(stored["template"], **params | nested)


@dataclass
class Result:
    """The findings of a reconciliation, and how many entries and hands it checked."""

    findings: list[Finding] = field(default_factory=list)
    entries: int = 0
    hands: int = 0

    @property
    def faults(self) -> int:
        return len(self.fault_codes)

    @property
    def fault_codes(self) -> list[str]:
        return [finding.code for finding in self.findings if finding.level == "fault"]

    def include(self, other: "Result") -> None:
        self.findings += other.findings
        self.entries += other.entries
        self.hands += other.hands

    def add(self, table: str | None, day: date | None, found: Iterable[Finding]) -> None:
        """Keep every fault, and the warnings of `day`, or of all days if it is None."""
        for finding in found:
            if finding.level == "fault" or day in (None, finding.day):
                self.findings.append(finding._replace(table=table, day=finding.day or day))
