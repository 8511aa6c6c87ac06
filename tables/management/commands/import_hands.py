import sys
from argparse import ArgumentParser
from contextlib import closing
from typing import Any, TextIO

from django.core.management.base import CommandError
from tqdm import tqdm

from casino.core.commands import argument_type
from casino.core.days import parse_day
from casino.core.text import counted
from tables.files.logs import Options, Tally, check_log, store_log
from tables.files.logs.columns import LOG
from tables.files.sheets.command import ImportCommand

_INTERRUPTED = 130


class _ProgressBar:
    """One progress bar, which starts again at each stage. It shows only on a terminal."""

    def __init__(self, stream: TextIO) -> None:
        layout = "{desc:<14} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        self._bar = tqdm(file=stream, disable=None, leave=False, total=1, bar_format=layout)
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if not self._bar.disable:
            if stage != self._stage:
                self._stage = stage
                self._bar.set_description_str(stage, refresh=False)
                self._bar.reset(total)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()


class Command(ImportCommand):
    help = "Import a CSV or XLSX log of hands and bets. The whole file is checked first, and nothing is added twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_file_arguments(parser)
        add = parser.add_argument
        add("--skip-bad", action="store_true", help="leave out each hand that has a bad row, and import the rest")
        parser.epilog = f"The fields: {', '.join(LOG.fields)}."

        add = parser.add_argument_group("what the file leaves out").add_argument
        add("--table", metavar="CODE", help="the table, for a log that names none")
        add("--day", type=argument_type(parse_day), help="the gaming day, like 2026-03-14, for a log with no dates")
        add("--decks", type=int, metavar="N", help="for a new table (default: 8)")
        add("--tie-pays", type=int, choices=(8, 9), help="for a new table (default: 8)")
        add(
            "--card-order",
            choices=("deal", "sides"),
            default="deal",
            help="of a `cards` column: as dealt (the default), or all of Player's and then all of Banker's",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        own = {name: given[name] for name in ("table", "day", "card_order", "decks", "tie_pays", "skip_bad")}
        try:
            self._import(Options(**self.read_options(given, LOG), **own), given)
        except KeyboardInterrupt:
            message = "Interrupted. Run the same command to finish: nothing will be added twice."
            raise CommandError(message, returncode=_INTERRUPTED) from None

    def _import(self, options: Options, given: dict[str, Any]) -> None:
        dry_run = given["dry_run"]
        with closing(_ProgressBar(sys.stderr)) as checking, check_log(self.source(given), options, checking) as log:
            checking.close()
            self.print_findings(log.notes, log.bad_rows(), all_errors=given["all_errors"])
            bad_rows = counted(log.bad_row_count, "bad row")
            if log.bad_row_count and not options.skip_bad:
                advice = f" --skip-bad would import the other {counted(log.tally.hands, 'hand')}."
                raise CommandError(f"The log has {bad_rows}, so nothing was imported.{advice * log.is_worth_skipping}")
            with closing(_ProgressBar(sys.stderr)) as storing:
                tally = log.tally if dry_run else store_log(log, progress=storing)
        self._report(tally, dry_run=dry_run)
        if log.bad_row_count:
            self.stdout.write(f"Left out: {bad_rows}, and any hand with one.")

    def _report(self, tally: Tally, *, dry_run: bool) -> None:
        summary = f"{'Would import' if dry_run else 'Imported'} {counted(tally.hands, 'hand')}"
        if tally.hands:
            winners = tally.winners
            summary += (
                f" ({winners['banker']:,} Banker, {winners['player']:,} Player, {counted(winners['tie'], 'tie')})"
                f" and {counted(tally.bets, 'bet')}, in {counted(tally.shoes, 'shoe')}"
            )
        self.stdout.write(f"{summary}.")
        if tally.without_cards:
            self.stdout.write(f"With a winner but no cards: {counted(tally.without_cards, 'hand')}.")
        if tally.already_stored:
            self.stdout.write(f"Already stored: {counted(tally.already_stored, 'hand')}.")
        for code in tally.new_tables:
            self.stdout.write(f"New table: {code}, with no limits.")
