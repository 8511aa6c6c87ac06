"""The simulator's honest patrons, a whole visit at a time."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from casino.simulation import patrons
from casino.simulation.patrons import Habit, Visitor
from casino.simulation.trials.dealing import ENDINGS, DealtShoe, settlements
from tables.baccarat import Winner
from tables.baccarat.quick_odds import Integers
from tables.rules import TableRules

_PLAYER, _BANKER, _FIRST_SIDE_BET = range(3)


class Layout:
    """The wagers of one kind of table, by number, and how any bet on them settles."""

    def __init__(self, table_rules: TableRules) -> None:
        self.table_rules, self.wagers = table_rules, ("player", "banker", "tie", *table_rules.side_bets)
        self.settlements = cache(lambda wager, stake: settlements(table_rules.wager(self.wagers[wager]), stake))
        self.within_limits = cache(self._within_limits)

    def _within_limits(self, wager: int, stake_minor: int) -> int:
        low, high = self.table_rules.limits_for(self.wagers[wager])
        low = low or 1
        return max(low, min(stake_minor, high or stake_minor) // low * low)


class Bets(NamedTuple):
    """One patron's bets of one wager and stake."""

    wager: str
    stake_minor: int
    hands: Integers
    house_wins: Integers
    commissions: Integers

    def before(self, hand: int) -> "Bets":
        kept = slice(self.hands.searchsorted(hand))
        return Bets(self.wager, self.stake_minor, self.hands[kept], self.house_wins[kept], self.commissions[kept])


class Felt:
    """One table's hands for a day, and the side that the table leans to on each."""

    def __init__(self, layout: Layout, shoes: Sequence[DealtShoe], random: Random, draws: Generator) -> None:
        self._layout, self._random, self._draws = layout, random, draws
        self._endings = np.concatenate([shoe.endings for shoe in shoes])
        self._is_late = np.concatenate([shoe.cards_to_cut for shoe in shoes]) < patrons.LATE_CARDS
        self.shoe_of_hand = np.repeat(np.arange(len(shoes)), [len(shoe.starts) for shoe in shoes])
        sides, last_winner = [], Winner.BANKER
        for ending in self._endings.tolist():
            sides.append(layout.wagers.index(patrons.side_of_the_table(random, last_winner)))
            if ENDINGS[ending].winner is not Winner.TIE:
                last_winner = ENDINGS[ending].winner
        self._table_side = np.array(sides)

    def visit(self, visitor: Visitor, first_hand: int) -> tuple[list[Bets], int]:
        """Their bets, and the hand before which they leave: when their time is up or their money gone."""
        hands = np.arange(first_hand, min(first_hand + visitor.hands_to_stay, len(self._endings)))
        placed, lost = [], np.zeros(len(hands), dtype=np.int64)
        for (wager, stake), when in self._wanted(visitor, hands).items():
            won, commissions = self._layout.settlements(wager, stake)[self._endings[hands[when]]].T
            lost[when] += won
            placed.append(Bets(self._layout.wagers[wager], stake, hands[when], won, commissions))
        purse_minor = 0
        while not purse_minor or visitor.buys_more(self._random):
            purse_minor += visitor.buy_in_minor(self._random)
            visitor.top_ups += 1
        broke = np.flatnonzero(lost.cumsum() >= purse_minor)
        if not len(broke):
            return placed, first_hand + len(hands)
        end = first_hand + int(broke[0]) + 1
        return [bets.before(end) for bets in placed], end

    def _wanted(self, visitor: Visitor, hands: Integers) -> dict[tuple[int, int], NDArray[np.bool_]]:
        """On which of these hands they bet each wager and stake."""
        plays, follows, tosses, sizes = self._draws.random((4, len(hands)))
        playing, limit = plays >= patrons.SITS_OUT, self._layout.within_limits
        sides = np.where(follows < visitor.follows_the_table, self._table_side[hands], tosses < 0.5)
        usual = [limit(_PLAYER, visitor.usual_minor * halves // 2) for halves in patrons.HALVES_OF_USUAL]
        stakes = np.array(usual)[(sizes * len(usual)).astype(int)]
        on_side = {side: playing & (sides == side) for side in (_PLAYER, _BANKER)}
        wanted = {(side, stake): when & (stakes == stake) for side, when in on_side.items() for stake in set(usual)}
        for wager, when in self._side_bets(visitor, hands).items():
            wanted[wager, limit(wager, visitor.usual_minor // 8)] = when & playing
        return wanted

    def _side_bets(self, visitor: Visitor, hands: Integers) -> dict[int, NDArray[np.bool_]]:
        wagers, favourite = self._layout.wagers, self._layout.wagers.index(visitor.favourite)
        if visitor.habit is Habit.NEVER:
            return {}
        if visitor.habit is Habit.LATE_IN_THE_SHOE:
            return {favourite: self._is_late[hands]}
        chances = self._draws.random(len(hands))
        if visitor.habit in patrons.ON_A_WHIM:
            picks = self._draws.integers(_FIRST_SIDE_BET, len(wagers), len(hands))
            whims = chances < patrons.ON_A_WHIM[visitor.habit]
            return {wager: whims & (picks == wager) for wager in range(_FIRST_SIDE_BET, len(wagers))}
        if visitor.habit is Habit.IN_RUNS:
            starts = chances < patrons.STARTS_A_RUN
        else:
            hit = self._layout.settlements(favourite, 1)[self._endings[hands - 1], 0] < 0
            starts = hit & (self.shoe_of_hand[hands - 1] == self.shoe_of_hand[hands]) & (hands > 0)
        return {favourite: np.convolve(starts, np.ones(patrons.HANDS_IN_A_RUN))[: len(hands)] > 0}
