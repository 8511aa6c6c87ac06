"""A bet that needs suits, in hands, corrections and ratings."""

import pytest

from tests.support.cast import Game, RatedTable, findings, hand

SUITED, PLAIN = ("4s 4s", "9h Kd"), ("4 4", "9 K")


@pytest.fixture
def table(boss, dealer):
    game = Game("BAC-1", boss, dealer, side_bets=["perfect_pair"]).start()
    game.sit(1)
    return game


def test_only_a_hand_with_a_perfect_pair_bet_needs_suits(table):
    assert table.refused("hands", **hand(PLAIN, (1, "perfect_pair", "10")))["code"] == "suit_needed"
    assert table.deal(PLAIN, (1, "banker", "10"))["number"] == 1
    assert table.deal(SUITED, (1, "perfect_pair", "10"))["bets"][0]["payout"] == "250.00"
    assert findings(level="fault") == []


def test_a_card_with_no_suit_is_refused_as_it_is_dealt(table):
    table.do("deal/start", bets=[{"seat": 1, "on": "perfect_pair", "amount": "10"}])
    assert table.refused("deal/card", card="4")["code"] == "suit_needed"


def test_a_correction_can_change_a_suit_but_not_leave_one_out(table, boss):
    tray = table.tray()
    path = f"/hands/{table.deal(SUITED, (1, 'perfect_pair', '10'))['id']}/correct"
    body = {"reason": "Misread.", "banker_cards": SUITED[1]}

    assert boss.refused(path, player_cards="4s 4", **body)["code"] == "suit_needed"
    boss.post(path, player_cards="4s 4c", **body)

    assert float(table.tray()) == float(tray) + 10
    assert findings(level="fault") == []


def test_a_rated_side_bet_on_suits_has_its_exact_edge(boss, dealer, cage, clock):
    rated = RatedTable("RATED", boss, dealer, cage, side_bets=["perfect_pair"], hands_per_hour=100)
    clock("14 23:00")

    rating = rated.rate("21:00", "22:00", "100", on="player", side_bet="10", side_on="perfect_pair")

    assert rating["theo_win"] == "253.80"  # 123.51 on Player, and 130.29 on the side.
