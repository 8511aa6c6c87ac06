"""Exact odds and edges, found by enumerating every deal."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations_with_replacement, product
from types import MappingProxyType
from typing import TypeVar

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
_Key = TypeVar("_Key")
_Pair = TypeVar("_Pair")
# The indexes in `RANKS` of the cards of each value.
_RANKS_OF_VALUE = {0: (9, 10, 11, 12)} | {value: (value - 1,) for value in range(1, 10)}


@dataclass(frozen=True)
class Edge:
    """The house's expected share of a stake, with and without pushes, and the variance of a stake of 1."""

    per_bet: Fraction
    per_resolved_bet: Fraction | None  # Pushes left out; None if the bet can only push.
    variance: Fraction


@dataclass(frozen=True)
class Odds:
    """The chance of each ending, over the `deals` ordered ways of drawing six cards from `shoe`.

    `chances` leaves suits out, as most wagers do.
    """

    deals: int
    chances: Mapping[Ending, Fraction]
    shoe: Composition = field(compare=False)

    def chances_for(self, wagers: Iterable[Wager]) -> Mapping[Ending, Fraction]:
        """Return the chance of each ending, with every fact that these wagers read."""
        return _chances_with_suits(self.shoe) if any(wager.needs_suits for wager in wagers) else self.chances

    def ways(self, winner: Winner) -> int:
        """Count the deals that have this winner."""
        return int(self.deals * sum(chance for end, chance in self.chances.items() if end.winner is winner))

    def edge(self, wager: Wager) -> Edge:
        chance_of_return: defaultdict[Fraction, Fraction] = defaultdict(Fraction)
        for ending, chance in self.chances_for([wager]).items():
            chance_of_return[wager.unit_return(ending)] += chance
        mean = Fraction(sum(value * chance for value, chance in chance_of_return.items()))
        square = sum(value**2 * chance for value, chance in chance_of_return.items())
        resolved = 1 - chance_of_return[Fraction(0)]
        return Edge(-mean, -mean / resolved if resolved else None, square - mean**2)


@lru_cache(maxsize=128)
def odds_of(shoe: Composition) -> Odds:
    """Return the exact odds of the next hand from these cards."""
    draws: _Draws = pow if shoe.infinite else math.perm
    size = sum(shoe.by_value)
    deals = draws(size, LONGEST_HAND)
    if not deals:
        raise BaccaratError("invalid_shoe", "A hand may take six cards, and this shoe has {size}.", size=size)

    ways = _ways(shapes_by_values(), shoe)
    chances: defaultdict[Ending, Fraction] = defaultdict(Fraction)
    for shape, count in ways.items():
        winner = Winner.between(shape[0], shape[1])
        for pairs, share in _pair_probabilities(shape[4], shape[5], shoe.by_rank[9:], draws):
            if share:
                chances[Ending(winner, *shape[:4], *pairs)] += Fraction(count, deals) * share
    return Odds(deals, MappingProxyType(dict(chances)), shoe)


def _ways(grouped: Mapping[_Values, Counter[_Key]], shoe: Composition) -> Counter[_Key]:
    """Count the ordered six-card deals of each shape, given its orderings of each multiset of values."""
    draws: _Draws = pow if shoe.infinite else math.perm
    counts, size = shoe.by_value, sum(shoe.by_value)
    ways: Counter[_Key] = Counter()
    for values, shapes in grouped.items():
        unused = draws(size if shoe.infinite else size - len(values), LONGEST_HAND - len(values))
        weight = unused * math.prod(draws(counts[value], values.count(value)) for value in set(values))
        if weight:
            for shape, orderings in shapes.items():
                ways[shape] += weight * orderings
    return ways


@cache
def shapes_by_values() -> dict[_Values, Counter[Shape]]:
    """Count the orderings of every deal, grouped by its cards' values, which alone decide its probability."""
    return _grouped_deals(_values_pair)


@cache
def _shapes_by_paired_value() -> dict[_Values, Counter[tuple[int, int, int, int, int | None, int | None]]]:
    """Return the like of `shapes_by_values`, with the value that a side's first two cards share in place of a pair."""
    return _grouped_deals(lambda values: values[0] if values[0] == values[1] else None)


def _grouped_deals(
    pair_of: Callable[[_Values], _Pair],
) -> dict[_Values, Counter[tuple[int, int, int, int, _Pair, _Pair]]]:
    grouped: defaultdict[_Values, Counter[tuple[int, int, int, int, _Pair, _Pair]]] = defaultdict(Counter)
    starts = [
        (values, sum(values) % 10, 1 if values[0] == values[1] else 2, pair_of(values))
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


@lru_cache(maxsize=32)
def _chances_with_suits(shoe: Composition) -> Mapping[Ending, Fraction]:
    """Return the chance of each ending, perfect pairs included."""
    ways = _ways(_shapes_by_paired_value(), shoe)
    kinds = {values: _kinds_of_pair(shoe, *values) for values in {shape[4:] for shape in ways}}
    # Whole numbers over one denominator add much faster than fractions.
    scale = math.lcm(*(share.denominator for shares in kinds.values() for share in shares.values()))
    scaled = {values: [(pairs, int(share * scale)) for pairs, share in each.items()] for values, each in kinds.items()}
    totals: Counter[Ending] = Counter()
    for shape, count in ways.items():
        for pairs, share in scaled[shape[4:]]:
            totals[Ending(Winner.between(shape[0], shape[1]), *shape[:4], *pairs)] += count * share
    denominator = scale * ways.total()
    return MappingProxyType({ending: Fraction(total, denominator) for ending, total in totals.items()})


def _kinds_of_pair(
    shoe: Composition, player_value: int | None, banker_value: int | None
) -> dict[tuple[bool, bool, bool, bool], Fraction]:
    """Return the probability of each side's pair and perfect pair, given the value that its first two cards share."""
    draws: _Draws = pow if shoe.infinite else math.perm

    kinds: defaultdict[tuple[bool, bool, bool, bool], Fraction] = defaultdict(Fraction)
    choices = [[()] if v is None else list(product(_RANKS_OF_VALUE[v], repeat=2)) for v in (player_value, banker_value)]
    for sides in product(*choices):
        tens = [rank - 9 for side in sides for rank in side if rank >= 9]
        ways = math.prod(draws(shoe.by_rank[9 + ten], tens.count(ten)) for ten in set(tens))
        by_ranks = Fraction(ways, draws(sum(shoe.by_rank[9:]), len(tens)))
        player, banker = (side[0] if side and side[0] == side[1] else None for side in sides)
        for perfect, share in _perfect_pairs(shoe, player, banker, draws).items():
            if by_ranks and share:
                kinds[player is not None, banker is not None, *perfect] += by_ranks * share
    return kinds


def _perfect_pairs(
    shoe: Composition, player_rank: int | None, banker_rank: int | None, draws: _Draws
) -> dict[tuple[bool, bool], Fraction]:
    """Return the probability of each way in which the sides' pairs are perfect. A side with no pair has no rank."""

    def one_pair(rank: int | None) -> Fraction:
        suits = () if rank is None else shoe.suits_of(rank)
        return Fraction(sum(draws(copies, 2) for copies in suits), draws(sum(suits), 2) or 1)

    player, banker = one_pair(player_rank), one_pair(banker_rank)
    both = player * banker
    # Two pairs of one rank come from the same cards, so they are not independent.
    if player_rank is not None and player_rank == banker_rank:
        suits = shoe.suits_of(player_rank)
        twos = [draws(copies, 2) for copies in suits]
        ways = sum(draws(copies, 4) for copies in suits) + sum(twos) ** 2 - sum(two**2 for two in twos)
        both = Fraction(ways, draws(sum(suits), 4) or 1)
    return {
        (True, True): both,
        (True, False): player - both,
        (False, True): banker - both,
        (False, False): 1 - player - banker + both,
    }
