import sys
from argparse import ArgumentParser
from contextlib import closing
from typing import Any

from django.core.management.base import CommandError

from casino.core.commands import PitbookCommand
from tables.files.imports.listing import list_imports
from tables.files.imports.undoing import find_import, finish_undoing, undo_import
from tables.management.progress import INTERRUPTED, ProgressBar


class Command(PitbookCommand):
    help = "Void all that an import stored. The file can then be imported again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="as `imports` lists it")
        parser.add_argument("--reason", required=True, metavar="TEXT")

    def handle(self, *, id: int, reason: str, **given: Any) -> None:
        if not undo_import(id, None, reason=reason):
            try:
                with closing(ProgressBar(sys.stderr)) as progress:
                    finish_undoing(find_import(id), progress)
            except KeyboardInterrupt:
                message = "Interrupted. The workers will undo the rest, or run the same command to finish now."
                raise CommandError(message, returncode=INTERRUPTED) from None
        (undone,) = list_imports([find_import(id)])
        self.stdout.write(f"Undid import {id}, of {undone.file}: {undone.stored}.")
