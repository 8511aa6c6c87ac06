"""Entering a whole hand at a live table."""

from collections.abc import Sequence
from typing import NamedTuple

from casino.core.text import clean_reason
from tables.baccarat import Outcome
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.play.seats import stay_at
from tables.play.settlement import PlacedBet, SettledHand, settle_hand


class BetRequest(NamedTuple):
    seat: str
    wager: str
    stake_minor: int
    position: int | None = None


def place_bets(desk: Desk, bets: Sequence[BetRequest]) -> list[PlacedBet]:
    return [PlacedBet(stay_at(desk, b.seat, b.position, betting=True), b.wager, b.stake_minor) for b in bets]


def checked_override(desk: Desk, reason: str | None) -> str:
    """A pit boss's reason for recording bets outside the limits; empty if there is none."""
    if reason is None:
        return ""
    desk.require_pit_boss(to="record a bet outside the limits")
    return clean_reason(reason)


def deal_hand(
    desk: Desk, outcome: Outcome, bets: Sequence[BetRequest] = (), *, override_reason: str | None = None
) -> SettledHand:
    require_dealer(desk)
    shoe = desk.require_shoe()
    desk.require_between_hands()
    return settle_hand(
        desk,
        shoe,
        outcome,
        place_bets(desk, bets),
        number=shoe.next_number,
        override_reason=checked_override(desk, override_reason),
    )
