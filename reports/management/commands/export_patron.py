from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand
from casino.core.text import counted
from reports.management import ranges
from reports.patrons.export import export_name, write_export
from tables.patrons.cards import find_patron


class Command(PitbookCommand):
    help = "Write all that is held about a patron to a ZIP of CSV files, and put that in the audit trail."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("card", metavar="CARD")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: patron-ID.zip")

    def handle(self, *, card: str, output: Path | None, **options: Any) -> None:
        patron = find_patron(card)
        path = output or Path(export_name(patron))
        with ranges.new_export(path) as draft, draft.open("w+b") as file:
            counts = write_export(patron, None, file)
        self.note(f"Exported {counted(counts['entries'], 'entry', 'entries')} and {counted(counts['bets'], 'bet')}.")
        self.stdout.write(str(path))
