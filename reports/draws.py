"""Many bets as arrays. Those of one owner on one hand share its ending, so together they are one draw of luck."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reports.probability import Spread
from tables.baccarat import Exposure

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def numbered(names: Sequence[Hashable]) -> tuple[list[Any], Indices]:
    """The distinct names, and the place of each name among them."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, names), np.intp, len(names))


def starts_of_runs(ascending: Indices) -> Indices:
    return np.flatnonzero(np.diff(ascending, prepend=-1))


class Draws:
    """At least one bet, all under one set of rules. `hands` numbers each bet's hand, from 0."""

    def __init__(self, exposure: Exposure, hands: Indices, wagers: Sequence[str], stakes: Sequence[int]) -> None:
        distinct, self._bets = numbered(list(zip(wagers, stakes, strict=True)))
        self._exposure, self._hands = exposure, hands
        self._house_wins = [exposure.house_wins([bet]) for bet in distinct]
        self.chances = np.array(exposure.chances, dtype=float)

    def scaled_means(self) -> NDArray[np.object_]:
        """Each bet's exact mean, times the exposure's denominator."""
        return np.array(list(map(self._exposure.scaled_mean, self._house_wins)), dtype=object)[self._bets]

    def of(self, owners: Indices) -> tuple[Indices, Floats]:
        """Given each bet's owner: each draw's owner, ascending, and what the house wins on it in each case."""
        keys = owners * (self._hands.max() + 1) + self._hands
        order = np.argsort(keys, kind="stable")
        starts, house_wins = starts_of_runs(keys[order]), np.array(self._house_wins, dtype=float)
        return owners[order][starts], np.add.reduceat(house_wins[self._bets[order]], starts)

    def add_to(self, spread: Spread, owners: Indices, whose: int) -> None:
        owner, house_wins = self.of(owners)
        distinct, times = np.unique(house_wins[owner == whose], axis=0, return_counts=True)
        for amounts, how_often in zip(distinct.tolist(), times.tolist(), strict=True):
            spread.add(amounts, self.chances.tolist(), times=how_often)
