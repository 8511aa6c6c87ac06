"""Actions that give their own time: the box, dealer, shoe and patron of that moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from casino.core.errors import WrongState
from casino.staff.roles import May
from tables.custody.restating import restate_counts
from tables.dealers import dealer_at, require_dealer
from tables.models import Position, Shoe, ShoeEnd, Table, TrayCount, time_of
from tables.play import shoe_holder
from tables.play.history import find_shoe
from tables.play.late import CLOCK_SLACK, not_in_future, require_dealer_then, require_within_shoe
from tables.play.seats import patron_at_seat, seat_label
from tables.state import SeatedPatron, ShoeState
from tables.transaction import Backdated, TableTransaction


def counts_since(tx: TableTransaction, at: datetime) -> QuerySet[TrayCount]:
    """A count that is dated in the future was made under a wrong clock, and is left out."""
    counts = tx.table.tray_counts.standing().filter(entry__occurred_at__gt=at, entry__occurred_at__lte=tx.now)
    return counts.in_order().select_related("entry", "box")


@contextmanager
def as_of(tx: TableTransaction, at: datetime | None, *, moves_holder: bool = False) -> Iterator[None]:
    """File what is posted inside under the time `at`, or else now. The dealer of that time may act, too."""
    if at is None:
        require_dealer(tx)
        yield
        return
    May.DEAL.require(tx.actor)
    at = not_in_future(tx, at)
    count, dealer_id = counts_since(tx, at).first(), dealer_at(tx.table, at)
    box_id = count.box_id if count else tx.table.box_id
    if box_id is None:
        raise WrongState(
            "table_not_open", "{table} was not open at {time:%Y-%m-%d %H:%M}.", table=tx.table, time=tx.days.local(at)
        )
    require_dealer_then(tx, at, dealer_id)
    stamp = tx.stamp(at=at)
    stamp = stamp._replace(custodian_id=dealer_id or stamp.actor_id, period=box_id)
    tx.backdated = Backdated(stamp, count.pk if count else None, just_now=at >= tx.now - CLOCK_SLACK)
    yield
    tx.backdated, made = None, tx.last_entry_id
    if count and count.box:
        restate_counts(tx, count.box, f"Entry {made} came late.")
    if moves_holder:
        shoe_holder.replay(tx, since=at)
    tx.last_entry_id = made


def positions_at(table: Table, seat: str, at: datetime, *, exact: bool) -> QuerySet[Position]:
    """Return the positions at a seat at a past time. Unless `exact`, the clock may have been a little out."""
    slack = timedelta() if exact else CLOCK_SLACK
    positions = table.positions.standing().filter(seat=seat, imported=False).order_by("pk")
    had_come = Q(sat_at__lte=at + slack) | Q(sat_at__gt=timezone.now())
    timed = positions.alias(sat_at=time_of(), left_at=time_of("departure__"))
    return timed.filter(had_come, Q(departure=None) | Q(left_at__gt=at - slack))


def live_shoes(table: Table) -> QuerySet[Any]:
    """Return the shoes that were dealt at the table and not imported, in order of `started_at`."""
    return table.shoes.standing().filter(imported=False).alias(started_at=time_of()).order_by("started_at", "pk")


def shoes_at(table: Table, at: datetime) -> QuerySet[Shoe]:
    """Return the shoe that was under way at a past time, if there was one."""
    ended = ShoeEnd.objects.standing().filter(shoe=OuterRef("pk"), entry__occurred_at__lt=at)
    return live_shoes(table).filter(~Exists(ended), started_at__lte=at)


def patron_at_seat_then(tx: TableTransaction, seat: str, position: int | None) -> SeatedPatron:
    """Whoever was at a seat at the action's time, though they may have left since."""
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


def shoe_then(tx: TableTransaction, number: int | None) -> ShoeState:
    """The shoe of that number, or else the one under way at the action's time."""
    shoe = None if number is None else find_shoe(tx.table, number)
    if tx.backdated is None:
        if shoe and shoe.pk != tx.table.shoe_id:
            raise WrongState("shoe_ended", "Shoe {number} has ended; give the time, as occurred_at.", number=number)
        return tx.require_shoe()
    at = tx.backdated.stamp.occurred_at
    begun = live_shoes(tx.table).filter(started_at__lte=at)
    shoe = shoe or begun.select_related("rules").last() or tx.require_shoe().record
    if shoe.imported:
        raise WrongState("shoe_imported", "Shoe {number} came from a hand log.", number=shoe.number)
    require_within_shoe(tx, shoe, at)
    return tx.reread(shoe)
