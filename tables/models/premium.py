"""The records of premium play at the cage: front money, trips, their rolling chips and their settlements."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Record
from tables.kinds import EntryKind
from tables.models.corrections import Amended
from tables.models.debts import CageMeans
from tables.models.patrons import Patron


class FrontMoneySlip(Record):
    """Front money that a patron deposited, or withdrew if negative. A card's first slip holds its account."""

    # The means of an opening balance, for which no money changed hands.
    BROUGHT_IN = "prior"

    entry_kinds = (EntryKind.FRONT_MONEY_DEPOSITED, EntryKind.FRONT_MONEY_WITHDRAWN)
    sealed = ("patron_id", "means", "amount_minor")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="+")
    means = models.CharField(max_length=6, choices=[*CageMeans.choices, (BROUGHT_IN, _("brought in"))])
    amount_minor = models.BigIntegerField()


class Trip(Amended):
    """One patron's play on agreed terms, at any tables, from its opening until it is settled."""

    entry_kinds = (EntryKind.TRIP_OPENED,)
    sealed = ("patron_id", "rolling_rate", "rebate_tiers")
    changeable = ("patron", "rolling_rate", "rebate_tiers", "corrected_time")

    patron = models.ForeignKey(Patron, models.PROTECT, related_name="trips")
    # A trip has one of these two. Each rate is an exact fraction, as text.
    rolling_rate = models.CharField(max_length=40, blank=True)
    # [[loss in minor units, rate], …], smallest loss first.
    rebate_tiers = models.JSONField(default=list)


class Roll(Record):
    """Rolling chips that a patron bought for cash chips, or handed back if negative. The cage's total is unchanged."""

    entry_kinds = (EntryKind.CHIPS_ROLLED, EntryKind.CHIPS_RETURNED)
    sealed = ("trip_id", "amount_minor")

    trip = models.ForeignKey(Trip, models.PROTECT, related_name="rolls")
    amount_minor = models.BigIntegerField()


class TripSettlement(Record):
    """The end of a trip: its figures as they then stood, and what the cage paid on them. Wins are the house's."""

    entry_kinds = (EntryKind.TRIP_SETTLED,)
    sealed = (
        *("trip_id", "means", "turnover_minor", "basis", "theo_win_minor", "actual_win_minor", "is_agreed"),
        *("commission_minor", "rebate_minor"),
    )

    trip = models.ForeignKey(Trip, models.PROTECT, related_name="settlements")
    means = models.CharField(max_length=6, choices=CageMeans)
    turnover_minor = models.BigIntegerField()
    # `exact` if every bet was keyed, `rated` if none was, and `mixed` for some of each.
    basis = models.CharField(max_length=5)
    theo_win_minor = models.BigIntegerField(null=True)
    actual_win_minor = models.BigIntegerField(null=True)
    # Whether the actual win was agreed with the patron, for want of keyed bets.
    is_agreed = models.BooleanField(default=False)
    commission_minor = models.BigIntegerField()
    rebate_minor = models.BigIntegerField()

    @property
    def paid_minor(self) -> int:
        return self.commission_minor + self.rebate_minor
