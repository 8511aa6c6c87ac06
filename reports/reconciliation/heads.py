"""Checks of the books against the chain heads in an earlier report, which alone can show a wholly rewritten chain."""

import json
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from casino.core.errors import Malformed
from casino.core.sentences import Sentence
from ledger.findings import Result, fault
from ledger.journal import HOUSE_BOOK
from ledger.models import Entry
from reports.models import StoredReport
from tables.models import Table
from tables.setup import book_name

LARGEST_REPORT = 256 * 2**20


class Head(NamedTuple):
    """The last entry of a book's hash chain at some moment."""

    book: int
    name: str
    sequence: int
    hash: bytes

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"hash": self.hash.hex()}


class ReportHeads(NamedTuple):
    """The heads that one nightly report lists, and what a finding calls that report."""

    name: str | Sentence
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


def read(path: Path) -> ReportHeads:
    """Read the heads from a nightly report's JSON file."""
    try:
        if path.stat().st_size <= LARGEST_REPORT and (heads := _heads(json.loads(path.read_bytes()))):
            return ReportHeads(path.name, heads)
    except OSError as error:
        raise Malformed(
            "unreadable_file", "{path} cannot be read: {strerror}.", path=path, strerror=error.strerror
        ) from error
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise Malformed(
        "not_a_report", "{path} is not a nightly report's JSON file, such as hold-2026-03-14-r1.json.", path=path
    )


def latest_stored() -> ReportHeads | None:
    """Return the heads of the report that was stored last, if there is one."""
    report = StoredReport.objects.order_by("pk").last()
    try:
        return ReportHeads(Sentence("an earlier report"), _heads(report.body)) if report else None
    except (ValueError, LookupError, TypeError):
        return None  # The report was tampered with, which the check of its digest reports.


def table_code(name: str) -> str | None:
    """Return the code of the table that keeps, or kept, the book of this name."""
    key = name.removeprefix(book_name(""))
    return None if name == HOUSE_BOOK else Table.objects.filter(key=key).values_list("code", flat=True).first() or key


def check(earlier: ReportHeads, day: date | None, result: Result) -> list[Head]:
    """Add a fault to `result` for each head that the books no longer hold, and return those heads."""
    broken = []
    for head in (head for head in earlier.heads if head.sequence):
        entries = Entry.objects.filter(book=head.book, sequence=head.sequence)
        entry_id, stored_hash = entries.values_list("pk", "hash").first() or (None, b"")
        if entry_id is None:
            text = "Entry number {n} of this book is in {report}, but is gone: the book has been cut short."
        elif bytes(stored_hash) != head.hash:
            text = "Entry number {n} of this book is in {report} with another hash: it or an earlier one was changed."
        else:
            continue
        found = fault("history_rewritten", text, entry_id, facts=(head.sequence,), n=head.sequence, report=earlier.name)
        result.add(table_code(head.name), day, [found])
        broken.append(head)
    return broken
