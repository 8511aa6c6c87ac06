"""Front money and trips."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables import models
from tables.api.approvals import or_wait
from tables.api.debts import AmountOfPatron, PatronAccount, account_of
from tables.api.fields import PatronField
from tables.patrons.cards import find_patron
from tables.premium import front_money, trips
from tables.premium.play import Figures, TripPlay
from tables.premium.terms import Terms
from tables.premium.turnover import find_trip, open_trips, settlement_of
from tables.transaction import house_transaction

routes = Routes("Premium play")


class FrontMoney(AmountOfPatron):
    means = serializers.ChoiceField(models.CageMeans.values, default="cash")


class FrontMoneyMoved(PatronAccount):
    id = serializers.IntegerField(help_text="The slip's number, which is its entry's id.")


def _move(service: Callable[..., models.FrontMoneySlip], user: User, *, patron: str, amount: int, means: str) -> Done:
    with house_transaction(user) as tx:
        slip = service(tx, find_patron(patron), amount, means=means)
    return _moved(slip)


def _moved(slip: models.FrontMoneySlip) -> Done:
    return Done(account_of(slip.patron) | {"id": slip.pk}, slip.pk)


@routes.post("cage/deposits", may=May.KEEP_FRONT_MONEY, takes=FrontMoney, answers=FrontMoneyMoved, status=201)
def deposit(user: User, **given: Any) -> Done:
    """Take front money. The patron's markers draw on it before they use any credit."""
    return _move(front_money.deposit, user, **given)


@routes.post("cage/withdrawals", may=May.KEEP_FRONT_MONEY, takes=FrontMoney, answers=FrontMoneyMoved, status=201)
def withdraw(user: User, **given: Any) -> Done:
    """Return front money, up to what is held on all the patron's cards."""
    return _move(front_money.withdraw, user, **given)


@routes.post(
    "cage/opening-front-money",
    may=May.BRING_IN_BALANCE,
    takes=AmountOfPatron,
    answers=FrontMoneyMoved,
    status=201,
    may_wait=True,
)
@or_wait
def bring_in_front_money(user: User, *, patron: str, amount: int) -> Done:
    """Enter the front money that was held for a card before Pitbook. A large sum waits for a second person."""
    return _moved(front_money.bring_in(find_patron(patron).pk, amount, user))


class Trip(serializers.Serializer):
    """A settled trip has the figures on which it was settled, and an open one has them so far. Wins are the house's."""

    id = serializers.IntegerField(source="trip.pk")
    patron = serializers.CharField(source="trip.patron.card")
    state = serializers.ChoiceField(["open", "settled", "void"])
    rolling_commission = serializers.CharField(allow_null=True)
    loss_rebate = serializers.CharField(allow_null=True)
    opened_at = MomentField(source="trip.occurred_at")
    settled_at = MomentField(source="settlement.occurred_at", allow_null=True)
    settlement = serializers.IntegerField(source="settlement.pk", allow_null=True, help_text="Its entry's id.")
    turnover = MoneyField(source="figures.turnover_minor", help_text="Rolling chips bought, less those handed back.")
    basis = serializers.ChoiceField(
        ["exact", "rated", "mixed"], source="figures.basis", help_text="Unless it is exact, `theo_win` is an estimate."
    )
    theo_win = MoneyField(source="figures.theo_win_minor", allow_null=True)
    actual_win = MoneyField(source="figures.actual_win_minor", allow_null=True)
    actual_win_agreed = serializers.BooleanField(source="figures.is_agreed")
    commission = MoneyField(source="figures.commission_minor")
    rebate = MoneyField(source="figures.rebate_minor", allow_null=True)
    net = MoneyField(source="figures.net_minor", allow_null=True, help_text="Actual win, less commission and rebate.")


def _described(trip: models.Trip) -> dict[str, Any]:
    settlement = settlement_of(trip)
    if models.Trip.objects.standing().filter(pk=trip.pk).exists():
        state, until = "settled" if settlement else "open", timezone.now()
    else:
        state, until = "void", trip.occurred_at
    figures = Figures.of(settlement) if settlement else TripPlay(trip, until).figures()
    return {"trip": trip, "state": state, "settlement": settlement, "figures": figures, **Terms.of(trip).as_text()}


class TripTerms(Body):
    rolling_commission = serializers.CharField(required=False, max_length=40, help_text='Of turnover, like "1.1%".')
    loss_rebate = serializers.CharField(
        required=False, max_length=500, help_text='Of the net loss, like "10%" or "10%; 15% from 100000".'
    )
    confirm_patron_edge = serializers.BooleanField(required=False, help_text="For terms that favour the patron.")


class NewTrip(TripTerms):
    patron = PatronField()


@routes.post("trips", may=May.OPEN_TRIP, takes=NewTrip, answers=Trip, status=201)
def open_trip(user: User, *, patron: str, confirm_patron_edge: bool = False, **terms: str) -> Done:
    """Open a trip, on either a rolling commission or a loss rebate. A patron has one open at a time."""
    agreed = Terms.parse(**terms)
    with house_transaction(user) as tx:
        trip = trips.open_trip(tx, find_patron(patron), agreed, confirm_patron_edge=confirm_patron_edge)
    return Done(_described(find_trip(trip.pk)), trip.pk)


class TripQuery(Paging):
    patron = PatronField(required=False)
    open = serializers.BooleanField(default=False, help_text="Only those that are not settled.")


class TripList(serializers.Serializer):
    trips = Trip(many=True, help_text="Newest first.")


@routes.get("trips", may=May.SEE_ALL_PATRONS, takes=TripQuery, answers=TripList)
def list_trips(user: User, *, open: bool, patron: str | None = None, **paging: Any) -> dict[str, Any]:
    """Trips that are not void."""
    found = (open_trips() if open else models.Trip.objects.standing()).select_related("entry", "patron")
    found = found.filter(patron__in=find_patron(patron).card_ids()) if patron else found
    return {"trips": list(map(_described, newest_first(found, **paging)))}


@routes.get("trips/<id:id>", may=May.SEE_ALL_PATRONS, answers=Trip)
def get_trip(user: User, id: int) -> dict[str, Any]:
    """One trip."""
    return _described(find_trip(id))


class RollingChips(Body):
    amount = MoneyField()


@routes.post("trips/<id:id>/roll", may=May.RUN_TRIP, takes=RollingChips, answers=Trip)
def roll_chips(user: User, id: int, *, amount: int) -> Done:
    """Sell rolling chips for cash chips."""
    with house_transaction(user) as tx:
        roll = trips.roll(tx, id, amount)
    return Done(_described(roll.trip), roll.pk)


@routes.post("trips/<id:id>/return", may=May.RUN_TRIP, takes=RollingChips, answers=Trip)
def return_chips(user: User, id: int, *, amount: int) -> Done:
    """Take rolling chips back, up to the trip's turnover."""
    with house_transaction(user) as tx:
        roll = trips.return_chips(tx, id, amount)
    return Done(_described(roll.trip), roll.pk)


class SettleTrip(Body):
    actual_win = MoneyField(
        source="actual_win_minor",
        required=False,
        allow_zero=True,
        allow_negative=True,
        help_text="What the house won, as agreed with the patron. A rebate needs it unless every bet was keyed.",
    )
    means = serializers.ChoiceField(models.CageMeans.values, default="cash")


@routes.post("trips/<id:id>/settle", may=May.RUN_TRIP, takes=SettleTrip, answers=Trip, may_wait=True)
@or_wait
def settle_trip(user: User, id: int, **given: Any) -> Done:
    """End a trip, and pay its commission or rebate.

    It waits for a second person if it takes the day's payments to the patron above the approval limit.
    """
    with house_transaction(user) as tx:
        settlement = trips.settle(tx, id, **given)
    return Done(_described(settlement.trip), settlement.pk)
