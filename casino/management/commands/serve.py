from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.db import database
from casino.ops.server import DEFAULT_ADDRESS, Address, Listener, serve


class Command(PitbookCommand):
    help = "Run the pages, the API and the nightly job until stopped. The database is migrated first."
    # It migrates PostgreSQL too, which the other commands refuse to do.
    needs_database = False
    needs_home = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--bind",
            type=argument_type(Address.parse),
            default=DEFAULT_ADDRESS,
            metavar="HOST:PORT",
            help=f"default: {DEFAULT_ADDRESS}; port 0 takes any free one",
        )

    def handle(self, *, bind: Address, **options: Any) -> None:
        listener = Listener(bind)
        database.make_ready(migrate=True)
        ready = f"Pitbook is serving at {listener.url}/ (API docs at /api/v1/docs). Ctrl-C stops it."
        serve(listener, note=self.note, on_ready=lambda: self.note(ready))
