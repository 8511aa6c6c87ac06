"""The distribution of the house's win over many equal bets. Amounts are exact, and chances are in floating point."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tables.baccarat.errors import BaccaratError

# The chance of each amount that the house can win on one bet. The largest is the stake.
Chances = Mapping[int, Fraction]
_Floats = NDArray[np.float64]
_Window = tuple[slice, ...]

MOST_HANDS = 5000
MOST_LOST_BETS = 20_000
# With `MOST_HANDS`, this keeps a trip's result well inside 64 bits.
LARGEST_BET_MINOR = 10**12
_MOST_RESULTS = 3 * 10**6
# Up to this many parts to a stake, one long axis is quicker than two.
_MOST_PARTS = 100
# A count is followed so far from its mean that the chance of its ever straying further is below e to the minus this.
_TAIL = 36


def _too_large(template: str, **params: object) -> BaccaratError:
    return BaccaratError("offer_too_large", template, **params)


def _check_stakes(chances: Chances) -> None:
    if max(chances) > LARGEST_BET_MINOR:
        raise _too_large("A bet of more than {most} minor units cannot be priced.", most=f"{LARGEST_BET_MINOR:,}")


def _likely_range(steps: NDArray[np.int64], chances: _Floats, hands: int) -> tuple[int, int]:
    """Return the bounds on a sum of `hands` steps, from Bernstein's inequality."""
    mean = float(steps @ chances)
    third = _TAIL * float(np.abs(steps - mean).max()) / 3
    reach = third + math.sqrt(third**2 + 2 * _TAIL * hands * float((steps - mean) ** 2 @ chances))
    low, high = math.floor(hands * mean - reach), math.ceil(hands * mean + reach)
    return max(low, hands * int(steps.min())), min(high, hands * int(steps.max()))


class Distribution(NamedTuple):
    """The chances of a trip's results after some of its hands, for the cells of its grid that are likely."""

    hands: int
    window: _Window
    chances: _Floats

    def mean(self, values: NDArray[np.int64 | np.bool_]) -> float:
        """Return the expectation of a value that is given for each of the trip's `results`."""
        return float((values[self.window] * self.chances).sum())


class Trip:
    """A run of `hands` equal bets.

    `results` is a grid of the house's possible wins. A round stake needs one axis, in a unit that divides every
    payout. Otherwise the first axis counts whole stakes, and each payout that is not a whole number of them has its
    own, so that the grid's size does not depend on the stake.
    """

    def __init__(self, chances: Chances, hands: int) -> None:
        if not 1 <= hands <= MOST_HANDS:
            raise _too_large("A trip of 1 to {most} hands can be priced.", most=f"{MOST_HANDS:,}")
        _check_stakes(chances)
        part = math.gcd(*chances)
        unit = part if max(chances) <= _MOST_PARTS * part else max(chances)
        units = [unit, *(win for win in chances if win % unit)]
        self._steps = np.array(
            [[0 if win % unit else win // unit, *(win == other for other in units[1:])] for win in chances], np.int64
        )
        self._chances = np.array([float(chance) for chance in chances.values()])
        # By hands played, then by axis: the least and the most that is followed.
        bounds = np.array([[_likely_range(axis, self._chances, n) for axis in self._steps.T] for n in range(hands + 1)])
        margin = np.abs(self._steps).max(axis=0)
        lows, highs = bounds[..., 0].min(axis=0) - margin, bounds[..., 1].max(axis=0) + margin
        if math.prod((highs - lows + 1).tolist()) > _MOST_RESULTS:
            raise _too_large("This bet has too many possible results in {hands} hands; try fewer.", hands=hands)
        self._windows = (bounds - lows[:, None] + [0, 1]).tolist()
        counts = np.ix_(*(np.arange(low, high + 1) for low, high in zip(lows, highs, strict=True)))
        self.results: NDArray[np.int64] = np.asarray(sum(n * each for n, each in zip(counts, units, strict=True)))

    def _window(self, hands: int, shift: NDArray[np.int64] | None = None) -> _Window:
        """Return the part of the grid that is likely after this many hands, moved by `shift`."""
        moves = [0] * self.results.ndim if shift is None else shift.tolist()
        return tuple(slice(low + n, end + n) for (low, end), n in zip(self._windows[hands], moves, strict=True))

    def _mix(self, grid: _Floats, hands: int, direction: int) -> _Floats:
        """Return, for each likely cell, the mean of `grid` one hand later (1) or one hand earlier (-1)."""
        parts = (
            chance * grid[self._window(hands, direction * step)]
            for step, chance in zip(self._steps, self._chances, strict=True)
        )
        mixed: _Floats = next(parts)
        for part in parts:
            mixed += part
        return mixed

    def distributions(self) -> Iterator[Distribution]:
        """Yield the distribution after each hand."""
        grid = np.zeros(self.results.shape)
        window, chances = self._window(0), np.ones((1,) * grid.ndim)
        for hands in range(1, len(self._windows)):
            grid[window] = chances
            chances = self._mix(grid, hands, -1)
            grid[window] = 0
            window = self._window(hands)
            yield Distribution(hands, window, chances)

    def least_by_stopping(self, values: NDArray[np.int64]) -> float:
        """Return the least expectation of `values` that a patron can bring about by choosing when to stop.

        Working back from the last hand, the patron plays on wherever that is expected to end lower than stopping.
        """
        on_stopping = values.astype(np.float64)
        best = on_stopping.copy()
        for hands in reversed(range(len(self._windows) - 1)):
            window = self._window(hands)
            np.minimum(on_stopping[window], self._mix(best, hands, 1), out=best[window])
        return float(best[self._window(0)].item())


def chance_of_winning_back(chances: Chances, lost_bets: int, amount_minor: int) -> float:
    """Return the chance that a patron is paid more than `amount_minor` before losing `lost_bets` bets.

    The number of wins is negative binomial. Where a bet can win two amounts, the wins split binomially.
    """
    _check_stakes(chances)
    if lost_bets > MOST_LOST_BETS:
        raise _too_large(
            "A turnover of up to {most} bets can be priced; give a larger bet.", most=f"{MOST_LOST_BETS:,}"
        )
    payouts = sorted((-win, chance) for win, chance in chances.items() if win < 0)
    if not payouts:
        return 0.0
    if len(payouts) > 2:
        raise _too_large("The chance that the house loses is known only for a bet with one or two payouts.")
    winning = sum(chance for _, chance in payouts)
    win = float(winning / (winning + chances[max(chances)]))
    (small, _), (large, chance_of_large) = payouts[0], payouts[-1]
    share_of_large = float(chance_of_large / winning)
    # Past this many wins, the small payout alone is enough.
    enough = amount_minor // small
    mean, reach = lost_bets * win / (1 - win), (12 * math.sqrt(lost_bets) + 2 * _TAIL) / (1 - win)
    most = math.ceil(mean + reach)
    log_factorial = np.array([math.lgamma(n + 1) for n in range(most + lost_bets)])
    total = 0.0
    for wins in range(max(amount_minor // large + 1, math.floor(mean - reach)), most + 1):
        orders = log_factorial[wins + lost_bets - 1] - log_factorial[wins] - log_factorial[lost_bets - 1]
        chance = math.exp(orders + wins * math.log(win) + lost_bets * math.log1p(-win))
        if wins <= enough:
            larges = np.arange((amount_minor - wins * small) // (large - small) + 1, wins + 1)
            splits = log_factorial[wins] - log_factorial[larges] - log_factorial[wins - larges]
            logs = splits + larges * math.log(share_of_large) + (wins - larges) * math.log1p(-share_of_large)
            chance *= float(np.exp(logs).sum())
        total += chance
    return min(total, 1.0)
