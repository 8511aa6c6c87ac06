"""How a detector is run over a month of evidence, and how its budget of false alarms sets its threshold.

A detector first sums up each table's day as evidence, which is stored. Each night it then tests every subject who has
new evidence, over several windows of days, for a result that fair play is very unlikely to produce.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from reports.alerts.stakes import Stakes
from reports.alerts.table_day import type_of
from reports.probability import SMALLEST_CHANCE

NIGHTS_A_MONTH = 30
LONGEST_WINDOW = 30

# One table's day: its `table`, and under each kind of alert the figures of each subject. It is stored as JSON.
Evidence = Mapping[str, Any]


class SubjectDay(NamedTuple):
    """One subject's figures from one table's day."""

    day: date
    table: str
    figures: Any


class FloorDay:
    """The evidence of every table for one gaming day."""

    def __init__(self, day: date, tables: Sequence[Evidence]) -> None:
        self.day, self.tables = day, tables
        self._by_subject: dict[str, dict[str, list[SubjectDay]]] = {}

    def by_subject(self, kind: str) -> dict[str, list[SubjectDay]]:
        """Return the figures that one kind of detector kept, by subject."""
        if kind not in self._by_subject:
            found = defaultdict(list)
            for evidence in self.tables:
                for subject, figures in evidence.get(kind, {}).items():
                    found[subject].append(SubjectDay(self.day, evidence["table"], figures))
            self._by_subject[kind] = dict(found)
        return self._by_subject[kind]

    sightings = by_subject


class History(NamedTuple):
    """The evidence of the longest window of days, ending with tonight. `stakes` reads the bets of a table's day."""

    days: Sequence[FloorDay]
    stakes: Callable[[str, date], Sequence[Stakes]]

    def of_tables(self, kind: str) -> Iterator[SubjectDay]:
        """Yield each day's figures about the tables themselves, which together cover the whole floor once."""
        for day in self.days:
            for evidence in day.tables:
                if figures := evidence.get(kind, {}).get(evidence["table"]):
                    yield SubjectDay(day.day, evidence["table"], figures)


class Case(NamedTuple):
    """What a test is given: one subject's figures over one window of days, and the chance that raises an alert."""

    subject: str
    window: Sequence[SubjectDay]
    # All the subject's figures in the history, whether or not they are in the window.
    month: Sequence[SubjectDay]
    threshold: float


class TestResult(NamedTuple):
    """The chance of a result at least this extreme under fair play, and the figures that the alert will quote."""

    chance: float
    facts: Mapping[str, Any]


# A test returns None where a cheap estimate shows that the chance is nowhere near the threshold.
Test = Callable[[Case], TestResult | None]


@dataclass(frozen=True)
class Detector:
    """One kind of alert. `prepare` takes the night's history, and returns the test to apply to each subject."""

    kind: str
    # The lengths in days of the periods that are tested, shortest first.
    windows: tuple[int, ...]
    # The false alarms a month that it may raise about tables, dealers, patrons or shoes.
    budget: Mapping[str, float]
    prepare: Callable[[History], Test]
    # The kind that does this one's job on keyed tables, or on rated ones. The two divide one budget for tables.
    shares_budget_with: str = ""

    def looks_a_month(self, tested: int) -> int:
        return tested * len(self.windows) * NIGHTS_A_MONTH

    def threshold(self, group: str, tested: int) -> float:
        return max(SMALLEST_CHANCE, self.budget[group] / self.looks_a_month(tested))


class Suspicion(NamedTuple):
    """A test result beyond its threshold, which becomes an alert. `tested` is how many such subjects were tested."""

    kind: str
    case: Case
    result: TestResult
    tested: int
    chance_in_a_month: float

    @property
    def first_day(self) -> date:
        return self.case.window[0].day


def group_of(subject: str) -> str:
    """Return the subject's type, which keys a detector's false-alarm budget. A visit counts as a patron."""
    return "patron" if type_of(subject) == "visit" else type_of(subject)


def examine(
    detector: Detector,
    history: History,
    last_alerts: Mapping[str, date],
    *,
    only: Collection[str] | None = None,
    tested_at_least: int = 0,
) -> list[Suspicion]:
    """Test every subject who has evidence tonight. Days up to a subject's last alert are not used again."""
    tonight = history.days[-1].day
    by_day = [day.by_subject(detector.kind) for day in history.days]
    subjects = [subject for subject in by_day[-1] if only is None or subject in only]
    if not subjects:
        return []
    group_sizes, test, found = Counter(map(group_of, by_day[-1])), detector.prepare(history), []
    group_sizes["table"] += sum(type_of(s) == "table" for s in history.days[-1].by_subject(detector.shares_budget_with))
    window_starts = [tonight - timedelta(days=days) for days in detector.windows]
    for subject in subjects:
        tested = max(tested_at_least, group_sizes[group_of(subject)])
        threshold = detector.threshold(group_of(subject), tested)
        month = [each for day in by_day if subject in day for each in day[subject]]
        used_up = last_alerts.get(subject, date.min)
        fresh = [each for each in month if each.day > used_up]
        sizes = {sum(each.day > start for each in fresh) for start in window_starts} - {0}
        cases = [Case(subject, fresh[-size:], month, threshold) for size in sorted(sizes, reverse=True)]
        beyond = [(case, result) for case in cases if (result := test(case)) and result.chance <= threshold]
        if beyond:
            case, result = min(beyond, key=lambda pair: pair[1].chance)
            result = result._replace(chance=max(SMALLEST_CHANCE, result.chance))
            in_a_month = min(1.0, result.chance * detector.looks_a_month(tested))
            found.append(Suspicion(detector.kind, case, result, tested, in_a_month))
    return found


def totals(days: Sequence[SubjectDay]) -> list[Any]:
    """Add up figures that are lists of numbers, column by column."""
    return [sum(column) for column in zip(*(each.figures for each in days), strict=True)]
