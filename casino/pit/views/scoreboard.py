"""A table's public display. It shows no patron and no money, and its secret address replaces a sign-in."""

from typing import Any

from django.core import signing
from django.http import HttpResponse
from django.shortcuts import render

from casino.core.errors import NotFound
from casino.pit import console_held, road_charts
from casino.pit.access import PageRequest, page
from casino.pit.tags import percent
from tables import baccarat
from tables.models import Shoe, Table
from tables.rules import TableRules
from tables.state import ShoeState


def _signer() -> signing.Signer:
    return signing.Signer(salt="scoreboard", sep=".")


def display_key(table: Table) -> str:
    return _signer().sign(str(table.pk))


def _table_of(key: str) -> Table:
    try:
        return Table.objects.get(pk=int(_signer().unsign(key)))
    except (signing.BadSignature, Table.DoesNotExist):
        raise NotFound(
            "unknown_display", "This address is no table's. Open the scoreboard from its table's page."
        ) from None


def pay_table(table_rules: TableRules) -> list[dict[str, Any]]:
    return [
        {
            "wager": wager,
            "limits": table_rules.limits_for(name),
            "commission": wager.commission and percent(wager.commission.rate),
            "edge": float(table_rules.edges[name].per_bet * 100),
        }
        for name, wager in table_rules.wagers.items()
    ]


def _dealt_hands(shoe: Shoe) -> list[tuple[int, baccarat.Outcome]]:
    """Return each hand's number and cards, in order. A held hand counts, since the patrons saw it dealt."""
    hands = [(hand.number, hand.outcome) for hand in shoe.hands.filter(void__hand=None)]
    for number, outcome in console_held.waiting_hands(shoe):
        # A second tablet may have keyed the same hand with other bets.
        if (number, outcome) not in hands:
            hands.append((number or max(dict(hands), default=0) + 1, outcome))
    return sorted(hands, key=lambda hand: hand[0])


def _context(key: str, *, whole: bool) -> dict[str, Any]:
    table = _table_of(key)
    shoe = table.shoe or table.shoes.standing().order_by("number").last()
    hands = _dealt_hands(shoe) if shoe else []
    last_number, last = hands[-1] if hands else (0, None)
    endings = [outcome.ending for _, outcome in hands]
    winners = [ending.winner for ending in endings]
    return {
        "key": key,
        "code": table.code,
        "simulated": table.simulated,
        "shoe_number": shoe and shoe.number,
        "roads": road_charts.draw_roads(endings, whole=whole),
        "tally": {winner: winners.count(baccarat.Winner(winner)) for winner in ("banker", "player", "tie")},
        "last_number": last_number,
        "next_number": table.shoe and max(ShoeState.load(table.shoe).next_number, last_number + 1),
        "last": last,
        "pay_table": pay_table((table.shoe.rules if table.shoe else table.rules).table_rules),
    }


@page()
def scoreboard(request: PageRequest, key: str) -> HttpResponse:
    return render(request, "pit/scoreboard.html", _context(key, whole=False))


@page()
def scorecard(request: PageRequest, key: str) -> HttpResponse:
    return render(request, "pit/scorecard.html", _context(key, whole=True))
