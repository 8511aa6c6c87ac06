"""Counting the tray: opening a table, counting it during play, and closing it."""

from collections.abc import Mapping
from typing import Any

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.staff.roles import May
from tables.custody.box_days import day_and_shift, move_box_if_misdated
from tables.custody.restating import tray_difference_goes_to
from tables.custody.tracking import has_bets, review_box, set_tracking
from tables.dealers import set_dealer
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import Box, Slip, TrayCount
from tables.ratings.actions import close_with_table
from tables.rules import Tracking
from tables.transaction import TableTransaction

Chips = Mapping[int, int]  # How many of each denomination, in minor units.


def chip_fields(chips: Chips, rolling_chips: Chips | None) -> dict[str, Any]:
    """Return the fields in which a count or a slip keeps its two sets of chips."""
    (cash, cash_minor), (rolling, rolling_minor) = _as_stored(chips), _as_stored(rolling_chips or {})
    total_minor = cash_minor + rolling_minor
    currency().check(total_minor, allow_zero=True)
    return {"chips": cash, "rolling_chips": rolling, "total_minor": total_minor, "rolling_minor": rolling_minor}


def expected_fields(expected: Mapping[ChipSet, int] | None) -> dict[str, Any]:
    """Return the fields in which a count keeps what the books put in the tray, if they put anything there."""
    if expected is None:
        return {}
    return {"expected_minor": sum(expected.values()), "rolling_expected_minor": expected[ChipSet.ROLLING]}


def sets_apart(count: TrayCount) -> str:
    """Say how each set of chips compares with the books, if the rolling chips differ. One set could hide the other."""
    if not count.rolling_difference_minor:
        return ""
    cash, rolling = (
        f"{currency().grouped(abs(gap))} {'short' if gap < 0 else 'over'}" if gap else "right"
        for gap in count.beyond_the_books.values()
    )
    return f"The rolling chips are {rolling}, and the cash chips are {cash}."


def _by_the_books(tx: TableTransaction) -> dict[ChipSet, int]:
    return {chip_set: tx.in_tray_minor(chip_set) for chip_set in ChipSet}


def _as_stored(chips: Chips) -> tuple[list[list[int]], int]:
    """Return the denominations that are present, largest first, and their total."""
    for denomination, how_many in chips.items():
        currency().check(denomination)
        if how_many < 0:
            raise AgainstRules(
                "invalid_chips", "There cannot be {how_many} chips of a denomination.", how_many=how_many
            )
    total_minor = sum(denomination * how_many for denomination, how_many in chips.items())
    return [[d, chips[d]] for d in sorted(chips, reverse=True) if chips[d]], total_minor


def open_table(tx: TableTransaction, chips: Chips, rolling_chips: Chips | None = None) -> TrayCount:
    """Open a table. Its first chips come from the cage; after that, an opener should equal the last closer."""
    May.COUNT_TRAY.require(tx.actor)
    if tx.table.is_open:
        raise WrongState("table_already_open", "{table} is already open.", table=tx.table)
    last_box = Box.objects.standing().filter(table=tx.table).order_by("number").last()
    books = _by_the_books(tx)
    fields = chip_fields(chips, rolling_chips) | expected_fields(books if last_box else None)
    count = TrayCount(table=tx.table, purpose=TrayCount.Purpose.OPENER, **fields)
    source = tx.account(AccountKind.OVER_SHORT if last_box else AccountKind.CAGE)
    added = {chip_set: found - books[chip_set] for chip_set, found in count.found.items()}
    tx.post(EntryKind.TRAY_COUNTED, count, tx.tray_moves(source, added))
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
    tx: TableTransaction,
    counted: dict[str, Any],
    purpose: TrayCount.Purpose,
    tracking: Tracking | None,
    *,
    closes_box: bool,
) -> TrayCount:
    box = tx.table.box
    assert box is not None
    _require_no_slip_on_its_way(tx)
    move_box_if_misdated(tx, box)
    if tracking:
        set_tracking(tx, box, tracking, coming_off=closes_box)
    count = TrayCount(
        table=tx.table,
        purpose=purpose,
        box=box,
        closes_box=closes_box,
        revision=TrayCount.next_revision(box=box, closes_box=True) if closes_box else 0,
        **counted,
        **expected_fields(_by_the_books(tx)),
    )
    difference = tx.tray_moves(tx.account(tray_difference_goes_to(box)), count.beyond_the_books)
    tx.post(EntryKind.TRAY_COUNTED, count, difference, stamp=tx.stamp(day=box.day))
    if closes_box:
        Box.objects.filter(pk=box.pk).update(awaits_count=True)
        if not box.tracking and not has_bets(box):
            review_box(tx, box, f"Box {box.number} came off.")
    return count


def count_tray(
    tx: TableTransaction,
    chips: Chips,
    rolling_chips: Chips | None = None,
    *,
    change_box: bool = True,
    tracking: Tracking | None = None,
) -> TrayCount:
    """Count the tray between two hands, with the shoe and the patrons staying as they are.

    `tracking` says of a box with no keyed bet whether it had rated play, or none.
    """
    May.COUNT_TRAY.require(tx.actor)
    tx.require_open()
    count = _count_open_tray(
        tx, chip_fields(chips, rolling_chips), TrayCount.Purpose.SHIFT, tracking, closes_box=change_box
    )
    if change_box:
        _put_on_box(tx, count, count.box)
    return count


def close_table(
    tx: TableTransaction, chips: Chips, rolling_chips: Chips | None = None, *, tracking: Tracking | None = None
) -> TrayCount:
    """Close a table, and any rating left open at it. Commission that patrons left unpaid stays owed."""
    May.COUNT_TRAY.require(tx.actor)
    tx.require_open()
    if tx.table.shoe_id:
        raise WrongState("shoe_under_way", "{table} has a shoe under way; end it first.", table=tx.table)
    if tx.seated_patrons:
        seats = ", ".join(sorted({seated.seat for seated in tx.seated_patrons.values()}, key=tx.table.seats.index))
        raise WrongState("patrons_seated", "{table} still has patrons, at seats {seats}.", table=tx.table, seats=seats)
    close_with_table(tx)
    count = _count_open_tray(tx, chip_fields(chips, rolling_chips), TrayCount.Purpose.CLOSER, tracking, closes_box=True)
    tx.set_box(None)
    set_dealer(tx, None)
    return count
