import gc
from collections.abc import Iterator, Sequence
from statistics import median_high
from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from casino.core.commands import PitbookCommand
from casino.core.db import database
from casino.simulation.faults import SIZES, Fault
from casino.simulation.markdown import markdown_table
from casino.simulation.memory_floor import HANDS_A_DAY, compare_with_database
from casino.simulation.trials import Measurements, measure
from reports.alerts.detection import NIGHTS_A_MONTH
from reports.alerts.detectors import DETECTORS

MONTHS = 17  # The fewest months that make 10,000 table-days.


def _catches(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "fault", "size", "caught", "missed", "median catch", "slowest catch"
    for (fault, size), trials in measured.catches.items():
        caught = [after for after in trials if after is not None]
        unit = "hand" if fault is Fault.UNSHUFFLED_CARDS else "night"
        how_soon = (f"{unit} {median_high(caught)}", f"{unit} {max(caught)}") if caught else ("-", "-")
        share, missed = f"{len(caught) / len(trials):.0%}", f"{len(trials) - len(caught)} of {len(trials)}"
        yield fault, SIZES[fault].wording.format(size), share, missed, *how_soon


def _false_alarms(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "alert", "false alarms", "a month", "budget"
    rows = [(each.kind, measured.false_alarms[each.kind], sum(each.budget.values())) for each in DETECTORS]
    for kind, alarms, budget in (*rows, ("all", sum(row[1] for row in rows), sum(row[2] for row in rows))):
        yield kind, str(alarms), f"{alarms / measured.months:.2f}", f"{budget:.2f}"


def _coverage(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "honest days of", "table-days", "inside the 95% band", "ordinary by the real distribution"
    for title, each in measured.coverage.items():
        ordinary = "-" if each.ordinary is None else f"{each.ordinary / each.days:.1%}"
        yield title, f"{each.days:,}", f"{each.in_band / each.days:.1%}", ordinary


def as_text(measured: Measurements) -> str:
    heading = (
        f"Seed {measured.seed}: {measured.tables} tables at {HANDS_A_DAY:,} hands a day, "
        f"for {measured.months} month{'s' * (measured.months > 1)} of 30 days."
    )
    return "\n\n".join([heading, *(markdown_table(*rows(measured)) for rows in (_catches, _false_alarms, _coverage))])


class Command(PitbookCommand):
    help = "Measure how often the alerts catch planted faults, and how often they accuse an honest floor."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
        parser.add_argument("--months", type=int, default=MONTHS, metavar="N", help=f"default: {MONTHS}")
        parser.add_argument(
            "--compare",
            action="store_true",
            help="instead, set the trials' floor beside the simulated play in the database",
        )

    def handle(self, *, seed: int, months: int, compare: bool, **options: Any) -> None:
        if compare:
            database.make_ready()
            traits = compare_with_database(seed).items()
            rows = [(trait, f"{stored:,.1f}", f"{in_memory:,.1f}") for trait, (stored, in_memory) in traits]
            self.stdout.write(markdown_table(("trait", "in the database", "in memory"), *rows))
            return
        if months < 1:
            raise CommandError("The trials need at least one month.")
        # Millions of short-lived tuples would have the garbage collector walk a month of evidence again and again.
        gc.set_threshold(200_000)
        with tqdm(total=months * NIGHTS_A_MONTH, unit="night", desc="Playing", disable=None, leave=False) as bar:
            measured = measure(seed=seed, months=months, after_each_night=bar.update)
        self.stdout.write(as_text(measured))
