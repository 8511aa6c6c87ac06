"""Bringing in tables' drop and win for the days before Pitbook counted them."""

from collections.abc import Collection
from datetime import date

from casino.core.errors import WrongState
from casino.core.house import currency
from casino.staff.roles import May
from ledger.journal import Stamp
from ledger.models import Entry
from tables.kinds import EntryKind
from tables.models import Box, PastDay
from tables.transaction import TableTransaction

# A table's id and a gaming day.
TableDay = tuple[int, date]


def days_with_a_box(table_days: Collection[TableDay]) -> set[TableDay]:
    """Return those of these table-days for which Pitbook has a box, and so counts of its own."""
    if not table_days:
        return set()
    days = [day for _, day in table_days]
    boxes = Box.objects.standing().filter(
        table__among={table_id for table_id, _ in table_days}, day__range=(min(days), max(days))
    )
    return set(boxes.values_list("table", "day")).intersection(table_days)


def days_counted_here(table_days: Collection[TableDay]) -> set[TableDay]:
    """Return those of these table-days that have a box, or play that went into the box of another day."""
    found = days_with_a_box(table_days)
    if first_box := Box.objects.order_by("pk").first():
        later = {(table_id, day) for table_id, day in table_days if day >= first_box.day}
        under_a_box = Entry.objects.filter(
            book__among={table_id for table_id, _ in later},
            gaming_day__in={day for _, day in later},
            kind__in=(EntryKind.HAND, EntryKind.BUY_IN),
            period__in=Box.objects.standing().values("pk"),
        )
        found |= later.intersection(under_a_box.values_list("book", "gaming_day").distinct())
    return found


def already_counted(code: str, day: date) -> WrongState:
    text = "Pitbook has its own counts for {table} on {day}, so that day cannot be brought in."
    return WrongState("day_has_counts", text, table=code, day=day)


def stamp_with_no_box(tx: TableTransaction) -> Stamp:
    """Stamp what is brought in now. It has nothing to do with the box and dealer that the table has at present."""
    return tx.stamp()._replace(period=None, custodian_id=None)


def bring_in_days(tx: TableTransaction, past_days: Collection[PastDay]) -> None:
    """Record some of this table's days, none of which has counts or a standing record."""
    May.IMPORT_FILES.require(tx.actor)
    earlier = dict(tx.table.past_days.order_by("revision").values_list("day", "revision"))
    stamp = stamp_with_no_box(tx)
    for each in past_days:
        each.revision = earlier.get(each.day, -1) + 1
        tx.post(EntryKind.HISTORY_BROUGHT_IN, each, stamp=stamp, memo=in_words(each))


def in_words(past: PastDay) -> str:
    money = currency().grouped
    return f"{past.day}: drop {money(past.drop_minor)}, win {money(past.win_minor)}."
