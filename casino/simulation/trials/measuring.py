"""A whole run of trials."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

import numpy as np

from casino.simulation.faults import SIZES, Fault
from casino.simulation.trials.coverage import DOMINANT, Coverage, dominated_days
from casino.simulation.trials.floor import SHIFTS, TABLES, HonestFloor
from casino.simulation.trials.planting import Trial
from casino.simulation.trials.watching import Watch
from reports.alerts.examining import NIGHTS_A_MONTH

FIRST_DAY = date(2030, 1, 1)
TRIALS_A_MONTH = 6
DOMINATED_DAYS_A_MONTH = 120
_SMALLER_SIZES = {
    Fault.OVERPAYING_DEALER: (100, 50),
    Fault.SKIMMED_DROP: (75, 40),
    Fault.FORGIVEN_COMMISSION: (3, 2),
    Fault.FIRST_CARD: (30, 15),
    Fault.DRAGON_COUNTER: (20, 10),
    Fault.UNSHUFFLED_CARDS: (13, 7),
}
FAULTS = [(fault, size) for fault, smaller in _SMALLER_SIZES.items() for size in (SIZES[fault].usual, *smaller)]


class Measurements(NamedTuple):
    seed: int
    months: int
    tables: int
    # For each fault and size, how soon each trial was caught. None is a miss.
    catches: dict[tuple[Fault, int], list[int | None]]
    false_alarms: Counter[str]
    coverage: dict[str, Coverage]


def measure(
    *, seed: int, months: int, tables: int = TABLES, after_each_night: Callable[[], object] = lambda: None
) -> Measurements:
    floor, watch, random, catches = HonestFloor(seed, tables), Watch(), Random(seed), defaultdict(list)
    for night in range(1, months * NIGHTS_A_MONTH + 1):
        day = FIRST_DAY + timedelta(days=night)
        watch.add_night(day, floor.play(day))
        if night % NIGHTS_A_MONTH == 0:
            # Consecutive numbers are different tables and different dealers.
            first = random.randrange(SHIFTS * tables)
            for culprit in range(first, first + min(TRIALS_A_MONTH, tables)):
                trial = Trial(list(watch.nights), culprit, random)
                for fault, size in FAULTS:
                    catches[fault, size].append(trial.caught_after(fault, size))
        after_each_night()
    draws = np.random.default_rng(random.getrandbits(128))
    coverage = {"patrons following each other": watch.coverage} | {
        dominant.title: dominated_days(dominant, months * DOMINATED_DAYS_A_MONTH, draws) for dominant in DOMINANT
    }
    return Measurements(seed, months, tables, dict(catches), watch.false_alarms, coverage)
