"""The stored nightly reports, and the alerts."""

from typing import Any

from django import forms
from django.db.models import Exists, Max, OuterRef
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.days import parse_day
from casino.core.errors import NotFound
from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.pit.actions.reports import reviewable
from casino.pit.fields import PlainForm
from casino.pit.hold_view import download, laid_out, presented
from casino.pit.lists import Listing, Shown, listed
from casino.staff.api.access import SUPERVISORS
from reports import formats
from reports.chances import one_in
from reports.formats import sections
from reports.formats.plain import Report
from reports.formats.titles import GROUPINGS
from reports.hold.scope import By
from reports.models import Alert, Review, StoredReport
from reports.nightly import files, review, sign_off
from reports.nightly.changes import changes_since

_DOWNLOADS = (*formats.FORMATS, files.JOURNAL)


class NightListing(Listing):
    day = Shown(
        _("Gaming day"),
        tags.name,
        linkify=lambda record: reverse("night", args=[record.day], query={"revision": record.revision}),
    )
    revision = Shown(_("Revision"), str, numeric=True)
    body__totals__handle = Shown(_("Handle"), tags.figure, numeric=True)
    body__totals__theo_win = Shown(_("Theoretical"), tags.figure, numeric=True)
    body__totals__actual_win = Shown(_("Actual"), tags.figure, numeric=True)
    body__totals__counted_win = Shown(_("Counted"), tags.figure, numeric=True)
    body__findings = Shown(_("Findings"), len, numeric=True, empty_values=())
    body__alerts = Shown(_("Alerts"), len, numeric=True, empty_values=())
    sign_off__entry__actor = Shown(_("Signed off by"), tags.name, empty_values=())

    def render_sign_off__entry__actor(self, value: object, record: Any) -> str:
        if value:
            return tags.name(value)
        if record.superseded:
            return format_html('<span class="quiet">{}</span>', _("Superseded"))
        return format_html('<span class="tag warn">{}</span>', _("To sign"))


@page(SUPERVISORS)
def nights(request: PageRequest) -> HttpResponse:
    later = StoredReport.objects.filter(day=OuterRef("day"), revision__gt=OuterRef("revision"))
    stored = sign_off.stored_reports().annotate(superseded=Exists(later)).order_by("-day", "-revision")
    table = listed(request, NightListing, stored, per_page=31, empty_text=_("No gaming day has been reported yet."))
    return render(request, "pit/nights.html", {"table": table})


class NightForm(PlainForm):
    period = forms.ChoiceField(
        label=_("Period"),
        required=False,
        choices=[("", _("The day")), ("month_to_date", _("Month to date")), ("year_to_date", _("Year to date"))],
    )
    by = forms.ChoiceField(
        label=_("By"),
        required=False,
        choices=[(by.value, title) for by, title in GROUPINGS.items() if by is not By.DAY],
    )
    revision = forms.IntegerField(required=False, min_value=1, max_value=10**6, widget=forms.HiddenInput)
    download = forms.ChoiceField(
        required=False, choices=[(form, form) for form in _DOWNLOADS], widget=forms.HiddenInput
    )


def _reviewed(body: Report, items: list[Report]) -> list[Report]:
    return [item | {"review": sections.review_of(body, item)} for item in items]


@page(SUPERVISORS)
def night(request: PageRequest, day: str) -> HttpResponse:
    form = NightForm(request.GET)
    if not form.is_valid():
        raise NotFound("unknown_report", str(_("There is no such report.")))
    wanted = form.cleaned_data
    stored = sign_off.find_report(parse_day(day), wanted["revision"])
    if wanted["download"]:
        return download(files.file_of(stored, wanted["download"]))
    body = review.as_reviewed(stored)
    period = sections.grouped(body | body.get(wanted["period"], {}), wanted["by"] or By.TABLE)
    game_sheet = [sections.game_sheet(body)] if sections.is_counted(body) else []
    revisions = StoredReport.objects.filter(day=stored.day)
    signed = revisions.filter(sign_off__isnull=False, revision__lt=stored.revision)
    context: dict[str, Any] = {
        "form": form,
        "stored": stored,
        "body": body,
        "is_latest": not revisions.filter(revision__gt=stored.revision).exists(),
        "is_being_revised": bool(changes_since(body, body)["entries"]),
        "last_signed": signed.aggregate(last=Max("revision"))["last"],
        "open_items": review.still_open(body),
        "reviewable": reviewable(body).keys() - body["reviews"].keys(),
        "alerts": _reviewed(body, body["alerts"] + body["earlier_alerts"]),
        "findings": _reviewed(body, body["findings"]),
        "deliveries": stored.deliveries.order_by("pk"),
        "formats": _DOWNLOADS,
        "changes": laid_out(*sections.changes(body)),
        "tables": laid_out(
            *(sections.comparison(body), *game_sheet, *sections.months(body)),
            *(sections.exceptions(body), sections.cash_watch(body)),
        ),
        "folded_tables": laid_out(
            sections.commission_account(body), sections.ratings(body), sections.edges(body), sections.journal(body)
        ),
    }
    return render(request, "pit/night.html", presented(period) | context)


def _status(reviewed: bool) -> str:
    style, words = ("", _("Reviewed")) if reviewed else ("bad", _("To review"))
    return format_html('<span class="tag {}">{}</span>', style, words)


class AlertListing(Listing):
    day = Shown(_("Gaming day"), tags.name, linkify=lambda record: reverse("alert", args=[record.pk]))
    body__message = Shown(_("Alert"), tags.name)
    body__chance = Shown(_("Chance in fair play"), one_in)
    reviewed = Shown(_("Status"), _status)


@page(SUPERVISORS)
def alerts(request: PageRequest) -> HttpResponse:
    found = Alert.objects.annotate(reviewed=Exists(Review.objects.filter(alert=OuterRef("pk")))).order_by("-pk")
    table = listed(request, AlertListing, found, empty_text=_("None so far."))
    return render(request, "pit/alerts.html", {"table": table})


@page(SUPERVISORS)
def alert(request: PageRequest, id: int) -> HttpResponse:
    found = Alert.objects.filter(pk=id).first()
    if found is None:
        raise NotFound("unknown_alert", str(_("There is no such alert.")))
    context = {
        "alert": found.body,
        **{name: found.body[name] and one_in(found.body[name]) for name in ("chance", "chance_in_a_month")},
        "search": reverse("hands", query=found.body["search"]),
        "reviews": found.reviews.select_related("entry__actor").order_by("pk"),
        "is_reported": sign_off.stored_reports().filter(day=found.day).exists(),
    }
    return render(request, "pit/alert.html", context)
