"""One night's testing, and the budget of false alarms that sets every threshold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from reports.alerts.records import about
from reports.alerts.stakes import Stakes
from reports.probability import SMALLEST_CHANCE

NIGHTS_A_MONTH = 30
LONGEST_WINDOW = 30

# One table's day: its `table`, and under each kind of alert the figures of each subject. It is stored as JSON.
Evidence = Mapping[str, Any]


class Sighting(NamedTuple):
    """One subject's figures from one table's day."""

    day: date
    table: str
    figures: Any


class FloorDay:
    def __init__(self, day: date, tables: Sequence[Evidence]) -> None:
        self.day, self.tables = day, tables
        self._sightings: dict[str, dict[str, list[Sighting]]] = {}

    def sightings(self, kind: str) -> dict[str, list[Sighting]]:
        if kind not in self._sightings:
            found = defaultdict(list)
            for evidence in self.tables:
                for subject, figures in evidence.get(kind, {}).items():
                    found[subject].append(Sighting(self.day, evidence["table"], figures))
            self._sightings[kind] = dict(found)
        return self._sightings[kind]


class History(NamedTuple):
    """The days of the longest window, ending with tonight. `stakes` fetches a table-day's real bets."""

    days: Sequence[FloorDay]
    stakes: Callable[[str, date], Sequence[Stakes]]

    def of_tables(self, kind: str) -> Iterator[Sighting]:
        for day in self.days:
            for evidence in day.tables:
                if figures := evidence.get(kind, {}).get(evidence["table"]):
                    yield Sighting(day.day, evidence["table"], figures)


class Case(NamedTuple):
    """One subject over one window."""

    subject: str
    window: Sequence[Sighting]
    # All that the history holds of them.
    month: Sequence[Sighting]
    threshold: float


class Result(NamedTuple):
    """The chance of so much or more under fair play, and the figures that the alert will quote."""

    chance: float
    facts: Mapping[str, Any]


# It gives no result where a cheap screen shows that the chance is nowhere near the threshold.
Test = Callable[[Case], Result | None]


@dataclass(frozen=True)
class Detector:
    kind: str
    # In days, shortest first.
    windows: tuple[int, ...]
    # The false alarms a month that it may raise about tables, dealers, patrons or shoes.
    budget: Mapping[str, float]
    prepare: Callable[[History], Test]

    def looks_a_month(self, tested: int) -> int:
        return tested * len(self.windows) * NIGHTS_A_MONTH

    def threshold(self, group: str, tested: int) -> float:
        return max(SMALLEST_CHANCE, self.budget[group] / self.looks_a_month(tested))


class Suspicion(NamedTuple):
    kind: str
    case: Case
    result: Result
    tested: int
    chance_in_a_month: float

    @property
    def first_day(self) -> date:
        return self.case.window[0].day


def group_of(subject: str) -> str:
    return "patron" if about(subject) == "visit" else about(subject)


def examine(
    detector: Detector,
    history: History,
    last_alerts: Mapping[str, date],
    *,
    only: Collection[str] | None = None,
    tested_at_least: int = 0,
) -> list[Suspicion]:
    """Test everyone of whom tonight brought evidence. Days up to a subject's last alert are not used again."""
    tonight = history.days[-1].day
    by_day = [day.sightings(detector.kind) for day in history.days]
    subjects = [subject for subject in by_day[-1] if only is None or subject in only]
    if not subjects:
        return []
    group_sizes, test, found = Counter(map(group_of, by_day[-1])), detector.prepare(history), []
    window_starts = [tonight - timedelta(days=days) for days in detector.windows]
    for subject in subjects:
        tested = max(tested_at_least, group_sizes[group_of(subject)])
        threshold = detector.threshold(group_of(subject), tested)
        month = [sighting for day in by_day if subject in day for sighting in day[subject]]
        used_up = last_alerts.get(subject, date.min)
        fresh = [sighting for sighting in month if sighting.day > used_up]
        sizes = {sum(sighting.day > start for sighting in fresh) for start in window_starts} - {0}
        cases = [Case(subject, fresh[-size:], month, threshold) for size in sorted(sizes, reverse=True)]
        beyond = [(case, result) for case in cases if (result := test(case)) and result.chance <= threshold]
        if beyond:
            case, result = min(beyond, key=lambda pair: pair[1].chance)
            result = result._replace(chance=max(SMALLEST_CHANCE, result.chance))
            in_a_month = min(1.0, result.chance * detector.looks_a_month(tested))
            found.append(Suspicion(detector.kind, case, result, tested, in_a_month))
    return found


def totals(sightings: Sequence[Sighting]) -> list[Any]:
    """For figures that are a list of sums."""
    return [sum(column) for column in zip(*(sighting.figures for sighting in sightings), strict=True)]
