"""The held requests that change a stored hand: bets that missed a device's hand, and a result that was wrong."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from rest_framework import serializers

from casino.api.fields import IdField
from casino.api.operations import Done, EmptyBody, Operation
from casino.core.errors import WrongState
from casino.staff.models import User
from casino.staff.roles import May
from tables.api.fields import CardsField, WinnerField
from tables.api.hands import HIGHEST_HAND_NUMBER
from tables.api.seats import Timed
from tables.corrections import entries, hands
from tables.models import Hand, HandVoid, Table
from tables.play.hands import BetRequest
from tables.transaction import TableTransaction, find_table


def hand_named(table: Table, values: Mapping[str, Any]) -> Hand | None:
    """Return the standing hand that has a request's shoe and number."""
    found = Hand.objects.standing().filter(shoe__table=table, shoe__number=values.get("shoe", 0))
    return found.filter(number=values.get("number", 0)).first()


def _correct(hand: Hand, actor: User | None, reason: str, **changes: Any) -> int:
    """Correct a hand whose chips were right all along, and return its replacement's id."""
    with entries.correcting(hand.pk, actor) as tx:
        corrected = hands.correct_hand(
            cast(TableTransaction, tx), hand.pk, reason=reason, chips=HandVoid.Chips.RECORD_WRONG, **changes
        )
    assert corrected.replacement is not None
    return int(corrected.replacement.hand.pk)


def _require_no_bets(hand: Hand) -> None:
    if hand.bets.exists():
        raise WrongState("hand_exists", "Hand {number} has bets already; correct it on its page.", number=hand.number)


def add_bets(hand: Hand, actor: User | None, bets: Sequence[BetRequest], *, reason: str) -> int:
    """Put bets on a hand that was stored with none. The pit boss's reason also overrides any limit."""
    _require_no_bets(hand)
    return _correct(hand, actor, reason, bets=list(bets), override_reason=reason)


class WrongResult(Timed):
    shoe = IdField()
    number = serializers.IntegerField(min_value=1, max_value=HIGHEST_HAND_NUMBER)
    winner = WinnerField(required=False)
    player_cards = CardsField(required=False)
    banker_cards = CardsField(required=False)


def _put_right(user: User | None, code: str, *, reason: str, **values: Any) -> Done:
    """Give a hand with no bets its real winner or cards or, with neither, void it as never dealt."""
    hand = hand_named(find_table(code), values)
    if hand is None:
        raise WrongState("unknown_hand", "That shoe has no hand {number} in the books.", number=values["number"])
    _require_no_bets(hand)
    if changes := {name: values[name] for name in values.keys() & {"winner", "player_cards", "banker_cards"}}:
        return Done(None, _correct(hand, user, reason, **changes))
    with entries.correcting(hand.pk, user) as tx:
        voided = hands.void_hand(cast(TableTransaction, tx), hand.pk, reason=reason, chips=HandVoid.Chips.RECORD_WRONG)
    return Done(None, voided.void.pk)


# It has no route of its own, since a dealer can only hand it to the pit boss.
wrong_result = Operation(_put_right, May.CORRECT, WrongResult, EmptyBody, 200)
