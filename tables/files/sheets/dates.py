"""Dates and times as people write them. Nothing is guessed: a date keeps every reading that it could have."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from babel.dates import get_month_names
from dateutil import parser
from openpyxl.utils.datetime import WINDOWS_EPOCH

from casino.core.errors import DomainError
from casino.core.house import parse_zone
from tables.files.sheets.options import DateOrder

# Hours from UTC. Names that mean several zones, such as CST and IST, are understood only as the casino's own.
_ZONE_NAMES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9}
_ZONE_NAMES |= {"aest": 10, "aedt": 11, "edt": -4, "est": -5, "mdt": -6, "mst": -7, "pdt": -7}
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([-+])([01]?[0-9])(?::?([0-5][0-9]))?")
_CLOCK = re.compile(
    r"(?P<date>.*?)(?:^|[\s,]+(?:at\s+|-\s+)?|(?<=[0-9])[t_]|(?<=日))(?P<half_first>上午|下午|오전|오후)?\s*"
    r"(?P<hour>[0-9]{1,2})(?:(?P<mark>[:h.])(?P<minute>[0-9]{2})(?:(?P=mark)(?P<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r"|(?=\s*[ap]\.?m))\s*(?:(?P<half>[ap])\.?\s?m\b\.?)?\s*(?P<zone>[-+a-z][-+a-z0-9:/_ ]*)?"
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}")
_YEAR_LAST = re.compile(r"(?:[0-9]{1,2}[-./]){2}[12][0-9]{3}")
_COMPACT = re.compile(r"((?:19|20)[0-9]{6})(?:[ t_]?([0-9]{2})([0-9]{2})([0-9]{2})(z?))?")
_SERIAL = re.compile(r"([0-9]{5}|0)(?:[.,]([0-9]+))?")
_UNIX = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?")
_DAY_SECONDS = 86_400
_LONGEST = 80
_LANGUAGES = ("en", "de", "fr", "es", "pt")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


class _DateWords(parser.parserinfo):
    """The words that dateutil understands in a date, with the months' names from Babel."""

    JUMP = [*parser.parserinfo.JUMP, "de"]

    def __init__(self, order: DateOrder) -> None:
        names = [get_month_names(width, locale=tongue) for tongue in _LANGUAGES for width in ("wide", "abbreviated")]
        self.MONTHS = [
            (*english, *(months[number].strip(".") for months in names))
            for number, english in enumerate(self.MONTHS, 1)
        ]
        super().__init__(dayfirst=order == "dmy", yearfirst=order == "ymd")

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 or century_specified else 2000 + year


_date_words = cache(_DateWords)


class WrittenTime(NamedTuple):
    """The date and time in one cell. A date is in `day`, or in `readings` if it depends on the date order."""

    day: date | None = None
    readings: dict[DateOrder, date] | None = None
    clock: time | None = None
    zone: str = ""
    # A spreadsheet's day number, where midnight looks like no time at all.
    serial: bool = False

    @property
    def has_date(self) -> bool:
        return bool(self.day or self.readings)


@lru_cache(maxsize=1024, typed=True)
def parse_written_time(text: str) -> WrittenTime | None:
    """Read a date, a time or both, or return None if the text is neither."""
    try:
        if _ISO.fullmatch(text):
            moment = datetime.fromisoformat(text)
            return WrittenTime(moment.date(), clock=moment.time())
        plain = unicodedata.normalize("NFKC", text).casefold().lstrip("'")
        return _parse(plain, getattr(text, "epoch", WINDOWS_EPOCH)) if len(text) <= _LONGEST else None
    except (ValueError, ArithmeticError):
        return None


def _parse(text: str, epoch: datetime) -> WrittenTime | None:
    if match := _COMPACT.fullmatch(text):
        clock = time(int(match[2]), int(match[3]), int(match[4])) if match[2] else None
        return WrittenTime(date.fromisoformat(match[1]), clock=clock, zone=match[5] or "")
    if match := _UNIX.fullmatch(text):
        moment = datetime.fromtimestamp(int(match[1]), UTC)
        return WrittenTime(moment.date(), clock=moment.time(), zone="utc")
    if match := _SERIAL.fullmatch(text):
        seconds = round(Fraction(f"0.{match[2] or 0}") * _DAY_SECONDS)
        moment = epoch + timedelta(days=int(match[1]), seconds=seconds)
        if match[1] == "0":
            return WrittenTime(clock=moment.time())
        return WrittenTime(moment.date(), clock=moment.time() if seconds else None, serial=True)
    match = _CLOCK.fullmatch(text)
    # On its own, 14.03.26 is a date.
    if not match or (match["mark"] == "." and match["second"] and not match["date"] and _parse_date(text)):
        return _parse_date(text)
    written = _parse_date(match["date"]) if match["date"] else WrittenTime()
    return written and written._replace(clock=_clock(match), zone=(match["zone"] or "").strip())


def _clock(match: re.Match[str]) -> time:
    hour, half = int(match["hour"]), match["half"] or match["half_first"]
    afternoon = half in ("p", "下午", "오후")
    if half and hour > 12 and not afternoon:
        raise ValueError("There is no such hour in the morning.")
    if half and hour <= 12:
        hour = hour % 12 + 12 * afternoon
    return time(hour, int(match["minute"] or 0), int(match["second"] or 0))


@lru_cache(maxsize=1024)
def _parse_date(text: str) -> WrittenTime | None:
    if re.fullmatch("[0-9]{8}", text):
        return WrittenTime(date.fromisoformat(text))
    numbers, readings = re.findall("[0-9]+", text), dict[DateOrder, date]()
    # dateutil would take most of a minute over 50,000 dates of birth in this form.
    if _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, numbers)
        for order, month_and_day in zip(_ORDERS, ((second, first), (first, second)), strict=False):
            with suppress(ValueError):
                readings[order] = date(year, *month_and_day)
        return WrittenTime(readings=readings) if readings else None
    is_named = len(numbers) == 2
    orders = _ORDERS[2:] if "年" in text or "년" in text else _ORDERS
    for order in orders if len(numbers) in (2, 3) else ():
        with suppress(ValueError, ArithmeticError):
            day, again = (
                parser.parse(re.sub("[-./年月日년월일]", " ", text), _date_words(order), default=default).date()
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
            )
            # dateutil fills in a missing part, and falls back on another order when the one asked for does not fit.
            written = dict(zip(order.replace("m", "") if is_named else order, numbers, strict=True))
            if day == again and int(written["d"]) == day.day and f"{day.year}" in (written["y"], f"20{written['y']}"):
                readings[order] = day
    if is_named and len(readings) > 1:
        readings.pop("ymd", None)
    if len(set(readings.values())) == 1 and (is_named or len(numbers[0]) == 4):
        return WrittenTime(readings.popitem()[1])
    return WrittenTime(readings=readings) if readings else None


def likely_readings(readings: dict[DateOrder, date], *, today: date) -> dict[DateOrder, date]:
    """Drop a year-first reading of a short year unless it is the most recent, so that `14/03/26` is not in 2014."""
    year_first = readings.get("ymd")
    others: dict[DateOrder, date] = {order: day for order, day in readings.items() if order != "ymd"}
    past = [day for day in others.values() if day.year <= today.year]
    if year_first and past and not max(past).year < year_first.year <= today.year:
        return others
    return readings


@lru_cache(maxsize=256)
def zone_named(text: str) -> tzinfo | None:
    """Return the zone for a name such as `+08:00`, `UTC`, `HKT` or `Asia/Macau`, or None."""
    text = text.casefold()
    if text in _ZONE_NAMES:
        return timezone(timedelta(hours=_ZONE_NAMES[text]))
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    with suppress(DomainError):
        return ZoneInfo(parse_zone(text)) if "/" in text else None
    return None
