"""An overview of every table, read in the same few queries however many tables there are."""

from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from operator import attrgetter
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from casino.core.db.queries import columns, instance
from casino.core.money import round_half_away
from casino.core.text import natural_order
from ledger.models import Account
from tables.kinds import AccountKind
from tables.models import DayTotals, Hand, Occupancy, Table, TrayCount
from tables.rules import TableRules

# For showing how far a shoe has gone: a hand takes just under five cards.
_HANDS_PER_DECK = 10


@dataclass(frozen=True, eq=False)
class TableOverview:
    """A table now, and its figures so far on one gaming day."""

    table: Table
    dealer: str | None
    shoe_number: int | None
    box_day: date | None
    table_rules: TableRules
    seats_taken: int
    last_hand: int
    tray_minor: int
    opener_minor: int
    drop_minor: int
    win_minor: int
    theo: float  # In minor units, not yet rounded.
    commission_owed_minor: int

    @property
    def theo_minor(self) -> int:
        return round_half_away(Fraction(self.theo))

    @property
    def usual_shoe_hands(self) -> int:
        return self.table_rules.decks * _HANDS_PER_DECK

    @cached_property
    def tray_is_low(self) -> bool:
        return self.table.is_open and self.tray_minor < self.opener_minor // 2

    @cached_property
    def order(self) -> object:
        return natural_order(self.table.code)


# Each table's last overview, and the state that it was read from. Between two requests, few tables have changed.
_last_seen: dict[int, tuple[object, TableOverview]] = {}


def _commission_owed_by_table() -> dict[int, int]:
    ious = Account.objects.filter(kind=AccountKind.COMMISSION_DUE, balance_minor__gt=0)
    # The second test repeats the first in the words of the partial index, so that the index is used.
    return dict(ious.exclude(balance_minor=0).values_list("book").annotate(total=Sum("balance_minor")))


def _tables_with_figures(ids: list[int], day: date) -> QuerySet[Table, Any]:
    table = OuterRef("pk")
    openers = TrayCount.objects.standing().filter(table=table, purpose=TrayCount.Purpose.OPENER).in_order().reverse()
    seated = Occupancy.objects.filter(table=table, position__behind=False).values("table")
    today = DayTotals.objects.filter(table=table, day=day)
    return Table.objects.filter(pk__among=ids).values_list(
        *columns(Table),
        "dealer__username",
        "shoe__number",
        "box__day",
        Coalesce("shoe__rules__stored_terms", "rules__stored_terms"),
        Subquery(seated.annotate(how_many=Count("*")).values("how_many")),
        Subquery(Hand.objects.filter(shoe=OuterRef("shoe")).order_by("-number").values("number")[:1]),
        Subquery(Account.objects.filter(book=table, holder=0, kind=AccountKind.TRAY).values("balance_minor")),
        Subquery(openers.values("total_minor")[:1]),
        *(Subquery(today.values(figure)) for figure in ("drop_minor", "win_minor", "theo_win")),
    )


def table_overviews(day: date, only: Table | None = None) -> list[TableOverview]:
    """Summarise each table, inside a `snapshot`. An unchanged table gives the same object as last time."""
    # An IOU can be paid at another table, which leaves this one's head as it was.
    owed, heads = _commission_owed_by_table(), Table.objects.values_list("pk", "book__head")
    now = {pk: (day, head, owed.get(pk, 0)) for pk, head in heads if only is None or pk == only.pk}
    found = {pk: overview for pk, (then, overview) in _last_seen.copy().items() if now.get(pk) == then}
    for row in _tables_with_figures(list(now.keys() - found.keys()), day):
        table = instance(Table, row[: len(columns(Table))])
        dealer, shoe_number, box_day, table_rules, *figures = row[len(columns(Table)) :]
        figures = [figure or 0 for figure in (*figures, owed.get(table.pk))]
        found[table.pk] = TableOverview(
            table, dealer, shoe_number, box_day, TableRules.from_json(table_rules), *figures
        )
        _last_seen[table.pk] = now[table.pk], found[table.pk]
    return sorted(found.values(), key=attrgetter("order"))
