"""The pages for stored nightly reports, and for alerts."""

from datetime import date
from typing import Any

import django_filters
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.days import parse_day
from casino.core.db.queries import first_or_404
from casino.core.errors import NotFound
from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import PlainForm
from casino.pit.forms.reports import reviewable
from casino.pit.hold_view import download, finding_list, hold_context, laid_out
from casino.pit.lists import Column, DayFilter, Filters, Listing, StateFilter, computed_column, filtered, tag
from casino.staff.roles import May
from reports import formats
from reports.alerts.detectors import RATED_DETECTORS
from reports.formats import sections, wording
from reports.formats.wording import Mark
from reports.hold.scope import By
from reports.models import DUE, Alert, Comparison, Review, Staleness, StoredReport
from reports.nightly import files, review, schedule, sign_off
from reports.nightly.premature import real_revisions
from reports.nightly.staleness import is_revised_unasked
from reports.probability import one_in
from reports.schema import Json, NightlyReport

_DOWNLOADS = (*formats.FORMATS, files.JOURNAL)


def _has_estimates(stored: StoredReport) -> bool:
    return stored.body["totals"].get("basis") in ("rated", "mixed")


class NightListing(Listing):
    day = Column(
        _("Gaming day"),
        tags.name,
        linkify=lambda record: reverse("night", args=[record.day], query={"revision": record.revision}),
    )
    revision = Column(_("Revision"), str, numeric=True)
    body__totals__handle = Column(_("Handle"), tags.figure, numeric=True)
    body__totals__theo_win = Column(_("Theoretical"), tags.figure, numeric=True)
    body__totals__actual_win = Column(_("Actual"), tags.figure, numeric=True)
    body__totals__counted_win = Column(_("Counted"), tags.figure, numeric=True)
    body__findings = Column(_("Findings"), len, numeric=True, empty_values=())
    body__alerts = Column(_("Alerts"), len, numeric=True, empty_values=())
    sign_off__entry__actor = Column(_("Signed off by"), tags.name, empty_values=())

    def render_body__totals__handle(self, value: object, record: StoredReport) -> str:
        return Mark.ESTIMATE % tags.figure(value) if _has_estimates(record) else tags.figure(value)

    render_body__totals__theo_win = render_body__totals__handle

    def render_sign_off__entry__actor(self, value: object, record: Any) -> str:
        if record.superseded:
            status = format_html('<span class="quiet">{}</span>', _("Superseded"))
        elif record.out_of_date:
            status = tag(_("Out of date"), "bad")
        elif record.being_compared:
            status = tag(_("Being checked against new entries"))
        else:
            return tags.name(value) if value else tag(_("To sign"), "warn")
        return format_html("{} {}", tags.name(value), status) if value else status


_STANDS = Q(superseded=False, out_of_date=False)
_NIGHTS = {
    "to_sign": (_("Unsigned"), _STANDS & Q(sign_off=None)),
    "signed": (_("Signed off"), _STANDS & Q(sign_off__isnull=False)),
    "out_of_date": (_("Out of date"), Q(superseded=False, out_of_date=True)),
    "superseded": (_("Superseded"), Q(superseded=True)),
}


class DayFilters(Filters):
    first = DayFilter(label=_("From gaming day"), field_name="day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="day", lookup_expr="lte")


class NightFilters(DayFilters):
    state = StateFilter(_NIGHTS)


@page(May.SEE_BOOKS)
def nights(request: PageRequest) -> HttpResponse:
    """List the stored nightly reports, newest first. Any for a day that has not ended (a wrong clock) come last."""
    later = StoredReport.objects.filter(day=OuterRef("day"), revision__gt=OuterRef("revision"))
    differs = Comparison.objects.filter(report=OuterRef("pk")).exclude(staleness=Staleness.NONE)
    to_compare = Comparison.objects.filter(DUE, report=OuterRef("pk"), wanted__gt=0)
    not_ended = Q(day__gte=request.today.day)
    stored = sign_off.stored_reports().annotate(
        being_compared=Q(Exists(to_compare)) | Q(day__gte=schedule.earliest_day_unseen() or date.max),
        superseded=Exists(later),
        not_ended=not_ended,
        out_of_date=Q(Exists(differs)) | not_ended,
    )
    filters = NightFilters(request.GET, stored.order_by("not_ended", "-day", "-revision"))
    return render(request, "pit/nights.html", filtered(request, filters, NightListing))


class NightForm(PlainForm):
    period = forms.ChoiceField(
        label=_("Period"),
        required=False,
        choices=[("", _("The day")), ("month_to_date", _("Month to date")), ("year_to_date", _("Year to date"))],
    )
    by = forms.ChoiceField(
        label=_("By"),
        required=False,
        choices=[(by.value, title) for by, title in wording.GROUPINGS.items() if by is not By.DAY],
    )
    revision = forms.IntegerField(required=False, min_value=1, max_value=10**6, widget=forms.HiddenInput)
    download = forms.ChoiceField(
        required=False, choices=[(form, form) for form in _DOWNLOADS], widget=forms.HiddenInput
    )


def _with_reviews(report: NightlyReport, items: list[Json]) -> list[Json]:
    return [item | {"review": wording.review_of(report, item["id"])} for item in items]


@page(May.SEE_BOOKS)
def night(request: PageRequest, day: str) -> HttpResponse:
    form = NightForm(request.GET)
    if not form.is_valid():
        raise NotFound("unknown_report", "There is no such report.")
    wanted = form.cleaned_data
    stored = sign_off.find_report(parse_day(day), wanted["revision"])
    by = By(wanted["by"] or By.TABLE)
    if wanted["download"] == "csv":
        return download(files.csv_of(stored, wanted["period"], by))
    if wanted["download"]:
        return download(files.file_of(stored, wanted["download"]))
    report = review.as_reviewed(stored)
    view, period_title = report.view(wanted["period"], by), str(wording.PARTS.get(wanted["period"], ""))
    groupings: Any = form.fields["by"]
    groupings.choices = [choice for choice in groupings.choices if choice[0] in (By.TABLE, *report.breakdowns)]
    signed = [each.revision for each in real_revisions(stored.day) if hasattr(each, "sign_off")]
    is_requested = Comparison.objects.filter(report=stored, revision_requested=True).exists()
    context: dict[str, Any] = {
        "form": form,
        "stored": stored,
        "nightly": report,
        "warning": wording.warning(report),
        "signature": wording.signature(report),
        "is_being_revised": is_requested or is_revised_unasked(stored.day, Staleness(report.staleness)),
        "last_signed": max(signed, default=None),
        "open_items": review.still_open(stored),
        "reviewable": reviewable(report).keys() - report.reviews.keys(),
        "deliveries": stored.deliveries.order_by("pk"),
        "formats": _DOWNLOADS,
        "changes": laid_out(*sections.changes(report)),
        "old_days": wording.history_checked(report.history),
        "tables": laid_out(
            *sections.wins_across_the_floor(view, period_title),
            *(sections.comparison(report), sections.game_sheet(report), *sections.months(report)),
            *(sections.exceptions(report), sections.cash_list(report), *sections.trips(report)),
        ),
        "folded_tables": laid_out(
            sections.commission_account(report),
            sections.ratings(report),
            sections.edges(report),
            sections.game_edges(report),
            sections.journal(report),
        ),
    }
    alerts = _with_reviews(report, report.alerts + report.earlier_alerts)
    context |= finding_list(request, _with_reviews(report, report.findings), alerts)
    return render(request, "pit/night.html", hold_context(view) | context)


class AlertListing(Listing):
    day = Column(_("Gaming day"), tags.name, linkify=lambda record: reverse("alert", args=[record.pk]))
    body__message = Column(_("Alert"), tags.name)
    body__chance = Column(_("Chance in fair play"), one_in)
    status = computed_column(_("Status"))

    def render_status(self, record: Any) -> str:
        if record.withdrawn:
            return tag(_("Withdrawn"))
        return tag(_("Reviewed")) if record.reviewed else tag(_("To review"), "bad")


class AlertFilters(DayFilters):
    words = django_filters.CharFilter(label=_("Table, name or words"), method="with_words")
    state = StateFilter(
        {
            "open": (_("Open"), Q(reviewed=False, withdrawn=False)),
            "reviewed": (_("Explained or cleared"), Q(reviewed=True)),
            "withdrawn": (_("Withdrawn"), Q(withdrawn=True)),
        }
    )

    def with_words(self, found: QuerySet[Alert], name: str, text: str) -> QuerySet[Alert]:
        """Search the memos of the alerts' entries, which hold their messages."""
        return found.filter(*(Q(entry__memo__icontains=word) for word in text.split()))


@page(May.SEE_BOOKS)
def alerts(request: PageRequest) -> HttpResponse:
    found = Alert.objects.annotate(reviewed=Exists(Review.objects.filter(alert=OuterRef("pk")))).order_by("-pk")
    return render(request, "pit/alerts.html", filtered(request, AlertFilters(request.GET, found), AlertListing))


@page(May.SEE_BOOKS)
def alert(request: PageRequest, id: int) -> HttpResponse:
    found = first_or_404(Alert.objects.filter(pk=id), "unknown_alert", "There is no such alert.")
    context = {
        "alert": found.body,
        "withdrawn": found.withdrawn,
        **{name: found.body[name] and one_in(found.body[name]) for name in ("chance", "chance_in_a_month")},
        "search": reverse("hands", query=found.body["search"]),
        # A rated table may have no hands to see.
        "rated_days": found.kind in {detector.kind for detector in RATED_DETECTORS}
        and reverse("reports", query=found.body["search"] | {"by": By.DAY.value}),
        "reviews": found.reviews.select_related("entry__actor").order_by("pk"),
        "is_reported": not found.withdrawn and sign_off.stored_reports().filter(day=found.day).exists(),
    }
    return render(request, "pit/alert.html", context)
