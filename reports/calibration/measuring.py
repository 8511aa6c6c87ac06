"""Measuring a calibration, by comparing keyed play with the ratings that a faultless supervisor would give it.

Patrons with a card stand in for those who are rated elsewhere, and patrons with none for the first to go unrated.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from casino.core.errors import WrongState
from reports.calibration.errors import error_of
from reports.calibration.keyed_play import KeyedDay, WagerOdds, faultless_rating, part_of
from reports.hold.estimates import SCALE, RatedSums, sums_of, unrated_pairs
from tables.models import Box, Rating

FEWEST_HANDS, FEWEST_VISITS, FEWEST_SPOT_CHECKS = 2000, 200, 30
# A kind of pair that would add less than this to the patrons' own variance is too rare to measure.
_RAREST_PAIRS = 0.02
# The trials' limit of 5% is taken as one standard deviation, because real floors differ in more ways than theirs.
_SHARED_ERROR = 0.05
_DIGITS = 4


class Measurement(NamedTuple):
    """What some keyed play shows. `values` has the fields of `Calibration` for which there was enough of it."""

    table_days: int
    hands: int
    visits_with_card: int
    visits_without_card: int
    spot_checks: int
    values: dict[str, float]


class _Totals:
    """The exact sums of keyed play, beside the sums of its faultless ratings."""

    def __init__(self) -> None:
        self.rated, self.exact = RatedSums(), defaultdict[str, float](float)
        self.hands = self.visits_without_card = 0
        # Each day's `swing_seconds`, unrated drop and seconds.
        self.days: list[tuple[int, int, float]] = []

    def add(self, day: KeyedDay) -> None:
        odds, exact, box, parts = WagerOdds(day.table_rules), self.exact, Box(), []
        # The stakes of each group of patrons on each hand, and the sum of their own variances.
        stakes = {group: np.zeros((len(day.dealt), len(odds.names))) for group in (*Rating.Side.values, "unrated")}
        own, drop = dict.fromkeys(stakes, 0.0), {True: 0, False: 0}
        for visit in day.visits:
            rating = faultless_rating(visit, odds) if visit.has_card else None
            group = rating.side if rating else "unrated"
            stakes[group][visit.first : visit.first + len(visit.stakes)] += visit.stakes
            own[group] += odds.variance(visit.stakes)
            drop[bool(rating)] += visit.drop_minor
            if rating:
                parts.append(part := part_of(rating, box, day.table_rules, day.dealt))
                hours = part.time_played.total_seconds() / 3600
                exact["handle_by_hands"] += rating.average_bet_minor * float(part.hands)
                exact["handle_by_pace"] += rating.average_bet_minor * hours * day.table_rules.hands_per_hour
        banker, player, mixed, unrated = (stakes[group] for group in ("banker", "player", "mixed", "unrated"))
        rated = banker + player + mixed
        apart, sided, of_rated = (
            odds.variance(banker) + odds.variance(player),
            *map(odds.variance, (rated - mixed, rated)),
        )
        for name, amount in {
            "handle": float(rated[:, [odds.banker, odds.player]].sum()),
            "theo_win": odds.theo_win(rated),
            "own_variance": own["banker"] + own["player"] + own["mixed"],
            "same_side_following": apart - own["banker"] - own["player"],
            "opposite_following": sided - apart,
            "other_following": of_rated - sided - own["mixed"],
            "unrated_theo_win": odds.theo_win(unrated),
            "unrated_variance": own["unrated"],
            "unrated_following": odds.variance(rated + unrated) - of_rated - own["unrated"],
        }.items():
            exact[name] += amount
        sums = sums_of(parts)
        sums.rated_drop, sums.unrated_drop = drop[True], drop[False]
        self.rated.add(sums)
        self.days.append((sums.swing_seconds, sums.unrated_drop, day.seconds))
        self.hands += len(day.dealt)
        self.visits_without_card += len(day.visits) - len(parts)

    def values(self) -> dict[str, float]:
        exact, rated = self.exact, self.rated
        played, scale = exact["handle"] / exact["handle_by_hands"], exact["own_variance"] / rated.own_variance
        found = {"hands_played": played, "bet_spread": scale / played}
        if exact["handle_by_pace"]:
            found["pace"] = exact["handle_by_hands"] / exact["handle_by_pace"]
        if exact["theo_win"] > 0 and rated.theo_win > 0:
            found["edge"] = exact["theo_win"] / (played * rated.theo_win / SCALE)
        for name, pairs in {
            "same_side_following": rated.same_side_pairs,
            "opposite_following": rated.opposite_pairs,
            "other_following": rated.other_pairs,
        }.items():
            if pairs >= _RAREST_PAIRS * rated.own_variance:
                found[name] = exact[name] / (scale * pairs)
        if drop := rated.rated_drop + rated.unrated_drop:
            found["drop_without_card"] = rated.unrated_drop / drop
        needed = rated.rated_drop, rated.unrated_drop, exact["theo_win"], exact["unrated_theo_win"], rated.swing_seconds
        if self.visits_without_card >= FEWEST_VISITS and min(needed) > 0:
            share = exact["unrated_theo_win"] / exact["theo_win"]
            swing_a_unit = share * rated.swing_seconds / rated.unrated_drop
            unrated = sum(unrated_pairs(swing, drop * swing_a_unit, seconds) for swing, drop, seconds in self.days)
            found["unrated_play"] = share * rated.rated_drop / rated.unrated_drop
            found["unrated_bets"] = exact["unrated_variance"] / (share * exact["own_variance"])
            found["unrated_following"] = exact["unrated_following"] / (scale * unrated)
        return found


def measure(days: Iterable[KeyedDay], spot_check_errors: Sequence[float]) -> Measurement:
    """Measure what this play can show, or refuse if there is too little of it."""
    totals = _Totals()
    for day in days:
        totals.add(day)
    if totals.hands < FEWEST_HANDS or totals.rated.ratings < FEWEST_VISITS:
        raise WrongState(
            "too_little_play",
            "A calibration needs {fewest_hands} keyed hands and {fewest_visits} visits by patrons with a card. "
            "These days have {hands} and {visits}, under boxes that have come off their tables.",
            fewest_hands=f"{FEWEST_HANDS:,}",
            fewest_visits=FEWEST_VISITS,
            hands=f"{totals.hands:,}",
            visits=totals.rated.ratings,
        )
    values = totals.values() | {"shared_error": _SHARED_ERROR}
    if len(spot_check_errors) >= FEWEST_SPOT_CHECKS:
        error = error_of(spot_check_errors)
        # A bias that may be chance is not corrected, because that would put its noise into every total.
        values["rating_bias"] = error.bias if error.is_biased else 0.0
        values["rating_error"] = error.spread or 0.0
    counts = len(totals.days), totals.hands, totals.rated.ratings, totals.visits_without_card, len(spot_check_errors)
    rounded = {name: round(value, _DIGITS) for name, value in values.items() if math.isfinite(value)}
    return Measurement(*counts, rounded)
