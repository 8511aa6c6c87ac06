"""The price of an offer to a patron."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MoneyField
from casino.api.operations import Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables.premium import pricing

routes = Routes("Offers")


class Offer(Body):
    on = serializers.ChoiceField(pricing.SIDES)
    table = serializers.CharField(required=False, help_text="By default, 8 decks and 5% commission.")
    rolling_commission = serializers.CharField(required=False, max_length=40, help_text="Such as `1.1%`.")
    loss_rebate = serializers.CharField(
        required=False, max_length=400, help_text="Such as `10%`, or `10% from 50000; 15% from 200000`."
    )
    match_play = MoneyField(source="match_play_minor", required=False, help_text="A coupon's face value.")
    free_bet = MoneyField(source="free_bet_minor", required=False, help_text="A coupon's face value.")
    turnover = MoneyField(source="turnover_minor", required=False)
    hands = serializers.IntegerField(required=False, min_value=1)
    bet = MoneyField(source="bet_minor", required=False)


class OfferPrice(serializers.Serializer):
    offer = serializers.ChoiceField(list(pricing.DETAILS), source="kind")
    description = serializers.CharField()
    theo_win = MoneyField(source="theo_win_minor")
    cost = MoneyField(source="cost_minor")
    net = MoneyField(source="net_minor", help_text="What the house expects to keep.")
    net_if_patron_stops_best = MoneyField(
        source="net_if_patron_stops_best_minor", allow_null=True, help_text="Only for a rebate."
    )
    chance_house_loses = serializers.FloatField(
        source="price.chance_house_loses", allow_null=True, help_text="Null for a rolling commission with no bet."
    )
    break_even_rate = serializers.CharField(allow_null=True, help_text="A percentage. Null for a free bet.")
    favours_patron = serializers.BooleanField()


@routes.get("offers/price", may=May.SEE_BOOKS, takes=Offer, answers=OfferPrice)
def price_offer(user: User, **offer: Any) -> pricing.PricedOffer:
    """What the house expects to win, pay and keep from one rolling commission, loss rebate or coupon."""
    return pricing.price_offer(**offer)
