"""The house edges from which a report's theoretical win was worked out."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

from casino.core.text import natural_order
from reports.damage import rules_unless_damaged
from reports.hold.scope import Scope
from reports.schema import Edge, GameEdge
from tables.baccarat import MAIN_BETS, SIDE_BETS, Wager
from tables.models import RATED_TRACKING, Box, Rules


def _pays(wager: Wager) -> str:
    """Describe what a wager pays, such as `1:1 less 5%`."""

    def odds(pays: Fraction) -> str:
        return f"{pays.numerator}:{pays.denominator}" if pays else "push"

    lines = [line for line in wager.lines if line.name != "tie"]
    parts = [odds(line.pays) + ("" if line.name == "win" else f" if {line.description}") for line in lines]
    commission = f" less {float(wager.commission.rate * 100):g}%" if wager.commission else ""
    return "; ".join(reversed(parts)) + commission


def _rules_of_rated_tables(scope: Scope) -> Iterator[int]:
    """Yield the id of each version of the rules that was in force on these days, at a table with a rated box."""
    boxes = Box.objects.standing().filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    versions = Rules.objects.filter(table__in=boxes.filter(tracking__in=RATED_TRACKING).values("table"))
    rows = versions.order_by("table", "version").values_list("table", "pk", "entry__gaming_day")
    for _, own in groupby(rows, key=lambda row: row[0]):
        days = {pk: day for _, pk, day in own}
        earlier = [pk for pk, day in days.items() if day < scope.first]
        yield from [*earlier[-1:], *(pk for pk, day in days.items() if day in scope)] or list(days)[:1]


def edges_in(scope: Scope, rules_ids: Collection[int], *, has_rated_play: bool) -> tuple[list[Edge], list[GameEdge]]:
    """List each distinct wager of baccarat, before any rounding of commission, and each other game's own figures.

    `rules_ids` are the versions of the rules under which hands were dealt.
    """
    offered: defaultdict[tuple[Any, ...], set[str]] = defaultdict(set)
    games: defaultdict[tuple[Any, ...], set[str]] = defaultdict(set)
    ids = {*rules_ids, *(_rules_of_rated_tables(scope) if has_rated_play else ())}
    for rules in Rules.objects.select_related("table").in_bulk(ids).values():
        table, found = rules.table, rules_unless_damaged(rules)
        if found and not table.is_baccarat:
            games[table.game, found.house_edge, found.hands_per_hour, found.std_dev].add(table.code)
        elif found:
            for name, wager in found.wagers.items():
                offered[name, _pays(wager), found.decks, found.edges[name]].add(table.code)
    order = [*MAIN_BETS, *SIDE_BETS]
    in_order = sorted(offered.items(), key=lambda item: (order.index(item[0][0]), *item[0][1:3]))
    return [
        Edge(name, pays, decks, str(edge.per_bet), str(edge.per_resolved_bet), sorted(codes, key=natural_order))
        for (name, pays, decks, edge), codes in in_order
    ], [
        GameEdge(game, str(edge), pace, str(std_dev), sorted(codes, key=natural_order))
        for (game, edge, pace, std_dev), codes in sorted(games.items())
    ]
