from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import parse_day
from casino.core.db.database import snapshot
from reports.calibration import services


class Command(PitbookCommand):
    help = "Measure on the keyed tables what ratings hide, and with --adopt, estimate rated baccarat with the result."

    def add_arguments(self, parser: CommandParser) -> None:
        day = argument_type(parse_day)
        parser.add_argument("--from", dest="first", type=day, metavar="DAY", help="default: 30 days up to --to")
        parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="default: the latest day with play")
        parser.add_argument("--adopt", action="store_true", help="store the measured values")
        parser.add_argument("--applies-from", type=day, metavar="DAY", help="with --adopt; default: today")

    def handle(
        self, *, first: date | None, last: date | None, adopt: bool, applies_from: date | None, **options: Any
    ) -> None:
        if applies_from and not adopt:
            raise CommandError("--applies-from goes with --adopt.")
        scope = services.range_of(first, last)
        with snapshot():
            found = services.measure_days(scope)
            rows = services.compared(found)
        ending = "Nothing was stored. Add --adopt to use the measured values."
        if adopt:
            record = services.adopt(services.signed(scope, found), applies_from=applies_from, actor=None)
            ending = f"Adopted from {record.applies_from}. A value that was not measured stays as it was."
        self.stdout.write(
            f"From {scope.first} to {scope.last}: {found.table_days:,} keyed table-days, {found.hands:,} hands, "
            f"{found.visits_with_card:,} visits with a card, {found.visits_without_card:,} without, "
            f"and {found.spot_checks:,} spot checks.\n\n"
        )
        width = max(len(str(row.title)) for row in rows)
        self.stdout.write(f"{'':{width}}  Measured   Current   Default")
        for row in rows:
            cells = ("-" if value is None else f"{value:.3f}" for value in (row.measured, row.current, row.default))
            self.stdout.write(f"{row.title!s:{width}}" + "".join(f"{cell:>10}" for cell in cells))
        self.stdout.write(f"\n{ending}")
