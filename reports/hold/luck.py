"""Was it luck? How often fair play leaves a gap as large as the one seen."""

import math
from typing import Any

from reports.damage import UNREADABLE, any_damaged
from reports.hold.play import BetSums, Play
from reports.hold.played import batches_in
from reports.hold.scope import Scope
from reports.probability import Spread, normal_tail

# Luck stays within this many standard deviations on 19 days in 20.
BAND = 1.96
# More than this are not read again for their real distribution.
_MOST_BETS_REREAD = 100_000
# Bounds on the log of the factor by which the normal curve may be out.
_CLOSE, _TOLERABLE = 0.15, 0.7


def _normal_error(play: Play, z: float) -> float:
    """From the first terms of the Edgeworth series, taken no nearer the centre than the band's edge."""
    z = max(abs(z), BAND)
    skew, kurtosis = play.third_cumulant / play.variance**1.5, play.fourth_cumulant / play.variance**2
    return float(abs(skew) * z**3 / 6 + abs(kurtosis) * z**4 / 24)


def _spread(scope: Scope) -> Spread | None:
    spread = Spread()
    try:
        for batch in batches_in(scope):
            if batch.bets:
                BetSums(batch.rules.table_rules.exposure, batch.bets).add_to(spread)
    except UNREADABLE:
        if not any_damaged(scope.table_days()):
            raise
        return None
    return spread


def luck_test(scope: Scope, play: Play) -> dict[str, Any]:
    """`chance` is twice that of a gap this large in this direction, so it is under 0.05 on 1 fair day in 20."""
    if not play.variance:
        return {"chance": None, "method": "no_bets"}
    z = float(play.actual_win - play.theo_win) / math.sqrt(play.variance)
    error = _normal_error(play, z)
    if error > _CLOSE and play.bets <= _MOST_BETS_REREAD and (spread := _spread(scope)):
        chance, method = spread.chance_of_so_far_out(play.actual_win, above=z > 0), "real_distribution"
    elif error > _TOLERABLE:
        return {"chance": None, "method": "too_thin"}
    else:
        chance, method = 2 * normal_tail(abs(z)), "normal_curve"
    return {"chance": float(f"{chance:.3g}"), "method": method}
