"""Trials of the alerts on rated tables: their false alarms, and how soon they catch a planted skim."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec.structs import replace
from numpy.random import Generator

from casino.simulation.hidden_bets import RatedDay
from casino.simulation.memory_floor import SHIFTS, UNIT_MINOR
from casino.simulation.plans import ChanceOf
from casino.simulation.styled_floor import Floor
from reports.alerts import rated_cash, rated_win
from reports.alerts.detection import LONGEST_WINDOW, Detector, FloorDay, History, examine
from reports.alerts.table_day import TableDay
from reports.hold.estimates import Estimate
from reports.hold.scope import RowKey

# An honest buy-in is recorded at twice its amount, and never corrected, with this chance.
CHANCE_OF_OVERSTATING = 0.005


class Skim(StrEnum):
    CASH_RECORDED = "cash from a box, dealers record buy-ins"
    CASH_ON_RATINGS = "cash from a box, only ratings record buy-ins"
    CHIPS = "chips from the tray"


# What is taken each day, in units.
SIZES = {
    Skim.CASH_RECORDED: (150, 40),
    Skim.CASH_ON_RATINGS: (10_000, 2000, 150),
    Skim.CHIPS: (100_000, 50_000, 20_000),
}

# For each way of recording buy-ins, how much more each of a day's boxes holds than its records say.
Cash = dict[Skim, list[int]]
# Gives the evidence of a table's day, after this much has been skimmed from it.
Gather = Callable[[RowKey, int], Mapping[str, Any]]


class SkimResult(NamedTuple):
    nights: int
    # By the kind of alert and the setting in which it ran.
    false_alarms: Counter[tuple[str, str]]
    # For each skim and size, the night on which each table was caught. None is a miss.
    catches: dict[tuple[Skim, int], list[int | None]]


def cash_beyond_records(rated: RatedDay, draws: Generator) -> Cash:
    """Put each visit's drop into the box of its shift, and record it with honest mistakes."""
    keyed, cash = rated.played.keyed, {skim: [0] * SHIFTS for skim in (Skim.CASH_RECORDED, Skim.CASH_ON_RATINGS)}
    for visit, rating in zip(keyed.visits, rated.ratings, strict=True):
        box, slip = visit.first * SHIFTS // len(keyed.dealt), draws.random()
        recorded = 2 if slip < CHANCE_OF_OVERSTATING else int(slip < 1 - ChanceOf.UNRECORDED_BUY_IN)
        cash[Skim.CASH_RECORDED][box] += visit.drop_minor * (1 - recorded)
        cash[Skim.CASH_ON_RATINGS][box] += visit.drop_minor * (1 - recorded * bool(rating))
    return cash


class _Nights:
    """An honest floor's evidence for one detector, on which a skim can be planted."""

    def __init__(self, detector: Detector, rows: list[RowKey], gather: Gather) -> None:
        self._detector, self._gather, self._rows = detector, gather, defaultdict[date, list[RowKey]](list)
        for row in rows:
            self._rows[row.day].append(row)
        self._honest = [FloorDay(day, [self._evidence(row, 0) for row in some]) for day, some in self._rows.items()]

    def _evidence(self, row: RowKey, skim_minor: int) -> dict[str, Any]:
        return {"table": _subject(row.table_id), self._detector.kind: self._gather(row, skim_minor)}

    def _accused(
        self, days: list[FloorDay], last_alerts: Mapping[str, date], only: set[str] | None = None
    ) -> list[str]:
        history = History(days[-LONGEST_WINDOW:], lambda *_: ())
        return [found.case.subject for found in examine(self._detector, history, last_alerts, only=only)]

    def false_alarms(self) -> int:
        alarms, last_alerts = 0, dict[str, date]()
        for number, night in enumerate(self._honest, 1):
            accused = self._accused(self._honest[:number], last_alerts)
            last_alerts |= dict.fromkeys(accused, night.day)
            alarms += len(accused)
        return alarms

    def caught_after(self, table_id: int, skim_minor: int) -> int | None:
        """Skim one table on each day of the last month, and return the nights until an alert names it."""
        days = self._honest[:-LONGEST_WINDOW]
        for number, night in enumerate(self._honest[-LONGEST_WINDOW:], 1):
            tables = list(night.tables)
            tables[table_id] = self._evidence(self._rows[night.day][table_id], skim_minor)
            days.append(FloorDay(night.day, tables))
            if self._accused(days, {}, {_subject(table_id)}):
                return number
        return None


def _subject(table_id: int) -> str:
    return f"table {table_id}"


def _of_wins(game: str, estimates: Mapping[RowKey, Estimate]) -> _Nights:
    def gather(row: RowKey, skim_minor: int) -> Mapping[str, Any]:
        skimmed = replace(estimates[row], compared_win=estimates[row].compared_win - skim_minor)
        return rated_win.evidence(_subject(row.table_id), game, skimmed)

    return _Nights(rated_win.DETECTOR, list(estimates), gather)


def _of_boxes(cash: Mapping[RowKey, Cash], skim: Skim) -> _Nights:
    def gather(row: RowKey, skim_minor: int) -> Mapping[str, Any]:
        first, *others = cash[row][skim]
        over_shorts = [min(0, amount) for amount in (first - skim_minor, *others)]
        return rated_cash.evidence(TableDay(_subject(row.table_id), rated_over_shorts=over_shorts))

    return _Nights(rated_cash.DETECTOR, list(cash), gather)


def try_skims(
    floor: Floor, estimates: Mapping[bool, Mapping[RowKey, Estimate]], cash: Mapping[RowKey, Cash]
) -> SkimResult:
    """Count a floor's false alarms, and plant its skims. `estimates` are keyed by whether they were calibrated."""
    wins = {calibrated: _of_wins(floor.game, found) for calibrated, found in estimates.items()}
    nights = {skim: _of_boxes(cash, skim) for skim in (Skim.CASH_RECORDED, Skim.CASH_ON_RATINGS)}
    alarms = Counter[tuple[str, str]]()
    for calibrated, each in wins.items():
        alarms[rated_win.DETECTOR.kind, "calibrated" if calibrated else "defaults"] = each.false_alarms()
    for skim, each in nights.items():
        alarms[rated_cash.DETECTOR.kind, skim.partition(", ")[2]] = each.false_alarms()
    nights[Skim.CHIPS], tables = wins[max(wins)], sorted({row.table_id for row in cash})
    catches = {
        (skim, size): [nights[skim].caught_after(table_id, size * UNIT_MINOR) for table_id in tables]
        for skim, sizes in SIZES.items()
        for size in (sizes if floor.plants_skims else ())
    }
    return SkimResult(len({row.day for row in cash}), alarms, catches)
