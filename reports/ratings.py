"""Moved to `reports.hold.ratings`."""

from reports.hold.ratings import Visit, rate_patron

__all__ = ["Visit", "rate_patron"]
