"""What one kind of record file defines: its fields, and how its rows are matched, stored and undone."""

import csv
import io
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.functional import Promise, cached_property

from casino.core.errors import DomainError, Forbidden
from casino.core.sentences import Sentence
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import AnyRecord, is_void
from tables.files.imports.kinds import ImportKind, entries_of
from tables.files.imports.register import OpenPart
from tables.files.records.fields import Field, Row
from tables.files.records.vocabulary import RecordVocabulary
from tables.files.sheets.findings import BadRow, Notes
from tables.kinds import EntryKind
from tables.models import ImportPart, made_in, undone_imports
from tables.transaction import book_transaction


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

    def leave_void(self, row: Row) -> None:
        self.notes.add("What was imported before and then voided is not brought back", row.line)

    def refuse_for(self, row: Row, refusal: DomainError) -> None:
        self.bad.append(BadRow.of(row.line, refusal.sentence))

    @contextmanager
    def refusing(self, row: Row) -> Iterator[None]:
        """Make this a bad row if the block raises a refusal."""
        try:
            yield
        except DomainError as refusal:
            self.refuse_for(row, refusal)

    def rehearse(self, rows: Iterable[Row], act: Callable[[Row], object]) -> None:
        """Do each row's action and roll it back, to find the rows that their services would refuse."""
        for row in rows:
            with self.refusing(row), transaction.atomic():
                act(row)
                transaction.set_rollback(True)


class Kind(ImportKind):
    """One kind of file. A subclass sets the attributes, and writes `identity`, `match` and `store`.

    As an `ImportKind`, it also says what depends on one of its imports and how that is undone. The `total` that the
    register keeps is that of the `Amount` with the same name.
    """

    name: ClassVar[str]
    title: ClassVar[str | Promise]
    # The first must be a required one, unless `one_of` names fields of which a file needs any.
    fields: Sequence[Field]
    one_of: ClassVar[Sequence[str]] = ()
    # The fields that its template has although they have no example.
    in_template: ClassVar[Sequence[str]] = ()
    permission: ClassVar[May]
    most_rows: ClassVar[int]
    # Why an unread column may matter, by a pattern of its squeezed header. A status or any money always may.
    doubts: ClassVar[Mapping[str, str]] = {}
    # Patterns of the words, besides `void` and its like, that may matter in any unread column.
    warning_words: ClassVar[Sequence[str]] = ()
    # A pattern of the squeezed headers of columns that are known not to matter.
    harmless: ClassVar[str] = "(?!)"

    def require(self, actor: User | None) -> None:
        self.permission.require(actor)

    def allows(self, actor: User | None) -> bool:
        try:
            self.require(actor)
        except Forbidden:
            return False
        return True

    def prepare(self, cells: dict[str, str]) -> None:
        """Change a row's cells before they are read, as by joining a date to a time."""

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

    def table_codes(self, rows: Sequence[Row]) -> set[str]:
        """Return the codes of the tables in whose books these rows are stored."""
        return {row["table"] for row in rows if "table" in row}

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Iterable[str]:
        """Store the new and filling rows, and return anything that the user must now know or do."""
        raise NotImplementedError

    @cached_property
    def vocabulary(self) -> RecordVocabulary:
        rows_are = self.plural or f"{self.noun}s"
        return RecordVocabulary(rows_are, self.fields, self.doubts, self.harmless, self.one_of, self.warning_words)

    @property
    def usual_fields(self) -> list[Field]:
        return [each for each in self.fields if each.example or each.name in self.in_template]

    def template(self) -> str:
        """Return a CSV file with the usual fields' headers, and one row of examples."""
        out, usual = io.StringIO(), self.usual_fields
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


def standing_in(parts: Iterable[ImportPart], model: type[AnyRecord]) -> QuerySet[AnyRecord]:
    """Select the standing records that these parts of an import made, or that have since replaced those."""
    made = [entries_of(part).values("pk") for part in parts]
    versions = (Q(pk__in=entries) | Q(entry__corrects__in=entries) for entries in made)
    return model.objects.standing().filter(Q(*versions, pk=0, _connector=Q.OR))


def voided_since_import(model: type[AnyRecord]) -> QuerySet[AnyRecord]:
    """Select the records that were voided one by one, while their import stands. Its file must not bring them back."""
    parts = ImportPart.objects.exclude(of_import__in=undone_imports())
    return model.objects.filter(is_void(), made_in(parts, "entry__"))


def void_moneyless(part: ImportPart, records: QuerySet[Any], kind: EntryKind, actor: User | None, reason: str) -> None:
    """Void those of these records that a part made. They have no transfers, so nothing has to be worked out again."""
    theirs = list(records.filter(pk__in=standing_in([part], records.model)).select_related("entry").order_by("pk"))
    with book_transaction(part.book_id, actor) as tx:
        for record in theirs:
            tx.post(kind, **tx.voiding(record.entry, reason))
