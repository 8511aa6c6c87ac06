"""The abstract models that let a record be corrected or entered late, and the record of an amendment."""

from datetime import datetime
from typing import ClassVar

from django.db import models
from django.db.models.functions import Coalesce

from ledger.models import Record
from tables.kinds import EntryKind


class Revised(Record):
    """A record with a unique key, such as a hand's number. Its replacement has that key and the next `revision`."""

    sealed_if_set: ClassVar[tuple[str, ...]] = ("revision",)

    revision = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

    @classmethod
    def next_revision(cls, **key: object) -> int:
        """Return the next unused revision for this key. It counts stored rows, so flush the journal first."""
        return cls._default_manager.filter(**key).count()


class Countable(Record):
    """A movement of chips that may be recorded late. `counted_by` is the tray count that already included them."""

    sealed_if_set: ClassVar[tuple[str, ...]] = ("counted_by_id",)

    # A count of the tray that was taken after it happened, but before it was recorded.
    counted_by = models.ForeignKey("tables.TrayCount", models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        abstract = True


class Amended(Record):
    """A record that others name by its id, so that it is corrected by an `Amendment` and not by a replacement."""

    sealed_if_set = ("corrected_time",)

    # When it really happened, if its entry has the wrong time.
    corrected_time = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def occurred_at(self) -> datetime:
        return self.corrected_time or self.entry.occurred_at


def time_of(through: str = "") -> Coalesce:
    """Return `Amended.occurred_at` as a query expression, perhaps `through` a relation such as `departure__`."""
    return Coalesce(f"{through}corrected_time", f"{through}entry__occurred_at")


class Amendment(Record):
    """A change to fields of the record that its entry `corrects`. That record's digest is checked against `was`."""

    entry_kinds = (EntryKind.AMENDED, EntryKind.RATING_CHANGED, EntryKind.HAND_RENUMBERED)
    sealed = ("was", "now")

    # Each maps the names of the changed fields to their values.
    was = models.JSONField()
    now = models.JSONField()
