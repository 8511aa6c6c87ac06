"""Reports that were stored before their day had really ended, because the server's clock was ahead."""

from datetime import date, datetime, timedelta

from django.utils import timezone

from casino.core.days import Days
from ledger.models import Entry
from reports.models import StoredReport

# How far the clocks of two servers may differ without either being wrong.
_CLOCK_SLACK = timedelta(minutes=5)


def latest_honest_time() -> datetime:
    """Return the moment after which a stored time can only have come from a wrong clock."""
    return timezone.now() + _CLOCK_SLACK


def is_premature(report: StoredReport) -> bool:
    """Say whether the report was stored before its day had ended.

    The answer is not stored, because a clock that is behind makes good reports look premature until it is put right.
    """
    ends_at, limit = Days().named(report.day).ends_at, latest_honest_time()
    if ends_at > limit:
        return True
    if Entry.objects.filter(gaming_day=report.day, pk__gt=report.pk, recorded_at__lt=ends_at).exists():
        return True
    if report.entry.recorded_at <= limit:
        return False
    # Stored under a wrong clock, which does no harm if an earlier entry shows that the day was over by then.
    later_days = Entry.objects.filter(gaming_day__range=(report.day, limit.date()), pk__lt=report.pk)
    return not later_days.filter(recorded_at__range=(ends_at, limit)).exists()


def real_revisions(day: date) -> list[StoredReport]:
    """List the day's revisions that are not premature, oldest first. Their text is loaded only on use."""
    stored = StoredReport.objects.filter(day=day).select_related("entry", "sign_off").defer("text")
    return [report for report in stored.order_by("revision") if not is_premature(report)]
