"""A trip's win as it built up, with the spread that luck allows it."""

import math
from fractions import Fraction

from casino.core.days import Days
from casino.core.money import round_half_away
from reports.calibration.adopted import adopted_calibrations, in_force
from reports.hold.estimates import estimate, sums_of
from reports.schema import Basis, RunningTotal, as_amount
from tables.models import BACCARAT
from tables.premium.play import Figures, TripPlay


def _total(key: str, theo_win: Fraction, won_minor: int, variance: float, basis: Basis = "exact") -> RunningTotal:
    amounts = round_half_away(theo_win), won_minor, round(math.sqrt(variance))
    theo, actual, std_dev = map(as_amount, amounts)
    return RunningTotal(key, theo, actual, std_dev, basis)


def _unkeyed_variance(play: TripPlay) -> float | None:
    """Estimate the variance of the play that was not keyed. It needs the size of the bets, which only ratings give."""
    sums = sums_of(play.rated_parts)
    if not sums.own_variance:
        return None
    calibration = in_force(adopted_calibrations(), BACCARAT, Days().at(play.trip.occurred_at).day)
    if play.unkeyed_turnover_minor and play.rated_chips_lost:
        # The turnover says how much was played, so the ratings' own error in that does not widen the band.
        return calibration.bet_spread * sums.own_variance * play.unkeyed_turnover_minor / float(play.rated_chips_lost)
    return estimate(sums, None, calibration).variance


def build_up(play: TripPlay, figures: Figures) -> list[RunningTotal]:
    """Return the totals after each keyed hand, and then the whole trip's if its other play allows that."""
    totals, theo_win, won_minor, variance = [], Fraction(), 0, 0.0
    for number, hand in enumerate(play.keyed_hands, 1):
        theo_win, won_minor = theo_win + hand.theo_win, won_minor + hand.house_win_minor
        variance += float(hand.variance)
        totals.append(_total(str(number), theo_win, won_minor, variance))
    if play.is_exact or figures.theo_win_minor is None or figures.actual_win_minor is None:
        return totals
    if (more := _unkeyed_variance(play)) is None:
        return totals
    return [*totals, _total("", Fraction(figures.theo_win_minor), figures.actual_win_minor, variance + more, "rated")]
