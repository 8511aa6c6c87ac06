"""What the command, the routes and the pages call: measure a calibration on a range of days, and adopt it."""

from datetime import date
from typing import NamedTuple

from django.core import signing
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY, Days
from casino.core.errors import AgainstRules
from casino.staff.models import User
from reports.calibration import adopted
from reports.calibration.measuring import Measurement, measure
from reports.calibration.reading import keyed_days
from reports.calibration.spot_checks import errors_of, spot_checks
from reports.calibration.values import Calibration
from reports.hold.scope import Scope, scope_of
from reports.models import AdoptedCalibration
from tables.models import BACCARAT

_USUAL_DAYS, _MOST_DAYS = 30, 366
_SALT = "calibration"
_TITLES = {
    "hands_played": _("Share of hands that a patron bets on"),
    "pace": _("Real pace, over the table's setting"),
    "edge": _("Real edge, over the rated edge"),
    "bet_spread": _("How bets vary: their mean square, over their average squared"),
    "same_side_following": _("Following, between patrons with the same usual side"),
    "opposite_following": _("Following, between patrons with opposite sides"),
    "other_following": _("Following, between other rated patrons"),
    "drop_without_card": _("Share of drop from patrons with no card"),
    "unrated_play": _("Their play for each unit of drop, over that of patrons with one"),
    "unrated_bets": _("The size of their bets, over that of patrons with one"),
    "unrated_following": _("Following, with an unrated patron"),
    "rating_bias": _("Ratings' bias, from spot checks"),
    "rating_error": _("Ratings' spread, from spot checks"),
    "shared_error": _("Error allowed for in long totals (set, not measured)"),
}


class Comparison(NamedTuple):
    """One value of a calibration. `measured` is None if the days had too little to show it."""

    name: str
    title: str | Promise
    measured: float | None
    current: float
    default: float


def range_of(first: date | None, last: date | None) -> Scope:
    """Check a range that a user asked for. By default it is the 30 days up to the latest one with play."""
    last = last or scope_of(first, None).last
    scope = scope_of(first or last - (_USUAL_DAYS - 1) * ONE_DAY, last)
    if (scope.last - scope.first).days >= _MOST_DAYS:
        raise AgainstRules("invalid_range", "Spot checks and calibrations cover up to {most} days.", most=_MOST_DAYS)
    return scope


def current() -> Calibration:
    return adopted.in_force(adopted.adopted_calibrations(), BACCARAT, Days().today().day)


def measure_days(scope: Scope) -> Measurement:
    return measure(keyed_days(scope.first, scope.last), errors_of(spot_checks(scope.first, scope.last)))


def compared(measurement: Measurement | None) -> list[Comparison]:
    measured = measurement.values if measurement else {}
    values = zip(Calibration._fields, current(), Calibration(), strict=True)
    return [Comparison(name, _TITLES[name], measured.get(name), now, default) for name, now, default in values]


def signed(scope: Scope, measurement: Measurement) -> str:
    """Return a measurement as signed text, so that it can be adopted as it was shown.

    Measuring again would also hold the database's write lock for seconds, and dealers would wait.
    """
    return signing.dumps([str(scope.first), str(scope.last), measurement.values], salt=_SALT, compress=True)


def opened(signed_measurement: str) -> tuple[date, date, dict[str, float]]:
    """Return the first and last day of a signed measurement, and its values."""
    try:
        first, last, values = signing.loads(signed_measurement, salt=_SALT)
    except signing.BadSignature as error:
        raise AgainstRules("not_measured", "Measure a range of days first, and then adopt what it shows.") from error
    return date.fromisoformat(first), date.fromisoformat(last), values


def adopt(signed_measurement: str, *, applies_from: date | None, actor: User | None) -> AdoptedCalibration:
    """Adopt a measurement. A value that its days could not show keeps its current setting."""
    first, last, values = opened(signed_measurement)
    return adopted.store(current()._replace(**values), first=first, last=last, applies_from=applies_from, actor=actor)


def history() -> list[AdoptedCalibration]:
    return list(AdoptedCalibration.objects.select_related("entry__actor").order_by("-pk"))
