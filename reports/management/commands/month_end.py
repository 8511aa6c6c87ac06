from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import argument_type
from casino.core.days import parse_day
from reports.management.output import ReportCommand
from reports.months import files
from reports.months.closed import Month, parse_month
from reports.months.report import read_month


class Command(ReportCommand):
    help = "Print a month's win by game, tax worksheet, markers and commission, aged debts and summary journal."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("month", type=argument_type(parse_month), metavar="YYYY-MM")
        parser.add_argument(
            "--as-at", type=argument_type(parse_day), metavar="DAY", help="age the debts then; default: the month's end"
        )
        self.add_format(parser, files.FORMS)
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *, month: Month, as_at: date | None, output: Path | None, **options: Any) -> None:
        self.deliver(lambda form: files.file_of(read_month(month, as_at=as_at), form), options["format"], output)
