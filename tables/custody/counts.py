"""Counting the tray: opening a table, counting it during play, and closing it."""

from collections.abc import Mapping

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.staff.roles import May
from ledger.journal import Move
from tables.custody.box_days import day_and_shift, move_box_if_misdated
from tables.custody.restating import tray_difference_goes_to
from tables.custody.tracking import has_bets, review_box, set_tracking
from tables.dealers import set_dealer
from tables.kinds import AccountKind, EntryKind
from tables.models import Box, Slip, TrayCount
from tables.ratings.actions import close_with_table
from tables.rules import Tracking
from tables.transaction import TableTransaction

Chips = Mapping[int, int]  # How many of each denomination, in minor units.


def chips_as_stored(chips: Chips) -> tuple[list[list[int]], int]:
    """Return the denominations that are present, largest first, and their total."""
    for denomination, how_many in chips.items():
        currency().check(denomination)
        if how_many < 0:
            raise AgainstRules(
                "invalid_chips", "There cannot be {how_many} chips of a denomination.", how_many=how_many
            )
    total_minor = sum(denomination * how_many for denomination, how_many in chips.items())
    currency().check(total_minor, allow_zero=True)
    return [[d, chips[d]] for d in sorted(chips, reverse=True) if chips[d]], total_minor


def open_table(tx: TableTransaction, chips: Chips) -> TrayCount:
    """Open a table. Its first chips come from the cage; after that, an opener should equal the last closer."""
    May.COUNT_TRAY.require(tx.actor)
    if tx.table.is_open:
        raise WrongState("table_already_open", "{table} is already open.", table=tx.table)
    last_box = Box.objects.standing().filter(table=tx.table).order_by("number").last()
    stored, total_minor = chips_as_stored(chips)
    count = TrayCount(
        table=tx.table,
        purpose=TrayCount.Purpose.OPENER,
        chips=stored,
        total_minor=total_minor,
        expected_minor=tx.tray.balance_minor if last_box else None,
    )
    source = tx.account(AccountKind.OVER_SHORT if last_box else AccountKind.CAGE)
    tx.post(EntryKind.TRAY_COUNTED, count, [Move(tx.tray, source, total_minor - tx.tray.balance_minor)])
    _put_on_box(tx, count, last_box)
    return count


def _put_on_box(tx: TableTransaction, opener: TrayCount, last_box: Box | None) -> None:
    day, shift = day_and_shift(tx, tx.now, opener.purpose, last_box)
    number = last_box.number + 1 if last_box else 1
    revision = Box.next_revision(table=tx.table, number=number)
    box = Box(table=tx.table, number=number, revision=revision, day=day, shift=shift, opener=opener)
    if tx.table.rules.table_rules.tracking is Tracking.RATINGS:
        box.tracking = Box.Tracking.RATED.value
    tx.post(EntryKind.BOX_OPENED, box, stamp=tx.stamp(day=day)._replace(period=None))
    tx.set_box(box)


def _require_no_slip_on_its_way(tx: TableTransaction) -> None:
    """Refuse a tray count while a fill or credit has been issued but not received.

    The count would book the slip's chips as over or short, and the slip's receipt would then move them again.
    """
    for slip in Slip.objects.filter(table=tx.table, status=Slip.Status.ISSUED).order_by("pk")[:1]:
        raise WrongState(
            "slip_unfinished",
            "{slip}, for {total}, has been issued. Approve its receipt at the table, or void it, before the tray is "
            "counted.",
            slip=slip,
            total=currency().grouped(slip.total_minor),
        )


def _count_open_tray(
    tx: TableTransaction, chips: Chips, purpose: TrayCount.Purpose, tracking: Tracking | None, *, closes_box: bool
) -> TrayCount:
    box = tx.table.box
    assert box is not None
    _require_no_slip_on_its_way(tx)
    move_box_if_misdated(tx, box)
    if tracking:
        set_tracking(tx, box, tracking, coming_off=closes_box)
    stored, total_minor = chips_as_stored(chips)
    count = TrayCount(
        table=tx.table,
        purpose=purpose,
        box=box,
        closes_box=closes_box,
        revision=TrayCount.next_revision(box=box, closes_box=True) if closes_box else 0,
        chips=stored,
        total_minor=total_minor,
        expected_minor=tx.tray.balance_minor,
    )
    difference = Move(tx.tray, tx.account(tray_difference_goes_to(box)), count.difference_minor)
    tx.post(EntryKind.TRAY_COUNTED, count, [difference], stamp=tx.stamp(day=box.day))
    if closes_box:
        Box.objects.filter(pk=box.pk).update(awaits_count=True)
        if not box.tracking and not has_bets(box):
            review_box(tx, box, f"Box {box.number} came off.")
    return count


def count_tray(
    tx: TableTransaction, chips: Chips, *, change_box: bool = True, tracking: Tracking | None = None
) -> TrayCount:
    """Count the tray between two hands, with the shoe and the patrons staying as they are.

    `tracking` says of a box with no keyed bet whether it had rated play, or none.
    """
    May.COUNT_TRAY.require(tx.actor)
    tx.require_open()
    count = _count_open_tray(tx, chips, TrayCount.Purpose.SHIFT, tracking, closes_box=change_box)
    if change_box:
        _put_on_box(tx, count, count.box)
    return count


def close_table(tx: TableTransaction, chips: Chips, *, tracking: Tracking | None = None) -> TrayCount:
    """Close a table, and any rating left open at it. Commission that patrons left unpaid stays owed."""
    May.COUNT_TRAY.require(tx.actor)
    tx.require_open()
    if tx.table.shoe_id:
        raise WrongState("shoe_under_way", "{table} has a shoe under way; end it first.", table=tx.table)
    if tx.seated_patrons:
        seats = ", ".join(sorted({seated.seat for seated in tx.seated_patrons.values()}, key=tx.table.seats.index))
        raise WrongState("patrons_seated", "{table} still has patrons, at seats {seats}.", table=tx.table, seats=seats)
    close_with_table(tx)
    count = _count_open_tray(tx, chips, TrayCount.Purpose.CLOSER, tracking, closes_box=True)
    tx.set_box(None)
    set_dealer(tx, None)
    return count
