"""The casino's rate of gaming tax: one percentage, or tiers in which each rate takes its own part of the revenue."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from casino.core.errors import AgainstRules, Malformed, quoted
from casino.core.house import currency
from casino.core.money import round_half_away
from casino.core.typed_numbers import parse_amount

_TIER = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,6})?) ?%(?:\s+above\s+(.+))?", re.IGNORECASE)
_MOST_TIERS = 20


class Tier(NamedTuple):
    """A rate that applies to a month's revenue above an amount, as far as the next tier."""

    above_minor: int
    # Decimal text, so that it is stored exactly.
    percent: str


def parse_tax_rate(text: str) -> list[Tier]:
    """Read `6.75%`, or `3.5%; 4.5% above 50,000; 6.75% above 134,000`. Empty text is no rate."""
    tiers: list[Tier] = []
    for part in filter(None, map(str.strip, text.split(";"))):
        match = _TIER.fullmatch(part)
        if not match:
            raise Malformed(
                "invalid_setting",
                "{text} is not a tax rate; write it like 6.75%, or in tiers like 3.5%; 6.75% above 50000.",
                text=quoted(part),
            )
        percent, above = Decimal(match[1]), parse_amount(match[2], currency(), allow_zero=True) if match[2] else 0
        if percent > 100:
            raise AgainstRules("invalid_setting", "A tax rate is at most 100%, not {percent}%.", percent=percent)
        if above <= tiers[-1].above_minor if tiers else above:
            text = "The first tax rate has no amount, and each later one is above a larger amount than the last."
            raise AgainstRules("invalid_setting", text)
        tiers.append(Tier(above, f"{percent.normalize():f}"))
    if len(tiers) > _MOST_TIERS:
        raise AgainstRules("invalid_setting", "Give at most {most} tiers of tax.", most=_MOST_TIERS)
    return tiers


def tax_rate_text(tiers: Sequence[Sequence[Any]]) -> str:
    """Write stored tiers in the form that `parse_tax_rate` reads."""
    return "; ".join(
        f"{percent}% above {currency().grouped(above)}" if above else f"{percent}%" for above, percent in tiers
    )


def tax_by_tier(revenue_minor: int, tiers: Sequence[Sequence[Any]]) -> Iterator[tuple[Tier, int, int]]:
    """Yield each tier, the revenue that falls in it, and the tax on that, with halves rounded up. A loss has none."""
    ceilings = [*(above for above, _ in tiers[1:]), revenue_minor]
    for tier, ceiling in zip(map(Tier._make, tiers), ceilings, strict=False):
        part = max(0, min(revenue_minor, ceiling) - tier.above_minor)
        yield tier, part, round_half_away(part * Fraction(tier.percent) / 100)
