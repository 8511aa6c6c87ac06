from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand
from casino.core.text import counted
from reports.export import export
from reports.management import ranges


class Command(PitbookCommand):
    help = "Write a period's records to a ZIP of CSV files that can be read without Pitbook."

    def add_arguments(self, parser: CommandParser) -> None:
        ranges.add_arguments(parser, default_output="pitbook-FROM-to-TO.zip")

    def handle(self, *, output: Path | None, **options: Any) -> None:
        scope = ranges.scope_from(options)
        path = output or Path(f"pitbook-{scope.first}-to-{scope.last}.zip")
        with ranges.new_export(path) as draft:
            counts = export(scope, draft)
        self.note(f"Exported {counted(counts['entries'], 'entry', 'entries')} and {counted(counts['bets'], 'bet')}.")
        self.stdout.write(str(path))
