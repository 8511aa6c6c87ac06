"""The hold report for any range, the stored nightly ones, and the findings."""

from datetime import date
from typing import Any

from django import forms
from django.db.models import Count, Min, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY, parse_day
from casino.core.errors import DomainError, Malformed
from casino.pit import charts, tags, words
from casino.pit.access import PageRequest, page
from casino.pit.fields import DayField, PlainForm, TableField
from casino.pit.lists import Listing, Shown, listed
from casino.pit.views.hands import NOBODY
from casino.staff.api.access import SUPERVISORS
from reports import formats, series
from reports.formats.plain import bridge
from reports.hold.report import Hold, hold_report
from reports.hold.scope import By, Scope, scope_of
from reports.nightly import sign_off
from reports.reconciliation.books import reconcile
from tables.desk import find_table
from tables.models import Bet, Hand

_GROUPINGS = {
    By.TABLE: _("Table"),
    By.DAY: _("Day"),
    By.SHIFT: _("Shift"),
    By.DEALER: _("Dealer"),
    By.BET: _("Bet"),
    By.PATRON: _("Patron"),
}
_MEDIA_TYPES = {"text": "text/plain", "json": "application/json", "csv": "text/csv"}
_MOST_ROWS = 500
_LEADS_ELSEWHERE = {"commission_assessed": "play", "adjustments": "corrections"}


class RangeForm(PlainForm):
    first = DayField(label=_("From"), required=False)
    last = DayField(label=_("To"), required=False)
    by = forms.ChoiceField(
        label=_("By"), required=False, choices=[(by.value, title) for by, title in _GROUPINGS.items()]
    )
    table = TableField()

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            try:
                scope = scope_of(values["first"], values["last"], values["table"] and values["table"].pk)
            except DomainError as error:
                raise forms.ValidationError(error.message) from error
            values |= {"scope": scope, "by": By(values["by"] or By.TABLE)}
        return values


def _link(view: str, **query: object) -> str:
    return reverse(view, query={name: str(value) for name, value in query.items() if value})


def _links(report: dict[str, Any], key: str | None, table: str | None, *, total: bool = False) -> dict[str, str]:
    """Where each kind of figure in a row leads: play down to its shoes or hands, money to its entries."""
    by, where = By(report["by"]), {"first": report["from"], "last": report["to"], "table": table}
    narrowed: dict[str, object] = {}
    if by is By.TABLE and not total:
        where["table"] = key
    elif by is By.DAY and not total:
        where |= {"first": key, "last": key}
    elif not total:
        narrowed = {"wager" if by is By.BET else by.value: key or NOBODY}
    if narrowed:
        play = _link("hands", **where, **narrowed)
    elif where["table"] and where["first"] == where["last"]:
        play = reverse("table-day", args=[where["table"], where["first"]])
    else:
        play = _link("reports", **where, by=By.DAY if where["table"] else By.TABLE)
    return {"play": play} | {
        about: _link("entries", **where, about=about) for about in ("commission", "counts", "corrections")
    }


def _sections(*, counted: bool) -> list[dict[str, Any]]:
    def section(title: Any, leads_to: str, figures: str) -> dict[str, Any]:
        columns = [
            {"figure": name, "title": words.FIGURES[name], "leads_to": _LEADS_ELSEWHERE.get(name, leads_to)}
            for name in figures.split()
        ]
        return {"title": title, "columns": columns}

    commission = " ".join(
        f"commission_{name}" for name in ("assessed", "collected", "written_off", "outstanding", "refunds_owed")
    )
    sections = [
        section(_("Play"), "play", "hands handle theo_win actual_win luck z theo_hold_pct actual_hold_pct"),
        section(_("Commission"), "commission", commission),
        section(_("Counts"), "counts", "drop counted_win hold_on_drop_pct adjustments cut_off over_short"),
    ]
    return sections if counted else sections[:-1]


def _presented(report: dict[str, Any], table: str | None = None) -> dict[str, Any]:
    rows = [row | {"links": _links(report, row["key"], table)} for row in report["rows"][:_MOST_ROWS]]
    return {
        "report": report,
        "grouping": _GROUPINGS[By(report["by"])],
        "rows": [*rows, report["totals"] | {"total": True, "links": _links(report, None, table, total=True)}],
        "rows_left_out": len(report["rows"]) - len(rows),
        "sections": _sections(counted=any(row["counted_win"] is not None for row in [report["totals"], *rows])),
        "bridge": bridge(report["totals"]),
        "row_chart": charts.row_chart(report["rows"]),
        "formats": list(formats.TEXT_FORMATS),
    }


def _download(report: dict[str, Any], form: str, name: str) -> HttpResponse:
    if form not in formats.TEXT_FORMATS:
        raise Malformed("unknown_format", str(_("There is no such format.")))
    response = HttpResponse(formats.as_file(report, form), content_type=f"{_MEDIA_TYPES[form]}; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{formats.FILE_ENDINGS[form]}") or ""
    return response


def _usual_ranges(today: date) -> dict[Any, tuple[date, date]]:
    return {
        _("Today"): (today, today),
        _("Yesterday"): (today - ONE_DAY, today - ONE_DAY),
        _("Last 7 days"): (today - 6 * ONE_DAY, today),
        _("Month to date"): (today.replace(day=1), today),
        _("Year to date"): (today.replace(month=1, day=1), today),
    }


@page(SUPERVISORS)
def reports(request: PageRequest) -> HttpResponse:
    form = RangeForm(request.GET)
    context: dict[str, Any] = {"form": form, "ranges": _usual_ranges(request.today.day)}
    if form.is_valid():
        scope, by, table = (form.cleaned_data[name] for name in ("scope", "by", "table"))
        hold = Hold(scope, [by])
        report = hold.report(by)
        if "download" in request.GET:
            return _download(report, request.GET["download"], f"hold-{scope.first}-to-{scope.last}-by-{by}")
        days = hold.report(By.DAY)["rows"] if scope.first < scope.last else []
        context |= _presented(report, table and table.code) | {
            "form": RangeForm(
                initial={"first": scope.first, "last": scope.last, "by": by.value, "table": table and table.code}
            ),
            "chart": charts.band_chart(list(series.by_day(days))),
        }
    return render(request, "pit/reports.html", context)


@page(SUPERVISORS)
def table_day(request: PageRequest, code: str, day: str) -> HttpResponse:
    """One table's day, shoe by shoe."""
    table, on = find_table(code), parse_day(day)
    hands = Hand.objects.filter(entry__book=table.pk, entry__gaming_day=on, void=None)
    bets = Bet.objects.filter(hand__in=hands).values_list("hand__shoe")
    sums = bets.annotate(handle=Sum("stake_minor"), won=Sum("commission_minor") - Sum("net_minor"))
    money = {shoe: {"handle": handle, "won": won} for shoe, handle, won in sums}
    shoes = hands.values("shoe", "shoe__number", "shoe__label").annotate(
        hands=Count("*"), began=Min("entry__occurred_at")
    )
    context = _presented(hold_report(Scope(on, on, table.pk), By.SHIFT), table.code) | {
        "table": table,
        "day": on,
        "shoes": [row | money.get(row["shoe"], {"handle": 0, "won": 0}) for row in shoes.order_by("began", "shoe")],
        "chart": charts.band_chart(list(series.by_hand(table, on))),
    }
    return render(request, "pit/table_day.html", context)


class NightListing(Listing):
    day = Shown(
        _("Gaming day"),
        str,
        linkify=lambda record: reverse("night", args=[record.day], query={"revision": record.revision}),
    )
    revision = Shown(_("Revision"), str, numeric=True)
    body__totals__handle = Shown(_("Handle"), tags.figure, numeric=True)
    body__totals__theo_win = Shown(_("Theoretical"), tags.figure, numeric=True)
    body__totals__actual_win = Shown(_("Actual"), tags.figure, numeric=True)
    body__totals__counted_win = Shown(_("Counted"), tags.figure, numeric=True)
    body__findings = Shown(_("Findings"), len, numeric=True, empty_values=())
    sign_off__entry__actor = Shown(_("Signed off by"), tags.name)


@page(SUPERVISORS)
def nights(request: PageRequest) -> HttpResponse:
    stored = sign_off.stored_reports().order_by("-day", "-revision")
    return render(request, "pit/nights.html", {"table": listed(request, NightListing, stored, per_page=31)})


@page(SUPERVISORS)
def night(request: PageRequest, day: str) -> HttpResponse:
    wanted, on = request.GET.get("revision", ""), parse_day(day)
    stored = sign_off.find_report(
        on, int(wanted) if wanted.isascii() and wanted.isdigit() and len(wanted) < 7 else None
    )
    if "download" in request.GET:
        return _download(stored.body, request.GET["download"], f"hold-{on}-r{stored.revision}")
    revisions = list(sign_off.stored_reports().filter(day=on).defer("text").order_by("revision"))
    context = {
        "stored": stored,
        "revisions": revisions,
        "is_latest": stored == revisions[-1],
        "findings": stored.body["findings"],
    }
    return render(request, "pit/night.html", _presented(stored.body) | context)


class DayForm(PlainForm):
    day = DayField(label=_("Gaming day"))


@page(SUPERVISORS)
def findings(request: PageRequest) -> HttpResponse:
    """Reconcile one day, now."""
    form = DayForm(request.GET if "day" in request.GET else None, initial={"day": request.today.day})
    result = reconcile(form.cleaned_data["day"]) if form.is_valid() else None
    found = result and [finding.as_json() for finding in result.findings]
    return render(request, "pit/findings.html", {"form": form, "result": result, "findings": found})
