from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Account, Record
from tables.kinds import EntryKind
from tables.models.patrons import Patron, Position


class Marker(Record):
    """Credit given to a patron, in chips. What is still owed is in the `markers` account that it holds."""

    entry_kinds = (EntryKind.MARKER_ISSUED,)
    sealed = ("number", "patron_id", "position_id", "amount_minor")

    number = models.BigIntegerField(unique=True)
    patron = models.ForeignKey(Patron, models.PROTECT, related_name="markers")
    # None for a marker brought in as an opening balance.
    position = models.ForeignKey(Position, models.PROTECT, null=True, related_name="markers")
    amount_minor = models.BigIntegerField()


class MarkerPayment(Record):
    """The transfers say which markers it went to."""

    class Means(models.TextChoices):
        CHIPS = "chips", _("in chips at the table")
        CASH = "cash", _("in cash at the table")
        CAGE = "cage", _("at the cage")

    entry_kinds = (EntryKind.MARKER_REPAID,)
    sealed = ("patron_id", "means", "amount_minor")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="marker_payments")
    means = models.CharField(max_length=5, choices=Means)
    amount_minor = models.BigIntegerField()


class OpeningIou(Record):
    """Commission that a patron owed before the casino moved to Pitbook."""

    entry_kinds = (EntryKind.OPENING_IOU,)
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
    """A debt given up. A negative amount takes back a write-off whose cause was voided."""

    entry_kinds = (EntryKind.WRITTEN_OFF,)
    sealed = ("account_id", "amount_minor")

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    amount_minor = models.BigIntegerField()
