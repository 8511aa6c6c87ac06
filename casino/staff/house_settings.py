"""Changing the casino's settings, with each change in the audit trail, and looking up what they were on a past day."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from datetime import date, time
from typing import Any

from django.db import transaction
from django.utils import timezone

from casino.core import house
from casino.core.days import Days
from casino.core.errors import AgainstRules, Forbidden
from casino.core.models import House
from casino.core.tax import Tier, tax_rate_text
from casino.core.text import clean_label, counted
from casino.staff.models import PastSettings, User
from casino.staff.roles import Role
from ledger.journal import lock_house_book, log_house_event
from ledger.models import Entry
from ledger.seals import NewSeal, last_sealed, seal_of

MINIMUM_AGES = range(16, 31)
# The past values of these settings are kept, because they shape a day's report.
_WITH_HISTORY = (
    "over_short_tolerance_minor",
    "cash_listed_from_minor",
    "cash_flagged_above_minor",
    "hold_variation_points",
    "gl_accounts",
    "minimum_age",
)


def require_manager(actor: User | None) -> None:
    if actor is not None and not actor.is_admin:
        raise Forbidden("wrong_role", "Only those who manage staff may change the casino's settings.")


def _log(memo: str, actor: User | None, *seals: NewSeal) -> None:
    log_house_event("settings_changed", memo, actor_id=actor.pk if actor else None, seals=seals)


@transaction.atomic
def _change(memo: str, actor: User | None, **values: Any) -> None:
    require_manager(actor)
    lock_house_book()
    past = PastSettings.objects.create(replaced_at=timezone.now(), values=House.objects.values(*_WITH_HISTORY).get())
    House.objects.update(**values)
    _log(memo, actor, seal_of(past), seal_of(house.house(), *values))


def rename(name: str, *, actor: User | None = None) -> None:
    name = clean_label(name, what="casino's name", longest=100)
    memo = f"The casino's name is {name}."
    _change(memo, actor, name=name)


def set_tolerance(amount_minor: int, *, actor: User | None = None) -> None:
    """Set how far a box's net over/short may go before it draws a warning."""
    house.currency().check(amount_minor, allow_zero=True)
    memo = f"The over/short tolerance is {house.currency().grouped(amount_minor)}."
    _change(memo, actor, over_short_tolerance_minor=amount_minor)


def store_approval_limit(amount_minor: int | None, *, actor: User | None) -> None:
    """Store the sum above which a second person is needed. `set_approval_limit` first decides whether it may be."""
    memo = "There is no approval limit, so no sum needs a second person."
    if amount_minor is not None:
        house.currency().check(amount_minor, allow_zero=True)
        memo = f"Sums above {house.currency().grouped(amount_minor)} need a second person."
    _change(memo, actor, approval_above_minor=amount_minor)


def set_cash_thresholds(
    listed_from_minor: int | None, flagged_above_minor: int | None, *, actor: User | None = None
) -> None:
    """Set the amounts at which a patron's cash for the day is listed and flagged. None means no threshold."""
    check_cash_thresholds(listed_from_minor, flagged_above_minor)
    grouped = house.currency().grouped
    listed = "have no threshold for listing"
    if listed_from_minor is not None:
        listed = f"are listed from {grouped(listed_from_minor)}"
    flagged = "never flagged" if flagged_above_minor is None else f"flagged above {grouped(flagged_above_minor)}"
    memo = f"Cash and chips {listed}, and {flagged}."
    _change(memo, actor, cash_listed_from_minor=listed_from_minor, cash_flagged_above_minor=flagged_above_minor)


def check_cash_thresholds(listed_from_minor: int | None, flagged_above_minor: int | None) -> None:
    if listed_from_minor is not None and flagged_above_minor is not None and listed_from_minor > flagged_above_minor:
        listed, flagged = map(house.currency().grouped, (listed_from_minor, flagged_above_minor))
        raise AgainstRules(
            "invalid_setting",
            "What is flagged above {flagged} cannot be listed only from {listed}.",
            flagged=flagged,
            listed=listed,
        )


def set_chip_denominations(denominations_minor: Collection[int], *, actor: User | None = None) -> None:
    """Set the chips that forms and the console offer. An empty list brings back the currency's usual ones."""
    money, values = house.currency(), sorted(set(denominations_minor), reverse=True)
    for value in values:
        money.check(value)
    memo = f"The chips are {'; '.join(map(money.grouped, values)) or f'the usual ones for {money.code}'}."
    _change(memo, actor, chip_denominations_minor=values)


def set_scanner_codes(codes: Mapping[str, str], *, actor: User | None = None) -> None:
    """Replace the scanner's code table with one that `tables.scanner` has read. An empty one turns scanning off."""
    _change(f"The scanner's codes were replaced. Codes now set: {len(codes)}.", actor, scanner_codes=dict(codes))


def set_hold_variation(points: int, *, actor: User | None = None) -> None:
    if not 0 <= points <= 100:
        raise AgainstRules(
            "invalid_setting", "The variation is 0 to 100 percentage points, not {points}.", points=points
        )
    memo = f"A month's hold needs explaining beyond {points} points from its base period."
    _change(memo, actor, hold_variation_points=points)


def set_patron_retention(years: int, *, actor: User | None = None) -> None:
    if not 1 <= years <= 50:
        raise AgainstRules("invalid_setting", "Patrons are kept for 1 to 50 years, not {years}.", years=years)
    memo = f"A patron may be erased {counted(years, 'year')} after their last activity."
    _change(memo, actor, patron_retention_years=years)


def set_minimum_age(years: int, *, actor: User | None = None) -> None:
    if years not in MINIMUM_AGES:
        least, most = MINIMUM_AGES[0], MINIMUM_AGES[-1]
        text = "The minimum age is {least} to {most} years, not {years}."
        raise AgainstRules("invalid_setting", text, least=least, most=most, years=years)
    _change(f"Patrons must be {years} or older.", actor, minimum_age=years)


@transaction.atomic
def set_report_recipients(addresses: Sequence[str], *, actor: User | None = None) -> None:
    """Set who gets the nightly report. An address that is dropped stops getting patrons' data too."""
    memo = f"Reports are mailed to {', '.join(addresses) or 'nobody'}."
    _change(memo, actor, report_recipients=list(addresses))
    marked = house.house().patron_data_recipients
    if (still_marked := [address for address in marked if address in addresses]) != marked:
        set_patron_data_recipients(still_marked, actor=actor)


@transaction.atomic
def set_patron_data_recipients(addresses: Sequence[str], *, actor: User | None = None) -> None:
    """Mark the recipients whose mail names patrons and has the cash list."""
    check_patron_data_recipients(addresses, recipients=house.house().report_recipients)
    memo = f"Patrons' names and the cash list are mailed to {', '.join(addresses) or 'nobody'}."
    _change(memo, actor, patron_data_recipients=list(addresses))


def check_patron_data_recipients(addresses: Sequence[str], *, recipients: Collection[str]) -> None:
    for address in addresses:
        if address not in recipients:
            raise AgainstRules(
                "invalid_setting", "{address} is not among those to whom reports are mailed.", address=address
            )


def set_two_step_roles(roles: Collection[str], *, actor: User | None = None) -> None:
    """Set the roles that must sign in with an authenticator."""
    chosen = sorted(set(map(Role, roles)), key=list(Role).index)
    memo = f"Two-step sign-in is required of {', '.join(str(role.label) for role in chosen) or 'no role'}."
    _change(memo, actor, two_step_roles=[role.value for role in chosen])


@transaction.atomic
def set_gl_account(kind: str, code: str, *, actor: User | None = None) -> None:
    code = clean_label(code, what="general-ledger code", longest=64)
    memo = f"The journal calls {kind} {code}."
    _change(memo, actor, gl_accounts=last_sealed(house.house(), "gl_accounts") | {kind: code})


def set_tax_rate(tiers: Sequence[Tier] | None, *, actor: User | None = None) -> None:
    """Set the rate of tax for months that are still open. With none, their tax is unknown."""
    memo = f"The tax rate is {tax_rate_text(tiers) if tiers else 'not set'}."
    _change(memo, actor, tax_tiers=list(map(list, tiers or ())))


def set_tax_lines(names: Collection[str], *, actor: User | None = None) -> None:
    """Switch on just these lines of the tax worksheet, for months that are still open."""
    chosen = sorted(set(names))
    _change(f"The tax worksheet's lines are: {', '.join(chosen) or 'none'}.", actor, tax_lines=chosen)


@transaction.atomic
def change_calendar(
    *, first_day: date, time_zone: str, shifts: Sequence[tuple[str, time]], actor: User | None = None
) -> None:
    require_manager(actor)
    calendar = house.change_calendar(first_day=first_day, time_zone=time_zone, shifts=shifts)
    memo = f"From {first_day}: {time_zone}; {', '.join(f'{name} {at:%H:%M}' for name, at in shifts)}."
    _log(memo, actor, seal_of(calendar))


class SettingsHistory:
    """The casino's settings on past gaming days. The history is read once, for any number of days."""

    def __init__(self) -> None:
        self._current, self._days = house.house(), Days()
        # A change dated in the future was made under a wrong clock, and is in force already.
        self._past = list(PastSettings.objects.filter(replaced_at__lte=timezone.now()).order_by("-pk"))
        self._first_used_at = Entry.objects.order_by("pk").values_list("recorded_at", flat=True).first()

    def highest(self, name: str) -> int:
        """Return the highest value that a setting has ever had."""
        now = getattr(self._current, name)
        return int(max([now, *(past.values.get(name, now) for past in self._past)]))

    def on(self, day: date) -> House:
        """Return an unsaved copy as of the day's end. A day from before Pitbook was in use gets today's settings."""
        settings, ends_at = copy(self._current), self._days.named(day).ends_at
        if self._first_used_at and self._first_used_at < ends_at:
            for past in self._past:
                if past.replaced_at >= ends_at:
                    for name, value in past.values.items():
                        setattr(settings, name, value)
        return settings
