from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from casino.core.text import counted
from tables.files.records import KINDS, check_records, store_records
from tables.files.sheets.command import ImportCommand
from tables.files.sheets.options import ReadOptions


class Command(ImportCommand):
    help = "Bring in records from a CSV or XLSX file. The whole file is checked first, and nothing is added twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(KINDS), metavar="KIND", help=", ".join(KINDS))
        self.add_file_arguments(parser)
        fields = (f"Of {name}: {', '.join(each.name for each in kind.fields)}." for name, kind in KINDS.items())
        parser.epilog = f"The fields. {' '.join(fields)}"

    def handle(self, *args: Any, **given: Any) -> None:
        kind, dry_run = KINDS[given["kind"]], given["dry_run"]
        options = ReadOptions(**self.read_options(given, kind.vocabulary))
        checked = check_records(kind, self.source(given), options, None)
        self.print_findings(checked.notes, checked.bad_rows, all_errors=given["all_errors"])
        if checked.bad_rows:
            raise CommandError(f"The file has {counted(len(checked.bad_rows), 'bad row')}, so nothing was imported.")
        tally = checked.tally if dry_run else store_records(checked, None, file_name=given["file"].name)
        for sentence in tally.sentences(stored=not dry_run):
            self.stdout.write(sentence)
