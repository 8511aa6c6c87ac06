import sys
from argparse import ArgumentParser
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO, get_args

from django.core.management.base import CommandError
from tqdm import tqdm

from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import parse_day
from casino.core.errors import Malformed, quoted
from casino.core.text import counted
from casino.core.typed_numbers import DecimalMark
from tables.files import Options, Tally, check_log, store_log
from tables.files.charsets import parse_encoding
from tables.files.columns import FIELDS, parse_field
from tables.files.options import DateOrder

_INTERRUPTED = 130


def _parse_column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise Malformed("invalid_column", "{text} is not FIELD=HEADER, like shoe=shoe_id.", text=quoted(text))
    return parse_field(field), header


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


class Command(PitbookCommand):
    help = "Import a CSV or XLSX log of hands and bets. The whole file is checked first, and nothing is added twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="the log; - for standard input")
        add("--dry-run", action="store_true", help="only check")
        add("--skip-bad", action="store_true", help="leave out each hand that has a bad row, and import the rest")

        add = parser.add_argument_group("what the file leaves out").add_argument
        add("--table", metavar="CODE", help="the table, for a log that names none")
        add("--day", type=argument_type(parse_day), help="the gaming day, like 2026-03-14, for a log with no dates")
        add("--decks", type=int, metavar="N", help="for a new table (default: 8)")
        add("--tie-pays", type=int, choices=(8, 9), help="for a new table (default: 8)")

        add = parser.add_argument_group("how to read it").add_argument
        add(
            "--column",
            action="append",
            type=argument_type(_parse_column),
            metavar="FIELD=HEADER",
            help=f"which column holds a field; FIELD= leaves it out. The fields: {', '.join(FIELDS)}",
        )
        add(
            "--card-order",
            choices=("deal", "sides"),
            default="deal",
            help="of a `cards` column: as dealt (the default), or all of Player's and then all of Banker's",
        )
        add("--date-order", choices=get_args(DateOrder), help="how to read 01/02/2026")
        add(
            "--decimal",
            choices=get_args(DecimalMark),
            type=lambda text: {".": "point", "dot": "point", ",": "comma"}.get(text, text),
            help="the decimal mark, which says how to read 1,250",
        )
        add("--encoding", type=argument_type(parse_encoding), help="of a CSV file, like cp1251 or big5")
        add("--sheet", metavar="NAME", help="of a workbook in which several hold hands")
        add("--time-zone", metavar="ZONE", help="of times that name none (default: the casino's)")
        add("--repeated-hour", choices=("first", "second"), help="for unclear times when the clocks went back")

    def handle(self, *args: Any, **given: Any) -> None:
        given["columns"] = dict(given["column"] or ())
        options = Options(**{field.name: given[field.name] for field in fields(Options)})
        try:
            self._import(Path(given["file"]), options, dry_run=given["dry_run"])
        except KeyboardInterrupt:
            message = "Interrupted. Run the same command to finish: nothing will be added twice."
            raise CommandError(message, returncode=_INTERRUPTED) from None

    def _import(self, path: Path, options: Options, *, dry_run: bool) -> None:
        source = sys.stdin.buffer if str(path) == "-" else path
        with closing(_ProgressBar(sys.stderr)) as checking, check_log(source, options, checking) as log:
            checking.close()
            for note in log.notes:
                self.note(f"Note: {note}")
            for bad_row in log.bad_rows():
                self.note(str(bad_row))
            bad_rows = counted(log.bad_row_count, "bad row")
            if log.bad_row_count and not options.skip_bad:
                raise CommandError(
                    f"The log has {bad_rows}, so nothing was imported. Check first whether one option, "
                    "such as --card-order, would mend most of them; --skip-bad takes the other hands as they were read."
                )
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
