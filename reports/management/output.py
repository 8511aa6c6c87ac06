"""The base of the commands that print a report, or write it to a file, in a format that the user chooses."""

from collections.abc import Callable, Iterable
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand
from reports import formats
from reports.management import ranges


class ReportCommand(PitbookCommand):
    @staticmethod
    def add_format(parser: CommandParser, choices: Iterable[str] = formats.FORMATS) -> None:
        parser.add_argument("--format", choices=list(choices), help="default: text, or as --output ends")

    def deliver(self, render: Callable[[str], formats.File], form: str | None, output: Path | None) -> None:
        """Write the file that `render` makes for a format's name to `output`, or else to standard output."""
        ending = output.suffix.lower().lstrip(".") if output else ""
        form = form or (ending if ending in formats.FORMATS else "text")
        if output:
            self.note(ranges.write(output, render(form).content))
        elif form not in ("pdf", "xlsx"):
            self.stdout.write(render(form).content.decode("utf-8-sig"), ending="")
        elif self.stdout.isatty() or not hasattr(self.stdout, "buffer"):
            raise CommandError(f"{form.upper()} cannot be shown in a terminal; add --output FILE.")
        else:
            self.stdout.buffer.write(render(form).content)
