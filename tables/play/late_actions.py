"""Seatings, leavings and shoes that arrive after the table has moved on. Use them inside `backdating.as_of`.

`overrule` is for a pit boss who books a held entry: as much of it is entered as what came later allows.
"""

from collections.abc import Mapping
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import Q

from casino.core.errors import WrongState
from ledger.journal import Stamp
from ledger.models import Record
from tables.amendments import amend
from tables.baccarat import Card
from tables.credit import ious
from tables.kinds import EntryKind
from tables.models import BuyIn, CommissionPayment, Departure, Hand, Marker, Position, ShoeEnd, TrayCount, time_of
from tables.patrons import patron_with_card
from tables.play import seats, shoes
from tables.play.backdating import counts_since, live_shoes, shoes_at
from tables.play.late import CLOCK_SLACK
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction

Occasion = CommissionPayment.Occasion


def _time(tx: TableTransaction) -> datetime:
    return tx.stamp().occurred_at


def _since(tx: TableTransaction) -> Q:
    return Q(entry__occurred_at__gt=_time(tx), entry__occurred_at__lte=tx.now)


def _is_old(tx: TableTransaction) -> bool:
    return tx.backdated is not None and not tx.backdated.just_now


def _closer_since(tx: TableTransaction) -> TrayCount | None:
    return counts_since(tx, _time(tx)).filter(purpose=TrayCount.Purpose.CLOSER).first() if tx.backdated else None


def _like(tx: TableTransaction, record: Record) -> Stamp:
    """For an entry that must have come just before this record."""
    stamp = tx.stamp(at=record.occurred_at)
    return stamp._replace(custodian_id=record.entry.custodian_id, period=record.entry.period)


def _next_to_sit(tx: TableTransaction, seat: str) -> Position | None:
    """Return the first patron who had this seat at the action's time or has had it since."""
    at_seat = tx.table.positions.standing().filter(seat=seat, behind=False, imported=False)
    timed = at_seat.alias(at=time_of(), left_at=time_of("departure__"))
    others = timed.filter(Q(departure=None) | Q(left_at__gt=_time(tx) + CLOCK_SLACK))
    return others.select_related("entry").order_by("at").first()


def sit(tx: TableTransaction, seat: str, *, overrule: bool = False, **details: Any) -> SeatedPatron:
    """If the table has closed since, or the seat has had another patron, the visit ends there."""
    if tx.backdated is None:
        return seats.sit(tx, seat, **details)
    label, at, behind = seats.seat_label(tx, seat), _time(tx), details.get("behind", False)
    first = None if behind else _next_to_sit(tx, label)
    if first and (first.occurred_at <= at or not overrule):
        raise WrongState("seat_taken", "Seat {label} is taken.", label=label)
    bounds = [record for record in (first, _closer_since(tx)) if record]
    if not bounds:
        return seats.sit(tx, seat, **details)
    patron = patron_with_card(details["card"], tx.journal) if details.get("card") else None
    seated = seats.record_arrival(tx, label, patron, behind=behind, chips_in_minor=details.get("chips_in_minor"))
    stamp = _like(tx, min(bounds, key=lambda record: record.occurred_at))
    memo = "The seating came late, and the visit had ended by this time."
    tx.post(EntryKind.PATRON_LEFT, Departure(position_id=seated.position_id), stamp=stamp, memo=memo)
    if details.get("buy_in_minor"):
        seats.buy_in(tx, seated, details["buy_in_minor"])
    return seated


def _played_since(tx: TableTransaction, seated: SeatedPatron) -> bool:
    """Whether the books have this patron doing anything but paying and leaving after the action's time."""
    since, position = _since(tx), seated.position_id
    if (
        position not in tx.seated_patrons
        and Position.objects.standing().filter(origin=seated.holder, pk__gt=position).exists()
    ):
        return True
    return _is_old(tx) and (
        Hand.objects.standing().filter(since, bets__position=position).exists()
        or any(model.objects.standing().filter(since, position=position).exists() for model in (BuyIn, Marker))
    )


def change_seat(tx: TableTransaction, seated: SeatedPatron, seat: str, *, behind: bool) -> SeatedPatron:
    if seated.position_id not in tx.seated_patrons or _played_since(tx, seated):
        raise WrongState("played_since", "The patron of seat {seat} has played there or left since.", seat=seated.seat)
    if tx.backdated and not behind and _next_to_sit(tx, label := seats.seat_label(tx, seat)):
        raise WrongState("seat_taken", "Seat {seat} was taken then, or has been since.", seat=label)
    return seats.change_seat(tx, seated, seat, behind=behind)


def leave(
    tx: TableTransaction,
    seated: SeatedPatron,
    *,
    paid_minor: int | None = None,
    chips_out_minor: int | None = None,
    overrule: bool = False,
) -> ious.Collected:
    """If someone else has since recorded the leaving, it takes this earlier time."""
    played = _played_since(tx, seated)
    if seated.position_id in tx.seated_patrons and not played:
        return seats.leave(tx, seated, paid_minor=paid_minor, chips_out_minor=chips_out_minor)
    if played and not overrule:
        raise WrongState("played_since", "The patron of seat {seat} has played or moved since.", seat=seated.seat)
    departure = None if played else Departure.objects.select_related("entry").get(position=seated.position_id)
    if departure and departure.occurred_at <= _time(tx):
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
        amend(tx, departure, was, memo, corrected_time=_time(tx), **chips)
        # An amendment cannot be voided, so it is not what this action is known by.
        tx.last_entry_id = payment_id or departure.pk
    return collected


def start_shoe(tx: TableTransaction, *, turned_card: Card | None = None, overrule: bool = False) -> ShoeState:
    """Start a shoe at the action's time. It ends where the table closed or, with `overrule`, another shoe began."""
    if tx.backdated is None:
        return shoes.start_shoe(tx, turned_card=turned_card)
    at = _time(tx)
    ends = ShoeEnd.objects.standing().filter(_since(tx), shoe__table=tx.table, shoe__imported=False)
    later = live_shoes(tx.table).filter(started_at__gt=at + CLOCK_SLACK).first() if overrule else None
    if later and not shoes_at(tx.table, at + CLOCK_SLACK).exists():
        under_way, tx.shoe = tx.shoe, None
    elif ends.filter(entry__occurred_at__gt=at + CLOCK_SLACK).exists():
        raise WrongState("shoe_under_way", "Another shoe has been dealt since that time.")
    else:
        under_way = later = None
    shoe = shoes.start_shoe(tx, turned_card=turned_card)
    if bounds := [record for record in (later, _closer_since(tx)) if record]:
        memo = "The shoe's start came late, and the shoe had ended by this time."
        shoes.post_end(tx, shoe.record, stamp=_like(tx, min(bounds, key=attrgetter("occurred_at"))), memo=memo)
    if under_way:
        tx.shoe = under_way
        tx.change_table(shoe=under_way.record)
    return shoe


def end_shoe(
    tx: TableTransaction, shoe: ShoeState, paid: Mapping[SeatedPatron, int], *, others_pay: bool, overrule: bool = False
) -> list[ious.Collected]:
    """`paid` may name patrons who have left since. With `others_pay`, anyone else pays all that they owed."""
    if tx.backdated is None:
        return shoes.end_shoe(tx, {seated.position_id: amount for seated, amount in paid.items()})
    record = shoe.record
    gone_on = record.pk != tx.table.shoe_id or (_is_old(tx) and record.hands.standing().filter(_since(tx)).exists())
    if gone_on and not overrule:
        raise WrongState("played_since", "Shoe {number} has been dealt from or ended since.", number=record.number)
    newcomers = Position.objects.filter(_since(tx), pk__in=tx.seated_patrons, origin=None).values_list("pk", flat=True)
    there = {tx.seated_patrons[position] for position in tx.seated_patrons.keys() - set(newcomers)}
    amounts = {tx.present(seated) or seated: amount for seated, amount in paid.items()}
    amounts = amounts if others_pay or gone_on else dict.fromkeys(there, 0) | amounts
    payers = {*amounts, *(there if others_pay else ())}
    seated_patrons = sorted(payers, key=lambda seated: (tx.table.seats.index(seated.seat), seated.position_id))
    by_position = {seated.position_id: amount for seated, amount in amounts.items()}
    collected = ious.collect(tx, seated_patrons, Occasion.EARLY if gone_on else Occasion.SHOE_END, by_position)
    if not gone_on:
        tx.require_between_hands()
        shoes.post_end(tx, record)
    return collected
