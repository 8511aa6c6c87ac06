"""The entries behind one figure of a hold report."""

from typing import Any

import django_tables2
from django import forms
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from casino.pit import tags
from casino.pit.access import PageRequest
from casino.pit.entry_subjects import subjects_of
from casino.pit.forms.fields import DayField, PlainForm, TableField
from casino.pit.forms.reports import cleaned_scope
from casino.pit.lists import Column, Listing, computed_column, money_column, paginated
from ledger.models import Entry
from reports.formats.wording import FIGURES, GROUPINGS, row_name
from reports.hold.scope import OF_TABLES, By
from reports.hold.sources import FROM_COUNTS, RATED_WIN, TRACEABLE, TracedRow, entries_behind

# A table's or a day's row is picked out by the form's own table and days.
_BY_KEY = (*OF_TABLES, By.SHIFT, By.DEALER, By.BET, By.PATRON)


def _title(figure: str) -> str:
    """Name a figure in full. In a report, the commission columns rely on their table's title."""
    if figure == RATED_WIN:
        return str(_("Actual win of rated play"))
    return _("Commission %s") % FIGURES[figure].lower() if figure.startswith("commission") else str(FIGURES[figure])


class FigureForm(PlainForm):
    figure = forms.ChoiceField(choices=[(name, name) for name in (*TRACEABLE, RATED_WIN)], widget=forms.HiddenInput)
    table = TableField()
    first = DayField(label=_("From gaming day"), required=False)
    last = DayField(label=_("To"), required=False)
    grouping = forms.ChoiceField(choices=[(by, by) for by in _BY_KEY], required=False, widget=forms.HiddenInput)
    key = forms.CharField(required=False, max_length=150, strip=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if any(map(self.has_error, ("figure", "grouping", "key"))):
            raise forms.ValidationError(_("This address names no figure of a report."))
        if not self.errors:
            by = By(values["grouping"]) if values["grouping"] else None
            values["row"] = TracedRow(cleaned_scope(values), by, values["key"])
        return values


class SourceListing(Listing):
    occurred_at = Column(_("When"), tags.moment, linkify=("entry", [django_tables2.A("pk")]))
    book__table__code = Column(_("Table"), tags.name)
    kind = Column(_("What"), lambda kind: tags.word(kind, "entries"))
    about = computed_column(_("About"))
    actor = Column(_("Who"), tags.name)
    memo = Column(_("Why"), tags.memo)
    amount = money_column(_("Part of the figure"))

    def before_render(self, request: PageRequest) -> None:
        self.subjects = subjects_of([row.record for row in self.paginated_rows])

    def render_about(self, record: Entry) -> str:
        return self.subjects[record.pk]


def figure_entries(request: PageRequest) -> HttpResponse:
    """List the entries behind a figure. The audit trail's view calls this when its address has a `figure`."""
    form = FigureForm(request.GET)
    context: dict[str, Any] = {"form": form, "title": _("Behind a figure"), "tabs": "pit/parts/ledger_tabs.html"}
    if not form.is_valid():
        return render(request, "pit/list_page.html", context | {"table": paginated(request, SourceListing, [])})
    figure, row = form.cleaned_data["figure"], form.cleaned_data["row"]
    entries = entries_behind(figure, row).select_related("book__table", "actor").order_by("-pk")
    whose = f", {GROUPINGS[row.by].lower()} {row_name(row.key or None, row.by)}" if row.by else ""
    adds_up = figure not in FROM_COUNTS
    context |= {
        "title": _title(figure) + whose,
        "table": paginated(request, SourceListing, entries, exclude=[] if adds_up else ["amount"]),
        "tiles": adds_up and {_("In all"): entries.aggregate(total=Sum("amount"))["total"] or 0},
    }
    return render(request, "pit/list_page.html", context)
