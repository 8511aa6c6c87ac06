"""The records of what patrons owe and pay: markers, opening IOUs, settlements and write-offs."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Account, Record
from tables.kinds import EntryKind
from tables.models.corrections import Revised
from tables.models.patrons import Patron, Position


def marker_label(number: int, old_number: str | None) -> str:
    """Return the number by which people know a marker. An old one that another marker has is shown as old."""
    if old_number and old_number.isdecimal() and int(old_number) != number:
        return f"{number} (old {old_number})"
    return old_number or str(number)


class Marker(Revised):
    """Credit given to a patron, in chips. What is still owed is in the `markers` account that it holds."""

    entry_kinds = (EntryKind.MARKER_ISSUED,)
    sealed = ("number", "patron_id", "position_id", "amount_minor")
    sealed_if_set = (*Revised.sealed_if_set, "old_number", "old_key", "patron_corrected")

    number = models.BigIntegerField()
    # For one that was brought in: its number in the old system, as written and in the form that is compared.
    old_number = models.CharField(max_length=32, blank=True, default="", db_default="")
    old_key = models.TextField(blank=True, default="", db_default="")
    patron = models.ForeignKey(Patron, models.PROTECT, related_name="markers")
    # None at a rated table, which needs no seats, and for a marker brought in as an opening balance.
    position = models.ForeignKey(Position, models.PROTECT, null=True, related_name="markers")
    amount_minor = models.BigIntegerField()
    # A correction named its patron, so it no longer follows its seat to another.
    patron_corrected = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["number", "revision"], name="one_marker_per_number")]
        indexes = [models.Index(fields=["old_key"], name="marker_by_old_number")]

    @property
    def label(self) -> str:
        return marker_label(self.number, self.old_number)

    @property
    def is_brought_in(self) -> bool:
        return self.entry.period is None


class CageMeans(models.TextChoices):
    """How money changes hands at the cage."""

    CASH = "cash", _("cash")
    CHIPS = "chips", _("chips")
    CHEQUE = "cheque", _("cheque")
    WIRE = "wire", _("wire transfer")


class MarkerPayment(Record):
    """A patron's payment towards their markers. Its transfers say which markers it went to."""

    class Means(models.TextChoices):
        CHIPS = "chips", _("in chips at the table")
        CASH = "cash", _("in cash at the table")
        CAGE = "cage", _("at the cage")

    entry_kinds = (EntryKind.MARKER_REPAID,)
    sealed = ("patron_id", "means", "amount_minor")
    sealed_if_set = ("cage_means", "marker_number", "patron_corrected")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="marker_payments")
    means = models.CharField(max_length=5, choices=Means)
    # Empty at a table, and where the cage was not asked.
    cage_means = models.CharField(max_length=6, choices=CageMeans, blank=True, default="")
    # The marker that it was for, if it named one.
    marker_number = models.BigIntegerField(null=True)
    # A correction named its patron, so it no longer follows a marker to another.
    patron_corrected = models.BooleanField(default=False, db_default=False)
    amount_minor = models.BigIntegerField()


class OpeningIou(Record):
    """Commission that no keyed bet accounts for: owed from before Pitbook, or left unpaid at a rated table."""

    entry_kinds = (EntryKind.OPENING_IOU, EntryKind.UNPAID_COMMISSION)
    sealed = ("patron_id", "amount_minor")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="+")
    amount_minor = models.BigIntegerField()


class DebtSettlement(Record):
    """Chips that moved at a table against one debt: into the tray, or out of it if negative."""

    entry_kinds = (EntryKind.DEBT_SETTLED,)
    sealed = ("account_id", "amount_minor")

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    amount_minor = models.BigIntegerField()


class WriteOff(Record):
    """A debt given up, or a change to such a write-off that follows from correcting the debt."""

    entry_kinds = (EntryKind.WRITTEN_OFF,)
    sealed = ("account_id", "amount_minor")
    sealed_if_set = ("of_all", "follows_correction")

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    amount_minor = models.BigIntegerField()
    # True if no amount was given, so that it covers whatever the debt turns out to have been.
    of_all = models.BooleanField(default=False)
    follows_correction = models.BooleanField(default=False)

    @property
    def is_change(self) -> bool:
        return self.follows_correction or self.amount_minor < 0
