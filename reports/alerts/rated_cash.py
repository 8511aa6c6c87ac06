"""Detects a rated table whose boxes keep holding less cash than was recorded going in.

Extra cash in a rated box is unrated drop, so such a box is never over, and only how often it is short can be tested.
"""

from functools import partial

from reports.alerts.detection import Case, Detector, History, Test, TestResult, totals
from reports.alerts.table_day import TableDay
from reports.probability import binomial_chances, fisher_tail

# Honest slips in recording may leave this share of boxes short, however well the rest of the floor does.
HONEST_SHARE = 0.1
FEWEST_SHORT = 3


def evidence(day: TableDay) -> dict[str, list[int]]:
    """Count the table's rated boxes, those that were short, and by how much."""
    shorts = [-amount for amount in day.rated_over_shorts if amount < 0]
    return {day.table: [len(day.rated_over_shorts), len(shorts), sum(shorts)]} if day.rated_over_shorts else {}


def _test(floor: list[int], case: Case) -> TestResult | None:
    boxes, short, missing = totals(case.window)
    if short < FEWEST_SHORT or short <= 2 * HONEST_SHARE * boxes:
        return None
    if (chance := float(binomial_chances(boxes, HONEST_SHARE)[short:].sum())) > case.threshold:
        return None
    others, others_short, _ = (whole - own for whole, own in zip(floor, totals(case.month), strict=True))
    # A few exact boxes elsewhere add nothing to the first test, and Fisher's test on them could never pass.
    if others_short > HONEST_SHARE * others or others >= 10 * boxes:
        chance = max(chance, fisher_tail(short, boxes, others_short, others))
    facts = {"boxes": boxes, "short": short, "missing": missing, "others": others, "others_short": others_short}
    return TestResult(chance, facts)


def _prepare(history: History) -> Test:
    return partial(_test, totals(list(history.of_tables(DETECTOR.kind))))


DETECTOR: Detector = Detector(
    kind="boxes_short",
    windows=(7, 14, 30),
    budget={"table": 0.125},
    prepare=_prepare,
    shares_budget_with="running_short",
)
