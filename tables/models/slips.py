"""Fill and credit slips, and the counter that numbers them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded
from ledger.models import Record
from tables.kinds import ChipSet, EntryKind, by_set
from tables.models.corrections import Revised
from tables.models.setup import Table


class Counter(Guarded):
    """The last number used in a series. A database sequence would leave a gap whenever a transaction fails."""

    changeable = ("last",)

    name = models.CharField(max_length=16, primary_key=True)
    last = models.BigIntegerField(default=0)

    @classmethod
    def locked(cls, name: str) -> "Counter":
        """Return a series, which stays locked until the caller's transaction ends."""
        return cls.objects.select_for_update().get_or_create(name=name)[0]

    @classmethod
    def next_number(cls, name: str) -> int:
        counter = cls.locked(name)
        counter.last += 1
        counter.save(update_fields=["last"])
        return counter.last


class Slip(Revised):
    """Chips from the cage to a table (a fill), or back (a credit), as the pit requested them."""

    class Kind(models.TextChoices):
        FILL = "fill", _("fill")
        CREDIT = "credit", _("credit")

    class Status(models.TextChoices):
        REQUESTED = "requested", _("requested")
        ISSUED = "issued", _("issued")
        RECEIVED = "received", _("received")
        VOIDED = "voided", _("voided")

    entry_kinds = (EntryKind.SLIP_REQUESTED,)
    sealed = ("table_id", "kind", "number", "chips", "total_minor")
    sealed_if_set = (*Revised.sealed_if_set, "rolling_chips", "rolling_minor")
    changeable = ("status",)

    table = models.ForeignKey(Table, models.PROTECT, related_name="slips")
    kind = models.CharField(max_length=6, choices=Kind)
    number = models.BigIntegerField()
    # [[denomination in minor units, how many], …], largest first.
    chips = models.JSONField()
    total_minor = models.BigIntegerField()
    # `chips` are the cash chips alone. These are the rolling chips, and their part of the total.
    rolling_chips = models.JSONField(default=list)
    rolling_minor = models.BigIntegerField(default=0)
    # The status of its latest step.
    status = models.CharField(max_length=9, choices=Status, default=Status.REQUESTED, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "number", "revision"], name="one_slip_per_number")]

    def __str__(self) -> str:
        return f"{self.kind.title()} {self.number}"

    @property
    def amounts(self) -> dict[ChipSet, int]:
        """Its total of each set of chips."""
        return by_set(self.total_minor, self.rolling_minor)


class SlipStep(Record):
    """A step in a slip's life after its request: its issue, its receipt or its void."""

    entry_kinds = (
        EntryKind.SLIP_ISSUED,
        EntryKind.SLIP_VOIDED,
        EntryKind.FILL_RECEIVED,
        EntryKind.FILL_REVERSED,
        EntryKind.CREDIT_RECEIVED,
        EntryKind.CREDIT_REVERSED,
    )
    sealed = ("slip_id", "status")

    slip = models.ForeignKey(Slip, models.PROTECT, db_index=False, related_name="steps")
    status = models.CharField(max_length=9, choices=Slip.Status)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slip", "status"], name="each_step_once")]
