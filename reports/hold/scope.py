"""What a report covers, and how its rows are cut."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Q

from casino.core.days import ONE_DAY, Days
from casino.core.errors import AgainstRules
from ledger.models import Entry, is_void
from tables.kinds import EntryKind

LONGEST_RANGE_DAYS = 3654  # Ten years, both ends included.


class By(StrEnum):
    TABLE = "table"
    KIND = "kind"
    DAY = "day"
    SHIFT = "shift"
    DEALER = "dealer"
    BET = "bet"
    PATRON = "patron"


class Cut(StrEnum):
    """The ways in which one table's day is cut into rows. Every report adds up such rows."""

    TABLE = "table"
    HOUR = "hour"
    SHIFT = "shift"
    DEALER = "dealer"
    BET = "bet"
    PATRON = "patron"

    @classmethod
    def behind(cls, by: By) -> "Cut":
        return cls.TABLE if by in (By.KIND, By.DAY) else cls(by)


class Row(NamedTuple):
    """`key` is the hour, shift or wager, or the dealer's or patron's id; empty if unknown, and for the whole day."""

    cut: Cut
    table_id: int
    day: date
    key: str = ""


class Cell(NamedTuple):
    """The finest cut that tables, days, shifts and dealers all add up from."""

    table_id: int
    day: date
    shift: str
    dealer_id: int | None

    def row(self, cut: Cut, key: object = None) -> Row:
        """This cell's row. By hour, bet or patron, the caller gives the key."""
        key = self.shift if cut is Cut.SHIFT else self.dealer_id if cut is Cut.DEALER else key
        return Row(cut, self.table_id, self.day, "" if key is None else str(key))


# What a report's row is known by, before it is given its name.
Key = int | str | date | None

# The fields of an entry that make its cell.
CELL_FIELDS = ("book_id", "gaming_day", "shift", "custodian_id")


def cell_fields(prefix: str) -> list[str]:
    return [prefix + field for field in CELL_FIELDS]


def months_before(day: date, months: int) -> date:
    """The same day of an earlier month, or that month's last."""
    year, month = divmod(day.year * 12 + day.month - months, 12)
    last = date(year, month + 1, 1) - ONE_DAY
    return last.replace(day=min(day.day, last.day))


def ends_month(day: date) -> bool:
    return (day + ONE_DAY).day == 1


@dataclass(frozen=True)
class Scope:
    """A range of gaming days, both ends included, on some tables or on all."""

    first: date
    last: date
    table_ids: tuple[int, ...] | None = None

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def on_table(self, field: str) -> Q:
        return Q() if self.table_ids is None else Q(**{f"{field}__in": self.table_ids})

    def entries(self, prefix: str) -> Q:
        """Matches the entries in scope, reached through `prefix`, such as `hand__entry__`."""
        return Q(**{f"{prefix}gaming_day__range": (self.first, self.last)}) & self.on_table(f"{prefix}book_id")

    def days(self) -> Q:
        """Matches what is kept by `book` and `day`."""
        return Q(day__range=(self.first, self.last)) & self.on_table("book_id")

    def table_days(self) -> list[tuple[int, date]]:
        """Each table's id and day that has entries, by day."""
        entries = Entry.objects.filter(self.entries(""), book__table__isnull=False).order_by("gaming_day", "book")
        return list(entries.values_list("book", "gaming_day").distinct())

    def months_earlier(self, months: int) -> "Scope":
        """A whole month is set against a whole month."""
        last = months_before(self.last, months)
        if ends_month(self.last):
            last = months_before(self.last + ONE_DAY, months) - ONE_DAY
        return replace(self, first=months_before(self.first, months), last=last)

    def previous(self) -> "Scope":
        """The same part of the month or year before, for a range from the start of one; else as many days before."""
        if self.first.day == 1 and self.first < self.last and self.first.year == self.last.year:
            if self.first.month == self.last.month:
                return self.months_earlier(1)
            if self.first.month == 1:
                return self.months_earlier(12)
        length = timedelta(days=(self.last - self.first).days + 1)
        return replace(self, first=self.first - length, last=self.last - length)


def latest_day_with_play() -> date | None:
    """Up to today: a hand that was entered while the server's clock was ahead is on a day that has not come."""
    hands = Entry.objects.filter(~is_void(), kind=EntryKind.HAND, gaming_day__lte=Days().today().day)
    return hands.order_by("-gaming_day").values_list("gaming_day", flat=True).first()


def scope_of(first: date | None, last: date | None, table_id: int | None = None) -> Scope:
    """With no last day, up to the latest day with play. With no first day, just the last."""
    if last is None:
        last = latest_day_with_play() or Days().today().day
        last = max(last, first or last)
    first = first or last
    if first > last:
        raise AgainstRules(
            "invalid_range", "The range starts on {first}, after its end on {last}.", first=first, last=last
        )
    if (last - first).days >= LONGEST_RANGE_DAYS:
        raise AgainstRules(
            "invalid_range", "A report covers up to ten years, and {first} to {last} is longer.", first=first, last=last
        )
    return Scope(first, last, None if table_id is None else (table_id,))
