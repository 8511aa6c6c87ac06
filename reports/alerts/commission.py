"""Detects a dealer or table whose commission goes uncollected more often than the rest of the floor's."""

from collections import defaultdict
from functools import partial

from reports.alerts.detection import Case, Detector, History, Test, TestResult, totals
from reports.alerts.table_day import TableDay
from reports.probability import fisher_tail

# With enough IOUs any difference is significant, so the rate must also be this many times the others'.
MATERIAL_RATIO = 2


def evidence(day: TableDay) -> dict[str, list[int]]:
    """Count the IOUs asked for, those left short, and by how much. A debt counts once, however often it is asked."""
    sums: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    in_arrears = set(day.already_short)
    for iou in day.ious:
        if iou.unpaid_minor and iou.bettor in in_arrears:
            continue
        (in_arrears.add if iou.unpaid_minor else in_arrears.discard)(iou.bettor)
        for subject in filter(None, (day.table, iou.dealer)):
            sums[subject][0] += 1
            sums[subject][1] += iou.unpaid_minor > 0
            sums[subject][2] += iou.unpaid_minor
    return dict(sums)


def _test(floor: list[int], case: Case) -> TestResult | None:
    asked, short, unpaid = totals(case.window)
    others_asked, others_short, _ = (whole - own for whole, own in zip(floor, totals(case.month), strict=True))
    if short < 3 or not others_asked or short * others_asked < MATERIAL_RATIO * others_short * asked:
        return None
    chance = fisher_tail(short, asked, others_short, others_asked)
    facts = {"asked": asked, "short": short, "unpaid": unpaid}
    return TestResult(chance, facts | {"others_asked": others_asked, "others_short": others_short})


def _prepare(history: History) -> Test:
    return partial(_test, totals(list(history.of_tables(DETECTOR.kind))))


DETECTOR: Detector = Detector(
    kind="uncollected_commission", windows=(7, 14, 30), budget={"table": 0.1, "dealer": 0.2}, prepare=_prepare
)
