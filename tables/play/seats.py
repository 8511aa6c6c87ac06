"""Patrons sitting down, buying in and leaving."""

from operator import attrgetter
from typing import Any

from casino.core.errors import AgainstRules, DomainError, NotFound, WrongState, quoted
from casino.core.house import currency
from ledger.journal import Move
from tables.commission import ious
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import BuyIn, CommissionPayment, Departure, Patron, Position
from tables.patrons import patron_with_card
from tables.play import shoe_holder
from tables.setup import clean_seat
from tables.state import Stay

MOST_BEHIND_A_SEAT = 8


def seat_label(desk: Desk, seat: str, refusal: type[DomainError] = NotFound) -> str:
    label = clean_seat(seat)
    if label not in desk.table.seats:
        seats = ", ".join(desk.table.seats)
        raise refusal("unknown_seat", f"{desk.table} has no seat {quoted(label)}; its seats are {seats}.")
    return label


def stay_at(desk: Desk, seat: str, position: int | None = None, *, betting: bool = False) -> Stay:
    """Whoever is at a seat. `position` picks out one who stands behind it, and guards against a newcomer."""
    label = seat_label(desk, seat, AgainstRules if betting else NotFound)
    there = [stay for stay in desk.stays.values() if stay.seat == label]
    refusal = AgainstRules if betting else WrongState
    if position is not None:
        there = [stay for stay in there if stay.position_id == position]
        if not there:
            raise refusal("position_not_here", f"Position {position} is not at seat {label} now.")
    elif not there:
        raise refusal("seat_empty", f"Seat {label} is empty.")
    elif len(there) > 1 and all(stay.behind for stay in there):
        raise refusal("position_needed", f"Several patrons stand behind seat {label}; give the position.")
    return min(there, key=attrgetter("behind"))


def begin_stay(
    desk: Desk,
    seat: str,
    patron: Patron | None,
    *,
    behind: bool = False,
    chips_in_minor: int | None = None,
    origin_id: int | None = None,
    **posting: Any,
) -> Stay:
    """Record a position and open its IOU, with none of the checks that live play adds."""
    position = Position(
        table_id=desk.table.pk,
        seat=seat,
        behind=behind,
        patron=patron,
        chips_in_minor=chips_in_minor,
        imported=desk.imported,
        origin_id=origin_id,
    )
    desk.post(EntryKind.PATRON_SAT, position, **posting)
    stay = Stay(
        position.pk, seat, behind, position.patron_id, patron.card if patron else None, chips_in_minor, origin_id
    )
    desk.account_of(stay, AccountKind.COMMISSION_DUE)
    return stay


def _free_place(desk: Desk, seat: str, *, behind: bool) -> str:
    label = seat_label(desk, seat)
    there = [stay for stay in desk.stays.values() if stay.seat == label and stay.behind == behind]
    if there and not behind:
        raise WrongState("seat_taken", f"Seat {label} is taken.")
    if len(there) >= MOST_BEHIND_A_SEAT:
        raise WrongState("seat_taken", f"{MOST_BEHIND_A_SEAT} patrons already stand behind seat {label}.")
    return label


def _occupy(desk: Desk, stay: Stay) -> None:
    desk.stays[stay.position_id] = stay
    shoe_holder.keep_with_a_patron(desk)


def _vacate(desk: Desk, stay: Stay) -> None:
    desk.vacate(stay)
    shoe_holder.keep_with_a_patron(desk)


def _require_no_locked_bet(desk: Desk, stay: Stay) -> None:
    in_progress = desk.hand_in_progress
    if in_progress and any(position == stay.position_id for position, _, _ in in_progress.bets):
        raise WrongState("hand_in_progress", f"Seat {stay.seat} has a bet on the hand being dealt.")


def sit(
    desk: Desk,
    seat: str,
    *,
    card: str | None = None,
    buy_in_minor: int | None = None,
    chips_in_minor: int | None = None,
    behind: bool = False,
) -> Stay:
    require_dealer(desk)
    label = _free_place(desk, seat, behind=behind)
    patron = None if card is None else patron_with_card(card, desk.journal)
    stay = begin_stay(desk, label, patron, behind=behind, chips_in_minor=chips_in_minor)
    _occupy(desk, stay)
    if buy_in_minor is not None:
        buy_in(desk, stay, buy_in_minor)
    return stay


def change_seat(desk: Desk, stay: Stay, seat: str, *, behind: bool = False) -> Stay:
    """The patron gets a new position, and takes their chips and their IOU along."""
    require_dealer(desk)
    _require_no_locked_bet(desk, stay)
    label = _free_place(desk, seat, behind=behind)
    desk.post(EntryKind.PATRON_LEFT, Departure(position_id=stay.position_id), memo=f"Moved to seat {label}.")
    _vacate(desk, stay)
    patron = Patron.objects.filter(pk=stay.patron_id).first() if stay.patron_id else None
    moved = begin_stay(desk, label, patron, behind=behind, origin_id=stay.holder)
    moved.chips_minor = stay.chips_minor
    _occupy(desk, moved)
    return moved


def free_seat(desk: Desk, stay: Stay) -> None:
    """For a seating that is void."""
    _require_no_locked_bet(desk, stay)
    _vacate(desk, stay)


def resume_visit(desk: Desk, left: Position, **posting: Any) -> None:
    """For a departure that is void. The patron has a new position, as after a change of seat."""
    label, origin_id = _free_place(desk, left.seat, behind=left.behind), left.origin_id or left.pk
    _occupy(desk, begin_stay(desk, label, left.patron, behind=left.behind, origin_id=origin_id, **posting))


def buy_in(desk: Desk, stay: Stay, amount_minor: int) -> int:
    require_dealer(desk)
    currency().check(amount_minor)
    move = Move(desk.drop_box, desk.tray, amount_minor)
    (desk.present(stay) or stay).buy_chips(amount_minor)
    desk.add_to_day(desk.stamp().gaming_day, drop_minor=amount_minor)
    record = BuyIn(position_id=stay.position_id, amount_minor=amount_minor, counted_by_id=desk.counted_by_id)
    return desk.post(EntryKind.BUY_IN, record, [move])


def end_stay(
    desk: Desk, stay: Stay, *, paid_minor: int | None = None, chips_out_minor: int | None = None
) -> ious.Collected:
    """Collect the IOU and record the departure, with none of the checks that live play adds."""
    paid = {} if paid_minor is None else {stay.position_id: paid_minor}
    (collected,) = ious.collect(desk, [stay], CommissionPayment.Occasion.LEAVING, paid)
    desk.post(EntryKind.PATRON_LEFT, Departure(position_id=stay.position_id, chips_out_minor=chips_out_minor))
    return collected


def leave(
    desk: Desk, stay: Stay, *, paid_minor: int | None = None, chips_out_minor: int | None = None
) -> ious.Collected:
    """The patron pays all that they owe, unless `paid_minor` says less."""
    require_dealer(desk)
    _require_no_locked_bet(desk, stay)
    collected = end_stay(desk, stay, paid_minor=paid_minor, chips_out_minor=chips_out_minor)
    _vacate(desk, stay)
    return collected


def pay_commission(desk: Desk, stay: Stay, amount_minor: int | None = None) -> ious.Collected:
    """Take commission before it falls due: all of it, or a part."""
    require_dealer(desk)
    stay = desk.present(stay) or stay
    paid = {} if amount_minor is None else {stay.position_id: amount_minor}
    (collected,) = ious.collect(desk, [stay], CommissionPayment.Occasion.EARLY, paid)
    if not collected.paid_minor and not collected.unpaid_minor:
        raise WrongState("nothing_owed", f"Seat {stay.seat} owes no commission.")
    return collected
