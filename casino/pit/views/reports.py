"""The pages for the hold report of any range, for one table's day, and for reconciling a day on demand."""

from datetime import date
from typing import Any

from django import forms
from django.db.models import Count, Min, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY, Days, parse_day
from casino.core.errors import Malformed
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import DayField, PlainForm, TableField
from casino.pit.forms.reports import cleaned_scope
from casino.pit.hold_view import download, finding_list, hold_context, laid_out
from casino.staff.roles import May
from reports import formats
from reports.formats import charts, sections
from reports.formats.wording import GROUPINGS
from reports.hold.rated_visits import rated_visits_on
from reports.hold.report import build_up_by_hand, read_hold_report
from reports.hold.scope import By, Scope
from reports.reconciliation.books import reconcile
from tables.models import Bet, Hand
from tables.patrons.mentions import data_with_cards
from tables.transaction import find_table


class RangeForm(PlainForm):
    first = DayField(label=_("From"), required=False)
    last = DayField(label=_("To"), required=False)
    by = forms.ChoiceField(
        label=_("By"), required=False, choices=[(by.value, title) for by, title in GROUPINGS.items()]
    )
    table = TableField()

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not self.errors:
            values |= {"scope": cleaned_scope(values), "by": By(values["by"] or By.TABLE)}
        return values


def _usual_ranges(today: date) -> dict[Any, tuple[date, date]]:
    return {
        _("Today"): (today, today),
        _("Yesterday"): (today - ONE_DAY, today - ONE_DAY),
        _("Last 7 days"): (today - 6 * ONE_DAY, today),
        _("Month to date"): (today.replace(day=1), today),
        _("Year to date"): (today.replace(month=1, day=1), today),
    }


@page(May.SEE_BOOKS)
def reports(request: PageRequest) -> HttpResponse:
    form = RangeForm(request.GET)
    context: dict[str, Any] = {"form": form, "ranges": _usual_ranges(request.today.day)}
    if form.is_valid():
        scope, by, table = (form.cleaned_data[name] for name in ("scope", "by", "table"))
        report = read_hold_report(scope, by)
        if wanted := request.GET.get("download"):
            if wanted not in formats.FORMATS:
                raise Malformed("unknown_format", "There is no such format.")
            return download(formats.as_file(report, wanted, stem=f"hold-{scope.first}-to-{scope.last}-by-{by}"))
        folded = [sections.game_sheet(report), sections.commission_account(report)]
        folded += [sections.edges(report), sections.game_edges(report)]
        context |= hold_context(report) | {
            "tables": laid_out(sections.comparison(report)),
            "folded_tables": laid_out(*folded),
            "form": RangeForm(
                initial={"first": scope.first, "last": scope.last, "by": by.value, "table": table and table.code}
            ),
        }
    return render(request, "pit/reports.html", context)


@page(May.SEE_BOOKS)
def table_day(request: PageRequest, code: str, day: str) -> HttpResponse:
    """Show one table's day, shoe by shoe and rating by rating."""
    table, on = find_table(code), parse_day(day)
    hands = Hand.objects.filter(entry__book=table.pk, entry__gaming_day=on, void__hand=None)
    bets = Bet.objects.filter(hand__in=hands).values_list("hand__shoe")
    sums = bets.annotate(handle=Sum("stake_minor"), won=Sum("commission_minor") - Sum("net_minor"))
    money = {shoe: {"handle": handle, "won": won} for shoe, handle, won in sums}
    shoes = hands.values("shoe", "shoe__number", "shoe__label").annotate(
        hands=Count("*"), began=Min("entry__occurred_at")
    )
    report = read_hold_report(Scope(on, on, (table.pk,)), By.SHIFT)
    days = Days()
    visits = [] if report.left_out else rated_visits_on(days.named(on), table.pk)
    # A shoe with no bets was played for nothing only if the table keyed its bets.
    no_bets = dict.fromkeys(("handle", "won"), 0 if report.totals.basis == "exact" else None)
    context = hold_context(report) | {
        "table": table,
        "day": on,
        "shoes": [row | money.get(row["shoe"], no_bets) for row in shoes.order_by("began", "shoe")],
        "chart": None if report.left_out else charts.win_chart(report, build_up_by_hand(table, on)),
        "tables": laid_out(sections.rated_visits(visits, on, days.zone(on))),
    }
    return render(request, "pit/table_day.html", context)


class DayForm(PlainForm):
    day = DayField(label=_("Gaming day"))


@page(May.SEE_BOOKS)
def findings(request: PageRequest) -> HttpResponse:
    """Reconcile one day now, and list what is found."""
    form = DayForm(request.GET if "day" in request.GET else None, initial={"day": request.today.day})
    result = reconcile(form.cleaned_data["day"]) if form.is_valid() else None
    listed = [finding.as_json() for finding in result.findings] if result else []
    found = finding_list(request, data_with_cards(listed))
    return render(request, "pit/findings.html", {"form": form, "result": result} | found)
