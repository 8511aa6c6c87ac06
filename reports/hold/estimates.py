"""Estimating rated play: its theoretical win, and how far luck and the ratings' own error can move the actual win.

These are plain functions of plain values, so that the trials run the very code that the reports do.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct, structs

from tables.models import Rating
from tables.ratings.play import Part

# Stored sums are whole millionths of a hand or of a minor unit, so that they add up the same in any order.
SCALE = 10**6
_DIRECTIONS: dict[str, int] = {Rating.Side.BANKER: 1, Rating.Side.PLAYER: -1}


class RatedSums(Struct, omit_defaults=True):
    """What the ratings and counts give for one row of one table's day, before any calibration."""

    ratings: int = 0
    # These three are multiplied by `SCALE`.
    hands: int = 0
    handle: int = 0
    theo_win: int = 0
    # The variance of the win if each patron always bet their average, alone.
    own_variance: int = 0
    side_variance: int = 0
    # What patrons who play at the same time add to it, if those with a usual side always kept to it...
    sided_covariance: int = 0
    # ...and if all the others always bet alike.
    other_covariance: int = 0
    # The sum of the squares of the ratings' theoretical wins.
    theo_squares: int = 0
    rated_drop: int = 0
    unrated_drop: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    # How many boxes have no actual win yet, and how many were short.
    unknown_wins: int = 0
    short_boxes: int = 0
    # What those boxes lacked of their recorded cash.
    shortage: int = 0

    def add(self, other: "RatedSums") -> None:
        for name, amount in structs.asdict(other).items():
            setattr(self, name, getattr(self, name) + amount)


class Calibration(NamedTuple):
    """What ratings hide. The defaults apply until a casino has measured its own patrons."""

    # The mean square of a patron's bets, over the square of their average.
    bet_spread: float = 1.5
    # The correlation of two patrons' results on one hand, when both have a usual side and when they do not.
    sided_following: float = 0.9
    other_following: float = 0.25
    # The standard deviation of a rating's error, as a share of the rating.
    rating_error: float = 0.15


@dataclass(slots=True)
class Estimate:
    """The rated play of one row of a report. Amounts are in minor units."""

    table_days: int = 0
    hands: Fraction = Fraction()
    handle: Fraction = Fraction()
    theo_win: Fraction = Fraction()
    actual_win: int = 0
    commission_assessed: int = 0
    unrated_drop: int = 0
    short_boxes: int = 0
    shortage: int = 0
    # The part that has both a theoretical and an actual win, which alone has luck.
    compared_handle: Fraction = Fraction()
    compared_theo_win: Fraction = Fraction()
    compared_win: int = 0
    variance: float = 0.0
    # How many of the table-days have a theoretical win, have both wins, and have no actual win.
    with_theo: int = 0
    compared: int = 0
    unknown_wins: int = 0
    # Unrated drop that is left out of a theoretical win, for want of a basis.
    drop_not_estimated: int = 0

    def add(self, other: "Estimate") -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))

    @property
    def luck(self) -> Fraction:
        return self.compared_win - self.compared_theo_win


def sums_of(parts: Iterable[Part]) -> RatedSums:
    """Add up the parts of ratings under one box."""
    sums, changes = RatedSums(), []
    for part in parts:
        theo_win, variance = part.theo_win, float(part.main_odds.variance)
        sums.ratings += 1
        sums.hands += round(part.hands * SCALE)
        sums.handle += round((part.main_handle + part.side_handle) * SCALE)
        sums.theo_win += round(theo_win * SCALE)
        sums.theo_squares += round(theo_win**2)
        sums.side_variance += round(part.hands * part.rating.side_bet_minor**2 * part.side_odds.variance)
        for since, until, bet_minor, hands in part.stretches:
            sums.own_variance += round(float(hands) * bet_minor**2 * variance)
            if seconds := (until - since).total_seconds():
                swing = bet_minor * math.sqrt(variance * hands / seconds)
                direction = _DIRECTIONS.get(part.rating.side, 0)
                changes += [(since.timestamp(), 1, swing, direction), (until.timestamp(), -1, swing, direction)]
    sums.sided_covariance, sums.other_covariance = _covariances(sorted(changes))
    return sums


def _covariances(changes: list[tuple[float, int, float, int]]) -> tuple[int, int]:
    """Sweep through time, adding up the products of each two patrons' swings while both are playing.

    A change is a time, 1 for a start or -1 for an end, the patron's standard deviation per root second, and their side.
    """
    sided = other = everyone = with_a_side = net = sided_squares = other_squares = last = 0.0
    for at, sign, swing, direction in changes:
        sided += (at - last) * (net**2 - sided_squares)
        other += (at - last) * (everyone**2 - with_a_side**2 - other_squares)
        last = at
        everyone += sign * swing
        with_a_side += sign * swing * abs(direction)
        net += sign * swing * direction
        sided_squares += sign * swing**2 * abs(direction)
        other_squares += sign * swing**2 * (not direction)
    return round(sided), round(other)


def _variance(sums: RatedSums, calibration: Calibration) -> float:
    alone = calibration.bet_spread * (sums.own_variance + sums.side_variance)
    together = calibration.sided_following * sums.sided_covariance + calibration.other_following * sums.other_covariance
    return max(0.0, alone + together) + calibration.rating_error**2 * sums.theo_squares


def is_a_basis(sums: RatedSums) -> bool:
    """Say whether these ratings give a theoretical win for each unit of drop."""
    return sums.rated_drop > 0 and sums.handle > 0


def estimate(sums: RatedSums, basis: RatedSums | None, calibration: Calibration) -> Estimate:
    """Estimate one row of one table's day. Its unrated drop is taken to play like `basis`, the game's ratings."""
    share = Fraction(sums.unrated_drop, basis.rated_drop) if basis else Fraction()
    like = basis or RatedSums()
    is_idle = not (sums.unknown_wins or sums.actual_win or sums.unrated_drop or sums.rated_drop)
    found = Estimate(
        table_days=1,
        hands=Fraction(sums.hands, SCALE),
        handle=(sums.handle + share * like.handle) / SCALE,
        theo_win=(sums.theo_win + share * like.theo_win) / SCALE,
        actual_win=sums.actual_win,
        commission_assessed=sums.commission_assessed,
        unrated_drop=sums.unrated_drop,
        short_boxes=sums.short_boxes,
        shortage=sums.shortage,
        with_theo=int(bool(sums.ratings or share or is_idle)),
        unknown_wins=int(bool(sums.unknown_wins)),
        drop_not_estimated=0 if basis else sums.unrated_drop,
    )
    if found.with_theo and not found.unknown_wins:
        found.compared, found.compared_win = 1, found.actual_win
        found.compared_handle, found.compared_theo_win = found.handle, found.theo_win
        found.variance = _variance(sums, calibration) + float(share) * _variance(like, calibration)
    return found
