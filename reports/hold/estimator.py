"""Choosing the calibration, and the basis for unrated drop, with which a row of rated play is estimated."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date

from django.utils.functional import cached_property

from casino.core.days import ONE_DAY
from reports.calibration.adopted import Adoption, in_force
from reports.hold.estimates import Estimate, RatedSums, estimate, is_a_basis
from reports.hold.scope import RowKey, Scope

_BASIS_DAYS = 30

# Yields the rated play of each table's day on the whole floor, from one day to another.
ReadFloor = Callable[[date, date], Iterable[tuple[RowKey, RatedSums]]]
_ByGameAndDay = dict[tuple[str | None, date], RatedSums]


class Estimator:
    """Estimates rows of rated play. A row's estimate is the same in every report, whatever else is in scope.

    Unrated drop is taken to play like that game's ratings on the same day, on the whole floor. If the day has none
    with any drop, those of the 30 days before it are used.
    """

    def __init__(
        self, scope: Scope, games: Mapping[int, str | None], read_floor: ReadFloor, adoptions: Sequence[Adoption]
    ) -> None:
        self._scope, self._games, self._read_floor, self._adoptions = scope, games, read_floor, adoptions

    def estimate(self, row: RowKey, sums: RatedSums) -> Estimate:
        game = self._games[row.table_id]
        basis = self._basis(game, row.day) if sums.unrated_drop else None
        return estimate(sums, basis, in_force(self._adoptions, game, row.day))

    def _basis(self, game: str | None, day: date) -> RatedSums | None:
        basis = self._in_scope.get((game, day), RatedSums())
        if not is_a_basis(basis):
            basis = RatedSums()
            for earlier in (day - n * ONE_DAY for n in range(1, _BASIS_DAYS + 1)):
                by_day = self._in_scope if earlier in self._scope else self._before_scope
                basis.add(by_day.get((game, earlier), RatedSums()))
        return basis if is_a_basis(basis) else None

    @cached_property
    def _in_scope(self) -> _ByGameAndDay:
        return self._by_game(self._scope.first, self._scope.last)

    @cached_property
    def _before_scope(self) -> _ByGameAndDay:
        return self._by_game(self._scope.first - _BASIS_DAYS * ONE_DAY, self._scope.first - ONE_DAY)

    def _by_game(self, first: date, last: date) -> _ByGameAndDay:
        found = defaultdict[tuple[str | None, date], RatedSums](RatedSums)
        for row, sums in self._read_floor(first, last):
            if not sums.unknown_wins:
                found[self._games[row.table_id], row.day].add(sums)
        return dict(found)
