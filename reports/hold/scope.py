"""The days and tables that a report covers, and the ways in which its rows are grouped."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Max, Q

from casino.core.days import ONE_DAY, Days
from casino.core.errors import AgainstRules
from ledger.models import Entry, is_void
from tables.kinds import EntryKind
from tables.models import RATED_TRACKING, Box, PastDay

LONGEST_RANGE_DAYS = 3654  # Ten years, both ends included.


class By(StrEnum):
    """The groupings in which a report can be asked for."""

    TABLE = "table"
    PIT = "pit"
    GAME = "game"
    KIND = "kind"
    DAY = "day"
    SHIFT = "shift"
    DEALER = "dealer"
    BET = "bet"
    PATRON = "patron"


# The groupings that are sums of whole tables. Each is named after the table's field.
OF_TABLES = (By.PIT, By.GAME, By.KIND)
# The row of a report by bet that holds the rated boxes, whose win belongs to no one wager.
RATED_PLAY = "rated"


class Cut(StrEnum):
    """The ways in which one table's day is cut into rows. Every report is a sum of such rows."""

    TABLE = "table"
    HOUR = "hour"
    SHIFT = "shift"
    DEALER = "dealer"
    BET = "bet"
    PATRON = "patron"

    @classmethod
    def behind(cls, by: By) -> "Cut":
        """Return the cut whose rows add up to the rows of this grouping."""
        return cls.TABLE if by in (*OF_TABLES, By.DAY) else cls(by)


class RowKey(NamedTuple):
    """Identifies one row of one table's day.

    `key` is the hour, shift or wager, or the id of the dealer or patron. It is empty if unknown, and for the whole day.
    """

    cut: Cut
    table_id: int
    day: date
    key: str = ""


class Cell(NamedTuple):
    """One dealer's part of one shift at one table. Rows by table, day, shift and dealer are all sums of cells."""

    table_id: int
    day: date
    shift: str
    dealer_id: int | None

    def row(self, cut: Cut, key: object = None) -> RowKey:
        """Return the row that this cell adds to. By hour, bet or patron, the caller gives the key."""
        key = self.shift if cut is Cut.SHIFT else self.dealer_id if cut is Cut.DEALER else key
        return RowKey(cut, self.table_id, self.day, "" if key is None else str(key))


# The id, day or text by which a report's row is grouped, before it is given a name for people.
Key = int | str | date | None


def cell_fields(prefix: str) -> list[str]:
    """Return the lookups that give an entry's `Cell`."""
    return [prefix + field for field in ("book_id", "gaming_day", "shift", "custodian_id")]


def months_before(day: date, months: int) -> date:
    """Return the same day of an earlier month, or its last day if that month is shorter."""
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
        """Match the ledger entries in scope, reached through `prefix`, such as `hand__entry__`."""
        return Q(**{f"{prefix}gaming_day__range": (self.first, self.last)}) & self.on_table(f"{prefix}book_id")

    def days(self) -> Q:
        """Match the rows in scope of a model that has a `book` and a `day`."""
        return Q(day__range=(self.first, self.last)) & self.on_table("book_id")

    def table_days(self) -> list[tuple[int, date]]:
        """Return each table's id and day in scope that has entries, in order of day."""
        entries = Entry.objects.filter(self.entries(""), book__table__isnull=False).order_by("gaming_day", "book")
        return list(entries.values_list("book", "gaming_day").distinct())

    def months_earlier(self, months: int) -> "Scope":
        """Move the range back by whole months. One that ends on a month's last day still does."""
        last = months_before(self.last, months)
        if ends_month(self.last):
            last = months_before(self.last + ONE_DAY, months) - ONE_DAY
        return replace(self, first=months_before(self.first, months), last=last)

    def previous(self) -> "Scope":
        """Return the range to compare this one with.

        From the start of a month or year, it is the same part of the one before. Otherwise it is as many days before.
        """
        if self.first.day == 1 and self.first < self.last and self.first.year == self.last.year:
            if self.first.month == self.last.month:
                return self.months_earlier(1)
            if self.first.month == 1:
                return self.months_earlier(12)
        length = timedelta(days=(self.last - self.first).days + 1)
        return replace(self, first=self.first - length, last=self.last - length)


def latest_day_with_play() -> date | None:
    """Return the last day with a hand or a rated box, or else the last that was brought in.

    Any that a wrong clock has dated after today is passed over.
    """
    today = Days().today().day
    hands = Entry.objects.filter(~is_void(), kind=EntryKind.HAND, gaming_day__lte=today).order_by("-gaming_day")
    rated = Box.objects.standing().filter(tracking__in=RATED_TRACKING, day__lte=today).order_by("-day")
    days = (*hands.values_list("gaming_day", flat=True)[:1], *rated.values_list("day", flat=True)[:1])
    return max(days, default=None) or PastDay.objects.standing().aggregate(last=Max("day"))["last"]


def scope_of(first: date | None, last: date | None, table_id: int | None = None) -> Scope:
    """Check a range that a user asked for. By default it ends on the latest day with play, and is one day long."""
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
