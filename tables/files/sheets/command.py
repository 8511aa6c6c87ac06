"""What the commands that import a file share: the options that say how to read it, and how its faults are printed."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from casino.core.commands import PitbookCommand, argument_type
from casino.core.errors import Malformed, quoted
from casino.core.text import counted
from casino.core.typed_numbers import DecimalMark
from tables.files.sheets.findings import BadRow, grouped
from tables.files.sheets.headers import Vocabulary
from tables.files.sheets.options import DateOrder, ReadOptions, parse_encoding
from tables.files.sheets.reader import Source


def _parse_column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise Malformed("invalid_column", "{text} is not FIELD=HEADER, like shoe=shoe_id.", text=quoted(text))
    return field, header


class ImportCommand(PitbookCommand):
    def add_file_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="CSV or XLSX; - for standard input")
        add("--dry-run", action="store_true", help="only check")
        add("--all-errors", action="store_true", help="name every bad row, and not only the first few of each kind")

        add = parser.add_argument_group("how to read it").add_argument
        add(
            "--column",
            action="append",
            type=argument_type(_parse_column),
            metavar="FIELD=HEADER",
            help="which column holds a field; FIELD= leaves it out",
        )
        add("--ignore", action="append", metavar="HEADER", help="a column that does not matter")
        add("--date-order", choices=get_args(DateOrder), help="how to read 01/02/2026")
        add(
            "--decimal",
            choices=get_args(DecimalMark),
            type=lambda text: {".": "point", "dot": "point", ",": "comma"}.get(text, text),
            help="the decimal mark, which says how to read 1,250",
        )
        add(
            "--encoding", type=argument_type(parse_encoding), help="of a CSV file that is not UTF-8, like cp1252 or gbk"
        )
        add("--sheet", metavar="NAME", help="of a workbook in which several would do")
        add("--time-zone", metavar="ZONE", help="of times that name none (default: the casino's)")
        add("--repeated-hour", choices=("first", "second"), help="for unclear times when the clocks went back")

    def source(self, given: dict[str, Any]) -> Source:
        return sys.stdin.buffer if str(given["file"]) == "-" else Path(given["file"])

    def read_options(self, given: dict[str, Any], vocabulary: Vocabulary) -> dict[str, Any]:
        """Return the fields of `ReadOptions`, from the command's arguments."""
        columns = {vocabulary.parse_field(field): header for field, header in given["column"] or ()}
        given = given | {"columns": columns, "ignore": tuple(given["ignore"] or ())}
        return {field.name: given[field.name] for field in fields(ReadOptions)}

    def print_findings(self, notes: Iterable[str], bad_rows: Iterable[BadRow], *, all_errors: bool) -> None:
        for note in notes:
            self.note(f"Note: {note}")
        if all_errors:
            for row in bad_rows:
                self.note(str(row))
            return
        for group in grouped(bad_rows):
            for row in group.first:
                self.note(str(row))
            if group.more:
                self.note(f"  … and {counted(group.more, 'more row')} like these, {group.count:,} in all.")
