"""What a report covers, and how its rows are cut."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Q

from casino.core.days import Days
from casino.core.errors import AgainstRules
from ledger.models import Entry
from tables.kinds import EntryKind

LONGEST_RANGE_DAYS = 3654  # Ten years, both ends included.


class By(StrEnum):
    TABLE = "table"
    DAY = "day"
    SHIFT = "shift"
    DEALER = "dealer"
    BET = "bet"
    PATRON = "patron"


class Cell(NamedTuple):
    """The finest cut that tables, days, shifts and dealers all add up from."""

    table_id: int
    day: date
    shift: str
    dealer_id: int | None

    def key(self, by: By | None) -> "Key":
        """This cell's row. With no grouping there is one row, the total."""
        keys: dict[By | None, Key] = {
            None: None,
            By.TABLE: self.table_id,
            By.DAY: self.day,
            By.SHIFT: self.shift or None,
            By.DEALER: self.dealer_id,
        }
        return keys[by]


Key = int | str | date | None

# The fields of an entry that make its cell.
CELL_FIELDS = ("book_id", "gaming_day", "shift", "custodian_id")


def cell_fields(prefix: str) -> list[str]:
    return [prefix + field for field in CELL_FIELDS]


@dataclass(frozen=True)
class Scope:
    """A range of gaming days, both ends included, on every table or on one."""

    first: date
    last: date
    table_id: int | None = None

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def on_table(self, field: str) -> Q:
        return Q() if self.table_id is None else Q(**{field: self.table_id})

    def entries(self, prefix: str) -> Q:
        """Matches the entries in scope, reached through `prefix`, such as `hand__entry__`."""
        return Q(**{f"{prefix}gaming_day__range": (self.first, self.last)}) & self.on_table(f"{prefix}book_id")


def latest_day_with_play() -> date | None:
    hands = Entry.objects.filter(kind=EntryKind.HAND).order_by("-gaming_day")
    return hands.values_list("gaming_day", flat=True).first()


def scope_of(first: date | None, last: date | None, table_id: int | None = None) -> Scope:
    """With no last day, up to the latest day with play. With no first day, just the last."""
    if last is None:
        last = latest_day_with_play() or Days().today().day
        last = max(last, first or last)
    first = first or last
    if first > last:
        raise AgainstRules("invalid_range", f"The range starts on {first}, after its end on {last}.")
    if (last - first).days >= LONGEST_RANGE_DAYS:
        raise AgainstRules("invalid_range", f"A report covers up to ten years, and {first} to {last} is longer.")
    return Scope(first, last, table_id)
