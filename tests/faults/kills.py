"""Which process is killed when, and when the database hangs.

The seed fixes the plan. What a process is doing just then is up to the machine.
"""

import random
import threading
import time
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from tests.faults.client import Stopped
from tests.faults.clock import day_after
from tests.faults.services import kill_family

HANG = "hang"
_KILLS_TO_A_HANG = 25
# Some hangs end before a request gives up waiting, and some after.
_HANG_SECONDS = 2, 8
# The nightly job's two steps, by where each keeps its leases.
_NIGHT_STEPS = ("reports_bookday", "reports_night")
_LONGEST_AIM_SECONDS = 30
# Play has been held up if the last victim was slow to return, so a kill lets it get going first.
_RUN_UP_HANDS = 4


class Fault(NamedTuple):
    at_hand: int
    kind: str
    delay: float
    choice: int
    down_for: float
    # For a day's first kill: yesterday, and the step of its nightly job to wait for.
    aim: tuple | None = None


def plan(seed, kills, hands_by_day, victims):
    """One kill in each equal stretch of the hands, in shuffled rounds of which the first has each kind once."""
    rng, hands, planned = random.Random(f"{seed} kills"), sum(hands_by_day), []
    kinds = rng.sample(list(victims), len(victims))
    one_round = [kind for kind, victim in victims.items() for _ in range(victim.weight)]
    night_kinds = [kind for kind, victim in victims.items() if victim.does_night_work]
    mornings = dict(enumerate(accumulate(hands_by_day[:-1])))
    for index in range(kills):
        start, stop = index * hands // kills, (index + 1) * hands // kills
        at_hand, aim = start + int(rng.uniform(0.1, 0.6) * (stop - start)), None
        if nights := [night for night, morning in mornings.items() if start <= morning < stop]:
            at_hand, kind = mornings[nights[0]], rng.choice(night_kinds)
            aim = day_after(nights[0]), rng.choice(_NIGHT_STEPS)
        else:
            kinds = kinds or rng.sample(one_round, len(one_round))
            kind = kinds.pop()
        planned.append(Fault(at_hand, kind, rng.uniform(0, 0.02), rng.randrange(1000), rng.uniform(0, 0.5), aim))
        if index % _KILLS_TO_A_HANG == 0:
            planned.append(Fault((at_hand + stop) // 2, HANG, rng.uniform(0, 0.02), 0, rng.uniform(*_HANG_SECONDS)))
    return planned


class Pace:
    """Counts hands, and holds play back so that it cannot outrun the faults."""

    def __init__(self):
        self._changed, self._hands, self._allowed, self.stopped = threading.Condition(), 0, 0, False
        self.clients = []

    def _wait(self, condition):
        self._changed.wait_for(lambda: self.stopped or condition())
        if self.stopped:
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
            self._wait(lambda: self._hands >= number)

    def stop(self):
        with self._changed:
            for each in (self, *self.clients):
                each.stopped = True
            self._changed.notify_all()


class Killer:
    def __init__(self, setup, pace, note):
        self._setup, self._pace, self._note = setup, pace, note
        self.faults, self.in_night_work = Counter(), 0
        # Whoever holds this finds the database up, and keeps it so.
        self.truce = threading.Lock()

    def carry_out(self, planned, hands):
        victims, marks = self._setup.victims(), [*(fault.at_hand for fault in planned), hands]
        self._pace.allow(marks[0])
        for fault, next_mark in zip(planned, marks[1:], strict=True):
            if victim := victims.get(fault.kind):
                self._setup.web.until(victim.find)
            self._pace.allow(next_mark)
            self._pace.wait_for_hand(min(fault.at_hand + _RUN_UP_HANDS, next_mark))
            self.in_night_work += bool(fault.aim) and self._wait_for_night_work(*fault.aim)
            time.sleep(fault.delay)
            with self.truce:
                if victim:
                    self._kill(victim, fault)
                else:
                    with self._setup.database_hung():
                        time.sleep(fault.down_for)
            self.faults[fault.kind] += 1
            self._note(f"Fault {self.faults.total()} of {len(planned)}, after hand {fault.at_hand:,}: {fault.kind}.")

    def _kill(self, victim, fault):
        found = self._setup.web.until(victim.find)
        kill_family(found[fault.choice % len(found)])
        time.sleep(fault.down_for)
        victim.revive()

    def _wait_for_night_work(self, day, step):
        """True once a worker holds a lease on this step; False if the report is made unseen, or takes too long."""
        deadline = time.monotonic() + _LONGEST_AIM_SECONDS
        while time.monotonic() < deadline and not self._pace.stopped:
            ((leases, reports),) = self._setup.query(
                f"SELECT (SELECT count(leased_until) FROM {step} WHERE day = '{day}' AND done < wanted),"
                f" (SELECT count(*) FROM reports_storedreport WHERE day = '{day}')"
            )
            if leases or reports:
                return bool(leases)
            time.sleep(0.1)
        return False
