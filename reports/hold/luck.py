"""Was it luck? How often fair play leaves a gap as large as the one seen."""

import math
from typing import Any

from casino.core.errors import UNREADABLE
from reports.chances import Spread, normal_tail
from reports.hold.play import Play, float_chances, hands_in, wager_and_stake
from reports.hold.scope import Scope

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
        for hand in hands_in(scope):
            if hand.bets:
                exposure = hand.rules.terms.exposure
                spread.add(exposure.house_wins(map(wager_and_stake, hand.bets)), float_chances(exposure))
    except UNREADABLE:
        return None
    return spread


def luck_test(scope: Scope, play: Play) -> dict[str, Any]:
    """`chance` is twice that of a gap this large in this direction, so it is under 0.05 on 1 fair day in 20."""
    if not play.variance:
        return {"chance": None, "method": "no_bets"}
    z = float(play.actual_win - play.theo_win) / math.sqrt(play.variance)
    error = _normal_error(play, z)
    if error > _CLOSE and play.bets <= _MOST_BETS_REREAD and (spread := _spread(scope)):
        method = "real_distribution"
        tail = (spread.chance_of_at_least if z > 0 else spread.chance_of_at_most)(play.actual_win)
    elif error > _TOLERABLE:
        return {"chance": None, "method": "too_thin"}
    else:
        tail, method = normal_tail(abs(z)), "normal_curve"
    return {"chance": float(f"{min(1.0, 2 * tail):.3g}"), "method": method}
