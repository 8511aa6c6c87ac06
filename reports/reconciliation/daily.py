"""Kept sums against the books that they were copied from."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import QuerySet, Sum

from ledger.verify import Fault
from reports.hold import rollups
from reports.hold.daily import read_books
from reports.hold.outstanding import iou_changes
from reports.hold.scope import Cut, Scope
from reports.models import BookDay, DailyFigures
from tables.kinds import AccountKind
from tables.models import BuyIn, DayTotals, DebtSettlement, Marker, MarkerPayment

_DAYS_AT_ONCE = 31
_IDENTITY = ("day", "grouping", "key", "denominator")


def _same(kept_value: Any, fresh: Any) -> bool:
    return math.isclose(kept_value, fresh, rel_tol=1e-6, abs_tol=1) if isinstance(fresh, float) else kept_value == fresh


def check_daily_figures(scope: Scope) -> Iterator[Fault]:
    """Only those that a report would use: the rest are about to be replaced."""
    in_use = scope.days() & rollups.not_in(rollups.stale_stretches(scope))
    checks = {check.day: check for check in BookDay.objects.filter(in_use).only("day", "iou_changes")}
    days = sorted({*checks, *DailyFigures.objects.filter(in_use).values_list("day", flat=True).distinct()})
    for start in range(0, len(days), _DAYS_AT_ONCE):
        batch = days[start : start + _DAYS_AT_ONCE]
        stretch = Scope(batch[0], batch[-1], scope.table_ids)
        fresh, stored = (
            {tuple(getattr(row, name) for name in _IDENTITY): row for row in rows}
            for rows in (rollups.as_stored(read_books(stretch, set(Cut))), DailyFigures.objects.filter(stretch.days()))
        )
        wrong = {identity[0] for identity in fresh.keys() ^ stored.keys()} | {
            identity[0]
            for identity in fresh.keys() & stored.keys()
            if not all(
                _same(getattr(stored[identity], name), getattr(fresh[identity], name)) for name in rollups.COLUMNS
            )
        }
        changes = iou_changes(stretch)
        for day in batch:
            if day in wrong or (day in checks and checks[day].iou_changes != changes.get(day, [])):
                yield Fault(
                    "daily_figures_wrong",
                    f"The daily figures kept for {day} are not what the books give.",
                    facts=(str(day),),
                )


def check_day_totals(scope: Scope, win: Counter[date]) -> Iterator[Fault]:
    """The floor page's running win and drop. `win` is from the bets."""

    def by_day(rows: QuerySet[Any], total: str) -> dict[date, int]:
        return dict(rows.filter(scope.entries("entry__")).values_list("entry__gaming_day").annotate(total=Sum(total)))

    drop = Counter(by_day(BuyIn.objects.standing(), "amount_minor"))
    drop.update(by_day(Marker.objects.standing().filter(position__isnull=False), "amount_minor"))
    drop.subtract(by_day(MarkerPayment.objects.standing().filter(means=MarkerPayment.Means.CHIPS), "amount_minor"))
    drop.subtract(by_day(DebtSettlement.objects.standing().filter(account__kind=AccountKind.MARKERS), "amount_minor"))
    rows = DayTotals.objects.filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    stored = {row[0]: row[1:] for row in rows.values_list("day", "win_minor", "drop_minor")}
    for day in sorted({*win, *drop, *stored}):
        if day in scope and stored.get(day, (0, 0)) != (win[day], drop[day]):
            yield Fault(
                "state_wrong", f"The floor page's totals for {day} are not what the records give.", facts=(str(day),)
            )
