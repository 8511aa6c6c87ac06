"""Each month's hold on drop against its base period, which is the twelve months before it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from fractions import Fraction
from typing import Any

from casino.core.days import ONE_DAY
from casino.core.models import House
from reports.hold.counted import counted_figures
from reports.hold.report import names_of, percent
from reports.hold.rollups import Sums, Tally, total_of
from reports.hold.scope import By, Scope, ends_month, months_before
from reports.schema import Month, Months, VariationRow, as_amount

_BASE_MONTHS = 12
# A base has luck of its own. One month of it widens a variation by 41%, and three by 15%.
LEAST_BASE_MONTHS = 3


def _counted_luck(tally: Tally) -> Fraction:
    return tally.play.luck - Fraction(tally.play.imported_luck) + tally.estimate.luck


def _variation(month: Tally, base: Tally, base_months: int, settings: House) -> dict[str, Any]:
    """Work out the fields of `Variation`. Its share of luck is unknown unless both periods have some known luck."""
    now, then = counted_figures(month.amounts), counted_figures(base.amounts)
    hold, base_hold = percent(now["counted_win"], now["drop"]), percent(then["counted_win"], then["drop"])
    variation = None if hold is None or base_hold is None else round(hold - base_hold, 6)
    of_luck = None
    if variation is not None and month.has_luck and base.has_luck:
        of_luck = percent(_counted_luck(month) - _counted_luck(base) * now["drop"] / then["drop"], now["drop"])
    is_far = variation is not None and abs(variation) > settings.hold_variation_points
    return {
        "drop": as_amount(now["drop"]),
        "counted_win": as_amount(now["counted_win"]),
        "hold_on_drop_pct": hold,
        "base_hold_on_drop_pct": base_hold,
        "variation_points": variation,
        "luck_points": of_luck,
        # A month that was all brought in has been answered for in the old system.
        "beyond_limit": is_far and base_months >= LEAST_BASE_MONTHS and month.basis != "brought_in",
        "basis": total_of([month, base]).basis,
        "base_months": base_months,
        "brought_in": bool(month.amounts["days_brought_in"]),
        "base_brought_in": bool(base.amounts["days_brought_in"]),
    }


def _base_of(month: date, tallies: Mapping[date, Tally]) -> tuple[Tally, int]:
    """Return a month's base period, and how many of its months have counted drop."""
    months = [tally for then, tally in tallies.items() if months_before(month, _BASE_MONTHS) <= then < month]
    return total_of(months), sum(bool(counted_figures(tally.amounts)["drop"]) for tally in months)


def _counted(first: date, last: date, *groupings: By) -> Sums:
    return Sums(Scope(first, last), groupings, only_counted=True)


def months_up_to(day: date, settings: House) -> Months:
    """Compare the last twelve months, and this one by table and shift, using only fully counted table-days."""
    this_month = day.replace(day=1)
    tallies: defaultdict[date, Tally] = defaultdict(Tally)
    for each, tally in _counted(months_before(this_month, 2 * _BASE_MONTHS - 1), day).by(By.DAY).items():
        assert isinstance(each, date)
        tallies[each.replace(day=1)].add(tally)
    rows = []
    for month in sorted(month for month in tallies if month > months_before(this_month, _BASE_MONTHS)):
        figures = _variation(tallies[month], *_base_of(month, tallies), settings)
        # An explanation holds for as long as the variation rounds to the same whole point.
        item_id = f"M{month:%Y-%m}/{round(figures['variation_points'] or 0)}"
        rows.append(Month(item_id, f"{month:%Y-%m}", complete=month < this_month or ends_month(day), **figures))
    breakdowns, (_, base_months) = {}, _base_of(this_month, tallies)
    own = _counted(this_month, day, By.SHIFT)
    base = _counted(months_before(this_month, _BASE_MONTHS), this_month - ONE_DAY, By.SHIFT)
    for by in (By.TABLE, By.SHIFT):
        now, before = own.by(by), base.by(by)
        breakdowns[by] = [
            VariationRow(name, **_variation(now[key], before.get(key, Tally()), base_months, settings))
            for key, name in names_of(by, now, Scope(this_month, day)).items()
        ]
    return Months(settings.hold_variation_points, rows, breakdowns, LEAST_BASE_MONTHS)
