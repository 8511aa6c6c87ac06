"""The pages of held entries, which dealers recorded and the books did not take."""

import django_tables2
from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.pit import held_words, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import (
    Column,
    Listing,
    RecordFilters,
    StateFilter,
    buttons,
    computed_column,
    joined,
    link,
    list_page,
    tag,
)
from casino.staff.roles import May
from tables.models import HeldDecision, HeldEntry
from tables.play import held_entries


class HeldFilters(RecordFilters):
    only = StateFilter({"waiting": (_("Waiting"), Q(decided=False)), "decided": (_("Decided"), Q(decided=True))})


def _offered(request: PageRequest, held: HeldEntry) -> list[tuple[object, str]]:
    decision = held_entries.decision_on(held)
    actions = {"book-held": _("Book"), "dismiss-held": _("Dismiss")}
    if decision:
        actions = {"book-held": _("Book after all")} if decision.outcome == HeldDecision.Outcome.DISMISSED else {}
    offered = [(label, tags.returning_url(request, view, held.pk)) for view, label in actions.items()]
    return [*offered] if May.DECIDE_HELD.allows(request.user) else []


class HeldListing(Listing):
    entry__occurred_at = Column(_("Keyed"), tags.moment, linkify=("held-entry", [django_tables2.A("pk")]))
    table__code = Column(_("Table"), tags.name)
    keyed_by = django_tables2.Column(_("By"))
    what = computed_column(_("What"))
    why = computed_column(_("Why"))
    state = computed_column(_("State"))
    acts = computed_column("")

    def render_keyed_by(self, record: HeldEntry) -> str:
        """Name who keyed the entry and, if someone else delivered it, that person, on whose word it rests."""
        names = {"keyed": record.keyed_by, "sent": record.entry.actor}
        is_own = record.entry.actor in (None, record.keyed_by)
        return tags.name(record.keyed_by if is_own else _("%(keyed)s, delivered by %(sent)s") % names)

    def render_what(self, record: HeldEntry) -> str:
        return tags.name(f"{capfirst(held_words.title_of(record))}. {held_words.details_of(record)}")

    def render_why(self, record: HeldEntry) -> str:
        return tags.name(f"{capfirst(record.get_cause_display())}. {held_entries.detail_of(record)}")

    def render_state(self, record: HeldEntry) -> str:
        decision = held_entries.decision_on(record)
        if decision is None:
            return tag(_("Waiting"), "warn")
        outcome = link(capfirst(decision.get_outcome_display()), reverse("entry", args=[decision.pk]))
        return joined([outcome, tags.name(decision.entry.memo)], ": ")

    def render_acts(self, record: HeldEntry) -> str:
        return buttons(_offered(self.request, record))


@page(May.SEE_BOOKS)
def held_entry_list(request: PageRequest) -> HttpResponse:
    """List held entries, with those that wait first and oldest first, which is the order to book them in."""
    rows = held_entries.whole_entries().annotate(decided=Exists(HeldDecision.objects.filter(held=OuterRef("pk"))))
    waiting_in_order = Case(When(decided=False, then="pk"), output_field=BigIntegerField())
    filters = HeldFilters(request.GET, rows.order_by("decided", waiting_in_order, "-pk"))
    return list_page(request, _("Held entries"), filters, HeldListing, tabs="hand")


@page(May.SEE_BOOKS)
def held_entry(request: PageRequest, id: int) -> HttpResponse:
    held = held_entries.find_held(id)
    context = {
        "held": held,
        "title": capfirst(held_words.title_of(held)),
        "details": held_words.details_of(held),
        "decisions": [(decision, held_words.outcome_of(decision)) for decision in held.decisions.all()],
        "actions": _offered(request, held),
    }
    return render(request, "pit/held_entry.html", context)
