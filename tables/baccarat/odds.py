"""Exact odds and edges, found by enumerating every deal."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations_with_replacement, product
from types import MappingProxyType

from tables.baccarat.drawing import banker_draws, player_draws
from tables.baccarat.errors import BaccaratError
from tables.baccarat.outcomes import Ending, Winner
from tables.baccarat.shoe import Composition
from tables.baccarat.wagers import Wager

LONGEST_HAND = 6
_Values = tuple[int, ...]
# Both totals, both card counts, and whether each side's first two cards pair. Two ten-value
# cards are None there: their values cannot tell.
Shape = tuple[int, int, int, int, bool | None, bool | None]
_Draws = Callable[[int, int], int]


@dataclass(frozen=True)
class Edge:
    """The house's expected share of a stake, with and without pushes, and the variance of a stake of 1."""

    per_bet: Fraction
    per_resolved_bet: Fraction | None  # Pushes left out; None if the bet can only push.
    variance: Fraction


@dataclass(frozen=True)
class Odds:
    """The chance of each ending, over the `deals` ordered ways of drawing six cards."""

    deals: int
    chances: Mapping[Ending, Fraction]

    def ways(self, winner: Winner) -> int:
        """Count the deals that have this winner."""
        return int(self.deals * sum(chance for end, chance in self.chances.items() if end.winner is winner))

    def edge(self, wager: Wager) -> Edge:
        chance_of_return: defaultdict[Fraction, Fraction] = defaultdict(Fraction)
        for ending, chance in self.chances.items():
            chance_of_return[wager.unit_return(ending)] += chance
        mean = Fraction(sum(value * chance for value, chance in chance_of_return.items()))
        square = sum(value**2 * chance for value, chance in chance_of_return.items())
        resolved = 1 - chance_of_return[Fraction(0)]
        return Edge(-mean, -mean / resolved if resolved else None, square - mean**2)


@lru_cache(maxsize=128)
def odds_of(shoe: Composition) -> Odds:
    """Return the exact odds of the next hand from these cards."""
    draws: _Draws = pow if shoe.infinite else math.perm
    counts = shoe.by_value
    size = sum(counts)
    deals = draws(size, LONGEST_HAND)
    if not deals:
        raise BaccaratError("invalid_shoe", "A hand may take six cards, and this shoe has {size}.", size=size)

    ways: Counter[Shape] = Counter()
    for values, shapes in shapes_by_values().items():
        unused = draws(size if shoe.infinite else size - len(values), LONGEST_HAND - len(values))
        weight = unused * math.prod(draws(counts[value], values.count(value)) for value in set(values))
        if weight:
            for shape, orderings in shapes.items():
                ways[shape] += weight * orderings

    chances: defaultdict[Ending, Fraction] = defaultdict(Fraction)
    for shape, count in ways.items():
        winner = Winner.between(shape[0], shape[1])
        for pairs, share in _pair_probabilities(shape[4], shape[5], shoe.by_rank[9:], draws):
            if share:
                chances[Ending(winner, *shape[:4], *pairs)] += Fraction(count, deals) * share
    return Odds(deals, MappingProxyType(dict(chances)))


@cache
def shapes_by_values() -> dict[_Values, Counter[Shape]]:
    """Count the orderings of every deal, grouped by its cards' values, which alone decide its probability."""
    grouped: defaultdict[_Values, Counter[Shape]] = defaultdict(Counter)
    starts = [
        (values, sum(values) % 10, 1 if values[0] == values[1] else 2, _values_pair(values))
        for values in combinations_with_replacement(range(10), 2)
    ]
    for player_start, banker_start in product(starts, starts):
        player, player_total, player_orders, player_pair = player_start
        banker, banker_total, banker_orders, banker_pair = banker_start
        for player_third, banker_third in _third_cards(player_total, banker_total):
            shape = (
                (player_total + sum(player_third)) % 10,
                (banker_total + sum(banker_third)) % 10,
                2 + len(player_third),
                2 + len(banker_third),
                player_pair,
                banker_pair,
            )
            values = tuple(sorted(player + banker + player_third + banker_third))
            grouped[values][shape] += player_orders * banker_orders
    return grouped


def _values_pair(values: _Values) -> bool | None:
    return None if values == (0, 0) else values[0] == values[1]


def _third_cards(player_total: int, banker_total: int) -> Iterator[tuple[_Values, _Values]]:
    any_card: list[_Values] = [(value,) for value in range(10)]
    for player_third in any_card if player_draws(player_total, banker_total) else [()]:
        draws = banker_draws(player_total, banker_total, player_third[0] if player_third else None)
        for banker_third in any_card if draws else [()]:
            yield player_third, banker_third


@lru_cache(maxsize=32)
def _pair_probabilities(
    player_pair: bool | None, banker_pair: bool | None, tens_by_rank: tuple[int, ...], draws: _Draws
) -> tuple[tuple[tuple[bool, bool], Fraction], ...]:
    """Return the probability of each way in which the sides pair, by enumerating the ranks of ten-value cards."""
    unknown_cards = 2 * [player_pair, banker_pair].count(None)
    ways: Counter[tuple[bool, bool]] = Counter()
    for ranks in product(range(len(tens_by_rank)), repeat=unknown_cards):
        pairs = (
            ranks[0] == ranks[1] if player_pair is None else player_pair,
            ranks[-1] == ranks[-2] if banker_pair is None else banker_pair,
        )
        ways[pairs] += math.prod(draws(tens_by_rank[rank], ranks.count(rank)) for rank in set(ranks))
    return tuple((pairs, Fraction(count, ways.total())) for pairs, count in ways.items())
