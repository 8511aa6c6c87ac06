"""Correcting counts of trays and boxes."""

from datetime import datetime

from casino.core.days import shift_at
from casino.core.errors import WrongState
from casino.core.house import currency
from ledger.models import Entry
from tables.corrections.base import Correctable, Correction, Details, refuse_stranding, standing_entries
from tables.custody import boxes
from tables.custody.box_days import CHANGEOVER_WINDOW, move_box
from tables.custody.counts import Chips, chip_fields, expected_fields
from tables.custody.restating import TrayHistory, box_after, box_before, closer_of, opener_of, tray_difference_goes_to
from tables.dealers import set_dealer
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import Box, BoxCount, Slip, TrayCount
from tables.ratings.actions import follow_closer

# These say nothing that depends on which box was on the table.
_WITHOUT_A_BOX = (
    EntryKind.RULES_SET,
    EntryKind.DEALER_CHANGED,
    EntryKind.COUNT_SIGNED,
    EntryKind.CARD_TAKEN_BACK,
    EntryKind.HAND_CANCELLED,
    EntryKind.SHOE_PASSED,
    EntryKind.SLIP_REQUESTED,
    EntryKind.SLIP_ISSUED,
    EntryKind.SLIP_VOIDED,
    EntryKind.RESTATED,
    EntryKind.AMENDED,
    EntryKind.RATING_CHANGED,
    EntryKind.PIT_CHANGED,
)


def chips_of(record: TrayCount | Slip) -> Details:
    return {"chips": dict(record.chips), "rolling_chips": dict(record.rolling_chips)}


def without_empty_stacks(details: Details) -> Details:
    return details | {
        name: {denomination: how_many for denomination, how_many in details[name].items() if how_many}
        for name in ("chips", "rolling_chips")
    }


class TrayCountEntry(Correctable):
    void_kind = EntryKind.COUNT_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.count = count = TrayCount.objects.get(pk=entry.pk)
        self.opened = Box.objects.standing().filter(opener=entry.original_id).first()
        if count.closes_box or count.box is None:
            self.instead_of_restoring = "It changed the box, so count the tray again."

    def details(self) -> Details:
        return {**chips_of(self.count), "occurred_at": self.entry.occurred_at}

    def resolve(self, fix: Correction, changes: Details) -> Details:
        return without_empty_stacks(super().resolve(fix, changes))

    def neighbours(self) -> tuple[Entry | None, Entry | None]:
        counts = TrayCount.objects.standing().filter(table=self.count.table_id).in_order().select_related("entry")
        place = self.entry.original_id
        before, after = counts.before(place).last(), counts.after(place).first()
        return before.entry if before else None, after.entry if after else None

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        later = self.opened or (self.count.box and box_after(self.count.box))
        fix.box_ids.update([later.pk] if later else [])

    def enter(self, fix: Correction, *, chips: Chips, rolling_chips: Chips, occurred_at: datetime) -> None:
        tx, was, box = fix.table_tx, self.count, self.count.box
        posting = fix.replacing(self.entry, occurred_at)
        earlier = None if box or self.opened is None else box_before(self.opened)
        expected: dict[ChipSet, int] | None
        if box:
            expected = {each: TrayHistory(box, each).before(self.entry.original_id) for each in ChipSet}
            shift = shift_at(tx.days.named(box.day), occurred_at)
            posting["stamp"] = posting["stamp"]._replace(gaming_day=box.day, shift=shift)
        else:
            closer = earlier and closer_of(earlier)
            expected = closer.found if closer else None
        count = TrayCount(
            table=tx.table,
            purpose=was.purpose,
            box=box,
            closes_box=was.closes_box,
            revision=TrayCount.next_revision(box=box, closes_box=True) if was.closes_box else was.revision + 1,
            **chip_fields(chips, rolling_chips),
            **expected_fields(expected),
        )
        source = tx.account(AccountKind.CAGE if expected is None else tray_difference_goes_to(box))
        tx.post(EntryKind.TRAY_COUNTED, count, tx.tray_moves(source, count.beyond_the_books), **posting)
        if box and was.purpose == TrayCount.Purpose.CLOSER:
            follow_closer(tx, box, self.entry, occurred_at, fix.reason)
        # A count under a fast clock can make its box look misdated, and so move it to a later day.
        latest_day = tx.days.at(occurred_at + CHANGEOVER_WINDOW).day
        if box and box.day > latest_day and (went_on_at := opener_of(box).occurred_at) <= occurred_at:
            move_box(tx, box, went_on_at, fix.reason)
        if self.opened and occurred_at != self.entry.occurred_at:
            move_box(tx, self.opened, occurred_at, fix.reason)

    def remove(self, fix: Correction) -> None:
        """Void the count. Any box that it took off goes back on the table, in place of any that it put on."""
        tx, closed = fix.table_tx, self.count.box if self.count.closes_box else None
        later: list[int] = []
        if self.opened:
            in_box = standing_entries().filter(period=self.opened.pk).exclude(kind__in=_WITHOUT_A_BOX)
            later += in_box.values_list("pk", flat=True)
            later += [] if closed else tx.table.slips.filter(status=Slip.Status.ISSUED).values_list("pk", flat=True)
        if closed:
            later += closed.counts.standing().values_list("pk", flat=True)
            reopened = None if self.opened else box_after(closed)
            later += [TrayHistory(reopened).opener.pk] if reopened else []
        refuse_stranding(later)
        self.reverse(fix)
        if self.opened:
            fix.reverse(self.opened.entry, EntryKind.BOX_VOIDED)
        if self.opened or closed:
            tx.set_box(closed)
        if closed:
            Box.objects.filter(pk=closed.pk).update(awaits_count=False)
            if self.count.purpose == TrayCount.Purpose.CLOSER:
                follow_closer(tx, closed, self.entry, None, fix.reason)
        elif self.opened:
            set_dealer(tx, None)


class BoxCountEntry(Correctable):
    void_kind = EntryKind.BOX_COUNT_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.count = BoxCount.objects.select_related("box").get(pk=entry.pk)

    def details(self) -> Details:
        count = self.count
        return {"counted_minor": count.counted_minor, "box": count.box.number, "occurred_at": self.entry.occurred_at}

    def neighbours(self) -> tuple[Entry | None, Entry | None]:
        closer = closer_of(self.count.box)
        return closer.entry if closer else None, None

    def reverse(self, fix: Correction) -> None:
        box = self.count.box
        if latest := box.counts.standing().filter(attempt__gt=self.count.attempt).order_by("attempt").last():
            raise WrongState(
                "later_entries",
                "Box {number} has been recounted, and entry {latest} is the count that stands.",
                number=box.number,
                latest=latest.pk,
            ).with_details(entries=[latest.pk])
        super().reverse(fix)
        Box.objects.filter(pk=box.pk).update(awaits_count=self.count.attempt == 1)

    def enter(self, fix: Correction, *, counted_minor: int, box: int, occurred_at: datetime) -> None:
        currency().check(counted_minor, allow_zero=True)
        posting, chosen = fix.replacing(self.entry, occurred_at), boxes.choose_box(fix.table_tx, box)
        others = chosen.counts.standing()
        if other := (others.after(self.entry.original_id) if chosen == self.count.box else others).last():
            raise WrongState(
                "box_counted",
                "Entry {other} is the count that stands for box {box}. Void that first; if it is another box's "
                "count, correct its void afterwards to enter it there.",
                other=other.pk,
                box=box,
            ).with_details(entries=[other.pk])
        boxes.post_count(fix.table_tx, chosen, counted_minor, **posting)
