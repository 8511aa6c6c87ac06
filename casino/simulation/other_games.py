"""Blackjack and roulette, as the chances of what one bet wins. Each game's edge and deviation follow from those."""

import math
from collections.abc import Mapping
from fractions import Fraction
from random import Random
from typing import NamedTuple


class OtherGame(NamedTuple):
    name: str
    # What a bet of 1 can win, with the number of ways in which it does.
    ways: Mapping[Fraction, int]
    hands_per_hour: int
    limits: tuple[int, int]  # In simulated "1" chips.
    # The chance that a patron's result is the table's, as when the dealer busts.
    chance_of_shared_result: float = 0

    @property
    def house_edge(self) -> Fraction:
        return -Fraction(sum(won * ways for won, ways in self.ways.items()), sum(self.ways.values()))

    @property
    def std_dev(self) -> Fraction:
        """The standard deviation of a bet of 1, to two decimals."""
        mean_square = Fraction(sum(won**2 * ways for won, ways in self.ways.items()), sum(self.ways.values()))
        return Fraction(round(100 * math.sqrt(mean_square - self.house_edge**2)), 100)

    @property
    def most_lost(self) -> int:
        """How many times their stake a patron can lose in one round."""
        return math.ceil(-min(self.ways))

    def play_round(self, random: Random, patrons: int) -> list[Fraction]:
        """Return what each patron wins on a bet of 1."""
        shared, *own = random.choices(list(self.ways), list(self.ways.values()), k=patrons + 1)
        return [shared if random.random() < self.chance_of_shared_result else won for won in own]


# Doubles and splits win or lose twice the stake, and a natural pays 3:2.
BLACKJACK = OtherGame(
    "blackjack",
    {Fraction(-2): 45, Fraction(-1): 437, Fraction(0): 85, Fraction(1): 331, Fraction(3, 2): 45, Fraction(2): 57},
    hands_per_hour=70,
    limits=(25, 1000),
    chance_of_shared_result=0.6,
)
# Each patron covers six numbers of a wheel with one zero.
ROULETTE = OtherGame("roulette", {Fraction(-1): 31, Fraction(5): 6}, hands_per_hour=38, limits=(10, 500))
OTHER_GAMES = (BLACKJACK, ROULETTE)
