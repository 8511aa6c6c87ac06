import json
from argparse import ArgumentTypeError
from fractions import Fraction
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.text import columns
from tables import baccarat
from tables.baccarat import Composition, Winner

INFINITE = "infinite"
MOST_DECKS = 10_000

_VARIANT_TITLES = {
    "three_card_7_pushes": "Banker, no commission, three-card 7 pushes",
    "six_pays_half": "Banker, no commission, 6 pays half",
}


def _decks(text: str) -> int | str:
    if text.lower() == INFINITE:
        return INFINITE
    if text.isascii() and text.isdigit() and len(text) < 9 and 1 <= int(text) <= MOST_DECKS:
        return int(text)
    raise ArgumentTypeError(f"{text!r} is not a number of decks from 1 to {MOST_DECKS:,}, or '{INFINITE}'.")


class Command(PitbookCommand):
    help = "Print the exact odds and house edges, computed by enumeration."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--decks", type=_decks, default=8, metavar="N|infinite", help="default: 8")
        parser.add_argument("--tie-pays", type=int, choices=[8, 9], default=8, help="default: 8")
        parser.add_argument(
            "--seen",
            type=argument_type(baccarat.parse_cards),
            default=(),
            metavar="CARDS",
            help='cards that have left the shoe, such as "K 6 4 5"',
        )
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *, decks: int | str, tie_pays: int, seen: tuple[baccarat.Card, ...], **options: Any) -> None:
        if isinstance(decks, int):
            tally = baccarat.CardTally(decks)
            tally.take(seen)
            shoe = tally.remaining()
            heading = f"{decks} deck{'s' * (decks > 1)}" + (f", less {len(seen)} cards seen" if seen else "")
        elif seen:
            raise CommandError("No card ever leaves an infinite deck; give --decks a number to use --seen.")
        else:
            shoe, heading = Composition.infinite_deck(), "Infinite deck"
        odds = baccarat.odds_of(shoe)
        main = baccarat.MAIN_BETS | {"tie": baccarat.TIE.paying({"win": tie_pays})}
        others = {f"banker_{name}": baccarat.BANKER_VARIANTS[name] for name in _VARIANT_TITLES} | baccarat.SIDE_BETS
        if options["format"] == "json":
            self.stdout.write(json.dumps(_as_json(odds, main, others), indent=2))
        else:
            self.stdout.write(_as_text(heading, odds, main | others))


def _as_json(odds: baccarat.Odds, main: dict[str, baccarat.Wager], others: dict[str, baccarat.Wager]) -> dict[str, Any]:
    def ratio(value: Fraction | None) -> str | None:
        return None if value is None else f"{value.numerator}/{value.denominator}"

    def edges(wagers: dict[str, baccarat.Wager]) -> dict[str, Any]:
        found = {name: odds.edge(wager) for name, wager in wagers.items()}
        return {
            name: {"per_bet": ratio(edge.per_bet), "per_resolved_bet": ratio(edge.per_resolved_bet)}
            for name, edge in found.items()
        }

    counts = {name: odds.ways(Winner(name)) for name in main}
    return {"deals": odds.deals, **counts, "edges": edges(main), "other_edges": edges(others)}


def _percent(value: Fraction | None) -> str:
    return "n/a" if value is None else f"{float(value):.6%}"


def _title(name: str, wager: baccarat.Wager) -> str:
    if variant := _VARIANT_TITLES.get(name.removeprefix("banker_")):
        return variant
    kept = 1 - wager.commission.rate if wager.commission else Fraction(1)
    payouts = (kept * pays for pays in wager.pay_table.values())
    ratios = [f"{pays.numerator}:{pays.denominator}" for pays in sorted(payouts)]
    return f"{wager.title} " + (f"{ratios[0]} to {ratios[-1]}" if len(ratios) > 2 else " and ".join(ratios))


def _as_text(heading: str, odds: baccarat.Odds, wagers: dict[str, baccarat.Wager]) -> str:
    outcomes = [["", "Deals", "Chance"]]
    for winner, title in ((Winner.BANKER, "Banker wins"), (Winner.PLAYER, "Player wins"), (Winner.TIE, "Tie")):
        outcomes.append([title, f"{odds.ways(winner):,}", _percent(Fraction(odds.ways(winner), odds.deals))])
    edges = [["House edge", "per bet placed", "per resolved bet"]]
    for name, wager in wagers.items():
        edge = odds.edge(wager)
        edges.append([_title(name, wager), _percent(edge.per_bet), _percent(edge.per_resolved_bet)])
    return (
        f"{heading}: {odds.deals:,} ordered six-card deals\n\n{columns(outcomes)}\n\n{columns(edges)}\n\n"
        "Per bet placed counts every stake, pushes included. Theoretical win uses this one.\n"
        "Per resolved bet leaves pushes out. It is the figure usually quoted."
    )
