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

from tables.baccarat.cards import RANKS, SUITS, UNNAMED_TEN, Card
from tables.baccarat.errors import BaccaratError
from tables.baccarat.odds import LONGEST_HAND, Shape, shapes_by_values
from tables.baccarat.outcomes import SUIT_FACTS, Ending, Winner
from tables.baccarat.wagers import Wager

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_HALF = 5
_COLUMNS = {rank: column for column, rank in enumerate(RANKS + UNNAMED_TEN)}
_UNNAMED = _COLUMNS[UNNAMED_TEN]
_SUIT_COLUMNS = {Card(*card): column for column, card in enumerate(product(RANKS, SUITS), len(_COLUMNS))}
# More at once would leave the processor's cache.
_STATES_AT_ONCE = 64


def shoe_states(decks: int, cards: Sequence[Card], *, suits: bool = True) -> Integers:
    """Return the state of the shoe before each of these cards, and after the last.

    A row is a `Composition`: the 13 counts of `by_rank`, `unnamed_tens_gone`, then with `suits` the 52 of `by_suit`.
    """
    changes = np.zeros((len(cards) + 1, len(_COLUMNS) + suits * len(_SUIT_COLUMNS)), dtype=np.int64)
    changes[np.arange(1, len(changes)), [_COLUMNS[card.rank] for card in cards]] = -1
    changes[:, _UNNAMED] *= -1
    changes[0, :_UNNAMED], changes[0, len(_COLUMNS) :] = 4 * decks, decks
    if suits:
        rows = [row for row, card in enumerate(cards, 1) if card in _SUIT_COLUMNS]
        changes[rows, [_SUIT_COLUMNS[cards[row - 1]] for row in rows]] = -1
    return changes.cumsum(axis=0)


def can_deal(states: Integers) -> NDArray[np.bool_]:
    """Return, for each state, whether it is possible and holds enough cards for any hand."""
    tens = states[:, 9:_UNNAMED].sum(axis=1) - states[:, _UNNAMED]
    enough = tens + states[:, :9].sum(axis=1) >= LONGEST_HAND
    return np.asarray((states.min(axis=1) >= 0) & (tens >= 0) & enough, dtype=np.bool_)


class QuickOdds:
    """A fast calculator of these wagers' expectations. It agrees with `odds_of` to within 1e-12."""

    def __init__(self, wagers: Iterable[Wager]) -> None:
        wagers = list(wagers)
        self._perfect_pair_returns = np.array([_perfect_pair_returns(wager) for wager in wagers]).T
        polynomials = np.array([_polynomials(wager) for wager in wagers])
        self._shape = polynomials.shape[:2]
        # Only a wager on pairs has more than the first of its three.
        self._used = polynomials.any(axis=2)
        used = polynomials[self._used]
        self._blocks = [used[:, terms].reshape(-1, terms.shape[1]) for terms in _deals().terms_by_low_cards]

    def expectations(self, states: ArrayLike) -> Floats:
        """Return what a stake of 1 expects to win, with a row for each of `shoe_states` and a column per wager."""
        rows = np.atleast_2d(np.asarray(states, dtype=np.int64))
        if not can_deal(rows).all():
            raise BaccaratError("invalid_shoe", "A shoe needs six cards or more, and no count below zero.")
        tens = rows[:, 9:_UNNAMED].astype(float)
        by_value = np.vstack([tens.sum(axis=1) - rows[:, _UNNAMED], rows[:, :9].T])
        sums = np.zeros((*self._shape, len(rows)))
        for start in range(0, len(rows), _STATES_AT_ONCE):
            batch = slice(start, start + _STATES_AT_ONCE)
            sums[self._used, batch] = self._evaluate(by_value[:, batch])
        ways = (sums * _ten_pair_probabilities(tens)).sum(axis=1)
        found = np.asarray(ways / _falling(by_value.sum(axis=0), LONGEST_HAND)[-1], dtype=np.float64).T
        if self._perfect_pair_returns.any():
            found += _perfect_pair_probabilities(rows).T @ self._perfect_pair_returns
        return found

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
    pairs, both = _matching_probabilities(tens)
    return np.array([np.ones_like(pairs), pairs, both])


def _ways_to_match(twos: Floats, fours: Floats) -> tuple[Floats, Floats]:
    """Return the ways to deal one matched pair, and two, given each group's ways along the last axis."""
    pairs = twos.sum(axis=-1)
    return pairs, fours.sum(axis=-1) + pairs**2 - (twos**2).sum(axis=-1)


def _matching_probabilities(counts: Floats) -> tuple[Floats, Floats]:
    """Return the probability that two cards are of one group, and that two more are too. Groups are the last axis."""
    by_group, of_any = _falling(counts, 4), np.maximum(_falling(counts.sum(axis=-1), 4), 1)
    pairs, both = _ways_to_match(by_group[2], by_group[4])
    return pairs / of_any[2], both / of_any[4]


def _perfect_pair_probabilities(rows: Integers) -> Floats:
    """Return two rows: the probability that a given side has a perfect pair, and that both sides do."""
    if rows.shape[1] == len(_COLUMNS):
        raise BaccaratError("invalid_shoe", "A wager on suits needs states of the shoe that have suits.")
    ranks = rows[:, :_UNNAMED].astype(float)
    suited, both_suited = _matching_probabilities(rows[:, len(_COLUMNS) :].reshape(*ranks.shape, -1).astype(float))
    by_rank = _falling(ranks, 4)
    twos, fours = by_rank[2] * suited, by_rank[4] * both_suited
    low, both_low = _ways_to_match(twos[:, :9], fours[:, :9])
    ten, both_ten = _ways_to_match(twos[:, 9:], fours[:, 9:])
    # The share of the ways to draw tens that is left by those which went without a rank.
    tens = ranks[:, 9:].sum(axis=1)
    kept = _falling(tens - rows[:, _UNNAMED], 4) / np.maximum(_falling(tens, 4), 1)
    of_any = _falling(ranks.sum(axis=1) - rows[:, _UNNAMED], 4)
    both = both_low + 2 * low * ten * kept[2] + both_ten * kept[4]
    return np.array([(low + ten * kept[2]) / of_any[2], both / of_any[4]])


def _perfect_pair_returns(wager: Wager) -> tuple[float, float]:
    """Return what perfect pairs add to a stake of 1, as multiples of the two `_perfect_pair_probabilities`."""
    if not wager.needs_suits:
        return 0, 0
    returns = {
        tuple(
            float(wager.unit_return(Ending(winner, player_perfect_pair=player, banker_perfect_pair=banker)))
            for player, banker in product((False, True), repeat=2)
        )
        for winner in (Winner if set(wager.needs) <= set(SUIT_FACTS) else ())
    }
    if len(returns) != 1:
        raise BaccaratError(
            "invalid_rules", "{title} reads suits with other facts, so only odds_of can price it.", title=wager.title
        )
    return _added_by_pairs(*returns.pop())


def _added_by_pairs(neither: float, banker_only: float, player_only: float, both: float) -> tuple[float, float]:
    """Return what a wager gains for each unit of the probability that a given side pairs, and that both do."""
    return (player_only - neither) + (banker_only - neither), (both - player_only) - (banker_only - neither)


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
        float(wager.unit_return(Ending(winner, *shape[:4], *pairs, False, False))) for pairs in product(player, banker)
    )
    return neither, *_added_by_pairs(neither, banker_only, player_only, both)


def _polynomials(wager: Wager) -> Floats:
    deals = _deals()
    multiset, shape, orders = deals.groups
    returns = np.array([_returns(wager, each) for each in deals.shapes]).T
    polynomials = np.array([np.bincount(multiset, orders * part[shape], deals.multisets) for part in returns], float)
    # A short hand is followed by any cards at all, so that every term is of six cards.
    for (shorter, longer), polynomial in product(deals.lengthened, polynomials):
        np.add.at(polynomial, longer, polynomial[shorter])
    return polynomials
