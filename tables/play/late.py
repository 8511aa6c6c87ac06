"""Hands that say for themselves where they belong, as from a device that was offline."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from casino.core.errors import AgainstRules, WrongState
from tables.baccarat import Outcome
from tables.dealers import dealer_at, require_dealer
from tables.desk import Desk
from tables.kinds import AccountKind
from tables.models import Departure, Hand, Position, Shoe, ShoeEnd, TrayCount
from tables.play.hands import BetRequest, checked_override, deal_hand
from tables.play.history import find_shoe
from tables.play.seats import seat_label
from tables.play.settlement import PlacedBet, SettledHand, chips_gained_minor, settle_hand
from tables.play.shoes import show_cut_card
from tables.state import Stay

# How far a device's clock may be from the server's.
CLOCK_SLACK = timedelta(minutes=2)


def enter_hand(
    desk: Desk,
    outcome: Outcome,
    bets: Sequence[BetRequest] = (),
    *,
    shoe: int | None = None,
    number: int | None = None,
    dealt_at: datetime | None = None,
    cut_card: bool = False,
    override_reason: str | None = None,
) -> SettledHand:
    """Enter a whole hand: as the next one if nothing has happened since it was dealt, and otherwise as late."""
    desk.flush()
    if dealt_at and dealt_at > desk.now + CLOCK_SLACK:
        local = desk.days.local(dealt_at).isoformat()
        raise AgainstRules("dealt_in_future", f"{local} is in the future; check the device's clock.")
    dealt_at = dealt_at and min(dealt_at, desk.now)
    record = None if shoe is None else find_shoe(desk.table, shoe)
    shoe_id = record.pk if record else desk.table.shoe_id
    if number is not None and Hand.objects.filter(shoe=shoe_id, number=number).exists():
        raise WrongState("hand_exists", f"That shoe already has a hand {number}.")
    why = _why_late(desk, bets, shoe_id, number, dealt_at)
    if why is None:
        return deal_hand(
            desk, outcome, bets, number=number, dealt_at=dealt_at, cut_card=cut_card, override_reason=override_reason
        )
    if record is None or number is None or dealt_at is None or any(bet.position is None for bet in bets):
        raise AgainstRules(
            "late_hand_incomplete",
            f"This hand is late: {why}. It must carry shoe, number and dealt_at, and each bet its position.",
        )
    if cut_card and record.pk == desk.table.shoe_id:
        show_cut_card(desk, in_hand=number)
    return _enter_late(desk, outcome, bets, record, number, dealt_at, checked_override(desk, override_reason))


def _why_late(
    desk: Desk, bets: Sequence[BetRequest], shoe_id: int | None, number: int | None, dealt_at: datetime | None
) -> str | None:
    if shoe_id != desk.table.shoe_id:
        return "its shoe has ended"
    if desk.shoe is None:
        return None
    if number is not None and number < desk.shoe.next_number:
        return "a later hand has been entered"
    gone = [bet.position for bet in bets if bet.position is not None and bet.position not in desk.stays]
    if gone and Position.objects.filter(table=desk.table, pk__in=gone).exists():
        return "a patron who bet on it has left"
    if dealt_at is None:
        return None
    if dealt_at < desk.now - CLOCK_SLACK:
        return "it was dealt some time ago"
    if _count_after(desk.shoe.record, dealt_at):
        return "the tray has been counted since"
    # A seat that has changed hands since must not be charged on the strength of its number alone.
    seats = {bet.seat for bet in bets if bet.position is None}
    left = Departure.objects.filter(position__table=desk.table, position__seat__in=seats, pk__gt=desk.shoe.record.pk)
    return "a seat has changed hands since" if left.filter(entry__occurred_at__gt=dealt_at).exists() else None


def _count_after(shoe: Shoe, dealt_at: datetime) -> TrayCount | None:
    """The count that found this hand's chips in the tray. A shoe's own closer does, whatever the clocks say."""
    counts = TrayCount.objects.filter(table=shoe.table_id, pk__gt=shoe.pk, box__isnull=False).order_by("pk")
    for count in counts.select_related("entry").iterator(20):
        if count.occurred_at >= dealt_at or count.purpose == TrayCount.Purpose.CLOSER:
            return count
    return None


def stay_of(desk: Desk, bet: BetRequest, dealt_at: datetime) -> Stay:
    """The position that a bet names, which must have been at that seat when the hand was dealt."""
    seat = seat_label(desk, bet.seat, AgainstRules)
    positions = Position.objects.filter(table=desk.table, pk=bet.position or 0, seat=seat, imported=desk.imported)
    if positions.filter(departure__entry__occurred_at__lt=dealt_at - CLOCK_SLACK).exists():
        raise AgainstRules("position_not_here", f"Position {bet.position} had left seat {seat} before this hand.")
    for stay in Stay.load(positions):
        return desk.stays.get(stay.position_id, stay)
    raise AgainstRules("position_not_here", f"Position {bet.position} was never at seat {seat} of {desk.table}.")


def _enter_late(
    desk: Desk,
    outcome: Outcome,
    bets: Sequence[BetRequest],
    shoe: Shoe,
    number: int,
    dealt_at: datetime,
    reason: str,
) -> SettledHand:
    dealer_id, actor = dealer_at(desk.table, dealt_at), desk.actor
    if actor is not None and actor.pk != dealer_id and not actor.is_pit_boss:
        require_dealer(desk)
    if shoe.imported:
        raise AgainstRules("shoe_imported", f"Shoe {shoe.number} came from a hand log; import a longer log instead.")
    if ShoeEnd.objects.filter(shoe=shoe, entry__occurred_at__lt=dealt_at - CLOCK_SLACK).exists():
        raise AgainstRules("dealt_after_shoe", f"Shoe {shoe.number} had ended before {dealt_at.isoformat()}.")

    count = _count_after(shoe, dealt_at)
    stamp = desk.stamp(at=dealt_at)
    stamp = stamp._replace(custodian_id=dealer_id or stamp.actor_id, period=count.box_id if count else stamp.period)
    chips = desk.account(AccountKind.OVER_SHORT) if count else desk.tray
    settled = settle_hand(
        desk,
        desk.reread(shoe),
        outcome,
        [PlacedBet(stay_of(desk, bet, dealt_at), bet.wager, bet.stake_minor) for bet in bets],
        number=number,
        stamp=stamp,
        chips=lambda stay: chips,
        late=True,
        counted_by_id=count.pk if count else None,
        override_reason=reason,
    )
    for bet in settled.bets:
        if here := desk.present(bet.stay):
            here.gain_chips(chips_gained_minor(bet.row, shoe.rules.terms.commission_timing))
    return settled
