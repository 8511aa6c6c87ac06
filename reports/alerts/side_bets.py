"""Detects a patron whose side bets, Tie included, come just when the cards left in the shoe favour them.

A shoe that turns good stays good for a while, so its bets are not independent. Each shoe is one observation.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from reports.alerts.detection import Case, Detector, TestResult
from reports.alerts.table_day import HandRecord, ShoeRecord, TableDay
from reports.hold.play import Floats
from reports.probability import normal_tail
from tables.baccarat import MAIN_BETS, RANKS, SIDE_BETS, SUITS, Card, QuickOdds, Wager, can_deal, shoe_states
from tables.baccarat.quick_odds import Integers
from tables.rules import TableRules

# The bets must have been better than off a fresh shoe by this share of their stakes.
MATERIAL_GAIN = 0.04
SHUFFLES = 399
FEWEST_SHOES = 3
# A first ranking among a few shuffles spares most candidates the full one.
_SHUFFLES_AT_FIRST = 39
_SCREEN_CHANCE = 0.005
_WAGERS = SIDE_BETS | {"tie": MAIN_BETS["tie"]}


def _offer(table_rules: TableRules, wager: str) -> str:
    """Write the decks, wager and payouts on which a side bet's odds depend as one key, such as `8 dragon_7 40`."""
    return " ".join(map(str, (table_rules.decks, wager, *table_rules.wager(wager).pay_table.values())))


class _Offer(NamedTuple):
    decks: int
    wager: Wager
    odds: QuickOdds
    fresh: float


@lru_cache(maxsize=64)
def _parsed(offer: str) -> _Offer:
    decks, name, *pays = offer.split()
    wager = _WAGERS[name].paying(dict(zip(_WAGERS[name].pay_table, map(Fraction, pays), strict=True)))
    odds = QuickOdds([wager])
    return _Offer(int(decks), wager, odds, odds.expectations(shoe_states(int(decks), [])).item())


class PricedBet(NamedTuple):
    """A side bet with its expected return on a stake of 1: from the cards then unseen, and off a `fresh` shoe."""

    shoe: ShoeRecord
    hand: HandRecord
    bettor: str
    offer: str
    stake_minor: int
    expectation: float
    fresh: float

    @property
    def title(self) -> str:
        return _parsed(self.offer).wager.title


def priced_bets(day: TableDay) -> Iterator[PricedBet]:
    by_offer: defaultdict[str, list[tuple[ShoeRecord, HandRecord, str, int, Integers]]] = defaultdict(list)
    for shoe in day.shoes:
        bets = [(hand, bet) for hand in shoe.hands for bet in hand.bets if bet[1] in _WAGERS]
        if bets and shoe.counts_cards:
            suits = any(wager.needs_suits for wager in shoe.table_rules.wagers.values())
            states = shoe_states(shoe.table_rules.decks, shoe.cards, suits=suits)
            possible = can_deal(states)
            offers = {wager: _offer(shoe.table_rules, wager) for wager in {bet[1] for _, bet in bets}}
            for hand, (bettor, wager, stake, _) in bets:
                if possible[hand.start]:
                    by_offer[offers[wager]].append((shoe, hand, bettor, stake, states[hand.start]))
    for offer, placed in by_offer.items():
        parsed = _parsed(offer)
        # A shoe's states have suits only if its table offers a bet on them.
        width = min(len(state) for *_, state in placed)
        expectations = parsed.odds.expectations([state[:width] for *_, state in placed])[:, 0].tolist()
        for (shoe, hand, bettor, stake, _), expectation in zip(placed, expectations, strict=True):
            yield PricedBet(shoe, hand, bettor, offer, stake, expectation, parsed.fresh)


def evidence(day: TableDay) -> dict[str, list[list[Any]]]:
    """List each bettor's side bets as rows of shoe, offer, total stake, expectation, and each bet's depth and stake."""
    grouped = defaultdict(list)
    for bet in priced_bets(day):
        grouped[bet.bettor, bet.shoe.id, bet.offer].append(bet)
    found = defaultdict(list)
    for (bettor, shoe, offer), bets in grouped.items():
        expected = round(sum(bet.stake_minor * bet.expectation for bet in bets), 3)
        placed = [[bet.hand.start, bet.stake_minor] for bet in bets]
        found[bettor].append([shoe, offer, sum(bet.stake_minor for bet in bets), expected, placed])
    return dict(found)


@lru_cache(maxsize=4)
def _shuffled_states(decks: int, *, suits: bool) -> Integers:
    """Return the cards left at each depth of many shuffled shoes. The seed is fixed, so that results repeat."""
    pack, random = [Card(rank, suit) for suit in SUITS for rank in RANKS] * decks, np.random.default_rng(decks)
    orders = (random.permutation(len(pack)).tolist() for _ in range(SHUFFLES))
    return np.array([shoe_states(decks, [pack[n] for n in order], suits=suits).astype(np.int16) for order in orders])


@lru_cache(maxsize=8192)
def _reference(offer: str, depth: int, shuffles: int) -> Floats:
    parsed = _parsed(offer)
    states = _shuffled_states(parsed.decks, suits=parsed.wager.needs_suits)
    return parsed.odds.expectations(states[:shuffles, depth])[:, 0]


def _combined_chance(shoes: Sequence[Sequence[Sequence[Any]]], shuffles: int) -> float:
    """Rank each shoe among shuffles with the same bets at the same depths, and add the ranks' normal scores.

    A card counter is a little ahead in every shoe, which a sum shows sooner than a search for a few extremes.
    """
    score = 0.0
    for rows in shoes:
        reference = np.zeros(shuffles)
        for _, offer, _, _, placed in rows:
            for depth, stake in placed:
                reference += stake * _reference(offer, depth, shuffles)
        # The evidence is rounded, and a tie must count against the alert.
        as_good = np.count_nonzero(reference >= sum(expected - 0.001 for *_, expected, _ in rows))
        score -= NormalDist().inv_cdf((1 + int(as_good)) / (2 + shuffles))
    return normal_tail(score / math.sqrt(len(shoes)))


def _test(case: Case) -> TestResult | None:
    by_shoe = defaultdict(list)
    staked, expected, fresh = 0, 0.0, 0.0
    for each in case.window:
        for row in each.figures:
            by_shoe[row[0]].append(row)
            staked, expected, fresh = staked + row[2], expected + row[3], fresh + row[2] * _parsed(row[1]).fresh
    shoes = list(by_shoe.values())
    if len(shoes) < FEWEST_SHOES or expected - fresh < MATERIAL_GAIN * staked:
        return None
    if _combined_chance(shoes, _SHUFFLES_AT_FIRST) > _SCREEN_CHANCE:
        return None
    by_wager: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for _, offer, stakes, expectation, placed in (row for rows in shoes for row in rows):
        by_wager[_parsed(offer).wager.name] += (len(placed), stakes, expectation, stakes * _parsed(offer).fresh)
    facts = {"shoes": len(shoes), "by_wager": {name: sums.tolist() for name, sums in by_wager.items()}}
    return TestResult(_combined_chance(shoes, SHUFFLES), facts)


DETECTOR = Detector(kind="side_bets", windows=(3, 10, 30), budget={"patron": 0.15}, prepare=lambda _: _test)
