"""Estimating rated play: its theoretical win, and how far luck and the ratings' own error can move the actual win.

These are plain functions of plain values, so that the trials run the very code that the reports do.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Self

from msgspec import Struct, structs

from reports.calibration.values import Calibration
from tables.models import Rating
from tables.ratings.play import Part

# Stored sums are whole millionths of a hand or of a minor unit, so that they add up the same in any order.
SCALE = 10**6
# Ratings whose handle is more times their drop than this were played with chips that the drop does not show.
_MOST_TURNS_OF_DROP = 500
# Unrated play is spread over at least this long, so that a box of a few minutes does not look like one huge bet.
_FEWEST_SECONDS = 3600
_RATINGS_FOR_A_BET_SIZE = 5


class _Summable(Struct, omit_defaults=True, gc=False):
    def add(self, other: Self) -> None:
        for name, amount in zip(self.__struct_fields__, structs.astuple(other), strict=True):
            if amount:
                setattr(self, name, getattr(self, name) + amount)


class RatedSums(_Summable):
    """What the ratings and counts give for one row of one table's day, before any calibration."""

    ratings: int = 0
    # These four are multiplied by `SCALE`. The paced handle is the part whose hands come from the table's pace.
    hands: int = 0
    handle: int = 0
    paced_handle: int = 0
    theo_win: int = 0
    # The variance of the win if each patron bet their average on every hand, alone.
    own_variance: int = 0
    # What each pair of patrons who play at the same time would add to it, if they always bet alike. The pairs have
    # the same usual side, or opposite ones, or at least one patron with none.
    same_side_pairs: int = 0
    opposite_pairs: int = 0
    other_pairs: int = 0
    # Each patron's standard deviation per root second, times their seconds of play. It sizes pairs with unrated play.
    swing_seconds: int = 0
    # The sum of the squares of the ratings' theoretical wins.
    theo_squares: int = 0
    # How long the counted boxes were on their tables.
    seconds: int = 0
    rated_drop: int = 0
    unrated_drop: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    # How many boxes have no actual win yet, and how many were short.
    unknown_wins: int = 0
    short_boxes: int = 0
    # What those boxes lacked of their recorded cash.
    shortage: int = 0


class Estimate(_Summable):
    """The rated play of one row of a report. Amounts are in minor units."""

    table_days: int = 0
    # A scaled figure is multiplied by `SCALE`, since a long report adds integers far quicker than fractions.
    scaled_hands: int = 0
    scaled_handle: int = 0
    scaled_theo_win: int = 0
    actual_win: int = 0
    commission_assessed: int = 0
    unrated_drop: int = 0
    # The part of `handle` that comes from unrated drop.
    unrated_handle: int = 0
    short_boxes: int = 0
    shortage: int = 0
    # The part that has both a theoretical and an actual win, which alone has luck.
    scaled_compared_handle: int = 0
    scaled_compared_theo_win: int = 0
    compared_win: int = 0
    # The variance that is independent from one table-day to the next.
    daily_variance: float = 0.0
    # The standard deviation of an error in theoretical win that all rows share, and that so never averages out.
    shared_error: float = 0.0
    # How many of the table-days have a theoretical win, have both wins, and have no actual win.
    with_theo: int = 0
    compared: int = 0
    unknown_wins: int = 0
    # Unrated drop that is left out of a theoretical win, for want of a basis.
    drop_not_estimated: int = 0

    @property
    def hands(self) -> Fraction:
        return Fraction(self.scaled_hands, SCALE)

    @property
    def handle(self) -> Fraction:
        return Fraction(self.scaled_handle, SCALE)

    @property
    def theo_win(self) -> Fraction:
        return Fraction(self.scaled_theo_win, SCALE)

    @property
    def compared_handle(self) -> Fraction:
        return Fraction(self.scaled_compared_handle, SCALE)

    @property
    def compared_theo_win(self) -> Fraction:
        return Fraction(self.scaled_compared_theo_win, SCALE)

    @property
    def luck(self) -> Fraction:
        return self.compared_win - self.compared_theo_win

    @property
    def variance(self) -> float:
        return self.daily_variance + self.shared_error**2


def sums_of(parts: Iterable[Part]) -> RatedSums:
    """Add up the parts of ratings under one box."""
    sums, changes = RatedSums(), []
    for part in parts:
        (edge, variance), (side_edge, side_variance) = map(float, part.main_odds), map(float, part.side_odds)
        side, side_minor, theo_win = part.rating.side, part.rating.side_bet_minor, 0.0
        for stretch in part.stretches:
            hands, bet_minor = float(stretch.hands), stretch.bet_minor
            handle = round(hands * (bet_minor + side_minor) * SCALE)
            theo_win += hands * (bet_minor * edge + side_minor * side_edge)
            sums.hands += round(hands * SCALE)
            sums.handle += handle
            sums.paced_handle += handle * stretch.is_paced
            sums.own_variance += round(hands * (bet_minor**2 * variance + side_minor**2 * side_variance))
            if seconds := (stretch.until - stretch.since).total_seconds():
                swing = bet_minor * math.sqrt(variance * hands / seconds)
                sums.swing_seconds += round(swing * seconds)
                changes += [(stretch.since.timestamp(), 1, swing, side), (stretch.until.timestamp(), -1, swing, side)]
        sums.ratings += 1
        sums.theo_win += round(theo_win * SCALE)
        sums.theo_squares += round(theo_win**2)
    sums.same_side_pairs, sums.opposite_pairs, sums.other_pairs = _pairs(sorted(changes))
    return sums


def _pairs(changes: list[tuple[float, int, float, str]]) -> tuple[int, int, int]:
    """Sweep through time, adding up the products of each two patrons' swings while both are playing.

    A change is a time, 1 for a start or -1 for an end, the patron's standard deviation per root second, and their side.
    """
    same = opposite = other = banker = player = mixed = sided_squares = mixed_squares = last = 0.0
    for at, sign, swing, side in changes:
        same += (at - last) * (banker**2 + player**2 - sided_squares)
        opposite += (at - last) * 2 * banker * player
        other += (at - last) * (2 * mixed * (banker + player) + mixed**2 - mixed_squares)
        last = at
        if side in (Rating.Side.BANKER, Rating.Side.PLAYER):
            banker += sign * swing * (side == Rating.Side.BANKER)
            player += sign * swing * (side == Rating.Side.PLAYER)
            sided_squares += sign * swing**2
        else:
            mixed += sign * swing
            mixed_squares += sign * swing**2
    return round(same), round(opposite), round(other)


def unrated_pairs(rated_swing: float, unrated_swing: float, seconds: float) -> float:
    """Return what pairs with an unrated patron would add to the variance, if they bet alike and evenly over time."""
    return unrated_swing * (2 * rated_swing + unrated_swing) / max(seconds, _FEWEST_SECONDS)


def is_a_basis(sums: RatedSums) -> bool:
    """Say whether these ratings give a theoretical win for each unit of drop."""
    return 0 < sums.handle <= _MOST_TURNS_OF_DROP * SCALE * sums.rated_drop


def _hands_bet_on(sums: RatedSums, calibration: Calibration) -> float:
    """Return the hands that patrons really bet on, for each hand that their ratings stand for."""
    paced = sums.paced_handle / sums.handle if sums.handle else 0
    return calibration.hands_played * (1 + paced * (calibration.pace - 1))


def _unrated_habits(basis: RatedSums, calibration: Calibration) -> tuple[float, float]:
    """Return unrated patrons' play for each unit of drop, and the size of their bets, over those of rated patrons.

    Those with no card are taken to go unrated first. The rest of the floor's unrated drop is from patrons with one.
    """
    expected = calibration.drop_without_card * (basis.rated_drop + basis.unrated_drop)
    without_card = min(1.0, expected / basis.unrated_drop) if basis.unrated_drop else 1.0
    theirs, others = without_card * calibration.unrated_play, 1 - without_card
    return theirs + others, (theirs * calibration.unrated_bets + others) / (theirs + others)


def _variance(sums: RatedSums, like: RatedSums, share: float, bet_size: float, calibration: Calibration) -> float:
    """Return the variance of a row's luck. Its unrated play is `share` of `like`, in bets `bet_size` as large."""
    hands, like_hands = _hands_bet_on(sums, calibration), _hands_bet_on(like, calibration)
    rated = hands * max(
        0.0,
        sums.own_variance
        + calibration.same_side_following * sums.same_side_pairs
        + calibration.opposite_following * sums.opposite_pairs
        + calibration.other_following * sums.other_pairs,
    )
    swings = math.sqrt(hands) * sums.swing_seconds, math.sqrt(like_hands) * share * like.swing_seconds
    # Tables differ in their stakes, so a row with enough ratings gives its own size of bet.
    typical = sums if sums.ratings >= _RATINGS_FOR_A_BET_SIZE and sums.handle else like
    unrated = like_hands * share * like.handle * bet_size * typical.own_variance / (typical.handle or 1)
    unrated += calibration.unrated_following * unrated_pairs(*swings, sums.seconds)
    play = calibration.bet_spread * max(0.0, rated + unrated) / (1 + calibration.rating_bias) ** 2
    return play + calibration.rating_error**2 * sums.theo_squares


def estimate(sums: RatedSums, basis: RatedSums | None, calibration: Calibration) -> Estimate:
    """Estimate one row of one table's day. Its unrated drop is taken to play like `basis`, the game's ratings."""
    play, bet_size = _unrated_habits(basis, calibration) if basis else (0.0, 0.0)
    share = play * sums.unrated_drop / basis.rated_drop if basis else 0.0
    like, bets = basis or RatedSums(), 1 / (1 + calibration.rating_bias)
    hands = _hands_bet_on(sums, calibration)
    own, borrowed = bets * hands, bets * share * _hands_bet_on(like, calibration)
    is_idle = not (sums.unknown_wins or sums.actual_win or sums.unrated_drop or sums.rated_drop)
    found = Estimate(
        table_days=1,
        scaled_hands=round(hands * sums.hands),
        scaled_handle=round(own * sums.handle + borrowed * like.handle),
        scaled_theo_win=round(calibration.edge * (own * sums.theo_win + borrowed * like.theo_win)),
        actual_win=sums.actual_win,
        commission_assessed=sums.commission_assessed,
        unrated_drop=sums.unrated_drop,
        unrated_handle=round(borrowed * like.handle / SCALE),
        short_boxes=sums.short_boxes,
        shortage=sums.shortage,
        with_theo=int(bool(sums.ratings or share or is_idle)),
        unknown_wins=int(bool(sums.unknown_wins)),
        drop_not_estimated=0 if basis else sums.unrated_drop,
    )
    if found.with_theo and not found.unknown_wins:
        found.compared, found.compared_win = 1, found.actual_win
        found.scaled_compared_handle, found.scaled_compared_theo_win = found.scaled_handle, found.scaled_theo_win
        found.daily_variance = _variance(sums, like, share, bet_size, calibration)
        found.shared_error = calibration.shared_error * (found.scaled_theo_win / SCALE)
    return found
