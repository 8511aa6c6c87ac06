"""Simulated patrons: how much they bring, what they bet, and whom they follow."""

from dataclasses import dataclass
from random import Random

from tables.terms import Terms


@dataclass(eq=False)
class Regular:
    """Someone with a card, who keeps coming back to one table."""

    card: str
    usual_bets: int  # Their usual stake, in table minimums.
    has_credit: bool


@dataclass(eq=False)
class Visitor:
    """One visit. `chips_minor` is what is really in front of them, whatever the books estimate."""

    regular: Regular | None
    usual_minor: int
    hands_to_stay: int
    follows_the_table: float
    likes_side_bets: float
    chips_minor: int = 0
    position_id: int = 0
    top_ups: int = 0

    @classmethod
    def arriving(cls, random: Random, regular: Regular | None, minimum_minor: int) -> "Visitor":
        usual_bets = regular.usual_bets if regular else random.choice((1, 1, 2, 2, 3, 4))
        return cls(
            regular=regular,
            usual_minor=usual_bets * minimum_minor,
            hands_to_stay=10 + int(random.expovariate(1 / 70)),
            follows_the_table=random.uniform(0.6, 0.95),
            likes_side_bets=random.choice((0, 0, 0.05, 0.25)),
        )

    def bets(self, random: Random, terms: Terms, table_side: str, spare_minor: int) -> list[tuple[str, int]]:
        """This hand's wagers and stakes, within the limits and within `spare_minor`."""
        if random.random() < 0.12:
            return []
        side = table_side if random.random() < self.follows_the_table else random.choice(("banker", "player"))
        wanted = [(side, self.usual_minor * random.choice((1, 2, 2, 2, 2, 3, 4, 6)) // 2)]
        if random.random() < self.likes_side_bets:
            wanted.append((random.choice(("tie", *terms.side_bets)), self.usual_minor // 8))
        placed = []
        for wager, stake in wanted:
            low, high = terms.limits_for(wager)
            low = low or self.usual_minor
            stake = max(low, min(stake, high or stake, spare_minor) // low * low)
            if stake <= spare_minor:
                placed.append((wager, stake))
                spare_minor -= stake
        return placed
