from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import connection
from django.utils import timezone

from casino.core.commands import PitbookCommand
from casino.ops import backups


class Command(PitbookCommand):
    help = "Copy the whole database to a file, while play goes on. It prints the file's name."
    # The backup that matters most is the one before a migration.
    needs_database = False
    needs_home = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("place", metavar="PATH", help="a new file, or a folder in which to make one")

    def handle(self, *, place: str, **options: Any) -> None:
        path = Path(place)
        if path.is_dir() or place.endswith("/"):
            path /= f"pitbook-{timezone.now():%Y%m%dT%H%M%SZ}.{'sqlite3' if connection.vendor == 'sqlite' else 'dump'}"
        try:
            backups.back_up(path)
        except OSError as error:
            raise CommandError(f"{path} cannot be written: {error.strerror}.") from error
        self.stdout.write(str(path))
