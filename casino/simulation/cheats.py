"""Simulated patrons who know more than they should."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from casino.simulation.patrons import Visitor
from casino.simulation.shoe import ShuffledShoe
from tables.baccarat import Card
from tables.rules import TableRules

_DRAGON_COUNT = dict.fromkeys("4567", -1) | dict.fromkeys("89", 2)
_DRAGON_TRIGGER = 4  # For each deck that is left.


def side_for(first_card: Card) -> str:
    return "player" if first_card.value >= 6 else "banker"


def dragon_is_due(decks: int, seen: Sequence[Card]) -> bool:
    """By a count that a person can keep: Dragon 7 gains as eights and nines go, and loses with fours to sevens."""
    count = sum(_DRAGON_COUNT.get(rank, 0) for rank, _ in seen)
    return 52 * count >= _DRAGON_TRIGGER * (52 * decks - len(seen))


@dataclass(eq=False, slots=True)
class Cheat(Visitor):
    """They never run out of money, so that a planted fault has its full size."""

    def buys_more(self, random: Random) -> bool:
        return True


class FirstCardCheat(Cheat):
    def _wanted(
        self, random: Random, table_rules: TableRules, shoe: ShuffledShoe, table_side: str
    ) -> list[tuple[str, int]]:
        return [(side_for(shoe.next_card), self.usual_minor)]


class DragonCounter(Cheat):
    """Between side bets they go with the table."""

    def _wanted(
        self, random: Random, table_rules: TableRules, shoe: ShuffledShoe, table_side: str
    ) -> list[tuple[str, int]]:
        side_bets = [("dragon_7", self.usual_minor)] if dragon_is_due(shoe.decks, shoe.seen) else []
        return [*side_bets, (table_side, self.usual_minor)]
