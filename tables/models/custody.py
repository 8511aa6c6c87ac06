"""The records of a table's chips and cash: counts of the tray, drop boxes, signatures and buy-ins."""

from django.db import models
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from ledger.models import Entry, Record
from tables.kinds import ChipSet, EntryKind, by_set
from tables.models.corrections import Countable, Revised
from tables.models.patrons import Patron, Position, person_of
from tables.models.setup import Table


class TrayCount(Revised):
    """A count of the tray. It covers every entry that comes before it in the order of events."""

    class Purpose(models.TextChoices):
        OPENER = "opener", _("opener")
        SHIFT = "shift", _("shift count")
        CLOSER = "closer", _("closer")

    entry_kinds = (EntryKind.TRAY_COUNTED,)
    sealed = ("table_id", "purpose", "box_id", "closes_box", "chips", "total_minor", "expected_minor")
    sealed_if_set = (*Revised.sealed_if_set, "rolling_chips", "rolling_minor", "rolling_expected_minor")

    table = models.ForeignKey(Table, models.PROTECT, related_name="tray_counts")
    purpose = models.CharField(max_length=8, choices=Purpose)
    # The box that was on the table. An opener has none.
    box = models.ForeignKey("Box", models.PROTECT, null=True, related_name="tray_counts")
    closes_box = models.BooleanField(default=False)
    # [[denomination in minor units, how many], …], largest first.
    chips = models.JSONField()
    total_minor = models.BigIntegerField()
    # What the books said that the tray held. A table's first opener has none.
    expected_minor = models.BigIntegerField(null=True)
    # `chips` are the cash chips alone. These are the rolling chips, and their parts of the two amounts above.
    rolling_chips = models.JSONField(default=list)
    rolling_minor = models.BigIntegerField(default=0)
    rolling_expected_minor = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["box", "revision"], condition=models.Q(closes_box=True), name="box_closes_once"
            )
        ]
        indexes = [models.Index(fields=["table", "entry"], condition=models.Q(purpose="opener"), name="table_openers")]

    @property
    def difference_minor(self) -> int:
        return 0 if self.expected_minor is None else self.total_minor - self.expected_minor

    @property
    def rolling_difference_minor(self) -> int:
        return 0 if self.expected_minor is None else self.rolling_minor - self.rolling_expected_minor

    @property
    def found(self) -> dict[ChipSet, int]:
        """What it found of each set of chips."""
        return by_set(self.total_minor, self.rolling_minor)

    @property
    def beyond_the_books(self) -> dict[ChipSet, int]:
        """What it found of each set beyond what was expected. For a table's first opener, that is everything."""
        return by_set(self.total_minor - (self.expected_minor or 0), self.rolling_minor - self.rolling_expected_minor)


class Box(Revised):
    """A drop box's time on a table, from one count of the tray to another. It is the ledger's `period`."""

    class Tracking(models.TextChoices):
        KEYED = "", _("every bet is keyed")
        RATED = "ratings", _("rated")
        # These two are for a box that should have had its bets keyed, and has none.
        UNKEYED = "unkeyed", _("taken as rated, until a pit boss says")
        NO_PLAY = "no_play", _("nobody played")

    entry_kinds = (EntryKind.BOX_OPENED,)
    sealed = ("table_id", "number", "day", "shift", "opener_id")
    sealed_if_set = ("revision", "tracking")
    changeable = ("awaits_count", "day", "shift", "tracking")

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="boxes")
    number = models.BigIntegerField()
    # The gaming day and shift to which its counts belong. Only an amendment changes them.
    day = models.DateField(db_index=True)
    shift = models.CharField(max_length=16)
    # The count at which the box went on, as first entered. A correction of that count does not change this.
    opener = models.OneToOneField(TrayCount, models.PROTECT, related_name="opened_box")
    awaits_count = models.BooleanField(default=False)
    tracking = models.CharField(max_length=8, choices=Tracking, blank=True, default="")

    class Meta:
        verbose_name_plural = "boxes"
        constraints = [models.UniqueConstraint(fields=["table", "number", "revision"], name="one_box_per_number")]
        indexes = [models.Index(fields=["day"], condition=models.Q(awaits_count=True), name="box_awaiting_count")]

    @property
    def is_rated(self) -> bool:
        """Whether its win is known only from its counts."""
        return self.tracking in RATED_TRACKING


RATED_TRACKING = (Box.Tracking.RATED, Box.Tracking.UNKEYED)


class BoxCount(Revised):
    """The count room's figure for a box. The highest `attempt` stands, and the earlier ones are kept."""

    entry_kinds = (EntryKind.BOX_COUNTED,)
    sealed = ("box_id", "attempt", "counted_minor")

    box = models.ForeignKey(Box, models.PROTECT, db_index=False, related_name="counts")
    attempt = models.PositiveSmallIntegerField()
    counted_minor = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["box", "attempt", "revision"], name="one_count_per_attempt")]


class Signature(Record):
    """A second person's signature on a count of a tray or a box. The signer is the entry's actor."""

    entry_kinds = (EntryKind.COUNT_SIGNED,)
    sealed = ("count_id",)

    count = models.OneToOneField(Entry, models.PROTECT, related_name="signature")


class BuyIn(Countable):
    """A patron's purchase of chips from the tray, with cash that goes into the box."""

    entry_kinds = (EntryKind.BUY_IN,)
    sealed = ("position_id", "amount_minor")
    sealed_if_set = ("counted_by_id", "patron_id", "rating_id")

    # A rated table needs no seats. A buy-in there has no position, and names its own patron if they are known.
    position = models.ForeignKey(Position, models.PROTECT, null=True, related_name="buy_ins")
    patron = models.ForeignKey(Patron, models.PROTECT, null=True, related_name="buy_ins")
    # The rating whose cash in this books.
    rating = models.ForeignKey("Rating", models.PROTECT, null=True, related_name="buy_ins")
    amount_minor = models.BigIntegerField()


def buyer() -> Coalesce:
    """Return the id of a buy-in's patron as a query expression, with or without a seat."""
    return Coalesce("position__patron", "patron")


def buying_person() -> Coalesce:
    """Return the id of the main card of a buy-in's patron as a query expression."""
    return Coalesce(person_of("position__patron"), person_of())


class BuyInVoid(Record):
    """The reversal of a buy-in."""

    entry_kinds = (EntryKind.BUY_IN_VOIDED,)
    sealed = ("buy_in_id",)

    buy_in = models.OneToOneField(BuyIn, models.PROTECT, related_name="void")
