"""The edges behind a report's theoretical win."""

from collections import defaultdict
from collections.abc import Collection
from fractions import Fraction
from typing import Any

from casino.core.text import natural_order
from reports.damage import rules_unless_damaged
from tables.baccarat import MAIN_BETS, SIDE_BETS, Wager
from tables.models import Rules


def _pays(wager: Wager) -> str:
    def odds(pays: Fraction) -> str:
        return f"{pays.numerator}:{pays.denominator}" if pays else "push"

    lines = [line for line in wager.lines if line.name != "tie"]
    parts = [odds(line.pays) + ("" if line.name == "win" else f" if {line.description}") for line in lines]
    commission = f" less {float(wager.commission.rate * 100):g}%" if wager.commission else ""
    return "; ".join(reversed(parts)) + commission


def edges_of(rules_ids: Collection[int]) -> list[dict[str, Any]]:
    """Each distinct wager that these versions of the rules offered, before any rounding of commission."""
    offered: defaultdict[tuple[Any, ...], set[str]] = defaultdict(set)
    for rules in Rules.objects.select_related("table").in_bulk(rules_ids).values():
        if table_rules := rules_unless_damaged(rules):
            for name, wager in table_rules.wagers.items():
                offered[name, _pays(wager), table_rules.decks, table_rules.edges[name]].add(rules.table.code)
    order = [*MAIN_BETS, *SIDE_BETS]
    return [
        {
            "bet": name,
            "pays": pays,
            "decks": decks,
            "per_bet": str(edge.per_bet),
            "per_resolved_bet": str(edge.per_resolved_bet),
            "tables": sorted(offered[name, pays, decks, edge], key=natural_order),
        }
        for name, pays, decks, edge in sorted(offered, key=lambda key: (order.index(key[0]), *key[1:3]))
    ]
