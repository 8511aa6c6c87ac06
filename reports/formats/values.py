"""A report's figures as values, and as people read them."""

from datetime import date, datetime
from decimal import Decimal


class Edge(float):
    """A percentage that is worth four decimals."""


# Money is a Decimal, and only text is a str.
Value = str | int | float | Decimal | date | datetime | None


def shown(value: Value) -> str:
    match value:
        case None:
            return "–"
        case float():
            digits = 4 if isinstance(value, Edge) else 2
            return f"{round(value, digits) + 0:,.{digits}f}"
        case Decimal():
            return f"{value:,f}"
        case int():
            return f"{value:,}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
    return str(value)


def is_nonzero(amount: str | None) -> bool:
    """Whether an amount in a report's JSON is known, and is not zero."""
    return bool(Decimal(amount or 0))


def typed(figure: str | int | float | None) -> Value:
    return Decimal(figure) if isinstance(figure, str) else figure
