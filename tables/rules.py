"""A table's rules: its wagers, pay tables, limits, commission and shoe.

Each rule is defined once, as a field of `TableRules` annotated with a `Rule`. The stored JSON, the API's fields and
the pit's form all derive from that definition.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum, StrEnum, auto
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from django.utils.functional import Promise, cached_property
from django.utils.translation import gettext_lazy as _

from casino.core.errors import AgainstRules, quoted
from casino.core.house import currency
from casino.core.sentences import Sentence
from tables import baccarat
from tables.baccarat import BANKER_VARIANTS, MAIN_BETS, SIDE_BETS, Commission, Rounding, Wager

MOST_DECKS = 16
FASTEST_PACE = 1000

_RATIO = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) *(?:(%)|(?:[/:]|to) *([0-9]{1,6}))?")


class Timing(StrEnum):
    """When commission is collected: either later (on an IOU) or out of each payout."""

    IOU = "iou"
    PAYOUT = "payout"


class Burn(StrEnum):
    """Which cards are burnt at the start of a shoe."""

    TURNED_CARD = "turned_card"  # One card is turned, and that many more follow it.
    ONE_CARD = "one_card"
    NONE = "none"


class OverMaximum(StrEnum):
    """What becomes of a bet over the maximum."""

    REFUSED = "refused"
    SETTLES_AT_MAXIMUM = "settles_at_maximum"


class CutCardFirst(StrEnum):
    """How a shoe ends when the cut card comes out before a hand's first card."""

    ONE_MORE_HAND = "one_more_hand"
    LAST_HAND = "last_hand"


class Tracking(StrEnum):
    """How a table's play is known: from every bet, or from supervisors' ratings and the counts."""

    BETS = "bets"
    RATINGS = "ratings"


class Limits(NamedTuple):
    min_minor: int | None = None
    max_minor: int | None = None


class Topic(IntEnum):
    """The sections of the rules form, in order."""

    BETS = auto()
    RATING = auto()
    OTHER_GAME = auto()
    SIDE_BETS = auto()
    COMMISSION = auto()
    SHOE = auto()
    LIMITS = auto()
    PAY_TABLES = auto()


@dataclass(frozen=True)
class Rule:
    """How one field of `TableRules` is presented and read. Each subclass is one kind of value."""

    topic: Topic
    label: str | Promise = ""

    def load(self, value: Any) -> Any:
        """Return the value that `TableRules` holds, given the rule's JSON."""
        return value


@dataclass(frozen=True, kw_only=True)
class AmountRule(Rule):
    """An amount of money. The rule's name ends in `_minor`, which the API leaves off."""

    allow_zero: bool = False
    # Whether a user can clear the amount once it is set.
    optional: bool = False


@dataclass(frozen=True, kw_only=True)
class NumberRule(Rule):
    """A whole number. `least` and `most` bound the form's field; `TableRules.__post_init__` checks the value."""

    least: int = 0
    most: int
    api_help: str | None = None


class RateRule(Rule):
    """An exact fraction, which the form shows as a percentage."""

    def load(self, value: Any) -> Fraction | None:
        return None if value is None else Fraction(value)


class FactorRule(RateRule):
    """An exact fraction, which the form shows as a plain number."""


@dataclass(frozen=True)
class ChoiceRule(Rule):
    """One of the keys of `choices`, which gives each a label."""

    choices: Mapping[str, str | Promise] = field(default_factory=dict)

    def load(self, value: Any) -> Any:
        return {str(choice): choice for choice in self.choices}[value]


class SideBetsRule(Rule):
    """The names of the side bets that a table offers."""

    def load(self, value: Any) -> tuple[str, ...]:
        return tuple(value)


class PayTablesRule(Rule):
    """Payouts, by wager and then by pay line."""

    def load(self, value: Any) -> dict[str, dict[str, Fraction]]:
        return {name: {line: Fraction(pays) for line, pays in table.items()} for name, table in value.items()}


class LimitsRule(Rule):
    """Each wager's own minimum and maximum."""

    def load(self, value: Any) -> dict[str, Limits]:
        return {name: Limits(*pair) for name, pair in value.items()}


def _invalid(template: str, **params: object) -> AgainstRules:
    return AgainstRules("invalid_rules", template, **params)


def parse_ratio(text: str) -> Fraction:
    """Read an exact number, written as `12`, `0.05`, `5%`, `19/20` or `3:2`."""
    match = _RATIO.fullmatch(text.strip())
    if match:
        divisor = Fraction(100 if match[2] else match[3] or 1)
        if divisor:
            return Fraction(match[1]) / divisor
    raise _invalid("{text} is not a ratio; write it like 12, 3:2, 0.05 or 5%.", text=quoted(text))


@dataclass(frozen=True)
class TableRules:
    """The rules by which a table plays a shoe.

    To add a rule, add a field here. Its default also applies to rules that were stored before it existed.
    """

    decks: Annotated[int, NumberRule(Topic.SHOE, _("Decks"), least=1, most=MOST_DECKS)] = 8
    # These two cover every wager that has no `limits` of its own. A table made by an import has neither.
    min_bet_minor: Annotated[int | None, AmountRule(Topic.BETS, _("Minimum bet"))] = None
    max_bet_minor: Annotated[int | None, AmountRule(Topic.BETS, _("Maximum bet"))] = None
    max_difference_minor: Annotated[
        int | None,
        AmountRule(Topic.LIMITS, _("Widest gap between Banker and Player stakes"), allow_zero=True, optional=True),
    ] = None
    over_maximum: Annotated[
        OverMaximum,
        ChoiceRule(
            Topic.LIMITS,
            _("A bet over the maximum"),
            {OverMaximum.REFUSED: _("Needs a pit boss"), OverMaximum.SETTLES_AT_MAXIMUM: _("Settles at the maximum")},
        ),
    ] = OverMaximum.REFUSED
    banker_variant: Annotated[
        str,
        ChoiceRule(
            Topic.COMMISSION,
            _("Banker bet"),
            {
                "commission": _("With commission"),
                "three_card_7_pushes": _("No commission; a three-card 7 pushes"),
                "six_pays_half": _("No commission; a 6 pays half"),
            },
        ),
    ] = "commission"
    commission_rate: Annotated[Fraction, RateRule(Topic.COMMISSION, _("Commission"))] = Fraction(1, 20)
    commission_step_minor: Annotated[int, AmountRule(Topic.COMMISSION, _("Rounded to a step of"))] = 1
    commission_rounding: Annotated[
        Rounding,
        ChoiceRule(
            Topic.COMMISSION,
            _("Rounded"),
            {Rounding.UP: _("Up"), Rounding.DOWN: _("Down"), Rounding.NEAREST: _("To the nearest")},
        ),
    ] = Rounding.UP
    commission_timing: Annotated[
        Timing,
        ChoiceRule(
            Topic.COMMISSION, _("Collected"), {Timing.IOU: _("At the shoe's end"), Timing.PAYOUT: _("From each payout")}
        ),
    ] = Timing.IOU
    side_bets: Annotated[tuple[str, ...], SideBetsRule(Topic.SIDE_BETS, _("Side bets"))] = ()
    pay_tables: Annotated[Mapping[str, Mapping[str, Fraction]], PayTablesRule(Topic.PAY_TABLES)] = field(
        default_factory=dict
    )
    limits: Annotated[Mapping[str, Limits], LimitsRule(Topic.LIMITS)] = field(default_factory=dict)
    burn: Annotated[
        Burn,
        ChoiceRule(
            Topic.SHOE,
            _("Burn"),
            {Burn.TURNED_CARD: _("As many as the turned card"), Burn.ONE_CARD: _("One card"), Burn.NONE: _("None")},
        ),
    ] = Burn.TURNED_CARD
    cut_card: Annotated[
        int,
        NumberRule(
            Topic.SHOE, _("Cards behind the cut card"), most=52 * MOST_DECKS, api_help="How many cards lie behind it."
        ),
    ] = 14
    cut_card_first: Annotated[
        CutCardFirst,
        ChoiceRule(
            Topic.SHOE,
            _("If the cut card comes first"),
            {
                CutCardFirst.ONE_MORE_HAND: _("One more hand follows"),
                CutCardFirst.LAST_HAND: _("That hand is the last"),
            },
        ),
    ] = CutCardFirst.ONE_MORE_HAND
    tracking: Annotated[
        Tracking,
        ChoiceRule(
            Topic.RATING,
            _("Tracking"),
            {Tracking.BETS: _("Every bet, keyed by the dealer"), Tracking.RATINGS: _("Ratings and the counts")},
        ),
    ] = Tracking.BETS
    hands_per_hour: Annotated[
        int,
        NumberRule(
            Topic.RATING, _("Hands an hour"), least=1, most=FASTEST_PACE, api_help="For ratings where none is recorded."
        ),
    ] = 60
    # A game other than baccarat has these two in place of rules of play.
    house_edge: Annotated[Fraction | None, RateRule(Topic.OTHER_GAME, _("House edge"))] = None
    std_dev: Annotated[Fraction | None, FactorRule(Topic.OTHER_GAME, _("Standard deviation of a bet of 1"))] = None

    def __post_init__(self) -> None:
        if not 1 <= self.hands_per_hour <= FASTEST_PACE:
            raise _invalid("A table deals 1 to {most} hands an hour.", most=FASTEST_PACE)
        if self.house_edge is not None and not 0 <= self.house_edge <= Fraction(1, 2):
            raise _invalid("A house edge is from 0 to 50%; write it like 1.5%.")
        if self.std_dev is not None and not Fraction(1, 10) <= self.std_dev <= 100:
            raise _invalid("The standard deviation of a bet of 1 is from 0.1 to 100; blackjack's is about 1.15.")
        if not 1 <= self.decks <= MOST_DECKS:
            raise _invalid("A shoe holds 1 to {most} decks, not {decks}.", most=MOST_DECKS, decks=self.decks)
        if not 0 <= self.cut_card < (cards := 52 * self.decks):
            raise _invalid("The cut card cannot sit {n} from the back of {cards} cards.", n=self.cut_card, cards=cards)
        if self.banker_variant not in BANKER_VARIANTS:
            raise _invalid("The Banker variants are {known}.", known=", ".join(BANKER_VARIANTS))
        for name in self.side_bets:
            if name not in SIDE_BETS:
                known = ", ".join(SIDE_BETS)
                raise _invalid("{name} is not a side bet; they are {known}.", name=quoted(name), known=known)
        for name in (*self.pay_tables, *self.limits):
            if name not in MAIN_BETS and name not in self.side_bets:
                raise _invalid("{name} has limits or a pay table, but the table does not offer it.", name=quoted(name))
        for name, wager in self.wagers.items():
            low, high = self.limits_for(name)
            if low is not None and high is not None and low > high:
                facts = {"wager": wager.title, "low": currency().grouped(low), "high": currency().grouped(high)}
                raise _invalid("The minimum on {wager}, {low}, is above its maximum, {high}.", **facts)

    @cached_property
    def wagers(self) -> dict[str, Wager]:
        """The wagers on offer by name, with this table's commission and payouts."""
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
    def edges_per_chip_lost(self) -> dict[str, Fraction]:
        """The house's expected share of a rolling chip that is bet on Banker, and of one on Player."""
        odds = self.fresh_shoe_odds
        return {side: baccarat.edge_per_chip_lost(self.wagers[side], odds) for side in ("banker", "player")}

    @cached_property
    def exposure(self) -> baccarat.Exposure:
        return baccarat.Exposure(self.wagers.values(), self.fresh_shoe_odds)

    def amended(self, **changes: Any) -> "TableRules":
        """Return these rules with some changed. `pay_tables` and `limits` change only the wagers that they name."""
        offered = {*MAIN_BETS, *changes.get("side_bets", self.side_bets)}
        pay_tables = {name: dict(table) for name, table in self.pay_tables.items() if name in offered}
        if changes.get("banker_variant", self.banker_variant) != self.banker_variant:
            pay_tables.pop("banker", None)
        for name, table in changes.get("pay_tables", {}).items():
            pay_tables.setdefault(name, {}).update(table)
        limits = {name: own for name, own in self.limits.items() if name in offered} | changes.get("limits", {})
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

    def hands_after_cut_card(self, *, first: bool) -> int:
        """Return how many hands follow the one in which the cut card showed. `first` is before that hand's cards."""
        return 0 if first and self.cut_card_first is CutCardFirst.LAST_HAND else 1

    def limits_for(self, wager: str) -> Limits:
        own = self.limits.get(wager, Limits())
        return Limits(own.min_minor or self.min_bet_minor, own.max_minor or self.max_bet_minor)

    @cached_property
    def _titles_and_limits(self) -> dict[str, tuple[str, int | None, int | None]]:
        return {name: (wager.title, *self.limits_for(name)) for name, wager in self.wagers.items()}

    def breaches(self, bets: Iterable[tuple[object, str, str, int, int]]) -> dict[int, Sentence]:
        """Return a sentence for each bet that is outside the limits, keyed by the bet's index.

        A bet is (bettor, seat, wager, chips, coupon). One bettor's bets on a wager count together against its maximum.
        A coupon's face counts towards the limits, except that a coupon by itself has no minimum.
        """
        money = currency().grouped
        found: dict[int, Sentence] = {}
        staked: dict[tuple[object, str], int] = {}
        on_side: dict[str, list[tuple[int, int]]] = {"banker": [], "player": []}
        for index, (bettor, seat, name, chips, coupon) in enumerate(bets):
            stake = chips + coupon
            title, low, high = self._titles_and_limits.get(name) or (self.wager(name).title, None, None)
            total = staked[bettor, name] = staked.get((bettor, name), 0) + stake
            if chips and low is not None and stake < low:
                text = "Seat {seat}'s {stake} on {wager} is below the minimum of {limit}."
                found[index] = Sentence(text, seat=seat, stake=money(stake), wager=title, limit=money(low))
            elif high is not None and total > high:
                text = "Seat {seat}'s {stake} on {wager} is above the maximum of {limit}."
                found[index] = Sentence(text, seat=seat, stake=money(total), wager=title, limit=money(high))
            if name in on_side:
                on_side[name].append((stake, index))
        if self.max_difference_minor is not None:
            light, heavy = sorted(on_side.values(), key=lambda side: sum(stake for stake, _ in side))
            gap = sum(stake for stake, _ in heavy) - sum(stake for stake, _ in light)
            if gap > self.max_difference_minor:
                text = "Banker and Player stakes differ by {gap}, and the table allows {limit}."
                found.setdefault(max(heavy)[1], Sentence(text, gap=money(gap), limit=money(self.max_difference_minor)))
        return found

    def as_json(self) -> dict[str, Any]:
        """Return the rules as stored. Every payout is spelt out, so that a new default cannot rewrite history."""
        spelt_out = {"pay_tables": {name: wager.pay_table for name, wager in self.wagers.items()}}
        stored: dict[str, Any] = json.loads(json.dumps(asdict(self) | spelt_out, default=str))
        return stored

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "TableRules":
        return _parse_rules(json.dumps(stored, sort_keys=True))


# Every rule by name, in the order of the fields.
RULES: dict[str, Rule] = {name: hint.__metadata__[0] for name, hint in TableRules.__annotations__.items()}
_OF_ANY_GAME = ("min_bet_minor", "max_bet_minor", "tracking", "hands_per_hour")


def rules_of_game(*, is_baccarat: bool) -> list[str]:
    """Return the names of the rules that a baccarat table has, or that a table of any other game has."""
    return [n for n, rule in RULES.items() if n in _OF_ANY_GAME or (rule.topic is Topic.OTHER_GAME) != is_baccarat]


@lru_cache(maxsize=512)
def _parse_rules(text: str) -> TableRules:
    """Equal rules share one object, so that their edges and exposure are worked out once."""
    return TableRules(**{name: RULES[name].load(value) for name, value in json.loads(text).items()})
