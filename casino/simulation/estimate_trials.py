"""Trials of the estimates of rated play, which hide the bets of full play and compare with the exact figures."""

import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from casino.simulation import skim_trials
from casino.simulation.floor_styles import HELD_OUT, TUNING, Style
from casino.simulation.hidden_bets import misjudged, rate
from casino.simulation.memory_floor import FIRST_DAY
from casino.simulation.styled_floor import Floor
from reports.calibration.adopted import Adoption
from reports.calibration.measuring import measure
from reports.calibration.values import Calibration
from reports.hold.estimates import Estimate, RatedSums
from reports.hold.estimator import Estimator
from reports.hold.scope import Cut, RowKey, Scope
from reports.probability import BAND
from tables.models import BACCARAT

TABLES, DAYS = 30, 60
KEYED_TABLES, KEYED_DAYS, SPOT_CHECKS = 6, 30, 120
KINDS = {True: "cards known", False: "counts only"}

TUNING_FLOORS = [Floor(style) for style in TUNING]
HELD_OUT_FLOORS = [
    *(Floor(style) for style in HELD_OUT),
    # The alerts on keyed tables are measured on this floor too.
    Floor(Style("the simulator's own"), is_the_simulators=True, plants_skims=True),
    Floor(Style("roulette", hands_a_day=600, seconds_a_hand=60, seconds_a_patron=6), "roulette"),
]


class Accuracy(NamedTuple):
    """How the estimates of some table-days compare with their exact figures."""

    table_days: int
    # Estimated theoretical win, less the exact total, as a share of it.
    theo_error: float
    in_band: float


class FloorResult(NamedTuple):
    floor: Floor
    # The share of the exact drop that was not rated.
    unrated_share: float
    # By whether the cards were known, and whether the estimates were calibrated.
    accuracy: dict[tuple[bool, bool], Accuracy]
    skims: skim_trials.SkimResult


def _days(how_many: int) -> list[date]:
    return [FIRST_DAY + timedelta(days=number) for number in range(how_many)]


def calibrated_on(floor: Floor, seed: int, days: int) -> Calibration:
    """Measure a calibration on keyed tables of this floor, whose play is separate from that of the rated ones."""
    draws = np.random.default_rng([seed, 1])
    errors = [misjudged(floor.style.supervision, draws) - 1 for _ in range(SPOT_CHECKS)]
    keyed = (table.keyed for tables in floor.play(2 * seed + 1, KEYED_TABLES, _days(days)) for table in tables)
    return Calibration(**measure(keyed, errors).values)


def _estimated(game: str, rows: dict[RowKey, RatedSums], calibration: Calibration | None) -> dict[RowKey, Estimate]:
    scope, games = Scope(FIRST_DAY, max(row.day for row in rows)), {row.table_id: game for row in rows}
    adoptions = [Adoption(FIRST_DAY, calibration)] if calibration else []
    estimator = Estimator(
        scope, games, lambda first, last: [r for r in rows.items() if first <= r[0].day <= last], adoptions
    )
    return {row: estimator.estimate(row, sums) for row, sums in rows.items()}


def _accuracy(estimates: Sequence[Estimate], exact_theo_win: float) -> Accuracy:
    in_band = sum(abs(each.luck) <= BAND * math.sqrt(each.variance) for each in estimates)
    theo_win = sum(float(each.theo_win) for each in estimates)
    return Accuracy(len(estimates), theo_win / exact_theo_win - 1, in_band / len(estimates))


def try_floor(
    floor: Floor,
    *,
    seed: int,
    tables: int = TABLES,
    days: int = DAYS,
    keyed_days: int = KEYED_DAYS,
    after_each_day: Callable[[], object] = lambda: None,
) -> FloorResult:
    """Rate a floor's play and estimate it, with and without a calibration. Then run the alerts over it."""
    draws, exact_theo_win, cash = np.random.default_rng([seed, 2]), 0.0, {}
    rows: dict[bool, dict[RowKey, RatedSums]] = {known: {} for known in KINDS}
    for day, played in zip(_days(days), floor.play(2 * seed, tables, _days(days)), strict=True):
        for table_id, table in enumerate(played):
            row, rated = RowKey(Cut.TABLE, table_id, day), rate(table, floor.style.supervision, draws)
            exact_theo_win += table.theo_win
            cash[row] = skim_trials.cash_beyond_records(rated, draws)
            for known in KINDS:
                rows[known][row] = rated.sums(cards_known=known)
        after_each_day()
    calibrations = [None, calibrated_on(floor, seed, keyed_days)] if floor.game == BACCARAT else [None]
    estimates = {
        (known, calibration is not None): _estimated(floor.game, rows[known], calibration)
        for calibration in calibrations
        for known in (KINDS if floor.game == BACCARAT else [False])
    }
    unrated, rated_drop = (
        sum(getattr(s, name) for s in rows[False].values()) for name in ("unrated_drop", "rated_drop")
    )
    counts_only = {calibrated: found for (known, calibrated), found in estimates.items() if not known}
    return FloorResult(
        floor,
        unrated / (unrated + rated_drop),
        {key: _accuracy(list(found.values()), exact_theo_win) for key, found in estimates.items()},
        skim_trials.try_skims(floor, counts_only, cash),
    )
