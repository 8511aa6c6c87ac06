"""The page that prices an offer."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.core.house import currency
from casino.core.text import natural_order
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import MoneyField, PlainForm, WholeNumberField
from casino.pit.labels import WAGERS
from casino.staff.roles import May
from reports.formats.charts import Chart, net_chart
from tables.baccarat.trip_results import MOST_HANDS
from tables.models import BACCARAT, Table
from tables.premium.pricing import SIDES, PricedOffer, price_offer


class OfferForm(PlainForm):
    """The fields that every offer has. Each subclass adds those of one kind, named as `price_offer` takes them."""

    title: str | Promise

    on = forms.ChoiceField(label=_("Bets on"), choices=[(side, WAGERS[side]) for side in SIDES])

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        codes = Table.objects.filter(game=BACCARAT, withdrawn=False).values_list("code", flat=True)
        choices = [("", _("Usual rules")), *((code, code) for code in sorted(codes, key=natural_order))]
        self.fields["table"] = forms.ChoiceField(label=_("Table"), required=False, choices=choices)
        self.order_fields(["table"])


class RollingForm(OfferForm):
    title, break_even = _("Rolling commission"), _("Commission that breaks even")
    hint = _("Write the commission like 1.1%. The bet is optional, and gives the chance that the house loses.")
    rolling_commission = forms.CharField(label=_("Commission"), max_length=40)
    turnover_minor = MoneyField(label=_("Turnover"))
    bet_minor = MoneyField(label=_("Bet"), required=False)


class RebateForm(OfferForm):
    title, break_even = _("Loss rebate"), _("Flat rebate that breaks even")
    hint = _("Write the rebate like 10%, or in tiers like 10% from 50,000; 15% from 200,000.")
    loss_rebate = forms.CharField(label=_("Rebate"), max_length=400)
    hands = WholeNumberField(label=_("Hands"), min_value=1, max_value=MOST_HANDS)
    bet_minor = MoneyField(label=_("Bet"))


class MatchPlayForm(OfferForm):
    title, break_even = _("Match play"), _("Face that breaks even, of the cash bet")
    hint = _("Leave the cash bet empty if it equals the coupon.")
    match_play_minor = MoneyField(label=_("Coupon"))
    bet_minor = MoneyField(label=_("Cash bet"), required=False)


class FreeBetForm(OfferForm):
    title, hint = _("Free bet"), _("A free bet is a coupon with no cash beside it.")
    free_bet_minor = MoneyField(label=_("Coupon"))


_FORMS: dict[str, type[OfferForm]] = {
    "rolling_commission": RollingForm,
    "loss_rebate": RebateForm,
    "match_play": MatchPlayForm,
    "free_bet": FreeBetForm,
}


def _chart(priced: PricedOffer) -> Chart | None:
    """Draw the net against what the casino can bargain over: the hands, the commission or the cash bet."""
    price, unit = priced.price, currency().unit_minor
    net, theo_win, cost = (float(minor) / unit for minor in (price.net_minor, price.theo_win_minor, price.cost_minor))
    if price.net_if_patron_stops_best_minor is not None:
        nets = [(hands, minor / unit) for hands, minor in price.nets_by_hands]
        stopping = price.net_if_patron_stops_best_minor / unit
        return net_chart(str(_("Hands played")), nets, nets[-1], if_patron_stops=stopping)
    if not priced.staked_minor:
        return None
    staked = priced.staked_minor / unit
    if priced.kind == "rolling_commission":
        rate = 100 * cost / staked
        most = 1.25 * max(rate, 100 * theo_win / staked)
        return net_chart(
            str(_("Commission, in %")), [(0, theo_win), (most, theo_win - staked * most / 100)], (rate, net)
        )
    most = 1.25 * staked * max(1, cost / theo_win if theo_win > 0 else 1)
    return net_chart(str(_("Cash bet")), [(0, -cost), (most, theo_win * most / staked - cost)], (staked, net))


@page(May.SEE_BOOKS)
def offer(request: PageRequest) -> HttpResponse:
    kind = request.GET.get("offer", "")
    kind = kind if kind in _FORMS else "rolling_commission"
    form = _FORMS[kind](request.GET if "on" in request.GET else None)
    form.fields["offer"] = forms.CharField(widget=forms.HiddenInput, initial=kind, required=False)
    context: dict[str, Any] = {"form": form, "kind": kind, "kinds": {k: each.title for k, each in _FORMS.items()}}
    if form.is_valid():
        try:
            priced = price_offer(**{name: value for name, value in form.cleaned_data.items() if name != "offer"})
        except DomainError as error:
            form.add_error(None, error.message)
        else:
            shares = {"chance": priced.price.chance_house_loses, "break_even": priced.price.break_even_rate}
            context |= {name: f"{float(share):.2%}" for name, share in shares.items() if share is not None}
            context |= {"priced": priced, "chart": _chart(priced)}
    return render(request, "pit/offer.html", context)
