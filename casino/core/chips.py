"""This module has been merged into `casino.core.house`."""

from casino.core.house import (
    MOST_DENOMINATIONS,
    denominations_minor,
    denominations_text,
    parse_denominations,
    usual_denominations_minor,
)

__all__ = [
    "MOST_DENOMINATIONS",
    "denominations_minor",
    "denominations_text",
    "parse_denominations",
    "usual_denominations_minor",
]
