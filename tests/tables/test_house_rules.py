"""A bet over the maximum, and a cut card that comes first."""

import pytest

from tables.rules import CutCardFirst, OverMaximum, TableRules
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, coupon, findings, hold


@pytest.fixture
def capped(boss, dealer):
    game = Game("BAC-1", boss, dealer, max_bet="1000", over_maximum="settles_at_maximum").start()
    game.sit(1)
    game.sit(2)
    return game


def played(hand):
    return [(bet["seat"], bet["amount"], bet["payout"], bet["commission"]) for bet in hand["bets"]]


def test_a_bet_over_the_maximum_wins_and_loses_only_the_maximum(capped):
    tray = float(capped.tray())
    hand = capped.deal(BANKER_WINS, (1, "banker", "1500"), (2, "player", "1200"))

    assert played(hand) == [(1, "1000.00", "1000.00", "50.00"), (2, "1000.00", "0.00", "0.00")]
    assert float(capped.tray()) == tray
    assert hold("--from", hand["gaming_day"], "--to", hand["gaming_day"])["totals"]["handle"] == "2000.00"
    assert findings(level="fault") == []


def test_a_patrons_bets_and_coupon_share_the_maximum(capped):
    hand = capped.deal(PLAYER_WINS, (1, "player", "700"), (1, "player", "700"), (1, "player", "700"))
    assert played(hand) == [(1, "700.00", "700.00", "0.00"), (1, "300.00", "300.00", "0.00")]

    assert played(capped.deal(PLAYER_WINS, coupon(1, "player", "1000", "100"))) == [(1, "900.00", "1000.00", "0.00")]


def test_the_minimum_still_applies_and_a_pit_boss_can_let_the_whole_bet_play(capped, boss):
    body = {"player_cards": PLAYER_WINS[0], "banker_cards": PLAYER_WINS[1]}
    assert (
        capped.refused("hands", **body, bets=[{"seat": 1, "on": "player", "amount": "1"}])["code"] == "outside_limits"
    )

    bets = [{"seat": 1, "on": "player", "amount": "1500"}]
    hand = boss.post(f"{capped.path}/hands", **body, bets=bets, override_reason="Agreed with the shift manager.")
    assert played(hand) == [(1, "1500.00", "1500.00", "0.00")]


def test_a_locked_bet_settles_at_the_maximum_too(capped):
    capped.do("deal/start", bets=[{"seat": 1, "on": "player", "amount": "1500"}])
    steps = [capped.do("deal/card", card=card) for card in ("9", "2", "K", "3")]
    assert played(steps[-1]["hand"]) == [(1, "1000.00", "1000.00", "0.00")]


@pytest.mark.parametrize(
    ("rule", "first", "hands_left"), [("last_hand", True, 0), ("last_hand", False, 1), ("one_more_hand", True, 1)]
)
def test_only_a_cut_card_that_comes_first_can_end_the_shoe_with_that_hand(boss, dealer, rule, first, hands_left):
    game = Game("BAC-1", boss, dealer, cut_card_first=rule).start()
    assert game.deal(TIE, cut_card=True, cut_card_first=first)["hands_left"] == hands_left

    game.do("shoe/end")
    game.do("shoe/start")
    assert game.do("shoe/cut-card", first=first)["hands_left"] == hands_left + 1


def test_a_cut_card_that_came_first_is_moved_to_another_hand(boss, dealer):
    game = Game("BAC-1", boss, dealer, cut_card_first="last_hand").start()
    game.deal(TIE, cut_card_first=True)
    assert game.refused("hands", winner="tie")["code"] == "shoe_finished"

    (cut,) = boss.get("/entries", kind="cut_card_shown")["entries"]
    boss.post(f"/entries/{cut['id']}/correct", reason="It came before the next hand.", hand=2)

    assert game.deal(TIE)["hands_left"] == 0
    assert findings(level="fault") == []


def test_rules_stored_without_these_play_as_they_did():
    rules = TableRules.from_json({"decks": 8})
    assert (rules.over_maximum, rules.cut_card_first) == (OverMaximum.REFUSED, CutCardFirst.ONE_MORE_HAND)


def test_a_free_bet_below_the_minimum_still_counts_towards_the_other_limits(boss, dealer):
    game = Game("BAC-1", boss, dealer, min_bet="50", max_bet="1000").start()
    game.sit(1)
    bets = [{"seat": 1, "on": "banker", "amount": "1000"}, coupon(1, "banker", "0", "25")]

    refusal = game.refused("hands", player_cards=["K", "6"], banker_cards=["4", "5"], bets=bets)

    assert "1,025.00 on Banker is above the maximum" in refusal["detail"]
