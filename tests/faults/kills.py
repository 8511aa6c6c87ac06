"""Which process is killed when. The seed fixes the plan; what the process is doing just then is up to the machine."""

import random
import sqlite3
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

import psycopg

from tests.faults.clock import day_after
from tests.faults.services import kill_family

# The nightly job's two steps, by where each keeps its leases.
_NIGHT_STEPS = ("reports_bookday", "reports_night")
_LONGEST_AIM_SECONDS = 30
# Play has been held up if the last victim was slow to return, so a kill lets it get going first.
_RUN_UP_HANDS = 4


class Kill(NamedTuple):
    at_hand: int
    kind: str
    delay: float
    choice: int
    down_for: float
    # For a day's first kill: yesterday, and the step of its nightly job to wait for.
    aim: tuple | None


def plan(seed, kills, hands_by_day, victims):
    """One kill in each equal stretch of the hands, taking the kinds in shuffled rounds."""
    rng, hands, planned, kinds = random.Random(f"{seed} kills"), sum(hands_by_day), [], []
    night_kinds = [kind for kind, victim in victims.items() if victim.does_night_work]
    mornings = dict(enumerate(accumulate(hands_by_day[:-1])))
    for index in range(kills):
        start, stop = index * hands // kills, (index + 1) * hands // kills
        at_hand, aim = start + int(rng.uniform(0.1, 0.6) * (stop - start)), None
        if nights := [night for night, morning in mornings.items() if start <= morning < stop]:
            at_hand, kind = mornings[nights[0]], rng.choice(night_kinds)
            aim = day_after(nights[0]), rng.choice(_NIGHT_STEPS)
        else:
            kinds = kinds or rng.sample(list(victims), len(victims))
            kind = kinds.pop()
        planned.append(Kill(at_hand, kind, rng.uniform(0, 0.02), rng.randrange(1000), rng.uniform(0, 1), aim))
    return planned


class Stopped(Exception):
    """Something else has failed, or time is up."""


class Pace:
    """Counts hands, and holds play back so that it cannot outrun the kills."""

    def __init__(self):
        self._changed, self._hands, self._allowed, self._stopped = threading.Condition(), 0, 0, False

    def _wait(self, condition):
        self._changed.wait_for(lambda: self._stopped or condition())
        if self._stopped:
            raise Stopped

    def take_hand(self):
        with self._changed:
            self._wait(lambda: self._hands < self._allowed)
            self._hands += 1
            self._changed.notify_all()

    def allow(self, hands):
        with self._changed:
            self._allowed = hands
            self._changed.notify_all()

    def wait_for_hand(self, number):
        with self._changed:
            self._wait(lambda: self._hands >= min(number, self._allowed))

    def stop(self):
        with self._changed:
            self._stopped = True
            self._changed.notify_all()


class Killer:
    def __init__(self, setup, pace, note):
        self._setup, self._pace, self._note = setup, pace, note
        self.kills, self.in_night_work = Counter(), 0

    def carry_out(self, planned, hands):
        victims, marks = self._setup.victims(), [*(kill.at_hand for kill in planned), hands]
        self._pace.allow(marks[0])
        for kill, next_mark in zip(planned, marks[1:], strict=True):
            victim = victims[kill.kind]
            self._setup.web.until(victim.find)
            self._pace.allow(next_mark)
            self._pace.wait_for_hand(kill.at_hand + (0 if kill.aim else _RUN_UP_HANDS))
            time.sleep(kill.delay)
            at_work = bool(kill.aim) and self._wait_for_night_work(*kill.aim)
            found = self._setup.web.until(victim.find)
            kill_family(found[kill.choice % len(found)])
            self.kills[kill.kind] += 1
            self.in_night_work += at_work
            self._note(f"Kill {self.kills.total()} of {len(planned)}, after hand {kill.at_hand}: {kill.kind}.")
            time.sleep(kill.down_for)
            victim.revive()

    def _wait_for_night_work(self, day, step):
        """True once a worker holds a lease on this step; False if the report is made unseen, or takes too long."""
        deadline = time.monotonic() + _LONGEST_AIM_SECONDS
        while time.monotonic() < deadline:
            with suppress(sqlite3.OperationalError, psycopg.OperationalError):
                ((leases, reports),) = self._setup.query(
                    f"SELECT (SELECT count(leased_until) FROM {step} WHERE day = '{day}' AND done < wanted),"
                    f" (SELECT count(*) FROM reports_storedreport WHERE day = '{day}')"
                )
                if leases or reports:
                    return bool(leases)
            time.sleep(0.03)
        return False
