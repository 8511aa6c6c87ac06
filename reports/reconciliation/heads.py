"""The books against the chain heads in an earlier report. Nothing else shows a chain that was rewritten whole."""

import json
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from casino.core.errors import Malformed
from ledger.journal import HOUSE_BOOK
from ledger.models import Entry
from ledger.verify import Fault
from reports.models import StoredReport
from reports.reconciliation.findings import Result
from tables.models import Table
from tables.setup import book_name

LARGEST_REPORT = 256 * 2**20


class Head(NamedTuple):
    book: int
    name: str
    sequence: int
    hash: bytes

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"hash": self.hash.hex()}


class Witness(NamedTuple):
    source: str
    heads: list[Head]


def _heads(report: Any) -> list[Head]:
    # The API wraps the report.
    report = report if "heads" in report else report["report"]
    listed = [*report["heads"], *report["broken_heads"]]
    return [Head(_id(h["book"]), str(h["name"]), _id(h["sequence"]), bytes.fromhex(h["hash"])) for h in listed]


def _id(value: Any) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**63:
        raise ValueError(value)
    return value


def read(path: Path) -> Witness:
    try:
        if path.stat().st_size <= LARGEST_REPORT and (heads := _heads(json.loads(path.read_bytes()))):
            return Witness(path.name, heads)
    except OSError as error:
        raise Malformed(
            "unreadable_file", "{path} cannot be read: {strerror}.", path=path, strerror=error.strerror
        ) from error
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise Malformed(
        "not_a_report", "{path} is not a nightly report's JSON file, such as hold-2026-03-14-r1.json.", path=path
    )


def latest_stored() -> Witness | None:
    report = StoredReport.objects.order_by("pk").last()
    try:
        return Witness("an earlier report", _heads(report.body)) if report else None
    except (ValueError, LookupError, TypeError):
        return None  # Its own entry's digest shows that it was changed.


def table_code(name: str) -> str | None:
    """The table that keeps, or kept, the book of this name."""
    key = name.removeprefix(book_name(""))
    return None if name == HOUSE_BOOK else Table.objects.filter(key=key).values_list("code", flat=True).first() or key


def check(witness: Witness, day: date | None, result: Result) -> list[Head]:
    """Returns the heads that the books no longer hold."""
    broken = []
    for head in (head for head in witness.heads if head.sequence):
        found = Entry.objects.filter(book=head.book, sequence=head.sequence).values_list("pk", "hash").first()
        name = f"Entry number {head.sequence} of this book is in {witness.source}"
        if found is None:
            fault = Fault(
                "history_rewritten", f"{name}, but is gone: the book has been cut short.", facts=(head.sequence,)
            )
        elif bytes(found[1]) != head.hash:
            fault = Fault(
                "history_rewritten",
                f"{name} with another hash: it or an earlier one was changed.",
                found[0],
                facts=(head.sequence,),
            )
        else:
            continue
        result.add(table_code(head.name), day, [fault])
        broken.append(head)
    return broken
