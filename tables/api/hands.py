"""Hands, whole or card by card."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, IdField, MomentField, MoneyField, Paging, PlainObjects, newest_first
from casino.api.operations import Done, Routes
from casino.core.errors import Forbidden, WrongState
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May
from tables import baccarat, models, overview
from tables.api.fields import CardField, CardsField, ReasonField, SeatField, ShoeHolderField, WagerField, WinnerField
from tables.api.shapes import LowChipsWarning, Seat, Whereabouts
from tables.api.tables import TableState, table_state
from tables.dealer_scope import sees_table
from tables.kinds import ChipSet
from tables.models import HandInProgress, Table
from tables.play import hands, history, shoe_holder, steps
from tables.play.settlement import MOST_BETS_PER_HAND, PlacedBet, SettledHand
from tables.transaction import TableTransaction, find_table, table_transaction

routes = Routes("Hands")

HIGHEST_HAND_NUMBER = 1000
_CHIP_SETS = list(map(str, ChipSet))


class NewBet(Body):
    seat = SeatField()
    on = WagerField(source="wager")
    amount = MoneyField(source="stake_minor", allow_zero=True, help_text="In chips. It can be 0 only with a coupon.")
    position = IdField(required=False, help_text="Picks out a patron who stands behind the seat, or has left it.")
    chip_set = serializers.ChoiceField(_CHIP_SETS, required=False, help_text="By default, cash.")
    coupon = MoneyField(source="coupon_minor", required=False, allow_zero=True, help_text="Its face value.")

    def validate(self, attrs: dict[str, Any]) -> hands.BetRequest:
        bet = hands.BetRequest(**attrs)
        currency().check(bet.stake_minor, allow_zero=bool(bet.coupon_minor))
        return bet

    def to_representation(self, bet: hands.BetRequest) -> dict[str, Any]:
        """Leave out a chip set or coupon that says nothing, so that an ordinary bet has one form."""
        body: dict[str, Any] = super().to_representation(bet)
        unset = {"chip_set": bet.chip_set == ChipSet.CASH, "coupon": not bet.coupon_minor}
        return {name: value for name, value in body.items() if not unset.get(name)}


class Bets(Body):
    bets = serializers.ListField(child=NewBet(), default=list, max_length=MOST_BETS_PER_HAND)
    override_reason = ReasonField(required=False, help_text="A pit boss's reason for breaking a limit or the cut card.")


class WholeHand(Bets):
    player_cards = CardsField(required=False)
    banker_cards = CardsField(required=False)
    winner = WinnerField(required=False, help_text="In place of the cards. With them, it must agree.")
    cut_card = serializers.BooleanField(default=False, help_text="The cut card showed in this hand.")
    cut_card_first = serializers.BooleanField(required=False, help_text="It came before this hand's first card.")
    shoe = IdField(required=False, help_text="A late hand must carry shoe, number, dealt_at and each bet's position.")
    number = serializers.IntegerField(required=False, min_value=1, max_value=HIGHEST_HAND_NUMBER)
    dealt_at = MomentField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        missing = [name for name in ("player_cards", "banker_cards") if name not in attrs]
        if missing and (len(missing) == 1 or "winner" not in attrs):
            raise serializers.ValidationError(dict.fromkeys(missing, "This field is required."))
        return attrs


class SettledBet(Whereabouts):
    on = serializers.CharField(source="row.wager")
    amount = MoneyField(source="row.stake_minor")
    chip_set = serializers.ChoiceField(_CHIP_SETS, source="row.chip_set")
    coupon = MoneyField(source="row.coupon_minor")
    result = serializers.ChoiceField([result.value for result in baccarat.Result], source="row.result")
    payout = MoneyField(source="payout_minor", help_text="The cash chips handed over for the stake and any coupon.")
    commission = MoneyField(source="row.whole_commission_minor")


class Hand(serializers.Serializer):
    id = serializers.IntegerField(source="settled.hand.pk")
    shoe = serializers.IntegerField(source="settled.hand.shoe.number")
    number = serializers.IntegerField(source="settled.hand.number")
    gaming_day = DayField(source="settled.stamp.gaming_day")
    dealt_at = MomentField(source="settled.stamp.occurred_at")
    player_cards = CardsField(source="settled.outcome.player_cards")
    banker_cards = CardsField(source="settled.outcome.banker_cards")
    winner = serializers.ChoiceField([winner.value for winner in baccarat.Winner], source="settled.hand.winner")
    player_total = serializers.IntegerField(source="settled.outcome.ending.player_total", allow_null=True)
    banker_total = serializers.IntegerField(source="settled.outcome.ending.banker_total", allow_null=True)
    call = serializers.CharField(source="settled.outcome.call")
    bets = PlainObjects(child=SettledBet(), source="settled.bets", help_text="In the order sent.")


class DealtHand(Hand):
    seats = PlainObjects(child=Seat())
    warnings = LowChipsWarning(many=True)
    hands_left = serializers.IntegerField(allow_null=True, help_text="Null until the cut card shows.")
    shoe_holder = ShoeHolderField()
    player_cards_to = SeatField(allow_null=True, help_text="At a full table, the largest Player bettor.")


def _at_full_table(table: Table, bets: Iterable[PlacedBet]) -> dict[str, Any]:
    on_player = [(bet.seated.seat, bet.seated.position_id, bet.stake_minor) for bet in bets if bet.wager == "player"]
    return {"shoe_holder": table.shoe_holder, "player_cards_to": shoe_holder.player_cards_go_to(table, on_player)}


def dealt_hand(tx: TableTransaction, settled: SettledHand) -> dict[str, Any]:
    if tx.by_device:
        settled = settled._replace(bets=[], chips_before={})
    # A dealer who has been relieved can still send a late hand.
    is_seen = tx.actor is None or sees_table(tx.actor, tx.table)
    # An ordinary hand is spared the query for rolling chips.
    with_rolls = any(bet.row.is_rolling for bet in settled.bets)
    seats = overview.seat_views(tx.table, tx.seated_patrons.values(), with_rolls=with_rolls) if is_seen else []
    return {
        "settled": settled,
        "seats": seats,
        "warnings": overview.warnings_after(seats, settled),
        "hands_left": tx.shoe.hands_left if tx.shoe else None,
    } | _at_full_table(tx.table, settled.placed)


@routes.post("tables/<str:code>/hands", may=May.SEND_PLAY, takes=WholeHand, answers=DealtHand, status=201)
def deal_hand(
    user: User,
    code: str,
    *,
    player_cards: tuple[baccarat.Card, ...] = (),
    banker_cards: tuple[baccarat.Card, ...] = (),
    winner: baccarat.Winner | None = None,
    **details: Any,
) -> Done:
    """Enter a whole hand, and settle its bets.

    A device sends no bets. Its hand settles any that the dealer has locked, which its answer does not show.
    """
    with table_transaction(code, user, savepoint=False) as tx:
        settled = steps.deal_whole_hand(tx, hands.outcome_of(player_cards, banker_cards, winner), **details)
        return Done(dealt_hand(tx, settled), settled.hand.pk)


class VoidOfHand(serializers.Serializer):
    at = MomentField(source="occurred_at")
    by = serializers.CharField(source="entry.actor", allow_null=True)
    reason = serializers.CharField(source="entry.memo")
    chips = serializers.CharField()


class StoredHand(Hand):
    table = serializers.CharField(source="settled.hand.shoe.table.code")
    dealer = serializers.CharField(source="settled.hand.entry.custodian", allow_null=True)
    rule = serializers.CharField(help_text="The drawing rules that applied, in words.")
    late = serializers.BooleanField(source="settled.hand.late")
    revision = serializers.IntegerField(source="settled.hand.revision", help_text="How often it has been corrected.")
    override_reason = serializers.CharField(source="settled.hand.entry.memo")
    void = VoidOfHand(allow_null=True)


def stored_hands(found: Sequence[models.Hand]) -> list[dict[str, Any]]:
    voids = models.HandVoid.objects.filter(hand__in=found).select_related("entry__actor").in_bulk(field_name="hand_id")
    return [
        {"settled": settled, "rule": baccarat.explain(settled.outcome), "void": voids.get(settled.hand.pk)}
        for settled in history.as_settled(found)
    ]


@routes.get("hands/<id:id>", may=May.SEE_PLAY, answers=StoredHand)
def get_hand(user: User, id: int) -> dict[str, Any]:
    """A hand, with its bets and the rule applied.

    A dealer reads the hands of their table, and those that they dealt.
    """
    hand = history.find_hand(id)
    if not sees_table(user, hand.shoe.table) and hand.entry.custodian_id != user.pk:
        raise Forbidden("not_your_table", "A dealer reads only the hands of their table, and those that they dealt.")
    return stored_hands([hand])[0]


class HandList(serializers.Serializer):
    hands = StoredHand(many=True, help_text="Newest first, voided ones included.")


@routes.get("tables/<str:code>/shoes/<id:number>/hands", may=May.SEE_PLAY, takes=Paging, answers=HandList)
def list_hands(user: User, code: str, number: int, *, limit: int, before: int | None = None) -> dict[str, Any]:
    """A shoe's hands.

    At a table that is not theirs, a dealer gets only those that they dealt.
    """
    table = find_table(code)
    shoe = history.find_shoe(table, number)
    found = history.listed(history.full_hands().filter(shoe=shoe))
    found = found if sees_table(user, table) else found.filter(entry__custodian=user)
    if not shoe.imported:
        return {"hands": stored_hands(newest_first(found, limit=limit, before=before))}
    # A longer copy of a log can add a hand before those that are stored, so ids do not give the order.
    in_order = list(found.order_by("-number", "-revision"))
    start = (
        next((place + 1 for place, hand in enumerate(in_order) if hand.pk == before), len(in_order)) if before else 0
    )
    return {"hands": stored_hands(in_order[start : start + limit])}


class LockedBet(Whereabouts):
    on = serializers.CharField(source="wager")
    amount = MoneyField(source="stake_minor")
    chip_set = serializers.ChoiceField(_CHIP_SETS)
    coupon = MoneyField(source="coupon_minor")


class Step(serializers.Serializer):
    call = serializers.CharField(help_text='What the dealer says: "Player draws", "Banker wins 7 to 5".')
    next_card = serializers.ChoiceField(["player", "banker"], source="progress.next_card", allow_null=True)
    player_cards = CardsField(source="progress.player_cards")
    banker_cards = CardsField(source="progress.banker_cards")
    player_total = serializers.IntegerField()
    banker_total = serializers.IntegerField()
    bets = LockedBet(many=True)
    warnings = LowChipsWarning(many=True)
    shoe_holder = ShoeHolderField()
    player_cards_to = SeatField(allow_null=True, help_text="At a full table, the largest Player bettor.")
    hand = DealtHand(allow_null=True, help_text="Set by the card that settles the hand.")


def _step_view(table: Table, progress: baccarat.Progress, bets: list[PlacedBet], **more: Any) -> dict[str, Any]:
    return (
        {
            "call": ". ".join(progress.calls),
            "progress": progress,
            "player_total": baccarat.total(progress.player_cards),
            "banker_total": baccarat.total(progress.banker_cards),
            "bets": bets,
            "warnings": [],
            "hand": None,
        }
        | _at_full_table(table, bets)
        | more
    )


class LockBets(Bets):
    shoe = IdField(required=False)
    occurred_at = MomentField(required=False, help_text="When the bets were locked; by default, now.")
    number = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=HIGHEST_HAND_NUMBER,
        help_text="With `shoe`, the hand that the bets are for. They are refused unless it is the next.",
    )


@routes.post("tables/<str:code>/deal/start", may=May.DEAL, takes=LockBets, answers=Step)
def lock_bets(
    user: User, code: str, *, shoe: int | None = None, occurred_at: datetime | None = None, **details: Any
) -> Done:
    """Lock the bets, to enter a hand card by card or to let a device settle them."""
    with table_transaction(code, user) as tx:
        step = steps.lock_bets(tx, shoe_number=shoe, locked_at=occurred_at, **details)
        warnings = overview.warnings_before(overview.seat_views(tx.table, tx.seated_patrons.values()), step.bets)
        return Done(_step_view(tx.table, step.progress, step.bets, warnings=warnings))


class NextCard(Body):
    card = CardField()
    place = serializers.IntegerField(required=False, help_text="Which card of the hand this should be, from 1.")


@routes.post("tables/<str:code>/deal/card", may=May.SEND_PLAY, takes=NextCard, answers=Step)
def deal_card(user: User, code: str, *, card: baccarat.Card, place: int | None = None) -> Done:
    """Enter the next card, and hear what comes next.

    The last card settles the hand. If no bets are locked, a device's first card begins a hand that has none.
    """
    with table_transaction(code, user) as tx:
        step = steps.deal_card(tx, card, place=place)
        hand = step.settled and dealt_hand(tx, step.settled)
        return Done(_step_view(tx.table, step.progress, [] if tx.by_device else step.bets, hand=hand), tx.last_entry_id)


@routes.post("tables/<str:code>/deal/undo", may=May.SEND_PLAY, answers=Step)
def take_back_card(user: User, code: str) -> Done:
    """Take back the last card of a hand that has not settled."""
    with table_transaction(code, user) as tx:
        step = steps.take_back_card(tx)
        return Done(_step_view(tx.table, step.progress, [] if tx.by_device else step.bets), tx.last_entry_id)


class CancelHand(Body):
    reason = ReasonField(required=False)


@routes.post("tables/<str:code>/deal/cancel", may=May.DEAL, takes=CancelHand, answers=TableState)
def cancel_hand(user: User, code: str, *, reason: str | None = None) -> Done:
    """Unlock the bets and forget the cards entered."""
    with table_transaction(code, user) as tx:
        steps.cancel_hand(tx, reason=reason)
    return Done(table_state(tx.table, user), tx.last_entry_id)


@routes.get("tables/<str:code>/deal", may=May.SEE_HAND_IN_PROGRESS, answers=Step)
def get_hand_in_progress(user: User, code: str) -> dict[str, Any]:
    """The hand being dealt, for a device that has lost its place."""
    table = find_table(code)
    hand = HandInProgress.objects.filter(table=table).first()
    if hand is None:
        raise WrongState("no_hand_in_progress", "No hand is being dealt.")
    progress = baccarat.progress(baccarat.parse_cards(hand.cards))
    if not sees_table(user, table):
        return _step_view(table, progress, [])
    seats = overview.seat_views(table)
    bets = steps.locked_bets(hand, {seat.seated.position_id: seat.seated for seat in seats})
    return _step_view(table, progress, bets, warnings=overview.warnings_before(seats, bets))
