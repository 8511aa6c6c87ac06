"""Patrons sitting down, buying in and leaving."""

from operator import attrgetter
from typing import Any

from casino.core.errors import AgainstRules, DomainError, NotFound, WrongState, quoted
from casino.core.house import currency
from ledger.journal import Move
from tables.credit import ious
from tables.dealers import require_dealer
from tables.kinds import AccountKind, EntryKind
from tables.models import BuyIn, CommissionPayment, Departure, Patron, Position
from tables.patrons import patron_with_card
from tables.play import shoe_holder
from tables.setup import clean_seat
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

MOST_BEHIND_A_SEAT = 8


def seat_label(tx: TableTransaction, seat: str, refusal: type[DomainError] = NotFound) -> str:
    label = clean_seat(seat)
    if label not in tx.table.seats:
        seats = ", ".join(tx.table.seats)
        raise refusal(
            "unknown_seat",
            "{table} has no seat {label}; its seats are {seats}.",
            table=tx.table,
            label=quoted(label),
            seats=seats,
        )
    return label


def patron_at_seat(
    tx: TableTransaction, seat: str, position: int | None = None, *, betting: bool = False
) -> SeatedPatron:
    """Whoever is at a seat. `position` picks out one who stands behind it, and guards against a newcomer."""
    label = seat_label(tx, seat, AgainstRules if betting else NotFound)
    there = [seated for seated in tx.seated_patrons.values() if seated.seat == label]
    refusal = AgainstRules if betting else WrongState
    if position is not None:
        there = [seated for seated in there if seated.position_id == position]
        if not there:
            raise refusal(
                "position_not_here", "Position {position} is not at seat {label} now.", position=position, label=label
            )
    elif not there:
        raise refusal("seat_empty", "Seat {label} is empty.", label=label)
    elif len(there) > 1 and all(seated.behind for seated in there):
        raise refusal("position_needed", "Several patrons stand behind seat {label}; give the position.", label=label)
    return min(there, key=attrgetter("behind"))


def record_arrival(
    tx: TableTransaction,
    seat: str,
    patron: Patron | None,
    *,
    behind: bool = False,
    chips_in_minor: int | None = None,
    origin_id: int | None = None,
    **posting: Any,
) -> SeatedPatron:
    """Record a position and open its IOU, with none of the checks that live play adds."""
    position = Position(
        table_id=tx.table.pk,
        seat=seat,
        behind=behind,
        patron=patron,
        chips_in_minor=chips_in_minor,
        imported=tx.imported,
        origin_id=origin_id,
    )
    tx.post(EntryKind.PATRON_SAT, position, **posting)
    seated = SeatedPatron(
        position.pk, seat, behind, position.patron_id, patron.card if patron else None, chips_in_minor, origin_id
    )
    tx.account_of(seated, AccountKind.COMMISSION_DUE)
    return seated


def _free_place(tx: TableTransaction, seat: str, *, behind: bool) -> str:
    label = seat_label(tx, seat)
    there = [seated for seated in tx.seated_patrons.values() if seated.seat == label and seated.behind == behind]
    if there and not behind:
        raise WrongState("seat_taken", "Seat {label} is taken.", label=label)
    if len(there) >= MOST_BEHIND_A_SEAT:
        raise WrongState(
            "seat_taken",
            "{most_behind_a_seat} patrons already stand behind seat {label}.",
            most_behind_a_seat=MOST_BEHIND_A_SEAT,
            label=label,
        )
    return label


def _occupy(tx: TableTransaction, seated: SeatedPatron) -> None:
    tx.seated_patrons[seated.position_id] = seated
    shoe_holder.keep_with_a_patron(tx)


def _vacate(tx: TableTransaction, seated: SeatedPatron) -> None:
    tx.vacate(seated)
    shoe_holder.keep_with_a_patron(tx)


def _require_no_locked_bet(tx: TableTransaction, seated: SeatedPatron) -> None:
    in_progress = tx.hand_in_progress
    if in_progress and any(position == seated.position_id for position, _, _ in in_progress.bets):
        raise WrongState("hand_in_progress", "Seat {seat} has a bet on the hand being dealt.", seat=seated.seat)


def sit(
    tx: TableTransaction,
    seat: str,
    *,
    card: str | None = None,
    buy_in_minor: int | None = None,
    chips_in_minor: int | None = None,
    behind: bool = False,
) -> SeatedPatron:
    require_dealer(tx)
    label = _free_place(tx, seat, behind=behind)
    patron = None if card is None else patron_with_card(card, tx.journal)
    seated = record_arrival(tx, label, patron, behind=behind, chips_in_minor=chips_in_minor)
    _occupy(tx, seated)
    if buy_in_minor is not None:
        buy_in(tx, seated, buy_in_minor)
    return seated


def change_seat(tx: TableTransaction, seated: SeatedPatron, seat: str, *, behind: bool = False) -> SeatedPatron:
    """The patron gets a new position, and takes their chips and their IOU along."""
    require_dealer(tx)
    _require_no_locked_bet(tx, seated)
    label = _free_place(tx, seat, behind=behind)
    tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id), memo=f"Moved to seat {label}.")
    _vacate(tx, seated)
    patron = Patron.objects.filter(pk=seated.patron_id).first() if seated.patron_id else None
    moved = record_arrival(tx, label, patron, behind=behind, origin_id=seated.holder)
    moved.chips_minor = seated.chips_minor
    _occupy(tx, moved)
    return moved


def free_seat(tx: TableTransaction, seated: SeatedPatron) -> None:
    """For a seating that is void."""
    _require_no_locked_bet(tx, seated)
    _vacate(tx, seated)


def resume_visit(tx: TableTransaction, left: Position, **posting: Any) -> None:
    """For a departure that is void. The patron has a new position, as after a change of seat."""
    label, origin_id = _free_place(tx, left.seat, behind=left.behind), left.origin_id or left.pk
    _occupy(tx, record_arrival(tx, label, left.patron, behind=left.behind, origin_id=origin_id, **posting))


def buy_in(tx: TableTransaction, seated: SeatedPatron, amount_minor: int) -> int:
    require_dealer(tx)
    currency().check(amount_minor)
    move = Move(tx.drop_box, tx.tray, amount_minor)
    (tx.present(seated) or seated).buy_chips(amount_minor)
    tx.add_to_day(tx.stamp().gaming_day, drop_minor=amount_minor)
    record = BuyIn(position_id=seated.position_id, amount_minor=amount_minor, counted_by_id=tx.counted_by_id)
    return tx.post(EntryKind.BUY_IN, record, [move])


def record_departure(
    tx: TableTransaction, seated: SeatedPatron, *, paid_minor: int | None = None, chips_out_minor: int | None = None
) -> ious.Collected:
    """Collect the IOU and record the departure, with none of the checks that live play adds."""
    paid = {} if paid_minor is None else {seated.position_id: paid_minor}
    (collected,) = ious.collect(tx, [seated], CommissionPayment.Occasion.LEAVING, paid)
    tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id, chips_out_minor=chips_out_minor))
    return collected


def leave(
    tx: TableTransaction, seated: SeatedPatron, *, paid_minor: int | None = None, chips_out_minor: int | None = None
) -> ious.Collected:
    """The patron pays all that they owe, unless `paid_minor` says less."""
    require_dealer(tx)
    _require_no_locked_bet(tx, seated)
    collected = record_departure(tx, seated, paid_minor=paid_minor, chips_out_minor=chips_out_minor)
    _vacate(tx, seated)
    return collected


def pay_commission(tx: TableTransaction, seated: SeatedPatron, amount_minor: int | None = None) -> ious.Collected:
    """Take commission before it falls due: all of it, or a part."""
    require_dealer(tx)
    seated = tx.present(seated) or seated
    paid = {} if amount_minor is None else {seated.position_id: amount_minor}
    (collected,) = ious.collect(tx, [seated], CommissionPayment.Occasion.EARLY, paid)
    if not collected.paid_minor and not collected.unpaid_minor:
        raise WrongState("nothing_owed", "Seat {seat} owes no commission.", seat=seated.seat)
    return collected
