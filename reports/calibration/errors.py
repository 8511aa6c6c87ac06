"""The bias and spread of some ratings' errors, with how sure each is."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple


class RatingError(NamedTuple):
    """Errors as shares of the real average bet. A range holds the true value 19 times in 20, and needs two checks."""

    checks: int
    bias: float
    bias_range: tuple[float, float] | None = None
    spread: float | None = None
    spread_range: tuple[float, float] | None = None

    @property
    def is_biased(self) -> bool:
        """Whether the ratings run high or low by more than chance explains."""
        return self.bias_range is not None and not self.bias_range[0] <= 0 <= self.bias_range[1]


def error_of(errors: Sequence[float]) -> RatingError:
    """Sum up one or more errors, with Student's interval for their mean and the chi-squared one for their spread."""
    checks, bias = len(errors), fmean(errors)
    if checks < 2:
        return RatingError(checks, bias)
    from scipy.special import chdtri, stdtrit  # Slow to load, and seldom needed.

    spread = stdev(errors)
    margin = float(stdtrit(checks - 1, 0.975)) * spread / math.sqrt(checks)
    low, high = (spread * math.sqrt((checks - 1) / chdtri(checks - 1, tail)) for tail in (0.025, 0.975))
    return RatingError(checks, bias, (bias - margin, bias + margin), spread, (low, high))
