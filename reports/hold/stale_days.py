"""The days whose figures new entries may have changed."""

from collections.abc import Mapping
from datetime import date

from django.db.models import Count, Max, Q

from ledger.models import Entry
from tables.kinds import EntryKind
from tables.models import Box

_BOOKS_AT_ONCE = 100
_COUNTS = Q(kind__in=(EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED)) | Q(corrects__isnull=False)


def days_touched(seen: Mapping[int, int]) -> dict[tuple[int, date], int]:
    """Given the last sequence number seen in some books: each book and day with newer entries, and the newest."""
    touched: dict[tuple[int, date], int] = {}
    newer = [Q(book=book_id, sequence__gt=sequence) for book_id, sequence in seen.items()]
    for start in range(0, len(newer), _BOOKS_AT_ONCE):
        entries = Entry.objects.filter(Q(*newer[start : start + _BOOKS_AT_ONCE], _connector=Q.OR))
        groups = entries.values_list("book", "gaming_day", "period")
        found = list(groups.annotate(last=Max("sequence"), counts=Count("pk", filter=_COUNTS)).order_by("last"))
        boxes = Box.objects.in_bulk({period for _, _, period, _, _ in found if period})
        for book_id, day, period, last, counts in found:
            # An entry bears on its own day, and on the day of the box that was on the table.
            box = boxes.get(period)
            days = {day, box.day, *(_days_that_rely_on(box) if counts else ())} if box else {day}
            touched |= {(book_id, each): last for each in days}
    return touched


def _days_that_rely_on(box: Box) -> set[date]:
    """Those through which it stayed on the table, so that they have no box of their own."""
    days = set(Entry.objects.filter(period=box.pk).values_list("gaming_day", flat=True).distinct())
    return days - set(Box.objects.standing().filter(table=box.table_id, day__in=days).values_list("day", flat=True))
