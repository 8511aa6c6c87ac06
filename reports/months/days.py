"""Whether each day of a month has ended, has a nightly report, and is signed on a revision that still stands."""

from collections.abc import Collection
from datetime import date

from django.db.models import Exists, OuterRef

from casino.core.days import ONE_DAY, Days
from casino.core.house import house
from ledger.models import Entry
from reports.models import DUE, Comparison, SignOff, Staleness, StoredReport
from reports.months.closed import Month
from reports.months.schema import DayState
from reports.nightly import schedule
from reports.nightly.staleness import staleness_of


def latest_revisions(days: Collection[date]) -> dict[date, StoredReport]:
    """Return each day's latest revision, with whether it is `signed`. Its text is loaded only on use."""
    stored = StoredReport.objects.filter(day__in=days).defer("text")
    signed = stored.annotate(signed=Exists(SignOff.objects.filter(report=OuterRef("pk"))))
    return {report.day: report for report in signed.order_by("revision")}


def _out_of_date(reports: list[StoredReport]) -> set[date]:
    """Return the days whose own figures differ from the books, taking the nightly job's word where it is current.

    A month uses no report's month-to-date or year-to-date figures, which any change to an earlier month alters.
    """
    unseen_from = (schedule.earliest_day_unseen() if reports else None) or date.max
    compared = Comparison.objects.filter(~DUE, report__in=reports, report__day__lt=unseen_from)
    found = dict(compared.exclude(staleness=Staleness.PREMATURE).values_list("report", "staleness"))
    states = {each.day: found[each.pk] if each.pk in found else staleness_of(each) for each in reports}
    return {day for day, staleness in states.items() if staleness not in (Staleness.NONE, Staleness.TO_DATE)}


def states_of_days(days: Collection[date]) -> dict[date, tuple[DayState, int | None]]:
    """Return each day's state and the number of its latest revision."""
    today, latest = Days().today().day, latest_revisions(days)
    signed = {day: report for day, report in latest.items() if getattr(report, "signed", False) and day < today}
    out_of_date = _out_of_date(list(signed.values()))

    def state(day: date) -> DayState:
        if day in signed:
            return "out_of_date" if day in out_of_date else "signed"
        return "not_ended" if day >= today else "not_signed" if day in latest else "no_report"

    return {day: (state(day), latest[day].revision if day in latest else None) for day in days}


def states_of(month: Month) -> dict[date, tuple[DayState, int | None]]:
    """Return the state and latest revision of each day that needs a report: those since installation, or in use."""
    days = Days()
    today, installed = days.today().day, days.at(house().installed_at).day
    states = states_of_days([month.first + n * ONE_DAY for n in range(month.last.day)])
    return {
        day: (state, revision)
        for day, (state, revision) in states.items()
        if revision or installed <= day <= today or Entry.objects.filter(gaming_day=day).exists()
    }
