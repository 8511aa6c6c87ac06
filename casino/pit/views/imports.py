"""The list of imports, and each import's page."""

from typing import Any

import django_filters
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import Column, Listing
from casino.pit.uploads.stored import days_in_words, days_of_import, days_url
from casino.staff.roles import May
from tables.files.imports import undoing
from tables.files.imports.listing import UNFINISHED, ListedImport, list_imports, stored_imports
from tables.files.records import KINDS
from tables.models import Import, ImportStep

_KINDS = {name: kind.title for name, kind in KINDS.items()} | {"hands": _("Hand log")}
_STATES = {
    UNFINISHED: (_("Unfinished"), "warn"),
    ImportStep.State.FINISHED: (_("Stored"), "good"),
    ImportStep.State.UNDOING: (_("Being undone"), "warn"),
    ImportStep.State.UNDONE: (_("Undone"), "bad"),
}
_BY_A_COMMAND = _("A command on the server")
# The page that lists each kind's records, with its title.
_LISTS = {
    "tables": ("floor", _("The floor")),
    "patrons": ("patrons", _("Patrons")),
    "markers": ("markers", _("Markers")),
    "ratings": ("ratings", _("Ratings")),
}


class ImportFilters(lists.Filters):
    file = django_filters.CharFilter(label=_("File's name"), lookup_expr="icontains")
    kind = django_filters.ChoiceFilter(label=_("Kind"), choices=list(_KINDS.items()), empty_label=_("All"))


class ImportListing(Listing):
    pk = Column(_("Import"), lambda number: _("Import\xa0%s") % number, opens="stored-import")
    entry__recorded_at = Column(_("When"), tags.moment)
    entry__actor = Column(_("By"), tags.name, default=_BY_A_COMMAND)
    file = Column(_("File"), tags.name)
    stored = lists.computed_column(_("Count and total"))
    state = lists.computed_column(_("State"))
    acts = lists.actions_column()

    @cached_property
    def _listed(self) -> dict[int, ListedImport]:
        return {each.id: each for each in list_imports([row.record for row in self.paginated_rows])}

    def render_stored(self, record: Import) -> str:
        return self._listed[record.pk].stored

    def render_state(self, record: Import) -> SafeString:
        return lists.tag(*_STATES[self._listed[record.pk].state])

    def render_acts(self, record: Import) -> SafeString:
        is_offered = _may_undo(self.request, self._listed[record.pk])
        return lists.buttons([(_("Undo"), reverse("undo-import", args=[record.pk]))] * is_offered)


def _may_undo(request: PageRequest, listed: ListedImport) -> bool:
    may_import_it = listed.kind not in KINDS or KINDS[listed.kind].allows(request.user)
    return listed.can_be_undone and May.IMPORT_FILES.allows(request.user) and may_import_it


@page(May.SEE_BOOKS)
def imports(request: PageRequest) -> HttpResponse:
    filters = ImportFilters(request.GET, stored_imports())
    return lists.list_page(request, _("Imports"), filters, ImportListing, tabs="ledger")


@page(May.SEE_BOOKS)
def stored_import(request: PageRequest, id: int) -> HttpResponse:
    (listed,) = list_imports([undoing.find_import(id)])
    links: list[tuple[Any, str]] = []
    if listed.can_be_undone and (days := days_of_import(id)):
        links.append((_("Hold report for %s") % days_in_words(*days), days_url(*days)))
    if listed.can_be_undone and listed.kind in _LISTS:
        view, title = _LISTS[listed.kind]
        links.append((title, reverse(view)))
    links.append((_("Its entries in the audit trail"), reverse("entries", query={"made_by_import": id})))
    context = {
        "listed": listed,
        "kind": _KINDS[listed.kind],
        "state": lists.tag(*_STATES[listed.state]),
        "is_unfinished": listed.state == UNFINISHED,
        "by_a_command": _BY_A_COMMAND,
        "links": links,
        "may_undo": _may_undo(request, listed),
    }
    return render(request, "pit/stored_import.html", context)
