"""The casino's settings: its currency, chips and calendar. They are in the database, so its processes agree."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from casino.core.days import ONE_DAY, Days
from casino.core.errors import AgainstRules, DomainError, WrongState, quoted
from casino.core.models import Calendar, GamingDay, House
from casino.core.money import Currency
from casino.core.text import clean_label

DEFAULT_SHIFTS = ("day", "swing", "grave")
MOST_DENOMINATIONS = 50

_USUAL_CHIPS = {
    "EUR GBP CHF": "10000 5000 1000 500 100 50 25 20 10 5 1 0.25",
    "HKD MOP CNY PHP TWD MXN ZAR": "100000 10000 5000 1000 500 100 50 25 10 5 1",
    "JPY": "1000000 500000 100000 50000 10000 5000 1000 500 100 25",
    "KRW": "10000000 1000000 100000 10000 5000 1000 500 100",
    "VND IDR": "100000000 10000000 1000000 500000 100000 50000 10000",
}
_DOLLAR_CHIPS = "5000 1000 500 100 25 5 1 0.25"


def house() -> House:
    return House.objects.get()


@cache
def currency() -> Currency:
    """Return the casino's currency. It is cached because it is fixed for the life of a database."""
    stored = house()
    return Currency(stored.currency, stored.currency_digits)


def parse_zone(text: str) -> str:
    for name in available_timezones() - {"localtime"}:
        if name.lower() == text.strip().lower():
            return name
    raise AgainstRules("invalid_time_zone", "{text} is not a time zone; write it like Asia/Macau.", text=quoted(text))


def parse_clock(text: str) -> time:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?", text.strip())
    if not match:
        raise AgainstRules("invalid_time", "{text} is not a time of day; write it like 06:00.", text=quoted(text))
    return time(int(match[1]), int(match[2]))


def even_shifts(day_starts: time) -> list[tuple[str, time]]:
    first, length = datetime.combine(date.min, day_starts), timedelta(days=1) / len(DEFAULT_SHIFTS)
    return [(name, (first + index * length).time()) for index, name in enumerate(DEFAULT_SHIFTS)]


def _stored_shifts(shifts: Sequence[tuple[str, time]]) -> list[dict[str, str]]:
    names = [clean_label(name, what="shift name", longest=16) for name, _ in shifts]
    order = [(starts < shifts[0][1], starts) for _, starts in shifts]
    if not shifts or len(set(names)) < len(names) or order != sorted(set(order)):
        raise AgainstRules("invalid_shifts", "Give each shift a name and start of its own, in the day's order.")
    return [{"name": name, "starts": f"{starts:%H:%M}"} for name, (_, starts) in zip(names, shifts, strict=True)]


def read_seeds() -> dict[str, str]:
    """Return the currency, zone and day start that the environment sets for a new database, in stored form."""
    readers: dict[str, Callable[[str], str]] = {
        "PITBOOK_CURRENCY": lambda text: Currency.named(text).code,
        "PITBOOK_TIME_ZONE": parse_zone,
        "PITBOOK_DAY_STARTS": lambda text: f"{parse_clock(text):%H:%M}",
    }
    seeds = {}
    for variable, read in readers.items():
        try:
            if text := getattr(settings, variable):
                seeds[variable] = read(text)
        except DomainError as error:
            raise AgainstRules(error.code, "{variable}: {cause}", variable=variable, cause=error.sentence) from error
    return seeds


def seed() -> None:
    """Give a new database its settings, from the environment."""
    if House._meta.db_table not in connection.introspection.table_names():
        return
    with transaction.atomic():
        if House.objects.exists():
            return
        money = Currency.named(settings.PITBOOK_CURRENCY or "USD")
        # The usual thresholds come from US rules, and mean nothing in another currency.
        in_dollars = money.code == "USD"
        House.objects.create(
            id=1,
            currency=money.code,
            currency_digits=money.digits,
            installed_at=timezone.now(),
            approval_above_minor=10_000 * money.unit_minor if in_dollars else None,
            cash_listed_from_minor=3_000 * money.unit_minor if in_dollars else None,
            cash_flagged_above_minor=10_000 * money.unit_minor if in_dollars else None,
        )
        Calendar.objects.create(
            first_day=date.min,
            time_zone=parse_zone(settings.PITBOOK_TIME_ZONE or "UTC"),
            shifts=_stored_shifts(even_shifts(parse_clock(settings.PITBOOK_DAY_STARTS or "06:00"))),
        )
    currency.cache_clear()


def require_environment_to_agree() -> None:
    """Refuse a currency, zone or day start in the environment that the database has never had.

    Past calendars count, so that a change of calendar does not stop a restart.
    """
    days = Days()
    calendars = [
        days.calendar(days.today().day),
        days.calendar(date.min),
        *Calendar.objects.exclude(first_day=date.min),
    ]
    stored = {
        "PITBOOK_CURRENCY": [currency().code],
        "PITBOOK_TIME_ZONE": [calendar.time_zone for calendar in calendars],
        "PITBOOK_DAY_STARTS": [calendar.shifts[0]["starts"] for calendar in calendars],
    }
    for variable, text in read_seeds().items():
        if text not in stored[variable]:
            raise WrongState(
                "setting_contradicts_database",
                "{variable} is {text}, but this database uses {stored}. Unset the variable; `pitbook house` shows "
                "the settings and changes those that can change. Another currency needs a new data folder or "
                "database.",
                variable=variable,
                text=text,
                stored=stored[variable][0],
            )


def calendar_is_unused() -> bool:
    return not GamingDay.objects.exists()


def replace_calendar(*, time_zone: str, day_starts: time) -> None:
    """Set the zone and hour for all days, past ones too, while nothing has been recorded on any."""
    if not calendar_is_unused():
        raise WrongState("day_already_fixed", "Days have been recorded, so a change must start on a future day.")
    shifts = _stored_shifts(even_shifts(day_starts))
    Calendar.objects.create(first_day=date.min, time_zone=parse_zone(time_zone), shifts=shifts)


def change_calendar(*, first_day: date, time_zone: str, shifts: Sequence[tuple[str, time]]) -> Calendar:
    """Cut the days differently from `first_day` on. The day before it grows or shrinks to meet it."""
    today = Days().today().day
    last_fixed = max(today, GamingDay.objects.aggregate(day=Max("day"))["day"] or today)
    if first_day <= last_fixed + ONE_DAY:
        raise WrongState(
            "day_already_fixed",
            "The end of {last_fixed} is already fixed, so the earliest day for a change is {earliest}.",
            last_fixed=last_fixed,
            earliest=last_fixed + 2 * ONE_DAY,
        )
    with transaction.atomic():
        calendar = Calendar.objects.create(
            first_day=first_day, time_zone=parse_zone(time_zone), shifts=_stored_shifts(shifts)
        )
        before = Days().named(first_day - ONE_DAY)
        if before.ends_at <= before.starts_at:
            raise AgainstRules("invalid_shifts", "That change would leave {day} with no hours.", day=before.day)
    return calendar


def usual_denominations_minor(money: Currency) -> list[int]:
    """Return the chips that are offered in a currency until the casino sets its own, largest first."""
    otherwise = _DOLLAR_CHIPS if money.digits else _USUAL_CHIPS["JPY"]
    values = next((values for codes, values in _USUAL_CHIPS.items() if money.code in codes.split()), otherwise)
    return [money.parse(value) for value in values.split()]


def denominations_minor() -> list[int]:
    """Return the casino's chip denominations, largest first."""
    return list(house().chip_denominations_minor) or usual_denominations_minor(currency())


def parse_denominations(text: str) -> list[int]:
    """Read `1000 100 0.25`. A comma inside a number is refused, since `2,500` could be one chip or two."""
    values = {currency().parse(word.removesuffix(",")) for word in text.split()}
    if len(values) > MOST_DENOMINATIONS:
        raise AgainstRules(
            "invalid_setting",
            "Give at most {most} denominations, not {count}.",
            most=MOST_DENOMINATIONS,
            count=len(values),
        )
    return sorted(values, reverse=True)


def denominations_text(values_minor: list[int]) -> str:
    """Write denominations in the form that `parse_denominations` reads."""
    money = currency()
    return " ".join(money.text(v) if v % money.unit_minor else str(v // money.unit_minor) for v in values_minor)
