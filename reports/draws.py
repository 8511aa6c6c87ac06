"""Moved to `reports.hold.play`."""

from reports.hold.play import Draws, Floats, numbered

__all__ = ["Draws", "Floats", "numbered"]
