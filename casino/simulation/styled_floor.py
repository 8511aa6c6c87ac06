"""Full play in memory, visit by visit, for the trials of the estimates: in any style, or from the simulator's floor."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from casino.simulation import patrons
from casino.simulation.floor_styles import Style
from casino.simulation.memory_floor import UNIT_MINOR, MemoryFloor, Stay
from casino.simulation.plans import plan_for
from reports.alerts.table_day import TableDay, type_of
from reports.calibration.keyed_play import KeyedDay, KeyedVisit, WagerOdds
from reports.hold.play import Floats
from tables.rules import TableRules, Tracking
from tables.setup import DEFAULT_SEATS

_OPENS = time(6, tzinfo=UTC)
_HANDS_A_SHOE, _SECONDS_A_SHUFFLE = 80, 300
_POCKETS = 38
# A roulette patron spreads each stake over one of these counts of numbers. Eighteen pays as red or black does.
_NUMBERS_COVERED = (4, 6, 9, 12, 18, 18)
ROULETTE = TableRules(
    min_bet_minor=10 * UNIT_MINOR,
    max_bet_minor=1000 * UNIT_MINOR,
    tracking=Tracking.RATINGS,
    hands_per_hour=40,
    house_edge=Fraction(2, _POCKETS),
    # The root mean square of the standard deviations of those ways to bet.
    std_dev=Fraction(179, 100),
)


class PlayedDay(NamedTuple):
    """A table's day with every bet known. At roulette, the stakes have one column."""

    keyed: KeyedDay
    actual_win: int
    theo_win: float


def _timed(
    style: Style, day: date, table_rules: TableRules, hands: int, visits: list[tuple[bool, int, Floats, int]]
) -> KeyedDay:
    """Give times to a day's hands, which are slower at a full table, and to its visits."""
    playing = np.zeros(hands)
    for _, first, stakes, _ in visits:
        playing[first : first + len(stakes)] += 1
    lengths = style.seconds_a_hand + style.seconds_a_patron * playing
    lengths[_HANDS_A_SHOE::_HANDS_A_SHOE] += _SECONDS_A_SHUFFLE * (table_rules.house_edge is None)
    opens, seconds = datetime.combine(day, _OPENS), np.cumsum(lengths).round().tolist()
    dealt = [opens + timedelta(0, after) for after in seconds]
    # A patron comes just after the hand before their first, and goes just after their last.
    second, before = timedelta(seconds=1), [opens, *dealt]
    timed = [
        KeyedVisit(has_card, before[first] + 2 * second, before[first + len(stakes)] + second, first, stakes, drop)
        for has_card, first, stakes, drop in visits
    ]
    return KeyedDay(table_rules, dealt, seconds[-1] + 1, timed)


class StyledTable:
    """One of the simulator's tables, or a roulette table, whose patrons play in a given style.

    Each baccarat hand is drawn from the exact odds of a fresh shoe, and a visit's bets are all drawn at once.
    """

    def __init__(self, style: Style, index: int, draws: Generator, *, roulette: bool = False) -> None:
        plan = plan_for(index, UNIT_MINOR)
        self._style, self._draws, self._roulette = style, draws, roulette
        self._rules, self._seats = ROULETTE if roulette else plan.table_rules, DEFAULT_SEATS[plan.kind]
        self._odds, self._least = WagerOdds(plan.table_rules), self._rules.min_bet_minor or 0

    def _pick(self, choices: tuple[float, ...]) -> float:
        return choices[int(self._draws.random() * len(choices))]

    def play(self, day: date) -> PlayedDay:
        style, draws, size = self._style, self._draws, self._style.hands_a_day
        self._deal(size)
        hours = range(_OPENS.hour, _OPENS.hour + 24)
        hourly = style.crowd * np.array([patrons.chance_of_arrival(hour, self._seats) for hour in hours])
        arrivals = np.flatnonzero(draws.random(size) < hourly[np.arange(size) * 24 // size]).tolist()
        visits, leaving, won = [], list[int](), 0.0
        for first in [0] * round(patrons.busyness_at(_OPENS.hour) * min(1, style.crowd) * self._seats) + arrivals:
            leaving = [end for end in leaving if end > first]
            if len(leaving) < self._seats + patrons.MOST_STANDING_BEHIND:
                has_card = bool(draws.random() < style.share_with_card)
                stakes, lost, drop_minor = self._visit(has_card, first)
                visits.append((has_card, first, stakes, drop_minor))
                leaving.append(first + len(stakes))
                won += lost
        edges = np.array([2 / _POCKETS]) if self._roulette else self._odds.edges
        theo_win = sum(float(stakes.sum(axis=0) @ edges) for _, _, stakes, _ in visits)
        return PlayedDay(_timed(style, day, self._rules, size, visits), round(won), theo_win)

    def _deal(self, size: int) -> None:
        """Draw how each hand ends, the side that the table favours before it, and whether it follows a run of three."""
        draws, odds = self._draws, self._odds
        if self._roulette:
            self._endings, self._on_a_run = draws.integers(_POCKETS, size=size), np.zeros(size, bool)
            return
        self._endings = draws.choice(len(odds.chances), size, p=odds.chances)
        banker_won = odds.wins[odds.player, self._endings] > 0
        last, second, third = (np.roll(banker_won, back) for back in (1, 2, 3))
        self._favours_banker = np.where(draws.random(size) < 0.4, last, draws.random(size) < 2 / 3)
        self._on_a_run = (last == second) & (second == third)

    def _visit(self, has_card: bool, first: int) -> tuple[Floats, float, int]:
        """Play until a patron's time or money runs out, and return their stakes, their loss and their drop."""
        style, draws = self._style, self._draws
        usual = self._least * self._pick(style.usual_with_card if has_card else style.usual_without_card)
        stay = 10 + int(draws.exponential(style.mean_stay * (1 if has_card else style.stay_without_card)))
        hands = np.arange(first, min(first + stay, style.hands_a_day))
        wanted = usual * np.array(style.stakes)[draws.integers(len(style.stakes), size=len(hands))]
        wanted = np.minimum(wanted * np.where(self._on_a_run[hands], style.press, 1), self._rules.max_bet_minor or 0)
        main = np.maximum(wanted // self._least, 1) * self._least * (draws.random(len(hands)) >= style.sits_out)
        stakes, losses = self._spin(main, hands) if self._roulette else self._bet(main, hands, usual)
        lost, chips = np.cumsum(losses), usual * self._pick(style.buy_ins)
        drop = 0 if draws.random() < style.share_with_chips else chips
        if lost.max() >= chips and draws.random() < 0.5:
            more = usual * self._pick(style.buy_ins)
            chips, drop = chips + more, drop + more
        last = int(np.argmax(lost >= chips)) if lost.max() >= chips else len(hands) - 1
        return stakes[: last + 1], float(lost[last]), round(drop)

    def _bet(self, main: Floats, hands: NDArray[np.intp], usual: float) -> tuple[Floats, Floats]:
        style, draws, odds, size = self._style, self._draws, self._odds, len(hands)
        if draws.random() < style.share_loyal:
            on_banker = (draws.random(size) < 0.95) == (draws.random() < 0.65)
        else:
            follows = draws.random(size) < draws.uniform(*style.follows)
            on_banker = np.where(follows, self._favours_banker[hands], draws.random(size) < 0.5)
        stakes = np.zeros((size, len(odds.names)))
        stakes[:, odds.banker], stakes[:, odds.player] = main * on_banker, main * ~on_banker
        if chance := self._pick(style.side_betting):
            offered = patrons.side_wagers(self._rules)
            wager = offered[draws.integers(len(offered))]
            low, high = (limit or 0 for limit in self._rules.limits_for(wager))
            placed = (draws.random(size) < chance) & (main > 0)
            stakes[:, odds.names.index(wager)] = placed * max(low, min(high, usual // 8) // low * low)
        return stakes, (stakes * odds.wins[:, self._endings[hands]].T).sum(axis=1)

    def _spin(self, main: Floats, hands: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Keep to the same numbers of a double-zero wheel, which pays 35 to 1 on each."""
        covered = int(self._pick(_NUMBERS_COVERED))
        hits = self._draws.permutation(_POCKETS)[self._endings[hands]] < covered
        return main[:, None], main * (1 - hits * 36 / covered)


def _of_the_simulator(style: Style, day: date, table_day: TableDay, stays: list[Stay]) -> PlayedDay:
    table_rules = table_day.shoes[0].table_rules
    hands, odds = [hand for shoe in table_day.shoes for hand in shoe.hands], WagerOdds(table_rules)
    stakes, won = {stay.bettor: np.zeros((len(hands), len(odds.names))) for stay in stays}, 0
    for number, hand in enumerate(hands):
        for bettor, wager, stake_minor, house_win_minor in hand.bets:
            stakes[bettor][number, odds.names.index(wager)] += stake_minor
            won += house_win_minor
    visits = [
        (type_of(bettor) == "patron", first, stakes[bettor][first : first + stayed], bought_minor)
        for bettor, first, stayed, bought_minor in stays
    ]
    theo_win = sum(map(odds.theo_win, stakes.values()))
    return PlayedDay(_timed(style, day, table_rules, len(hands), visits), won, theo_win)


class Floor(NamedTuple):
    """A floor to try. The simulator's own deals real shoes, and takes only its pace and supervision from the style."""

    style: Style
    game: str = "baccarat"
    is_the_simulators: bool = False
    plants_skims: bool = False

    def play(self, seed: int, tables: int, days: list[date]) -> Iterator[list[PlayedDay]]:
        """Yield each day's play at every table."""
        if self.is_the_simulators:
            floor = MemoryFloor(seed, tables)
            for day in days:
                yield [_of_the_simulator(self.style, day, *each) for each in floor.play_with_stays(day)]
            return
        draws = np.random.default_rng(seed)
        styled = [StyledTable(self.style, index, draws, roulette=self.game == "roulette") for index in range(tables)]
        for day in days:
            yield [table.play(day) for table in styled]
