"""A day's bets as arrays, from which anyone's luck and its real distribution follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from reports.alerts.records import HandRecord, TableDay
from reports.chances import Spread
from tables.terms import Terms

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def _numbered(names: Sequence[object]) -> tuple[list, Indices]:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.array([numbers[name] for name in names], dtype=np.intp)


class Stakes:
    """The bets on some hands, at one table and under one set of rules. There must be at least one."""

    def __init__(self, table: str, terms: Terms, hands: Sequence[HandRecord]) -> None:
        bettors, wagers, stakes, house_wins = zip(*(bet for hand in hands for bet in hand.bets), strict=True)
        placed, self._placed = _numbered(list(zip(wagers, stakes, strict=True)))
        self._chances = np.array(terms.exposure.chances, dtype=float)
        self._house_win_by_case = np.array([terms.exposure.house_wins([bet]) for bet in placed], dtype=float)
        self._house_wins = np.array(house_wins, dtype=float)
        self._hand = np.repeat(np.arange(len(hands)), [len(hand.bets) for hand in hands])
        dealers, dealer_of_hand = _numbered([hand.dealer for hand in hands])
        # Three ways of sharing out the bets: the subjects, and whose each bet is.
        self._owners = [
            ([table], np.zeros_like(self._hand)),
            (dealers, dealer_of_hand[self._hand]),
            _numbered(bettors),
        ]

    def _draws(self, owners: Indices) -> tuple[Indices, Floats]:
        """An owner's bets on a hand share one ending, so they are one draw: the house's win in each case."""
        keys = owners * (self._hand[-1] + 1) + self._hand
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return owners[order][starts], np.add.reduceat(self._house_win_by_case[self._placed[order]], starts)

    def luck(self) -> Iterator[tuple[str, Floats]]:
        """Each subject's hands, and the house's actual win, theoretical win and variance on them."""
        for subjects, owners in self._owners:
            owner, draws = self._draws(owners)
            means = draws @ self._chances
            variances = (draws - means[:, None]) ** 2 @ self._chances
            parts = ((owner, None), (owners, self._house_wins), (owner, means), (owner, variances))
            totals = np.array([np.bincount(whose, weights, len(subjects)) for whose, weights in parts], dtype=float)
            yield from ((subject, row) for subject, row in zip(subjects, totals.T, strict=True) if subject and row[0])

    def add_to(self, spread: Spread, subject: str) -> None:
        chances = self._chances.tolist()
        for subjects, owners in self._owners:
            if subject in subjects:
                owner, draws = self._draws(owners)
                distinct, times = np.unique(draws[owner == subjects.index(subject)], axis=0, return_counts=True)
                for amounts, how_often in zip(distinct.tolist(), times.tolist(), strict=True):
                    spread.add(amounts, chances, times=how_often)


def stakes_of(day: TableDay) -> list[Stakes]:
    terms = {id(shoe.terms): shoe.terms for shoe in day.shoes}
    hands: defaultdict[int, list[HandRecord]] = defaultdict(list)
    for shoe in day.shoes:
        hands[id(shoe.terms)] += [hand for hand in shoe.hands if hand.bets]
    return [Stakes(day.table, terms[key], under_terms) for key, under_terms in hands.items() if under_terms]
