"""Actions that give their own time: the box, dealer, shoe and patron of that moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from casino.core.errors import WrongState
from casino.staff.accounts import require_role
from casino.staff.models import Role
from tables.custody.restating import restate_counts
from tables.dealers import dealer_at, require_dealer
from tables.desk import Backdated, Desk
from tables.models import Position, TrayCount, time_of
from tables.play import shoe_holder
from tables.play.history import find_shoe
from tables.play.late import CLOCK_SLACK, not_in_future, require_within_shoe
from tables.play.seats import seat_label, stay_at
from tables.state import ShoeState, Stay


def counts_since(desk: Desk, at: datetime) -> QuerySet[TrayCount]:
    """A count that is dated in the future was made under a wrong clock, and is left out."""
    counts = desk.table.tray_counts.standing().filter(entry__occurred_at__gt=at, entry__occurred_at__lte=desk.now)
    return counts.in_order().select_related("entry", "box")


@contextmanager
def as_of(desk: Desk, at: datetime | None, *, moves_holder: bool = False) -> Iterator[None]:
    """File what is posted inside under the time `at`, or else now. The dealer of that time may act, too."""
    if at is None:
        require_dealer(desk)
        yield
        return
    require_role(desk.actor, Role.DEALER, Role.PIT_BOSS, to="deal")
    desk.flush()
    at, actor = not_in_future(desk, at), desk.actor
    count, dealer_id = counts_since(desk, at).first(), dealer_at(desk.table, at)
    box_id = count.box_id if count else desk.table.box_id
    if box_id is None:
        raise WrongState("table_not_open", f"{desk.table} was not open at {desk.days.local(at):%Y-%m-%d %H:%M}.")
    if actor is not None and actor.pk != dealer_id and not actor.is_pit_boss:
        require_dealer(desk)
    stamp = desk.stamp(at=at)
    stamp = stamp._replace(custodian_id=dealer_id or stamp.actor_id, period=box_id)
    desk.backdated = Backdated(stamp, count.pk if count else None, just_now=at >= desk.now - CLOCK_SLACK)
    yield
    desk.backdated, made = None, desk.last_entry_id
    if count and count.box:
        restate_counts(desk, count.box, f"Entry {made} came late.")
    if moves_holder:
        shoe_holder.replay(desk, since=at)
    desk.last_entry_id = made


def stay_then(desk: Desk, seat: str, position: int | None) -> Stay:
    """Whoever was at a seat at the action's time, though they may have left since."""
    if desk.backdated is None:
        return stay_at(desk, seat, position)
    label, at = seat_label(desk, seat), desk.backdated.stamp.occurred_at
    positions = Position.objects.standing().filter(table=desk.table, seat=label, imported=False)
    timed = positions.alias(sat_at=time_of(), left_at=time_of("departure__"))
    # Only a request that names the position can be allowed a clock that is a little out.
    slack = CLOCK_SLACK if position else timedelta()
    had_come = Q(sat_at__lte=at + slack) | Q(sat_at__gt=desk.now)
    there = timed.filter(had_come, Q(departure=None) | Q(left_at__gt=at - slack))
    stays = Stay.load(there.filter(pk=position) if position else there)
    stays = [stay for stay in stays if not stay.behind] or stays
    when = f"{desk.days.local(at):%Y-%m-%d %H:%M}"
    if not stays and position:
        raise WrongState("position_not_here", f"Position {position} was not at seat {label} at {when}.")
    if not stays:
        raise WrongState("seat_empty", f"Seat {label} was empty at {when}.")
    if len(stays) > 1:
        raise WrongState("position_needed", f"Several patrons were at seat {label}; give the position.")
    return desk.stays.get(stays[0].position_id, stays[0])


def shoe_then(desk: Desk, number: int | None) -> ShoeState:
    """The shoe of that number, or else the one under way at the action's time."""
    shoe = None if number is None else find_shoe(desk.table, number)
    if desk.backdated is None:
        if shoe and shoe.pk != desk.table.shoe_id:
            raise WrongState("shoe_ended", f"Shoe {number} has ended; give the time, as occurred_at.")
        return desk.require_shoe()
    at = desk.backdated.stamp.occurred_at
    begun = desk.table.shoes.standing().filter(imported=False).alias(at=time_of()).filter(at__lte=at)
    shoe = shoe or begun.select_related("rules").order_by("number").last() or desk.require_shoe().record
    if shoe.imported:
        raise WrongState("shoe_imported", f"Shoe {shoe.number} came from a hand log.")
    require_within_shoe(desk, shoe, at)
    return desk.reread(shoe)
