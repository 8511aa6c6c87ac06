"""The fields of a file of records: each one's headers, help and example, and how its cells are read."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from django.utils.functional import Promise

from casino.core.errors import quoted
from casino.core.house import currency
from tables.files.sheets.dates import parse_written_time
from tables.files.sheets.findings import unreadable
from tables.files.sheets.headers import squeezed
from tables.files.sheets.options import ReadOptions
from tables.files.sheets.times import Times, moment
from tables.files.sheets.values import Amounts, label

YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "x", "是"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "否"), False
)


class Row(dict[str, Any]):
    """One row's values, by field. A field whose cell is empty is absent."""

    __slots__ = ("line",)

    def __init__(self, line: int) -> None:
        self.line = line


class Conventions(NamedTuple):
    """How one file writes its amounts and dates, which all its rows settle together."""

    amounts: Amounts
    times: Times
    options: ReadOptions


@dataclass(frozen=True)
class Field:
    """A column of text, which `clean` checks. `headers` are its other usual headers, squeezed and best first."""

    name: str
    headers: str
    help: str | Promise
    example: str = ""
    _: KW_ONLY
    required: bool = False
    clean: Callable[[Any], Any] = lambda value: value

    def observe(self, text: str, line: int, file: Conventions) -> None:
        """Let a cell count towards the file's conventions, before any cell is read."""

    def read(self, text: str, file: Conventions) -> Any:
        """Return the value of a cell that is not empty."""
        return label(text)

    def written(self, value: Any) -> str:
        """Write a value for a message."""
        return quoted(value)


@dataclass(frozen=True, kw_only=True)
class Choice(Field):
    """One of a few words. `words` gives the value of each, squeezed."""

    words: Mapping[str, Any]
    # The words that a refusal offers.
    offered: str

    def read(self, text: str, file: Conventions) -> Any:
        if (word := squeezed(label(text))) not in self.words:
            cause = "The {field} {text} is not {offered}."
            raise unreadable(cause, field=self.name, text=quoted(text), offered=self.offered)
        return self.words[word]

    def written(self, value: Any) -> str:
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)


@dataclass(frozen=True, kw_only=True)
class Amount(Field):
    """An amount of money, read as minor units. One that has a `total` is added up under that name."""

    total: str = ""
    allow_zero: bool = False
    allow_negative: bool = False

    def observe(self, text: str, line: int, file: Conventions) -> None:
        file.amounts.observe(text, line)

    def read(self, text: str, file: Conventions) -> int:
        return file.amounts.read(text, allow_zero=self.allow_zero, allow_negative=self.allow_negative)

    def written(self, value: int) -> str:
        return currency().grouped(value)


@dataclass(frozen=True, kw_only=True)
class Day(Field):
    """A date. A birth may be before 1970, or written with a two-digit year of the last century."""

    is_birth: bool = False

    def observe(self, text: str, line: int, file: Conventions) -> None:
        file.times.observe(line, day_text=text)

    def read(self, text: str, file: Conventions) -> date:
        return file.times.read_day(text, is_past=self.is_birth)

    def written(self, value: date) -> str:
        return value.isoformat()


class Moment(Field):
    """A date with its time of day."""

    def observe(self, text: str, line: int, file: Conventions) -> None:
        file.times.observe(line, time_text=text)

    def read(self, text: str, file: Conventions) -> datetime:
        when, written = file.times.read(text), parse_written_time(text)
        if not file.times.timed or not written:
            raise unreadable("{text} has no time of day; write it like 2026-03-14 20:00.", text=quoted(text))
        if when.second_at and not file.options.repeated_hour:
            cause = "{text} came twice, as the clocks went back. Add its offset from UTC, or use --repeated-hour."
            raise unreadable(cause, text=quoted(text))
        return moment(when.second_at if when.second_at and file.options.repeated_hour == "second" else when.at)

    def written(self, value: datetime) -> str:
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
