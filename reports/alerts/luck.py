"""Detects a table, dealer or patron that has won or lost more than luck can explain."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from reports.alerts.detection import Case, Detector, History, TestResult, totals
from reports.alerts.stakes import Stakes
from reports.hold.play import Floats
from reports.probability import Spread, normal_tail


def evidence(stakes: Iterable[Stakes]) -> dict[str, list[int]]:
    """Return each subject's hands, and the house's actual win, theoretical win and variance."""
    sums: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for each in stakes:
        for subject, figures in each.luck():
            sums[subject] += figures
    return {subject: [round(figure) for figure in figures.tolist()] for subject, figures in sums.items()}


def real_chance(stakes: Iterable[Stakes], subject: str, actual_minor: int, theo_minor: int) -> float:
    """Return the chance of so extreme a win from the bets' own distribution, which the normal curve understates."""
    spread = Spread()
    for each in stakes:
        each.add_to(spread, subject)
    return spread.chance_of_so_far_out(actual_minor, above=actual_minor > theo_minor)


def _test(history: History, case: Case) -> TestResult | None:
    hands, actual, theo, variance = totals(case.window)
    if variance <= 0 or normal_tail(abs(actual - theo) / math.sqrt(variance)) > case.threshold:
        return None
    stakes = (each for day, table, _ in case.window for each in history.stakes(table, day))
    chance = real_chance(stakes, case.subject, actual, theo)
    return TestResult(chance, {"hands": hands, "actual": actual, "theo": theo, "std_dev": math.sqrt(variance)})


DETECTOR = Detector(
    kind="beyond_luck",
    windows=(1, 3, 7, 14, 30),
    budget={"table": 0.05, "dealer": 0.05, "patron": 0.05},
    prepare=lambda history: partial(_test, history),
    shares_budget_with="below_estimate",
)
