"""Keys and taps do what was meant, or say that they did nothing."""

import pytest
from playwright.sync_api import expect

from ledger.models import Entry
from tables.models import Bet, Hand
from tests.casino.pit.console import Console
from tests.support.cast import BANKER_WINS, TIE, Game

# As on iOS, whose clicks are all first clicks.
TAP_TWICE = """(button) => {
    for (const _ of [1, 2]) button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
}"""


def cards_on_the_table(console):
    return console.page.locator("#cards .card")


@pytest.fixture
def visitor(visit, dealer):
    visitor = visit(dealer)
    yield visitor
    visitor.errors[:] = [error for error in visitor.errors if "Failed to load resource" not in error]


def test_what_follows_a_key_that_cannot_act_never_becomes_cards(visitor, game):
    console = Console(visitor).open()
    console.page.context.set_offline(True)
    console.sync()
    expect(console.link).to_have_text("Offline")
    for keys, why in (
        ("b1800", "B did nothing. Choose a patron first."),
        ("s1800\t500", "This needs the connection"),
        ("i1800", "Choose a patron first"),
        ("r1800", "Nobody here has a bet to repeat"),
        ("u1800", "It is not a key at this table"),
        (";1800?", "It is not a key at this table"),
    ):
        console.page.keyboard.type(keys)
        expect(console.notices).to_contain_text(why)
        console.page.keyboard.press("Enter")
        expect(cards_on_the_table(console)).to_have_count(0)

    console.page.keyboard.type("k4657\n")
    expect(console.link).to_have_text("Offline")
    console.page.keyboard.press("Enter")
    console.page.context.set_offline(False)
    console.all_sent()
    assert list(Hand.objects.values_list("player_cards", "banker_cards")) == [BANKER_WINS]


def test_an_amount_whose_patron_is_taken_away_does_not_go_on_as_cards(visitor, game):
    game.sit(1)
    console = Console(visitor).open()
    console.page.keyboard.type("b1")
    game.leave(1)
    console.sync()
    expect(console.page.locator("#stake")).to_be_disabled()
    expect(console.page.locator("#stake")).not_to_be_focused()
    console.page.keyboard.type("8000")

    expect(console.notices).to_contain_text("The amount was interrupted")
    expect(cards_on_the_table(console)).to_have_count(0)


def test_digits_are_the_amount_once_a_seat_or_a_wager_is_chosen(visitor, game):
    game.sit(1), game.sit(2)
    console = Console(visitor).open()
    keyboard, typing = console.page.keyboard, console.page.locator("#typing")
    for choose, keys in (
        (lambda: console.choose(1, "player"), "1800\n"),
        (lambda: console.hit(console.seat(2)), "1,900\n"),
        (lambda: console.page.locator("#wagers [data-value=banker]").press("Enter"), "2500\n"),
        (lambda: keyboard.press("ArrowLeft"), "50\n"),
    ):
        expect(typing).to_have_text("Typed digits are cards")
        choose()
        expect(typing).to_have_text("Typed digits are the amount")
        # The focus would bring up a tablet's own keyboard.
        expect(console.page.locator("#stake")).not_to_be_focused()
        keyboard.type(keys)
        expect(cards_on_the_table(console)).to_have_count(0)
    console.hit(console.seat(2))
    keyboard.type("k465\n")
    console.choose(1, "banker")
    console.chip("100")
    keyboard.type("9293\n")
    console.all_sent()

    assert list(Bet.objects.order_by("pk").values_list("hand__player_cards", "wager", "stake_minor")) == [
        ("K 6", "player", 1800_00),
        ("K 6", "player", 1900_00),
        ("K 6", "banker", 2500_00),
        ("K 6", "banker", 50_00),
        ("9 9", "banker", 100_00),
    ]


def test_digits_that_could_be_an_amount_are_cards_only_if_the_dealer_says_so(visitor, game):
    game.sit(1)
    console = Console(visitor).open()
    keyboard = console.page.keyboard
    console.deal(TIE, (1, "banker", "200"))
    for before, keys in (
        (lambda: None, "1800\n\n"),
        (lambda: console.chip("100"), "1888\n"),
        (lambda: console.press("Same bets"), "500\n500\n"),
        (lambda: console.buy_in(1, "500"), "1,800\n"),
        (lambda: console.bet(1, "banker", "180"), "25000\n"),
        (lambda: console.press("Clear all"), "18000\n\n"),
        (lambda: None, "200p50\nk465\n"),
    ):
        before()
        keyboard.type(keys)
        expect(console.dialog).to_contain_text("could be an amount")
        keyboard.press("Escape")
        expect(cards_on_the_table(console)).to_have_count(0)
        keyboard.type("75\n")
        expect(console.seat(1)).to_contain_text("Banker 75")

    keyboard.type("1800\n+" + "1900+" + "2900\n")
    console.submit()
    console.all_sent()
    assert list(Hand.objects.order_by("number").values_list("banker_cards", flat=True))[1:] == ["8 0", "9 0", "9 0"]


def test_10_is_one_card_even_when_an_ace_would_have_ended_the_hand(visitor, game):
    console = Console(visitor).open()
    console.page.keyboard.type("108510\n" + "1 0 8 a\n")
    console.all_sent()

    stored = Hand.objects.order_by("number").values_list("player_cards", "banker_cards")
    assert list(stored) == [("T 5", "8 T"), ("A 8", "0 A")]


def test_a_double_tap_is_judged_by_time(visitor, boss, dealer):
    game = Game("BAC-1", boss, dealer, kind="full").start()
    for seat in (2, 5, 9):
        game.sit(seat)
    console = Console(visitor).open()
    for name in ("Pass shoe", "Cut card", "4"):
        console.button(name).evaluate(TAP_TWICE)
    expect(cards_on_the_table(console)).to_have_text(["4", "4"])
    expect(console.button("Cut card")).to_have_attribute("aria-pressed", "true")
    console.all_sent()

    assert (Entry.objects.filter(kind="shoe_passed").count(), game.state()["shoe_holder"]) == (1, 5)


def test_a_bet_moves_with_its_patron_and_can_be_repeated_after_a_hand_with_none(visitor, game):
    game.sit(1, "P1")
    console = Console(visitor).open()
    console.deal(TIE, (1, "banker", "200"))
    console.deal(TIE)
    console.page.reload()
    for seat in ("3", "4"):
        console.press("Same bets")
        console.press("Move")
        console.dialog.get_by_role("combobox").select_option(seat)
        console.submit()
        expect(console.seat(seat)).to_contain_text("Banker 200")
        console.press("Clear all")
    console.press("Same bets")
    console.deal(BANKER_WINS)

    assert game.owed() == {4: "10.00"}
