from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import parse_day
from casino.core.files import write_whole
from reports import formats
from reports.hold.report import hold_report
from reports.hold.scope import By, scope_of
from tables.desk import find_table


class Command(PitbookCommand):
    help = "Print theoretical, actual and counted win for a range of gaming days, from the books as they stand."

    def add_arguments(self, parser: CommandParser) -> None:
        day = argument_type(parse_day)
        parser.add_argument("--from", dest="first", type=day, metavar="DAY", help="default: the same as --to")
        parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="default: the latest day with play")
        parser.add_argument("--by", choices=[by.value for by in By], default=By.TABLE.value)
        parser.add_argument("--table", metavar="CODE", help="only this table")
        parser.add_argument("--format", choices=list(formats.TEXT_FORMATS), help="default: text, or as --output ends")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *, first: date | None, last: date | None, output: Path | None, **options: Any) -> None:
        table_id = find_table(options["table"]).pk if options["table"] else None
        report = hold_report(scope_of(first, last, table_id), By(options["by"]))
        ending = output.suffix.lower().lstrip(".") if output else ""
        form = options["format"] or (ending if ending in formats.TEXT_FORMATS else "text")
        if output is None:
            self.stdout.write(formats.TEXT_FORMATS[form](report), ending="")
            return
        try:
            write_whole(output, formats.as_file(report, form))
        except OSError as error:
            raise CommandError(f"{output} cannot be written: {error.strerror}.") from error
        self.note(f"Wrote {output}.")
