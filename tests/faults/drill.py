"""The drill itself: play, kill, wait for the last report, and check."""

import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import NamedTuple

from tests.faults import checks, kills
from tests.faults.client import Client
from tests.faults.clock import day_after
from tests.faults.setups import SETUPS, scratch_folder
from tests.faults.table import Table, staff_for

# Less than one gaming day on the drill's clock, so that no day ends by itself.
LONGEST_PLAY_SECONDS = 3600
DROPPED_ANSWERS = 0.02


class Outcome(NamedTuple):
    kills: Counter
    kills_in_night_work: int
    requests: Counter
    entries: Counter
    checks: list

    @property
    def failed(self):
        return [check.name for check in self.checks if check.problems]


def _shares(total, parts):
    return [(index + 1) * total // parts - index * total // parts for index in range(parts)]


def _play(setup, tables, hands_by_day, pace):
    with ThreadPoolExecutor(len(tables)) as pool:
        for index, hands in enumerate(hands_by_day):
            playing = [
                pool.submit(table.play_day, day_after(index), share, pace.take_hand)
                for table, share in zip(tables, _shares(hands, len(tables)), strict=True)
            ]
            _finish(playing, pace)
            setup.clock.begin(day_after(index + 1))


def _finish(jobs, pace, timeout=None):
    """Wait for all, unless one fails or time is up: then stop the rest, and raise the cause."""
    finished = False
    try:
        done, unfinished = wait(jobs, timeout, FIRST_EXCEPTION)
        finished = not unfinished and not any(job.exception() for job in done)
    finally:
        if not finished:
            pace.stop()
    errors = [error for job in jobs if (error := job.exception()) and not isinstance(error, kills.Stopped)]
    if errors:
        raise errors[0]
    if not finished:
        raise kills.Stopped("Play ran out of time.")


def run(*, setup_name, hands, kill_count, seed, table_count, day_count, careless=False, note=lambda text: None):
    codes, hands_by_day = [f"BAC-{number + 1}" for number in range(table_count)], _shares(hands, day_count)
    with scratch_folder() as folder, SETUPS[setup_name](folder) as setup, ExitStack() as clients:
        setup.start(staff_for(codes))
        tables = []
        for code in codes:
            client = Client(code, setup.port, setup.tokens, seed=seed, drop_share=DROPPED_ANSWERS, careless=careless)
            tables.append(Table(code, clients.enter_context(closing(client)), seed))
        pace, began = kills.Pace(), time.monotonic()
        killer, planned = kills.Killer(setup, pace, note), kills.plan(seed, kill_count, hands_by_day, setup.victims())
        with ThreadPoolExecutor(2) as pool:
            jobs = [
                pool.submit(killer.carry_out, planned, hands),
                pool.submit(_play, setup, tables, hands_by_day, pace),
            ]
            _finish(jobs, pace, LONGEST_PLAY_SECONDS)
        note(f"Play took {time.monotonic() - began:.0f} s. Waiting for the last report.")
        days = [day_after(index) for index in range(day_count)]
        setup.worker.until(lambda: checks.night_work_is_done(setup, days[-1]))
        return Outcome(
            killer.kills,
            killer.in_night_work,
            sum((table.client.tally for table in tables), Counter()),
            Counter(entry.kind for table in tables for entry in table.entries),
            checks.check_all(setup, tables, days),
        )
