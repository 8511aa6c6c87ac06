"""Moved to `reports.hold.rollups`."""

from reports.hold.rollups import days_touched

__all__ = ["days_touched"]
