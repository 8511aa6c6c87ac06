"""Checks of what is stored outside the hash chain: daily sums, each table's present state, counters and guards."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from casino.core.db import guards
from ledger.findings import Finding, fault
from ledger.models import Record
from reports.hold import rollups
from reports.hold.movements import read_movements
from reports.hold.outstanding import iou_changes
from reports.hold.rollups import read_books
from reports.hold.scope import Cut, Scope
from reports.models import BookDay, DailyFigures
from reports.reconciliation.records import AttachedRecords
from tables.credit.marker_numbers import COUNTER
from tables.kinds import AccountKind
from tables.models import (
    BuyIn,
    DayTotals,
    DebtSettlement,
    Marker,
    MarkerPayment,
    Occupancy,
    ShoeEnd,
    Slip,
    Table,
    TrayCount,
)
from tables.models import Counter as NumberCounter
from tables.setup import book_name

_DAYS_AT_ONCE = 31
_IDENTITY = ("day", "grouping", "key", "denominator")
# The records that add to a day's drop or take from it.
_DROP: list[tuple[type[Record], Q, int]] = [
    (BuyIn, Q(), 1),
    (Marker, Q(entry__period__isnull=False), 1),
    (MarkerPayment, Q(means=MarkerPayment.Means.CHIPS), -1),
    (DebtSettlement, Q(account__kind=AccountKind.MARKERS), -1),
]


def _same(kept_value: Any, fresh: Any) -> bool:
    return math.isclose(kept_value, fresh, rel_tol=1e-6, abs_tol=1) if isinstance(fresh, float) else kept_value == fresh


def check_daily_figures(scope: Scope) -> Iterator[Finding]:
    """Check the stored daily sums against the books. Those of days with newer entries are unused, and are skipped."""
    in_use = scope.days() & rollups.not_in(rollups.stale_stretches(scope))
    checks = {check.day: check for check in BookDay.objects.filter(in_use).only("day", "iou_changes", "movements")}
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
        changes, moved = iou_changes(stretch), read_movements(stretch.entries("entry__"))
        for day in batch:
            check = checks.get(day)
            if check and (
                check.iou_changes != changes.get(day, []) or check.movements not in (None, moved.get(day, []))
            ):
                wrong.add(day)
            if day in wrong:
                text = "The daily figures kept for {day} are not what the books give."
                yield fault("daily_figures_wrong", text, facts=(str(day),), day=day)


def check_day_totals(scope: Scope, attached: AttachedRecords, win: Counter[date]) -> Iterator[Finding]:
    """Check the floor page's running win and drop. `win` is each day's win, added up from the bets."""
    drop = Counter[date]()
    for model, condition, sign in _DROP:
        if model in attached:
            found = model.objects.standing().filter(condition, scope.entries("entry__"))
            for day, total in found.values_list("entry__gaming_day").annotate(total=Sum("amount_minor")):
                drop[day] += sign * total
    rows = DayTotals.objects.filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    stored = {row[0]: row[1:] for row in rows.values_list("day", "win_minor", "drop_minor")}
    for day in sorted({*win, *drop, *stored}):
        if day in scope and stored.get(day, (0, 0)) != (win[day], drop[day]):
            text = "The floor page's totals for {day} are not what the records give."
            yield fault("state_wrong", text, facts=(str(day),), day=day)


def check_table_state(table: Table, scope: Scope) -> Iterator[Finding]:
    """Check that the table's code, present rules, box and shoe, and who is seated, are what its records give."""
    box = table.boxes.standing().order_by("number").last()
    ended = ShoeEnd.objects.standing().filter(shoe=OuterRef("pk"))
    shoe = table.shoes.standing().filter(~Exists(ended), imported=False).order_by("number").first()
    from_records = {
        "code": (book_name(table.code), table.book.name),
        "rules": (table.rules_id, table.rule_versions.order_by("version").values_list("pk", flat=True).last()),
        "box": (
            table.box_id,
            box.pk if box and not TrayCount.objects.standing().filter(box=box, closes_box=True).exists() else None,
        ),
        "tracking": (table.rated, bool(box and table.box_id and box.is_rated)),
        "shoe": (table.shoe_id, shoe and shoe.pk),
    }
    for name, (stored, recorded) in from_records.items():
        if stored != recorded:
            text = "The table's current {field} is not the one that its records give."
            yield fault("state_wrong", text, facts=(name,), field=name)
    here = Occupancy.objects.filter(table=table)
    misplaced = here.exclude(
        position__departure=None, position__table=table, holder=Coalesce("position__origin", F("position"))
    )
    vanished = table.positions.standing().filter(
        scope.entries("entry__"), imported=False, departure=None, occupancy=None
    )
    for position in [*misplaced.values_list("pk", flat=True), *vanished.values_list("pk", flat=True)]:
        yield fault("state_wrong", "Whether position {entry_id} is at the table differs from its records.", position)


def check_house() -> Iterator[Finding]:
    """Check that the database has its guards, and that no fill, credit or marker is missing from the numbering."""
    if missing := ", ".join(guards.missing()):
        text = "The database lacks these guards: {guards}. `migrate` puts them back."
        yield fault("guard_missing", text, facts=(missing,), guards=missing)
    issued = dict(NumberCounter.objects.values_list("name", "last"))
    series: dict[str, QuerySet[Any]] = {kind: Slip.objects.filter(kind=kind) for kind in Slip.Kind.values}
    # A marker that kept its old number is no part of the series until the series reaches it.
    series[COUNTER] = Marker.objects.filter(Q(number__lte=issued.get(COUNTER, 0)) | Q(old_key=""))
    for name, slips in series.items():
        found = slips.aggregate(how_many=Count("number", distinct=True), highest=Max("number", default=0))
        if not found["how_many"] == found["highest"] == issued.get(name, 0):
            numbers = set(slips.values_list("number", flat=True))
            gap = next(number for number in range(1, len(numbers) + 2) if number not in numbers)
            text = "{issued} {kind} numbers were given out and {on_file} are on file; the first that is not is {gap}."
            params = {"issued": issued.get(name, 0), "kind": name, "on_file": len(numbers), "gap": gap}
            yield fault("slip_gap", text, facts=(name, gap), **params)
