"""Recording an import, and the entries that each of its transactions makes.

    with importing("markers", file=name, sha256=sheet.sha256, actor=actor) as run:
        with run.part(house=True) as part:
            ...
            part.add(count=1, total_minor=amount_minor)

`run.record` is then the import, or None if nothing was stored.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from django.db import connection, transaction

from casino.core.errors import WrongState
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, Stamp, lock_house_book, log_house_event
from ledger.models import Book, Entry
from tables.kinds import EntryKind
from tables.models import Import, ImportPart, ImportStep, Table, undone_imports
from tables.transaction import locked_tables

_LONGEST_NAME = 255
_LONGEST_PAUSE_SECONDS = 1
# With no table open, other writers get a turn this often. It outlasts the longest gap between SQLite's tries at a lock.
_TURN_SECONDS, _LONGEST_RETRY_SECONDS = 2, 0.11


@dataclass
class OpenPart:
    """One transaction of an import. It may write only in the books that were locked for it, and in new tables'."""

    # Each book's last sequence number as the transaction began, by the book's id.
    began: dict[int, int] = field(default_factory=dict)
    count: int = 0
    total_minor: int = 0

    def add(self, *, count: int, total_minor: int = 0) -> None:
        self.count += count
        self.total_minor += total_minor

    def created(self, table: Table) -> None:
        self.began[table.pk] = 0


class ImportRun:
    """An import that is being stored. The same file carries on under the record of an unfinished import of it."""

    def __init__(self, draft: Import, actor: User | None) -> None:
        self._draft, self._actor_id = draft, actor.pk if actor else None
        self.record: Import | None = None

    def _unfinished(self) -> Import | None:
        """Return the latest import of this kind, if it is of the same file and has not ended."""
        latest = Import.objects.filter(kind=self._draft.kind).last()
        return latest if latest and latest.sha256 == self._draft.sha256 and not latest.steps.exists() else None

    def begin(self) -> Import:
        """Record the import, unless that has been done. Its first part does this, so only threads need to ask."""
        if self.record is None:
            with transaction.atomic():
                lock_house_book()
                _require_not_undone(self._draft.relies_on)
                self.record = self._unfinished() or self._draft
                if self.record is self._draft:
                    memo = f"{self._draft.file} ({self._draft.kind})"
                    log_house_event(EntryKind.IMPORT_BEGUN, memo, actor_id=self._actor_id, record=self._draft)
        return self.record

    @contextmanager
    def part(self, *, house: bool = False, tables: Collection[int] = ()) -> Iterator[OpenPart]:
        """Open a transaction that locks these books, and tie all that it enters in them to the import."""
        with transaction.atomic():
            record = self.begin()
            _require_not_undone([record.pk])
            part = OpenPart(lock_books(house=house, tables=tables))
            yield part
            # An undoing holds this lock while it reads the parts, so it misses none.
            lock_import(record.pk)
            _require_not_undone([record.pk])
            count, total_minor = part.count, part.total_minor
            for book in Book.objects.filter(pk__among=part.began).order_by("-pk"):
                if book.last_sequence > part.began[book.pk]:
                    row = ImportPart(of_import=record, count=count, total_minor=total_minor)
                    close_part(row, book, after=part.began[book.pk], actor_id=self._actor_id)
                    count = total_minor = 0

    def finish(self) -> None:
        if record := self.record or self._unfinished():
            with transaction.atomic():
                lock_house_book()
                _require_not_undone([record.pk])
                self.record = record if record.parts.exists() else None
                if self.record and not record.steps.exists():
                    step = ImportStep(of_import=record, state=ImportStep.State.FINISHED)
                    memo = f"Import {record.pk}, of {record.file}."
                    log_house_event(EntryKind.IMPORT_FINISHED, memo, actor_id=self._actor_id, record=step)


@contextmanager
def importing(
    kind: str,
    *,
    file: str,
    sha256: str,
    actor: User | None,
    relies_on: Collection[int] = (),
    may: May = May.IMPORT_FILES,
) -> Iterator[ImportRun]:
    """Store an import in one or more parts. If the block is interrupted, the import is listed as unfinished."""
    may.require(actor)
    name = "".join(letter if letter.isprintable() else "\ufffd" for letter in PureWindowsPath(file).name)
    run = ImportRun(Import(kind=kind, file=name[-_LONGEST_NAME:], sha256=sha256, relies_on=sorted(relies_on)), actor)
    yield run
    run.finish()


def lock_books(*, house: bool, tables: Collection[int]) -> dict[int, int]:
    """Lock books in the usual order, and return the last sequence number of each, by its id."""
    books = [lock_house_book()] if house else []
    books += [table.book for table in locked_tables().filter(pk__among=tables)] if tables else []
    return {book.pk: book.last_sequence for book in books}


def lock_import(import_id: int) -> None:
    """Lock an import's row. This comes after every other lock."""
    Import.objects.select_for_update(no_key=True).get(pk=import_id)


def _require_not_undone(import_ids: Collection[int]) -> None:
    for import_id in undone_imports().filter(of_import__among=import_ids):
        text = "Import {id} has been undone since this file was checked, so nothing more was stored. Import it again."
        raise WrongState("changed_during_import", text, id=import_id)


def close_part(part: ImportPart, book: Book, *, after: int, actor_id: int | None, memo: str = "") -> None:
    """Post the entry that ends a part, which holds the locked book's entries since the sequence number `after`."""
    # It is filed with the entry before it, so that it brings no other day into the book.
    last = Entry.objects.get(book=book, sequence=book.last_sequence)
    stamp = Stamp.of(last)._replace(actor_id=actor_id, custodian_id=None, period=None)
    part.book, part.first_sequence, part.last_sequence = book, after + 1, book.last_sequence + 1
    kind = EntryKind.IMPORT_PART_UNDONE if part.undoes_id else EntryKind.IMPORT_PART
    with Journal(book) as journal:
        journal.post(kind, stamp, record=part, memo=memo or f"Import {part.of_import_id}, of {part.of_import.file}.")


@contextmanager
def giving_way() -> Iterator[None]:
    """Wrap one of a long run of transactions. SQLite has one writer and no queue, so dealers need a gap after it."""
    began = time.monotonic()
    yield
    if connection.vendor != "sqlite":
        return
    if Table.objects.filter(box__isnull=False).exists():
        time.sleep(min(time.monotonic() - began, _LONGEST_PAUSE_SECONDS))
    elif began // _TURN_SECONDS != time.monotonic() // _TURN_SECONDS:
        time.sleep(_LONGEST_RETRY_SECONDS)
