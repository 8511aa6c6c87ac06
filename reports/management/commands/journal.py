from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand
from casino.core.db.database import snapshot
from reports import formats
from reports.management import ranges
from reports.months.adjustments import journal_to_post
from reports.months.closed import closed_through


class Command(PitbookCommand):
    help = "Print each day's journal for the general ledger as CSV. A closed month's is as it was closed."

    def add_arguments(self, parser: CommandParser) -> None:
        ranges.add_arguments(parser)

    def handle(self, **options: Any) -> None:
        with snapshot():
            scope, closed = ranges.scope_from(options), closed_through()
            text = formats.journal_as_csv(journal_to_post(scope))
        if closed and scope.first <= closed:
            self.note(f"Days up to {closed} are as closed. `month_end --format adjustments` has later changes to them.")
        if options["output"]:
            self.note(ranges.write(options["output"], formats.csv_bytes(text)))
        else:
            self.stdout.write(text, ending="")
