import gc
from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from casino.core.commands import PitbookCommand
from casino.core.db import database
from casino.simulation.trials import likeness, printing
from casino.simulation.trials.measuring import measure
from reports.alerts.examining import NIGHTS_A_MONTH

# The fewest that make 10,000 table-days.
MONTHS = 17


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
            self.stdout.write(printing.comparison_as_text(likeness.compare(seed)))
            return
        if months < 1:
            raise CommandError("The trials need at least one month.")
        # Millions of short-lived tuples would have the collector walk a month of evidence again and again.
        gc.set_threshold(200_000)
        with tqdm(total=months * NIGHTS_A_MONTH, unit="night", desc="Playing", disable=None, leave=False) as bar:
            measured = measure(seed=seed, months=months, after_each_night=bar.update)
        self.stdout.write(printing.as_text(measured))
