"""The options of a command that reports on a range of days."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import argument_type
from casino.core.days import parse_day
from casino.core.files import drafted, write_whole
from reports.hold.scope import Scope, scope_of
from tables.transaction import find_table


def add_arguments(parser: CommandParser, *, default_output: str = "standard output") -> None:
    day, start = argument_type(parse_day), parser.add_mutually_exclusive_group()
    start.add_argument("--from", dest="first", type=day, metavar="DAY", help="default: the same as --to")
    start.add_argument("--to-date", choices=["month", "year"], help="start with the month or year of --to")
    parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="default: the latest day with play")
    parser.add_argument("--table", metavar="CODE", help="only this table")
    parser.add_argument("--output", type=Path, metavar="FILE", help=f"default: {default_output}")


def scope_from(options: dict[str, Any]) -> Scope:
    table_id = find_table(options["table"]).pk if options["table"] else None
    scope = scope_of(options["first"], options["last"], table_id)
    if options["to_date"]:
        first = scope.last.replace(month=1 if options["to_date"] == "year" else scope.last.month, day=1)
        return scope_of(first, scope.last, table_id)
    return scope


@contextmanager
def new_export(path: Path) -> Iterator[Path]:
    """Yield a private file to fill, which becomes `path` if the block succeeds."""
    if path.exists():
        raise CommandError(f"{path} already exists, and an export never replaces a file.")
    try:
        with drafted(path) as draft:
            yield draft
    except OSError as error:
        raise CommandError(f"{path} cannot be written: {error.strerror}.") from error


def write(path: Path, content: bytes) -> str:
    """Write a file, and return the sentence that tells the user so."""
    try:
        write_whole(path, content)
    except OSError as error:
        raise CommandError(f"{path} cannot be written: {error.strerror}.") from error
    return f"Wrote {path}."
