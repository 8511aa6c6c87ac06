"""How often fair play stays inside the report's 95% band, on ordinary days and on days that one bettor dominates."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from casino.simulation.trials.dealing import DealtShoe
from casino.simulation.trials.floor import UNIT_MINOR, layout_for
from reports.alerts.luck import real_chance
from reports.alerts.records import BetRecord, HandRecord
from reports.alerts.stakes import Stakes
from reports.hold.luck import BAND
from reports.hold.play import BetSums

_DRAGON_TABLE = 1
_SHOES_ON_A_QUIET_DAY = 4
_SMALL_BET = 50


class Dominant(NamedTuple):
    """One patron's bets, on a quiet day of small ones."""

    title: str
    wager: str
    stake: int
    fewest_bets: int
    most_bets: int


DOMINANT = (
    Dominant("one large bettor", "banker", 2000, 1, 30),
    Dominant("long-odds bets", "dragon_7", 100, 5, 100),
)


@dataclass
class Coverage:
    days: int = 0
    in_band: int = 0
    # Days to which the real distribution gives a chance of 1 in 20 or more, if it was asked.
    ordinary: int | None = None

    def add(self, actual: float, theo: float, variance: float) -> None:
        self.days += 1
        self.in_band += abs(actual - theo) <= BAND * math.sqrt(variance)


def dominated_days(dominant: Dominant, days: int, draws: Generator) -> Coverage:
    layout, coverage, ordinary = layout_for(_DRAGON_TABLE), Coverage(), 0

    def bet(bettor: str, wager: str, stake: int, ending: int) -> BetRecord:
        won = layout.settlements(layout.wagers.index(wager), stake * UNIT_MINOR)[ending, 0]
        return bettor, wager, stake * UNIT_MINOR, int(won)

    for _ in range(days):
        shoes = [DealtShoe.shuffled(layout.table_rules, draws) for _ in range(_SHOES_ON_A_QUIET_DAY)]
        bold_hands = draws.integers(dominant.fewest_bets, dominant.most_bets, endpoint=True)
        hands = []
        for number, ending in enumerate(np.concatenate([shoe.endings for shoe in shoes]).tolist()):
            bets = [bet("patron 1", "banker", _SMALL_BET, ending)]
            if number < bold_hands:
                bets.append(bet("patron 2", dominant.wager, dominant.stake, ending))
            hands.append(HandRecord(number, number, None, 0, 0, bets))
        rows = [(hand.id, wager, stake, -won, 0) for hand in hands for _, wager, stake, won in hand.bets]
        play = BetSums(layout.table_rules.exposure, rows).total()
        coverage.add(play.actual_win, float(play.theo_win), play.variance)
        stakes = [Stakes("table 1", layout.table_rules, hands)]
        ordinary += real_chance(stakes, "table 1", play.actual_win, round(play.theo_win)) >= 0.05
    coverage.ordinary = ordinary
    return coverage
