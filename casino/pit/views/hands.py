"""The pages that find a hand or a shoe, and show all that a dispute about one needs."""

from datetime import UTC, datetime, timedelta
from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.days import EARLIEST_DAY, LATEST_DAY
from casino.core.db.queries import first_or_404
from casino.core.text import lookup_key
from casino.pit import lists, road_charts, tags
from casino.pit.access import PageRequest, page
from casino.pit.labels import WAGERS
from casino.pit.lists import Column, Listing, joined, tag, void_tag
from casino.staff.roles import May
from ledger.models import Account, Entry, is_void
from tables import baccarat
from tables.kinds import AccountKind
from tables.models import RATED_TRACKING, Bet, Box, Hand, Shoe, Table
from tables.patrons.people import card_ids_with
from tables.play import history

_AROUND = timedelta(minutes=10)
_ON_BETS = ("seat", "patron", "wager", "visit")
_FOLDED_FILTERS = ("patron", "shoe", "number", "wager", "dealer", "first", "last", "shift", "kind", "only")
# Stands for the unknown patron, dealer or shift in a link from a report.
NOBODY = "-"


class LocalDateTimeField(forms.DateTimeField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(widget=forms.DateTimeInput({"type": "datetime-local"}), **kwargs)

    def to_python(self, value: Any) -> datetime | None:
        """Read the time as UTC and then set its zone, since Django refuses the hour that the clocks repeat."""
        with timezone.override(UTC):
            typed: datetime | None = super().to_python(value)
        return typed and typed.replace(tzinfo=timezone.get_current_timezone())

    def validate(self, value: datetime | None) -> None:
        if value and not EARLIEST_DAY <= value.date() <= LATEST_DAY:
            raise forms.ValidationError(_("That year is out of range."))


class LocalDateTimeFilter(django_filters.Filter):
    field_class = LocalDateTimeField


class HandFilters(lists.Filters):
    table = lists.TableFilter(field_name="entry__book")
    around = LocalDateTimeFilter(label=_("Within 10 minutes of"), method="near")
    seat = django_filters.CharFilter(label=_("Seat"), method="on_bets")
    patron = django_filters.CharFilter(label=_("Patron's card"), method="on_bets")
    shoe = lists.NumberFilter(label=_("Shoe"), field_name="shoe__number")
    number = lists.NumberFilter(label=_("Hand"))
    wager = django_filters.ChoiceFilter(
        label=_("Bet on"), choices=list(WAGERS.items()), method="on_bets", empty_label=_("Any")
    )
    dealer = django_filters.CharFilter(label=_("Dealer"), method="dealt_by")
    first, last = lists.day_range("entry__gaming_day")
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
    visit = lists.NumberFilter(method="on_bets", widget=forms.HiddenInput)

    def near(self, hands: QuerySet[Hand], name: str, moment: datetime) -> QuerySet[Hand]:
        at, again = (moment.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        # The range of days lets the database use its index.
        days = (at.date() - timedelta(days=2), at.date() + timedelta(days=1))
        first, second = (Q(entry__occurred_at__range=(each - _AROUND, each + _AROUND)) for each in (at, again))
        return hands.filter(first | second, entry__gaming_day__range=days)

    def on_bets(self, hands: QuerySet[Hand], name: str, value: Any) -> QuerySet[Hand]:
        """Leave the queryset as it is. One bet must match all these filters, so `filter_queryset` applies them."""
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
            wanted &= Q(position__patron=None) if patron == NOBODY else Q(position__patron__in=card_ids_with(patron))
        hands = _with_totals(super().filter_queryset(queryset), wanted)
        if patron not in ("", NOBODY) or visit:
            return hands.filter(pk__in=Bet.objects.filter(wanted).values("hand"))
        return hands.filter(Exists(Bet.objects.filter(wanted, hand=OuterRef("pk")))) if wanted else hands


def _with_totals(hands: QuerySet[Hand], of_bets: Q) -> QuerySet[Hand]:
    """Annotate each hand with what was `staked` and what the `house_won` on these bets. A void hand has neither."""
    bets = Bet.objects.filter(of_bets, hand=OuterRef("pk"), hand__void__hand=None).values("hand")
    return hands.annotate(
        staked=Subquery(bets.annotate(total=Sum("stake_minor")).values("total")),
        house_won=Subquery(bets.annotate(total=Sum("commission_minor") - Sum("net_minor")).values("total")),
    )


class HandListing(Listing):
    entry__occurred_at = Column(_("Dealt"), tags.moment, opens="hand")
    shoe__table__code = Column(_("Table"), tags.name)
    shoe__number = Column(_("Shoe"), str, numeric=True, linkify=("shoe", [django_tables2.A("shoe_id")]))
    number = Column(_("Hand"), str, numeric=True)
    player_cards = Column(_("Player"), tags.cards)
    banker_cards = Column(_("Banker"), tags.cards)
    winner = django_tables2.Column(_("Winner"))
    staked = lists.money_column(_("Staked"))
    house_won = lists.money_column(_("House won"))

    def render_winner(self, record: Hand) -> str:
        return void_tag() if hasattr(record, "void") else tags.side(record.winner)


def _hands() -> QuerySet[Hand]:
    return history.listed(Hand.objects.select_related("entry", "shoe__table", "void"))


def _under_rated_box(hands: QuerySet[Hand]) -> bool:
    return Box.objects.filter(pk__in=hands.values("entry__period"), tracking__in=RATED_TRACKING).exists()


@page(May.SEE_BOOKS)
def hands(request: PageRequest) -> HttpResponse:
    # The day comes first so that the database can use its index. A log may give many hands one time.
    rows = _hands().order_by("-entry__gaming_day", "-entry__occurred_at", "-shoe_id", "-number", "-revision")
    context = lists.filtered(request, HandFilters(request.GET, rows), HandListing)
    folded = [context["form"][name] for name in _FOLDED_FILTERS]
    context |= {"folded": folded, "unfolded": any(field.value() for field in folded)}
    return render(request, "pit/hands.html", context)


@page(May.SEE_BOOKS)
def shoe(request: PageRequest, id: int) -> HttpResponse:
    with_related = Shoe.objects.select_related("table", "rules", "entry")
    found = first_or_404(with_related.filter(pk=id), "unknown_shoe", "There is no such shoe.")
    rows = _with_totals(_hands().filter(shoe=found), Q()).order_by("number", "revision")
    context = {
        "shoe": found,
        "void": Entry.objects.filter(reverses=id).first(),
        "table": lists.paginated(
            request, HandListing, rows, per_page=120, exclude=["shoe__table__code", "shoe__number"]
        ),
        "totals": Bet.objects.filter(hand__shoe=found, hand__void__hand=None).aggregate(
            handle=Sum("stake_minor", default=0), won=Sum("commission_minor", default=0) - Sum("net_minor", default=0)
        ),
        "is_rated": _under_rated_box(found.hands.all()),
        "roads": road_charts.draw_roads(history.endings(found), whole=found.counts_cards),
        "discards": lists.latest_first(found.discards.select_related("entry").annotate(voided=is_void())).reverse(),
    }
    return render(request, "pit/shoe.html", context)


@page(May.SEE_BOOKS)
def hand(request: PageRequest, id: int) -> HttpResponse:
    found = history.find_hand(id)
    (settled,) = history.as_settled([found])
    holders = [bet.seated.holder for bet in settled.bets]
    ious = Account.objects.filter(book=found.entry.book_id, holder__in=holders, kind=AccountKind.COMMISSION_DUE)
    iou_of, wagers = dict(ious.values_list("holder", "pk")), found.shoe.rules.table_rules.wagers
    same_shoe = history.listed(found.shoe.hands.all()).order_by("number", "revision")
    context = {
        "hand": found,
        "is_rated": _under_rated_box(Hand.objects.filter(pk=id)),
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


class ShoeFilters(lists.Filters):
    table = lists.TableFilter()
    number = django_filters.CharFilter(label=_("Number, or name in a log"), method="called")
    first, last = lists.day_range("first_day")

    def called(self, shoes: QuerySet[Shoe], name: str, text: str) -> QuerySet[Shoe]:
        is_number = text.isdecimal() and len(text) < 19
        return shoes.filter(Q(label__iexact=text) | (Q(number=int(text)) if is_number else Q()))


class ShoeListing(Listing):
    number = Column(_("Shoe"), lambda number: _("Shoe %s") % number, opens="shoe")
    table__code = Column(_("Table"), tags.name)
    first_day = Column(_("Gaming day"), tags.day)
    occurred_at = Column(_("Started"), tags.moment)
    state = lists.computed_column(_("State"))
    dealt = Column(_("Hands"), tags.figure, numeric=True)

    def render_state(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        if record.imported:
            return joined([_("Imported as"), tags.name(record.label)])
        return tag(_("Under way"), "good") if record.table.shoe_id == record.pk else str(_("Ended"))


@page(May.SEE_BOOKS)
def shoes(request: PageRequest) -> HttpResponse:
    hands = Hand.objects.filter(shoe=OuterRef("pk"), void__hand=None).values("shoe").annotate(dealt=Count("*"))
    rows = Shoe.objects.annotate(voided=is_void(), dealt=Coalesce(Subquery(hands.values("dealt")), 0))
    rows = rows.filter(Q(voided=False) | Q(imported=False))
    filters = ShoeFilters(request.GET, rows.select_related("entry", "table").order_by("-first_day", "-pk"))
    return lists.list_page(request, _("Shoes"), filters, ShoeListing, tabs="hand")
