"""The schedule of the night's work, which is kept in the database. Every function here is safe to repeat."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from casino.core.days import ONE_DAY, Days
from casino.core.errors import WrongState
from casino.core.house import house
from ledger.journal import HOUSE_BOOK
from ledger.models import Book
from reports.hold.history import first_day_changed
from reports.hold.rollups import days_touched
from reports.models import DUE, BookCursor, BookDay, Comparison, HistoryFault, Job, Night, Staleness, StoredReport
from reports.nightly.premature import latest_honest_time

# After this long, work that a worker took and never finished is given out again.
LEASE = timedelta(minutes=2)
OVERDUE_AFTER = timedelta(minutes=30)
_BETWEEN_PROVISIONAL_REPORTS = timedelta(minutes=10)

AnyJob = TypeVar("AnyJob", bound=Job)


def discover() -> None:
    """Schedule work for every day that has new entries, and for every day since installation that has no report."""
    for book_id in list(_books_with_new_entries().order_by("pk").values_list("pk", flat=True)):
        _note_new_entries(book_id)
    days = Days()
    first, today = days.at(house().installed_at).day, days.today().day
    known = set(Night.objects.filter(day__gte=first).values_list("day", flat=True))
    for day in {first + timedelta(days=n) for n in range((today - first).days)} - known:
        with transaction.atomic():
            want_night(day)
    _note_wrong_clock(today)


def earliest_day_unseen() -> date | None:
    """Return the earliest day that has entries which `discover` has yet to note."""
    seen = dict(_books_with_new_entries().values_list("pk", "seen"))
    return min((day for _, day in days_touched(seen)), default=None)


def _books_with_new_entries() -> QuerySet[Any]:
    return Book.objects.annotate(seen=Coalesce("cursor__seen_sequence", 0)).filter(last_sequence__gt=F("seen"))


def _note_wrong_clock(today: date) -> None:
    """Schedule a comparison for each report that a change of the clock may have made premature, or no longer so."""
    known, ended = Q(staleness=Staleness.PREMATURE), Q(report__day__lt=today)
    dated_ahead = Q(report__entry__recorded_at__gt=latest_honest_time())
    if doubtful := list(
        Comparison.objects.filter((dated_ahead & ~known) | (known & ended)).values_list("pk", flat=True)
    ):
        Comparison.objects.filter(pk__in=doubtful).update(wanted=F("wanted") + 1)


@transaction.atomic
def _note_new_entries(book_id: int) -> None:
    cursor = BookCursor.objects.select_for_update().get_or_create(book_id=book_id)[0]
    touched = days_touched({book_id: cursor.seen_sequence})
    for (_, day), last in sorted(touched.items()):
        want_night(day)
        BookDay.objects.update_or_create(book_id=book_id, day=day, defaults={"wanted": last})
    if touched:
        first = min(first_day_changed(book_id, cursor.seen_sequence) or date.max, *(day for _, day in touched))
        later = Comparison.objects.filter(report__day__gte=first)
        later.exclude(staleness=Staleness.PREMATURE).update(wanted=F("wanted") + 1)
    cursor.seen_sequence = max(touched.values(), default=cursor.seen_sequence)
    cursor.save()


def want_night(day: date) -> None:
    """Schedule a day's report. A day that has one is revised only if its figures or findings have changed."""
    Night.objects.get_or_create(day=day)
    Night.objects.filter(day=day).update(wanted=F("wanted") + 1)
    # The house's book carries the checks that belong to no table, so it is checked every night.
    BookDay.objects.get_or_create(book=Book.objects.get(name=HOUSE_BOOK), day=day)


@transaction.atomic
def redo(day: date) -> None:
    """Schedule a new check and a new revision of a day, even if nothing has been added to it."""
    if day >= Days().today().day:
        raise WrongState("day_open", "{day} has not ended yet.", day=day)
    want_night(day)
    BookDay.objects.filter(day=day).update(done=-1)
    Comparison.objects.filter(report__day=day).update(revision_requested=True)


@transaction.atomic
def request_revision(report: StoredReport) -> None:
    """Schedule a revision to replace this one. A second request for the same report makes no further revision."""
    want_night(report.day)
    Comparison.objects.filter(report=report).update(revision_requested=True)


def _unleased() -> Q:
    """Match the jobs that no worker holds. A lease that ends too far ahead was taken under a wrong clock."""
    return Q(leased_until=None) | ~Q(leased_until__range=(timezone.now(), latest_honest_time() + LEASE))


def due_checks() -> QuerySet[BookDay]:
    return BookDay.objects.filter(DUE, _unleased(), day__lt=Days().today().day).order_by("day", "book")


def due_nights() -> QuerySet[Night]:
    """Return the days that await a report, have ended, and have had every book checked."""
    unchecked = BookDay.objects.filter(DUE, day=OuterRef("day"))
    return Night.objects.filter(DUE, _unleased(), ~Exists(unchecked), day__lt=Days().today().day).order_by("day")


def due_comparisons() -> QuerySet[Comparison]:
    return Comparison.objects.filter(DUE, _unleased()).order_by("report__day")


def is_too_soon(day: date) -> bool:
    """Say whether the day's last provisional report is so recent that the next should wait for more counts."""
    lately = (timezone.now() - _BETWEEN_PROVISIONAL_REPORTS, latest_honest_time())
    latest = StoredReport.objects.filter(
        day=day, entry__recorded_at__range=lately, comparison__revision_requested=False
    ).first()
    return bool(latest and latest.body["provisional"])


@contextmanager
def leased(due: QuerySet[AnyJob]) -> Iterator[AnyJob | None]:
    """Lease the first of these due jobs. Yield None if there is none, or if another worker has just taken it."""
    job, until, jobs = due.first(), timezone.now() + LEASE, due.model._default_manager
    if job is None or not jobs.filter(DUE, _unleased(), pk=job.pk).update(leased_until=until):
        yield None
        return
    try:
        yield job
    finally:
        jobs.filter(pk=job.pk, leased_until=until).update(leased_until=None)


def overdue_night() -> date | None:
    """Return the last gaming day if it ended more than `OVERDUE_AFTER` ago and still has no report."""
    days = Days()
    day = days.at(timezone.now() - OVERDUE_AFTER).day - ONE_DAY
    expected = day >= days.at(house().installed_at).day
    stored = StoredReport.objects.filter(day=day, entry__recorded_at__lte=latest_honest_time())
    return day if expected and not stored.exists() else None


def recent_faults(today: date) -> Counter[date]:
    """Count the faults that the latest checks found, for each day of the past week that has any."""
    checks = BookDay.objects.filter(day__range=(today - timedelta(days=7), today - ONE_DAY), faults__gt=0)
    of_old_days = HistoryFault.objects.filter(night__gte=today - timedelta(days=7)).values_list("night", flat=True)
    return Counter(dict(checks.values_list("day").annotate(total=Sum("faults")).order_by("-day"))) + Counter(
        of_old_days
    )
