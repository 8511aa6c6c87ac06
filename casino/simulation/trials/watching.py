"""An honest floor's nights: its evidence, and the false alarms that the detectors raise on it."""

from collections import Counter, defaultdict, deque
from datetime import date
from typing import NamedTuple

from casino.simulation.trials.coverage import Coverage
from reports.alerts import luck
from reports.alerts.detectors import DETECTORS, evidence_of
from reports.alerts.examining import LONGEST_WINDOW, FloorDay, History, examine, group_of
from reports.alerts.records import TableDay
from reports.alerts.stakes import Stakes, stakes_of


class Night(NamedTuple):
    """What a fault needs of the floor on which it is planted."""

    evidence: FloorDay
    # Each table's boxes and IOUs, without its shoes.
    counts: list[TableDay]

    def patrons_tested(self, kind: str) -> int:
        return sum(group_of(subject) == "patron" for subject in self.evidence.sightings(kind))


class Watch:
    def __init__(self) -> None:
        # A month for faults to be planted in, and the honest one before it.
        self.nights: deque[Night] = deque(maxlen=2 * LONGEST_WINDOW)
        self.false_alarms: Counter[str] = Counter(dict.fromkeys((detector.kind for detector in DETECTORS), 0))
        self.coverage = Coverage()
        self._stakes: dict[date, dict[str, list[Stakes]]] = {}
        self._last_alerts: defaultdict[str, dict[str, date]] = defaultdict(dict)

    def add_night(self, day: date, tables: list[TableDay]) -> None:
        stakes = {table.table: stakes_of(table) for table in tables}
        evidence = [evidence_of(table, stakes[table.table]) for table in tables]
        for each in evidence:
            self.coverage.add(*each[luck.DETECTOR.kind][each["table"]][1:])
        self.nights.append(Night(FloorDay(day, evidence), [t._replace(shoes=(), earlier_shoes=()) for t in tables]))
        days = [night.evidence for night in self.nights][-LONGEST_WINDOW:]
        self._stakes = {past: kept for past, kept in self._stakes.items() if past >= days[0].day} | {day: stakes}
        history = History(days, lambda table, played_on: self._stakes[played_on][table])
        for detector in DETECTORS:
            for suspicion in examine(detector, history, self._last_alerts[detector.kind]):
                self._last_alerts[detector.kind][suspicion.case.subject] = day
                self.false_alarms[detector.kind] += 1
