"""Timing, with nothing imported that the peers' environment lacks."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Work = Callable[[], object]


def seconds_for(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Work, times: int) -> float:
    work()
    return statistics.median(seconds_for(work) for _ in range(times))


def medians_of(one_round: Callable[[int], Sequence[float]], rounds: int) -> list[float]:
    """For figures that are compared: the machine's own speed drifts, so they are measured turn about."""
    return [statistics.median(figures) for figures in zip(*map(one_round, range(rounds)), strict=True)]


def rate_of(works: Iterable[Work], seconds: float) -> float:
    """How many are done a second, after a warm-up. Whatever it takes to produce each is not counted."""
    spent, done = 0.0, 0
    for index, work in enumerate(works):
        lap = seconds_for(work)
        if index >= 30:
            spent, done = spent + lap, done + 1
        if spent >= seconds:
            break
    return done / spent


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def require(holds: Any, message: str) -> None:
    """A fast wrong answer is no result."""
    if not holds:
        raise RuntimeError(f"The benchmark's own check failed: {message}.")
