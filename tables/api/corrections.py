"""Voids and corrections."""

from contextlib import AbstractContextManager
from typing import Any

from rest_framework import serializers

from casino.staff.api.access import PIT_BOSSES
from casino.staff.api.fields import IdField, MoneyField
from casino.staff.api.operations import Done, Routes
from casino.staff.models import User
from tables import baccarat, debts, overview
from tables.api.fields import CardsField, ReasonField
from tables.api.hands import NewBet, StoredHand, stored_hands
from tables.api.shapes import Because, Debt, Seat, Whereabouts
from tables.corrections import buy_ins, hands
from tables.desk import Desk, desk_at
from tables.models import Hand, HandVoid
from tables.play import history
from tables.play.settlement import MOST_BETS_PER_HAND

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


class CorrectedHand(serializers.Serializer):
    voided = StoredHand()
    replacement = StoredHand(allow_null=True)
    chips = ChipsDue(many=True)
    debts = Debt(many=True, help_text="What is now open with those who bet on the hand.")
    seats = Seat(many=True)


def _corrected(desk: Desk, corrected: hands.Corrected) -> Done:
    desk.flush()
    ids = [settled.hand.pk for settled in (corrected.original, corrected.replacement) if settled]
    voided, *replacement = stored_hands(list(history.full_hands().filter(pk__in=ids).order_by("pk")))
    holders = [stay.holder for stay in corrected.chips_to_patrons]
    answer = {
        "voided": voided,
        "replacement": replacement[0] if replacement else None,
        "chips": [{"stay": stay, "amount": amount} for stay, amount in corrected.chips_to_patrons.items() if amount],
        "debts": debts.describe(debts.open_debts().filter(book=desk.table.pk, holder__in=holders)),
        "seats": overview.seat_views(desk.table, desk.stays.values()),
    }
    return Done(answer, corrected.void.pk)


def _desk_of(hand: Hand, user: User) -> AbstractContextManager[Desk]:
    return desk_at(hand.shoe.table, user, imported=hand.shoe.imported)


@routes.post("hands/<id:id>/void", roles=PIT_BOSSES, takes=VoidHand, answers=CorrectedHand)
def void_hand(user: User, id: int, **details: Any) -> Done:
    """Void a hand.

    It leaves every figure of play on its own gaming day. Commission already collected on it becomes a refund.
    """
    with _desk_of(history.find_hand(id), user) as desk:
        return _corrected(desk, hands.void_hand(desk, id, **details))


class CorrectHand(VoidHand):
    player_cards = CardsField(required=False)
    banker_cards = CardsField(required=False)
    bets = serializers.ListField(
        child=NewBet(),
        required=False,
        max_length=MOST_BETS_PER_HAND,
        help_text="All of the hand's bets, if any changes.",
    )
    override_reason = ReasonField(required=False)


@routes.post("hands/<id:id>/correct", roles=PIT_BOSSES, takes=CorrectHand, answers=CorrectedHand)
def correct_hand(user: User, id: int, **details: Any) -> Done:
    """Correct a hand's cards or bets.

    The hand is voided and stored again, with a new id, under its own number and time.
    """
    hand = history.find_hand(id)
    if "player_cards" in details or "banker_cards" in details:
        was = hand.outcome
        details["outcome"] = baccarat.replay(
            details.pop("player_cards", was.player_cards), details.pop("banker_cards", was.banker_cards)
        )
    with _desk_of(hand, user) as desk:
        return _corrected(desk, hands.correct_hand(desk, id, **details))


class VoidedBuyIn(serializers.Serializer):
    id = serializers.IntegerField(source="buy_in_id")
    amount = MoneyField(source="buy_in.amount_minor")


@routes.post("buy-ins/<id:id>/void", roles=PIT_BOSSES, takes=Because, answers=VoidedBuyIn)
def void_buy_in(user: User, id: int, *, reason: str) -> Done:
    """Void a buy-in that was keyed in error."""
    buy_in = buy_ins.find_buy_in(id)
    with desk_at(buy_in.position.table, user) as desk:
        void = buy_ins.void_buy_in(desk, buy_in, reason=reason)
        return Done(void, void.pk)
