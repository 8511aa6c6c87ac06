"""The drill itself: play under faults, check each day as it ends, wait for the last report, and check everything."""

import pickle
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from tests.faults import checks, kills
from tests.faults.client import Client, Stopped
from tests.faults.clock import FIRST_DAY, day_after
from tests.faults.importer import Importer
from tests.faults.rated import RatedTable
from tests.faults.script import staff_for
from tests.faults.setups import SETUPS, scratch_folder
from tests.faults.table import Table

# Less than one gaming day on the drill's clock, so that no day ends by itself. The whole run has no limit.
LONGEST_DAY_SECONDS = 3600
LONGEST_NIGHT_SECONDS = 1200
DROPPED_ANSWERS = 0.02
_KEPT_MODEL = "model.pickle"
_RATED = {"RATED-1": "baccarat", "BJ-2": "blackjack"}
# In a day: the live hands for each step at a rated table and for each imported hand, and the fewest of those.
_HANDS_TO_A_STEP, _FEWEST_STEPS = 100, 12
_HANDS_TO_ONE_IMPORTED, _FEWEST_IMPORTED = 8, 70


@dataclass
class Outcome:
    folder: Path | None = None
    faults: Counter = field(default_factory=Counter)
    kills_in_night_work: int = 0
    requests: Counter = field(default_factory=Counter)
    situations: Counter = field(default_factory=Counter)
    entries: Counter = field(default_factory=Counter)
    checks: list = field(default_factory=list)

    @property
    def failed(self):
        return [check.name for check in self.checks if check.problems]


def _shares(total, parts):
    return [(index + 1) * total // parts - index * total // parts for index in range(parts)]


def _finish(jobs, pace, timeout=None):
    """Wait for all, unless one fails or time is up: then stop the rest, and raise the cause."""
    finished = False
    try:
        done, unfinished = wait(jobs, timeout, FIRST_EXCEPTION)
        has_failed = any(job.exception() for job in done)
        finished, is_late = not unfinished and not has_failed, unfinished and not has_failed
    finally:
        if not finished:
            pace.stop()
    errors = [error for job in jobs if (error := job.exception()) and not isinstance(error, Stopped)]
    if errors:
        raise errors[0]
    assert not is_late, "The day's play ran out of time."
    if not finished:
        raise Stopped


class Drill:
    def __init__(self, setup, hands_by_day, note):
        self._setup, self._hands_by_day, self._note = setup, hands_by_day, note
        self.pace = kills.Pace()
        self.killer = kills.Killer(setup, self.pace, note)
        self.tables, self.rated, self.importer = [], [], None
        self._reported, self._asking = set(), threading.Lock()

    @property
    def scripts(self):
        return [*self.tables, *self.rated, self.importer]

    def play(self, planned):
        with ThreadPoolExecutor(2) as pool:
            killing = pool.submit(self.killer.carry_out, planned, sum(self._hands_by_day))
            playing = pool.submit(self._play_days)
            _finish([killing, playing], self.pace)

    def _play_days(self):
        for index, hands in enumerate(self._hands_by_day):
            self._play_day(index, hands)
            if index + 1 < len(self._hands_by_day):
                with self.killer.truce:
                    found = checks.check_day(self._setup, self.scripts, day_after(index))
                if any(check.problems for check in found):
                    raise checks.Failed(found)
                self._note(f"Day {index + 1} of {len(self._hands_by_day)} agrees with the model.")
                self._setup.clock.begin(day_after(index + 1))

    def _play_day(self, index, hands):
        day, pace, played = day_after(index), self.pace, sum(self._hands_by_day[:index])
        steps, logged = max(_FEWEST_STEPS, hands // _HANDS_TO_A_STEP), hands // _HANDS_TO_ONE_IMPORTED

        def spread_over(count):
            return lambda number: pace.wait_for_hand(played + number * hands // count)

        def stays_open(number):
            return (number + index) % 2 == 0 and index + 1 < len(self._hands_by_day)

        with ThreadPoolExecutor(len(self.scripts)) as pool:
            reported = self._wait_for_report
            jobs = [
                pool.submit(table.play_day, day, share, pace.take_hand, reported=reported, stay_open=stays_open(number))
                for number, (table, share) in enumerate(zip(self.tables, _shares(hands, len(self.tables)), strict=True))
            ]
            jobs += [
                pool.submit(each.play_day, day, steps, spread_over(steps), reported=reported) for each in self.rated
            ]
            jobs += [pool.submit(self.importer.play_day, day, max(_FEWEST_IMPORTED, logged), spread_over(2))]
            _finish(jobs, pace, LONGEST_DAY_SECONDS)

    def _wait_for_report(self, day):
        def is_stored():
            with self.killer.truce:
                return self._setup.query(f"SELECT 1 FROM reports_storedreport WHERE day = '{day}'")

        with self._asking:
            if day not in self._reported:
                self.wait_for_night_work(is_stored)
                self._reported.add(day)

    def wait_for_night_work(self, is_done):
        deadline = time.monotonic() + LONGEST_NIGHT_SECONDS
        while not is_done():
            if self.pace.stopped:
                raise Stopped
            with self.killer.truce:
                dead = checks.services(self._setup).problems
            assert not dead, dead[0]
            assert time.monotonic() < deadline, f"The nightly job is not done:\n{self._setup.worker.log()[-3000:]}"
            time.sleep(0.5)


def run(
    *, setup_name, hands, kill_count, seed, table_count, day_count, careless=False, keep=False, note=lambda text: None
):
    """With `keep`, a run that fails leaves its folder, for `check_again`."""
    codes, hands_by_day = [f"BAC-{number + 1}" for number in range(table_count)], _shares(hands, day_count)
    outcome, days = Outcome(), [day_after(index) for index in range(day_count)]
    with ExitStack() as stack:
        outcome.folder = stack.enter_context(scratch_folder(lambda: keep and outcome.failed))
        setup = stack.enter_context(SETUPS[setup_name](outcome.folder))
        drill, clients = Drill(setup, hands_by_day, note), {}
        note(f"Its folder is {outcome.folder}.")
        setup.start(staff_for([*codes, *_RATED]))
        for code in (*codes, *_RATED):
            client = Client(code, setup.port, setup.tokens, seed=seed, drop_share=DROPPED_ANSWERS, careless=careless)
            drill.pace.clients.append(client)
            clients[code] = stack.enter_context(closing(client))
        drill.tables = [Table(code, clients[code], seed) for code in codes]
        drill.rated = [RatedTable(code, clients[code], seed, game, setup.clock) for code, game in _RATED.items()]
        drill.importer = Importer("LOG-1", setup, seed)
        try:
            drill.play(kills.plan(seed, kill_count, hands_by_day, setup.victims()))
            for each in (*clients.values(), drill.importer) if careless else ():
                each.repeat_carelessly()
            setup.clock.begin(day_after(day_count))
            note("Play is over. Waiting for the last report.")
            drill.wait_for_night_work(lambda: checks.night_work_is_done(setup, days[-1]))
            outcome.checks, outcome.entries = (
                checks.check_all(setup, drill.scripts, days),
                checks.entries_by_kind(setup),
            )
        except checks.Failed as failure:
            (outcome.checks,) = failure.args
        except Exception:
            outcome.checks = [checks.Check("play", "it could not go on", [traceback.format_exc()])]
        outcome.faults, outcome.kills_in_night_work = drill.killer.faults, drill.killer.in_night_work
        outcome.requests = sum((client.tally for client in clients.values()), Counter())
        outcome.situations = sum((script.situations for script in drill.scripts), Counter())
        if keep and outcome.failed:
            for client in clients.values():
                client.close()
            (outcome.folder / _KEPT_MODEL).write_bytes(pickle.dumps((setup, drill.scripts, outcome)))
    return outcome


def check_again(folder):
    """Serve the books that a failed run left, and make all the checks of the days that it played."""
    setup, scripts, outcome = pickle.loads((folder / _KEPT_MODEL).read_bytes())
    days = [day_after(index) for index in range((scripts[0].day - FIRST_DAY).days + 1)]
    with setup, closing(scripts[0].client):
        setup.start(staff=None)
        outcome.checks, outcome.entries = checks.check_all(setup, scripts, days), checks.entries_by_kind(setup)
    return outcome
