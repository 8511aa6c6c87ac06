"""The list of ratings, and each rating's page with its estimates and its history."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.text import lookup_key
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.corrections import detail_in_words
from casino.pit.labels import DETAILS
from casino.pit.lists import Column, Listing, joined, link, tag, void_tag
from casino.pit.views.audit_trail import correction_context
from casino.staff.roles import May
from ledger.models import is_void
from tables import setup
from tables.kinds import EntryKind
from tables.models import RATED_TRACKING, Amendment, Box, Patron, Rating
from tables.ratings.actions import find_rating
from tables.ratings.play import play_of

_STANDS = Q(voided=False)
_BEGAN_RATED = Exists(Box.objects.filter(pk=OuterRef("entry__period"), tracking__in=RATED_TRACKING))


class RatingFilters(lists.RecordFilters):
    first, last = lists.day_range(method="played_on")
    patron = lists.PatronFilter()
    pit = django_filters.ChoiceFilter(
        label=_("Pit"),
        field_name="table__pit",
        choices=lambda: [(pit, pit) for pit in setup.pits()],
        empty_label=_("Any"),
    )
    by = django_filters.CharFilter(label=_("Rated by"), method="rated_by")
    only = lists.StateFilter(
        {
            "open": (_("Open"), _STANDS & Q(ended_at=None)),
            "left_open": (_("Left open"), _STANDS & Q(closed_with_table=True)),
            "unknown": (_("No card"), _STANDS & Q(patron=None)),
            "spot_checks": (_("Spot checks"), _STANDS & ~Q(_BEGAN_RATED) & Q(brought_in=False)),
            "brought_in": (_("Brought in"), _STANDS & Q(brought_in=True)),
            "void": lists.VOID_STATE,
        }
    )

    def played_on(self, ratings: QuerySet[Rating], name: str, day: date) -> QuerySet[Rating]:
        """Filter by day. A rating that was brought in is filed under the day of its import, so its start decides."""
        named = Days().named(day)
        if name == "first":
            filed, started = Q(entry__gaming_day__gte=day), Q(started_at__gte=named.starts_at)
        else:
            filed, started = Q(entry__gaming_day__lte=day), Q(started_at__lt=named.ends_at)
        return ratings.filter((Q(brought_in=False) & filed) | (Q(brought_in=True) & started))

    def rated_by(self, ratings: QuerySet[Rating], name: str, staff: str) -> QuerySet[Rating]:
        return ratings.filter(entry__actor__key=lookup_key(staff))


class RatingListing(Listing):
    started_at = Column(_("From"), lambda at: tags.moment(at)[:16], opens="rating")
    table__code = Column(_("Table"), tags.name)
    patron = lists.computed_column(_("Patron"))
    entry__actor = Column(_("Rated by"), tags.name)
    state = lists.computed_column(_("State"))
    time_played = lists.computed_column(_("Time played"), style="num")
    average_bet = lists.computed_column(_("Average bet"), style="num")
    hands = lists.computed_column(_("Hands, estimated"), style="num")
    theo_win = lists.computed_column(_("Theoretical, estimated"), style="num")

    def before_render(self, request: PageRequest) -> None:
        self.play = play_of([row.record for row in self.paginated_rows], timezone.now())

    def render_patron(self, record: Rating) -> str:
        if record.patron is None:
            return str(_("Unknown"))
        return link(tags.name(record.patron.card), reverse("patron", args=[record.patron.pk]))

    def render_state(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        tags_of_state = (
            record.ended_at is None and (tag(_("Paused")) if record.is_paused else tag(_("Open"), "good")),
            record.closed_with_table and tag(_("Left open"), "warn"),
            record.brought_in and tag(_("Brought in")),
            self.play[record.pk].is_spot_check and tag(_("Spot check")),
        )
        return joined(tags_of_state)

    def render_time_played(self, record: Rating) -> str:
        return tags.duration(self.play[record.pk].time_played)

    def render_average_bet(self, record: Rating) -> str:
        return tags.money(self.play[record.pk].average_bet_minor or record.latest_bet_minor)

    def render_hands(self, record: Rating) -> str:
        return tags.rated_hands(self.play[record.pk])

    def render_theo_win(self, record: Rating) -> str:
        return tags.money(self.play[record.pk].theo_win_minor)


def latest_ratings() -> QuerySet[Any]:
    whole = Rating.objects.annotate(voided=is_void()).select_related("table", "patron", "entry__actor")
    return whole.order_by("-started_at", "-pk")


@page(May.SEE_BOOKS)
def ratings(request: PageRequest) -> HttpResponse:
    filters = RatingFilters(request.GET, latest_ratings())
    return lists.list_page(request, _("Ratings"), filters, RatingListing, tabs="patron")


def _stored_in_words(name: str, value: Any) -> str:
    if name == "patron_id":
        return tags.card_and_name(Patron.objects.filter(pk=value or 0).first())
    return detail_in_words(name, datetime.fromisoformat(value) if value and name.endswith("_at") else value)


def _changes_in_words(change: Amendment) -> Iterator[str]:
    if change.entry.memo:
        yield _("Reason: %s") % change.entry.memo if change.entry.kind == EntryKind.AMENDED else change.entry.memo
    bets, was_bets = change.now.get("bet_changes", []), change.was.get("bet_changes", [])
    if len(bets) > len(was_bets) and bets[-1][1]:
        yield _("Average bet from then on: %s.") % tags.money(bets[-1][1])
    for detail, label in DETAILS.items():
        if (name := "patron_id" if detail == "patron" else detail) in change.now:
            facts = {"what": label, "now": _stored_in_words(name, change.now[name])}
            if change.was[name] in (None, "", 0):
                yield _("%(what)s: %(now)s.") % facts
            else:
                yield _("%(what)s: %(now)s, not %(was)s.") % (facts | {"was": _stored_in_words(name, change.was[name])})


@page(May.SEE_BOOKS)
def rating(request: PageRequest, id: int) -> HttpResponse:
    found = find_rating(id)
    changes = list(Amendment.objects.filter(entry__corrects=id).select_related("entry__actor").order_by("pk"))
    first_bets = [each.was["average_bet_minor"] for each in changes if "average_bet_minor" in each.was]
    context = {
        "rating": found,
        "entry": found.entry,
        "play": play_of([found], timezone.now())[id],
        "first_bet_minor": first_bets[0] if first_bets else found.average_bet_minor,
        "history": [
            (each.entry, each.entry.kind == EntryKind.AMENDED, list(_changes_in_words(each))) for each in changes
        ],
        "moved_to": Rating.objects.standing()
        .filter(moved_from=id, pk__gt=id, patron=found.patron)
        .select_related("table")
        .first(),
        "cash_booked_minor": sum(found.buy_ins.standing().values_list("amount_minor", flat=True)),
    }
    return render(request, "pit/rating.html", context | correction_context(request, found.entry))
