"""The supervisor's pages: their pit with its open ratings, and the search for a patron to rate."""

from collections import defaultdict
from datetime import timedelta
from typing import Any
from urllib.parse import quote, unquote

from django import forms
from django.conf import settings
from django.db.models import Q
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.core.text import lookup_key, natural_order
from casino.pit import lists
from casino.pit.access import PageRequest, page
from casino.pit.card_swipes import Swipe, read_swipe
from casino.pit.forms.fields import PlainForm
from casino.staff.roles import May
from tables import setup
from tables.models import BuyIn, Patron, Rating, Table
from tables.patrons.cards import find_patron
from tables.patrons.people import card_ids_of, card_ids_with
from tables.ratings.play import open_ratings
from tables.transaction import find_table

_REMEMBERED_FOR = timedelta(days=365)
_LATELY = timedelta(days=2)
_JUST_BOUGHT_IN = timedelta(minutes=30)
_SUGGESTED = 6
_FOUND = 12


def _pit_cookie(request: PageRequest) -> str:
    """Name the cookie that holds this user's pit. It outlasts a sign-in, and supervisors share tablets."""
    return f"pit_{request.user.pk}"


def _chosen_pit(request: PageRequest, pits: list[str]) -> str | None:
    """Return the user's pit: empty for every table, and None if they have yet to choose among several."""
    remembered = request.COOKIES.get(_pit_cookie(request))
    pit = remembered and unquote(remembered)
    return pit if pit in ("", *pits) else None if pits[1:] else ""


@page(May.RATE_PATRONS)
def pit(request: PageRequest) -> HttpResponseBase:
    pits = setup.pits()
    if (wanted := request.GET.get("pit")) in ("", *pits):
        response = redirect("rate")
        lasting: dict[str, Any] = {"max_age": _REMEMBERED_FOR, "secure": settings.SESSION_COOKIE_SECURE}
        response.set_cookie(_pit_cookie(request), quote(wanted or ""), httponly=True, samesite="Lax", **lasting)
        return response
    chosen = _chosen_pit(request, pits)
    if chosen is None or "choose" in request.GET:
        return render(request, "pit/rate/choose_pit.html", {"pits": pits})
    tables = Table.objects.exclude(box=None).filter(Q(pit=chosen) if chosen else Q()).select_related("rules")
    ratings = defaultdict(list)
    for rating in open_ratings().filter(table__in=tables).select_related("patron").order_by("started_at", "pk"):
        ratings[rating.table_id].append(rating)
    patron = find_patron(request.GET["card"]) if request.GET.get("card") else None
    context = {
        "pit": chosen,
        "has_pits": bool(pits),
        "tables": [(table, ratings[table.pk]) for table in sorted(tables, key=lambda t: natural_order(t.code))],
        "patron": patron,
        "theirs": open_ratings().filter(patron__in=patron.card_ids()).select_related("table", "patron")
        if patron
        else [],
    }
    return render(request, "pit/rate/pit.html", context)


class SearchForm(PlainForm):
    q = forms.CharField(
        label=_("Swipe a card, or type a name or number"),
        required=False,
        max_length=lists.LONGEST_SEARCH,
        widget=forms.TextInput({"autocomplete": "off", "enterkeyhint": "search", "data-takes-swipe": True}),
    )

    swipe: Swipe | None = None

    def clean_q(self) -> str:
        try:
            self.swipe = read_swipe(self.cleaned_data["q"])
        except DomainError as error:
            raise forms.ValidationError(error.message) from error
        return self.swipe.card if self.swipe else str(self.cleaned_data["q"])


def _likely_patrons(table: Table) -> list[Patron]:
    """Return who may be next at a table: those who have just bought in or sat down, then the pit's latest rated."""
    now = timezone.now()
    bought = BuyIn.objects.standing().filter(
        entry__period=table.box_id or 0, entry__occurred_at__gte=now - _JUST_BOUGHT_IN, rating=None
    )
    rated = Rating.objects.standing().filter(table__pit=table.pit, started_at__gte=now - _LATELY).exclude(patron=None)
    ids = [
        *bought.order_by("-pk").values_list("patron", flat=True),
        *table.occupancies.values_list("position__patron", flat=True),
        *rated.exclude(ended_at=None).order_by("-ended_at").values_list("patron", flat=True)[: 10 * _SUGGESTED],
    ]
    playing = set(card_ids_of(list(open_ratings().exclude(patron=None).values_list("patron", flat=True))))
    wanted = [pk for pk in dict.fromkeys(ids) if pk and pk not in playing][:_SUGGESTED]
    patrons = Patron.objects.in_bulk(wanted)
    return [patrons[pk] for pk in wanted]


def _next_step(table: Table | None, card: str) -> str:
    """Return where a chosen patron leads: to their average bet or, with no table yet, to the choice of one."""
    if table is None:
        return reverse("rate", query={"card": card})
    if rating := open_ratings().filter(table=table, patron__in=card_ids_with(card)).first():
        return reverse("change-rating", args=[rating.pk])
    return reverse("open-rating", args=[table.code], query={"card": card})


@page(May.RATE_PATRONS)
def find(request: PageRequest) -> HttpResponseBase:
    table = find_table(request.GET["table"]) if request.GET.get("table") else None
    form = SearchForm(request.GET)
    text = form.cleaned_data["q"] if form.is_valid() else ""
    # While a number is still being typed, it may be the start of a longer one.
    is_entered = text and not request.headers.get("HX-Request")
    if is_entered and (holder := Patron.objects.filter(key=lookup_key(text)).first()):
        return redirect(_next_step(table, holder.card))
    if form.swipe:
        found = list(Patron.objects.filter(key=lookup_key(text)))
    elif text:
        found = list(lists.people_matching(text).order_by("name_key", "key")[: _FOUND + 1])
    else:
        found = _likely_patrons(table) if table else []
    is_card = form.swipe or (any(map(str.isdigit, text)) and " " not in text)
    new_patron = {"card": text, "name": form.swipe.name if form.swipe else "", "next": _next_step(table, text)}
    context = {
        # The next swipe must start in an empty field.
        "form": SearchForm() if form.swipe or form.errors else form,
        "error": form.errors.get("q"),
        "table": table,
        "text": text,
        "found": [(patron, _next_step(table, patron.card)) for patron in found[:_FOUND]],
        "has_more": len(found) > _FOUND,
        "add_url": reverse("new-patron", query=new_patron) if is_card and not found else None,
    }
    return render(request, "pit/rate/find.html", context)
