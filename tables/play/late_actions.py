"""Seatings, leavings and shoes that arrive after the table has moved on. Use them inside `backdating.as_of`.

`overrule` is for a pit boss who books a held entry: as much of it is entered as what came later allows.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Q

from casino.core.errors import WrongState
from ledger.journal import Stamp
from tables.amendments import amend
from tables.baccarat import Card
from tables.commission import ious
from tables.desk import Desk
from tables.kinds import EntryKind
from tables.models import BuyIn, CommissionPayment, Departure, Hand, Marker, Position, ShoeEnd, TrayCount, time_of
from tables.patrons import patron_with_card
from tables.play import seats, shoes
from tables.play.backdating import counts_since
from tables.play.late import CLOCK_SLACK
from tables.state import ShoeState, Stay

Occasion = CommissionPayment.Occasion


def _time(desk: Desk) -> datetime:
    return desk.stamp().occurred_at


def _since(desk: Desk) -> Q:
    return Q(entry__occurred_at__gt=_time(desk), entry__occurred_at__lte=desk.now)


def _is_old(desk: Desk) -> bool:
    return desk.backdated is not None and not desk.backdated.just_now


def _closer_since(desk: Desk) -> TrayCount | None:
    return counts_since(desk, _time(desk)).filter(purpose=TrayCount.Purpose.CLOSER).first() if desk.backdated else None


def _like(desk: Desk, record: Position | TrayCount) -> Stamp:
    """For an entry that must have come just before this record."""
    stamp = desk.stamp(at=record.occurred_at)
    return stamp._replace(custodian_id=record.entry.custodian_id, period=record.entry.period)


def sit(desk: Desk, seat: str, *, overrule: bool = False, **details: Any) -> Stay:
    """If the table has closed since, or the seat has had another patron, the visit ends there."""
    if desk.backdated is None:
        return seats.sit(desk, seat, **details)
    label, at, behind = seats.seat_label(desk, seat), _time(desk), details.get("behind", False)
    at_seat = desk.table.positions.standing().filter(seat=label, behind=False, imported=False)
    timed = at_seat.alias(at=time_of(), left_at=time_of("departure__"))
    others = timed.filter(Q(departure=None) | Q(left_at__gt=at + CLOCK_SLACK))
    first = None if behind else others.select_related("entry").order_by("at").first()
    if first and (first.occurred_at <= at or not overrule):
        raise WrongState("seat_taken", f"Seat {label} is taken.")
    bounds = [record for record in (first, _closer_since(desk)) if record]
    if not bounds:
        return seats.sit(desk, seat, **details)
    patron = patron_with_card(details["card"], desk.journal) if details.get("card") else None
    stay = seats.begin_stay(desk, label, patron, behind=behind, chips_in_minor=details.get("chips_in_minor"))
    stamp = _like(desk, min(bounds, key=lambda record: record.occurred_at))
    memo = "The seating came late, and the visit had ended by this time."
    desk.post(EntryKind.PATRON_LEFT, Departure(position_id=stay.position_id), stamp=stamp, memo=memo)
    if details.get("buy_in_minor"):
        seats.buy_in(desk, stay, details["buy_in_minor"])
    return stay


def _played_since(desk: Desk, stay: Stay) -> bool:
    """Whether the books have this patron doing anything but paying and leaving after the action's time."""
    since, position = _since(desk), stay.position_id
    if position not in desk.stays and Position.objects.standing().filter(origin=stay.holder, pk__gt=position).exists():
        return True
    return _is_old(desk) and (
        Hand.objects.standing().filter(since, bets__position=position).exists()
        or any(model.objects.standing().filter(since, position=position).exists() for model in (BuyIn, Marker))
    )


def change_seat(desk: Desk, stay: Stay, seat: str, *, behind: bool) -> Stay:
    if stay.position_id not in desk.stays or _played_since(desk, stay):
        raise WrongState("played_since", f"The patron of seat {stay.seat} has played there or left since.")
    return seats.change_seat(desk, stay, seat, behind=behind)


def leave(
    desk: Desk, stay: Stay, *, paid_minor: int | None = None, chips_out_minor: int | None = None, overrule: bool = False
) -> ious.Collected:
    """If someone else has since recorded the leaving, it takes this earlier time."""
    played = _played_since(desk, stay)
    if stay.position_id in desk.stays and not played:
        return seats.leave(desk, stay, paid_minor=paid_minor, chips_out_minor=chips_out_minor)
    if played and not overrule:
        raise WrongState("played_since", f"The patron of seat {stay.seat} has played or moved since.")
    departure = None if played else Departure.objects.select_related("entry").get(position=stay.position_id)
    if departure and departure.occurred_at <= _time(desk):
        raise WrongState("position_not_here", f"The patron of seat {stay.seat} had already left.")
    payer = desk.present(stay) or stay
    paid = {} if paid_minor is None else {payer.position_id: paid_minor}
    (collected,) = ious.collect(desk, [payer], Occasion.EARLY if played else Occasion.LEAVING, paid)
    if departure:
        memo, was = "The leaving came late, with an earlier time.", Stamp.of(departure.entry)
        chips = {} if chips_out_minor is None else {"chips_out_minor": chips_out_minor}
        if desk.stamp().gaming_day != was.gaming_day:
            # So that the report of the day to which it moves is worked out again.
            desk.post(EntryKind.RESTATED, memo=memo, corrects=departure.pk)
        amend(desk, departure, was, memo, corrected_time=_time(desk), **chips)
    return collected


def start_shoe(desk: Desk, *, turned_card: Card | None = None) -> ShoeState:
    """If the table has closed since, the shoe ends there."""
    ended = ShoeEnd.objects.standing().filter(_since(desk), shoe__table=desk.table, shoe__imported=False)
    if desk.backdated and ended.filter(entry__occurred_at__gt=_time(desk) + CLOCK_SLACK).exists():
        raise WrongState("shoe_under_way", "Another shoe has been dealt since that time.")
    shoe = shoes.start_shoe(desk, turned_card=turned_card)
    if closer := _closer_since(desk):
        memo = "The shoe's start came late, and the table had closed by this time."
        shoes.post_end(desk, shoe.record, stamp=_like(desk, closer), memo=memo)
    return shoe


def end_shoe(
    desk: Desk, shoe: ShoeState, paid: Mapping[Stay, int], *, others_pay: bool, overrule: bool = False
) -> list[ious.Collected]:
    """`paid` may name patrons who have left since. With `others_pay`, anyone else pays all that they owed."""
    if desk.backdated is None:
        return shoes.end_shoe(desk, {stay.position_id: amount for stay, amount in paid.items()})
    record = shoe.record
    gone_on = record.pk != desk.table.shoe_id or (
        _is_old(desk) and record.hands.standing().filter(_since(desk)).exists()
    )
    if gone_on and not overrule:
        raise WrongState("played_since", f"Shoe {record.number} has been dealt from or ended since.")
    newcomers = Position.objects.filter(_since(desk), pk__in=desk.stays, origin=None).values_list("pk", flat=True)
    there = {desk.stays[position] for position in desk.stays.keys() - set(newcomers)}
    amounts = {desk.present(stay) or stay: amount for stay, amount in paid.items()}
    amounts = amounts if others_pay or gone_on else dict.fromkeys(there, 0) | amounts
    payers = {*amounts, *(there if others_pay else ())}
    stays = sorted(payers, key=lambda stay: (desk.table.seats.index(stay.seat), stay.position_id))
    by_position = {stay.position_id: amount for stay, amount in amounts.items()}
    collected = ious.collect(desk, stays, Occasion.EARLY if gone_on else Occasion.SHOE_END, by_position)
    if not gone_on:
        desk.require_between_hands()
        shoes.post_end(desk, record)
    return collected
