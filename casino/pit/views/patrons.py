"""Patrons, and what they owe."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.text import lookup_key
from casino.pit import tags
from casino.pit.access import BACK_OFFICE, PageRequest, page
from casino.pit.actions.debts import find_patron_by_id
from casino.pit.fields import PlainForm, TableField
from casino.pit.lists import PER_PAGE, Filters, Listing, Shown, filtered, listed, money_column, page_wanted
from casino.pit.words import DEBTS
from reports.ratings import rate_patron
from tables import debts
from tables.custody import markers
from tables.kinds import AccountKind
from tables.models import Patron

_CORRECTED = "corrected"
_LEFT_BY_CORRECTIONS = Q(kind=AccountKind.PATRON_ADJUSTMENTS) | Q(balance_minor__lt=0)


class PatronFilters(Filters):
    q = django_filters.CharFilter(label=_("Name or card number"), method="search")

    def search(self, patrons: QuerySet[Patron], name: str, text: str) -> QuerySet[Patron]:
        for word in lookup_key(text).split():
            patrons = patrons.filter(Q(key__contains=word) | Q(name_key__contains=word))
        return patrons


class PatronListing(Listing):
    card = Shown(_("Card"), tags.name, linkify=("patron", [django_tables2.A("pk")]))
    name = Shown(_("Name"), tags.name)
    credit_limit_minor = money_column(_("Credit limit"))


@page(BACK_OFFICE)
def patrons(request: PageRequest) -> HttpResponse:
    filters = PatronFilters(request.GET, Patron.objects.order_by("key"))
    return render(request, "pit/patrons.html", filtered(request, filters, PatronListing))


class VisitListing(Listing):
    arrived_at = Shown(
        _("Arrived"), tags.moment, linkify=lambda record: reverse("hands", query={"visit": record.holder})
    )
    table = Shown(_("Table"), tags.name)
    seats = Shown(_("Seat"), ", ".join)
    rating__time_played = Shown(_("Time played"), tags.duration, numeric=True)
    rating__play__hands = Shown(_("Hands"), tags.figure, numeric=True)
    rating__average_bet_minor = money_column(_("Average bet"))
    rating__theo_win_minor = money_column(_("Theoretical"))
    rating__play__actual_win = money_column(_("House won"))


@page(BACK_OFFICE)
def patron(request: PageRequest, id: int) -> HttpResponse:
    found = find_patron_by_id(id)
    context: dict[str, Any] = {"patron": found, "debts": debts.of_patron(id), "markers_owed": markers.owed_minor(found)}
    context["ids"] = {found.card: id}
    if request.user.supervises:
        rating, visits = rate_patron(found)
        table = listed(request, VisitListing, visits, empty_text=_("None yet."))
        context |= {"rating": rating, "visits": len(visits), "table": table}
        context["now_at"] = [visit for visit in visits if visit.at_table]
    return render(request, "pit/patron.html", context)


class DebtForm(PlainForm):
    kind = forms.ChoiceField(
        label=_("Kind"),
        required=False,
        choices=[("", _("Any")), *DEBTS.items(), (_CORRECTED, _("Left by corrections"))],
    )
    table = TableField()
    running = forms.BooleanField(label=_("Include IOUs of patrons who are playing"), required=False)


@page(BACK_OFFICE)
def owed(request: PageRequest) -> HttpResponse:
    form, found = DebtForm(request.GET), []
    if form.is_valid():
        wanted = form.cleaned_data
        if wanted["kind"] == _CORRECTED:
            accounts = debts.open_debts_of(table=wanted["table"]).filter(_LEFT_BY_CORRECTIONS)
        else:
            accounts = debts.open_debts_of(kind=wanted["kind"], table=wanted["table"])
        found = [debt for debt in debts.describe(accounts) if wanted["running"] or not debt.is_running]
    shown = Paginator(found, PER_PAGE).get_page(page_wanted(request))
    cards = Patron.objects.filter(key__in=[lookup_key(debt.patron) for debt in shown if debt.patron])
    context = {
        "form": form,
        "debts": shown,
        "by_age": debts.by_age(found),
        "ids": dict(cards.values_list("card", "pk")),
    }
    return render(request, "pit/debts.html", context)
