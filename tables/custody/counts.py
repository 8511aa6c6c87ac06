"""Counting the tray: opening a table, counting it during play, and closing it."""

from collections.abc import Mapping

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from ledger.journal import Move
from tables.custody.box_days import day_and_shift, move_box_if_misdated
from tables.dealers import set_dealer
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import Box, Slip, TrayCount

Chips = Mapping[int, int]  # How many of each denomination, in minor units.


def chips_as_stored(chips: Chips) -> tuple[list[list[int]], int]:
    """The denominations that are present, largest first, and their total."""
    for denomination, how_many in chips.items():
        currency().check(denomination)
        if how_many < 0:
            raise AgainstRules("invalid_chips", f"There cannot be {how_many} chips of a denomination.")
    total_minor = sum(denomination * how_many for denomination, how_many in chips.items())
    currency().check(total_minor, allow_zero=True)
    return [[d, chips[d]] for d in sorted(chips, reverse=True) if chips[d]], total_minor


def open_table(desk: Desk, chips: Chips) -> TrayCount:
    """A table's first chips come from the cage. After that, an opener should equal the last closer."""
    desk.require_pit_boss(to="open a table")
    if desk.table.is_open:
        raise WrongState("table_already_open", f"{desk.table} is already open.")
    desk.flush()
    last_box = Box.objects.standing().filter(table=desk.table).order_by("number").last()
    stored, total_minor = chips_as_stored(chips)
    count = TrayCount(
        table=desk.table,
        purpose=TrayCount.Purpose.OPENER,
        chips=stored,
        total_minor=total_minor,
        expected_minor=desk.tray.balance_minor if last_box else None,
    )
    source = desk.account(AccountKind.OVER_SHORT if last_box else AccountKind.CAGE)
    desk.post(EntryKind.TRAY_COUNTED, count, [Move(desk.tray, source, total_minor - desk.tray.balance_minor)])
    _put_on_box(desk, count, last_box)
    return count


def _put_on_box(desk: Desk, opener: TrayCount, last_box: Box | None) -> None:
    day, shift = day_and_shift(desk, desk.now, opener.purpose, last_box)
    number = last_box.number + 1 if last_box else 1
    revision = Box.next_revision(table=desk.table, number=number)
    box = Box(table=desk.table, number=number, revision=revision, day=day, shift=shift, opener=opener)
    desk.post(EntryKind.BOX_OPENED, box, stamp=desk.stamp(day=day)._replace(period=None))
    desk.change_table(box=box)


def _require_no_slip_on_its_way(desk: Desk) -> None:
    """Its chips may have moved already. A count would book them as over or short, and its receipt move them again."""
    for slip in Slip.objects.filter(table=desk.table, status=Slip.Status.ISSUED).order_by("pk")[:1]:
        raise WrongState(
            "slip_unfinished",
            f"{slip}, for {currency().grouped(slip.total_minor)}, has been issued. "
            "Approve its receipt at the table, or void it, before the tray is counted.",
        )


def _count_open_tray(desk: Desk, chips: Chips, purpose: TrayCount.Purpose, *, closes_box: bool) -> TrayCount:
    box = desk.table.box
    assert box is not None
    desk.flush()
    _require_no_slip_on_its_way(desk)
    move_box_if_misdated(desk, box)
    stored, total_minor = chips_as_stored(chips)
    count = TrayCount(
        table=desk.table,
        purpose=purpose,
        box=box,
        closes_box=closes_box,
        revision=TrayCount.next_revision(box=box, closes_box=True) if closes_box else 0,
        chips=stored,
        total_minor=total_minor,
        expected_minor=desk.tray.balance_minor,
    )
    difference = Move(desk.tray, desk.account(AccountKind.OVER_SHORT), count.difference_minor)
    desk.post(EntryKind.TRAY_COUNTED, count, [difference], stamp=desk.stamp(day=box.day))
    if closes_box:
        desk.flush()
        Box.objects.filter(pk=box.pk).update(awaits_count=True)
    return count


def count_tray(desk: Desk, chips: Chips, *, change_box: bool = True) -> TrayCount:
    """Count the tray between two hands, with the shoe and the patrons staying as they are."""
    desk.require_pit_boss(to="count a tray")
    desk.require_open()
    count = _count_open_tray(desk, chips, TrayCount.Purpose.SHIFT, closes_box=change_box)
    if change_box:
        _put_on_box(desk, count, count.box)
    return count


def close_table(desk: Desk, chips: Chips) -> TrayCount:
    """Commission that patrons left unpaid stays owed, and does not keep the table open."""
    desk.require_pit_boss(to="close a table")
    desk.require_open()
    if desk.table.shoe_id:
        raise WrongState("shoe_under_way", f"{desk.table} has a shoe under way; end it first.")
    if desk.stays:
        seats = ", ".join(sorted({stay.seat for stay in desk.stays.values()}, key=desk.table.seats.index))
        raise WrongState("patrons_seated", f"{desk.table} still has patrons, at seats {seats}.")
    count = _count_open_tray(desk, chips, TrayCount.Purpose.CLOSER, closes_box=True)
    desk.change_table(box=None)
    set_dealer(desk, None)
    return count
