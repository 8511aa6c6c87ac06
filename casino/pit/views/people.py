"""The lists of exclusions and of likely duplicates, and the part of a patron's page that is about the person."""

from datetime import date
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django_tables2 import A

from casino.core.days import Days
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import Column, Listing
from casino.staff.roles import May
from tables.models import Exclusion, Patron
from tables.patrons.duplicates import all_duplicates, duplicates_of
from tables.patrons.exclusions import exclusions_of
from tables.patrons.identity import age_on
from tables.patrons.people import cards_of
from tables.patrons.restrictions import restriction_now

_DUPLICATES_SHOWN = 5
_PAIRS_LISTED = 200


def about_the_person(request: PageRequest, person: Patron) -> dict[str, Any]:
    """Return what `pit/parts/person.html` shows."""
    today, cards = Days().today().day, cards_of([person.pk])
    context = {
        "restriction": restriction_now(person.pk),
        "other_cards": [card for card in cards if card != person],
        "exclusions": [(each, each.state(today)) for each in exclusions_of(person)],
        "duplicates": duplicates_of(person)[:_DUPLICATES_SHOWN] if May.MERGE_PATRONS.allows(request.user) else [],
    }
    if May.SEE_IDENTITY.allows(request.user):
        context["identity"] = {
            "born_on": person.born_on,
            "age": person.born_on and age_on(Days().local(timezone.now()).date(), person.born_on),
            "documents": list({card.document_key: card.document for card in cards if card.document}.values()),
        }
    return {"person": context}


class ExclusionFilters(lists.Filters):
    patron = lists.PatronFilter(field_name="patron")
    only = lists.StateFilter(
        {"standing": (_("Not lifted"), Q(lifted_at=None)), "lifted": (_("Lifted"), ~Q(lifted_at=None))}
    )


class ExclusionListing(Listing):
    patron = Column(_("Patron"), lambda card: tags.name(tags.card_and_name(card)), linkify=("patron", [A("patron_id")]))
    since = Column(_("From"), str)
    until = Column(_("To"), str)
    state = lists.computed_column(_("State"))
    reason = Column(_("Reason"), tags.name)

    def render_state(self, record: Exclusion) -> str:
        return str(capfirst(record.state(self._today).label))

    @cached_property
    def _today(self) -> date:
        return Days().today().day

    def before_render(self, request: PageRequest) -> None:
        if not May.SEE_IDENTITY.allows(request.user):
            self.columns.hide("reason")


@page(May.SEE_ALL_PATRONS)
def exclusions(request: PageRequest) -> HttpResponse:
    filters = ExclusionFilters(request.GET, Exclusion.objects.select_related("patron").order_by("-pk"))
    return lists.list_page(request, _("Exclusions"), filters, ExclusionListing, tabs="patron")


@page(May.MERGE_PATRONS)
def duplicates(request: PageRequest) -> HttpResponse:
    found = all_duplicates()
    return render(request, "pit/duplicates.html", {"duplicates": found[:_PAIRS_LISTED], "how_many": len(found)})
