"""Each wager's expectation from many states of a shoe at once, in floating point.

A deal's chance depends only on the values that it uses. So an expectation is a polynomial in the ten counts of
values, with one term for each multiset of six. The values are split into two halves, which makes it a few small
matrix products.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tables.baccarat.cards import RANKS, UNNAMED_TEN, Card
from tables.baccarat.errors import BaccaratError
from tables.baccarat.odds import LONGEST_HAND, Shape, shapes_by_values
from tables.baccarat.outcomes import Ending, Winner
from tables.baccarat.wagers import Wager

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_HALF = 5
_COLUMNS = {rank: column for column, rank in enumerate(RANKS + UNNAMED_TEN)}
# More at once would leave the processor's cache.
_STATES_AT_ONCE = 64


def shoe_states(decks: int, cards: Sequence[Card]) -> Integers:
    """Return the state of the shoe before each of these cards, and after the last.

    A row is a `Composition`: the 13 counts of `by_rank`, then `unnamed_tens_gone`.
    """
    gone = np.zeros((len(cards) + 1, len(_COLUMNS)), dtype=np.int64)
    gone[np.arange(1, len(gone)), [_COLUMNS[card.rank] for card in cards]] = 1
    states = gone.cumsum(axis=0)
    states[:, :-1] = 4 * decks - states[:, :-1]
    return states


def can_deal(states: Integers) -> NDArray[np.bool_]:
    """Return, for each state, whether it is possible and holds enough cards for any hand."""
    tens = states[:, 9:-1].sum(axis=1) - states[:, -1]
    enough = tens + states[:, :9].sum(axis=1) >= LONGEST_HAND
    return np.asarray((states.min(axis=1) >= 0) & (tens >= 0) & enough, dtype=np.bool_)


class QuickOdds:
    """A fast calculator of these wagers' expectations. It agrees with `odds_of` to within 1e-12."""

    def __init__(self, wagers: Iterable[Wager]) -> None:
        polynomials = np.array([_polynomials(wager) for wager in wagers])
        self._shape = polynomials.shape[:2]
        # Only a wager on pairs has more than the first of its three.
        self._used = polynomials.any(axis=2)
        used = polynomials[self._used]
        self._blocks = [used[:, terms].reshape(-1, terms.shape[1]) for terms in _deals().terms_by_low_cards]

    def expectations(self, states: ArrayLike) -> Floats:
        """Return what a stake of 1 expects to win, with a row for each of `shoe_states` and a column per wager."""
        rows = np.asarray(states, dtype=np.int64).reshape(-1, len(_COLUMNS))
        if not can_deal(rows).all():
            raise BaccaratError("invalid_shoe", "A shoe needs six cards or more, and no count below zero.")
        tens = rows[:, 9:-1].astype(float)
        by_value = np.vstack([tens.sum(axis=1) - rows[:, -1], rows[:, :9].T])
        sums = np.zeros((*self._shape, len(rows)))
        for start in range(0, len(rows), _STATES_AT_ONCE):
            batch = slice(start, start + _STATES_AT_ONCE)
            sums[self._used, batch] = self._evaluate(by_value[:, batch])
        ways = (sums * _ten_pair_probabilities(tens)).sum(axis=1)
        return np.asarray(ways / _falling(by_value.sum(axis=0), LONGEST_HAND)[-1], dtype=np.float64).T

    def _evaluate(self, by_value: Floats) -> Floats:
        falling = _falling(by_value, LONGEST_HAND)
        low, high = _ways_by_size(falling[:, :_HALF]), _ways_by_size(falling[:, _HALF:])
        total = np.zeros((self._used.sum(), by_value.shape[1]))
        for block, low_ways, high_ways in zip(self._blocks, low, reversed(high), strict=True):
            total += ((block @ high_ways).reshape(len(total), *low_ways.shape) * low_ways).sum(axis=1)
        return total


def _falling(counts: Floats, most: int) -> Floats:
    """Return the falling factorials: the ordered ways of drawing 0, 1, … `most` cards from each count."""
    return np.cumprod([np.ones_like(counts), *(counts - taken for taken in range(most))], axis=0)


@cache
def _half_multisets() -> list[list[tuple[int, ...]]]:
    return [list(combinations_with_replacement(range(_HALF), size)) for size in range(LONGEST_HAND + 1)]


@cache
def _half_layout() -> tuple[Integers, Integers]:
    """Return how many of each value every multiset of a half holds, and where each size of multiset ends."""
    by_size = _half_multisets()
    copies = [[values.count(value) for multisets in by_size for values in multisets] for value in range(_HALF)]
    return np.array(copies), np.cumsum([len(multisets) for multisets in by_size])[:-1]


def _ways_by_size(falling: Floats) -> list[Floats]:
    copies, ends = _half_layout()
    ways = falling[copies[0], 0]
    for value in range(1, _HALF):
        ways *= falling[copies[value], value]
    return np.split(ways, ends)


def _ten_pair_probabilities(tens: Floats) -> Floats:
    """Return three rows: ones, the probability that two ten-value cards pair, and that both sides' do."""
    by_rank, of_any = _falling(tens, 4), _falling(tens.sum(axis=1), 4)
    pairs = by_rank[2].sum(axis=1)
    both = by_rank[4].sum(axis=1) + pairs**2 - (by_rank[2] ** 2).sum(axis=1)
    return np.array([np.ones_like(pairs), pairs / np.maximum(of_any[2], 1), both / np.maximum(of_any[4], 1)])


class _Deals(NamedTuple):
    shapes: list[Shape]
    # For each group of deals: its multiset of values, its shape, and in how many orders it can come.
    groups: Integers
    # For hands of four cards, then five: their multisets, and those that one more card makes of each.
    lengthened: list[tuple[Integers, Integers]]
    # The multisets of six, by how many cards are of the lower half: a row for each low part, a column for each high.
    terms_by_low_cards: list[Integers]
    multisets: int


@cache
def _deals() -> _Deals:
    by_size = {size: list(combinations_with_replacement(range(10), size)) for size in range(4, LONGEST_HAND + 1)}
    index = {values: n for n, values in enumerate(values for multisets in by_size.values() for values in multisets)}
    shapes: dict[Shape, int] = {}
    groups = [
        (index[values], shapes.setdefault(shape, len(shapes)), orders)
        for values, counted in shapes_by_values().items()
        for shape, orders in counted.items()
    ]
    lengthened = [
        (
            np.array([[index[values]] for values in by_size[size]]),
            np.array([[index[tuple(sorted((*values, more)))] for more in range(10)] for values in by_size[size]]),
        )
        for size in range(4, LONGEST_HAND)
    ]
    terms = [
        np.array([[index[low + tuple(value + _HALF for value in high)] for high in highs] for low in lows])
        for lows, highs in zip(_half_multisets(), reversed(_half_multisets()), strict=True)
    ]
    return _Deals(list(shapes), np.array(groups).T, lengthened, terms, len(index))


def _returns(wager: Wager, shape: Shape) -> tuple[float, float, float]:
    """Return what a stake of 1 wins on this shape, as multiples of the three `_ten_pair_probabilities`."""
    winner = Winner.between(shape[0], shape[1])
    player, banker = ((False, True) if pair is None else (pair, pair) for pair in shape[4:])
    neither, banker_only, player_only, both = (
        float(wager.unit_return(Ending(winner, *shape[:4], *pairs))) for pairs in product(player, banker)
    )
    one = (player_only - neither) + (banker_only - neither)
    return neither, one, (both - player_only) - (banker_only - neither)


def _polynomials(wager: Wager) -> Floats:
    deals = _deals()
    multiset, shape, orders = deals.groups
    returns = np.array([_returns(wager, each) for each in deals.shapes]).T
    polynomials = np.array([np.bincount(multiset, orders * part[shape], deals.multisets) for part in returns], float)
    # A short hand is followed by any cards at all, so that every term is of six cards.
    for (shorter, longer), polynomial in product(deals.lengthened, polynomials):
        np.add.at(polynomial, longer, polynomial[shorter])
    return polynomials
