from datetime import date, time
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from casino.core import house
from casino.core.commands import PitbookCommand, argument_type
from casino.core.days import Days, parse_day
from casino.core.errors import Malformed, quoted
from casino.core.models import Calendar
from casino.core.tax import parse_tax_rate, tax_rate_text
from casino.core.text import clean_addresses, counted
from casino.staff import house_settings
from casino.staff.roles import PEOPLE
from reports.months.worksheet import SWITCHES, parse_switches
from tables.approvals.approval_limit import set_approval_limit
from tables.kinds import AccountKind
from tables.scanner import parse_scanner_codes, scanner_codes_text


def _parse_shifts(text: str) -> list[tuple[str, time]]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise Malformed("invalid_shifts", "Write the shifts like day=06:00,swing=14:00,grave=22:00.")
    return [(name, house.parse_clock(starts)) for name, _, starts in pairs]


def _parse_gl_account(text: str) -> tuple[str, str]:
    kind, equals, code = text.partition("=")
    if not equals or kind not in tuple(AccountKind):
        raise Malformed(
            "invalid_setting",
            "Write it like game_win=4100. The accounts are {accounts}.",
            accounts=", ".join(AccountKind),
        )
    return kind, code


def _parse_roles(text: str) -> list[str]:
    roles = text.replace(",", " ").split()
    for role in roles:
        if role not in PEOPLE:
            raise Malformed(
                "invalid_setting",
                "{role} is not a role. The roles are {values}.",
                role=quoted(role),
                values=", ".join(PEOPLE),
            )
    return roles


def _threshold_text(amount_minor: int | None) -> str:
    return "(not set)" if amount_minor is None else house.currency().grouped(amount_minor)


class Command(PitbookCommand):
    help = "Show the casino's settings, or change them."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--name")
        add("--tolerance", metavar="AMOUNT", help="the net over/short of a box that draws no warning")
        add("--approval-above", metavar="AMOUNT", help="a credit limit or write-off that needs two people; '' for none")
        add("--cash-listed-from", metavar="AMOUNT", help="of a patron's cash in or chips away in a day; '' for none")
        add("--cash-flagged-above", metavar="AMOUNT", help="'' for none")
        add("--minimum-age", type=int, metavar="YEARS", help="below which a patron may not play")
        add("--chips", metavar="AMOUNTS", help="the denominations, like '1000 100 25'; '' for the usual")
        add(
            "--scanner-codes",
            type=argument_type(parse_scanner_codes),
            metavar="CODE=CARD,…",
            help="every code that a scanner types, like 0113=Kh; '' for none",
        )
        add("--hold-variation", type=int, metavar="POINTS", help="beyond which a month needs explaining")
        add("--retention-years", type=int, metavar="YEARS", help="after which an inactive patron may be erased")
        add(
            "--mail-to",
            type=argument_type(clean_addresses),
            metavar="ADDRESS,…",
            help="who gets reports; '' for nobody",
        )
        add(
            "--mail-patrons-to",
            type=argument_type(clean_addresses),
            metavar="ADDRESS,…",
            help="those of them who also get patrons' names and the cash list; '' for nobody",
        )
        add(
            "--require-two-step",
            type=argument_type(_parse_roles),
            metavar="ROLE,…",
            help="who must sign in with an authenticator; '' for nobody",
        )
        add(
            "--gl-account",
            type=argument_type(_parse_gl_account),
            action="append",
            default=[],
            metavar="ACCOUNT=CODE",
            help="what the journal calls an account",
        )
        add("--tax-rate", metavar="RATE", help="like 6.75%%, or '3.5%%; 6.75%% above 50000'; '' for none")
        add(
            "--tax-lines",
            type=argument_type(parse_switches),
            metavar="LINE,…",
            help=f"the tax worksheet's lines to switch on, of: {', '.join(SWITCHES)}; '' for none",
        )
        add("--time-zone", type=argument_type(house.parse_zone), metavar="ZONE")
        day = parser.add_mutually_exclusive_group()
        day.add_argument(
            "--day-starts", type=argument_type(house.parse_clock), metavar="HH:MM", help="with three even shifts"
        )
        day.add_argument(
            "--shifts", type=argument_type(_parse_shifts), metavar="NAME=HH:MM,…", help="the first starts the day"
        )
        add(
            "--from",
            dest="first_day",
            type=argument_type(parse_day),
            metavar="DAY",
            help="when a new zone, hour or shifts begin",
        )

    @transaction.atomic
    def handle(self, *, first_day: date | None, time_zone: str | None, **options: Any) -> None:
        shifts = house.even_shifts(options["day_starts"]) if options["day_starts"] else options["shifts"]
        if bool(first_day) != bool(time_zone or shifts):
            raise CommandError(
                "A new zone, hour or shifts apply from a future day: give the change and --from together."
            )
        if options["name"] is not None:
            house_settings.rename(options["name"])
        if options["tolerance"] is not None:
            house_settings.set_tolerance(house.currency().parse(options["tolerance"], allow_zero=True))
        if (above := options["approval_above"]) is not None:
            set_approval_limit(house.currency().parse(above, allow_zero=True) if above else None)
        if options["minimum_age"] is not None:
            house_settings.set_minimum_age(options["minimum_age"])
        if options["chips"] is not None:
            house_settings.set_chip_denominations(house.parse_denominations(options["chips"]))
        if options["require_two_step"] is not None:
            house_settings.set_two_step_roles(options["require_two_step"])
        if options["scanner_codes"] is not None:
            house_settings.set_scanner_codes(options["scanner_codes"])
        self._set_reporting(options)
        if first_day:
            then = Days().calendar(first_day)
            shifts = shifts or [(shift["name"], time.fromisoformat(shift["starts"])) for shift in then.shifts]
            house_settings.change_calendar(first_day=first_day, time_zone=time_zone or then.time_zone, shifts=shifts)
        self._show()

    def _set_reporting(self, options: dict[str, Any]) -> None:
        given = {name: options[name] for name in ("cash_listed_from", "cash_flagged_above")}
        if any(text is not None for text in given.values()):
            thresholds = {name: getattr(house.house(), f"{name}_minor") for name in given}
            for name, text in given.items():
                if text is not None:
                    thresholds[name] = house.currency().parse(text, allow_zero=True) if text else None
            house_settings.set_cash_thresholds(*thresholds.values())
        if options["hold_variation"] is not None:
            house_settings.set_hold_variation(options["hold_variation"])
        if options["retention_years"] is not None:
            house_settings.set_patron_retention(options["retention_years"])
        if options["mail_to"] is not None:
            house_settings.set_report_recipients(options["mail_to"])
        if options["mail_patrons_to"] is not None:
            house_settings.set_patron_data_recipients(options["mail_patrons_to"])
        if options["tax_rate"] is not None:
            house_settings.set_tax_rate(parse_tax_rate(options["tax_rate"]))
        if options["tax_lines"] is not None:
            house_settings.set_tax_lines(options["tax_lines"])
        for kind, code in options["gl_account"]:
            house_settings.set_gl_account(kind, code)

    def _show(self) -> None:
        days, stored = Days(), house.house()
        today = days.today().day
        lines = {
            "Name": stored.name or "(none)",
            "Currency": stored.currency,
            "Minimum age": f"{stored.minimum_age}",
            "Chips": house.denominations_text(house.denominations_minor()),
            "Scanner codes": scanner_codes_text(stored.scanner_codes) or "(none)",
            "Over/short tolerance": house.currency().grouped(stored.over_short_tolerance_minor),
            "Approval above": _threshold_text(stored.approval_above_minor),
            "Cash listed from": _threshold_text(stored.cash_listed_from_minor),
            "Cash flagged above": _threshold_text(stored.cash_flagged_above_minor),
            "Hold variation": f"{stored.hold_variation_points} points",
            "Reports go to": ", ".join(stored.report_recipients) or "(nobody)",
            "Patrons' data goes to": ", ".join(stored.patron_data_recipients) or "(nobody)",
            "Patrons kept for": counted(stored.patron_retention_years, "year"),
            "Two-step required of": ", ".join(stored.two_step_roles) or "(nobody)",
            "General ledger": ", ".join(map("=".join, sorted(stored.gl_accounts.items()))) or "(Pitbook's own names)",
            "Tax rate": tax_rate_text(stored.tax_tiers) or "(not set)",
            "Tax worksheet's lines": ", ".join(stored.tax_lines) or "(none)",
            "Gaming day": f"{today}",
        }
        coming = Calendar.objects.filter(first_day__gt=today).order_by("first_day").values_list("first_day", flat=True)
        for day in [today, *coming]:
            calendar = days.calendar(day)
            shifts = ", ".join(f"{shift['name']} from {shift['starts']}" for shift in calendar.shifts)
            lines["Zone and shifts" if day == today else f"From {day}"] = f"{calendar.time_zone}; {shifts}"
        self.stdout.write("\n".join(f"{label:<22}{value}" for label, value in lines.items()))
