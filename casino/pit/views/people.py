"""The lists of exclusions and of likely duplicates, and the part of a patron's page that is about the person."""

from datetime import date
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import Column, Listing
from casino.staff.roles import May
from tables.models import Exclusion, Patron
from tables.patrons.duplicates import Duplicate, all_duplicates, duplicates_of
from tables.patrons.exclusions import exclusions_of
from tables.patrons.identity import age_on
from tables.patrons.people import cards_of
from tables.patrons.restrictions import restriction_now

_ON_A_PATRONS_PAGE = 5


def _patron_link(patron: Patron) -> str:
    return lists.link(tags.name(tags.card_and_name(patron)), reverse("patron", args=[patron.pk]))


class ExclusionListing(Listing):
    patron = Column(_("Patron"), _patron_link)
    since = Column(_("From"), tags.day)
    until = Column(_("To"), tags.day, default=_("No end"))
    state = lists.computed_column(_("State"))
    why = lists.computed_column(_("Reason"))
    acts = lists.actions_column()

    @cached_property
    def _today(self) -> date:
        return Days().today().day

    def before_render(self, request: PageRequest) -> None:
        for column, needs in (("why", May.SEE_IDENTITY), ("acts", May.LIFT_EXCLUSION)):
            if not needs.allows(request.user):
                self.columns.hide(column)

    def render_state(self, record: Exclusion) -> str:
        state = record.state(self._today)
        shown = lists.tag(capfirst(state.label), "bad" if state == Exclusion.State.IN_FORCE else "")
        return lists.joined([shown, record.lifted_at and tags.day(timezone.localdate(record.lifted_at))])

    def render_why(self, record: Exclusion) -> str:
        return lists.joined((tags.name(each) for each in (record.reason, record.lift_reason) if each), " → ")

    def render_acts(self, record: Exclusion) -> str:
        url = reverse("lift-exclusion", args=[record.pk])
        if record.can_be_lifted(self._today):
            return lists.buttons([(_("Lift"), url)])
        return lists.buttons([] if record.withdrawn else [(_("Withdraw"), f"{url}?withdraw=on")])


class DuplicateListing(Listing):
    patron = Column(_("Patron"), _patron_link)
    other = Column(_("May be"), _patron_link)
    sign = Column(_("Because"), lambda sign: sign.label)
    acts = lists.actions_column()

    def render_acts(self, record: Duplicate) -> str:
        # The patron who was added first is kept, unless they have no card.
        kept, merged = sorted(record[:2], key=lambda patron: (not patron.has_card, patron.pk))
        offered = [(_("Merge"), reverse("merge-patron", args=[merged.pk], query={"into": kept.card}))] * kept.has_card
        if May.LIFT_EXCLUSION.allows(self.request.user):
            back = {"next": self.request.path}
            offered.append((_("Two people"), reverse("tell-apart", args=[merged.pk, kept.pk], query=back)))
        return lists.buttons(offered)


def about_the_person(request: PageRequest, person: Patron) -> dict[str, Any]:
    """Return what `pit/parts/person.html` and `pit/parts/may_not_play.html` show."""
    cards = cards_of([person.pk])
    context: dict[str, Any] = {
        "restriction": restriction_now(person.pk),
        "other_cards": [card for card in cards if card != person],
    }
    if theirs := list(exclusions_of(person)):
        context["exclusions"] = lists.paginated(
            request, ExclusionListing, theirs, per_page=_ON_A_PATRONS_PAGE, prefix="exclusions-"
        )
    if May.MERGE_PATRONS.allows(request.user) and (alike := duplicates_of(person)):
        context["duplicates"] = lists.paginated(
            request, DuplicateListing, alike, per_page=_ON_A_PATRONS_PAGE, prefix="duplicates-", exclude=["patron"]
        )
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


@page(May.SEE_ALL_PATRONS)
def exclusions(request: PageRequest) -> HttpResponse:
    filters = ExclusionFilters(request.GET, Exclusion.objects.select_related("patron__merged_into").order_by("-pk"))
    return lists.list_page(request, _("Exclusions"), filters, ExclusionListing, tabs="patron")


@page(May.MERGE_PATRONS)
def duplicates(request: PageRequest) -> HttpResponse:
    none = _("No two patrons share a document, a name and date of birth, or nearly a card number.")
    table = lists.paginated(request, DuplicateListing, all_duplicates(), empty_text=none)
    return render(request, "pit/duplicates.html", {"table": table})
