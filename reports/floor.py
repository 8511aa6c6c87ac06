"""Every table at a glance, in the same few queries however many tables there are."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum

from casino.core.money import round_half_away
from casino.core.queries import among
from casino.core.text import natural_order
from ledger.models import Account
from tables.kinds import AccountKind
from tables.models import DayTotals, Hand, Occupancy, Table, TrayCount
from tables.terms import Terms

# For showing how far a shoe has gone: a hand takes just under five cards.
_HANDS_PER_DECK = 10


@dataclass(frozen=True, eq=False)
class Glance:
    """A table now, and its figures so far on one gaming day."""

    table: Table
    terms: Terms
    seats_taken: int
    shoe_hands: int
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
        return self.terms.decks * _HANDS_PER_DECK

    @property
    def tray_is_low(self) -> bool:
        return self.table.is_open and self.tray_minor < self.opener_minor // 2

    @cached_property
    def order(self) -> object:
        return natural_order(self.table.code)


# Each table's last glance, and what it was of. Between two looks at a large floor, few tables have moved.
_last_seen: dict[int, tuple[object, Glance]] = {}


def _totals(rows: QuerySet[Any], key: str, total: Any) -> Counter[int]:
    return Counter(dict(rows.values_list(key).annotate(total=total)))


def glances(day: date, only: Table | None = None) -> list[Glance]:
    """Use it inside a `snapshot`. A table that has not changed gives the very same glance again."""
    ious = Account.objects.filter(Q(book=only.pk) if only else Q(), kind=AccountKind.COMMISSION_DUE)
    # An IOU can be paid at another table, which leaves this one's head as it was.
    owed = _totals(ious.filter(balance_minor__gt=0).exclude(balance_minor=0), "book", Sum("balance_minor"))
    heads = Table.objects.filter(Q(pk=only.pk) if only else Q()).values_list("pk", "book__head")
    now = {pk: (day, bytes(head), owed[pk]) for pk, head in heads}
    found = {pk: glance for pk, (then, glance) in _last_seen.copy().items() if now.get(pk) == then}
    for glance in _read(day, list(now.keys() - found.keys()), owed):
        found[glance.table.pk] = glance
        _last_seen[glance.table.pk] = now[glance.table.pk], glance
    return sorted(found.values(), key=attrgetter("order"))


def _read(day: date, ids: list[int], owed: Counter[int]) -> Iterator[Glance]:
    openers = TrayCount.objects.filter(table=OuterRef("pk"), purpose=TrayCount.Purpose.OPENER).order_by("-pk")
    rows = Table.objects.filter(pk__in=among(ids)).select_related("rules", "dealer", "shoe__rules", "box")
    tables = list(rows.annotate(opener_minor=Subquery(openers.values("total_minor")[:1])))
    seated = _totals(Occupancy.objects.filter(table__in=among(ids), position__behind=False), "table", Count("*"))
    in_shoes = Hand.objects.filter(shoe__in=among([table.shoe_id for table in tables if table.shoe_id]), void=None)
    hands = _totals(in_shoes, "shoe", Count("*"))
    trays = Account.objects.filter(book__in=among(ids), holder=0, kind=AccountKind.TRAY)
    tray = _totals(trays, "book", Sum("balance_minor"))
    today = {totals.table_id: totals for totals in DayTotals.objects.filter(table__in=among(ids), day=day)}
    for table in tables:
        totals = today.get(table.pk) or DayTotals(win_minor=0, theo_win=0, drop_minor=0)
        yield Glance(
            table=table,
            terms=(table.shoe.rules if table.shoe else table.rules).terms,
            seats_taken=seated[table.pk],
            shoe_hands=hands[table.shoe_id or 0],
            tray_minor=tray[table.pk],
            opener_minor=table.opener_minor or 0,
            drop_minor=totals.drop_minor,
            win_minor=totals.win_minor,
            theo=totals.theo_win,
            commission_owed_minor=owed[table.pk],
        )
