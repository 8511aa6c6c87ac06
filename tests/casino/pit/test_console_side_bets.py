"""Suits and the house rules at the console."""

from playwright.sync_api import expect

from tests.casino.pit.console import Console
from tests.support.cast import Game


def last_hand(game):
    return game.boss.get(f"{game.path}/shoes/1/hands")["hands"][0]


def test_the_console_asks_for_suits_only_while_a_bet_needs_them(visit, boss, dealer):
    game = Game("BAC-1", boss, dealer, side_bets=["perfect_pair"]).start()
    game.sit(1)
    console = Console(visit(dealer)).open()
    console.bet(1, "banker", "100")
    expect(console.button("Spades")).to_have_count(0)

    console.page.keyboard.type("f10\n4")
    expect(console.call).to_have_text("Suit of Player's 4")
    expect(console.button("K")).to_be_disabled()
    console.press("Spades")
    console.page.keyboard.type("9h4s10d")
    expect(console.seat(1)).to_contain_text("Pay 250")
    console.press("Record hand")
    console.all_sent()

    assert (last_hand(game)["player_cards"], last_hand(game)["banker_cards"]) == (["4s", "4s"], ["9h", "Td"])
    assert [bet["payout"] for bet in last_hand(game)["bets"]] == ["100.00", "250.00"]
    expect(console.button("Spades")).to_have_count(0)


def test_the_console_follows_both_house_rules(visit, boss, dealer):
    game = Game("BAC-1", boss, dealer, over_maximum="settles_at_maximum", cut_card_first="last_hand").start()
    game.sit(1)
    console = Console(visit(dealer)).open()
    console.bet(1, "player", "6000")
    console.press("Cut card first")
    console.cards("9 2 K 3")

    expect(console.outcome).to_contain_text("Hand back 1,000")
    expect(console.outcome).to_contain_text("Last hand of the shoe.")
    expect(console.seat(1)).to_contain_text("Pay 5,000")
    console.press("Record hand")
    console.all_sent()

    expect(console.outcome).to_contain_text("The last hand has been dealt.")
    assert (last_hand(game)["bets"][0]["payout"], game.state()["shoe"]["hands_left"]) == ("5000.00", 0)
