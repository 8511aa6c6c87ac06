import sys
from argparse import ArgumentParser
from contextlib import closing
from typing import Any

from django.core.management.base import CommandError

from casino.core.commands import argument_type
from casino.core.days import parse_day
from casino.core.house import currency
from casino.core.text import counted
from tables.files.logs import Options, Tally, check_log, store_log
from tables.files.logs.columns import LOG
from tables.files.sheets.command import ImportCommand
from tables.management.progress import INTERRUPTED, ProgressBar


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
            raise CommandError(message, returncode=INTERRUPTED) from None

    def _import(self, options: Options, given: dict[str, Any]) -> None:
        dry_run = given["dry_run"]
        with closing(ProgressBar(sys.stderr)) as checking, check_log(self.source(given), options, checking) as log:
            checking.close()
            self.print_findings(log.notes, log.bad_rows(), all_errors=given["all_errors"])
            bad_rows = counted(log.bad_row_count, "bad row")
            if log.bad_row_count and not options.skip_bad:
                advice = f" --skip-bad would import the other {counted(log.tally.hands, 'hand')}."
                raise CommandError(f"The log has {bad_rows}, so nothing was imported.{advice * log.is_worth_skipping}")
            with closing(ProgressBar(sys.stderr)) as storing:
                tally = log.tally if dry_run else store_log(log, progress=storing)
        self._report(tally, dry_run=dry_run)
        if log.bad_row_count:
            self.stdout.write(f"Left out: {bad_rows}, and any hand with one.")
        if tally.import_id and tally.days:
            first, last = tally.days[0], tally.days[-1]
            self.note(
                f"This is import {tally.import_id}, with stakes of {currency().grouped(tally.stakes_minor)}. "
                f"See it with `pitbook hold_report --from {first} --to {last}`."
            )

    def _report(self, tally: Tally, *, dry_run: bool) -> None:
        summary = f"{'Would import' if dry_run else 'Imported'} {counted(tally.hands, 'hand')}"
        if tally.hands:
            winners = tally.winners
            summary += (
                f" ({winners['banker']:,} Banker, {winners['player']:,} Player, {counted(winners['tie'], 'tie')})"
                f" and {counted(tally.bets, 'bet')}, in {counted(tally.shoes, 'shoe')}"
            )
        elif tally.bets:
            summary += f" and {counted(tally.bets, 'bet')}"
        self.stdout.write(f"{summary}.")
        if tally.without_cards:
            self.stdout.write(f"With a winner but no cards: {counted(tally.without_cards, 'hand')}.")
        if tally.already_stored:
            self.stdout.write(f"Already stored: {counted(tally.already_stored, 'hand')}.")
        if tally.completed:
            self.stdout.write(f"Stored before with only some of the bets: {counted(tally.completed, 'hand')}.")
        for code in tally.new_tables:
            self.stdout.write(f"New table: {code}, with no limits.")
