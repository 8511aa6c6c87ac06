"""A stored report is stale when the books no longer say what it says.

Figures are read again only if an entry made since the last comparison bears on the report's day or an earlier one.
"""

from collections.abc import Mapping
from datetime import date

from django.db.models import Max

from ledger.findings import Result
from ledger.models import Book, Entry
from reports.hold.history import history_changed
from reports.hold.report import Report
from reports.hold.rollups import days_touched
from reports.hold.scope import ends_month
from reports.models import BookDay, Comparison, Staleness, StoredReport
from reports.nightly import statement
from reports.nightly.findings import findings_of
from reports.nightly.premature import is_premature
from reports.nightly.statement import settings_for
from reports.reconciliation.books import reconcile_book, reconcile_floor
from tables.models import Table

# The last sequence number in each book, by the book's id.
Heads = Mapping[int, int]


def heads_of(body: Report) -> Heads:
    return {head["book"]: head["sequence"] for head in body["heads"]}


def books_touched(since: Heads, first: date, last: date) -> dict[int, int]:
    """Return the books whose entries after `since` may have changed these days, each with its newest such entry."""
    newest = dict(BookDay.objects.filter(day__range=(first, last)).values_list("book").annotate(Max("wanted")))
    books = Book.objects.values_list("pk", "cursor__seen_sequence", "last_sequence")
    unseen = {book: max(seen or 0, since.get(book, 0)) for book, seen, head in books if head > (seen or 0)}
    for (book, day), sequence in days_touched(unseen).items():
        if first <= day <= last:
            newest[book] = max(sequence, newest.get(book, 0))
    newest = {book: sequence for book, sequence in newest.items() if sequence > since.get(book, 0)}
    for book, box in Table.objects.filter(pk__in=newest).exclude(box=None).values_list("pk", "box"):
        # A later day's play changes nothing while its box is on the table: no counted figure is known until it is off.
        entries = Entry.objects.filter(book=book, sequence__range=(since.get(book, 0) + 1, newest[book]))
        if not entries.exclude(gaming_day__gt=last, period=box, corrects=None).exists():
            del newest[book]
    for book, sequence in history_changed(since, first, last).items():
        newest[book] = max(sequence, newest.get(book, 0))
    return newest


def staleness_of(report: StoredReport) -> Staleness:
    """Say how a stored report differs from the books. Call it inside a `snapshot`."""
    if is_premature(report):
        return Staleness.PREMATURE
    kept = Comparison.objects.filter(report=report).exclude(heads=None).first()
    since, known = (dict(kept.heads or ()), kept.staleness) if kept else (heads_of(report.body), Staleness.NONE)
    return _compare(report) if books_touched(since, date.min, report.day) else Staleness(known)


def is_revised_unasked(day: date, staleness: Staleness) -> bool:
    """Say whether the nightly job revises a report that is stale in this way, without being asked.

    If only its month-to-date or year-to-date figures are stale, it does so only for a month's last day.
    """
    return bool(staleness) and (staleness != Staleness.TO_DATE or ends_month(day))


def _compare(report: StoredReport) -> Staleness:
    day, body = report.day, report.body
    settings, own_books = settings_for(day, as_in=body), books_touched(heads_of(body), day, day)
    fresh = statement.of_the_day(day, settings)
    day_before = fresh.pop("previous")
    if not own_books:
        del fresh["exceptions"]  # Only the day's own entries add to them, though a later release may list more kinds.
    if not statement.agree(body, fresh) or (own_books and _warnings_differ(body, day, own_books)):
        return Staleness.DAY
    if statement.agree(body["previous"], day_before) and all(
        statement.agree(body[name], part) for name, part in statement.to_date(day, settings)
    ):
        return Staleness.NONE
    return Staleness.TO_DATE


def _warnings_differ(body: Report, day: date, books: Mapping[int, int]) -> bool:
    """Compare the report's warnings with the present ones. A signature on a count changes these and no figure."""
    checked, fresh = dict(BookDay.objects.filter(day=day).values_list("book", "done")), Result()
    unchecked = [book for book, newest in books.items() if checked.get(book, -1) < newest]
    for book in Book.objects.filter(pk__in=unchecked):
        reconcile_book(book, day, fresh)
    reconcile_floor(day, fresh)
    was, now = (
        {each["id"] for each in findings if each["level"] == "warning"}
        for findings in (body["findings"], findings_of(day, fresh, in_place_of=unchecked))
    )
    return was != now
