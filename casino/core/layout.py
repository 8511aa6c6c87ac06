"""This module has been merged into `casino.core.text`."""

from casino.core.text import columns

__all__ = ["columns"]
