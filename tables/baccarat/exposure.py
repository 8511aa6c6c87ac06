"""What the house stands to win on one hand's bets, taken together."""

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from operator import mul

from tables.baccarat.odds import Odds
from tables.baccarat.outcomes import Ending
from tables.baccarat.wagers import PayLine, Wager


class Exposure:
    """The exact mean and variance of the house's net win on a hand, rounding included.

    All bets on a hand share one ending, so the variance is that of their sum, not the sum of theirs.
    """

    def __init__(self, wagers: Iterable[Wager], odds: Odds) -> None:
        self._wagers = {wager.name: wager for wager in wagers}
        # Endings on which every wager pays alike are one case.
        examples: dict[tuple[PayLine | None, ...], Ending] = {}
        chances: defaultdict[Ending, Fraction] = defaultdict(Fraction)
        for ending, chance in odds.chances_for(self._wagers.values()).items():
            lines = tuple(wager.line_for(ending) for wager in self._wagers.values())
            chances[examples.setdefault(lines, ending)] += chance
        self._cases = list(chances)
        self.denominator = math.lcm(*(chance.denominator for chance in chances.values()))
        self._weights = [int(chance * self.denominator) for chance in chances.values()]
        # The chance of each case, in the order of `house_wins`.
        self.chances = tuple(chances.values())
        # One bet's mean, as a float, given its wager and stake.
        self.rough_mean = lru_cache(maxsize=4096)(self._rough_mean)
        self._house_wins = lru_cache(maxsize=4096)(self._house_win_in_each_case)

    def _house_win_in_each_case(self, wager: str, stake_minor: int) -> tuple[int, ...]:
        return tuple(self._wagers[wager].settle(stake_minor, case).house_win_minor for case in self._cases)

    def _rough_mean(self, wager: str, stake_minor: int) -> float:
        return self.scaled_mean(self._house_wins(wager, stake_minor)) / self.denominator

    def house_wins(self, bets: Iterable[tuple[str, int]]) -> list[int]:
        """Return the house's net win in each case, for bets given as (wager name, stake)."""
        return list(map(sum, zip(*(self._house_wins(*bet) for bet in bets), strict=True)))

    def scaled_mean(self, house_wins: Iterable[int]) -> int:
        """Return the mean of `house_wins`, times `denominator`."""
        return sum(map(mul, self._weights, house_wins))

    def moments(self, bets: Iterable[tuple[str, int]]) -> tuple[Fraction, Fraction]:
        """Return the mean and variance, in minor units, for bets given as (wager name, stake)."""
        wins = self.house_wins(bets)
        mean = Fraction(self.scaled_mean(wins), self.denominator)
        return mean, Fraction(self.scaled_mean(win * win for win in wins), self.denominator) - mean * mean
