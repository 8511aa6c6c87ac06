from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand
from casino.ops import backups


class Command(PitbookCommand):
    help = "Fill an empty installation from a backup, and reconcile it. This also moves from SQLite to PostgreSQL."
    needs_database = False
    needs_home = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--no-reconcile", action="store_true", help="leave that for later, to open sooner")

    def handle(self, *, file: Path, no_reconcile: bool, **options: Any) -> None:
        try:
            backups.restore(file)
        except OSError as error:
            raise CommandError(f"{error.filename or file} cannot be used: {error.strerror}.") from error
        self.note(f"Restored {file}.")
        if not no_reconcile:
            call_command("reconcile", stdout=self.stdout)
