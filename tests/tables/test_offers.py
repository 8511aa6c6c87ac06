"""Pricing an offer by the command, the route and the page."""

import json

import pytest
from django.core.management import CommandError

from tests.casino.pit.reader import Reader
from tests.support.cast import Game, run

pytestmark = pytest.mark.usefixtures("db")


def offer(words):
    return json.loads(run("offer", *words.split(), "--format", "json"))


def test_a_rolling_commission_is_priced_on_its_turnover():
    found = offer("--on banker --rolling-commission 1.1% --turnover 1000000")

    assert (found["theo_win"], found["cost"], found["net"]) == ("23706.75", "11000.00", "12706.75")
    assert (found["break_even_rate"], found["chance_house_loses"], found["favours_patron"]) == (
        "2.370675%",
        None,
        False,
    )


def test_a_rebate_on_one_hand_costs_its_share_of_a_lost_bet():
    found = offer("--on player --loss-rebate 10% --hands 1 --bet 1000")

    assert (found["theo_win"], found["cost"], found["net"]) == ("12.35", "45.86", "-33.51")
    assert (found["net_if_patron_stops_best"], found["favours_patron"]) == ("-33.51", True)
    assert offer("--on player --loss-rebate 10%from2000 --hands 1 --bet 1000")["cost"] == "0.00"


def test_the_route_and_the_command_price_a_coupon_by_a_tables_own_rules(boss, dealer):
    Game("EZ", boss, dealer, banker_variant="three_card_7_pushes")

    found = offer("--on banker --match-play 100 --table ez")

    assert found["net"] == "-48.27"
    assert boss.get("/offers/price", on="banker", match_play="100", table="EZ") == found


def test_the_text_says_who_an_offer_favours():
    text = run("offer", *["--on", "banker", "--loss-rebate", "10%", "--hands", "100", "--bet", "1000"])
    assert text.strip().endswith("This offer favours a patron who stops at the best moment.")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Give one offer"),
        ("--free-bet 10 --match-play 10", "Give one offer"),
        ("--loss-rebate 10% --bet 100", "needs a number of hands"),
        ("--loss-rebate 10 --bet 100 --hands 5", "not a rate"),
        ("--loss-rebate 10% --bet 100 --hands 5001", "1 to 5,000 hands"),
        ("--free-bet 10 --turnover 5", "takes no turnover"),
        ("--free-bet 0", "more than zero"),
        ("--free-bet 10 --table NONE", "NONE"),
    ],
)
def test_a_bad_offer_is_refused_with_its_cause(words, cause):
    with pytest.raises(CommandError, match=cause):
        offer(f"--on banker {words}")


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ({"rolling_commission": "3%", "turnover_minor": "1,000,000"}, "Net to the house −3,068.29"),
        ({"offer": "loss_rebate", "loss_rebate": "10%", "hands": "1", "bet_minor": "1,000"}, "stops best −33.51"),
        ({"offer": "match_play", "match_play_minor": "100"}, "Net to the house −47.95"),
        ({"offer": "free_bet", "free_bet_minor": "100"}, "Net to the house −49.32"),
        ({"rolling_commission": "<b>", "turnover_minor": "5"}, "is not a rate"),
    ],
)
def test_the_page_prices_each_kind_of_offer(boss, query, shown):
    assert shown in Reader(boss).open("/reports/offer", on="player", **query).text
