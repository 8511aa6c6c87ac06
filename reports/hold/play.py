"""The figures that come from the bets: handle, theoretical and actual win, and the variance of the win."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from casino.core.days import Days
from casino.core.db.queries import many_rows
from reports.hold.scope import Cell, Cut, RowKey, Scope, cell_fields
from reports.probability import Spread
from tables.baccarat import Exposure
from tables.models import Bet, Hand, Position, Rules, person_of

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
BET_FIELDS = ("hand_id", "wager", "stake_minor", "net_minor", "commission_minor")
_HANDS_AT_ONCE = 4000
_HAND_FIELDS = ("pk", "shoe__rules_id", "shoe__imported", "entry__occurred_at", *cell_fields("entry__"))


def numbered(names: Sequence[Hashable]) -> tuple[list[Any], Indices]:
    """Return the distinct names, and each name's index among them."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, names), np.intp, len(names))


def starts_of_runs(ascending: Indices) -> Indices:
    """Return the index at which each run of equal numbers starts."""
    return np.flatnonzero(np.diff(ascending, prepend=-1))


class Draws:
    """Bets under one set of rules, as arrays. `hands` numbers each bet's hand from 0, and must not be empty.

    One owner's bets on one hand are decided by the same cards, so together they are one random draw.
    """

    def __init__(self, exposure: Exposure, hands: Indices, wagers: Sequence[str], stakes: Sequence[int]) -> None:
        distinct, self._bets = numbered(list(zip(wagers, stakes, strict=True)))
        self._exposure, self._hands = exposure, hands
        self._house_wins = [exposure.house_wins([bet]) for bet in distinct]
        self.chances = np.array(exposure.chances, dtype=float)

    def scaled_means(self) -> NDArray[np.object_]:
        """Return the house's exact expected win on each bet, times the exposure's denominator."""
        return np.array(list(map(self._exposure.scaled_mean, self._house_wins)), dtype=object)[self._bets]

    def of(self, owners: Indices) -> tuple[Indices, Floats]:
        """Group the bets into draws, given each bet's owner.

        Return each draw's owner, ascending, and what the house wins on the draw in each way that a hand can end.
        """
        keys = owners * (self._hands.max() + 1) + self._hands
        order = np.argsort(keys, kind="stable")
        starts, house_wins = starts_of_runs(keys[order]), np.array(self._house_wins, dtype=float)
        return owners[order][starts], np.add.reduceat(house_wins[self._bets[order]], starts)

    def add_to(self, spread: Spread, owners: Indices, whose: int) -> None:
        """Add the draws of the owner numbered `whose` to a distribution."""
        owner, house_wins = self.of(owners)
        distinct, times = np.unique(house_wins[owner == whose], axis=0, return_counts=True)
        for amounts, how_often in zip(distinct.tolist(), times.tolist(), strict=True):
            spread.add(amounts, self.chances.tolist(), times=how_often)


@dataclass(slots=True)
class Play:
    """The sums of some bets. Amounts are in minor units, and wins are the house's."""

    hands: int = 0
    bets: int = 0
    handle: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    variance: float = 0.0
    third_cumulant: float = 0.0
    fourth_cumulant: float = 0.0
    # The luck of imported hands, which is no part of any counted win.
    imported_luck: float = 0.0
    # Theoretical win, as numerators by denominator: integers add up exactly, and far quicker than fractions.
    theo_parts: dict[int, int] = field(default_factory=dict)

    def add(self, other: "Play") -> None:
        for name in PLAY_SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for denominator, numerator in other.theo_parts.items():
            self.theo_parts[denominator] = self.theo_parts.get(denominator, 0) + numerator

    @property
    def theo_win(self) -> Fraction:
        return Fraction(sum(Fraction(total, denominator) for denominator, total in self.theo_parts.items()))

    @property
    def luck(self) -> Fraction:
        return self.actual_win - self.theo_win


PLAY_SUMS = tuple(name for name in Play.__dataclass_fields__ if name != "theo_parts")


class BetSums:
    """Adds up one or more bets under one set of rules, in any grouping. Each bet starts with `BET_FIELDS`."""

    def __init__(self, exposure: Exposure, bets: Sequence[Sequence[Any]]) -> None:
        self.columns = list(zip(*bets, strict=True))
        hands, wagers, stakes, nets, commissions = self.columns[: len(BET_FIELDS)]
        self._denominator = exposure.denominator
        self._draws = Draws(exposure, numbered(hands)[1], wagers, stakes)
        # As Python's own integers, which neither round nor overflow.
        self._amounts = np.array([stakes, nets, commissions, self._draws.scaled_means()], dtype=object).T

    def total(self) -> Play:
        return self.by([None] * len(self._amounts))[None]

    def by(self, owners: Sequence[Hashable]) -> dict[Any, Play]:
        """Return each owner's play, given each bet's owner. An owner's `hands` are those on which they have a bet."""
        names, numbers = numbered(owners)
        return {names[number]: play for number, play in self.by_number(numbers)}

    def by_number(self, owners: Indices) -> Iterator[tuple[int, Play]]:
        order = np.argsort(owners, kind="stable")
        starts = starts_of_runs(owners[order])
        amounts = np.add.reduceat(self._amounts[order], starts).tolist()
        bets = np.diff(starts, append=len(owners)).tolist()

        owner, house_wins = self._draws.of(owners)
        chances, first_draws = self._draws.chances, starts_of_runs(owner)
        swings = house_wins - (house_wins @ chances)[:, None]
        squares = swings * swings
        second, third, fourth = squares @ chances, squares * swings @ chances, squares * squares @ chances
        cumulants = np.add.reduceat(np.array([second, third, fourth - 3 * second * second]).T, first_draws).tolist()
        hands = np.diff(first_draws, append=len(owner)).tolist()
        for n, number in enumerate(owner[first_draws].tolist()):
            (handle, net, commission, theo), (variance, skew, excess) = amounts[n], cumulants[n]
            sums = hands[n], bets[n], handle, commission - net, commission
            yield number, Play(*sums, variance, skew, excess, theo_parts={self._denominator: theo})

    def add_to(self, spread: Spread) -> None:
        self._draws.add_to(spread, np.zeros(len(self._amounts), np.intp), 0)


def plays_by(bets: Iterable[Sequence[Any]], owner: Callable[[Any], Hashable]) -> defaultdict[Any, Play]:
    """Add up bets under any rules by their owner. Each bet is `BET_FIELDS`, then the id of its rules."""
    by_rules, plays = defaultdict(list), defaultdict[Any, Play](Play)
    for bet in bets:
        by_rules[bet[len(BET_FIELDS)]].append(bet)
    for rules in Rules.objects.filter(pk__among=by_rules).order_by("pk"):
        alike = by_rules[rules.pk]
        for name, play in BetSums(rules.table_rules.exposure, alike).by(list(map(owner, alike))).items():
            plays[name].add(play)
    return plays


class Batch(NamedTuple):
    """Hands under one set of rules, as `_HAND_FIELDS`, and their bets, as `BET_FIELDS` and then a position."""

    rules: Rules
    hands: list[Any]
    bets: list[Any]


def batches_in(scope: Scope) -> Iterator[Batch]:
    """Stream the hands that are not void, so that memory does not grow with the range."""
    hands = Hand.objects.filter(scope.entries("entry__"), void__hand=None)
    in_order = hands.order_by("entry__book_id", "entry__gaming_day", "entry__sequence")
    rows, rules = in_order.values_list(*_HAND_FIELDS).iterator(_HANDS_AT_ONCE), dict[int, Rules]()
    while some := list(islice(rows, _HANDS_AT_ONCE)):
        by_rules = defaultdict(list)
        for hand in some:
            by_rules[hand[1]].append(hand)
        rules |= Rules.objects.in_bulk(by_rules.keys() - rules.keys())
        for rules_id, alike in by_rules.items():
            bets = Bet.objects.filter(hand__among=[hand[0] for hand in alike])
            yield Batch(rules[rules_id], alike, many_rows(bets.values_list(*BET_FIELDS, "position_id")))


class PlayInScope:
    """Reads the bets once, and adds them to the rows of every cut that is asked for."""

    def __init__(self, scope: Scope, cuts: Collection[Cut]) -> None:
        self.rows: defaultdict[RowKey, Play] = defaultdict(Play)
        self.rules_ids: defaultdict[RowKey, set[int]] = defaultdict(set)
        self._cuts, self._days = set(cuts), Days()
        for batch in batches_in(scope):
            self._add(batch)

    def _hour(self, hand: Any) -> int:
        """Return a hand's hour of the gaming day, from 0. One that was corrected on a later day is in the last."""
        day = self._days.named(hand[5])
        return max(0, int((min(hand[3], day.ends_at) - day.starts_at).total_seconds() - 0.001) // 3600)

    def _add(self, batch: Batch) -> None:
        # A place is a cell, an hour and whether the shoe was imported. Every cut but bet and patron sums places.
        places, place_of_hand = numbered([(hand[4:], self._hour(hand), hand[2]) for hand in batch.hands])
        cells = [Cell._make(cell) for cell, _, _ in places]
        for cell in cells:
            self.rules_ids[cell.row(Cut.TABLE)].add(batch.rules.pk)

        plays: defaultdict[int, Play] = defaultdict(Play)
        if batch.bets:
            sums = BetSums(batch.rules.table_rules.exposure, batch.bets)
            place_of = dict(zip(map(itemgetter(0), batch.hands), place_of_hand.tolist(), strict=True))
            place_of_bet = np.array(list(map(place_of.__getitem__, sums.columns[0])))
            plays.update(sums.by_number(place_of_bet))
            table_days, table_day_of_place = numbered([cell[:2] for cell in cells])
            for cut in self._cuts & {Cut.BET, Cut.PATRON}:
                keys, key_of_bet = numbered(sums.columns[1] if cut is Cut.BET else _patrons(sums.columns[-1]))
                for number, play in sums.by_number(table_day_of_place[place_of_bet] * len(keys) + key_of_bet):
                    table_day, key = divmod(number, len(keys))
                    self.rows[Cell._make((*table_days[table_day], "", None)).row(cut, keys[key])].add(play)
        for place, hands in Counter(place_of_hand.tolist()).items():
            plays[place].hands = hands  # Those with no bets count too.
            _, hour, imported = places[place]
            plays[place].imported_luck = float(plays[place].luck) if imported else 0.0
            for cut in self._cuts - {Cut.BET, Cut.PATRON}:
                self.rows[cells[place].row(cut, hour if cut is Cut.HOUR else None)].add(plays[place])


def _patrons(positions: tuple[int, ...]) -> list[int | None]:
    """Return the main card of the patron in each of these positions."""
    patron_of = dict(Position.objects.filter(pk__among=set(positions)).values_list("pk", person_of()))
    return list(map(patron_of.__getitem__, positions))
