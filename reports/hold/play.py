"""Figures of play, from the bets: handle, theoretical and actual win, and the spread of luck."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from casino.core.days import Days
from casino.core.queries import among
from reports.hold.scope import Cell, Cut, Row, Scope, cell_fields
from tables.baccarat import Exposure
from tables.models import Bet, Hand, Rules

_HANDS_AT_ONCE = 500
_BET_FIELDS = ("hand_id", "wager", "stake_minor", "net_minor", "commission_minor", "position__patron_id")
_SPLITS = {Cut.BET: itemgetter(1), Cut.PATRON: itemgetter(5)}
wager_and_stake = itemgetter(1, 2)


@lru_cache(maxsize=512)
def float_chances(exposure: Exposure) -> tuple[float, ...]:
    return tuple(map(float, exposure.chances))


@lru_cache(maxsize=20_000)
def _moments(exposure: Exposure, bets: tuple[tuple[str, int], ...]) -> tuple[int, float, float, float]:
    """The exact mean times the exposure's denominator, and the next three cumulants."""
    wins = exposure.house_wins(bets)
    scaled_mean = exposure.scaled_mean(wins)
    mean, second, third, fourth = scaled_mean / exposure.denominator, 0.0, 0.0, 0.0
    for win, chance in zip(wins, float_chances(exposure), strict=True):
        swing = win - mean
        weighted = chance * swing * swing
        second, third, fourth = second + weighted, third + weighted * swing, fourth + weighted * swing * swing
    return scaled_mean, second, third, fourth - 3 * second * second


@dataclass(slots=True)
class Play:
    hands: int = 0
    bets: int = 0
    handle: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    variance: float = 0.0
    third_cumulant: float = 0.0
    fourth_cumulant: float = 0.0
    # Theoretical win, as numerators by denominator: integers add up exactly, and far quicker than fractions.
    theo_parts: dict[int, int] = field(default_factory=dict)

    def add_hand(self, exposure: Exposure, bets: Sequence[Sequence[Any]]) -> None:
        """Add a hand, with bets that start as (hand, wager, stake, net, commission)."""
        self.hands += 1
        if not bets:
            return
        mean, variance, third, fourth = _moments(exposure, tuple(map(wager_and_stake, bets)))
        self.bets += len(bets)
        for bet in bets:
            self.handle += bet[2]
            self.actual_win += bet[4] - bet[3]
            self.commission_assessed += bet[4]
        self.variance += variance
        self.third_cumulant += third
        self.fourth_cumulant += fourth
        self.theo_parts[exposure.denominator] = self.theo_parts.get(exposure.denominator, 0) + mean

    def add(self, other: "Play") -> None:
        for name in PLAY_SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for denominator, numerator in other.theo_parts.items():
            self.theo_parts[denominator] = self.theo_parts.get(denominator, 0) + numerator

    @property
    def theo_win(self) -> Fraction:
        return Fraction(sum(Fraction(total, denominator) for denominator, total in self.theo_parts.items()))


PLAY_SUMS = tuple(name for name in Play.__dataclass_fields__ if name != "theo_parts")


class PlayedHand(NamedTuple):
    cell: Cell
    imported: bool
    dealt_at: datetime
    rules: Rules
    bets: list[tuple[Any, ...]]


def hands_in(scope: Scope) -> Iterator[PlayedHand]:
    """Every hand that stands, in recording order and in flat memory."""
    hands = Hand.objects.filter(scope.entries("entry__"), void=None).order_by("pk")
    fields = ("pk", "shoe__rules_id", "shoe__imported", "entry__occurred_at", *cell_fields("entry__"))
    rows, rules = hands.values_list(*fields).iterator(5000), dict[int, Rules]()
    while batch := list(islice(rows, _HANDS_AT_ONCE)):
        rules |= Rules.objects.in_bulk({row[1] for row in batch} - rules.keys())
        bets = defaultdict(list)
        for bet in (
            Bet.objects.filter(hand__in=among([row[0] for row in batch])).order_by("id").values_list(*_BET_FIELDS)
        ):
            bets[bet[0]].append(bet)
        for hand_id, rules_id, imported, dealt_at, *place in batch:
            yield PlayedHand(Cell._make(place), imported, dealt_at, rules[rules_id], bets[hand_id])


class PlayInScope:
    """One pass over the bets, for all the cuts given."""

    def __init__(self, scope: Scope, cuts: Collection[Cut]) -> None:
        self.rows: defaultdict[Row, Play] = defaultdict(Play)
        self.imported_cells: set[Cell] = set()
        self.rules_ids: defaultdict[Row, set[int]] = defaultdict(set)
        splits = [(cut, key_of) for cut, key_of in _SPLITS.items() if cut in cuts]
        hours: defaultdict[tuple[Cell, int], Play] = defaultdict(Play)
        parts: defaultdict[tuple[Cut, Cell, object], Play] = defaultdict(Play)
        days, dealt = Days(), set()
        for cell, imported, dealt_at, rules, bets in hands_in(scope):
            day, exposure = days.named(cell.day), rules.terms.exposure
            # A hand that was corrected on a later day goes into its own day's last hour.
            hour = max(0, int((min(dealt_at, day.ends_at) - day.starts_at).total_seconds() - 0.001) // 3600)
            hours[cell, hour].add_hand(exposure, bets)
            dealt.add((cell, imported, rules.pk))
            for cut, key_of in splits:
                by_key = defaultdict(list)
                for bet in bets:
                    by_key[key_of(bet)].append(bet)
                for key, part in by_key.items():
                    parts[cut, cell, key].add_hand(exposure, part)

        for (cell, hour), play in hours.items():
            for cut in set(cuts) - _SPLITS.keys():
                self.rows[cell.row(cut, hour if cut is Cut.HOUR else None)].add(play)
        for (cut, cell, key), play in parts.items():
            self.rows[cell.row(cut, key)].add(play)
        for cell, imported, rules_id in dealt:
            self.rules_ids[cell.row(Cut.TABLE)].add(rules_id)
            self.imported_cells |= {cell} if imported else set()
