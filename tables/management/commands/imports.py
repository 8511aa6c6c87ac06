import json
from argparse import ArgumentParser
from typing import Any

from tabulate import tabulate

from casino.core.commands import PitbookCommand
from casino.core.days import Days
from casino.core.db.database import snapshot
from tables.api.imports import ImportList
from tables.files.imports.listing import ListedImport, list_imports


class Command(PitbookCommand):
    help = "List the files that have been imported, newest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=("text", "json"), default="text")

    def handle(self, **given: Any) -> None:
        with snapshot():
            imports = list_imports()
        if given["format"] == "json":
            self.stdout.write(json.dumps(ImportList({"imports": imports}).data, indent=2, ensure_ascii=False))
        elif imports:
            headers = ("Id", "When", "By", "File", "Stored", "State")
            self.stdout.write(tabulate(map(_row, imports), headers, "plain", disable_numparse=True))
        else:
            self.stdout.write("Nothing has been imported.")


def _row(each: ListedImport) -> tuple[str, ...]:
    state = f"{each.state}: {each.reason}" if each.reason else each.state
    return (
        str(each.id),
        f"{Days().local(each.at):%Y-%m-%d %H:%M}",
        each.by or "the server",
        each.file,
        each.stored,
        state,
    )
