"""What one kind of record file defines: its fields, and how its rows are matched, stored and undone."""

import csv
import io
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.db import transaction
from django.utils.functional import Promise, cached_property

from casino.core.errors import DomainError, Forbidden
from casino.core.sentences import Sentence
from casino.staff.models import User
from casino.staff.roles import May
from tables.files.records.fields import Field, Row
from tables.files.records.vocabulary import RecordVocabulary
from tables.files.sheets.findings import BadRow, Notes
from tables.transaction import BookTransaction


@dataclass
class Match:
    """How a file's rows compare with what is stored. A row that is in none of these lists is stored already."""

    notes: Notes
    new: list[Row] = field(default_factory=list)
    # Those that fill in what a stored record leaves blank.
    filling: list[Row] = field(default_factory=list)
    bad: list[BadRow] = field(default_factory=list)

    def refuse(self, row: Row, template: str, /, **params: object) -> None:
        self.bad.append(BadRow.of(row.line, Sentence(template, **params)))

    def rehearse(self, act: Callable[[Row], object]) -> None:
        """Do each row's action and roll them all back, to find the rows that their services would refuse."""
        with transaction.atomic():
            for row in (*self.new, *self.filling):
                try:
                    with transaction.atomic():
                        act(row)
                except DomainError as refusal:
                    self.bad.append(BadRow.of(row.line, refusal.sentence))
            transaction.set_rollback(True)


class Kind:
    """One kind of file. A subclass sets the attributes, and writes `identity`, `match` and `store`."""

    name: ClassVar[str]
    title: ClassVar[str | Promise]
    # What one row is, and what several are.
    noun: ClassVar[tuple[str, str]]
    # The first must be a required one.
    fields: Sequence[Field]
    permission: ClassVar[May]
    most_rows: ClassVar[int]
    # Why an unread column may matter, by a pattern of its squeezed header. A status or any money always may.
    doubts: ClassVar[Mapping[str, str]] = {}
    # A pattern of the squeezed headers of columns that are known not to matter.
    harmless: ClassVar[str] = "(?!)"

    def require(self, actor: User | None) -> None:
        """Refuse someone who may not import this kind, or undo its import."""
        self.permission.require(actor)

    def allows(self, actor: User | None) -> bool:
        try:
            self.require(actor)
        except Forbidden:
            return False
        return True

    def finish_row(self, row: Row) -> None:
        """Check a row's values against each other, or derive one from others. A `DomainError` makes it a bad row."""

    def identity(self, row: Row) -> Hashable:
        """Return what two rows share if they are the same record."""
        raise NotImplementedError

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        """Sort rows into `found`, and change nothing. It is called again, under the house's lock, before `store`."""
        raise NotImplementedError

    def rehearse(self, found: Match, actor: User | None) -> None:
        """Add any bad rows that only trying to store them would show."""

    def lock(self, rows: Sequence[Row]) -> None:
        """Lock the tables or patrons that these rows name. The house's book is locked already."""

    def store(self, found: Match, tx: BookTransaction) -> Iterable[str]:
        """Store the new and filling rows, and return anything that the user must now know or do."""
        raise NotImplementedError

    @cached_property
    def vocabulary(self) -> RecordVocabulary:
        return RecordVocabulary(self.noun[1], self.fields, self.doubts, self.harmless)

    def template(self) -> str:
        """Return a CSV file with the usual fields' headers, and one row of examples."""
        out, usual = io.StringIO(), [each for each in self.fields if each.example]
        csv.writer(out).writerows([[each.name for each in usual], [each.example for each in usual]])
        return out.getvalue()

    def contradicts(self, row: Row, stored: Mapping[str, Any], found: Match, what: str) -> bool:
        """Refuse a row that differs from the values stored for `what`, by field. None is blank, and fits any value."""
        for name, value in stored.items():
            if value is not None and row.get(name, value) != value:
                written = self.vocabulary.field(name).written
                cause = "{what} is stored with the {field} {stored}, and not {given}."
                found.refuse(row, cause, what=what, field=name, stored=written(value), given=written(row[name]))
                return True
        return False
