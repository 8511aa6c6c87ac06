from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import argument_type
from casino.core.days import parse_day
from reports.formats.statement import statement_file
from reports.management.output import ReportCommand
from reports.patrons.statement import statement_of, statement_range
from tables.patrons.cards import find_patron


class Command(ReportCommand):
    help = "Print what a patron won or lost over a range of gaming days, on all their cards."

    def add_arguments(self, parser: CommandParser) -> None:
        day = argument_type(parse_day)
        parser.add_argument("card", metavar="CARD")
        parser.add_argument("--from", dest="first", type=day, metavar="DAY", help="default: the start of --to's year")
        parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="default: today")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
        self.add_format(parser)

    def handle(self, *, card: str, first: date | None, last: date | None, **options: Any) -> None:
        statement = statement_of(find_patron(card), statement_range(first, last))
        self.deliver(partial(statement_file, statement), options["format"], options["output"])
