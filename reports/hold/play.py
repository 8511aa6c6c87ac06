"""Figures of play, from the bets: handle, theoretical and actual win, and the spread of luck."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from reports.draws import Draws, Indices, numbered, starts_of_runs
from reports.probability import Spread
from tables.baccarat import Exposure
from tables.models import Rules

BET_FIELDS = ("hand_id", "wager", "stake_minor", "net_minor", "commission_minor")


@dataclass(slots=True)
class Play:
    hands: int = 0
    bets: int = 0
    handle: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    variance: float = 0.0
    third_cumulant: float = 0.0
    fourth_cumulant: float = 0.0
    # The luck of imported hands, which is no part of any counted win.
    imported_luck: float = 0.0
    # Theoretical win, as numerators by denominator: integers add up exactly, and far quicker than fractions.
    theo_parts: dict[int, int] = field(default_factory=dict)

    def add(self, other: "Play") -> None:
        for name in PLAY_SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for denominator, numerator in other.theo_parts.items():
            self.theo_parts[denominator] = self.theo_parts.get(denominator, 0) + numerator

    @property
    def theo_win(self) -> Fraction:
        return Fraction(sum(Fraction(total, denominator) for denominator, total in self.theo_parts.items()))

    @property
    def luck(self) -> Fraction:
        return self.actual_win - self.theo_win


PLAY_SUMS = tuple(name for name in Play.__dataclass_fields__ if name != "theo_parts")


class BetSums:
    """At least one bet, all under one set of rules, to be added up in several ways. Each starts with `BET_FIELDS`."""

    def __init__(self, exposure: Exposure, bets: Sequence[Sequence[Any]]) -> None:
        self.columns = list(zip(*bets, strict=True))
        hands, wagers, stakes, nets, commissions = self.columns[: len(BET_FIELDS)]
        self._denominator = exposure.denominator
        self._draws = Draws(exposure, numbered(hands)[1], wagers, stakes)
        # As Python's own integers, which neither round nor overflow.
        self._amounts = np.array([stakes, nets, commissions, self._draws.scaled_means()], dtype=object).T

    def total(self) -> Play:
        return self.by([None] * len(self._amounts))[None]

    def by(self, owners: Sequence[Hashable]) -> dict[Any, Play]:
        """Given each bet's owner. An owner's `hands` are those on which they have a bet."""
        names, numbers = numbered(owners)
        return {names[number]: play for number, play in self.by_number(numbers)}

    def by_number(self, owners: Indices) -> Iterator[tuple[int, Play]]:
        order = np.argsort(owners, kind="stable")
        starts = starts_of_runs(owners[order])
        amounts = np.add.reduceat(self._amounts[order], starts).tolist()
        bets = np.diff(starts, append=len(owners)).tolist()

        owner, house_wins = self._draws.of(owners)
        chances, first_draws = self._draws.chances, starts_of_runs(owner)
        swings = house_wins - (house_wins @ chances)[:, None]
        squares = swings * swings
        second, third, fourth = squares @ chances, squares * swings @ chances, squares * squares @ chances
        cumulants = np.add.reduceat(np.array([second, third, fourth - 3 * second * second]).T, first_draws).tolist()
        hands = np.diff(first_draws, append=len(owner)).tolist()
        for n, number in enumerate(owner[first_draws].tolist()):
            (handle, net, commission, theo), (variance, skew, excess) = amounts[n], cumulants[n]
            sums = hands[n], bets[n], handle, commission - net, commission
            yield number, Play(*sums, variance, skew, excess, theo_parts={self._denominator: theo})

    def add_to(self, spread: Spread) -> None:
        self._draws.add_to(spread, np.zeros(len(self._amounts), np.intp), 0)


def plays_by(bets: Iterable[Sequence[Any]], owner: Callable[[Any], Hashable]) -> defaultdict[Any, Play]:
    """For bets under any rules, whose id follows their `BET_FIELDS`."""
    by_rules, plays = defaultdict(list), defaultdict[Any, Play](Play)
    for bet in bets:
        by_rules[bet[len(BET_FIELDS)]].append(bet)
    for rules in Rules.objects.filter(pk__among=by_rules).order_by("pk"):
        alike = by_rules[rules.pk]
        for name, play in BetSums(rules.table_rules.exposure, alike).by(list(map(owner, alike))).items():
            plays[name].add(play)
    return plays
