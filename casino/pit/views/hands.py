"""Finding a hand, and all that a dispute about it needs."""

from datetime import UTC, datetime, timedelta
from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.days import EARLIEST_DAY, LATEST_DAY
from casino.core.errors import NotFound
from casino.core.text import lookup_key
from casino.pit import road_charts, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import (
    DayFilter,
    Filters,
    Listing,
    NumberFilter,
    Shown,
    TableFilter,
    filtered,
    latest_first,
    listed,
    money_column,
    tag,
)
from casino.pit.words import WAGERS
from casino.staff.roles import May
from ledger.models import Account, Entry, is_void
from tables import baccarat
from tables.kinds import AccountKind
from tables.models import Bet, Hand, Shoe, Table
from tables.play import history

_AROUND = timedelta(minutes=10)
_ON_BETS = ("seat", "patron", "wager", "visit")
_FOLDED_FILTERS = ("patron", "shoe", "number", "wager", "dealer", "first", "last", "shift", "kind", "only")
# Stands for the unknown patron, dealer or shift in a link from a report.
NOBODY = "-"


class MomentField(forms.DateTimeField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(widget=forms.DateTimeInput({"type": "datetime-local"}), **kwargs)

    def to_python(self, value: Any) -> datetime | None:
        """Django would refuse a time in the hour that the clocks repeat."""
        with timezone.override(UTC):
            typed: datetime | None = super().to_python(value)
        return typed and typed.replace(tzinfo=timezone.get_current_timezone())

    def validate(self, value: datetime | None) -> None:
        if value and not EARLIEST_DAY <= value.date() <= LATEST_DAY:
            raise forms.ValidationError(_("That year is out of range."))


class MomentFilter(django_filters.Filter):
    field_class = MomentField


class HandFilters(Filters):
    table = TableFilter(field_name="entry__book")
    around = MomentFilter(label=_("Within 10 minutes of"), method="near")
    seat = django_filters.CharFilter(label=_("Seat"), method="on_bets")
    patron = django_filters.CharFilter(label=_("Patron's card"), method="on_bets")
    shoe = NumberFilter(label=_("Shoe"), field_name="shoe__number")
    number = NumberFilter(label=_("Hand"))
    wager = django_filters.ChoiceFilter(
        label=_("Bet on"), choices=list(WAGERS.items()), method="on_bets", empty_label=_("Any")
    )
    dealer = django_filters.CharFilter(label=_("Dealer"), method="dealt_by")
    first = DayFilter(label=_("From gaming day"), field_name="entry__gaming_day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="entry__gaming_day", lookup_expr="lte")
    shift = django_filters.CharFilter(label=_("Shift"), method="in_shift")
    kind = django_filters.ChoiceFilter(
        label=_("Kind of table"), field_name="shoe__table__kind", choices=Table.Kind.choices, empty_label=_("Any")
    )
    only = django_filters.ChoiceFilter(
        label=_("Only"),
        empty_label=_("All hands"),
        choices=[("void", _("Voided")), ("late", _("Sent late")), ("override", _("Overridden"))],
        method="unusual",
    )
    visit = NumberFilter(method="on_bets", widget=forms.HiddenInput)

    def near(self, hands: QuerySet[Hand], name: str, moment: datetime) -> QuerySet[Hand]:
        at, again = (moment.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        # The range of days lets the database use its index.
        days = (at.date() - timedelta(days=2), at.date() + timedelta(days=1))
        first, second = (Q(entry__occurred_at__range=(each - _AROUND, each + _AROUND)) for each in (at, again))
        return hands.filter(first | second, entry__gaming_day__range=days)

    def on_bets(self, hands: QuerySet[Hand], name: str, value: Any) -> QuerySet[Hand]:
        """These filters must all hold of one bet, so `filter_queryset` applies them together."""
        return hands

    def dealt_by(self, hands: QuerySet[Hand], name: str, dealer: str) -> QuerySet[Hand]:
        return (
            hands.filter(entry__custodian=None)
            if dealer == NOBODY
            else hands.filter(entry__custodian__key=lookup_key(dealer))
        )

    def in_shift(self, hands: QuerySet[Hand], name: str, shift: str) -> QuerySet[Hand]:
        return hands.filter(entry__shift__iexact="" if shift == NOBODY else shift)

    def unusual(self, hands: QuerySet[Hand], name: str, how: str) -> QuerySet[Hand]:
        return hands.filter({"void": Q(void__isnull=False), "late": Q(late=True), "override": ~Q(entry__memo="")}[how])

    def filter_queryset(self, queryset: QuerySet[Hand]) -> QuerySet[Hand]:
        seat, patron, wager, visit = (self.form.cleaned_data[name] for name in _ON_BETS)
        wanted = Q(position__seat=seat.upper()) if seat else Q()
        wanted &= Q(wager=wager) if wager else Q()
        wanted &= Q(position=visit) | Q(position__origin=visit) if visit else Q()
        if patron:
            wanted &= Q(position__patron=None) if patron == NOBODY else Q(position__patron__key=lookup_key(patron))
        hands = with_totals(super().filter_queryset(queryset), wanted)
        if patron not in ("", NOBODY) or visit:
            return hands.filter(pk__in=Bet.objects.filter(wanted).values("hand"))
        return hands.filter(Exists(Bet.objects.filter(wanted, hand=OuterRef("pk")))) if wanted else hands


def with_totals(hands: QuerySet[Hand], of_bets: Q) -> QuerySet[Hand]:
    """A voided hand has none, since nothing was staked or won on it."""
    bets = Bet.objects.filter(of_bets, hand=OuterRef("pk"), hand__void__hand=None).values("hand")
    return hands.annotate(
        staked=Subquery(bets.annotate(total=Sum("stake_minor")).values("total")),
        house_won=Subquery(bets.annotate(total=Sum("commission_minor") - Sum("net_minor")).values("total")),
    )


class HandListing(Listing):
    entry__occurred_at = Shown(_("Dealt"), tags.moment, linkify=("hand", [django_tables2.A("pk")]))
    shoe__table__code = Shown(_("Table"), tags.name)
    shoe__number = Shown(_("Shoe"), str, numeric=True, linkify=("shoe", [django_tables2.A("shoe_id")]))
    number = Shown(_("Hand"), str, numeric=True)
    player_cards = Shown(_("Player"), tags.cards)
    banker_cards = Shown(_("Banker"), tags.cards)
    winner = django_tables2.Column(_("Winner"))
    staked = money_column(_("Staked"))
    house_won = money_column(_("House won"))

    def render_winner(self, record: Hand) -> str:
        return tag(_("Void"), "bad") if hasattr(record, "void") else tags.side(record.winner)


def _hands() -> QuerySet[Hand]:
    return Hand.objects.select_related("entry", "shoe__table", "void")


@page(May.SEE_BOOKS)
def hands(request: PageRequest) -> HttpResponse:
    # The day comes first so that the database can use its index. A log may give many hands one time.
    latest_first = _hands().order_by("-entry__gaming_day", "-entry__occurred_at", "-shoe_id", "-number", "-revision")
    context = filtered(request, HandFilters(request.GET, latest_first), HandListing)
    folded = [context["form"][name] for name in _FOLDED_FILTERS]
    context |= {"folded": folded, "unfolded": any(field.value() for field in folded)}
    return render(request, "pit/hands.html", context)


@page(May.SEE_BOOKS)
def shoe(request: PageRequest, id: int) -> HttpResponse:
    found = Shoe.objects.filter(pk=id).select_related("table", "rules", "entry").first()
    if found is None:
        raise NotFound("unknown_shoe", "There is no such shoe.")
    rows = with_totals(_hands().filter(shoe=found), Q()).order_by("number", "revision")
    context = {
        "shoe": found,
        "void": Entry.objects.filter(reverses=id).first(),
        "table": listed(request, HandListing, rows, per_page=120, exclude=["shoe__table__code", "shoe__number"]),
        "totals": Bet.objects.filter(hand__shoe=found, hand__void__hand=None).aggregate(
            handle=Sum("stake_minor", default=0), won=Sum("commission_minor", default=0) - Sum("net_minor", default=0)
        ),
        "roads": road_charts.draw_roads(history.endings(found), whole=found.counts_cards),
        "discards": latest_first(found.discards.select_related("entry").annotate(voided=is_void())).reverse(),
    }
    return render(request, "pit/shoe.html", context)


@page(May.SEE_BOOKS)
def hand(request: PageRequest, id: int) -> HttpResponse:
    found = history.find_hand(id)
    (settled,) = history.as_settled([found])
    holders = [bet.seated.holder for bet in settled.bets]
    ious = Account.objects.filter(book=found.entry.book_id, holder__in=holders, kind=AccountKind.COMMISSION_DUE)
    iou_of, wagers = dict(ious.values_list("holder", "pk")), found.shoe.rules.table_rules.wagers
    same_shoe = found.shoe.hands.order_by("number", "revision")
    context = {
        "hand": found,
        "outcome": settled.outcome,
        "rule": baccarat.explain(settled.outcome),
        "void": getattr(found, "void", None),
        "bets": [
            {
                "bet": bet,
                "line": wagers[bet.row.wager].line_for(settled.outcome.ending),
                "iou": iou_of.get(bet.seated.holder),
            }
            for bet in settled.bets
        ],
        "table_rules": found.shoe.rules.table_rules,
        "versions": same_shoe.filter(number=found.number).exclude(pk=found.pk),
        "before": same_shoe.filter(number__lt=found.number).last(),
        "after": same_shoe.filter(number__gt=found.number).order_by("number", "-revision").first(),
    }
    return render(request, "pit/hand.html", context)
