"""The terms on which a table plays: wagers, pay tables, limits and commission."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from casino.core.errors import AgainstRules, quoted
from casino.core.house import currency
from tables import baccarat
from tables.baccarat import BANKER_VARIANTS, MAIN_BETS, SIDE_BETS, Commission, Rounding, Wager

MOST_DECKS = 16

_RATIO = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) *(?:(%)|(?:[/:]|to) *([0-9]{1,6}))?")


class Timing(StrEnum):
    IOU = "iou"
    PAYOUT = "payout"


class Burn(StrEnum):
    TURNED_CARD = "turned_card"  # One card is turned, and that many more follow it.
    ONE_CARD = "one_card"
    NONE = "none"


class Limits(NamedTuple):
    min_minor: int | None = None
    max_minor: int | None = None


def _invalid(message: str) -> AgainstRules:
    return AgainstRules("invalid_rules", message)


def parse_ratio(text: str) -> Fraction:
    """An exact number, written as `12`, `0.05`, `5%`, `19/20` or `3:2`."""
    match = _RATIO.fullmatch(text.strip())
    if match:
        divisor = Fraction(100 if match[2] else match[3] or 1)
        if divisor:
            return Fraction(match[1]) / divisor
    raise _invalid(f"{quoted(text)} is not a ratio; write it like 12, 3:2, 0.05 or 5%.")


@dataclass(frozen=True)
class TableRules:
    """`min_bet_minor` and `max_bet_minor` cover every wager that has no `limits` of its own."""

    decks: int = 8
    min_bet_minor: int | None = None
    max_bet_minor: int | None = None
    # The widest gap allowed between all Banker and all Player stakes on a hand.
    max_difference_minor: int | None = None
    banker_variant: str = "commission"
    commission_rate: Fraction = Fraction(1, 20)
    commission_step_minor: int = 1
    commission_rounding: Rounding = Rounding.UP
    commission_timing: Timing = Timing.IOU
    side_bets: tuple[str, ...] = ()
    pay_tables: Mapping[str, Mapping[str, Fraction]] = field(default_factory=dict)
    limits: Mapping[str, Limits] = field(default_factory=dict)
    burn: Burn = Burn.TURNED_CARD
    # How many cards lie behind the cut card.
    cut_card: int = 14

    def __post_init__(self) -> None:
        if not 1 <= self.decks <= MOST_DECKS:
            raise _invalid(f"A shoe holds 1 to {MOST_DECKS} decks, not {self.decks}.")
        if not 0 <= self.cut_card < 52 * self.decks:
            raise _invalid(f"The cut card cannot sit {self.cut_card} from the back of {52 * self.decks} cards.")
        if self.banker_variant not in BANKER_VARIANTS:
            raise _invalid(f"The Banker variants are {', '.join(BANKER_VARIANTS)}.")
        for name in self.side_bets:
            if name not in SIDE_BETS:
                raise _invalid(f"{quoted(name)} is not a side bet; they are {', '.join(SIDE_BETS)}.")
        for name in (*self.pay_tables, *self.limits):
            if name not in MAIN_BETS and name not in self.side_bets:
                raise _invalid(f"{quoted(name)} has limits or a pay table, but the table does not offer it.")
        for name, wager in self.wagers.items():
            low, high = self.limits_for(name)
            if low is not None and high is not None and low > high:
                money = currency().grouped
                raise _invalid(f"The minimum on {wager.title}, {money(low)}, is above its maximum, {money(high)}.")

    @cached_property
    def wagers(self) -> dict[str, Wager]:
        banker = BANKER_VARIANTS[self.banker_variant]
        commission = Commission(self.commission_rate, self.commission_step_minor, self.commission_rounding)
        if banker.commission:
            banker = replace(banker, commission=commission)
        offered = MAIN_BETS | {"banker": banker} | {name: SIDE_BETS[name] for name in self.side_bets}
        return {name: wager.paying(self.pay_tables.get(name, {})) for name, wager in offered.items()}

    @property
    def fresh_shoe_odds(self) -> baccarat.Odds:
        return baccarat.odds_of(baccarat.Composition.of_decks(self.decks))

    @cached_property
    def edges(self) -> dict[str, baccarat.Edge]:
        return {name: self.fresh_shoe_odds.edge(wager) for name, wager in self.wagers.items()}

    @cached_property
    def exposure(self) -> baccarat.Exposure:
        return baccarat.Exposure(self.wagers.values(), self.fresh_shoe_odds)

    def amended(self, **changes: Any) -> "TableRules":
        """These terms with some changed. `pay_tables` and `limits` change only the wagers that they name."""
        kept = {*MAIN_BETS, *changes.get("side_bets", self.side_bets)}
        pay_tables = {name: dict(table) for name, table in self.pay_tables.items() if name in kept}
        if changes.get("banker_variant", self.banker_variant) != self.banker_variant:
            pay_tables.pop("banker", None)
        for name, table in changes.get("pay_tables", {}).items():
            pay_tables.setdefault(name, {}).update(table)
        limits = {name: own for name, own in self.limits.items() if name in kept} | changes.get("limits", {})
        limits = {name: own for name, own in limits.items() if any(own)}
        changes.update(pay_tables=pay_tables, limits=limits)
        return replace(self, **changes)

    def wager(self, name: str) -> Wager:
        if name not in self.wagers:
            offered = ", ".join(self.wagers)
            raise AgainstRules(
                "wager_not_offered",
                "This shoe takes no bets on {name}; it takes {offered}.",
                name=name,
                offered=offered,
            )
        return self.wagers[name]

    def limits_for(self, wager: str) -> Limits:
        own = self.limits.get(wager, Limits())
        return Limits(own.min_minor or self.min_bet_minor, own.max_minor or self.max_bet_minor)

    @cached_property
    def _titles_and_limits(self) -> dict[str, tuple[str, int | None, int | None]]:
        return {name: (wager.title, *self.limits_for(name)) for name, wager in self.wagers.items()}

    def breaches(self, bets: Iterable[tuple[object, str, str, int]]) -> dict[int, str]:
        """Why each bet is outside the limits, by its place in the list.

        A bet is (bettor, seat, wager, stake). One bettor's bets on a wager count together against its maximum.
        """
        money = currency().grouped
        found: dict[int, str] = {}
        staked: dict[tuple[object, str], int] = {}
        on_side: dict[str, list[tuple[int, int]]] = {"banker": [], "player": []}
        for index, (bettor, seat, name, stake) in enumerate(bets):
            title, low, high = self._titles_and_limits.get(name) or (self.wager(name).title, None, None)
            total = staked[bettor, name] = staked.get((bettor, name), 0) + stake
            if low is not None and stake < low:
                found[index] = f"Seat {seat}'s {money(stake)} on {title} is below the minimum of {money(low)}."
            elif high is not None and total > high:
                found[index] = f"Seat {seat}'s {money(total)} on {title} is above the maximum of {money(high)}."
            if name in on_side:
                on_side[name].append((stake, index))
        if self.max_difference_minor is not None:
            light, heavy = sorted(on_side.values(), key=lambda side: sum(stake for stake, _ in side))
            gap = sum(stake for stake, _ in heavy) - sum(stake for stake, _ in light)
            if gap > self.max_difference_minor:
                found.setdefault(
                    max(heavy)[1],
                    f"Banker and Player stakes differ by {money(gap)}, "
                    f"and the table allows {money(self.max_difference_minor)}.",
                )
        return found

    def as_json(self) -> dict[str, Any]:
        """Every payout is spelt out, so that a later change of default cannot rewrite history."""
        spelt_out = {"pay_tables": {name: wager.pay_table for name, wager in self.wagers.items()}}
        stored: dict[str, Any] = json.loads(json.dumps(asdict(self) | spelt_out, default=str))
        return stored

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "TableRules":
        return _parse_rules(json.dumps(stored, sort_keys=True))


@lru_cache(maxsize=512)
def _parse_rules(text: str) -> TableRules:
    stored = json.loads(text)
    typed = {
        "commission_rate": Fraction(stored["commission_rate"]),
        "commission_rounding": Rounding(stored["commission_rounding"]),
        "commission_timing": Timing(stored["commission_timing"]),
        "burn": Burn(stored["burn"]),
        "side_bets": tuple(stored["side_bets"]),
        "limits": {name: Limits(*pair) for name, pair in stored["limits"].items()},
        "pay_tables": {
            name: {line: Fraction(pays) for line, pays in table.items()} for name, table in stored["pay_tables"].items()
        },
    }
    return TableRules(**stored | typed)
