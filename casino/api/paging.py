"""This module has been merged into `casino.api.fields`."""

from casino.api.fields import Paging, newest_first

__all__ = ["Paging", "newest_first"]
