"""The list of patrons, and each patron's page with their play and their credit."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.debts import find_patron_by_id
from casino.pit.forms.fields import DayField, PlainForm, TableField
from casino.pit.lists import Column, Listing
from casino.pit.views.debts import DebtListing
from casino.pit.views.people import about_the_person
from casino.pit.views.premium import premium_of
from casino.pit.views.ratings import RatingListing, latest_ratings
from casino.staff.roles import May
from reports.hold.ratings import Rating
from reports.patrons import visits
from reports.patrons.play import PersonsPlay
from tables.approvals.requests import visible_to
from tables.credit import debts, markers
from tables.models import Patron, Position, WriteOff
from tables.ratings.play import open_ratings

_DEBTS_PER_PAGE = 10
_RATINGS_PER_PAGE = _VISITS_PER_PAGE = 20


class PatronFilters(lists.Filters):
    q = django_filters.CharFilter(label=_("Name or card number"), method="search")

    def search(self, patrons: QuerySet[Patron], name: str, text: str) -> QuerySet[Patron]:
        return patrons & lists.people_matching(text)


class PatronListing(Listing):
    card = Column(_("Card"), tags.name, opens="patron")
    name = Column(_("Name"), tags.name)
    credit_limit_minor = lists.money_column(_("Credit limit"))

    def before_render(self, request: PageRequest) -> None:
        others = Patron.objects.filter(merged_into__among=[row.record.pk for row in self.paginated_rows])
        self.other_cards = list(others.order_by("pk").values_list("merged_into", "card"))

    def render_card(self, record: Patron) -> str:
        cards = [record.card, *(card for main, card in self.other_cards if main == record.pk)]
        return lists.joined(map(tags.name, cards), ", ")


@page(May.SEE_ALL_PATRONS)
def patrons(request: PageRequest) -> HttpResponse:
    filters = PatronFilters(request.GET, lists.people_matching("").order_by("key"))
    return render(request, "pit/patrons.html", lists.filtered(request, filters, PatronListing))


class VisitListing(Listing):
    """The list of a patron's visits. Its rows are their first positions, and only one page of them is read in full."""

    arrived_at = Column(_("Arrived"), tags.moment, linkify=lambda record: reverse("hands", query={"visit": record.pk}))
    visit__table = Column(_("Table"), tags.name)
    visit__seats = Column(_("Seat"), ", ".join)
    visit__rating__time_played = Column(_("Time played"), tags.duration, numeric=True)
    visit__rating__play__hands = Column(_("Hands"), tags.figure, numeric=True)
    visit__rating__average_bet_minor = lists.money_column(_("Average bet"))
    visit__rating__theo_win_minor = lists.money_column(_("Theoretical"))
    visit__rating__play__actual_win = lists.money_column(_("House won"))

    def before_render(self, request: PageRequest) -> None:
        found = visits.visits_beginning_with([row.record.pk for row in self.paginated_rows])
        for row in self.paginated_rows:
            row.record.visit = found[row.record.pk]


class VisitForm(PlainForm):
    table = TableField()
    first = DayField(label=_("From gaming day"), required=False)
    last = DayField(label=_("To"), required=False)

    def matching(self, positions: QuerySet[Any]) -> QuerySet[Any]:
        if not self.is_valid():
            return positions.none()
        days, (table, first, last) = Days(), (self.cleaned_data[name] for name in ("table", "first", "last"))
        wanted = {
            "table": table,
            "arrived_at__gte": first and days.named(first).starts_at,
            "arrived_at__lt": last and days.named(last).ends_at,
        }
        return positions.filter(**{lookup: value for lookup, value in wanted.items() if value})


def _history(request: PageRequest, card_ids: list[int]) -> dict[str, Any]:
    """Return a person's play for their page: the totals, and one page each of visits and ratings."""
    play, form, (how_many, time_played) = (
        PersonsPlay(card_ids),
        VisitForm(request.GET),
        visits.visits_and_time(card_ids),
    )
    empty_text = _("Nothing matches.") if how_many else _("None yet.")
    seats = Position.objects.filter(patron__in=card_ids, occupancy__isnull=False)
    context = {
        "rating": Rating(play.keyed_total(), time_played),
        "visits": how_many,
        "form": form,
        "table": lists.paginated(
            request,
            VisitListing,
            form.matching(visits.first_positions(card_ids)),
            per_page=_VISITS_PER_PAGE,
            empty_text=empty_text,
        ),
        "now_at": seats.select_related("table", "patron"),
    }
    if (theirs := latest_ratings().filter(patron__in=card_ids)).exists():
        options: dict[str, Any] = {"per_page": _RATINGS_PER_PAGE, "prefix": "ratings-", "exclude": ["patron"]}
        context["ratings"] = lists.paginated(request, RatingListing, theirs, **options)
        context["rated"] = play.rated_totals()
        context["rated_now"] = open_ratings().filter(patron__in=card_ids).select_related("table")
    return context


@page(May.SEE_ALL_PATRONS)
def patron(request: PageRequest, id: int) -> HttpResponse:
    found = find_patron_by_id(id).person
    cards = found.card_ids()
    written_off = WriteOff.objects.filter(account__party__in=cards)
    accounts = [
        *debts.open_debts().filter(party__in=cards).values_list("pk", flat=True),
        *written_off.values_list("account", flat=True),
    ]
    described = debts.describe(debts.debt_accounts().filter(pk__among=accounts))
    theirs = [debt for debt in described if debt.amount_minor or debt.written_off_minor]
    context: dict[str, Any] = {
        "patron": found,
        "debts": lists.paginated(
            request,
            DebtListing,
            theirs,
            per_page=_DEBTS_PER_PAGE,
            prefix="debts-",
            exclude=["patron"],
            empty_text=_("Nothing is owed."),
        ),
        "markers_owed": markers.owed_minor(found),
        "credit_left": markers.credit_left_minor(found),
        "requests_waiting": visible_to(request.user).filter(decision=None, patron__in=found.card_ids()),
        "limit_used_by_write_offs": markers.written_off_against_limit_minor(found),
        "written_off": sum(debt.written_off_minor for debt in theirs),
        "can_repay": any(debt.marker and (debt.amount_minor > 0 or debt.written_off_minor) for debt in theirs),
    }
    if May.SEE_BOOKS.allows(request.user):
        context |= _history(request, found.card_ids())
    return render(request, "pit/patron.html", context | about_the_person(request, found) | premium_of(request, found))
