"""The model of rated play, on ratings held in memory. A table deals 60 hands an hour."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from reports.calibration.keyed_play import part_of
from reports.calibration.values import Calibration, defaults_of
from reports.hold.estimates import Estimate, RatedSums, estimate, sums_of
from tables.models import Box, Rating
from tables.rules import TableRules

EIGHT = datetime(2026, 3, 14, 20, tzinfo=UTC)
HOUR = timedelta(hours=1)


def an_hour(side="banker", *, starts=0, dealt=()):
    since = EIGHT + starts * HOUR
    rating = Rating(started_at=since, ended_at=since + HOUR, average_bet_minor=500_00, side=side)
    return part_of(rating, Box(), TableRules(), dealt)


def std_dev(*parts, calibration=Calibration()):  # noqa: B008
    return math.sqrt(estimate(sums_of(parts), None, calibration).variance)


def test_six_patrons_on_one_side_widen_the_band_about_2_4_times():
    together, in_turn = [an_hour() for _ in range(6)], [an_hour(starts=n) for n in range(6)]

    assert std_dev(*together) / std_dev(*in_turn) == pytest.approx(2.4, abs=0.02)


def test_patrons_who_always_oppose_each_other_leave_the_house_little_risk():
    flat = Calibration(bet_spread=1, opposite_following=-1, rating_error=0, shared_error=0)

    # Banker's standard deviation is 0.927372 a unit.
    assert std_dev(an_hour(), calibration=flat) == pytest.approx(500_00 * 0.927372 * math.sqrt(60), rel=1e-5)
    assert std_dev(an_hour(), an_hour("player"), calibration=flat) < 0.03 * std_dev(an_hour(), calibration=flat)


def test_the_measured_pace_scales_only_hands_that_were_not_recorded():
    calibration = Calibration(hands_played=0.9, pace=0.5, rating_bias=0.2)
    recorded = an_hour(dealt=[EIGHT + n * HOUR / 60 for n in range(60)])

    handles = [estimate(sums_of([part]), None, calibration).handle for part in (recorded, an_hour())]
    assert handles == [22_500_00, 11_250_00]


def test_unrated_drop_widens_the_band_most_beside_rated_play():
    basis = sums_of([an_hour()])
    basis.rated_drop = 1000_00

    def added_by_unrated_drop(sums):
        before, sums.unrated_drop, sums.seconds = estimate(sums, basis, Calibration()), 1000_00, 3600
        return estimate(sums, basis, Calibration()).daily_variance - before.daily_variance

    assert 0 < added_by_unrated_drop(RatedSums()) < added_by_unrated_drop(sums_of([an_hour()]))


def test_unrated_drop_beyond_the_share_of_patrons_with_no_card_plays_as_rated_drop_does():
    floor, calibration = sums_of([an_hour()]), Calibration(drop_without_card=0.25, unrated_play=0.5)
    floor.rated_drop = 3000_00

    def handle_of(unrated_drop):
        floor.unrated_drop = unrated_drop
        return estimate(RatedSums(unrated_drop=unrated_drop), floor, calibration).handle

    # Rated drop is staked ten times. Of 8,000 in all, 2,000 is from patrons with no card.
    assert (handle_of(1000_00), handle_of(5000_00)) == (5000_00, 2000_00 * 5 + 3000_00 * 10)


def test_unrated_patrons_bet_like_those_at_their_own_table_if_it_has_enough_ratings():
    table = sums_of([an_hour(starts=n) for n in range(5)])
    alone = Calibration(unrated_following=0, unrated_bets=1, rating_error=0)
    rated = estimate(table, None, alone).daily_variance
    table.unrated_drop = 1000_00
    # The floor has the same handle for each 1,000 of drop, in bets four times as large.
    floor = RatedSums(handle=table.handle, own_variance=4 * table.own_variance, rated_drop=1000_00)

    assert estimate(table, floor, alone).daily_variance == pytest.approx(2 * rated)
    table.ratings = 4
    assert estimate(table, floor, alone).daily_variance == pytest.approx(5 * rated)


def test_an_error_that_all_days_share_does_not_average_out():
    day, years = estimate(sums_of([an_hour()]), None, Calibration()), Estimate()
    for _ in range(10_000):
        years.add(day)

    assert years.variance == pytest.approx(10_000 * day.daily_variance + (0.15 * float(years.theo_win)) ** 2)


def test_blackjacks_patrons_share_more_of_their_luck_than_roulettes():
    parts = [an_hour("mixed") for _ in range(6)]

    assert std_dev(*parts, calibration=defaults_of("blackjack")) > 1.4 * std_dev(
        *parts, calibration=defaults_of("roulette")
    )
