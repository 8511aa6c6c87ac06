from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from reports import formats
from reports.hold.report import read_hold_report
from reports.hold.scope import By
from reports.management import ranges
from reports.management.output import ReportCommand


class Command(ReportCommand):
    help = "Print theoretical, actual and counted win for a range of gaming days, from the books as they stand."

    def add_arguments(self, parser: CommandParser) -> None:
        ranges.add_arguments(parser)
        parser.add_argument("--by", choices=[by.value for by in By], default=By.TABLE.value)
        self.add_format(parser)

    def handle(self, *, output: Path | None, **options: Any) -> None:
        scope, by = ranges.scope_from(options), By(options["by"])
        self.deliver(lambda form: formats.as_file(read_hold_report(scope, by), form), options["format"], output)
