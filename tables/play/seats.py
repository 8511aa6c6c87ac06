"""Patrons sitting down, moving, buying in, paying commission and leaving, on time or late.

`overrule` is for a pit boss who books a held entry: as much of it is entered as what came later allows.
"""

from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from casino.core.errors import AgainstRules, DomainError, NotFound, WrongState, quoted
from ledger.journal import Stamp
from tables.amendments import amend
from tables.credit import ious
from tables.dealers import require_dealer
from tables.kinds import AccountKind, EntryKind
from tables.models import (
    BuyIn,
    CommissionPayment,
    Departure,
    Hand,
    Marker,
    Patron,
    Position,
    Table,
    time_of,
)
from tables.patrons.cards import patron_with_card
from tables.patrons.restrictions import Wanted, require_may_play
from tables.play import late, shoe_holder
from tables.ratings.actions import follow_buy_in
from tables.ratings.cash import post_buy_in
from tables.setup import clean_seat
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

MOST_BEHIND_A_SEAT = 8
Occasion = CommissionPayment.Occasion


def sit(
    tx: TableTransaction,
    seat: str,
    *,
    card: str | None = None,
    buy_in_minor: int | None = None,
    chips_in_minor: int | None = None,
    behind: bool = False,
    overrule: bool = False,
) -> SeatedPatron:
    """Seat a patron.

    A seating that is entered late ends when the table closed or, with `overrule`, when the seat's next patron sat.
    """
    require_dealer(tx)
    label = seat_label(tx, seat)
    successor = _next_to_sit(tx, label) if tx.backdated and not behind else None
    if successor and (successor.occurred_at <= tx.action_time or not overrule):
        raise WrongState("seat_taken", "Seat {label} is taken.", label=label)
    ended_by = late.earliest(successor, late.closer_since(tx))
    if not ended_by:
        _free_place(tx, label, behind=behind)
    patron = None if card is None else patron_with_card(card, tx.journal)
    require_may_play(tx, patron.pk if patron else None, Wanted.SEAT)
    seated = record_arrival(tx, label, patron, behind=behind, chips_in_minor=chips_in_minor)
    if ended_by:
        memo, stamp = (
            "The seating came late, and the visit had ended by this time.",
            late.stamp_just_before(tx, ended_by),
        )
        tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id), stamp=stamp, memo=memo)
    else:
        _occupy(tx, seated)
    if buy_in_minor is not None:
        buy_in(tx, seated, buy_in_minor)
    return seated


def change_seat(tx: TableTransaction, seated: SeatedPatron, seat: str, *, behind: bool = False) -> SeatedPatron:
    """Move a patron, who gets a new position and takes their chips and their IOU along."""
    require_dealer(tx)
    if seated.position_id not in tx.seated_patrons or _played_since(tx, seated):
        raise WrongState("played_since", "The patron of seat {seat} has played there or left since.", seat=seated.seat)
    if tx.backdated and not behind and _next_to_sit(tx, label := seat_label(tx, seat)):
        raise WrongState("seat_taken", "Seat {seat} was taken then, or has been since.", seat=label)
    _require_no_locked_bet(tx, seated)
    require_may_play(tx, seated.patron_id, Wanted.SEAT)
    label = _free_place(tx, seat, behind=behind)
    tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id), memo=f"Moved to seat {label}.")
    _vacate(tx, seated)
    patron = Patron.objects.filter(pk=seated.patron_id).first() if seated.patron_id else None
    moved = record_arrival(tx, label, patron, behind=behind, origin_id=seated.holder)
    moved.chips_minor = seated.chips_minor
    _occupy(tx, moved)
    return moved


def buy_in(tx: TableTransaction, seated: SeatedPatron, amount_minor: int) -> int:
    require_dealer(tx)
    require_may_play(tx, seated.patron_id, Wanted.CHIPS)
    (tx.present(seated) or seated).buy_chips(amount_minor)
    record = BuyIn(position_id=seated.position_id, amount_minor=amount_minor, counted_by_id=tx.counted_by_id)
    buy_in_id = post_buy_in(tx, record, tx.stamp())
    follow_buy_in(tx, seated.patron_id)
    return buy_in_id


def pay_commission(tx: TableTransaction, seated: SeatedPatron, amount_minor: int | None = None) -> ious.Collected:
    """Take commission before it falls due: all of it, or a part."""
    require_dealer(tx)
    seated = tx.present(seated) or seated
    paid = {} if amount_minor is None else {seated.position_id: amount_minor}
    (collected,) = ious.collect(tx, [seated], Occasion.EARLY, paid)
    if not collected.paid_minor and not collected.unpaid_minor:
        raise WrongState("nothing_owed", "Seat {seat} owes no commission.", seat=seated.seat)
    return collected


def leave(
    tx: TableTransaction,
    seated: SeatedPatron,
    *,
    paid_minor: int | None = None,
    chips_out_minor: int | None = None,
    overrule: bool = False,
) -> ious.Collected:
    """Collect a patron's commission and free their seat. They pay all that they owe, unless `paid_minor` says less.

    If someone else has recorded the leaving since, it takes this earlier time. If the patron has played since,
    `overrule` books the payment alone.
    """
    require_dealer(tx)
    played = _played_since(tx, seated)
    if seated.position_id in tx.seated_patrons and not played:
        _require_no_locked_bet(tx, seated)
        collected = record_departure(tx, seated, paid_minor=paid_minor, chips_out_minor=chips_out_minor)
        _vacate(tx, seated)
        return collected
    if played and not overrule:
        raise WrongState("played_since", "The patron of seat {seat} has played or moved since.", seat=seated.seat)
    departure = None if played else Departure.objects.select_related("entry").get(position=seated.position_id)
    if departure and departure.occurred_at <= tx.action_time:
        raise WrongState("position_not_here", "The patron of seat {seat} had already left.", seat=seated.seat)
    payer = tx.present(seated) or seated
    paid = {} if paid_minor is None else {payer.position_id: paid_minor}
    (collected,) = ious.collect(tx, [payer], Occasion.EARLY if played else Occasion.LEAVING, paid)
    if departure:
        memo, was = "The leaving came late, with an earlier time.", Stamp.of(departure.entry)
        # Only a pit boss replaces a figure that someone else has recorded.
        is_news = chips_out_minor is not None and (overrule or departure.chips_out_minor is None)
        chips, payment_id = {"chips_out_minor": chips_out_minor} if is_news else {}, tx.last_entry_id
        if tx.stamp().gaming_day != was.gaming_day:
            # So that the report of the day to which it moves is worked out again.
            tx.post(EntryKind.RESTATED, memo=memo, corrects=departure.pk)
        amend(tx, departure, was, memo, corrected_time=tx.action_time, **chips)
        # An amendment cannot be voided, so it is not what this action is known by.
        tx.last_entry_id = payment_id or departure.pk
    return collected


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
    """Return whoever is at a seat. `position` picks out one who stands behind it, and guards against a newcomer."""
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


def patron_at_seat_then(tx: TableTransaction, seat: str, position: int | None) -> SeatedPatron:
    """Return whoever was at a seat at the action's time, though they may have left since."""
    if tx.backdated is None:
        return patron_at_seat(tx, seat, position)
    label, at = seat_label(tx, seat), tx.backdated.stamp.occurred_at
    # Only a request that names the position can be allowed a clock that is a little out.
    there = positions_at(tx.table, label, at, exact=not position)
    seated_patrons = SeatedPatron.load(there.filter(pk=position) if position else there)
    seated_patrons = [seated for seated in seated_patrons if not seated.behind] or seated_patrons
    when = f"{tx.days.local(at):%Y-%m-%d %H:%M}"
    if not seated_patrons and position:
        raise WrongState(
            "position_not_here",
            "Position {position} was not at seat {label} at {when}.",
            position=position,
            label=label,
            when=when,
        )
    if not seated_patrons:
        raise WrongState("seat_empty", "Seat {label} was empty at {when}.", label=label, when=when)
    if len(seated_patrons) > 1:
        raise WrongState("position_needed", "Several patrons were at seat {label}; give the position.", label=label)
    return tx.seated_patrons.get(seated_patrons[0].position_id, seated_patrons[0])


def positions_at(table: Table, seat: str, at: datetime, *, exact: bool) -> QuerySet[Position]:
    """Return the positions at a seat at a past time. Unless `exact`, the clock may have been a little out."""
    slack = timedelta() if exact else late.CLOCK_SLACK
    positions = table.positions.standing().filter(seat=seat, imported=False).order_by("pk")
    had_come = Q(sat_at__lte=at + slack) | Q(sat_at__gt=timezone.now())
    timed = positions.alias(sat_at=time_of(), left_at=time_of("departure__"))
    return timed.filter(had_come, Q(departure=None) | Q(left_at__gt=at - slack))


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
    seated = SeatedPatron(position.pk, seat, behind, chips_minor=chips_in_minor, origin_id=origin_id)
    seated.show_card(patron)
    tx.account_of(seated, AccountKind.COMMISSION_DUE)
    return seated


def record_departure(
    tx: TableTransaction, seated: SeatedPatron, *, paid_minor: int | None = None, chips_out_minor: int | None = None
) -> ious.Collected:
    """Collect the IOU and record the departure, with none of the checks that live play adds."""
    paid = {} if paid_minor is None else {seated.position_id: paid_minor}
    (collected,) = ious.collect(tx, [seated], Occasion.LEAVING, paid)
    tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id, chips_out_minor=chips_out_minor))
    return collected


def free_seat(tx: TableTransaction, seated: SeatedPatron) -> None:
    """Take away a patron whose seating has been voided."""
    _require_no_locked_bet(tx, seated)
    _vacate(tx, seated)


def resume_visit(tx: TableTransaction, left: Position, **posting: Any) -> None:
    """Bring back a patron whose departure has been voided. They get a new position, as after a change of seat."""
    label, origin_id = _free_place(tx, left.seat, behind=left.behind), left.origin_id or left.pk
    _occupy(tx, record_arrival(tx, label, left.patron, behind=left.behind, origin_id=origin_id, **posting))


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
    if in_progress and any(position == seated.position_id for position, *_ in in_progress.bets):
        raise WrongState("hand_in_progress", "Seat {seat} has a bet on the hand being dealt.", seat=seated.seat)


def _next_to_sit(tx: TableTransaction, seat: str) -> Position | None:
    """Return the first patron who had this seat at the action's time or has had it since."""
    at_seat = tx.table.positions.standing().filter(seat=seat, behind=False, imported=False)
    timed = at_seat.alias(at=time_of(), left_at=time_of("departure__"))
    others = timed.filter(Q(departure=None) | Q(left_at__gt=tx.action_time + late.CLOCK_SLACK))
    return others.select_related("entry").order_by("at").first()


def _played_since(tx: TableTransaction, seated: SeatedPatron) -> bool:
    """Whether the books have this patron doing anything but paying and leaving after the action's time."""
    since, position = late.since(tx), seated.position_id
    if (
        position not in tx.seated_patrons
        and Position.objects.standing().filter(origin=seated.holder, pk__gt=position).exists()
    ):
        return True
    return late.is_long_ago(tx) and (
        Hand.objects.standing().filter(since, bets__position=position).exists()
        or any(model.objects.standing().filter(since, position=position).exists() for model in (BuyIn, Marker))
    )
