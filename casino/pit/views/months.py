"""The pages for month-end: the list of months, a month's report, and the entries behind its figures."""

from typing import Any

from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY
from casino.core.errors import Malformed, NotFound
from casino.pit import labels, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import DayField, PlainForm
from casino.pit.hold_view import download, laid_out, written
from casino.pit.lists import Column, Listing, paginated, tag
from casino.pit.views.figures import SourceListing
from casino.staff.roles import May
from reports.months import files, sections
from reports.months.closed import Month, closed_before, parse_month
from reports.months.closing import obstacles
from reports.months.figures import ACCOUNT
from reports.months.report import list_months, read_month
from reports.months.schema import ROLL_FORWARDS, Adjustment, Day, MonthReport
from reports.months.sources import entries_behind

# The page's tables, with those that stand side by side in one row.
_LAYOUT = (
    *(["games"], ["worksheet", "tax"], ["adjustments"], ["markers", "commission"], ["front_money"], ["ages"]),
    *(["patrons"], ["debts"], ["journal", "prior_period_journal"], ["bridge"], ["days"]),
)
_FOLDED = ("bridge", "patrons", "debts")
_TRACEABLE = {
    "markers_brought_in": _("Markers brought in"),
    "markers_issued": _("Markers issued"),
    "markers_repaid": _("Markers repaid"),
    "markers_collected": _("Credit collected"),
    "markers_recovered": _("Credit recovered after a write-off"),
    "markers_cut_off": _("Credit that goes with another month's box"),
    "markers_written_off": _("Markers written off, less recoveries"),
    "commission_brought_in": _("Commission brought in"),
    "commission_assessed": _("Commission assessed"),
    "commission_collected": _("Commission collected"),
    "commission_written_off": _("Commission written off, less recoveries"),
    "front_money_brought_in": _("Front money brought in"),
    "front_money_deposited": _("Front money deposited"),
    "front_money_withdrawn": _("Front money withdrawn"),
    "front_money_drawn": _("Front money drawn by markers"),
    "promotions_paid": _("Coupons' winnings, less commission"),
    "promotions_cut_off": _("Coupons that go with another month's box"),
    "commission_on_coupons": _("Commission on coupons"),
    "rebates_paid": _("Loss rebates paid"),
    "rolling_commission_paid": _("Rolling commission paid"),
} | {ACCOUNT + kind: title for kind, title in labels.ACCOUNTS.items()}


class MonthListing(Listing):
    month = Column(_("Month"), tags.name, linkify=lambda record: reverse("month", args=[record.month]))
    status = Column(_("Status"), lambda status: tag(sections.STATUSES[status], "good" if status == "closed" else ""))
    closed__by = Column(_("Closed by"), tags.name)
    counted_win = Column(_("Counted win"), written, numeric=True)
    taxable_revenue = Column(_("Taxable revenue"), written, numeric=True)
    tax = Column(_("Tax"), written, numeric=True)


@page(May.SEE_BOOKS)
def months(request: PageRequest) -> HttpResponse:
    return render(request, "pit/months.html", {"table": paginated(request, MonthListing, list_months())})


class MonthForm(PlainForm):
    as_at = DayField(label=_("Age the debts as at"), required=False)


def _night(row: Day | Adjustment) -> str:
    return reverse("night", args=[row.day], query={"revision": row.revision})


class _Links:
    """The address behind each cell of a month's tables."""

    def __init__(self, report: MonthReport) -> None:
        self._report, self._days = report, {"first": str(report.first), "last": str(report.last)}

    def _hold(self, by: str, **days: str) -> str:
        return reverse("reports", query=self._days | days | {"by": by})

    def _entries(self, figure: str, **more: str) -> str:
        return reverse("month", args=[self._report.month], query={"figure": figure, **more})

    def _amount(self, figure: str) -> str:
        if figure in _TRACEABLE:
            return self._entries(figure)
        return (
            self._hold("day") if figure == "counted_win" else reverse("entries", query=self._days | {"figure": figure})
        )

    def _rolled(self, name: str, line: str) -> str:
        report = self._report
        if line == "adjusted":
            return self._entries(ACCOUNT + (ROLL_FORWARDS[name][2] if name in ROLL_FORWARDS else name), prior="yes")
        if line == "opening" and (before := closed_before(Month.of(report.first))):
            return reverse("month", args=[before.month], fragment=name)
        if line in ("opening", "closing"):
            return reverse("ledger", query={"as_of": str(report.last if line == "closing" else report.first - ONE_DAY)})
        return self._entries(f"{name}_{line}")

    def of_row(self, section: str, key: Any) -> dict[int, str]:
        """Return a row's addresses by column. A total has no key."""
        match section:
            case "games":
                return dict.fromkeys((1, 2, 4), self._hold("game"))
            case "days":
                if key is None:
                    return dict.fromkeys((3, 4), self._hold("day"))
                url = _night(key) if key.revision else self._hold("table", first=str(key.day), last=str(key.day))
                return dict.fromkeys((0, 3, 4), url)
            case _ if not key:
                return {}
            case "worksheet" if key == "adjusted":
                return {1: "#adjustments"} if self._report.adjustments else {}
            case "worksheet" | "bridge":
                return {1: self._amount(ACCOUNT + key if key == "game_win" else key)}
            case "markers" | "commission" | "front_money":
                return {1: self._rolled(section, key)}
            case "journal":
                return dict.fromkeys((0, 2, 3), self._entries(ACCOUNT + key))
            case "prior_period_journal":
                return dict.fromkeys((0, 2, 3), self._entries(ACCOUNT + key, prior="yes"))
            case "adjustments":
                day = {"first": str(key.day), "last": str(key.day)}
                links = {0: reverse("entries", query=day), 2: self._hold("table", **day)}
                return links | ({1: _night(key)} if key.revision else {})
            case "patrons":
                return {0: reverse("patron", args=[key.patron_id])} if key.patron_id else {}
            case "debts":
                return {0: reverse("debt", args=[key.id])}
        return {0: "#debts"}


def _figure_entries(request: PageRequest, month: Month, figure: str) -> HttpResponse:
    if figure not in _TRACEABLE:
        raise NotFound("unknown_figure", "This address names no figure of a report.")
    prior = "prior" in request.GET
    entries = entries_behind(month, figure, prior=prior).select_related("book__table", "actor").order_by("-pk")
    context = {
        "month": str(month),
        "figure": _TRACEABLE[figure],
        "prior": prior,
        "is_account": figure.startswith(ACCOUNT),
        "total": entries.aggregate(total=Sum("amount"))["total"] or 0,
        "table": paginated(request, SourceListing, entries),
    }
    return render(request, "pit/month_entries.html", context)


@page(May.SEE_BOOKS)
def month(request: PageRequest, month: str) -> HttpResponse:
    wanted, form = parse_month(month), MonthForm(request.GET)
    if "figure" in request.GET:
        return _figure_entries(request, wanted, request.GET["figure"])
    report = read_month(wanted, as_at=form.cleaned_data["as_at"] if form.is_valid() else None)
    if file_form := request.GET.get("download"):
        if file_form not in files.FORMS:
            raise Malformed("unknown_format", "There is no such format.")
        return download(files.file_of(report, file_form))
    links, tables = _Links(report), {}
    for name, section in sections.sections_of(report).items():
        for laid in laid_out(section):
            for row, key in zip(laid["rows"], [*section.keys, *[None] * len(section.rows)], strict=False):
                row["links"] = links.of_row(name, key)
            tables[name] = laid | {
                "long": name in _FOLDED or (name == "days" and laid["long"] and not report.provisional)
            }
    document = sections.document_of(report)
    context = {
        "report": report,
        "status": sections.STATUSES[report.status],
        "sentences": document.summary,
        "tiles": {label: written(value) for label, value in document.tiles.items()},
        "is_ready": not any(obstacles(report)),
        "formats": [each for each in files.FORMS if each != files.ADJUSTMENTS or report.prior_period_journal],
        "form": form,
        "rows": [{name: tables[name] for name in row if name in tables} for row in _LAYOUT],
    }
    return render(request, "pit/month.html", context)
