"""A patron's win and loss statement, the export of their data, and the list of those who may be erased."""

from datetime import date
from typing import Any

from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY
from casino.core.errors import DomainError, Malformed
from casino.core.house import house
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.debts import find_patron_by_id
from casino.pit.forms.fields import DayField, PlainForm
from casino.pit.hold_view import download, laid_out
from casino.pit.lists import Column, Listing
from casino.staff.roles import May
from reports import formats
from reports.formats.statement import statement_document, statement_file
from reports.formats.wording import shown
from reports.patrons import retention
from reports.patrons.export import export_to_send
from reports.patrons.statement import statement_of, statement_range
from tables.models import Patron


class StatementForm(PlainForm):
    first = DayField(label=_("From gaming day"), required=False)
    last = DayField(label=_("To"), required=False)

    def clean(self) -> None:
        try:
            self.scope = statement_range(self.cleaned_data.get("first"), self.cleaned_data.get("last"))
        except DomainError as error:
            self.add_error(None, error.message)


def _usual_ranges(today: date) -> dict[Any, tuple[date, date]]:
    new_year = today.replace(month=1, day=1)
    return {
        _("This month"): (today.replace(day=1), today),
        _("This year"): (new_year, today),
        _("Last year"): (new_year.replace(year=today.year - 1), new_year - ONE_DAY),
    }


@page(May.SEE_BOOKS)
def statement(request: PageRequest, id: int) -> HttpResponse:
    patron, form = find_patron_by_id(id).person, StatementForm(request.GET)
    context = {"patron": patron, "form": form, "ranges": _usual_ranges(request.today.day), "formats": formats.FORMATS}
    if form.is_valid():
        found = statement_of(patron, form.scope)
        if wanted := request.GET.get("download"):
            if wanted not in formats.FORMATS:
                raise Malformed("unknown_format", "There is no such format.")
            return download(statement_file(found, wanted))
        document = statement_document(found)
        context |= {
            "form": StatementForm(initial={"first": found.first, "last": found.last}),
            "document": document,
            "tiles": {label: shown(value) for label, value in document.tiles.items()},
            "tables": laid_out(*document.tables),
        }
    return render(request, "pit/statement.html", context)


@page(May.SEE_BOOKS, writes=True)
def export(request: PageRequest, id: int) -> HttpResponseBase:
    patron = find_patron_by_id(id).person
    if request.method != "POST":
        return render(request, "pit/patron_export.html", {"patron": patron})
    name, file = export_to_send(patron, request.user)
    return FileResponse(file, as_attachment=True, filename=name)


class DueListing(Listing):
    card = Column(_("Card"), tags.name, opens="patron")
    name = Column(_("Name"), tags.name)
    last_active = lists.computed_column(_("Last active"))
    actions = lists.actions_column()

    def before_render(self, request: PageRequest) -> None:
        self.days = retention.last_active_on([row.record.pk for row in self.paginated_rows])

    def render_last_active(self, record: Patron) -> str:
        return self.days[record.pk].isoformat()

    def render_actions(self, record: Patron) -> str:
        return lists.buttons([(_("Erase"), reverse("erase-patron", args=[record.pk]))])


@page(May.SEE_BOOKS)
def due_for_erasure(request: PageRequest) -> HttpResponse:
    hidden = [] if May.ERASE_PATRONS.allows(request.user) else ["actions"]
    due = retention.due_for_erasure().order_by("pk")
    table = lists.paginated(request, DueListing, due, exclude=hidden, empty_text=_("Nobody is due."))
    return render(request, "pit/due_for_erasure.html", {"table": table, "years": house().patron_retention_years})
