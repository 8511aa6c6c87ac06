import pytest
from scipy import stats

from reports.probability import SMALLEST_CHANCE, Spread, binomial_chances, fisher_tail, normal_tail, one_in


@pytest.mark.parametrize(
    ("bets", "chance", "pays", "wins"),
    [(1, 0.0225, 40, 1), (20, 0.0225, 40, 4), (20, 0.0225, 40, 7), (80, 0.5, 1, 62), (5000, 0.1, 8, 600)],
)
def test_tails_match_the_binomial(bets, chance, pays, wins):
    spread, total = Spread(), wins * pays - (bets - wins)
    spread.add([pays, -1], [chance, 1 - chance], times=bets)
    exact = stats.binom(bets, chance)
    assert spread.chance_of_at_least(total) == pytest.approx(exact.sf(wins - 1), rel=0.1)
    assert spread.chance_of_at_most(total) == pytest.approx(exact.cdf(wins), rel=0.01)


def test_one_long_shot_among_small_bets_is_far_likelier_than_the_normal_curve_says():
    spread = Spread()
    spread.add([40_000, -1000], [0.0225, 0.9775])
    for stake in range(1, 200):
        spread.add([stake, -stake, 0], [0.45, 0.45, 0.1])
    assert spread.chance_of_at_least(40_000) == pytest.approx(0.0225 / 2, rel=0.12)
    assert normal_tail(40_000 / 6300) < 1e-9


def test_results_that_are_certain_or_impossible():
    spread = Spread()
    assert (spread.chance_of_at_least(0), spread.chance_of_at_least(1)) == (1, SMALLEST_CHANCE)
    spread.add([1, -1], [0.5, 0.5])
    assert spread.chance_of_at_least(3) == spread.chance_of_at_most(-(10**9)) == SMALLEST_CHANCE
    assert spread.chance_of_at_least(-1) == pytest.approx(1, abs=0.001)


def test_chances_in_words():
    assert [one_in(chance) for chance in (0.3, 1 / 17.4, 1 / 4321, SMALLEST_CHANCE)] == [
        "1 in 3",
        "1 in 17",
        "1 in 4,300",
        "less than 1 in a trillion",
    ]


@pytest.mark.parametrize(("trials", "share"), [(1, 0.5), (7, 0), (7, 1), (100, 0.31), (20_000, 0.69)])
def test_binomial_chances_are_scipys(trials, share):
    expected = stats.binom.pmf(range(trials + 1), trials, share)
    assert binomial_chances(trials, share) == pytest.approx(expected, rel=1e-8, abs=1e-100)


@pytest.mark.parametrize(
    ("hits", "trials", "other_hits", "other_trials"),
    [(0, 5, 2, 9), (3, 3, 0, 0), (3, 4, 9, 9), (12, 90, 0, 400), (5, 40, 30, 700), (90, 3000, 20_000, 2_000_000)],
)
def test_fishers_tail_is_scipys(hits, trials, other_hits, other_trials):
    expected = stats.hypergeom.sf(hits - 1, trials + other_trials, hits + other_hits, trials)
    assert fisher_tail(hits, trials, other_hits, other_trials) == pytest.approx(expected, rel=1e-6, abs=0)
