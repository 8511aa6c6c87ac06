"""Detects a rated table whose counted win is far below its estimate, as a skim of chips or cash would leave it."""

import math
from collections import defaultdict
from statistics import median

from reports.alerts.detection import Case, Detector, History, TestResult
from reports.hold.estimates import Estimate

# The estimate may be too high, so a table is expected to win only this share of it.
SURE_SHARE = 0.75
# Without this many other table-days of the game to check the band against, it is taken to be this much too narrow.
_ENOUGH_OTHERS, _WIDER_UNCHECKED = 30, 1.25
# One freak day must not widen the whole floor's band.
_LARGEST_Z = 4
# Each day's variance is itself an estimate, worth about this many degrees of freedom.
_FREEDOM_A_DAY = 12
_SCREEN_Z = 3


def evidence(table: str, game: str | None, found: Estimate) -> dict[str, list[object]]:
    """Return a day's actual win, estimated win, variance and game. A day that is mostly unrated gives none."""
    if not (found.compared and found.daily_variance > 0 and 2 * found.unrated_handle <= found.handle):
        return {}
    return {table: [found.compared_win, round(found.compared_theo_win), found.daily_variance, game]}


class _Floor:
    """How widely each game's results really spread this month, against their estimated bands."""

    def __init__(self, history: History) -> None:
        # By game and table: the sum of the squares of the days' standard scores, and the number of days.
        self._spreads: defaultdict[str, dict[str, tuple[float, int]]] = defaultdict(dict)
        for _, table, (win, theo, variance, game) in history.of_tables(DETECTOR.kind):
            squares, days = self._spreads[game].get(table, (0.0, 0))
            self._spreads[game][table] = squares + min((win - theo) ** 2 / variance, _LARGEST_Z**2), days + 1

    def _widening(self, game: str, table: str) -> float:
        others = [spread for other, spread in self._spreads[game].items() if other != table]
        squares, days = sum(each[0] for each in others), sum(each[1] for each in others)
        return max(1.0, math.sqrt(squares / days)) if days >= _ENOUGH_OTHERS else _WIDER_UNCHECKED

    def test(self, case: Case) -> TestResult | None:
        wins, theos, variances, games = zip(*(each.figures for each in case.window), strict=True)
        # A day with few ratings may still have had a patron who brought chips and was never rated.
        least = median(each.figures[2] for each in case.month) / 2
        std_dev = math.sqrt(sum(max(variance, least) for variance in variances))
        gap = SURE_SHARE * sum(theos) - sum(wins)
        if gap < _SCREEN_Z * std_dev:
            return None
        from scipy.special import stdtr  # Slow to load, and seldom needed.

        std_dev *= self._widening(games[-1], case.subject)
        chance = float(stdtr(_FREEDOM_A_DAY * sum(variances) / max(variances), -gap / std_dev))
        return TestResult(chance, {"actual": sum(wins), "theo": sum(theos), "std_dev": std_dev})


DETECTOR: Detector = Detector(
    kind="below_estimate",
    windows=(1, 3, 7, 14, 30),
    budget={"table": 0.05},
    prepare=lambda history: _Floor(history).test,
    shares_budget_with="beyond_luck",
)
