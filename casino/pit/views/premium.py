"""The cage's pages for front money and trips, with a slip to print for each action."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import first_or_404
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.labels import ENTRIES, MEANS_AT_CAGE
from casino.pit.lists import Column, Listing, joined, tag, void_tag
from casino.pit.views.audit_trail import correction_context
from casino.pit.views.cage import printable_page
from casino.pit.views.markers import patron_column
from casino.staff.roles import May
from ledger.models import is_void
from ledger.statements import trial_balance
from reports.formats.charts import band_chart
from reports.hold.trips import build_up
from reports.probability import BAND
from reports.schema import RunningTotal, as_amount, as_minor
from tables.approvals.requests import ApprovalKind, approvals_of, visible_to
from tables.kinds import AccountKind
from tables.models import CageMeans, FrontMoneySlip, Patron, Roll, Table, Trip, TripSettlement
from tables.premium import front_money
from tables.premium.draws import FrontMoneyHistory
from tables.premium.play import Figures, TripPlay, figures_now
from tables.premium.terms import Terms
from tables.premium.turnover import find_trip, open_trips, settlement_of

_TRIPS_OF_A_PATRON = 10


class CageFilters(lists.Filters):
    patron = lists.PatronFilter()
    first, last = lists.day_range("entry__gaming_day")


class FrontMoneyFilters(CageFilters):
    only = lists.StateFilter(
        {"deposits": (_("Deposits"), Q(amount_minor__gt=0)), "withdrawals": (_("Withdrawals"), Q(amount_minor__lt=0))}
        | {means.value: (capfirst(means.label), Q(means=means)) for means in CageMeans}
        | {"void": lists.VOID_STATE}
    )


class SlipListing(Listing):
    def render_what(self, record: Any) -> str:
        state = void_tag() if record.voided else record.entry.corrects_id and tag(_("Corrected"))
        return joined([ENTRIES[record.entry.kind], state])


class FrontMoneyListing(SlipListing):
    pk = Column(_("Slip"), lambda number: _("Slip %s") % number, opens="front-money-slip")
    entry__occurred_at = Column(_("When"), tags.moment)
    patron = patron_column()
    what = lists.computed_column(_("What"))
    means = Column(_("Paid"), capfirst)
    entry__actor = Column(_("By"), tags.name)
    amount_minor = lists.money_column(_("Amount"))


@page(May.SEE_ALL_PATRONS)
def front_money_list(request: PageRequest) -> HttpResponse:
    slips = FrontMoneySlip.objects.annotate(voided=is_void()).select_related("patron__merged_into", "entry__actor")
    filters, today = FrontMoneyFilters(request.GET, lists.latest_first(slips)), request.today.day
    tiles: dict[Any, int] = {_("Held for all patrons"): -trial_balance().get(AccountKind.FRONT_MONEY, 0)}
    if filters.is_valid():
        # A drawer is balanced by the day, so totals over all time would mislead.
        is_searched = any(filters.form.cleaned_data.values())
        counted = filters.qs.filter(Q() if is_searched else Q(entry__gaming_day=today), voided=False)
        counted = counted.filter(means__in=CageMeans.values)
        title = _("%s, net") if is_searched else _("%s today, net")
        for means, total in counted.order_by("means").values_list("means").annotate(Sum("amount_minor")):
            tiles[title % capfirst(CageMeans(means).label)] = total
    return lists.list_page(request, _("Front money"), filters, FrontMoneyListing, tabs="cage", tiles=tiles)


def _slip(request: PageRequest, template: str, record: Any, patron: Patron, **context: Any) -> HttpResponse:
    shared = {"record": record, "patron": patron, "what": ENTRIES[record.entry.kind]}
    shared["simulated"] = Table.objects.filter(simulated=True).exists()
    return printable_page(request, f"pit/premium/{template}.html", record.entry, **shared | context)


@page(May.SEE_ALL_PATRONS)
def front_money_slip(request: PageRequest, id: int) -> HttpResponse:
    slip = first_or_404(FrontMoneySlip.objects.filter(pk=id), "unknown_slip", "There is no such slip.")
    held_minor = FrontMoneyHistory([slip.patron_id]).held_after(slip)
    return _slip(request, "front_money", slip, slip.patron, how=capfirst(MEANS_AT_CAGE[slip.means]), held=held_minor)


def _trips() -> QuerySet[Any]:
    rolled = Roll.objects.standing().filter(trip=OuterRef("pk")).values("trip").annotate(net=Sum("amount_minor"))
    settlement = TripSettlement.objects.standing().filter(trip=OuterRef("pk"))
    found = Trip.objects.select_related("entry", "patron__merged_into").order_by("-pk")
    return found.annotate(voided=is_void(), is_settled=Exists(settlement), turnover=Subquery(rolled.values("net")))


class TripFilters(CageFilters):
    only = lists.StateFilter(
        {
            "open": (_("Open"), Q(voided=False, is_settled=False)),
            "settled": (_("Settled"), Q(is_settled=True)),
            "void": lists.VOID_STATE,
        }
    )


class TripListing(Listing):
    pk = Column(_("Trip"), lambda number: _("Trip %s") % number, opens="trip")
    patron = patron_column()
    terms = lists.computed_column(_("Terms"))
    occurred_at = Column(_("Opened"), tags.moment)
    state = lists.computed_column(_("State"))
    turnover = lists.computed_column(_("Turnover"), style="num")
    paid = lists.computed_column(_("Paid"), style="num")

    def before_render(self, request: PageRequest) -> None:
        settled = TripSettlement.objects.standing().filter(trip__in=[row.record.pk for row in self.paginated_rows])
        self.paid_minor = {each.trip_id: each.paid_minor for each in settled}

    def render_terms(self, record: Trip) -> str:
        return capfirst(Terms.of(record).in_words())

    def render_state(self, record: Any) -> str:
        return void_tag() if record.voided else str(_("Settled")) if record.is_settled else tag(_("Open"), "good")

    def render_turnover(self, record: Any) -> str:
        return tags.money(record.turnover or 0)

    def render_paid(self, record: Trip) -> str:
        return tags.money(self.paid_minor.get(record.pk))


@page(May.SEE_ALL_PATRONS)
def trip_list(request: PageRequest) -> HttpResponse:
    return lists.list_page(request, _("Trips"), TripFilters(request.GET, _trips()), TripListing, tabs="cage")


def premium_of(request: PageRequest, person: Patron) -> dict[str, Any]:
    """Return a person's front money and trips, for their page."""
    cards = person.card_ids()
    theirs = _trips().filter(patron__in=cards)
    options: dict[str, Any] = {"per_page": _TRIPS_OF_A_PATRON, "prefix": "trips-", "exclude": ["patron"]}
    return {
        "front_money": front_money.held_minor(person),
        "open_trip": open_trips().filter(patron__in=cards).first(),
        "trips": theirs.exists() and lists.paginated(request, TripListing, theirs, **options),
    }


class RollListing(SlipListing):
    pk = Column(_("Slip"), lambda number: _("Slip %s") % number, opens="roll-slip")
    entry__occurred_at = Column(_("When"), tags.moment)
    what = lists.computed_column(_("What"))
    entry__actor = Column(_("By"), tags.name)
    amount_minor = lists.money_column(_("Amount"))


def _luck(play: TripPlay, figures: Figures) -> dict[str, Any]:
    """Return the chart of a trip's win, and the range that ordinary luck allows the whole of it, if they are known."""
    if not (totals := build_up(play, figures)):
        return {}
    last, nothing = totals[-1], as_amount(0)
    chart = band_chart(totals if totals[1:] else [RunningTotal("", nothing, nothing, nothing), last])
    if chart and play.is_exact:
        chart.note = str(_("The numbers along the bottom count hands."))
    elif chart:
        is_whole = last.basis != "exact"
        chart.note = str(_("Rated play is the last step.") if is_whole else _("This shows keyed bets only."))
        if not is_whole:
            return {"chart": chart}
    theo_minor, spread_minor = as_minor(last.theo_win), round(BAND * as_minor(last.std_dev))
    is_inside = abs(as_minor(last.actual_win) - theo_minor) <= spread_minor
    return {"chart": chart, "band": (theo_minor - spread_minor, theo_minor + spread_minor), "is_inside": is_inside}


@page(May.SEE_ALL_PATRONS)
def trip(request: PageRequest, id: int) -> HttpResponse:
    found = find_trip(id)
    settlement, context = settlement_of(found), correction_context(request, found.entry)
    play = TripPlay.of_settled(settlement) if settlement else TripPlay(found, timezone.now())
    figures = Figures.of(settlement) if settlement else play.figures()
    now = figures_now(settlement) if settlement else figures
    rolls = Roll.objects.filter(trip=found).annotate(voided=is_void()).select_related("entry__actor")
    asked = visible_to(request.user).filter(decision=None, kind=ApprovalKind.TRIP_SETTLEMENT, patron=found.patron_id)
    context |= {
        "trip": found,
        "entry": found.entry,
        "terms": capfirst(Terms.of(found).in_words()),
        "settlement": settlement,
        "figures": figures,
        "changed": now if now != figures else None,
        "keyed_hands": len(play.keyed_hands),
        "ratings": len({part.rating.pk for part in play.rated_parts}),
        "front_money": front_money.held_minor(found.patron),
        "requests_waiting": () if settlement else asked,
        "simulated": Table.objects.filter(simulated=True).exists(),
        "rolls": lists.paginated(request, RollListing, lists.latest_first(rolls), empty_text=_("None yet.")),
    }
    return render(request, "pit/premium/trip.html", context | _luck(play, now))


def _trip_slip(request: PageRequest, template: str, record: Any, trip: Trip, **context: Any) -> HttpResponse:
    return _slip(
        request, template, record, trip.patron, trip=trip, terms=capfirst(Terms.of(trip).in_words()), **context
    )


@page(May.SEE_ALL_PATRONS)
def trip_slip(request: PageRequest, id: int) -> HttpResponse:
    return _trip_slip(request, "terms", found := find_trip(id), found)


@page(May.SEE_ALL_PATRONS)
def roll_slip(request: PageRequest, id: int) -> HttpResponse:
    roll = first_or_404(Roll.objects.filter(pk=id), "unknown_slip", "There is no such slip.")
    so_far = Roll.objects.standing().filter(trip=roll.trip).before(roll.entry.original_id + 1)
    return _trip_slip(request, "roll", roll, roll.trip, turnover=sum(so_far.values_list("amount_minor", flat=True)))


@page(May.SEE_ALL_PATRONS)
def settlement_sheet(request: PageRequest, id: int) -> HttpResponse:
    settled = first_or_404(TripSettlement.objects.filter(pk=id), "unknown_settlement", "There is no such settlement.")
    rolls = Roll.objects.standing().filter(trip=settled.trip, amount_minor__lt=0)
    returned_minor = -sum(rolls.values_list("amount_minor", flat=True))
    context = {
        "how": capfirst(MEANS_AT_CAGE[settled.means]),
        "bought": settled.turnover_minor + returned_minor,
        "returned": returned_minor,
        "approval": approvals_of([id]).get(id),
    }
    return _trip_slip(request, "settlement", settled, settled.trip, **context)
