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
from casino.pit.views.ratings import RatingListing, latest_ratings, rated_play_of
from casino.staff.roles import May
from reports.hold.ratings import Visit, rate_patron
from tables.approvals.requests import visible_to
from tables.credit import debts, markers
from tables.models import Patron, WriteOff
from tables.ratings.play import open_ratings

_DEBTS_PER_PAGE = 10
_RATINGS_PER_PAGE = 20


class PatronFilters(lists.Filters):
    q = django_filters.CharFilter(label=_("Name or card number"), method="search")

    def search(self, patrons: QuerySet[Patron], name: str, text: str) -> QuerySet[Patron]:
        return patrons & lists.patrons_matching(text)


class PatronListing(Listing):
    card = Column(_("Card"), tags.name, opens="patron")
    name = Column(_("Name"), tags.name)
    credit_limit_minor = lists.money_column(_("Credit limit"))


@page(May.SEE_ALL_PATRONS)
def patrons(request: PageRequest) -> HttpResponse:
    filters = PatronFilters(request.GET, Patron.objects.order_by("key"))
    return render(request, "pit/patrons.html", lists.filtered(request, filters, PatronListing))


class VisitListing(Listing):
    arrived_at = Column(
        _("Arrived"), tags.moment, linkify=lambda record: reverse("hands", query={"visit": record.holder})
    )
    table = Column(_("Table"), tags.name)
    seats = Column(_("Seat"), ", ".join)
    rating__time_played = Column(_("Time played"), tags.duration, numeric=True)
    rating__play__hands = Column(_("Hands"), tags.figure, numeric=True)
    rating__average_bet_minor = lists.money_column(_("Average bet"))
    rating__theo_win_minor = lists.money_column(_("Theoretical"))
    rating__play__actual_win = lists.money_column(_("House won"))


class VisitForm(PlainForm):
    table = TableField()
    first = DayField(label=_("From gaming day"), required=False)
    last = DayField(label=_("To"), required=False)

    def matching(self, visits: list[Visit]) -> list[Visit]:
        if not self.is_valid():
            return []
        days, (table, first, last) = Days(), (self.cleaned_data[name] for name in ("table", "first", "last"))
        start, end = first and days.named(first).starts_at, last and days.named(last).ends_at
        return [
            visit
            for visit in visits
            if (not table or visit.table == table.code)
            and (not start or visit.arrived_at >= start)
            and (not end or visit.arrived_at < end)
        ]


@page(May.SEE_ALL_PATRONS)
def patron(request: PageRequest, id: int) -> HttpResponse:
    found = find_patron_by_id(id)
    written_off = WriteOff.objects.filter(account__party=id)
    accounts = [
        *debts.open_debts().filter(party=id).values_list("pk", flat=True),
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
        (rating, visits), form = rate_patron(found), VisitForm(request.GET)
        empty_text = _("Nothing matches.") if visits else _("None yet.")
        table = lists.paginated(request, VisitListing, form.matching(visits), empty_text=empty_text)
        context |= {"rating": rating, "visits": len(visits), "form": form, "table": table}
        if found.ratings.exists():
            theirs_rated = latest_ratings().filter(patron=found)
            options: dict[str, Any] = {"per_page": _RATINGS_PER_PAGE, "prefix": "ratings-", "exclude": ["patron"]}
            context["ratings"] = lists.paginated(request, RatingListing, theirs_rated, **options)
            context["rated"] = rated_play_of(found)
            context["rated_now"] = open_ratings().filter(patron=found).select_related("table")
        context["now_at"] = found.positions.filter(occupancy__isnull=False).select_related("table", "patron")
    return render(request, "pit/patron.html", context)
