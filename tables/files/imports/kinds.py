"""What a kind of import must say so that it can be listed and undone."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from django.db.models import QuerySet

from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import Entry
from tables.models import Import, ImportPart


class Dependent(NamedTuple):
    """A later record that stands in the way of undoing an import."""

    # As the refusal names it, like `entry 12 (marker repaid)`.
    name: str
    entry_id: int | None = None


class ImportKind:
    """One kind of import, which `undoing.KINDS` lists under its name.

    The patrons, staff and tables that it created are withdrawn for it afterwards, unless they are in use.
    """

    # What its count counts, and what its control total adds up, if it has one.
    noun: ClassVar[str]
    plural: ClassVar[str] = ""
    total: ClassVar[str] = ""
    # Whether a large one is undone in a transaction for each part. Nothing may then come to depend on it meanwhile.
    in_steps: ClassVar[bool] = False

    def require(self, actor: User | None) -> None:
        """Refuse someone who may not import this kind, or undo its import."""
        May.IMPORT_FILES.require(actor)

    def dependents(self, record: Import) -> Iterable[Dependent]:
        """Return the later records that depend on the import. Its books and the house's are locked."""
        return ()

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        """Void what one part stored. The newest part comes first, with its book and the house's locked."""


def entries_of(part: ImportPart) -> QuerySet[Entry]:
    """Select the entries that a part made, oldest first."""
    sequences = part.first_sequence, part.last_sequence - 1
    return Entry.objects.filter(book=part.book_id, sequence__range=sequences).order_by("sequence")


def import_as_dependent(record: Import) -> Dependent:
    return Dependent(f"import {record.pk} ({record.file})", record.pk)
