"""A keyed table's day as plain values, visit by visit, and the ratings that a faultless supervisor would give it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from reports.hold.play import Floats
from tables.models import Box, Rating
from tables.ratings.play import Part, stretches_of
from tables.rules import TableRules

# A patron who puts this share of their stakes on one side has it as their usual side.
USUAL_SIDE_SHARE = 2 / 3
# Side bets are rated if they are made on this share of a patron's hands.
SIDE_BET_SHARE = 0.2
# So large a stake that rounding its payout changes nothing.
_LARGE_STAKE = 10**12


class KeyedVisit(NamedTuple):
    has_card: bool
    since: datetime
    until: datetime
    # The index of the first hand in `stakes`, which has a row for each hand and a column for each wager on offer.
    first: int
    stakes: Floats
    drop_minor: int


class KeyedDay(NamedTuple):
    """One table's hands on one gaming day, under one set of rules. `seconds` is how long its boxes were on it."""

    table_rules: TableRules
    dealt: Sequence[datetime]
    seconds: float
    visits: Sequence[KeyedVisit]


class WagerOdds:
    """The house's win on a stake of 1, for each wager on offer and each way that a hand can end."""

    def __init__(self, table_rules: TableRules) -> None:
        exposure, self.names = table_rules.exposure, list(table_rules.wagers)
        self.banker, self.player = self.names.index("banker"), self.names.index("player")
        self.chances = np.array(exposure.chances, dtype=float)
        self.wins = np.array([exposure.house_wins([(name, _LARGE_STAKE)]) for name in self.names]) / _LARGE_STAKE
        self.edges = self.wins @ self.chances
        swings = self.wins - self.edges[:, None]
        self._covariances = swings * self.chances @ swings.T

    def theo_win(self, stakes: Floats) -> float:
        return float(stakes.sum(axis=0) @ self.edges)

    def variance(self, stakes: Floats) -> float:
        """Return the variance of the win on these stakes, which have a row for each hand."""
        return float(np.vdot(stakes @ self._covariances, stakes))


def faultless_rating(
    visit: KeyedVisit,
    odds: WagerOdds,
    usual_side_share: float = USUAL_SIDE_SHARE,
    side_bet_share: float = SIDE_BET_SHARE,
) -> Rating | None:
    """Return an unsaved rating with the visit's real times and average bet, or None if it has no bet on a side."""
    on_sides = visit.stakes[:, odds.banker] + visit.stakes[:, odds.player]
    if not (played := np.count_nonzero(on_sides)):
        return None
    totals = visit.stakes.sum(axis=0)
    staked = totals[odds.banker] + totals[odds.player]
    usual = "banker" if totals[odds.banker] >= totals[odds.player] else "player"
    side = usual if max(totals[odds.banker], totals[odds.player]) >= usual_side_share * staked else Rating.Side.MIXED
    rating = Rating(started_at=visit.since, ended_at=visit.until, average_bet_minor=round(staked / played), side=side)
    totals[odds.banker] = totals[odds.player] = 0
    if np.count_nonzero(visit.stakes) - played >= side_bet_share * played and totals.any():
        rating.side_bet_minor, rating.side_wager = round(totals.sum() / played), odds.names[totals.argmax()]
    return rating


def part_of(rating: Rating, box: Box, table_rules: TableRules, dealt: Sequence[datetime]) -> Part:
    """Return what a rating stands for, if it lies under one box in which these hands were recorded."""
    stretches = stretches_of(rating, rating.started_at, rating.latest_end, dealt, table_rules.hands_per_hour)
    return Part(rating, box, table_rules, stretches)
