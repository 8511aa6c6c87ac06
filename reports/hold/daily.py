"""Moved to `reports.hold.rollups`."""

import sys

from reports.hold.rollups import read_books

__all__ = ["read_books"]
sys.modules[__name__] = sys.modules["reports.hold.rollups"]
