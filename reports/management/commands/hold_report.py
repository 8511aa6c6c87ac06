from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand
from reports import formats
from reports.hold.report import read_hold_report
from reports.hold.scope import By
from reports.management import ranges


class Command(PitbookCommand):
    help = "Print theoretical, actual and counted win for a range of gaming days, from the books as they stand."

    def add_arguments(self, parser: CommandParser) -> None:
        ranges.add_arguments(parser)
        parser.add_argument("--by", choices=[by.value for by in By], default=By.TABLE.value)
        parser.add_argument("--format", choices=list(formats.FORMATS), help="default: text, or as --output ends")

    def handle(self, *, output: Path | None, **options: Any) -> None:
        ending = output.suffix.lower().lstrip(".") if output else ""
        form = options["format"] or (ending if ending in formats.FORMATS else "text")
        if (
            not output
            and form not in formats.TEXT_FORMATS
            and (self.stdout.isatty() or not hasattr(self.stdout, "buffer"))
        ):
            raise CommandError(f"{form.upper()} cannot be shown in a terminal; add --output FILE.")
        report = read_hold_report(ranges.scope_from(options), By(options["by"]))
        if output:
            self.note(ranges.write(output, formats.as_file(report, form).content))
        elif form in formats.TEXT_FORMATS:
            self.stdout.write(formats.TEXT_FORMATS[form](report), ending="")
        else:
            self.stdout.buffer.write(formats.as_file(report, form).content)
