"""Detects a dealer or table that runs short, tray and box together. The floor's own boxes say what is usual."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reports.alerts.detection import Case, Detector, History, SubjectDay, TestResult
from reports.alerts.table_day import TableDay
from reports.hold.play import Floats

# A box counts for each dealer who dealt this share of its hands.
FAIR_SHARE = 0.2
FEWEST_BOXES = 5
# With this many tables, a shortage that all of them show is taken as usual.
ENOUGH_TABLES = 5
# No box weighs more than twice this quantile of the boxes that were out, so one huge short is just one short.
_CLIP_QUANTILE = 0.9
# Amounts are measured in steps, of which there are this many between an exact box and that limit.
_STEPS = 32
_SCREEN_Z = 2.0

Steps = NDArray[np.int64]


def evidence(day: TableDay) -> dict[str, list[int]]:
    """List the net over/short of each box, for its table and for each dealer who dealt a fair share of it."""
    found = defaultdict(list)
    for box in day.boxes:
        enough = FAIR_SHARE * sum(box.hands_by_dealer.values())
        for subject in (day.table, *(dealer for dealer, hands in box.hands_by_dealer.items() if hands >= enough)):
            found[subject].append(box.over_short_minor)
    return dict(found)


def _noise(amounts: Floats) -> float:
    """Estimate the size of honest errors from the overs, which theft does not add to. The top tenth are capped."""
    overs = np.sort(amounts[amounts > 0])
    if len(overs) < 2:
        return 0.0
    capped = np.minimum(overs, overs[-1 - math.ceil(len(overs) / 10)])
    return math.sqrt(capped @ capped / len(amounts))


def _chance_of_at_most(total: int, draws: int, counts: Steps) -> float:
    """Return the chance that the over/short of `draws` boxes is at most `total` steps. `counts` is a histogram."""
    size = 1 << (2 * _STEPS * draws).bit_length()
    chances = np.fft.irfft(np.fft.rfft(counts / counts.sum(), size) ** draws, size)
    return float(chances[: total + _STEPS * draws + 1].sum())


class _Floor:
    """The month's boxes, with each noisy table scaled down to the floor's level."""

    def __init__(self, history: History) -> None:
        by_table: defaultdict[str, list[int]] = defaultdict(list)
        for each in history.of_tables(DETECTOR.kind):
            by_table[each.table] += each.figures
        amounts = {table: np.array(boxes, dtype=float) for table, boxes in by_table.items()}
        noises = {table: _noise(boxes) for table, boxes in amounts.items()}
        pooled = np.concatenate(list(amounts.values()))
        usual = float(np.median(list(noises.values()))) or _noise(pooled)
        self._scales = {table: max(1.0, noise / usual) if usual else 1.0 for table, noise in noises.items()}
        scaled = np.concatenate([boxes / self._scales[table] for table, boxes in amounts.items()])
        out = np.abs(scaled[scaled != 0])
        self._clip = 2 * float(np.quantile(out, _CLIP_QUANTILE, method="lower")) if len(out) else 1.0
        self._noise = _noise(scaled)
        self._counts = self._counted(scaled)
        self._std_dev = math.sqrt(np.mean(self._steps(scaled) ** 2))
        self._mean_minor = float(pooled.mean())

    def _scaled(self, days: Sequence[SubjectDay]) -> Floats:
        return np.array([box / self._scales[each.table] for each in days for box in each.figures])

    def _steps(self, amounts: Floats) -> Steps:
        """Turn amounts into steps, rounding away from zero so that a small short is never taken for an exact box."""
        steps = np.sign(amounts) * np.minimum(np.ceil(np.abs(amounts) * _STEPS / self._clip), _STEPS)
        return np.asarray(steps, dtype=np.int64)

    def _counted(self, amounts: Floats) -> Steps:
        return np.bincount(self._steps(amounts) + _STEPS, minlength=2 * _STEPS + 1)

    def test(self, case: Case) -> TestResult | None:
        boxes = self._scaled(case.window)
        if len(boxes) < FEWEST_BOXES or self._steps(boxes).sum() >= -_SCREEN_Z * self._std_dev * math.sqrt(len(boxes)):
            return None
        month = self._scaled(case.month)
        own_scale = max(1.0, _noise(month) / self._noise) if self._noise else 1.0
        total = int(self._steps(boxes / own_scale).sum())
        # Honest errors are as often over as short, unless the other tables show otherwise.
        references = [self._counts + self._counts[::-1]]
        if len(self._scales) >= ENOUGH_TABLES and (others := self._counts - self._counted(month)).any():
            references.append(others)
        amounts = [box for each in case.window for box in each.figures]
        if sum(amounts) >= 0:
            return None
        chance = max(_chance_of_at_most(total, len(boxes), counts) for counts in references)
        return TestResult(chance, {"boxes": amounts, "floor_boxes": int(self._counts.sum()), "usual": self._mean_minor})


DETECTOR: Detector = Detector(
    kind="running_short",
    windows=(7, 14, 30),
    budget={"table": 0.125, "dealer": 0.125},
    prepare=lambda history: _Floor(history).test,
    shares_budget_with="boxes_short",
)
