"""Trials of the alerts on months of play in memory: planted faults caught, false alarms, and the 95% band of luck."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from casino.simulation.faults import COUNTED_SHOES_A_DAY, SIZES, Fault
from casino.simulation.memory_floor import (
    FIRST_DAY,
    HANDS_A_DAY,
    SHIFTS,
    TABLES,
    UNIT_MINOR,
    DealtHand,
    DealtShoe,
    MemoryFloor,
)
from casino.simulation.patrons import Cheat, Dice, DragonCounter, FirstCardCheat
from casino.simulation.plans import DRAGON_TABLE, plan_for
from casino.simulation.shoe import ShuffledShoe
from reports.alerts import card_runs, commission, first_card, luck, shortages, side_bets
from reports.alerts.detection import LONGEST_WINDOW, NIGHTS_A_MONTH, Detector, FloorDay, History, examine, group_of
from reports.alerts.detectors import DETECTORS, evidence_of
from reports.alerts.services import SHOES_A_DAY
from reports.alerts.stakes import Stakes, stakes_of
from reports.alerts.table_day import BoxRecord, HandRecord, ShoeRecord, TableDay
from reports.hold.play import BetSums
from reports.probability import BAND
from tables.baccarat import burn_count

TRIALS_A_MONTH = 6
BOLD_DAYS_A_MONTH = 120
_SMALLER_SIZES = {
    Fault.OVERPAYING_DEALER: (100, 50),
    Fault.SKIMMED_DROP: (75, 40),
    Fault.FORGIVEN_COMMISSION: (3, 2),
    Fault.FIRST_CARD: (30, 15),
    Fault.DRAGON_COUNTER: (20, 10),
    Fault.UNSHUFFLED_CARDS: (13, 7),
}
FAULTS = [(fault, size) for fault, smaller in _SMALLER_SIZES.items() for size in (SIZES[fault].usual, *smaller)]
# Cheats and bold bettors play shoes of their own, under these rules.
_RULES = plan_for(DRAGON_TABLE, UNIT_MINOR).table_rules
_CHEAT = "patron -1"
_SHOES_ON_A_QUIET_DAY = 4

# A detector's function that reduces a table's day to the figures that it tests.
GatherEvidence = Callable[[TableDay], dict[str, Any]]


@dataclass
class BandCoverage:
    """A count of honest table-days, and of those whose luck stayed inside the report's 95% band."""

    days: int = 0
    in_band: int = 0
    # The days to which the real distribution gives a chance of 1 in 20 or more. None if that was not worked out.
    ordinary: int | None = None

    def add(self, actual: float, theo: float, variance: float) -> None:
        self.days += 1
        self.in_band += abs(actual - theo) <= BAND * math.sqrt(variance)


class Night(NamedTuple):
    """One night of the honest floor, kept so that faults can be planted on it."""

    evidence: FloorDay
    counts: list[TableDay]  # Each table's boxes and IOUs, without its shoes.


class HonestNights:
    """Puts each night of an honest floor through the detectors, and counts the false alarms."""

    def __init__(self) -> None:
        # A trial needs a month to plant its fault in, and the honest month before it.
        self.recent: deque[Night] = deque(maxlen=2 * LONGEST_WINDOW)
        self.false_alarms: Counter[str] = Counter()
        self.coverage = BandCoverage()
        self._stakes: dict[date, dict[str, list[Stakes]]] = {}
        self._last_alerts: defaultdict[str, dict[str, date]] = defaultdict(dict)

    def add(self, day: date, tables: list[TableDay]) -> None:
        stakes = {table.table: stakes_of(table) for table in tables}
        evidence = [evidence_of(table, stakes[table.table]) for table in tables]
        for each in evidence:
            self.coverage.add(*each[luck.DETECTOR.kind][each["table"]][1:])
        self.recent.append(Night(FloorDay(day, evidence), [t._replace(shoes=(), earlier_shoes=()) for t in tables]))
        days = [night.evidence for night in self.recent][-LONGEST_WINDOW:]
        self._stakes = {past: kept for past, kept in self._stakes.items() if past >= days[0].day} | {day: stakes}
        history = History(days, lambda table, played_on: self._stakes[played_on][table])
        for detector in DETECTORS:
            for suspicion in examine(detector, history, self._last_alerts[detector.kind]):
                self._last_alerts[detector.kind][suspicion.case.subject] = day
                self.false_alarms[detector.kind] += 1


def _accuses(detector: Detector, days: Sequence[FloorDay], subject: str, tested: int = 0) -> bool:
    """Say whether the last day raises an alert about the subject, counting at least `tested` subjects as tested."""
    history = History(days[-LONGEST_WINDOW:], lambda *_: ())
    return bool(examine(detector, history, {}, only={subject}, tested_at_least=tested))


def _short_by(box: BoxRecord, units: int) -> BoxRecord:
    return box._replace(over_short_minor=box.over_short_minor - units * UNIT_MINOR)


def _shuffled_shoes(draws: Generator) -> Iterator[DealtShoe]:
    while True:
        yield DealtShoe.shuffled(_RULES, draws)


class Trial:
    """Plants one fault at a time on the last month of `nights`. The number `culprit` picks the dealer and table."""

    def __init__(self, nights: Sequence[Night], culprit: int, random: Random) -> None:
        self._before, self._month = nights[:-LONGEST_WINDOW], nights[-LONGEST_WINDOW:]
        tables = len(nights[0].counts)
        self._table, self._dealer = f"table {culprit % tables}", f"dealer {culprit % (SHIFTS * tables)}"
        self._random, self._shoes = random, _shuffled_shoes(np.random.default_rng(random.getrandbits(128)))
        self._shoes_a_day = SHOES_A_DAY * tables

    def caught_after(self, fault: Fault, size: int) -> int | None:
        """Return the nights until an alert names the culprit, or the hands for unshuffled cards. None is a miss."""
        return {
            Fault.OVERPAYING_DEALER: self._overpay,
            Fault.SKIMMED_DROP: self._skim,
            Fault.FORGIVEN_COMMISSION: self._forgive,
            Fault.FIRST_CARD: self._know_first_card,
            Fault.DRAGON_COUNTER: self._count_dragons,
            Fault.UNSHUFFLED_CARDS: self._leave_unshuffled,
        }[fault](size)

    def _catch_staff(
        self, detector: Detector, gather: GatherEvidence, subject: str, tamper: Callable[[TableDay], TableDay]
    ) -> int | None:
        """Tamper with each table-day that the dealer or table had a part in, until an alert names them."""
        days = [night.evidence for night in self._before]
        for number, night in enumerate(self._month, 1):
            tables = [
                {"table": counts.table, detector.kind: gather(tamper(counts))}
                if subject in (counts.table, *(dealer for box in counts.boxes for dealer in box.hands_by_dealer))
                else honest
                for counts, honest in zip(night.counts, night.evidence.tables, strict=True)
            ]
            days.append(FloorDay(night.evidence.day, tables))
            if _accuses(detector, days, subject):
                return number
        return None

    def _overpay(self, size: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            boxes = [_short_by(box, size) if self._dealer in box.hands_by_dealer else box for box in day.boxes]
            return day._replace(boxes=boxes)

        return self._catch_staff(shortages.DETECTOR, shortages.evidence, self._dealer, tamper)

    def _skim(self, size: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            return day._replace(boxes=[_short_by(day.boxes[0], size), *day.boxes[1:]])

        return self._catch_staff(shortages.DETECTOR, shortages.evidence, self._table, tamper)

    def _forgive(self, percent: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            # The detector counts IOUs, so any unpaid amount will do.
            ious = [
                iou._replace(unpaid_minor=UNIT_MINOR * (self._random.random() < percent / 100))
                if iou.dealer == self._dealer
                else iou
                for iou in day.ious
            ]
            return day._replace(ious=ious)

        return self._catch_staff(commission.DETECTOR, commission.evidence, self._dealer, tamper)

    def _catch_cheat(
        self, detector: Detector, gather: GatherEvidence, visits: Iterator[list[ShoeRecord]]
    ) -> int | None:
        """Test one visit a night. A patron's test needs only their own bets and the number of patrons tested."""
        days = []
        for number, (night, shoes) in enumerate(zip(self._month, visits, strict=False), 1):
            evidence = {"table": self._table, detector.kind: gather(TableDay(self._table, shoes))}
            days.append(FloorDay(night.evidence.day, [evidence]))
            others = sum(group_of(subject) == "patron" for subject in night.evidence.sightings(detector.kind))
            if _accuses(detector, days, _CHEAT, others + 1):
                return number
        return None

    def _place_bets(self, kind: type[Cheat], hands: Sequence[DealtHand]) -> None:
        cheat, dice = kind.with_card(_CHEAT, _RULES), Dice(self._random)
        for hand in hands:
            hand.place(_CHEAT, hand.bets_of(cheat, dice))

    def _know_first_card(self, size: int) -> int | None:
        shoes, hands = list[DealtShoe](), list[DealtHand]()
        while len(hands) < HANDS_A_DAY:
            shoes.append(next(self._shoes))
            hands += shoes[-1].hands
        self._place_bets(FirstCardCheat, hands[:size])
        visit = [shoe.record(number) for number, shoe in enumerate(shoes)]
        return self._catch_cheat(first_card.DETECTOR, first_card.evidence, iter([visit]))

    def _count_dragons(self, size: int) -> int | None:
        def visits() -> Iterator[list[ShoeRecord]]:
            shoes = islice(self._shoes, size)
            while today := list(islice(shoes, COUNTED_SHOES_A_DAY)):
                self._place_bets(DragonCounter, [hand for shoe in today for hand in shoe.hands])
                yield [shoe.record(0) for shoe in today]

        return self._catch_cheat(side_bets.DETECTOR, side_bets.evidence, visits())

    def _leave_unshuffled(self, size: int) -> int | None:
        """Test the shoe after each hand from the run's start. A run that shows only on the last hand is a miss."""
        cards = ShuffledShoe(self._random, _RULES.decks, _RULES.cut_card)
        cards_before_run = cards.leave_unshuffled(self._random, size)
        dealt, before = DealtShoe(_RULES, cards), islice(self._shoes, card_runs.EARLIER_SHOES)
        earlier = [shoe.record(number)._replace(hands=()) for number, shoe in enumerate(before)]
        shoe, seen_before_run = dealt.record(len(earlier)), cards_before_run - burn_count(dealt.turned_card)
        for number, hand in enumerate((hand for hand in shoe.hands[:-1] if hand.end > seen_before_run), 1):
            so_far = shoe._replace(cards=shoe.cards[: hand.end], hands=shoe.hands[: hand.number])
            runs = card_runs.evidence(TableDay(self._table, [so_far], earlier))
            now = FloorDay(self._month[0].evidence.day, [{"table": self._table, card_runs.DETECTOR.kind: runs}])
            if _accuses(card_runs.DETECTOR, [now], f"shoe {shoe.id}", self._shoes_a_day):
                return number
        return None


class _BoldBettor(NamedTuple):
    """A patron whose few bets outweigh a quiet day of small ones, which puts the 95% band to its hardest test."""

    wager: str
    stake_units: int
    fewest_bets: int
    most_bets: int

    def coverage(self, days: int, draws: Generator) -> BandCoverage:
        coverage, ordinary = BandCoverage(), 0
        for _ in range(days):
            dealt = [hand for shoe in islice(_shuffled_shoes(draws), _SHOES_ON_A_QUIET_DAY) for hand in shoe.hands]
            for hand in dealt:
                hand.place("patron 1", [("banker", 50 * UNIT_MINOR)])
            for hand in dealt[: draws.integers(self.fewest_bets, self.most_bets, endpoint=True)]:
                hand.place("patron 2", [(self.wager, self.stake_units * UNIT_MINOR)])
            hands = [HandRecord(number, number, None, 0, 0, hand.bets) for number, hand in enumerate(dealt)]
            rows = [(hand.id, wager, stake, -won, 0) for hand in hands for _, wager, stake, won in hand.bets]
            play = BetSums(_RULES.exposure, rows).total()
            coverage.add(play.actual_win, float(play.theo_win), play.variance)
            stakes = [Stakes("table 1", _RULES, hands)]
            ordinary += luck.real_chance(stakes, "table 1", play.actual_win, round(play.theo_win)) >= 0.05
        coverage.ordinary = ordinary
        return coverage


_BOLD_BETTORS = {
    "one large bettor": _BoldBettor("banker", 2000, 1, 30),
    "long-odds bets": _BoldBettor("dragon_7", 100, 5, 100),
}


class Measurements(NamedTuple):
    seed: int
    months: int
    tables: int
    # For each fault and size, how soon each trial was caught. None is a miss.
    catches: dict[tuple[Fault, int], list[int | None]]
    false_alarms: Counter[str]
    coverage: dict[str, BandCoverage]


def measure(
    *, seed: int, months: int, tables: int = TABLES, after_each_night: Callable[[], object] = lambda: None
) -> Measurements:
    """Play an honest floor for some months, and at the end of each month try every fault on several culprits."""
    floor, nights, random, catches = MemoryFloor(seed, tables), HonestNights(), Random(seed), defaultdict(list)
    for number in range(1, months * NIGHTS_A_MONTH + 1):
        day = FIRST_DAY + timedelta(days=number)
        nights.add(day, floor.play(day))
        if number % NIGHTS_A_MONTH == 0:
            # Consecutive numbers are different tables and different dealers.
            first = random.randrange(SHIFTS * tables)
            for culprit in range(first, first + min(TRIALS_A_MONTH, tables)):
                trial = Trial(list(nights.recent), culprit, random)
                for fault, size in FAULTS:
                    catches[fault, size].append(trial.caught_after(fault, size))
        after_each_night()
    draws = np.random.default_rng(random.getrandbits(128))
    coverage = {"patrons following each other": nights.coverage} | {
        title: bettor.coverage(months * BOLD_DAYS_A_MONTH, draws) for title, bettor in _BOLD_BETTORS.items()
    }
    return Measurements(seed, months, tables, dict(catches), nights.false_alarms, coverage)
