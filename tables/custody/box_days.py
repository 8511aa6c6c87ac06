"""The gaming day and shift of a drop box, and refiling the box when its count had the wrong time."""

from datetime import date, datetime, timedelta

from django.db.models import Max, Min

from casino.core.days import ONE_DAY, shift_at
from ledger.journal import Stamp
from ledger.models import Entry
from ledger.versions import filing, net_moves, reversal
from tables.amendments import amend
from tables.custody.restating import box_after, box_before, opener_of
from tables.kinds import EntryKind
from tables.models import Box, OpeningIou, TrayCount
from tables.transaction import TableTransaction

# A box changed this shortly before a shift or day ends is the next one's box.
CHANGEOVER_WINDOW = timedelta(minutes=45)


def day_and_shift(tx: TableTransaction, at: datetime, purpose: str, earlier: Box | None) -> tuple[date, str]:
    """Return the gaming day and shift of a box that goes on the table at this time.

    A box changed just before a day or shift begins belongs to the coming one. An opener's box belongs to the coming day
    only if the box before it already does.
    """
    coming = tx.days.at(at + CHANGEOVER_WINDOW)
    if purpose != TrayCount.Purpose.OPENER:
        return coming.day, shift_at(coming, at + CHANGEOVER_WINDOW)
    day = coming if earlier and earlier.day == coming.day else tx.days.at(at)
    return day.day, shift_at(day, at)


def move_box(tx: TableTransaction, box: Box, at: datetime, memo: str) -> None:
    """File a box, and the postings of its counts, as if it had gone on at this time."""
    opener, was = opener_of(box), box.day
    day, shift = day_and_shift(tx, at, opener.purpose, box_before(box))
    amend(tx, box, Stamp.of(box.entry)._replace(gaming_day=was, period=box.pk), memo, day=day, shift=shift)
    if box.pk == tx.table.box_id:
        tx.table.box = box
    if day == was:
        return
    # Commission left unpaid is part of a rated box's win.
    unpaid = OpeningIou.objects.standing().filter(entry__period=box.pk, entry__kind=EntryKind.UNPAID_COMMISSION)
    counts = [*box.tray_counts.standing(), *box.counts.standing(), *unpaid]
    counts += [opener] if opener.purpose == TrayCount.Purpose.OPENER and filing(opener.entry).gaming_day == was else []
    for entry in (count.entry for count in counts):
        moves, stamp = net_moves(tx.journal, entry), tx.stamp_like(filing(entry))
        for filed_on, postings in ((stamp.gaming_day, reversal(moves)), (day, moves)):
            on_day = stamp._replace(gaming_day=filed_on)
            tx.post(EntryKind.RESTATED, moves=postings, stamp=on_day, memo=memo, corrects=entry.original_id)
    # The next box's day opens with the count that closed this one.
    if later := box_after(box):
        stamp = tx.stamp_like(Stamp.of(later.entry))._replace(gaming_day=later.day, period=later.pk)
        tx.post(EntryKind.RESTATED, stamp=stamp, memo=memo, corrects=later.pk)


def _clock_ran_ahead(tx: TableTransaction) -> bool:
    """Whether entries dated in the future came from a fast clock, and not from one that is now slow."""
    future = Entry.objects.filter(recorded_at__gt=tx.now)
    ahead = future.aggregate(first=Min("recorded_at"), last=Max("recorded_at"), id=Min("pk", default=0))
    before = Entry.objects.filter(pk__lt=ahead["id"]).order_by("pk").last()
    return before is not None and ahead["last"] - ahead["first"] <= tx.now - before.recorded_at + ONE_DAY


def move_box_if_misdated(tx: TableTransaction, box: Box) -> None:
    """Move a box that went on under a wrong clock to the day on which play went on under the right one."""
    latest_day, earlier = tx.days.at(tx.now + CHANGEOVER_WINDOW).day, box_before(box)
    ahead = box.day > latest_day and _clock_ran_ahead(tx)
    behind = earlier is not None and box.day + ONE_DAY < earlier.day <= latest_day
    if ahead or behind:
        since = Entry.objects.filter(period=box.pk, occurred_at__lte=tx.now, corrects=None)
        if earlier and behind:
            since = since.filter(gaming_day__gte=earlier.day)
        first = since.order_by("pk").values_list("occurred_at", flat=True).first()
        move_box(tx, box, first or tx.now, "The server's clock was wrong when this box went on.")
