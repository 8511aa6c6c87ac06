"""Counting drop boxes."""

from django.db.models import QuerySet

from casino.core.db.queries import first_or_404
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.roles import May
from ledger.journal import Move, Stamp
from tables.custody.restating import unrecorded_cash_minor
from tables.custody.tracking import has_bets, review_box
from tables.kinds import AccountKind, EntryKind
from tables.models import Box, BoxCount, Table
from tables.transaction import TableTransaction


def boxes_to_count() -> QuerySet[Box]:
    """Return the boxes that have left their tables and have no count yet."""
    return Box.objects.filter(awaits_count=True).order_by("day", "table__code", "number")


def find_box(table: Table, number: int) -> Box:
    found = Box.objects.standing().filter(table=table, number=number)
    return first_or_404(found, "unknown_box", "{table} has no box {number}.", table=table, number=number)


def choose_box(tx: TableTransaction, number: int | None) -> Box:
    if number is not None:
        box = find_box(tx.table, number)
        if box.pk == tx.table.box_id:
            raise WrongState("box_on_table", "Box {number} is still on {table}.", number=number, table=tx.table)
        return box
    waiting = list(boxes_to_count().filter(table=tx.table))
    if not waiting:
        raise WrongState(
            "no_box_to_count", "{table} has no box waiting for a count. For a recount, say which box.", table=tx.table
        )
    if len(waiting) > 1:
        numbers = ", ".join(f"{box.number} ({box.day})" for box in waiting)
        raise AgainstRules(
            "box_needed",
            "{table} has several uncounted boxes: {numbers}. Say which this is.",
            table=tx.table,
            numbers=numbers,
        )
    return waiting[0]


def count_box(
    tx: TableTransaction, counted_minor: int, *, number: int | None = None, reason: str | None = None
) -> BoxCount:
    """Record a box's cash. Counting a box again supersedes its earlier count, which is kept."""
    May.COUNT_BOX.require(tx.actor)
    currency().check(counted_minor, allow_zero=True)
    memo = clean_reason(reason) if reason else ""
    box = choose_box(tx, number)
    count = post_count(tx, box, counted_minor, tx.stamp(), memo)
    if box.tracking in (Box.Tracking.KEYED, Box.Tracking.UNKEYED) and not has_bets(box):
        review_box(tx, box, f"Box {box.number} was counted.")
    return count


def post_count(
    tx: TableTransaction, box: Box, counted_minor: int, stamp: Stamp, memo: str, *, corrects: int | None = None
) -> BoxCount:
    """Record a box's count or recount, on the box's own day and shift."""
    earlier = box.counts.standing().order_by("attempt").last()
    cage, over_short = tx.account(AccountKind.CAGE), tx.account(AccountKind.OVER_SHORT)
    cash = tx.journal.account(AccountKind.DROP_BOX, box.pk)
    was_over = unrecorded_cash_minor(box) if earlier and box.is_rated else 0
    added = counted_minor - (earlier.counted_minor if earlier else cash.balance_minor)
    # A rated box's cash beyond the records is unrated drop, and so game win.
    won = max(0, was_over + added) - max(0, was_over) if box.is_rated else 0
    moves = [] if earlier else [Move(cage, cash, counted_minor)]
    moves.append(Move(cage if earlier else cash, over_short, added - won))
    if won:
        moves.append(Move(cage if earlier else cash, tx.account(AccountKind.RATED_WIN), won))
    attempt = earlier.attempt + 1 if earlier else 1
    revision = BoxCount.next_revision(box=box, attempt=attempt)
    count = BoxCount(box=box, attempt=attempt, revision=revision, counted_minor=counted_minor)
    stamp = stamp._replace(gaming_day=box.day, period=box.pk, shift=box.shift, custodian_id=None)
    tx.post(EntryKind.BOX_COUNTED, count, moves, stamp=stamp, memo=memo, corrects=corrects, completes_day=not earlier)
    Box.objects.filter(pk=box.pk).update(awaits_count=False)
    return count
