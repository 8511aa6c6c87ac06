"""Moved to `reports.hold.report`."""

from reports.hold.report import build_up_by_hand as by_hand

__all__ = ["by_hand"]
