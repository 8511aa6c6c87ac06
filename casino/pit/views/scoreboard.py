"""A table's public display. It shows no patron and no money, and needs no sign-in: its address is its key."""

from typing import Any

from django.core import signing
from django.http import HttpResponse
from django.shortcuts import render

from casino.core.errors import NotFound
from casino.pit import road_charts
from casino.pit.access import PageRequest, page
from casino.pit.tags import percent
from tables import baccarat
from tables.models import Table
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


def _context(key: str, *, whole: bool) -> dict[str, Any]:
    table = _table_of(key)
    shoe = table.shoe or table.shoes.standing().order_by("number").last()
    hands = list(shoe.hands.filter(void__hand=None).order_by("number")) if shoe else []
    endings = [hand.outcome.ending for hand in hands]
    winners = [ending.winner for ending in endings]
    return {
        "key": key,
        "code": table.code,
        "simulated": table.simulated,
        "shoe_number": shoe and shoe.number,
        "roads": road_charts.draw_roads(endings, whole=whole),
        "tally": {winner: winners.count(baccarat.Winner(winner)) for winner in ("banker", "player", "tie")},
        "last_number": hands[-1].number if hands else None,
        "next_number": table.shoe and ShoeState.load(table.shoe).next_number,
        "last": hands[-1].outcome if hands else None,
        "pay_table": pay_table((table.shoe.rules if table.shoe else table.rules).table_rules),
    }


@page()
def scoreboard(request: PageRequest, key: str) -> HttpResponse:
    return render(request, "pit/scoreboard.html", _context(key, whole=False))


@page()
def scorecard(request: PageRequest, key: str) -> HttpResponse:
    return render(request, "pit/scorecard.html", _context(key, whole=True))
