"""Dates and times as people write them. Nothing is guessed: a date keeps every reading that it could have."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from casino.core.errors import DomainError
from casino.core.house import parse_zone
from tables.files.options import DateOrder

_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "jan january januar janv janvier ene enero janeiro",
            "feb february februar févr février febrero fev fevereiro",
            "mar march mär mrz märz mars marzo março",
            "apr april avr avril abr abril",
            "may mai mayo maio",
            "jun june juni juin junio junho",
            "jul july juli juil juillet julio julho",
            "aug august août ago agosto",
            "sep sept september septembre septiembre set setembro",
            "oct october okt oktober octobre octubre out outubro",
            "nov november novembre noviembre novembro",
            "dec december dez dezember déc décembre dic diciembre dezembro",
        ),
        1,
    )
    for name in names.split()
}
# Hours from UTC. Names that mean several zones, such as CST and IST, are understood only as the casino's own.
_ZONE_NAMES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9}
_ZONE_NAMES |= {"aest": 10, "aedt": 11, "edt": -4, "est": -5, "mdt": -6, "mst": -7, "pdt": -7}
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([-+])([01]?[0-9])(?::?([0-5][0-9]))?")
_CLOCK = re.compile(
    r"(?P<date>.*?)(?:^|[\s,]+(?:at\s+|-\s+)?|(?<=[0-9])[t_]|(?<=日))(?P<half_first>上午|下午|오전|오후)?\s*"
    r"(?P<hour>[0-9]{1,2})(?:(?P<mark>[:h.])(?P<minute>[0-9]{2})(?:(?P=mark)(?P<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r"|(?=\s*[ap]\.?m))\s*(?:(?P<half>[ap])\.?\s?m\b\.?)?\s*(?P<zone>[-+a-z][-+a-z0-9:/_ ]*)?"
)
_FILLER = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b|(?<=[0-9])(?:st|nd|rd|th)\b|\b(?:of|de)\b"
)
_DATE_BREAKS = re.compile(r"[-\s,./年月日년월일]+|(?<=[0-9])(?=[a-z])|(?<=[a-z])(?=[0-9])")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}")
_COMPACT = re.compile(r"((?:19|20)[0-9]{6})(?:[ t_]?([0-9]{2})([0-9]{2})([0-9]{2})(z?))?")
_SERIAL = re.compile(r"([0-9]{5}|0)(?:[.,]([0-9]+))?")
_UNIX = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_DAY_SECONDS = 86_400
_LONGEST = 80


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


@lru_cache(maxsize=1024)
def parse_written_time(text: str) -> WrittenTime | None:
    """Read a date, a time or both, or return None if the text is neither."""
    try:
        if _ISO.fullmatch(text):
            moment = datetime.fromisoformat(text)
            return WrittenTime(moment.date(), clock=moment.time())
        return _parse(unicodedata.normalize("NFKC", text).casefold().lstrip("'")) if len(text) <= _LONGEST else None
    except (ValueError, OverflowError):
        return None


def _parse(text: str) -> WrittenTime | None:
    if match := _COMPACT.fullmatch(text):
        clock = time(int(match[2]), int(match[3]), int(match[4])) if match[2] else None
        return WrittenTime(date.fromisoformat(match[1]), clock=clock, zone=match[5] or "")
    if match := _UNIX.fullmatch(text):
        moment = datetime.fromtimestamp(int(match[1]), UTC)
        return WrittenTime(moment.date(), clock=moment.time(), zone="utc")
    if match := _SERIAL.fullmatch(text):
        seconds = round(Fraction(f"0.{match[2] or 0}") * _DAY_SECONDS)
        moment = datetime.combine(_SERIAL_ZERO, time.min) + timedelta(days=int(match[1]), seconds=seconds)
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
    parts = [part for part in _DATE_BREAKS.split(_FILLER.sub(" ", text)) if part]
    if len(parts) != 3 or not all(part in _MONTHS or part.isdecimal() for part in parts):
        return None
    readings: dict[DateOrder, date] = {}
    orders: tuple[DateOrder, ...] = ("ymd",) if "年" in text or "년" in text else ("dmy", "mdy", "ymd")
    for order in orders:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        if len(year) in (2, 4) and len(day) <= 2:
            with suppress(ValueError):
                century = 2000 if len(year) == 2 else 0
                readings[order] = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    is_named = any(part in _MONTHS for part in parts)
    if is_named and len(readings) > 1:
        readings.pop("ymd", None)
    if len(readings) == 1 and (is_named or len(parts[0]) == 4):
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
