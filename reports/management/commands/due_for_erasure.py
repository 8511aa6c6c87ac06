import json
from itertools import islice
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import PitbookCommand
from casino.core.db.database import snapshot
from casino.core.text import counted
from reports.patrons.retention import due_for_erasure, with_last_activity

_AT_ONCE = 1000


class Command(PitbookCommand):
    help = "List the patrons who may be erased today."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, **options: Any) -> None:
        due = []
        with snapshot():
            people = due_for_erasure().order_by("key").iterator(_AT_ONCE)
            while some := with_last_activity(islice(people, _AT_ONCE)):
                due += some
        if options["format"] == "json":
            rows = [{"id": pk, "patron": card, "name": name, "last_active_on": str(day)} for pk, card, name, day in due]
            self.stdout.write(json.dumps({"patrons": rows}, indent=2, ensure_ascii=False))
        else:
            for _, card, name, day in due:
                self.stdout.write(f"{day}  {card}  {name}".rstrip())
            self.note(f"{counted(len(due), 'patron')} may be erased. Each line starts with their last active day.")
