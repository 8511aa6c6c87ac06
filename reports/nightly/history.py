"""Old days are checked again, a few each night, so that no day goes more than 30 days unchecked.

A fault that turns up is listed in the latest report. The old day's own report stays as it was signed.
"""

import time
from datetime import date, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet

from casino.core.days import ONE_DAY, Days
from casino.core.db.database import snapshot
from ledger import verify
from ledger.findings import Result
from ledger.journal import HOUSE_BOOK
from ledger.models import Account, Book
from reports.models import DUE, BookDay, HistoryFault
from reports.nightly import schedule
from reports.reconciliation.books import reconcile_book, reconcile_orphans

CYCLE = timedelta(days=30)


def next_turn(day: date, today: date) -> date:
    """Return when a day is next rechecked. The date sets the turn, so imported days are spread over the cycle."""
    return today + CYCLE - (today - day) % CYCLE


def due_rechecks() -> QuerySet[BookDay]:
    """Return the days whose turn has come, longest overdue first. A turn too far ahead was set under a wrong clock."""
    today = Days().today().day
    is_due = Q(recheck_on__lte=today) | Q(recheck_on__gt=today + CYCLE) | Q(recheck_on=None)
    return BookDay.objects.filter(is_due, ~DUE, day__lt=today).order_by("recheck_on", "day", "book")


def recheck_old_days(*, seconds: float = float("inf")) -> None:
    """Check what is due until none is left or the time is up. Workers can do it side by side."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and (job := due_rechecks().defer("evidence", "iou_changes").first()):
        today = Days().today().day
        # If this fails or the worker dies, the rest go on, and this one is tried again tomorrow.
        if BookDay.objects.filter(pk=job.pk, recheck_on=job.recheck_on).update(recheck_on=today + ONE_DAY):
            _recheck(job, today)


def _recheck(job: BookDay, today: date) -> None:
    result, book = Result(), Book.objects.get(pk=job.book_id)
    with snapshot():
        reconcile_book(book, job.day, result)
        if book.name == HOUSE_BOOK and not BookDay.objects.filter(book=book, day__lt=job.day).exists():
            # This is the house's first day, whose turn comes once in each cycle.
            _check_what_no_day_covers(result)
    reported = {finding.get("id") for finding in job.findings}
    faults = [finding.as_stored() for finding in result.findings if finding.level == "fault"]
    with transaction.atomic():
        for fault in (fault for fault in faults if fault["id"] not in reported):
            night = today - ONE_DAY
            if HistoryFault.objects.get_or_create(night=night, finding_id=fault["id"], defaults={"finding": fault})[1]:
                schedule.want_night(night)
        BookDay.objects.filter(pk=job.pk).update(checked_on=today, recheck_on=next_turn(job.day, today))


def _check_what_no_day_covers(result: Result) -> None:
    """Check rows that have no entry, debts that no transfer made, and days that have no check scheduled."""
    reconcile_orphans(result)
    result.add(None, None, verify.check_balances(Account.objects.exclude(balance_minor=0)))
    for book in Book.objects.filter(cursor__isnull=False).select_related("cursor"):
        noted = book.entries.filter(sequence__lte=book.cursor.seen_sequence).values_list("gaming_day", flat=True)
        scheduled = BookDay.objects.filter(book=book).values_list("day", flat=True)
        for day in sorted(set(noted.distinct()) - set(scheduled)):
            reconcile_book(book, day, result)


def progress(day: date) -> dict[str, Any]:
    """Say how much of the history before a day has been checked, in every book, in the past 30 days."""
    since = Days().today().day - CYCLE
    stale = Q(checked_on=None) | Q(checked_on__lt=since)
    found = BookDay.objects.filter(day__lt=day).aggregate(
        days=Count("day", distinct=True),
        behind=Count("day", distinct=True, filter=stale),
        earliest=Min("day", filter=stale),
    )
    return {
        "days": found["days"],
        "days_checked": found["days"] - found["behind"],
        "since": since.isoformat(),
        "earliest_unchecked": found["earliest"] and found["earliest"].isoformat(),
    }
