"""Moved to `reports.hold.report` and `reports.probability`."""

import sys

from reports.hold import report
from reports.probability import BAND

__all__ = ["BAND"]
sys.modules[__name__] = report
