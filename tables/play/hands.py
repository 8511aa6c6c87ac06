"""Entering a whole hand at a live table."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from casino.core.errors import WrongState
from casino.core.text import clean_reason
from casino.staff.roles import May
from tables.baccarat import Outcome
from tables.dealers import require_dealer
from tables.models import Shoe
from tables.play import shoe_holder
from tables.play.seats import patron_at_seat
from tables.play.settlement import PlacedBet, SettledHand, settle_hand
from tables.play.shoes import show_cut_card
from tables.state import ShoeState
from tables.transaction import TableTransaction


class BetRequest(NamedTuple):
    seat: str
    wager: str
    stake_minor: int
    position: int | None = None


def place_bets(tx: TableTransaction, bets: Sequence[BetRequest]) -> list[PlacedBet]:
    return [PlacedBet(patron_at_seat(tx, b.seat, b.position, betting=True), b.wager, b.stake_minor) for b in bets]


def checked_override(tx: TableTransaction, reason: str | None) -> str:
    """A pit boss's reason for bets outside the limits, or a hand after the last; empty if there is none."""
    if reason is None:
        return ""
    May.OVERRIDE_RULES.require(tx.actor)
    return clean_reason(reason)


def require_before_the_end(shoe: Shoe, number: int) -> None:
    if shoe.last_hand is not None and number > shoe.last_hand:
        raise WrongState(
            "shoe_finished",
            "Hand {last_hand} was this shoe's last; end the shoe. A pit boss can allow one more, or take back a cut "
            "card that did not show.",
            last_hand=shoe.last_hand,
        )


def shoe_for_next_hand(tx: TableTransaction, *, overridden: bool, number: int | None = None) -> ShoeState:
    shoe = tx.require_shoe()
    tx.require_between_hands()
    if not overridden:
        require_before_the_end(shoe.record, number or shoe.next_number)
    return shoe


def finish_hand(
    tx: TableTransaction,
    outcome: Outcome,
    bets: Sequence[PlacedBet],
    *,
    reason: str,
    number: int | None = None,
    dealt_at: datetime | None = None,
) -> SettledHand:
    """Settle the hand that has just been dealt from the shoe under way."""
    shoe, stamp = tx.require_shoe(), tx.stamp(at=dealt_at)
    settled = settle_hand(
        tx, shoe, outcome, bets, number=number or shoe.next_number, stamp=stamp, override_reason=reason
    )
    shoe_holder.after_hand(tx, outcome.winner)
    return settled


def deal_hand(
    tx: TableTransaction,
    outcome: Outcome,
    bets: Sequence[BetRequest] = (),
    *,
    number: int | None = None,
    dealt_at: datetime | None = None,
    cut_card: bool = False,
    override_reason: str | None = None,
) -> SettledHand:
    """The next hand of the shoe under way. `cut_card` says that the cut card showed in it."""
    require_dealer(tx)
    reason = checked_override(tx, override_reason)
    shoe_for_next_hand(tx, overridden=bool(reason), number=number)
    if cut_card:
        show_cut_card(tx, in_hand=number)
    return finish_hand(tx, outcome, place_bets(tx, bets), reason=reason, number=number, dealt_at=dealt_at)
