"""Hands that say for themselves where they belong, as from a device that was offline."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from casino.core.errors import AgainstRules, Forbidden, WrongState
from casino.staff.roles import May
from tables.baccarat import Outcome
from tables.custody.restating import restate_counts
from tables.dealers import dealer_at, require_dealer
from tables.models import Departure, Hand, Position, Shoe, TrayCount, time_of
from tables.play import shoe_holder
from tables.play.hands import BetRequest, checked_override, deal_hand, require_before_the_end
from tables.play.history import find_shoe
from tables.play.seats import seat_label
from tables.play.settlement import PlacedBet, SettledHand, chips_gained_minor, settle_hand
from tables.play.shoes import post_cut_card
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

# How far a device's clock may be from the server's.
CLOCK_SLACK = timedelta(minutes=2)


def enter_hand(
    tx: TableTransaction,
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
    dealt_at = dealt_at and not_in_future(tx, dealt_at)
    record = None if shoe is None else find_shoe(tx.table, shoe)
    shoe_id = record.pk if record else tx.table.shoe_id
    if number is not None and Hand.objects.filter(shoe=shoe_id, number=number, void__hand=None).exists():
        raise WrongState("hand_exists", "That shoe already has a hand {number}.", number=number)
    if dealt_at and (dealt_from := record or (tx.shoe and tx.shoe.record)):
        require_within_shoe(tx, dealt_from, dealt_at)
    why = _why_late(tx, bets, shoe_id, number, dealt_at)
    if record and number and dealt_at and all(bet.position is not None for bet in bets):
        if why or dealer_at(tx.table, dealt_at) != tx.table.dealer_id:
            reason = checked_override(tx, override_reason)
            return _enter_late(tx, outcome, bets, record, number, dealt_at, reason, cut_card=cut_card)
    elif why:
        raise AgainstRules(
            "late_hand_incomplete",
            "This hand is late: {why}. It must carry shoe, number and dealt_at, and each bet its position.",
            why=why,
        )
    return deal_hand(
        tx, outcome, bets, number=number, dealt_at=dealt_at, cut_card=cut_card, override_reason=override_reason
    )


def _why_late(
    tx: TableTransaction, bets: Sequence[BetRequest], shoe_id: int | None, number: int | None, dealt_at: datetime | None
) -> str | None:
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
    if dealt_at < tx.now - CLOCK_SLACK:
        return "it was dealt some time ago"
    if count_after(tx, tx.shoe.record, dealt_at):
        return "the tray has been counted since"
    # A seat that has changed hands since must not be charged on the strength of its number alone.
    seats = {bet.seat for bet in bets if bet.position is None}
    left = Departure.objects.filter(position__table=tx.table, position__seat__in=seats, pk__gt=tx.shoe.record.pk)
    since = left.alias(at=time_of()).filter(at__gt=dealt_at, at__lte=tx.now)
    return "a seat has changed hands since" if since.exists() else None


def require_dealer_then(tx: TableTransaction, at: datetime, dealer_id: int | None) -> None:
    """Allow a pit boss, the dealer of that time, or the present dealer if the table has stayed open since."""
    if tx.actor is None or tx.actor.pk == dealer_id or May.SUPERVISE_DEALERS.allows(tx.actor):
        return
    closers = tx.table.tray_counts.standing().filter(purpose=TrayCount.Purpose.CLOSER)
    if closers.filter(entry__occurred_at__gt=at, entry__occurred_at__lte=tx.now).exists():
        raise Forbidden(
            "not_your_table", "You were not dealing at {table} then, and it has closed since.", table=tx.table
        )
    require_dealer(tx)


def not_in_future(tx: TableTransaction, dealt_at: datetime) -> datetime:
    """A device's clock may run a little fast."""
    if dealt_at > tx.now + CLOCK_SLACK:
        local = tx.days.local(dealt_at).isoformat()
        raise AgainstRules("dealt_in_future", "{local} is in the future; check the device's clock.", local=local)
    return min(dealt_at, tx.now)


def require_within_shoe(tx: TableTransaction, shoe: Shoe, dealt_at: datetime) -> None:
    """A start in the future, or an end before the start, came from a wrong clock and bounds nothing."""
    if shoe.imported:
        return
    when, started = f"{tx.days.local(dealt_at):%Y-%m-%d %H:%M}", shoe.occurred_at
    if dealt_at + CLOCK_SLACK < started <= tx.now:
        raise AgainstRules(
            "dealt_before_shoe",
            "Shoe {number} was started at {time:%Y-%m-%d %H:%M}, after {when}; check the hand's time and the "
            "device's clock.",
            number=shoe.number,
            time=tx.days.local(started),
            when=when,
        )
    for end in shoe.ends.standing().select_related("entry") if shoe.pk != tx.table.shoe_id else ():
        if started <= end.occurred_at < dealt_at - CLOCK_SLACK:
            raise AgainstRules(
                "dealt_after_shoe", "Shoe {number} had ended before {when}.", number=shoe.number, when=when
            )


def count_after(
    tx: TableTransaction, shoe: Shoe, dealt_at: datetime, *, entered_as: int | None = None
) -> TrayCount | None:
    """The count that found this hand's chips in the tray.

    Whatever the clocks say, a shoe's own closer did, and so did any count made after the hand was entered.
    """
    start = shoe.entry
    counts = TrayCount.objects.standing().filter(table=shoe.table_id, pk__gt=start.period or shoe.pk, box__isnull=False)
    for count in counts.in_order().select_related("entry").iterator(20):
        place = count.entry.original_id
        # The shoe's start may itself have come late.
        in_shoe = place > shoe.pk or (not shoe.imported and start.occurred_at < count.occurred_at <= start.recorded_at)
        certain = count.purpose == TrayCount.Purpose.CLOSER or place > (entered_as or place)
        if in_shoe and (certain or dealt_at <= count.occurred_at <= tx.now):
            return count
    return None


def patron_of_bet(tx: TableTransaction, bet: BetRequest, dealt_at: datetime) -> SeatedPatron:
    """The position that a bet names, which must have been at that seat when the hand was dealt."""
    seat = seat_label(tx, bet.seat, AgainstRules)
    positions = Position.objects.standing().filter(
        table=tx.table, pk=bet.position or 0, seat=seat, imported=tx.imported
    )
    if positions.alias(left_at=time_of("departure__")).filter(left_at__lt=dealt_at - CLOCK_SLACK).exists():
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
) -> SettledHand:
    dealer_id = dealer_at(tx.table, dealt_at)
    require_dealer_then(tx, dealt_at, dealer_id)
    if shoe.imported:
        raise AgainstRules(
            "shoe_imported", "Shoe {number} came from a hand log; import a longer log instead.", number=shoe.number
        )
    if not reason:
        require_before_the_end(shoe, number)
    count, stamp = count_after(tx, shoe, dealt_at), tx.stamp(at=dealt_at)
    stamp = stamp._replace(custodian_id=dealer_id or stamp.actor_id, period=count.box_id if count else stamp.period)
    if cut_card and shoe.last_hand is None:
        post_cut_card(tx, shoe, number, stamp=stamp)
    settled = settle_hand(
        tx,
        tx.reread(shoe),
        outcome,
        [PlacedBet(patron_of_bet(tx, bet, dealt_at), bet.wager, bet.stake_minor) for bet in bets],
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
        restate_counts(tx, count.box, f"Hand {number} of shoe {shoe.number} came late.")
    if shoe.pk == tx.table.shoe_id:
        shoe_holder.after_hand(tx, outcome.winner)
    shoe_holder.replay(tx, since=dealt_at)
    return settled
