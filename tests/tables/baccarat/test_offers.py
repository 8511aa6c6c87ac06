import math
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest

from tables.baccarat import (
    BANKER,
    BANKER_VARIANTS,
    PLAYER,
    BaccaratError,
    Composition,
    Rebate,
    edge_per_chip_lost,
    odds_of,
    price_coupon,
    price_rebate,
    price_rolling,
    rebate_favours_patron,
    rolling_favours_patron,
)
from tables.baccarat.offers import house_wins

ODDS = odds_of(Composition.of_decks(8))
SIX_PAYS_HALF = BANKER_VARIANTS["six_pays_half"]
WAGERS = {"player": PLAYER, **BANKER_VARIANTS, "two odd payouts": SIX_PAYS_HALF.paying({"win": Fraction(19, 20)})}
TENTH = Rebate.flat(Fraction(1, 10))
TIERS = Rebate.of([(3000, "3/10"), (1500, "1/10")])
every_wager = pytest.mark.parametrize("wager", WAGERS.values(), ids=WAGERS)


def test_the_edge_on_a_rolling_chip_is_about_twice_that_on_a_bet():
    assert [f"{float(edge_per_chip_lost(w, ODDS)):.6%}" for w in (BANKER, PLAYER)] == ["2.370675%", "2.693171%"]


def test_a_match_play_coupon_costs_nearly_half_its_face():
    wagers = PLAYER, BANKER_VARIANTS["three_card_7_pushes"]
    nets = [price_coupon(wager, ODDS, face_minor=100, cash_minor=100).net_minor for wager in wagers]
    assert [f"{float(net):.2f}" for net in nets] == ["-47.95", "-48.27"]


def test_a_free_bet_wins_the_house_nothing_and_a_coupon_breaks_even_at_its_rate():
    free = price_coupon(PLAYER, ODDS, face_minor=100)
    assert (free.theo_win_minor, free.cost_minor, free.break_even_rate) == (0, 100 * free.chance_house_loses, None)

    rate = price_coupon(PLAYER, ODDS, face_minor=100, cash_minor=100).break_even_rate
    assert price_coupon(PLAYER, ODDS, face_minor=rate.numerator, cash_minor=rate.denominator).net_minor == 0


def test_the_highest_tier_reached_gives_its_rate_to_the_whole_loss():
    losses = [-5000, 0, 1499, 1500, 2999, 3000]
    assert list(map(TIERS.on, losses)) == TIERS.on_each(np.array(losses)).tolist() == [0, 0, 0, 150, 299, 900]


@every_wager
@pytest.mark.parametrize("rebate", [TENTH, TIERS], ids=["flat", "tiers"])
@pytest.mark.parametrize("bet", [1000, 1001])
def test_a_short_trips_rebate_matches_playing_out_every_run_of_hands(wager, rebate, bet):
    chances = house_wins(wager, ODDS, bet)
    runs = [(sum(run), math.prod(map(chances.get, run))) for run in product(chances, repeat=6)]

    @cache
    def least_net(loss, hands_left):
        stop = loss - rebate.on(loss)
        return (
            min(stop, sum(p * least_net(loss + w, hands_left - 1) for w, p in chances.items())) if hands_left else stop
        )

    price = price_rebate(rebate, wager, ODDS, bet_minor=bet, hands=6)

    assert price.theo_win_minor == sum(loss * chance for loss, chance in runs)
    found = price.cost_minor, price.chance_house_loses, price.break_even_rate, price.net_if_patron_stops_best_minor
    exact = (
        sum(rebate.on(loss) * chance for loss, chance in runs),
        sum(chance for loss, chance in runs if loss < 0),
        price.theo_win_minor / sum(loss * chance for loss, chance in runs if loss > 0),
        least_net(0, 6),
    )
    assert found == pytest.approx(list(map(float, exact)), rel=1e-12)
    assert price.nets_by_hands[-1] == (6, pytest.approx(price.net_minor))


def test_a_long_trip_loses_nothing_to_floating_point_or_the_unlikely_results_left_out():
    hands, chances = 300, house_wins(PLAYER, ODDS, 1000)
    scale = math.lcm(*(chance.denominator for chance in chances.values()))
    steps = [int(chances[win] * scale) for win in (-1000, 0, 1000)]
    losses = range(-1000 * hands, 1000 * hands + 1, 1000)
    nets = np.array([loss - TENTH.on(loss) for loss in losses], dtype=object)
    fixed = best = nets
    for played in range(1, hands + 1):
        fixed, best = (steps[0] * v[:-2] + steps[1] * v[1:-1] + steps[2] * v[2:] for v in (fixed, best))
        best = np.minimum(best, nets[played:-played] * scale**played)

    price = price_rebate(TENTH, PLAYER, ODDS, bet_minor=1000, hands=hands)

    exact = [values.item() / scale**hands for values in (fixed, best)]
    assert [price.net_minor, price.net_if_patron_stops_best_minor] == pytest.approx(exact, rel=1e-12)


@pytest.mark.parametrize("wager", [BANKER, SIX_PAYS_HALF], ids=["commission", "six pays half"])
def test_simulated_trips_cost_what_the_rebate_was_priced_at(wager):
    chances, trips = house_wins(wager, ODDS, 1001), 200_000
    counts = np.random.default_rng(1).multinomial(400, list(map(float, chances.values())), trips)
    losses = counts @ list(chances)
    rebates = TENTH.on_each(losses)

    price = price_rebate(TENTH, wager, ODDS, bet_minor=1001, hands=400)

    assert price.cost_minor == pytest.approx(rebates.mean(), abs=4 * rebates.std() / math.sqrt(trips))
    assert price.chance_house_loses == pytest.approx((losses < 0).mean(), abs=2 / math.sqrt(trips))


def test_a_round_bet_and_an_odd_one_agree_over_a_long_trip():
    prices = [price_rebate(TENTH, BANKER, ODDS, bet_minor=bet, hands=500) for bet in (10**10, 10**10 + 1)]
    round_bet, odd_bet = ((p.cost_minor, p.net_if_patron_stops_best_minor) for p in prices)
    assert round_bet == pytest.approx(odd_bet, rel=1e-7)


def test_a_patron_does_not_play_for_a_rebate_below_the_edge_per_chip_lost():
    def best(rate):
        price = price_rebate(Rebate.flat(Fraction(rate)), BANKER, ODDS, bet_minor=1000_00, hands=50)
        return price.net_if_patron_stops_best_minor

    assert best("0.0237") == 0 > best("0.0238")


@every_wager
def test_the_chance_of_losing_on_a_few_rolling_chips_matches_following_every_bet(wager):
    chances = {win: chance for win, chance in house_wins(wager, ODDS, 101).items() if win}

    @cache
    def loses(chips, paid):
        if paid > 505 - 50 or not chips:
            return paid > 505 - 50
        after = sum(p * (loses(chips - 1, paid) if win > 0 else loses(chips, paid - win)) for win, p in chances.items())
        return after / sum(chances.values())

    price = price_rolling(Fraction(1, 10), wager, ODDS, turnover_minor=505, bet_minor=101)

    assert price.chance_house_loses == pytest.approx(float(loses(5, 0)), rel=1e-10)


def test_simulated_rolling_trips_win_what_they_were_priced_at():
    chances, random, trips = house_wins(SIX_PAYS_HALF, ODDS, 100), np.random.default_rng(2), 200_000
    wins = random.negative_binomial(2000, float(chances[100] / (1 - chances[0])), trips)
    halves = random.binomial(wins, float(chances[-50] / (chances[-50] + chances[-100])))
    nets = 200_000 - 100 * wins + 50 * halves - 2200

    price = price_rolling(Fraction(11, 1000), SIX_PAYS_HALF, ODDS, turnover_minor=200_000, bet_minor=100)

    assert float(price.net_minor) == pytest.approx(nets.mean(), abs=4 * nets.std() / math.sqrt(trips))
    assert price.chance_house_loses == pytest.approx((nets < 0).mean(), abs=2 / math.sqrt(trips))


def test_terms_are_judged_on_the_patrons_better_side():
    sides = BANKER, PLAYER
    assert [rolling_favours_patron(Fraction(rate), sides, ODDS) for rate in ("0.0237", "0.0238")] == [False, True]
    rebates = Rebate.flat(Fraction(1, 5)), Rebate.of([(0, "1/10"), (10**9, "3/10")])
    assert [rebate_favours_patron(rebate, sides, ODDS) for rebate in rebates] == [False, True]


@pytest.mark.parametrize(
    ("price", "code"),
    [
        (lambda: price_rebate(TENTH, BANKER, ODDS, bet_minor=100, hands=5001), "offer_too_large"),
        (lambda: price_rebate(TENTH, BANKER, ODDS, bet_minor=10**13, hands=5), "offer_too_large"),
        (lambda: price_rebate(TENTH, WAGERS["two odd payouts"], ODDS, bet_minor=1001, hands=900), "offer_too_large"),
        (lambda: price_rolling(Fraction(0), BANKER, ODDS, turnover_minor=10**9, bet_minor=100), "offer_too_large"),
        (lambda: price_rolling(Fraction(0), BANKER, ODDS, turnover_minor=150, bet_minor=100), "invalid_offer"),
        (lambda: Rebate.flat(Fraction(11, 10)), "invalid_offer"),
        (lambda: Rebate.of([(5, "1/10"), (5, "1/5")]), "invalid_offer"),
    ],
)
def test_an_offer_that_cannot_be_priced_is_refused(price, code):
    with pytest.raises(BaccaratError) as refusal:
        price()
    assert refusal.value.code == code
