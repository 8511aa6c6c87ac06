"""Each month's hold on drop against its base period, which is the twelve months before it."""

from collections import defaultdict
from datetime import date
from fractions import Fraction
from typing import Any

from casino.core.days import ONE_DAY
from casino.core.models import House
from reports.hold.counted import counted_figures
from reports.hold.report import names_of, percent
from reports.hold.rollups import Sums, Tally, total_of
from reports.hold.scope import By, Key, Scope, ends_month, months_before
from reports.schema import Month, Months, VariationRow, as_amount

_BASE_MONTHS = 12


def _variation(month: Tally, base: Tally, settings: House) -> dict[str, Any]:
    """Work out the fields of `Variation`."""
    now, then = counted_figures(month.amounts), counted_figures(base.amounts)
    hold, base_hold = percent(now["counted_win"], now["drop"]), percent(then["counted_win"], then["drop"])
    variation = None if hold is None or base_hold is None else round(hold - base_hold, 6)
    luck_now, luck_then = (tally.play.luck - Fraction(tally.play.imported_luck) for tally in (month, base))
    of_luck = None if variation is None else percent(luck_now - luck_then * now["drop"] / then["drop"], now["drop"])
    return {
        "drop": as_amount(now["drop"]),
        "counted_win": as_amount(now["counted_win"]),
        "hold_on_drop_pct": hold,
        "base_hold_on_drop_pct": base_hold,
        "variation_points": variation,
        "luck_points": of_luck,
        "beyond_limit": variation is not None and abs(variation) > settings.hold_variation_points,
    }


def _counted_by(by: By, first: date, last: date) -> dict[Key, Tally]:
    return Sums(Scope(first, last), [by], only_counted=True).by(by)


def months_up_to(day: date, settings: House) -> Months:
    """Compare the last twelve months, and this one by table and shift, using only fully counted table-days."""
    this_month = day.replace(day=1)
    tallies: defaultdict[date, Tally] = defaultdict(Tally)
    for each, tally in _counted_by(By.DAY, months_before(this_month, 2 * _BASE_MONTHS - 1), day).items():
        assert isinstance(each, date)
        tallies[each.replace(day=1)].add(tally)
    rows = []
    for month in sorted(month for month in tallies if month > months_before(this_month, _BASE_MONTHS)):
        base = total_of(tallies[then] for then in tallies if months_before(month, _BASE_MONTHS) <= then < month)
        figures = _variation(tallies[month], base, settings)
        # An explanation holds for as long as the variation rounds to the same whole point.
        item_id = f"M{month:%Y-%m}/{round(figures['variation_points'] or 0)}"
        rows.append(Month(item_id, f"{month:%Y-%m}", complete=month < this_month or ends_month(day), **figures))
    breakdowns = {}
    for by in (By.TABLE, By.SHIFT):
        now = _counted_by(by, this_month, day)
        before = _counted_by(by, months_before(this_month, _BASE_MONTHS), this_month - ONE_DAY)
        breakdowns[by] = [
            VariationRow(name, **_variation(now[key], before.get(key, Tally()), settings))
            for key, name in names_of(by, now, Scope(this_month, day)).items()
        ]
    return Months(settings.hold_variation_points, rows, breakdowns)
