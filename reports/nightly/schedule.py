"""Which work is due. The database is the truth, and a message only a hint: any of this is safe to repeat."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from casino.core.days import ONE_DAY, Days
from casino.core.errors import WrongState
from casino.core.house import house
from ledger.journal import HOUSE_BOOK
from ledger.models import Book
from reports.hold.stale_days import days_touched
from reports.models import DUE, BookCursor, BookDay, Comparison, HistoryFault, Job, Night, Staleness, StoredReport
from reports.nightly.premature import latest_honest_time

# After this long, work that a worker took and never finished is given out again.
LEASE = timedelta(minutes=2)
OVERDUE_AFTER = timedelta(minutes=30)
_BETWEEN_PROVISIONAL_REPORTS = timedelta(minutes=10)


def discover() -> None:
    """Note every day that has new entries, and every day since installation that has no report."""
    behind = Book.objects.alias(seen=Coalesce("cursor__seen_sequence", 0)).filter(last_sequence__gt=F("seen"))
    for book_id in list(behind.order_by("pk").values_list("pk", flat=True)):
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
    behind = Book.objects.annotate(seen=Coalesce("cursor__seen_sequence", 0)).filter(last_sequence__gt=F("seen"))
    return min((day for _, day in days_touched(dict(behind.values_list("pk", "seen")))), default=None)


def _note_wrong_clock(today: date) -> None:
    """Have reports looked at that may have become premature, or ceased to be, with no new entry."""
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
        later = Comparison.objects.filter(report__day__gte=min(day for _, day in touched))
        later.exclude(staleness=Staleness.PREMATURE).update(wanted=F("wanted") + 1)
    cursor.seen_sequence = max(touched.values(), default=cursor.seen_sequence)
    cursor.save()


def want_night(day: date) -> None:
    Night.objects.get_or_create(day=day)
    Night.objects.filter(day=day).update(wanted=F("wanted") + 1)
    # The house's book carries the checks that belong to no table, so it is checked every night.
    BookDay.objects.get_or_create(book=Book.objects.get(name=HOUSE_BOOK), day=day)


@transaction.atomic
def redo(day: date) -> None:
    """Have a day checked and reported again, though nothing has been added to it."""
    if day >= Days().today().day:
        raise WrongState("day_open", "{day} has not ended yet.", day=day)
    want_night(day)
    BookDay.objects.filter(day=day).update(done=-1)
    Comparison.objects.filter(report__day=day).update(revision_requested=True)


@transaction.atomic
def request_revision(report: StoredReport) -> None:
    """Have this revision replaced. Asking twice, or once it has been, brings no further one."""
    want_night(report.day)
    Comparison.objects.filter(report=report).update(revision_requested=True)


def _unleased() -> Q:
    """A lease that ends too far ahead was taken under a wrong clock."""
    return Q(leased_until=None) | ~Q(leased_until__range=(timezone.now(), latest_honest_time() + LEASE))


def due_checks() -> QuerySet[BookDay]:
    return BookDay.objects.filter(DUE, _unleased(), day__lt=Days().today().day).order_by("day", "book")


def due_nights() -> QuerySet[Night]:
    """Days that have ended, and whose every book has been checked."""
    unchecked = BookDay.objects.filter(DUE, day=OuterRef("day"))
    return Night.objects.filter(DUE, _unleased(), ~Exists(unchecked), day__lt=Days().today().day).order_by("day")


def due_comparisons() -> QuerySet[Comparison]:
    return Comparison.objects.filter(DUE, _unleased()).order_by("report__day")


def is_too_soon(day: date) -> bool:
    """A morning's counts come in one by one, and each should not make a revision of its own."""
    lately = (timezone.now() - _BETWEEN_PROVISIONAL_REPORTS, latest_honest_time())
    latest = StoredReport.objects.filter(
        day=day, entry__recorded_at__range=lately, comparison__revision_requested=False
    ).first()
    return bool(latest and latest.body["provisional"])


@contextmanager
def leased(due: QuerySet[BookDay] | QuerySet[Night] | QuerySet[Comparison], job: Job) -> Iterator[bool]:
    """Take a job if it is still among those due, and say whether it was."""
    until, mine = timezone.now() + LEASE, type(job)._default_manager.filter(pk=job.pk)
    taken = due.filter(pk=job.pk).exists() and bool(mine.filter(DUE, _unleased()).update(leased_until=until))
    try:
        yield taken
    finally:
        if taken:
            mine.filter(leased_until=until).update(leased_until=None)


def overdue_night() -> date | None:
    """The latest day that ended some time ago and still has no report."""
    days = Days()
    day = days.at(timezone.now() - OVERDUE_AFTER).day - ONE_DAY
    expected = day >= days.at(house().installed_at).day
    stored = StoredReport.objects.filter(day=day, entry__recorded_at__lte=latest_honest_time())
    return day if expected and not stored.exists() else None


def recent_faults(today: date) -> Counter[date]:
    """How many faults the latest checks found, for each day of the past week that has any."""
    checks = BookDay.objects.filter(day__range=(today - timedelta(days=7), today - ONE_DAY), faults__gt=0)
    of_old_days = HistoryFault.objects.filter(night__gte=today - timedelta(days=7)).values_list("night", flat=True)
    return Counter(dict(checks.values_list("day").annotate(total=Sum("faults")).order_by("-day"))) + Counter(
        of_old_days
    )
