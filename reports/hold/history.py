"""The drop and win that were brought in for days before Pitbook, as hold reports read them."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

from django.db.models import Max, Q

from ledger.models import Entry
from reports.hold.scope import Scope
from tables.custody.history import TableDay, days_with_a_box
from tables.models import PastDay


def history_in(scope: Scope) -> dict[TableDay, Counter[str]]:
    """Return each table-day's amounts. One that Pitbook has since counted is left out, so as not to count twice."""
    past_days = PastDay.objects.standing().filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    found = {
        (table_id, day): Counter({"days_brought_in": 1, "drop_brought_in": drop, "win_brought_in": win})
        for table_id, day, drop, win in past_days.values_list("table", "day", "drop_minor", "win_minor")
    }
    for table_day in days_with_a_box(found):
        del found[table_day]
    return found


def history_changed(since: Mapping[int, int], first: date, last: date) -> dict[int, int]:
    """Return the books in which these days were brought in or voided after the sequence numbers `since`.

    Each has its newest such entry. Those entries are filed under a later day, so `days_touched` does not find them.
    """
    past_days = PastDay.objects.filter(day__range=(first, last))
    if not (newest := dict(past_days.values_list("table").annotate(Max("entry__sequence")))):
        return {}
    for book, void in (
        Entry.objects.filter(reverses__in=past_days.values("pk")).values_list("book").annotate(Max("sequence"))
    ):
        newest[book] = max(newest[book], void)
    return {book: sequence for book, sequence in newest.items() if sequence > since.get(book, 0)}


def first_day_changed(book_id: int, after: int) -> date | None:
    """Return the earliest day that a book's entries after a sequence number have brought in or voided."""
    newer = Entry.objects.filter(book=book_id, sequence__gt=after, period=None)
    changed = PastDay.objects.filter(Q(pk__in=newer.values("pk")) | Q(pk__in=newer.values("reverses")), table=book_id)
    return changed.order_by("day").values_list("day", flat=True).first()
