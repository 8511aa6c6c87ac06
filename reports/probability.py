"""How likely a result is, from its real distribution. A few large or long-odds bets make the normal curve useless."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# Luck stays within this many standard deviations on 19 days in 20.
BAND = 1.96
# Below this, rounding in the sums is as large as the answer.
SMALLEST_CHANCE = 1e-12
_BLUR = 1 / 100  # In standard deviations. It lets the sum over frequencies end.
_DRAWS_AT_FIRST = 4
_MOST_TERMS_AT_ONCE = 1_000_000

# One draw: each amount that it can come to, with its chance.
Draw = tuple[tuple[float, float], ...]


class Spread:
    """The distribution of a sum of independent draws, such as the house's win on some hands."""

    def __init__(self) -> None:
        self._draws: Counter[Draw] = Counter()

    def add(self, amounts: Iterable[float], chances: Iterable[float], *, times: int = 1) -> None:
        """Add a draw that comes to each of these amounts with its chance."""
        merged: dict[float, float] = {}
        for amount, chance in zip(amounts, chances, strict=True):
            merged[amount] = merged.get(amount, 0) + chance
        self._draws[tuple(sorted(merged.items()))] += times

    def chance_of_at_least(self, total: float) -> float:
        """Return the upper tail. It errs a little on the high side, and is never below `SMALLEST_CHANCE`."""
        return self._upper_tail(total, 1)

    def chance_of_so_far_out(self, total: float, *, above: bool) -> float:
        """Return twice the tail, since a result on either side would have drawn attention."""
        return min(1.0, 2 * (self.chance_of_at_least if above else self.chance_of_at_most)(total))

    def chance_of_at_most(self, total: float) -> float:
        return self._upper_tail(-total, -1)

    def _upper_tail(self, total: float, sign: int) -> float:
        """Find the tail by inverting the sum's characteristic function, with the Gil-Pelaez formula."""
        table = np.zeros((len(self._draws), max(map(len, self._draws), default=1), 2))
        for row, draw in zip(table, self._draws, strict=True):
            row[: len(draw)] = draw
        times, chances = np.array(list(self._draws.values()), dtype=np.int64), table[..., 1]
        means = (sign * table[..., 0] * chances).sum(axis=1)
        swings = np.where(chances > 0, sign * table[..., 0] - means[:, None], 0)
        variances = (swings**2 * chances).sum(axis=1) * times
        gap, std_dev = total - means @ times, math.sqrt(variances.sum())
        if std_dev < 1e-9:
            return 1.0 if gap < 1e-9 else SMALLEST_CHANCE
        # Stepping back past the blur counts a result that equals the total, as "at least" must.
        swings, z = swings / std_dev, gap / std_dev - 3 * _BLUR
        reach = 12 + 10 * np.abs(swings).max()
        if abs(z) > reach:
            return SMALLEST_CHANCE if z > 0 else 1.0

        halves = np.arange(8 / _BLUR * reach / math.pi) + 0.5
        transform = np.exp(-((halves * math.pi / reach * _BLUR) ** 2) / 2).astype(complex)
        order, at_once = np.argsort(-variances), _DRAWS_AT_FIRST
        while len(order) and len(halves):
            batch, order = order[:at_once], order[at_once:]
            waves = np.exp(1j * math.pi / reach * halves[:, None, None] * swings[batch])
            transform *= ((waves * chances[batch]).sum(axis=2) ** times[batch]).prod(axis=1)
            # The largest draws come first, and soon leave few frequencies that matter.
            alive = np.abs(transform) > 1e-17
            halves, transform = halves[alive], transform[alive]
            at_once = min(2 * at_once, max(1, _MOST_TERMS_AT_ONCE // (swings.shape[1] * len(halves) + 1)))
        terms = (transform * np.exp(-1j * math.pi / reach * halves * z)).imag / (math.pi * halves)
        return float(min(1.0, max(SMALLEST_CHANCE, 0.5 + terms.sum())))


# scipy.stats has the two distributions below, but loading it adds a second and 50 MB to a night's work.
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def binomial_chances(trials: int, share: float) -> NDArray[np.float64]:
    """Return the chance of each number of hits, from 0 to `trials`."""
    hits = np.arange(trials + 1)
    if share in (0, 1):
        return np.where(hits == share * trials, 1.0, 0.0)
    ways = np.array([_log_choose(trials, each) for each in range(trials + 1)])
    return np.asarray(np.exp(ways + hits * math.log(share) + (trials - hits) * math.log1p(-share)))


def fisher_tail(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Return the chance that the first group has at least this many of all the hits, if the two groups are alike."""
    total = hits + other_hits
    every_way = _log_choose(trials + other_trials, total)
    ways = (_log_choose(trials, n) + _log_choose(other_trials, total - n) for n in range(hits, min(trials, total) + 1))
    return min(1.0, sum(math.exp(each - every_way) for each in ways))


def normal_tail(z: float) -> float:
    """Return the chance that a normal result is at least `z` standard deviations above its mean."""
    return max(SMALLEST_CHANCE, math.erfc(z / math.sqrt(2)) / 2)


def one_in(chance: float) -> str:
    """Write a chance for people: `1 in 7`, `1 in 4,300` or `less than 1 in a trillion`."""
    if chance <= SMALLEST_CHANCE:
        return "less than 1 in a trillion"
    odds = 1 / chance
    return f"1 in {round(odds, 1 - int(math.log10(odds)) if odds >= 10 else 0):,.0f}"
