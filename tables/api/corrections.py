"""Voids and corrections."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import DayField, IdField, MomentField, MoneyField
from casino.api.operations import Done, Routes
from casino.core.db.queries import first_or_404
from casino.staff.models import User
from casino.staff.roles import May
from tables import overview
from tables.api.approvals import or_wait
from tables.api.audit import Entry, full_entries
from tables.api.fields import (
    CardsField,
    ChipsField,
    MarkerField,
    PatronField,
    ReasonField,
    SeatField,
    WagerField,
    WinnerField,
)
from tables.api.hands import HIGHEST_HAND_NUMBER, NewBet, StoredHand, stored_hands
from tables.api.premium import TripTerms
from tables.api.shapes import Because, Debt, Seat, Whereabouts
from tables.corrections import entries, hands
from tables.corrections.base import Corrected
from tables.credit import debts
from tables.models import BuyIn, CageMeans, HandVoid, Rating
from tables.play import history
from tables.play.settlement import MOST_BETS_PER_HAND
from tables.transaction import TableTransaction

routes = Routes("Corrections")


class VoidHand(Because):
    chips = serializers.ChoiceField(
        HandVoid.Chips.choices,
        required=False,
        help_text="What became of the chips. By default put_right; required once the tray has been counted.",
    )
    pending = serializers.ListField(
        child=IdField(),
        default=list,
        max_length=MOST_BETS_PER_HAND,
        help_text="Positions whose chips have yet to move, whatever `chips` says of the rest.",
    )

    def validate_chips(self, value: str) -> HandVoid.Chips:
        return HandVoid.Chips(value)


class ChipsDue(Whereabouts):
    amount = MoneyField(help_text="Due to the patron; negative when due from them.")
    rolling = MoneyField(help_text="The part of `amount` that is rolling chips.")


class CorrectedHand(serializers.Serializer):
    voided = StoredHand()
    replacement = StoredHand(allow_null=True)
    chips = ChipsDue(many=True)
    debts = Debt(many=True, help_text="What is now open with those who bet on the hand.")
    seats = Seat(many=True)


def _corrected(tx: TableTransaction, corrected: hands.CorrectedHand) -> Done:
    ids = [settled.hand.pk for settled in (corrected.original, corrected.replacement) if settled]
    voided, *replacement = stored_hands(list(history.full_hands().filter(pk__in=ids).order_by("pk")))
    holders = [seated.holder for seated in corrected.chips_to_patrons]
    answer = {
        "voided": voided,
        "replacement": replacement[0] if replacement else None,
        "chips": [
            {"seated": seated, "amount": amount, "rolling": corrected.rolling_to_patrons[seated]}
            for seated, amount in corrected.chips_to_patrons.items()
            if amount or corrected.rolling_to_patrons[seated]
        ],
        "debts": debts.describe(debts.open_debts().filter(book=tx.table.pk, holder__in=holders)),
        "seats": overview.seat_views(tx.table, tx.seated_patrons.values()),
    }
    return Done(answer, corrected.void.pk)


@routes.post("hands/<id:id>/void", may=May.CORRECT, takes=VoidHand, answers=CorrectedHand)
def void_hand(user: User, id: int, **details: Any) -> Done:
    """Void a hand.

    It leaves every figure of play on its own gaming day. Commission already collected on it becomes a refund.
    """
    with entries.correcting(history.find_hand(id).pk, user) as book_tx:
        tx = cast(TableTransaction, book_tx)
        return _corrected(tx, hands.void_hand(tx, id, **details))


class HandChanges(Because):
    player_cards = CardsField(required=False)
    banker_cards = CardsField(required=False)
    bets = serializers.ListField(
        child=NewBet(),
        required=False,
        max_length=MOST_BETS_PER_HAND,
        help_text="All of the hand's bets, if any changes.",
    )
    winner = WinnerField(required=False, help_text="For a hand with no cards.")
    dealt_at = MomentField(required=False)
    override_reason = ReasonField(required=False)


class CorrectHand(VoidHand, HandChanges):
    pass


@routes.post("hands/<id:id>/correct", may=May.CORRECT, takes=CorrectHand, answers=CorrectedHand)
def correct_hand(user: User, id: int, **details: Any) -> Done:
    """Correct a hand's cards, bets or time.

    The hand is voided and stored again, with a new id, under its own number.
    """
    with entries.correcting(history.find_hand(id).pk, user) as book_tx:
        tx = cast(TableTransaction, book_tx)
        return _corrected(tx, hands.correct_hand(tx, id, **details))


class VoidedBuyIn(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    amount = MoneyField(source="amount_minor")


@routes.post("buy-ins/<id:id>/void", may=May.CORRECT, takes=Because, answers=VoidedBuyIn)
def void_buy_in(user: User, id: int, *, reason: str) -> Done:
    """Void a buy-in that was keyed in error."""
    buy_in = first_or_404(BuyIn.objects.filter(pk=id), "unknown_buy_in", "There is no buy-in {id}.", id=id)
    return Done(buy_in, entries.void_entry(id, user, reason=reason).entries[0].pk)


class CorrectedEntry(serializers.Serializer):
    void = Entry(allow_null=True, help_text="Null where the record keeps its id and is amended.")
    replacement = Entry(allow_null=True)
    entries = Entry(many=True, help_text="All that was posted, with each count or payment that had to be restated.")


def _corrected_entry(corrected: Corrected) -> Done:
    full = full_entries().in_bulk([entry.pk for entry in corrected.entries])
    void, replacement = (entry and full[entry.pk] for entry in (corrected.void, corrected.replacement))
    answer = {"void": void, "replacement": replacement, "entries": [full[entry.pk] for entry in corrected.entries]}
    return Done(answer, corrected.entries[0].pk)


class VoidEntry(Because):
    chips = serializers.ChoiceField(
        HandVoid.Chips.choices, required=False, help_text="For a hand: what became of them. By default record_wrong."
    )
    pending = serializers.ListField(
        child=IdField(), required=False, max_length=MOST_BETS_PER_HAND, help_text="For a hand, as on its own route."
    )


@routes.post("entries/<id:id>/void", may=May.CORRECT, takes=VoidEntry, answers=CorrectedEntry, may_wait=True)
@or_wait
def void_entry(user: User, id: int, **details: Any) -> Done:
    """Void any entry of play, chips, cash or credit.

    It is refused, with their ids, if later entries depend on it. Voiding a void puts back what it voided.
    """
    return _corrected_entry(entries.void_entry(id, user, **details))


@extend_schema_field(
    {
        "oneOf": [
            {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}},
            {"type": "string", "enum": HandVoid.Chips.values},
        ]
    }
)
class ChipsOrWhatBecameOfThem(ChipsField):
    def to_internal_value(self, data: Any) -> Any:
        return HandVoid.Chips(data) if data in HandVoid.Chips.values else super().to_internal_value(data)


class CorrectEntry(HandChanges, TripTerms):
    chips = ChipsOrWhatBecameOfThem(required=False, help_text="A count's or slip's chips, or what became of a hand's.")
    rolling_chips = ChipsField(required=False)
    pending = serializers.ListField(child=IdField(), required=False, max_length=MOST_BETS_PER_HAND)
    occurred_at = MomentField(required=False, help_text="For any entry but a hand.")
    amount = MoneyField(source="amount_minor", required=False, allow_zero=True)
    patron = PatronField(required=False, allow_null=True, help_text="Null for an unknown patron, except on a debt.")
    seat = SeatField(required=False)
    position = IdField(required=False)
    counted = MoneyField(source="counted_minor", required=False, allow_zero=True)
    box = IdField(required=False)
    received = serializers.BooleanField(required=False, help_text="An issued slip's chips moved, with no receipt.")
    means = serializers.ChoiceField(CageMeans.values, required=False)
    marker = MarkerField(required=False, allow_null=True)
    drop = MoneyField(source="drop_minor", required=False, allow_zero=True, help_text="Of a day that was brought in.")
    win = MoneyField(source="win_minor", required=False, allow_zero=True, allow_negative=True)
    actual_win = MoneyField(
        source="actual_win_minor", required=False, allow_null=True, allow_zero=True, allow_negative=True
    )
    since = DayField(required=False)
    note = ReasonField(required=False, allow_blank=True)
    chips_in = MoneyField(source="chips_in_minor", required=False, allow_null=True, allow_zero=True)
    chips_out = MoneyField(source="chips_out_minor", required=False, allow_null=True, allow_zero=True)
    started_at = MomentField(required=False)
    ended_at = MomentField(required=False, allow_null=True)
    average_bet = MoneyField(source="average_bet_minor", required=False, help_text="Of the rating's whole visit.")
    on = serializers.ChoiceField(Rating.Side.values, source="side", required=False)
    side_bet = MoneyField(source="side_bet_minor", required=False, allow_zero=True)
    side_on = WagerField(source="side_wager", required=False)
    cash_in = MoneyField(source="cash_in_minor", required=False, allow_null=True, allow_zero=True)
    cards = CardsField(required=False)
    unseen = serializers.IntegerField(required=False, min_value=0, max_value=1000)
    hand = serializers.IntegerField(
        required=False, min_value=1, max_value=HIGHEST_HAND_NUMBER, help_text="In which the cut card showed."
    )


@routes.post("entries/<id:id>/correct", may=May.CORRECT, takes=CorrectEntry, answers=CorrectedEntry, may_wait=True)
@or_wait
def correct_entry(user: User, id: int, **details: Any) -> Done:
    """Correct any entry of play, chips, cash or credit.

    Send only what changes. Every figure comes out as if the entry had been right the first time.
    """
    return _corrected_entry(entries.correct_entry(id, user, **details))
