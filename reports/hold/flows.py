"""Moved to `reports.hold.counted`."""

from reports.hold.counted import flows_in

__all__ = ["flows_in"]
