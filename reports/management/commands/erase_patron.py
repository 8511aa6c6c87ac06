import json
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from casino.core.commands import PitbookCommand
from reports.nightly.files import publish_reports
from reports.patrons.erasure import erase_patron
from tables.patrons.cards import find_patron


class Command(PitbookCommand):
    help = "Erase a patron's names, cards and documents for good. Without --yes, only say what that would do."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("card", metavar="CARD")
        parser.add_argument("--reason", default="", metavar="TEXT", help="kept for good, so it must not name them")
        parser.add_argument("--yes", action="store_true", help="do it; this cannot be undone")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *, card: str, reason: str, yes: bool, **options: Any) -> None:
        with transaction.atomic():
            done = erase_patron(patron=find_patron(card), actor=None, reason=reason)
            transaction.set_rollback(not yes)
        if yes:
            publish_reports()
        if options["format"] == "json":
            body = {"erased": yes} | done._asdict() | {"not_reached": done.not_reached._asdict()}
            self.stdout.write(json.dumps(body | {"entry_id": done.entry_id if yes else None}, indent=2))
        else:
            opening = "Done." if yes else "Nothing has been erased. Add --yes to do the following for good."
            self.stdout.write(f"{opening}\n{done.in_words()}\n{done.not_reached.in_words()}")
