"""Hiding a day's bets, and rating its patrons as a floor's supervisors would, with errors that have no bias."""

import math
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from casino.simulation.floor_styles import Supervision
from casino.simulation.styled_floor import PlayedDay
from reports.calibration.keyed_play import KeyedVisit, WagerOdds, faultless_rating, part_of
from reports.hold.estimates import RatedSums, sums_of
from tables.models import Box, Rating

_BOX = Box()


class RatedDay(NamedTuple):
    """A table's day, with the rating of each visit that got one."""

    played: PlayedDay
    ratings: list[Rating | None]

    def sums(self, *, cards_known: bool) -> RatedSums:
        """Return what the books would hold of this day, as one box."""
        keyed = self.played.keyed
        dealt = keyed.dealt if cards_known else ()
        sums = sums_of(part_of(rating, _BOX, keyed.table_rules, dealt) for rating in self.ratings if rating)
        drops = [(bool(rating), visit.drop_minor) for rating, visit in zip(self.ratings, keyed.visits, strict=True)]
        sums.rated_drop = sum(drop for is_rated, drop in drops if is_rated)
        sums.unrated_drop = sum(drop for is_rated, drop in drops if not is_rated)
        sums.actual_win, sums.seconds = self.played.actual_win, round(keyed.seconds)
        return sums


def misjudged(supervision: Supervision, draws: Generator) -> float:
    """Draw what a supervisor takes an average bet of 1 to be. It is log-normal, with a mean of 1."""
    variance = math.log1p(supervision.bet_error**2)
    return draws.lognormal(-variance / 2, math.sqrt(variance))


def _of_another_game(visit: KeyedVisit) -> Rating | None:
    if not (played := np.count_nonzero(visit.stakes)):
        return None
    return Rating(started_at=visit.since, ended_at=visit.until, average_bet_minor=round(visit.stakes.sum() / played))


def rate(played: PlayedDay, supervision: Supervision, draws: Generator) -> RatedDay:
    keyed, ratings = played.keyed, list[Rating | None]()
    odds = WagerOdds(keyed.table_rules) if keyed.table_rules.house_edge is None else None
    closes = keyed.dealt[-1] + timedelta(seconds=1)
    opens, habits = (
        closes - timedelta(seconds=keyed.seconds),
        (supervision.usual_side_share, supervision.side_bet_share),
    )
    for visit in keyed.visits:
        rating = None
        if draws.random() < (supervision.rates_with_card if visit.has_card else supervision.rates_without_card):
            rating = faultless_rating(visit, odds, *habits) if odds else _of_another_game(visit)
        if rating:
            rating.average_bet_minor = round(rating.average_bet_minor * misjudged(supervision, draws))
            rating.side_bet_minor = round(rating.side_bet_minor * misjudged(supervision, draws))
            early, late = (timedelta(0, round(off)) for off in draws.normal(0, 60 * supervision.minutes_error, 2))
            times = (min(max(at, opens), closes) for at in (visit.since + early, visit.until + late))
            rating.started_at, rating.ended_at = sorted(times)
        ratings.append(rating)
    return RatedDay(played, ratings)
