"""Entering a whole hand, on time or late."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from casino.core.errors import AgainstRules, WrongState
from casino.core.text import clean_reason
from casino.staff.roles import May
from tables.baccarat import Card, Outcome, Winner, replay
from tables.custody.tracking import review_box
from tables.dealers import dealer_at, require_dealer
from tables.kinds import ChipSet
from tables.models import Departure, Hand, Position, Shoe, time_of
from tables.play import late, shoe_holder
from tables.play.history import find_shoe
from tables.play.seats import patron_at_seat, seat_label
from tables.play.settlement import PlacedBet, SettledHand, chips_gained_minor, settle_hand
from tables.play.shoes import post_cut_card, show_cut_card
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction


class BetRequest(NamedTuple):
    seat: str
    wager: str
    stake_minor: int
    position: int | None = None
    chip_set: str = ChipSet.CASH.value
    coupon_minor: int = 0

    @classmethod
    def of(cls, bet: PlacedBet) -> "BetRequest":
        return cls(bet.seated.seat, bet.wager, bet.stake_minor, bet.seated.position_id, bet.chip_set, bet.coupon_minor)

    def placed_by(self, seated: SeatedPatron) -> PlacedBet:
        # A coupon by itself has no chips, so it is of neither set.
        chip_set = str(self.chip_set if self.stake_minor else ChipSet.CASH)
        return PlacedBet(seated, self.wager, self.stake_minor, chip_set, self.coupon_minor)


def outcome_of(player_cards: Sequence[Card], banker_cards: Sequence[Card], winner: Winner | None) -> Outcome:
    """Return a hand as its cards give it or, if it has none, as its winner does."""
    if winner and not player_cards and not banker_cards:
        return Outcome.without_cards(winner)
    outcome = replay(player_cards, banker_cards)
    if winner not in (None, outcome.winner):
        raise AgainstRules("wrong_winner", "By these cards, the winner is {real}.", real=outcome.winner.value)
    return outcome


def deal_hand(
    tx: TableTransaction,
    outcome: Outcome,
    bets: Sequence[BetRequest] = (),
    *,
    shoe: int | None = None,
    number: int | None = None,
    dealt_at: datetime | None = None,
    cut_card: bool = False,
    cut_card_first: bool = False,
    override_reason: str | None = None,
    overridden_for: str = "",
) -> SettledHand:
    """Enter a whole hand: as the next one if nothing has happened since it was dealt, and otherwise as late.

    `cut_card` says that the cut card showed in it, and `cut_card_first` that it came before its first card.
    `overridden_for` is a reason that a pit boss gave earlier.
    """
    cut_card = cut_card or cut_card_first
    dealt_at = dealt_at and late.not_in_future(tx, dealt_at)
    record = None if shoe is None else find_shoe(tx.table, shoe)
    shoe_id = record.pk if record else tx.table.shoe_id
    if number is not None and Hand.objects.filter(shoe=shoe_id, number=number, void__hand=None).exists():
        raise WrongState("hand_exists", "That shoe already has a hand {number}.", number=number)
    if dealt_at and (dealt_from := record or (tx.shoe and tx.shoe.record)):
        late.require_within_shoe(tx, dealt_from, dealt_at)
    why = _why_late(tx, bets, shoe_id, number, dealt_at)
    if record and number and dealt_at and all(bet.position is not None for bet in bets):
        if why or dealer_at(tx.table, dealt_at) != tx.table.dealer_id:
            reason = checked_override(tx, override_reason) or overridden_for
            return _enter_late(
                tx, outcome, bets, record, number, dealt_at, reason, cut_card=cut_card, first=cut_card_first
            )
    elif why:
        raise AgainstRules(
            "late_hand_incomplete",
            "This hand is late: {why}. It must carry shoe, number and dealt_at, and each bet its position.",
            why=why,
        )
    require_dealer(tx)
    reason = checked_override(tx, override_reason) or overridden_for
    shoe_for_next_hand(tx, overridden=bool(reason), number=number)
    if cut_card:
        show_cut_card(tx, in_hand=number, first=cut_card_first)
    return finish_hand(tx, outcome, place_bets(tx, bets), reason=reason, number=number, dealt_at=dealt_at)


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


def place_bets(tx: TableTransaction, bets: Sequence[BetRequest]) -> list[PlacedBet]:
    return [bet.placed_by(patron_at_seat(tx, bet.seat, bet.position, betting=True)) for bet in bets]


def checked_override(tx: TableTransaction, reason: str | None) -> str:
    """Return a pit boss's reason for bets outside the limits or a hand after the last, or an empty string."""
    if reason is None:
        return ""
    May.OVERRIDE_RULES.require(tx.actor)
    return clean_reason(reason)


def shoe_for_next_hand(tx: TableTransaction, *, overridden: bool, number: int | None = None) -> ShoeState:
    shoe = tx.require_shoe()
    tx.require_between_hands()
    if not overridden:
        require_before_the_end(shoe.record, number or shoe.next_number)
    return shoe


def require_before_the_end(shoe: Shoe, number: int) -> None:
    if shoe.last_hand is not None and number > shoe.last_hand:
        raise WrongState(
            "shoe_finished",
            "Hand {last_hand} was this shoe's last; end the shoe. A pit boss can allow one more, or take back a cut "
            "card that did not show.",
            last_hand=shoe.last_hand,
        )


def _why_late(
    tx: TableTransaction, bets: Sequence[BetRequest], shoe_id: int | None, number: int | None, dealt_at: datetime | None
) -> str | None:
    """Say what has happened since a hand was dealt, or return None if it is simply the next hand."""
    if shoe_id != tx.table.shoe_id:
        return "its shoe has ended"
    if tx.shoe is None:
        return None
    if number is not None and number < max(tx.shoe.numbers - tx.shoe.free_numbers, default=0):
        return "a later hand has been entered"
    gone = [bet.position for bet in bets if bet.position is not None and bet.position not in tx.seated_patrons]
    if gone and Position.objects.filter(table=tx.table, pk__in=gone).exists():
        return "a patron who bet on it has left"
    if dealt_at is None:
        return None
    if dealt_at < tx.now - late.CLOCK_SLACK:
        return "it was dealt some time ago"
    if late.count_after(tx, tx.shoe.record, dealt_at):
        return "the tray has been counted since"
    # A seat that has changed hands since must not be charged on the strength of its number alone.
    seats = {bet.seat for bet in bets if bet.position is None}
    left = Departure.objects.filter(position__table=tx.table, position__seat__in=seats, pk__gt=tx.shoe.record.pk)
    since = left.alias(at=time_of()).filter(at__gt=dealt_at, at__lte=tx.now)
    return "a seat has changed hands since" if since.exists() else None


def _enter_late(
    tx: TableTransaction,
    outcome: Outcome,
    bets: Sequence[BetRequest],
    shoe: Shoe,
    number: int,
    dealt_at: datetime,
    reason: str,
    *,
    cut_card: bool,
    first: bool,
) -> SettledHand:
    dealer_id = dealer_at(tx.table, dealt_at)
    late.require_dealer_then(tx, dealt_at, dealer_id)
    if shoe.imported:
        raise AgainstRules(
            "shoe_imported", "Shoe {number} came from a hand log; import a longer log instead.", number=shoe.number
        )
    if not reason:
        require_before_the_end(shoe, number)
    count, stamp = late.count_after(tx, shoe, dealt_at), tx.stamp(at=dealt_at)
    stamp = stamp._replace(custodian_id=tx.custodian(dealer_id), period=count.box_id if count else stamp.period)
    if cut_card and shoe.last_hand is None:
        post_cut_card(tx, shoe, number, first=first, stamp=stamp)
    settled = settle_hand(
        tx,
        tx.reread(shoe),
        outcome,
        [bet.placed_by(patron_of_bet(tx, bet, dealt_at)) for bet in bets],
        number=number,
        stamp=stamp,
        chips=lambda seated: tx.tray,
        late=True,
        counted_by_id=count.pk if count else None,
        override_reason=reason,
    )
    for bet in settled.bets:
        if here := tx.present(bet.seated):
            here.gain_chips(chips_gained_minor(bet.row, shoe.rules.table_rules.commission_timing))
    if count and count.box:
        review_box(tx, count.box, f"Hand {number} of shoe {shoe.number} came late.")
    if shoe.pk == tx.table.shoe_id:
        shoe_holder.after_hand(tx, outcome.winner)
    shoe_holder.replay(tx, since=dealt_at)
    return settled


def patron_of_bet(tx: TableTransaction, bet: BetRequest, dealt_at: datetime) -> SeatedPatron:
    """Return the position that a bet names, which must have been at that seat when the hand was dealt."""
    seat = seat_label(tx, bet.seat, AgainstRules)
    positions = Position.objects.standing().filter(
        table=tx.table, pk=bet.position or 0, seat=seat, imported=tx.imported
    )
    if positions.alias(left_at=time_of("departure__")).filter(left_at__lt=dealt_at - late.CLOCK_SLACK).exists():
        raise AgainstRules(
            "position_not_here",
            "Position {position} had left seat {seat} before this hand.",
            position=bet.position,
            seat=seat,
        )
    for seated in SeatedPatron.load(positions):
        return tx.seated_patrons.get(seated.position_id, seated)
    raise AgainstRules(
        "position_not_here",
        "Position {position} was never at seat {seat} of {table}.",
        position=bet.position,
        seat=seat,
        table=tx.table,
    )
