"""Actions that arrive late, as from a device that was offline: checking each one's time, and filing it under that."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from operator import attrgetter

from django.db.models import Q, QuerySet

from casino.core.errors import AgainstRules, Forbidden, WrongState
from casino.staff.roles import May
from ledger.journal import Stamp
from ledger.models import Record
from tables.custody.tracking import review_box
from tables.dealers import dealer_at, require_dealer
from tables.models import Shoe, TrayCount
from tables.play import shoe_holder
from tables.transaction import Backdated, BookTransaction, TableTransaction

# How far a device's clock may be from the server's.
CLOCK_SLACK = timedelta(minutes=2)


@contextmanager
def as_of(tx: TableTransaction, at: datetime | None, *, moves_holder: bool = False) -> Iterator[None]:
    """File the block's entries under the time `at`, or now if it is None. That time's dealer may act, too."""
    if at is None:
        require_dealer(tx)
        yield
        return
    May.SEND_PLAY.require(tx.actor)
    at = not_in_future(tx, at)
    count, dealer_id = _counts_since(tx, at).first(), dealer_at(tx.table, at)
    box_id = count.box_id if count else tx.table.box_id
    if box_id is None:
        raise WrongState(
            "table_not_open", "{table} was not open at {time:%Y-%m-%d %H:%M}.", table=tx.table, time=tx.days.local(at)
        )
    require_dealer_then(tx, at, dealer_id)
    stamp = tx.stamp(at=at)
    stamp = stamp._replace(custodian_id=tx.custodian(dealer_id), period=box_id)
    tx.backdated = Backdated(stamp, count.pk if count else None, just_now=at >= tx.now - CLOCK_SLACK)
    yield
    tx.backdated, made = None, tx.last_entry_id
    if count and count.box:
        review_box(tx, count.box, f"Entry {made} came late.")
    if moves_holder:
        shoe_holder.replay(tx, since=at)
    tx.last_entry_id = made


def require_dealer_then(tx: TableTransaction, at: datetime, dealer_id: int | None) -> None:
    """Allow a pit boss or the dealer of that time, and the present dealer or device if the table has stayed open."""
    if tx.actor is None or tx.actor.pk == dealer_id or May.SUPERVISE_DEALERS.allows(tx.actor):
        return
    closers = tx.table.tray_counts.standing().filter(purpose=TrayCount.Purpose.CLOSER)
    if closers.filter(entry__occurred_at__gt=at, entry__occurred_at__lte=tx.now).exists():
        raise Forbidden(
            "not_your_table", "You were not dealing at {table} then, and it has closed since.", table=tx.table
        )
    require_dealer(tx)


def require_not_in_future(tx: BookTransaction, at: datetime) -> None:
    """Refuse a time that a person gave, if it is further ahead than a fast clock explains."""
    if at > tx.now + CLOCK_SLACK:
        raise AgainstRules("time_in_future", "{time:%Y-%m-%d %H:%M} is in the future.", time=tx.days.local(at))


def not_in_future(tx: TableTransaction, dealt_at: datetime) -> datetime:
    """Refuse a time in the future, but take one from a clock that is a little fast as now."""
    if dealt_at > tx.now + CLOCK_SLACK:
        local = tx.days.local(dealt_at).isoformat()
        raise AgainstRules("dealt_in_future", "{local} is in the future; check the device's clock.", local=local)
    return min(dealt_at, tx.now)


def require_within_shoe(tx: TableTransaction, shoe: Shoe, dealt_at: datetime) -> None:
    """Refuse a time outside a shoe. A start in the future or an end before the start came from a wrong clock."""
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
    """Return the first tray count that included a late hand's chips, or None.

    Whatever the clocks say, the closer after its shoe began included them, as did any count after the hand was entered.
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


def _counts_since(tx: TableTransaction, at: datetime) -> QuerySet[TrayCount]:
    """Return the tray's counts after a time. One dated in the future came from a wrong clock, and is left out."""
    counts = tx.table.tray_counts.standing().filter(entry__occurred_at__gt=at, entry__occurred_at__lte=tx.now)
    return counts.in_order().select_related("entry", "box")


def closer_since(tx: TableTransaction) -> TrayCount | None:
    """Return the first closer after a late action's time."""
    return _counts_since(tx, tx.action_time).filter(purpose=TrayCount.Purpose.CLOSER).first() if tx.backdated else None


def since(tx: TableTransaction) -> Q:
    """Match the records that happened after the action's time."""
    return Q(entry__occurred_at__gt=tx.action_time, entry__occurred_at__lte=tx.now)


def is_long_ago(tx: TableTransaction) -> bool:
    """Whether the action is too old for a slow clock to explain."""
    return tx.backdated is not None and not tx.backdated.just_now


def stamp_just_before(tx: TableTransaction, record: Record) -> Stamp:
    """Stamp an entry with the time, dealer and box of the record that it must have come just before."""
    stamp = tx.stamp(at=record.occurred_at)
    return stamp._replace(custodian_id=record.entry.custodian_id, period=record.entry.period)


def earliest(*records: Record | None) -> Record | None:
    return min(filter(None, records), key=attrgetter("occurred_at"), default=None)
