"""The records of play: shoes, hands and bets."""

from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded
from ledger.models import Record
from tables import baccarat
from tables.kinds import ChipSet, EntryKind
from tables.models.corrections import Amended, Revised
from tables.models.patrons import Position
from tables.models.setup import Rules, Table


class Shoe(Amended):
    """One shoe at a table. It keeps the rules that it started with."""

    entry_kinds = (EntryKind.SHOE_STARTED,)
    sealed = ("table_id", "number", "rules_id", "imported", "label", "first_day", "counts_cards")
    changeable = ("last_hand", "first_holder", "corrected_time")

    table = models.ForeignKey(Table, models.PROTECT, db_index=False, related_name="shoes")
    number = models.BigIntegerField()
    rules = models.ForeignKey(Rules, models.PROTECT, db_index=False, related_name="+")
    imported = models.BooleanField(default=False)
    # What a hand log calls it. With the table and first day, this is how a later import knows it.
    label = models.CharField(max_length=80, blank=True)
    first_day = models.DateField()
    # False for the hands of a log that does not say where its shoes end.
    counts_cards = models.BooleanField(default=True)
    # The number of its last hand, which is set when the cut card shows.
    last_hand = models.BigIntegerField(null=True)
    # At a full table, the seat that held the shoe as it began, from which the holder can be worked out again.
    first_holder = models.CharField(max_length=16, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "number"], name="one_shoe_per_number")]
        indexes = [
            models.Index(fields=["table", "first_day"], name="shoe_by_day"),
            models.Index(fields=["first_day"], name="latest_shoes"),
        ]


class ShoeEnd(Revised):
    """The end of a shoe."""

    entry_kinds = (EntryKind.SHOE_ENDED,)
    sealed = ("shoe_id",)

    shoe = models.ForeignKey(Shoe, models.PROTECT, db_index=False, related_name="ends")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shoe", "revision"], name="shoe_ends_once")]


class Discard(Record):
    """Cards that left the shoe and settled nothing."""

    class Cause(models.TextChoices):
        BURN = "burn", _("burn")
        EXPOSED = "exposed", _("exposed card")
        MISDEAL = "misdeal", _("misdeal")

    entry_kinds = (EntryKind.CARDS_DISCARDED,)
    sealed = ("shoe_id", "cause", "cards", "unseen")

    shoe = models.ForeignKey(Shoe, models.PROTECT, related_name="discards")
    cause = models.CharField(max_length=8, choices=Cause)
    cards = models.TextField(blank=True)
    # How many more went face down.
    unseen = models.PositiveSmallIntegerField(default=0)


class Hand(Record):
    """A settled hand. Its bets are sealed with it, as its lines."""

    entry_kinds = (EntryKind.HAND,)
    sealed = ("shoe_id", "number", "revision", "player_cards", "banker_cards", "winner", "late", "counted_by_id")
    # By an `Amendment`, when a log with no hand numbers turns out to have had another hand before this one.
    changeable = ("number",)

    shoe = models.ForeignKey(Shoe, models.PROTECT, db_index=False, related_name="hands")
    number = models.BigIntegerField()
    # A corrected hand is voided, and stored again under the same number with the next revision.
    revision = models.PositiveSmallIntegerField(default=0)
    # Both are empty for an imported hand of which only the winner is known.
    player_cards = models.CharField(max_length=8, blank=True)
    banker_cards = models.CharField(max_length=8, blank=True)
    winner = models.CharField(max_length=6)
    late = models.BooleanField(default=False)
    # A count of the tray that was taken after the hand was dealt, but before it was recorded.
    counted_by = models.ForeignKey("TrayCount", models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shoe", "number", "revision"], name="one_hand_per_number")]

    @property
    def outcome(self) -> baccarat.Outcome:
        return outcome_from(self.player_cards, self.banker_cards, self.winner)


def outcome_from(player_cards: str, banker_cards: str, winner: str) -> baccarat.Outcome:
    """Replay a stored hand. The winner is read only when there are no cards."""
    if not player_cards and not banker_cards:
        return baccarat.Outcome.without_cards(baccarat.parse_winner(winner))
    return baccarat.replay(baccarat.parse_cards(player_cards), baccarat.parse_cards(banker_cards))


class HandVoid(Record):
    """The reversal of a hand. Its entry has the hand's gaming day, and the pit boss's reason."""

    class Chips(models.TextChoices):
        PUT_RIGHT = "put_right", _("They were put right at the table just now")
        RECORD_WRONG = "record_wrong", _("They were right all along; only the record was wrong")
        PENDING = "pending", _("They have still to come back from the patrons, or to go to them")

    entry_kinds = (EntryKind.HAND_VOIDED,)
    sealed = ("hand_id", "chips")

    # Filter by `void__hand=None`. With `void=None` PostgreSQL expects almost no hands, and so reads them all.
    hand = models.OneToOneField(Hand, models.PROTECT, related_name="void")
    chips = models.CharField(max_length=12, choices=Chips)


class BetRow(NamedTuple):
    """A bet as it is written and sealed. The order of `PLAIN_BET_FIELDS` is part of hash version 1."""

    hand_id: int
    position_id: int
    wager: str
    stake_minor: int
    result: str
    net_minor: int
    commission_minor: int
    outside_limits: bool
    chip_set: str = ChipSet.CASH.value
    coupon_minor: int = 0
    coupon_net_minor: int = 0
    coupon_commission_minor: int = 0

    @property
    def is_rolling(self) -> bool:
        return self.chip_set == ChipSet.ROLLING

    @property
    def whole_commission_minor(self) -> int:
        """What the patron is charged, on the stake and the coupon together."""
        return self.commission_minor + self.coupon_commission_minor

    def sealed(self) -> tuple[Any, ...]:
        """Return the line that its hand seals. A field with a default is sealed by name, and only if it is set."""
        plain = self[:_PLAIN]
        if self[_PLAIN:] == _UNSET:
            return plain
        later = zip(self._field_defaults.items(), self[_PLAIN:], strict=True)
        return (*plain, {name: value for (name, default), value in later if value != default})


_UNSET = tuple(BetRow._field_defaults.values())
_PLAIN = len(BetRow._fields) - len(_UNSET)
PLAIN_BET_FIELDS = BetRow._fields[:_PLAIN]
# Matches the bets that were made with rolling chips or a coupon.
PREMIUM_BETS = models.Q(chip_set=ChipSet.ROLLING.value) | models.Q(coupon_minor__gt=0)


class Bet(Guarded):
    """One settled bet. A hand's bets, in id order, are in the order in which they were sent."""

    hand = models.ForeignKey(Hand, models.PROTECT, related_name="bets")
    position = models.ForeignKey(Position, models.PROTECT, related_name="bets")
    wager = models.CharField(max_length=24)
    stake_minor = models.BigIntegerField()
    result = models.CharField(max_length=4)
    # Positive when the house pays; before commission.
    net_minor = models.BigIntegerField()
    commission_minor = models.BigIntegerField()
    outside_limits = models.BooleanField(default=False)
    # The stake's chips. Winnings are always paid in cash chips.
    chip_set = models.CharField(max_length=7, default=ChipSet.CASH.value, db_default=ChipSet.CASH.value)
    # A coupon's face, what it won and the commission on that. The three amounts above leave all of these out.
    coupon_minor = models.BigIntegerField(default=0, db_default=0)
    coupon_net_minor = models.BigIntegerField(default=0, db_default=0)
    coupon_commission_minor = models.BigIntegerField(default=0, db_default=0)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(stake_minor__gt=0, commission_minor__gte=0)
                | models.Q(stake_minor=0, commission_minor=0, coupon_minor__gt=0),
                name="bet_has_a_stake",
            )
        ]
        indexes = [models.Index(fields=["hand"], condition=PREMIUM_BETS, name="premium_bets")]


class HandInProgress(models.Model):
    """A hand being entered card by card. It moves no money until it settles and becomes a `Hand`."""

    table = models.OneToOneField(Table, models.PROTECT, primary_key=True, related_name="hand_in_progress")
    # [[position id, wager, stake, chip set, coupon], …], in minor units. The last two may be left off.
    bets = models.JSONField()
    cards = models.CharField(max_length=20, blank=True)
    # The pit boss's reason, when a locked bet is outside the limits.
    override_reason = models.TextField(blank=True)
    locked_at = models.DateTimeField()
