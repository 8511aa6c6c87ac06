"""The register of imports: which file each was, which entries it made, and whether it has been undone."""

from typing import Any

from django.db import models
from django.dispatch import Signal

from ledger.models import Book, Record
from tables.kinds import EntryKind

# Sent with `record`, inside the transaction that ends the undoing of an import.
import_undone = Signal()


class Import(Record):
    """The import of one file. Its entry, in the house's book, says who began it and when."""

    entry_kinds = (EntryKind.IMPORT_BEGUN,)
    sealed = ("kind", "file", "sha256", "relies_on")

    kind = models.CharField(max_length=16)
    file = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64, db_index=True)
    # The ids of the earlier imports that had stored some of this file, or that it added to.
    relies_on = models.JSONField(default=list)


class ImportPart(Record):
    """The entries that one transaction of an import, or of its undoing, made in one book. Its own is the last."""

    entry_kinds = (EntryKind.IMPORT_PART, EntryKind.IMPORT_PART_UNDONE)
    sealed = ("of_import_id", "book_id", "first_sequence", "last_sequence", "count", "total_minor", "undoes_id")

    of_import = models.ForeignKey(Import, models.PROTECT, related_name="parts")
    book = models.ForeignKey(Book, models.PROTECT, db_index=False, related_name="+")
    first_sequence = models.BigIntegerField()
    last_sequence = models.BigIntegerField()
    # Its share of the import's count and control total.
    count = models.BigIntegerField(default=0)
    total_minor = models.BigIntegerField(default=0)
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undoing")

    class Meta:
        indexes = [models.Index(fields=["book", "last_sequence"], name="import_part_by_sequence")]


class ImportStep(Record):
    """The end of an import, the decision to undo it, or the end of its undoing. A decision's memo is the reason."""

    class State(models.TextChoices):
        FINISHED = "finished"
        UNDOING = "undoing"
        UNDONE = "undone"

    entry_kinds = (EntryKind.IMPORT_FINISHED, EntryKind.IMPORT_UNDOING, EntryKind.IMPORT_UNDONE)
    sealed = ("of_import_id", "state")

    of_import = models.ForeignKey(Import, models.PROTECT, related_name="steps")
    state = models.CharField(max_length=8, choices=State)


def undone_imports() -> models.QuerySet[ImportStep, Any]:
    """Select the ids of the imports that have been undone, or are being."""
    return ImportStep.objects.filter(state=ImportStep.State.UNDOING).values_list("of_import", flat=True)


def being_undone() -> models.QuerySet[Import]:
    return Import.objects.filter(pk__in=undone_imports()).exclude(steps__state=ImportStep.State.UNDONE).order_by("pk")


def is_undone(through: str = "") -> models.Q:
    """Match what an undone import stored, and later versions of it, perhaps `through` a relation such as `entry__`."""
    parts = ImportPart.objects.filter(of_import__in=undone_imports(), undoes=None)
    return models.Q(made_in(parts, through)) | models.Q(made_in(parts, f"{through}corrects__"))


def made_in(parts: models.QuerySet[ImportPart], through: str = "") -> models.Exists:
    """Whether the outer query's entry, perhaps `through` a relation such as `entry__`, is in one of these parts."""
    book, sequence = models.OuterRef(f"{through}book"), models.OuterRef(f"{through}sequence")
    return models.Exists(parts.filter(book=book, first_sequence__lte=sequence, last_sequence__gte=sequence))


def made_in_bounded(parts: models.QuerySet[ImportPart], through: str = "") -> models.Q:
    """Match what `made_in` does, with bounds on the entry's id, which cost a query and spare a search of the ledger."""
    ends = parts.aggregate(first=models.Min("of_import", default=0), last=models.Max("pk", default=0))
    return models.Q(made_in(parts, through), **{f"{through}id__gt": ends["first"], f"{through}id__lte": ends["last"]})
