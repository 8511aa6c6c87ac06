"""Moved to `reports.hold.play`."""

import sys

from reports.hold.play import BetSums

__all__ = ["BetSums"]
sys.modules[__name__] = sys.modules["reports.hold.play"]
