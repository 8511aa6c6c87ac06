"""Whole shoes, dealt and settled as arrays."""

from collections.abc import Sequence
from functools import cache
from itertools import count, product

import numpy as np
from numpy.random import Generator

from reports.alerts.records import BetRecord, HandRecord, ShoeRecord
from tables.baccarat import RANKS, SUITS, Card, Ending, Wager, Winner, banker_draws, player_draws
from tables.baccarat.odds import LONGEST_HAND
from tables.baccarat.quick_odds import Integers
from tables.rules import TableRules

DECK = [Card(rank, suit) for rank in RANKS for suit in SUITS]
_VALUES = np.array([card.value for card in DECK])
_PLAYER_DRAWS = np.array([[player_draws(player, banker) for banker in range(10)] for player in range(10)])
_PLAYER_STOOD = 10
_BANKER_DRAWS = np.array([banker_draws(*case) for case in product(range(10), range(10), (*range(10), None))]).reshape(
    10, 10, -1
)
_FACTS = (range(10), range(10), (2, 3), (2, 3), (False, True), (False, True))
ENDINGS = [Ending(Winner.between(*facts[:2]), *facts) for facts in product(*_FACTS)]

# Ids only tell shoes apart, so they can run on from one floor to the next.
_shoe_ids = count(1)


def settlements(wager: Wager, stake_minor: int) -> Integers:
    """The house's win and the commission, for each of `ENDINGS`."""
    settled = (wager.settle(stake_minor, ending) for ending in ENDINGS)
    return np.array([(each.house_win_minor, each.commission_minor) for each in settled])


def _hand_from_each_place(pack: Integers) -> tuple[Integers, Integers]:
    """How many cards a hand that began there would take, and which of `ENDINGS` it would have."""
    six = np.lib.stride_tricks.sliding_window_view(pack, LONGEST_HAND).T
    values, ranks = _VALUES[six], six // len(SUITS)
    player, banker = (values[0] + values[2]) % 10, (values[1] + values[3]) % 10
    player_drew = _PLAYER_DRAWS[player, banker]
    banker_drew = _BANKER_DRAWS[player, banker, np.where(player_drew, values[4], _PLAYER_STOOD)]
    player = (player + player_drew * values[4]) % 10
    banker = (banker + banker_drew * np.where(player_drew, values[5], values[4])) % 10
    facts = (player, banker, player_drew, banker_drew, ranks[0] == ranks[2], ranks[1] == ranks[3])
    return 4 + player_drew + banker_drew, np.ravel_multi_index(facts, [len(each) for each in _FACTS])


@cache
def _pack(decks: int) -> Integers:
    return np.tile(np.arange(len(DECK)), decks)


class DealtShoe:
    """A pack of places in `DECK`, burnt and dealt through to the hand after the cut card."""

    def __init__(self, table_rules: TableRules, pack: Integers) -> None:
        self.table_rules, self.burnt = table_rules, int(_VALUES[pack[0]]) or 10
        shown = np.delete(pack, slice(1, 1 + self.burnt))
        lengths, endings = _hand_from_each_place(shown)
        cut, steps, bounds = len(shown) - table_rules.cut_card, lengths.tolist(), [1]
        while len(bounds) < 3 or bounds[-3] + steps[bounds[-3]] <= cut:
            bounds.append(bounds[-1] + steps[bounds[-1]])
        self.starts, self._ends = bounds[:-1], bounds[1:]
        self.cards = [DECK[card] for card in shown[: bounds[-1]].tolist()]
        self.endings, self.cards_to_cut = endings[self.starts], cut - np.array(self.starts)

    @classmethod
    def shuffled(cls, table_rules: TableRules, random: Generator) -> "DealtShoe":
        return cls(table_rules, random.permutation(_pack(table_rules.decks)))

    def record(
        self, number: int, bets: Sequence[Sequence[BetRecord]] = (), dealers: Sequence[str | None] = ()
    ) -> ShoeRecord:
        """`bets` and `dealers` go hand by hand."""
        size = len(self.starts)
        numbers = range(1, size + 1)
        hands = map(
            HandRecord, numbers, numbers, dealers or [None] * size, self.starts, self._ends, bets or [()] * size
        )
        return ShoeRecord(next(_shoe_ids), number, self.table_rules, self.cards, list(hands))
