"""Figures of play, from the bets: handle, theoretical and actual win, and the spread of luck."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Count

from reports.hold.scope import By, Cell, Key, Scope, cell_fields
from tables.baccarat import Exposure
from tables.models import Bet, Hand, Rules

_BET_FIELDS = ("hand_id", "wager", "stake_minor", "net_minor", "commission_minor", "position__patron_id")
_SPLITS = {By.BET: itemgetter(1), By.PATRON: itemgetter(5)}


@dataclass
class Play:
    hands: int = 0
    bets: int = 0
    handle_minor: int = 0
    actual_win_minor: int = 0
    commission_assessed_minor: int = 0
    # Numerators by denominator: integers add up exactly, and far quicker than fractions.
    _means: Counter[int] = field(default_factory=Counter)
    _variances: Counter[int] = field(default_factory=Counter)

    def add_bets(self, exposure: Exposure, bets: Sequence[Sequence[Any]]) -> None:
        """Add bets that rode on one hand."""
        _, wagers, stakes, nets, commissions, *_ = zip(*bets, strict=True)
        mean, variance = exposure.scaled_moments(zip(wagers, stakes, strict=True))
        self.bets += len(bets)
        self.handle_minor += sum(stakes)
        self.commission_assessed_minor += sum(commissions)
        self.actual_win_minor += sum(commissions) - sum(nets)
        self._means[exposure.denominator] += mean
        self._variances[exposure.denominator] += variance

    def add(self, other: "Play") -> None:
        self.hands += other.hands
        self.bets += other.bets
        self.handle_minor += other.handle_minor
        self.actual_win_minor += other.actual_win_minor
        self.commission_assessed_minor += other.commission_assessed_minor
        self._means.update(other._means)
        self._variances.update(other._variances)

    @property
    def theo_win(self) -> Fraction:
        return Fraction(sum(Fraction(total, denominator) for denominator, total in self._means.items()))

    @property
    def variance(self) -> Fraction:
        return Fraction(sum(Fraction(total, denominator**2) for denominator, total in self._variances.items()))


class PlayInScope:
    """One pass over the bets, kept by cell, and by wager or patron where a grouping asks for that."""

    def __init__(self, scope: Scope, groupings: Collection[By]) -> None:
        self._cells: defaultdict[Cell, Play] = defaultdict(Play)
        self._splits = {by: defaultdict[Key, Play](Play) for by in groupings if by in _SPLITS}
        self.imported_cells: set[Cell] = set()
        self.rules: dict[int, Rules] = {}
        self._count_hands(scope)
        self._add_bets(scope)

    def _count_hands(self, scope: Scope) -> None:
        hands = Hand.objects.filter(scope.entries("entry__"), void=None)
        counts = hands.values_list(*cell_fields("entry__"), "shoe__imported", "shoe__rules_id").annotate(n=Count("*"))
        rules_ids = set()
        for *place, imported, rules_id, how_many in counts:
            self._cells[Cell._make(place)].hands += how_many
            rules_ids.add(rules_id)
            if imported:
                self.imported_cells.add(Cell._make(place))
        self.rules = Rules.objects.in_bulk(rules_ids)

    def _add_bets(self, scope: Scope) -> None:
        bets = Bet.objects.filter(scope.entries("hand__entry__"), hand__void=None).order_by("hand_id")
        rows = bets.values_list(*_BET_FIELDS, "hand__shoe__rules_id", *cell_fields("hand__entry__"))
        for _, grouped in groupby(rows.iterator(5000), key=itemgetter(0)):
            on_hand = list(grouped)
            rules_id, *place = on_hand[0][len(_BET_FIELDS) :]
            exposure = self.rules[rules_id].terms.exposure
            self._cells[Cell._make(place)].add_bets(exposure, on_hand)
            for by, plays in self._splits.items():
                parts = defaultdict(list)
                for bet in on_hand:
                    parts[_SPLITS[by](bet)].append(bet)
                for key, part in parts.items():
                    plays[key].hands += 1
                    plays[key].add_bets(exposure, part)

    def rows(self, by: By | None) -> dict[Key, Play]:
        if by in self._splits:
            return dict(self._splits[by])
        rows: defaultdict[Key, Play] = defaultdict(Play)
        for cell, play in self._cells.items():
            rows[cell.key(by)].add(play)
        return dict(rows)
