"""The parts of a day's report that come from the books.

`compose` puts them into a new revision, and `staleness` reads them again to see whether a stored one still stands.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from msgspec import structs

from casino.core.days import Days
from casino.core.db.memo import once_per_snapshot
from casino.core.house import house
from casino.core.models import House
from casino.staff.house_settings import SettingsHistory
from reports.hold.rated_visits import RatedVisit, rated_visits_on
from reports.hold.ratings import Visit, ratings_on, visits_on
from reports.hold.report import HoldReader
from reports.hold.scope import By, Scope
from reports.nightly.sections.cash import cash_list
from reports.nightly.sections.exceptions import exceptions_on
from reports.nightly.sections.journal import journal_lines
from reports.nightly.sections.months import months_up_to
from reports.nightly.sections.premium import premium_on
from reports.schema import JournalLine, Json, Months, NightlyReport, ToDate, as_json, as_minor
from tables.patrons.mentions import is_stand_in

MOST_PATRONS_TO_DATE = 100
_BREAKDOWNS = (By.PIT, By.GAME, By.KIND, By.SHIFT, By.DEALER, By.BET, By.PATRON)
_NOT_COMPARED = {
    # Wording and labels.
    *("summary", "casino", "name", "reason", "gl_account", "simulated", "day_open", "edges", "game_edges"),
    # A table takes its history along to another pit, and its own row is compared.
    "pit",
    # These follow from the bets, but their last digit depends on the order in which floats were added.
    *("std_dev", "z", "luck_test", "luck_points"),
    # It follows from the variation and the length of the base, and release 0.1.0 took no account of that length.
    "beyond_limit",
}


def settings_for(day: date, *, as_in: Json | None, posted: Iterable[JournalLine] = ()) -> House:
    """Return the casino's settings as they were on a day, however much later its report is revised.

    Keep the thresholds of the stored revision `as_in`, and the general ledger codes of the lines already `posted`.
    """
    settings = SettingsHistory().on(day)
    if as_in:
        earlier = NightlyReport.from_json(as_in)
        settings.cash_listed_from_minor, settings.cash_flagged_above_minor = (
            None if amount is None else as_minor(amount)
            for amount in (earlier.cash_watch.listed_from, earlier.cash_watch.flagged_above)
        )
        settings.hold_variation_points = earlier.months.limit_points
    # Another code for an account that has been posted would move the whole day between ledger accounts.
    in_use = {line.account: line.gl_account for line in posted}
    settings.gl_accounts = house().gl_accounts | settings.gl_accounts | in_use
    return settings


def of_the_day(day: date, settings: House) -> dict[str, Any]:
    """Read the fields of `NightlyReport` that are about the day itself, by name."""
    fields, visits, rated = _whatever_the_settings(day)
    return fields | {
        "cash_watch": cash_list(Days().named(day), visits, rated, settings),
        "journal": journal_lines(Scope(day, day), settings),
    }


@once_per_snapshot
def _whatever_the_settings(day: date) -> tuple[dict[str, Any], list[Visit], list[RatedVisit]]:
    """Read the fields that no setting bears on, with the day's visits. A comparison and its revision share them."""
    bounds = Days().named(day)
    hold, visits, rated = HoldReader(Scope(day, day), _BREAKDOWNS), visits_on(bounds), rated_visits_on(bounds)
    fields = structs.asdict(hold.report(By.TABLE)) | {
        "breakdowns": {by: hold.rows(by) for by in _BREAKDOWNS},
        "exceptions": exceptions_on(day),
        "ratings": ratings_on(bounds, visits, rated, hold.sums.by(By.PATRON)),
        "premium": premium_on(day),
    }
    return fields, visits, rated


def to_date(day: date, settings: House) -> Iterator[tuple[str, ToDate | Months]]:
    """Yield the fields that also cover earlier days, one at a time, so that a comparison can stop early."""
    yield "month_to_date", _period(day.replace(day=1), day, months_earlier=1)
    yield "year_to_date", _period(day.replace(month=1, day=1), day, months_earlier=12)
    yield "months", months_up_to(day, settings)


def _period(first: date, day: date, *, months_earlier: int) -> ToDate:
    hold = HoldReader(Scope(first, day), _BREAKDOWNS)
    report = hold.report(By.TABLE, previous=hold.scope.months_earlier(months_earlier))
    shared = {name: value for name, value in structs.asdict(report).items() if name in ToDate.__struct_fields__}
    rows = {by: hold.rows(by, most=MOST_PATRONS_TO_DATE if by is By.PATRON else None) for by in _BREAKDOWNS}
    return ToDate(**shared, breakdowns=rows)


def agree(stored: Json, fresh: object) -> bool:
    """Say whether part of a stored report's JSON has the same figures as a fresh reading of that part."""
    return _same(stored, as_json(fresh))


def _same(stored: Any, fresh: Any) -> bool:
    # Only the fields that both have are compared, since a later release may report more.
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return all(_same(stored[name], fresh[name]) for name in (stored.keys() & fresh.keys()) - _NOT_COMPARED)
    if isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            return False
        if any(isinstance(row, dict) and is_stand_in(row.get("key")) for row in fresh):
            stored, fresh = _without_removed_cards(stored, fresh)
        return all(map(_same, stored, fresh))
    return bool(stored == fresh)


def _without_removed_cards(stored: list[Json], fresh: list[Json]) -> list[list[Json]]:
    """Line up two lists of patrons' rows. Erasure changes a row's place, and release 0.1.0 stored the card itself."""
    cards = {row["key"] for row in fresh if not is_stand_in(row["key"])}
    shared = sorted((stored[0].keys() & fresh[0].keys()) - _NOT_COMPARED)
    sides = ([row if row["key"] in cards else row | {"key": ""} for row in rows] for rows in (stored, fresh))
    return [sorted(rows, key=lambda row: [str(row[name]) for name in shared]) for rows in sides]
