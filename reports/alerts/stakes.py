"""A day's bets as arrays, from which any subject's luck and its exact distribution are worked out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reports.alerts.table_day import HandRecord, TableDay
from reports.hold.play import Draws, Floats, numbered
from reports.probability import Spread
from tables.rules import TableRules


class Stakes:
    """The bets on some hands, at one table and under one set of rules. There must be at least one bet."""

    def __init__(self, table: str, table_rules: TableRules, hands: Sequence[HandRecord]) -> None:
        bettors, wagers, stakes, house_wins = zip(*(bet for hand in hands for bet in hand.bets), strict=True)
        self._house_wins = np.array(house_wins, dtype=float)
        hand_of_bet = np.repeat(np.arange(len(hands)), [len(hand.bets) for hand in hands])
        self._draws = Draws(table_rules.exposure, hand_of_bet, wagers, stakes)
        dealers, dealer_of_hand = numbered([hand.dealer for hand in hands])
        # The bets by table, by dealer and by bettor. Each pair is the subjects, and the index of each bet's subject.
        self._owners = [
            ([table], np.zeros_like(hand_of_bet)),
            (dealers, dealer_of_hand[hand_of_bet]),
            numbered(bettors),
        ]

    def luck(self) -> Iterator[tuple[str, Floats]]:
        """Yield each subject's hands, and the house's actual win, theoretical win and variance on them."""
        for subjects, owners in self._owners:
            owner, draws = self._draws.of(owners)
            means = draws @ self._draws.chances
            variances = (draws - means[:, None]) ** 2 @ self._draws.chances
            parts = ((owner, None), (owners, self._house_wins), (owner, means), (owner, variances))
            totals = np.array([np.bincount(whose, weights, len(subjects)) for whose, weights in parts], dtype=float)
            yield from ((subject, row) for subject, row in zip(subjects, totals.T, strict=True) if subject and row[0])

    def add_to(self, spread: Spread, subject: str) -> None:
        for subjects, owners in self._owners:
            if subject in subjects:
                self._draws.add_to(spread, owners, subjects.index(subject))


def stakes_of(day: TableDay) -> list[Stakes]:
    table_rules = {id(shoe.table_rules): shoe.table_rules for shoe in day.shoes}
    hands: defaultdict[int, list[HandRecord]] = defaultdict(list)
    for shoe in day.shoes:
        hands[id(shoe.table_rules)] += [hand for hand in shoe.hands if hand.bets]
    return [Stakes(day.table, table_rules[key], under_rules) for key, under_rules in hands.items() if under_rules]
