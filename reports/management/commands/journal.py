from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand
from casino.core.db.database import snapshot
from casino.core.house import house
from reports import formats
from reports.management import ranges
from reports.nightly.sections.journal import journal_lines


class Command(PitbookCommand):
    help = "Print each day's journal for the general ledger as CSV, from the books as they stand."

    def add_arguments(self, parser: CommandParser) -> None:
        ranges.add_arguments(parser)

    def handle(self, **options: Any) -> None:
        with snapshot():
            text = formats.journal_as_csv(journal_lines(ranges.scope_from(options), house()))
        if options["output"]:
            self.note(ranges.write(options["output"], formats.csv_bytes(text)))
        else:
            self.stdout.write(text, ending="")
