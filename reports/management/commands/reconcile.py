import json
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import parse_day
from casino.core.text import counted
from reports.formats.plain import findings_as_text
from reports.reconciliation import heads
from reports.reconciliation.books import reconcile
from tables.patrons.mentions import data_with_cards


class Command(PitbookCommand):
    help = "Recompute the books from their sources and list every finding. Exits 1 if there is a fault."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--day", type=argument_type(parse_day), help="default: all days")
        parser.add_argument(
            "--against",
            type=Path,
            nargs="+",
            default=[],
            metavar="FILE",
            help="earlier nightly reports, as JSON, whose chain heads the books must still hold",
        )
        parser.add_argument(
            "--workers", type=int, choices=range(1, 65), default=1, metavar="N", help="check so many tables at once"
        )
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *, day: date | None, workers: int, **options: Any) -> None:
        result = reconcile(day, [heads.read(path) for path in options["against"]], workers=workers)
        findings = data_with_cards([finding.as_json() for finding in result.findings])
        if options["format"] == "json":
            body = {"findings": findings, "entries": result.entries, "hands": result.hands}
            self.stdout.write(json.dumps(body, indent=2, ensure_ascii=False))
        else:
            if findings:
                self.stdout.write(findings_as_text(findings) + "\n\n")
            self.stdout.write(
                f"Checked {counted(result.entries, 'entry', 'entries')} "
                f"and replayed {counted(result.hands, 'hand')}: "
                f"{counted(result.faults, 'fault')}, {counted(len(findings) - result.faults, 'warning')}."
            )
        if result.faults:
            raise CommandError("The records contradict each other.")
