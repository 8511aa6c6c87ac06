"""What all of Pitbook's commands share."""

import sys
from argparse import ArgumentTypeError
from collections.abc import Callable
from getpass import getpass
from typing import Any, TypeVar

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from casino.core.db import database
from casino.core.errors import DomainError

Value = TypeVar("Value")


class PitbookCommand(BaseCommand):
    """Gets the database ready first, and turns a refusal into a message and exit status 1."""

    needs_database = True
    # A command that prepares the database itself sets this, to have only the data folder made.
    needs_home = False
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                database.make_ready()
            return super().execute(*args, **options)
        except DomainError as error:
            raise CommandError(error.message) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error

    def note(self, message: str) -> None:
        """Write a message to standard error, without an error's colour."""
        self.stderr.write(message, style_func=str)


def argument_type(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """Let argparse report a parser's refusal in that parser's own words."""

    def parse_argument(text: str) -> Value:
        try:
            return parse(text)
        except DomainError as error:
            raise ArgumentTypeError(error.message) from error

    return parse_argument


def ask_password() -> str:
    """Read a password from the terminal or standard input. Other users could see one given as an argument."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if password != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password
