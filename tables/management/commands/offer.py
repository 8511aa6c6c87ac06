import json
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.house import currency
from casino.core.text import columns
from casino.core.typed_numbers import parse_amount, parse_count
from tables.api.offers import OfferPrice
from tables.premium.pricing import SIDES, PricedOffer, price_offer

_AMOUNTS = ("match_play", "free_bet", "turnover", "bet")
_BREAK_EVEN = {
    "rolling_commission": "Commission that breaks even",
    "loss_rebate": "Flat rebate that breaks even",
    "match_play": "Face that breaks even, of the cash bet",
}


class Command(PitbookCommand):
    help = "Price a rolling commission, a loss rebate or a coupon."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--on", type=str.lower, choices=SIDES, required=True, help="the side that the patron bets")
        parser.add_argument("--table", metavar="CODE", help="use its rules; default: 8 decks and 5%% commission")
        parser.add_argument("--rolling-commission", metavar="RATE", help="such as 1.1%%; needs --turnover")
        parser.add_argument(
            "--loss-rebate",
            metavar="RATE",
            help='such as 10%%, or "10%% from 50000; 15%% from 200000"; needs --hands and --bet',
        )
        parser.add_argument("--match-play", metavar="AMOUNT", help="a coupon beside an equal cash bet, or --bet")
        parser.add_argument("--free-bet", metavar="AMOUNT", help="a coupon by itself")
        parser.add_argument("--turnover", metavar="AMOUNT", help="the rolling chips that the patron loses")
        parser.add_argument("--hands", type=argument_type(parse_count), metavar="N")
        parser.add_argument("--bet", metavar="AMOUNT", help="the patron's stake on each hand")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, **options: Any) -> None:
        offer = {name: options[name] for name in ("on", "table", "rolling_commission", "loss_rebate", "hands")}
        offer |= {f"{n}_minor": parse_amount(options[n], currency()) for n in _AMOUNTS if options[n] is not None}
        priced = price_offer(**offer)
        is_json = options["format"] == "json"
        self.stdout.write(json.dumps(OfferPrice(priced).data, indent=2) if is_json else _as_text(priced))


def _as_text(priced: PricedOffer) -> str:
    money, chance = currency().grouped, priced.price.chance_house_loses
    rows = [
        ["Theoretical win", money(priced.theo_win_minor)],
        ["Cost of the offer", money(priced.cost_minor)],
        ["Net to the house", money(priced.net_minor)],
    ]
    if (stopping := priced.net_if_patron_stops_best_minor) is not None:
        rows.append(["Net if the patron stops best", money(stopping)])
    rows.append(["Chance that the house loses", "needs --bet" if chance is None else f"{float(chance):.2%}"])
    if priced.break_even_rate:
        rows.append([_BREAK_EVEN[priced.kind], priced.break_even_rate])
    verdict = ""
    if priced.favours_patron:
        verdict = "\n\nThis offer favours the patron."
    elif stopping is not None and stopping < 0:
        verdict = "\n\nThis offer favours a patron who stops at the best moment."
    return f"{priced.description}\n\n{columns(rows)}{verdict}"
