"""Where the pages show what an import has stored."""

from datetime import date

from django.db.models import Max, Min, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from ledger.models import Entry
from reports.hold.scope import LONGEST_RANGE_DAYS
from tables.kinds import EntryKind
from tables.models import ImportPart, PastDay, made_in_bounded


def days_url(first: date, last: date) -> str:
    """Return the address of the hold report for these days, or for as many of the last as a report can have."""
    first = date.fromordinal(max(first.toordinal(), last.toordinal() - LONGEST_RANGE_DAYS + 1))
    return reverse("reports", query={"first": first, "last": last})


def days_in_words(first: date, last: date) -> str:
    return str(first) if first == last else _("%(first)s to %(last)s") % {"first": first, "last": last}


def entries_of_import(entries: QuerySet[Entry], import_id: int) -> QuerySet[Entry]:
    """Keep the entries that an import made, and those that undid it."""
    return entries.filter(made_in_bounded(ImportPart.objects.filter(of_import=import_id)))


def days_of_import(import_id: int) -> tuple[date, date] | None:
    """Return the first and last gaming days to whose hold an import added, if it added to any."""
    entries = entries_of_import(Entry.objects.all(), import_id)
    hands = entries.filter(kind=EntryKind.HAND).aggregate(first=Min("gaming_day"), last=Max("gaming_day"))
    history = PastDay.objects.filter(pk__in=entries.values("pk")).aggregate(first=Min("day"), last=Max("day"))
    first, last = (hands if hands["first"] else history).values()
    return (first, last) if first else None
