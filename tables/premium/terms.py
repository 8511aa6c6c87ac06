"""A trip's terms as they are typed, stored and shown, and whether the house's tables can bear them."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from django.db.models import Max

from casino.core.errors import AgainstRules, quoted
from casino.core.house import currency
from casino.core.typed_numbers import parse_amount
from tables import baccarat
from tables.baccarat.offers import USUAL_HANDS
from tables.models import BACCARAT, Rules, Trip
from tables.rules import TableRules, parse_ratio

_SIDES = ("banker", "player")


def _parse_rate(text: str) -> Fraction:
    try:
        rate = parse_ratio(text)
    except AgainstRules:
        rate = None
    if rate is None or rate > 1 or (rate * 10**8).denominator > 1:
        raise AgainstRules(
            "invalid_terms", "{text} is not a rate from 0 to 100%; write it like 1.1%.", text=quoted(text)
        )
    return rate


def _percent(rate: Fraction) -> str:
    return f"{(Decimal(100 * rate.numerator) / rate.denominator).normalize():f}%"


def _parse_rebate(text: str) -> baccarat.Rebate:
    """Read `10%`, or tiers such as `10% from 50000; 15% from 200000`."""
    parts = (part.lower().partition("from") for part in text.split(";") if part.strip())
    return baccarat.Rebate.of(
        (parse_amount(loss.strip(), currency(), allow_zero=True) if word else 0, _parse_rate(rate))
        for rate, word, loss in parts
    )


def _rebate_text(rebate: baccarat.Rebate) -> str:
    return "; ".join(_percent(rate) + f" from {currency().grouped(loss)}" * bool(loss) for loss, rate in rebate.tiers)


class Terms(NamedTuple):
    """What a trip earns: either a share of its turnover, or a rebate on its net loss."""

    rolling_commission: Fraction | None = None
    loss_rebate: baccarat.Rebate | None = None

    @classmethod
    def parse(cls, *, rolling_commission: str | None = None, loss_rebate: str | None = None) -> "Terms":
        if rolling_commission and not loss_rebate:
            return cls(rolling_commission=_parse_rate(rolling_commission))
        if loss_rebate and not rolling_commission:
            return cls(loss_rebate=_parse_rebate(loss_rebate))
        raise AgainstRules(
            "invalid_terms", "A trip has either a rolling commission or a loss rebate; give one of them."
        )

    @classmethod
    def of(cls, trip: Trip) -> "Terms":
        if trip.rolling_rate:
            return cls(rolling_commission=Fraction(trip.rolling_rate))
        return cls(loss_rebate=baccarat.Rebate.of(trip.rebate_tiers))

    def as_stored(self) -> dict[str, Any]:
        rate, tiers = self.rolling_commission, self.loss_rebate.tiers if self.loss_rebate else ()
        return {
            "rolling_rate": "" if rate is None else str(rate),
            "rebate_tiers": [[at, str(each)] for at, each in tiers],
        }

    def as_text(self) -> dict[str, str | None]:
        """Return the arguments from which `parse` makes these terms."""
        rate, rebate = self
        return {
            "rolling_commission": None if rate is None else _percent(rate),
            "loss_rebate": _rebate_text(rebate) if rebate else None,
        }

    def in_words(self) -> str:
        rate, rebate = self.as_text().values()
        return f"rolling commission of {rate}" if rate else f"loss rebate of {rebate}"

    def commission_minor(self, turnover_minor: int) -> int:
        """Return the commission on a turnover, rounded down."""
        return math.floor(turnover_minor * (self.rolling_commission or 0))

    def rebate_minor(self, house_win_minor: int | None) -> int | None:
        """Return the rebate on a trip's result. It is unknown if there is a rebate and the result is unknown."""
        if self.loss_rebate is None:
            return 0
        return None if house_win_minor is None else self.loss_rebate.on(house_win_minor)


def _house_rules(before: int | None = None) -> list[TableRules]:
    """Return the baccarat tables' different rules, now or before an entry. With no table, they are the usual ones."""
    versions = Rules.objects.filter(
        table__game=BACCARAT, table__withdrawn=False, **{"pk__lt": before} if before else {}
    )
    latest = Rules.objects.filter(pk__in=versions.values("table").annotate(last=Max("pk")).values("last"))
    found = (rules.table_rules for rules in latest)
    by_edges = {tuple(each.edges_per_chip_lost.values()): each for each in found}
    return list(by_edges.values()) or [TableRules.from_json({})]


def lowest_edge_per_chip_lost(before: int | None = None) -> Fraction:
    """Return the lowest edge on a rolling chip that is bet on Banker or Player at any table, now or before an entry."""
    return min(edge for rules in _house_rules(before) for edge in rules.edges_per_chip_lost.values())


def patron_edge(terms: Terms) -> str:
    """Return a sentence if these terms favour a patron who picks the best table and side for them."""
    rate, rebate = terms
    if rate is not None and rate > (edge := lowest_edge_per_chip_lost()):
        return f"A {terms.in_words()} favours the patron, since the house expects only {float(edge):.3%} of turnover."
    for rules in _house_rules() if rebate else ():
        if rebate and baccarat.rebate_favours_patron(rebate, map(rules.wager, _SIDES), rules.fresh_shoe_odds):
            return f"A {terms.in_words()} favours a patron who plays {USUAL_HANDS} hands."
    return ""


def confirmed(terms: Terms, *, confirm_patron_edge: bool) -> str:
    """Refuse terms that favour the patron unless that is confirmed, and return the memo that says so."""
    if (favours := patron_edge(terms)) and not confirm_patron_edge:
        text = "{favours} If that is meant, confirm it with confirm_patron_edge."
        raise AgainstRules("patron_edge", text, favours=favours)
    return favours and f"Confirmed: {favours}"
