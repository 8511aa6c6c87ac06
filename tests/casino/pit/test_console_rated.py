"""The console at a rated table, and at a table of another game."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from casino.pit.views.scoreboard import display_key
from tables.models import BuyIn, Hand, Table
from tests.casino.pit.console import Console, wait_for_answers
from tests.support.cast import RatedTable, as_chips, findings


def stored():
    return list(Hand.objects.standing().order_by("number").values_list("winner", "player_cards", "banker_cards"))


def book_all(boss):
    for held in boss.get("/held-entries", waiting="true")["held_entries"][::-1]:
        assert boss.post(f"/held-entries/{held['id']}/book", reason="Seen on camera")["state"] == "booked"


@pytest.fixture
def table(boss, dealer, cage):
    table = RatedTable("BAC-1", boss, dealer, cage)
    table.do("shoe/start")
    return table


def test_a_hand_is_one_tap_or_its_cards_alone_and_can_be_taken_back(visit, table, dealer, monkeypatch):
    # The newest hand then waits until something follows it.
    monkeypatch.setattr("casino.pit.views.console.TAKE_BACK_MS", 600_000)
    wait_for_answers(monkeypatch)
    console = Console(visit(dealer)).open()
    just_keyed = console.page.locator("#just-keyed p")
    expect(console.page.locator("#results button")).to_have_text(["Player", "Tie", "Banker"])
    console.button("Banker").dblclick()
    console.result("tie")
    console.undo()
    console.result("player")
    expect(console.outcome).to_have_text("Hand 2: Player wins")
    expect(just_keyed).to_have_count(0)
    console.cards("K 4 6 4")
    expect(just_keyed).to_have_text(["Player K 6", "Banker 4 4"])
    console.undo()
    expect(just_keyed).to_have_count(0)
    console.cards("5")
    expect(console.outcome).to_have_text("Hand 3: Banker wins 9 to 6")
    # As an ace, the 1 of this 10 would end the hand.
    console.page.keyboard.type("k76" + "10")
    console.press("Buy in")
    console.submit({"Cash": "500", "Card number": "P1001"})

    assert stored() == [("banker", "", ""), ("player", "", ""), ("banker", "K 6", "4 5"), ("banker", "K 6", "7 T")]
    assert list(BuyIn.objects.values_list("patron__card", "amount_minor")) == [("P1001", 500_00)]
    console.press("Unpaid commission")
    expect(console.page.get_by_label("Amount")).to_be_visible()


def test_results_and_buy_ins_wait_offline_and_wrong_ones_go_to_the_pit_boss(visit, table, boss, dealer, monkeypatch):
    monkeypatch.setattr("casino.pit.views.console.TAKE_BACK_MS", 0)
    visitor = visit(dealer)
    console = Console(visitor).open()
    console.page.context.set_offline(True)
    console.sync()
    expect(console.link).to_contain_text("Offline")
    for winner, really in (("banker", "Player won"), ("tie", "It was never dealt")):
        console.result(winner)
        console.press("Wrong result")
        console.dialog.get_by_label(really).check()
        console.page.keyboard.press("Enter")
    console.cards("K 4 6 5")
    console.press("Wrong result")
    console.submit({"Banker's cards": "4 4"})
    console.press("Buy in")
    console.submit({"Cash": "300"})
    console.page.context.set_offline(False)
    console.sync()
    expect(console.link).to_have_text("3 held")
    assert [winner for winner, *_ in stored()] == ["banker", "tie", "banker"]

    book_all(boss)
    assert stored() == [("player", "", ""), ("banker", "K 6", "4 4")]
    assert (BuyIn.objects.get().amount_minor, findings(level="fault")) == (300_00, [])
    visitor.errors.clear()


def test_an_open_console_follows_a_change_of_tracking(visit, game, boss, dealer):
    game.sit(1, "P1001")
    console = Console(visit(dealer)).open()
    console.bet(1, "banker", "100")
    for tracking in ("ratings", "bets"):
        boss.post(f"{game.path}/rules", tracking=tracking)
        boss.post(f"{game.path}/count", chips=as_chips("30020.00"))
        console.sync()
        if tracking == "ratings":
            expect(console.outcome).to_contain_text("This table is now rated")
            console.press("Clear all")
            expect(console.button("Leave")).to_be_enabled()
        expect(console.page.locator("#results")).to_be_visible(visible=tracking == "ratings")
        expect(console.page.locator("#wagers")).to_be_visible(visible=tracking == "bets")


def test_a_held_result_and_buy_in_are_told_in_words_shown_and_booked(table, boss, dealer, client):
    requests = {"hands": {"shoe": 1, "number": 1, "winner": "player"}, "buy-ins": {"amount": "700", "patron": "P1001"}}
    ids = [
        table.do("held-entries", key=key, route=key, request=body, cause="kept")["id"] for key, body in requests.items()
    ]
    client.force_login(boss.user)
    listed = client.get(reverse("held-entries")).text
    assert "Hand 1 of shoe 1. Result: Player." in listed
    assert "Buy-in of 700.00. Card number P1001." in listed
    assert 'value="player" selected' in client.get(reverse("book-held", args=ids[:1])).text
    assert "Player wins" in client.get(reverse("scoreboard", args=[display_key(Table.objects.get())])).text
    assert [held["body"] is not None for held in client.get("/deal/BAC-1?format=json").json()["held"]] == [True, True]

    book_all(boss)
    assert (stored(), BuyIn.objects.get().patron.card) == ([("player", "", "")], "P1001")


def test_another_game_has_no_hands_to_record(boss, dealer, cage, client):
    RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    client.force_login(dealer.user)
    assert "Blackjack" in client.get("/deal").text
    assert "Take the table" in client.get("/deal/BJ-1").text
    dealer.post("/tables/BJ-1/dealer")
    page = client.get("/deal/BJ-1").text
    assert "no hands to record" in page
    assert reverse("table-buy-in", args=["BJ-1"]) in page
