"""Checking a whole file of records, and then storing all of it or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.db import IntegrityError, transaction

from casino.core.errors import WrongState
from casino.core.house import currency
from casino.core.text import counted, lookup_key
from casino.staff.models import User
from tables.files.imports.register import importing, lock_books
from tables.files.records.kind import Kind, Match
from tables.files.records.patrons import lock_with_main_cards, stored_patrons
from tables.files.records.reading import RecordFile, read_records
from tables.files.sheets.findings import BadRow, Notes, unreadable
from tables.files.sheets.options import ReadOptions
from tables.files.sheets.reader import Source
from tables.models import Table


@dataclass(frozen=True)
class Tally:
    """A file's count and control totals, and how much of it is new."""

    kind: Kind
    count: int
    # Over the whole file, by name, such as "credit limits".
    totals_minor: dict[str, int]
    new: int
    filled_in: int
    already_stored: int
    # What the user must know or do once it is stored.
    remarks: Sequence[str] = ()
    # Its number in the register, once something has been stored.
    import_id: int | None = None

    def sentences(self, *, stored: bool) -> Iterator[str]:
        noun, money = (self.kind.noun, self.kind.plural), currency().grouped
        yield f"{'Imported' if stored else 'Would import'} {counted(self.new, *noun)}."
        if self.filled_in:
            yield f"Details {'filled in' if stored else 'to fill in'}: {counted(self.filled_in, *noun)}."
        if self.already_stored:
            yield f"Already stored: {counted(self.already_stored, *noun)}."
        totals = "".join(f", {name} {money(total)}" for name, total in self.totals_minor.items())
        yield f"Control total: {counted(self.count, *noun)} in the file{totals}."
        yield from self.remarks
        if self.import_id:
            yield f"This is import {self.import_id}."


@dataclass(frozen=True)
class CheckedRecords:
    file: RecordFile
    tally: Tally
    bad_rows: list[BadRow]
    notes: list[str]


def _tally(kind: Kind, file: RecordFile, found: Match) -> Tally:
    totalled = [each for each in kind.vocabulary.totalled if any(each.name in row for row in file.rows)]
    totals = {each.total: sum(row.get(each.name, 0) for row in file.rows) for each in totalled}
    changing = {row.line for row in (*found.new, *found.filling)} | {row.line for row in found.bad}
    return Tally(kind, len(file.rows), totals, len(found.new), len(found.filling), len(file.rows) - len(changing))


def check_records(kind: Kind, source: Source, options: ReadOptions, actor: User | None) -> CheckedRecords:
    """Check a whole file, and change nothing. One that cannot be read at all raises a `DomainError`."""
    kind.require(actor)
    found = Match(Notes())
    file = read_records(kind, source, options, found.notes)
    kind.match(file.rows, found, actor)
    kind.rehearse(found, actor)
    return CheckedRecords(file, _tally(kind, file, found), sorted([*file.bad, *found.bad]), found.notes.sentences())


def store_records(checked: CheckedRecords, actor: User | None, *, file_name: str) -> Tally:
    """Store a checked file in one transaction. It is matched again under the house's lock, so nothing is doubled."""
    kind, file, found = checked.tally.kind, checked.file, Match(Notes())
    kind.require(actor)
    if checked.bad_rows:
        text = "The file has {bad_rows}, so nothing was imported."
        raise unreadable(text, bad_rows=counted(len(checked.bad_rows), "bad row"))
    try:
        with transaction.atomic():
            tables = Table.objects.filter(key__in=set(map(lookup_key, kind.table_codes(file.rows))))
            books = lock_books(house=True, tables=list(tables.values_list("pk", flat=True)))
            lock_with_main_cards(stored_patrons(file.rows).values())
            kind.match(file.rows, found, actor)
            if found.bad:
                raise _changed_since(str(min(found.bad)))
            tally, rows = _tally(kind, file, found), [*found.new, *found.filling]
            if not rows:
                return tally
            summed = [each.name for each in kind.vocabulary.totalled if each.total == kind.total]
            with (
                importing(kind.name, file=file_name, sha256=file.sha256, actor=actor, may=kind.permission) as run,
                run.part(house=True, tables=books) as part,
            ):
                remarks = list(kind.store(found, part, actor))
                part.add(count=len(rows), total_minor=sum(row.get(name, 0) for row in rows for name in summed))
            return replace(tally, remarks=remarks, import_id=run.record.pk if run.record else None)
    except IntegrityError as error:
        # A table can add a patron or a dealer without the house's lock.
        raise _changed_since("Import it again.") from error


def _changed_since(cause: str) -> WrongState:
    text = "What is stored changed while the file was being checked, so nothing was imported. {cause}"
    return WrongState("changed_since_check", text, cause=cause)
