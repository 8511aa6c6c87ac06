import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_high
from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from casino.core.commands import PitbookCommand
from casino.simulation.estimate_trials import (
    DAYS,
    HELD_OUT_FLOORS,
    KINDS,
    TABLES,
    TUNING_FLOORS,
    FloorResult,
    try_floor,
)
from casino.simulation.markdown import markdown_table
from reports.alerts.detection import NIGHTS_A_MONTH


def _accuracy(results: Sequence[FloorResult]) -> Iterator[Sequence[str]]:
    yield "floor", "unrated drop", "known", "calibrated: error", "in the band", "defaults: error", "in the band"
    for result in results:
        for known, kind in KINDS.items():
            if (known, False) in result.accuracy:
                cells = [result.floor.style.name, f"{result.unrated_share:.0%}", kind]
                for calibrated in (True, False):
                    found = result.accuracy.get((known, calibrated))
                    cells += [f"{found.theo_error:+.1%}", f"{found.in_band:.1%}"] if found else ["-", "-"]
                yield cells


def _false_alarms(results: Sequence[FloorResult]) -> Iterator[Sequence[str]]:
    yield "alert", "with", "months", "false alarms", "a month"
    alarms, months = Counter[tuple[str, str]](), dict[tuple[str, str], float]()
    for result in results:
        alarms.update(result.skims.false_alarms)
        for key in result.skims.false_alarms:
            months[key] = months.get(key, 0) + result.skims.nights / NIGHTS_A_MONTH
    for key, tested in months.items():
        yield *key, f"{tested:.3g}", str(alarms[key]), f"{alarms[key] / tested:.2f}"


def _catches(results: Sequence[FloorResult]) -> Iterator[Sequence[str]]:
    yield "skim", "a day", "caught", "median catch", "slowest catch"
    for (skim, size), trials in (each for result in results for each in result.skims.catches.items()):
        caught = [after for after in trials if after is not None]
        how_soon = (f"night {median_high(caught)}", f"night {max(caught)}") if caught else ("-", "-")
        yield skim, f"{size:,}", f"{len(caught)} of {len(trials)}", *how_soon


def as_text(results: Sequence[FloorResult]) -> str:
    tables = (list(rows(results)) for rows in (_accuracy, _false_alarms, _catches))
    return "\n\n".join(markdown_table(*rows) for rows in tables if len(rows) > 1)


class Command(PitbookCommand):
    help = "Measure how close the estimates of rated play come to the exact figures, and what skims the alerts catch."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
        parser.add_argument("--days", type=int, default=DAYS, metavar="N", help=f"on each floor; default: {DAYS}")
        parser.add_argument("--tuning", action="store_true", help="try the floors that the model was developed on")

    def handle(self, *, seed: int, days: int, tuning: bool, **options: Any) -> None:
        if days < 1 or seed < 0:
            raise CommandError("The trials need at least one day, and a seed of 0 or more.")
        floors = TUNING_FLOORS if tuning else HELD_OUT_FLOORS
        # Millions of short-lived objects would have the garbage collector walk the same rows again and again.
        gc.set_threshold(200_000)
        with tqdm(total=len(floors) * days, unit="day", desc="Playing", disable=None, leave=False) as bar:
            results = [try_floor(floor, seed=seed, days=days, after_each_day=bar.update) for floor in floors]
        self.stdout.write(
            f"Seed {seed}: {TABLES} rated tables for {days} days, or {TABLES * days:,} table-days a row.\n\n"
        )
        self.stdout.write(as_text(results))
