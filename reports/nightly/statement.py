"""The parts of a day's report that are read from the books, and whether two readings of them agree."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from casino.core.days import Days
from casino.core.models import House
from reports.hold.report import Hold, Report
from reports.hold.scope import By, Scope
from reports.nightly.sections import journal
from reports.nightly.sections.cash import cash_sheet
from reports.nightly.sections.exceptions import exceptions_sheet
from reports.nightly.sections.months import months_sheet
from reports.nightly.sections.patrons import ratings_sheet
from reports.nightly.sections.visits import visits_on

MOST_PATRONS_TO_DATE = 100
_BREAKDOWNS = (By.KIND, By.SHIFT, By.DEALER, By.BET, By.PATRON)
_OF_A_PERIOD = (
    *("from", "to", "by", "summary", "provisional", "left_out"),
    *("totals", "rows", "luck_test", "previous", "build_up"),
)
_NOT_COMPARED = {
    # Wording and labels.
    *("summary", "casino", "name", "gl_account", "simulated", "day_open", "edges"),
    # These follow from the bets, but their last digit depends on the order in which floats were added.
    *("std_dev", "z", "luck_test", "luck_points"),
}


def of_the_day(day: date, settings: House) -> Report:
    scope, bounds = Scope(day, day), Days().named(day)
    hold, visits = Hold(scope, _BREAKDOWNS), visits_on(bounds)
    return hold.report(By.TABLE) | {
        "breakdowns": {by.value: hold.rows(by) for by in _BREAKDOWNS},
        "exceptions": exceptions_sheet(day),
        "ratings": ratings_sheet(bounds, visits, hold.sums.by(By.PATRON)),
        "cash_watch": cash_sheet(bounds, visits, settings),
        "journal": journal.journal_lines(scope, settings),
    }


def to_date(day: date, settings: House) -> Iterator[tuple[str, Report]]:
    """Yield each part by name, so that a comparison can stop at the first that differs."""
    yield "month_to_date", _period(day.replace(day=1), day, months_earlier=1)
    yield "year_to_date", _period(day.replace(month=1, day=1), day, months_earlier=12)
    yield "months", months_sheet(day, settings)


def _period(first: date, day: date, *, months_earlier: int) -> Report:
    hold = Hold(Scope(first, day), _BREAKDOWNS)
    report = hold.report(By.TABLE, previous=hold.scope.months_earlier(months_earlier))
    rows = {by.value: hold.rows(by, most=MOST_PATRONS_TO_DATE if by is By.PATRON else None) for by in _BREAKDOWNS}
    return {name: report[name] for name in _OF_A_PERIOD} | {"breakdowns": rows}


def agree(stored: Any, fresh: Any) -> bool:
    """Compare only the fields that both have, since a later release may report more."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return all(agree(stored[name], fresh[name]) for name in (stored.keys() & fresh.keys()) - _NOT_COMPARED)
    if isinstance(stored, list) and isinstance(fresh, list):
        return len(stored) == len(fresh) and all(map(agree, stored, fresh))
    return bool(stored == fresh)
