"""A dealer's console and an electronic shoe at one keyed table."""

import pytest
from playwright.sync_api import expect

from tables.models import Hand
from tests.casino.pit.console import Console
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Staff, findings, hand

HANDS = "/tables/BAC-1/hands"


def stored():
    hands = Hand.objects.standing().order_by("number")
    return [(each.winner, *each.bets.values_list("stake_minor", flat=True)) for each in hands]


@pytest.fixture
def device(game):
    game.sit(1, "P1001", buy_in="5000")
    return Staff("shoe-1", "device")


def lock(console, amount):
    console.bet(1, "banker", amount)
    console.press("Lock bets")


def test_the_dealer_locks_the_bets_and_pays_what_the_device_settles(visit, game, dealer, device):
    console = Console(visit(dealer)).open()
    lock(console, "100")
    console.press("Cancel hand")
    console.submit()
    expect(console.seat(1)).to_contain_text("Banker 100")
    lock(console, "200")
    console.all_sent()
    expect(console.page.locator("#stake")).to_be_disabled()
    for card in ("Kh", "4s", "6d"):
        device.post("/tables/BAC-1/deal/card", card=card)
    expect(console.page.locator("#cards .card")).to_have_text(["K", "6", "4"])
    device.post("/tables/BAC-1/deal/card", card="5c")
    expect(console.call).to_have_text("Banker wins 9 to 6")
    expect(console.seat(1)).to_contain_text("Pay 200 Comm. 10.00")

    console.cards("K 4 6 5")
    console.press("Record hand")
    expect(console.notices).to_contain_text("already recorded hand 1")
    # The device is silent, so the dealer finishes the locked hand.
    lock(console, "300")
    console.cards("A Q 7 3")
    console.press("Record hand")
    console.all_sent()
    device.post("/tables/BAC-1/shoe/end")
    expect(console.outcome).to_contain_text("commission is still owed")
    assert (stored(), game.owed()) == ([("banker", 200_00), ("player", 300_00)], {1: "10.00"})


def test_bets_that_miss_their_hand_go_onto_that_hand_through_the_pit_boss(visit, game, boss, dealer, device):
    visitor = visit(dealer)
    console = Console(visitor).open()
    console.bet(1, "banker", "200")
    device.post(HANDS, **hand(BANKER_WINS))
    expect(console.outcome).to_contain_text("Hand 1 was dealt before these bets were locked")
    console.press("Lock bets")
    console.dialog.get_by_label("Hand 1: send them to the pit boss").check()
    console.submit()
    expect(console.link).to_have_text("1 held")
    expect(console.seat(1)).to_contain_text("Pay 200 Comm. 10.00")

    # With no connection, the console cannot know that the device has got there first.
    console.page.context.set_offline(True)
    lock(console, "300")
    console.cards("A Q 7 3")
    console.press("Record hand")
    device.post(HANDS, **hand(PLAYER_WINS))
    console.bet(1, "banker", "400")
    console.cards("2 J 5 7")
    console.press("Record hand")
    device.post(HANDS, **hand(TIE))
    console.page.context.set_offline(False)
    expect(console.link).to_have_text("4 held")
    assert stored() == [("banker",), ("player",), ("tie",)]

    waiting = boss.get("/held-entries", waiting="true")["held_entries"][::-1]
    states = [boss.post(f"/held-entries/{held['id']}/book", reason="Seen on camera")["state"] for held in waiting]
    assert states == ["booked", "booked", "already_booked", "booked"]
    assert stored() == [("banker", 200_00), ("player", 300_00), ("tie", 400_00)]
    assert (game.owed(), game.tray(), findings(level="fault")) == ({1: "10.00"}, "25120.00", [])
    visitor.errors.clear()
