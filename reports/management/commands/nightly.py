from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser

from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import parse_day
from casino.core.house import house
from casino.core.text import clean_addresses
from reports.nightly import files, jobs, mail, schedule, sign_off


class Command(PitbookCommand):
    help = "Do now what beat and the workers would: check, report, write and mail every day that is due."

    def add_arguments(self, parser: CommandParser) -> None:
        day = argument_type(parse_day)
        parser.add_argument("--redo", type=day, metavar="DAY", help="check this day again, and store a new revision")
        parser.add_argument("--mail", type=day, metavar="DAY", help="send this day's latest report again")
        parser.add_argument(
            "--to", type=argument_type(clean_addresses), metavar="ADDRESS,…", help="with --mail; default: the list"
        )

    def handle(self, *, redo: date | None, to: list[str] | None, **options: Any) -> None:
        if to is not None and not options["mail"]:
            raise CommandError("--to goes with --mail.")
        if redo:
            schedule.redo(redo)
        built = jobs.run_due_work()
        for report in built:
            self.stdout.write(f"Stored the report for {report.day}, revision {report.revision}.")
        self.note(f"The files are in {files.report_folder()}." if built else "No report was due, or a worker has it.")
        if options["mail"]:
            self._mail(options["mail"], to or house().report_recipients)

    def _mail(self, day: date, addresses: list[str]) -> None:
        if not addresses:
            raise CommandError("The list is empty. Give --to, or set it with `pitbook house --mail-to`.")
        report = sign_off.find_report(day)
        mail.queue_for(report, addresses)
        mail.send_due()
        deliveries = report.deliveries.filter(address__in=addresses).order_by("pk")
        for delivery in deliveries.exclude(sent_at=None):
            self.stdout.write(f"Sent to {delivery.address}.")
        if failed := [f"Not sent to {each.address}: {each.error}" for each in deliveries.filter(sent_at=None)]:
            raise CommandError("\n".join(failed))
