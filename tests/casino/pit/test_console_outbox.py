"""The console neither loses nor doubles a hand, whatever happens between it and the server."""

from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tables.models import BuyIn, CommissionPayment, Hand, HeldEntry
from tests.casino.pit.console import Console
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, Staff, findings

HANDS = "**/api/v1/tables/*/hands"


@pytest.fixture
def visitor(visit, game, dealer):
    """The dealer, with a patron at seat 1. Requests fail here on purpose, and the browser logs each."""
    game.sit(1, "P1", chips_in="1000")
    visitor = visit(dealer, has_touch=True)
    yield visitor
    visitor.errors[:] = [error for error in visitor.errors if "Failed to load resource" not in error]


@pytest.fixture
def console(visitor):
    return Console(visitor).open()


def winners():
    return list(Hand.objects.order_by("pk").values_list("number", "winner"))


def lose_answers(page, url):
    """The server gets each request, and the page never hears back."""

    def swallow(route):
        route.fetch()
        route.abort()

    page.context.route(url, swallow)


def change_dealer(visitor, staff):
    visitor.page.context.clear_cookies()
    visitor.sign_in_as(staff)
    visitor.page.context.unroute_all(behavior="ignoreErrors")


def test_hands_dealt_offline_arrive_in_order(console, game):
    console.bet(1, "banker", "200")
    console.cards("K 4")
    console.page.context.set_offline(True)
    console.cards("6 5")
    expect(console.seat(1)).to_contain_text("Pay 200 Comm. 10.00")
    console.record(wait=False)
    console.buy_in(1, "300")
    for cards in (TIE, PLAYER_WINS):
        console.press("Same bets")
        console.deal(cards, wait=False)
    expect(console.link).to_have_text("Offline · 4 unsent")
    expect(console.notices).to_contain_text("hand 1 of shoe 1; buy-in of 300.00 (Seat 1); hand 2 of shoe 1; hand 3")
    expect(console.seat(1)).to_contain_text("Chips ≈1,300 Owes 10.00")
    console.press("End shoe")
    expect(console.notices).to_contain_text("This needs the connection")
    assert winners() == []

    console.page.context.set_offline(False)
    console.all_sent()
    assert winners() == [(1, "banker"), (2, "tie"), (3, "player")]
    assert [(seat["chips"], seat["commission_owed"]) for seat in game.state()["seats"]] == [("1300.00", "10.00")]
    assert findings(level="fault") == []


def test_a_lost_answer_doubles_neither_the_hand_nor_what_is_shown(console, game):
    lose_answers(console.page, HANDS)
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    expect(console.link).to_have_text("Offline · 1 unsent")
    assert winners() == [(1, "banker")]
    console.page.on("dialog", lambda leaving: leaving.accept())
    console.page.reload()
    expect(console.seat(1)).to_contain_text("Chips ≈1,200 Owes 10.00")

    console.page.context.unroute_all(behavior="ignoreErrors")
    console.all_sent()
    console.deal(TIE)
    assert (winners(), game.owed()) == ([(1, "banker"), (2, "tie")], {1: "10.00"})


def test_a_double_tap_does_nothing_twice(console):
    console.at_seat(1, "Buy in")
    console.fill({"Cash": "500"})
    console.dialog.locator("button.primary").dblclick()
    expect(console.dialog).to_have_count(0)
    console.cards("K 4 6 5")
    console.button("Record hand").dblclick()
    console.page.keyboard.type("k465\n\n")
    console.cards("K 4 6 5")
    box = console.button("Record hand").bounding_box()
    for _ in range(2):
        console.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)

    expect(console.call).to_have_text("Card to Player")
    console.all_sent()
    assert (Hand.objects.count(), BuyIn.objects.count()) == (3, 1)


def test_a_reload_keeps_unsent_hands_and_the_cards_on_the_table(console, game):
    console.page.route(HANDS, lambda route: route.abort())
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    console.deal(TIE, wait=False)
    console.bet(1, "player", "50")
    console.cards("A Q")
    console.page.on("dialog", lambda leaving: leaving.accept())
    console.page.goto("/deal")
    expect(console.page.get_by_role("alert")).to_contain_text("not in the books yet: 2")
    console.open()
    expect(console.link).to_contain_text("2 unsent")

    console.page.unroute(HANDS)
    console.cards("7 3")
    console.record()
    assert winners() == [(1, "banker"), (2, "tie"), (3, "player")]
    assert game.state()["seats"][0]["chips"] == "1250.00"


def test_dealing_goes_on_after_the_sign_in_has_expired(console, visitor, dealer):
    Session.objects.all().delete()
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    expect(console.link).to_have_text("Signed out · 1 unsent")
    console.deal(TIE, wait=False)

    visitor.sign_in_as(dealer)
    console.open().all_sent()
    assert winners() == [(1, "banker"), (2, "tie")]


def test_the_next_dealer_on_the_device_sends_the_last_ones_hands_once(console, visitor, game):
    lose_answers(console.page, HANDS)
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    console.deal(TIE, wait=False)
    expect(console.link).to_have_text("Offline · 2 unsent")
    console.page.on("dialog", lambda leaving: leaving.accept())

    change_dealer(visitor, Staff("relief", "dealer"))
    console.open().all_sent()
    assert (winners(), game.owed()) == ([(1, "banker"), (2, "tie")], {1: "10.00"})


@pytest.mark.parametrize("arrived", [True, False])
def test_another_dealers_unanswered_buy_in_is_held_unless_it_arrived(console, visitor, arrived):
    lose_answers(console.page, "**/buy-in") if arrived else console.page.context.route("**/buy-in", lambda r: r.abort())
    console.buy_in(1, "500")
    console.page.on("dialog", lambda leaving: leaving.accept())

    change_dealer(visitor, Staff("relief", "dealer"))
    expect(console.open().link).to_have_text("All sent" if arrived else "1 held")
    expect(console.seat(1)).to_contain_text("Chips ≈1,500")
    assert (BuyIn.objects.count(), HeldEntry.objects.count()) == ((1, 0) if arrived else (0, 1))


def test_two_tabs_share_one_hand(console, visitor):
    other = Console(visitor, page=console.page.context.new_page()).open()
    console.page.context.set_offline(True)
    console.cards("K 4")
    expect(other.page.locator("#cards .card")).to_have_text(["K", "4"])
    other.cards("6 5")
    console.record(wait=False)
    expect(other.link).to_contain_text("1 unsent")
    other.deal(TIE, wait=False)

    console.page.context.set_offline(False)
    other.all_sent()
    console.all_sent()
    assert winners() == [(1, "banker"), (2, "tie")]


def test_a_wrong_device_clock_does_not_reach_the_books(visitor):
    began = datetime.now(UTC)
    visitor.page.clock.set_system_time(began - timedelta(days=400))
    console = Console(visitor).open()
    console.deal(TIE)
    console.page.context.set_offline(True)
    for days in (400, -800):
        visitor.page.clock.set_system_time(began + timedelta(days=days))
        console.deal(TIE, wait=False)

    console.page.context.set_offline(False)
    console.all_sent()
    assert [began <= hand.occurred_at <= datetime.now(UTC) for hand in Hand.objects.all()] == [True] * 3


def test_a_late_hand_is_not_charged_to_the_seats_next_patron(console, game):
    console.page.context.set_offline(True)
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    game.leave(1)
    game.sit(1, "P2")

    console.page.context.set_offline(False)
    console.all_sent()
    assert game.owed() == {1: "0.00"}
    assert [debt["amount"] for debt in game.boss.get("/patrons/P1")["debts"]] == ["10.00"]


def test_a_hand_whose_number_was_taken_is_booked_from_the_floor(console, game, visit, boss):
    console.cards("K 4")
    game.deal(TIE)
    console.cards("6 5")
    console.record(wait=False)
    expect(console.notices).to_contain_text("Held for the pit boss: hand 1 of shoe 1. That shoe already has a hand 1")
    console.deal(PLAYER_WINS, wait=False)
    expect(console.link).to_have_text("1 held")

    pit = visit(boss)
    pit.sees("1 entry that a dealer recorded is held")
    pit.press("Held entries")
    pit.sees("Hand 1 of shoe 1. Player K 6. Banker 4 5.")
    pit.press("Book")
    pit.sees("give it the number 3")
    pit.fill({"Reason": "Dealt while the other tablet was keyed", "Hand": "3"})
    pit.confirms("goes into the books")
    console.page.reload()
    expect(console.notices).to_contain_text("boss booked hand 3 of shoe 1: Dealt while")
    console.all_sent()
    assert winners() == [(1, "tie"), (2, "player"), (3, "banker")]


def test_a_hand_kept_for_the_pit_boss_keeps_its_cut_card_and_result_on_every_tablet(visit, boss, dealer):
    game = Game("BAC-1", boss, dealer, kind="full").start()
    game.sit(2, chips_in="9000"), game.sit(5)
    console = Console(visit(dealer)).open()
    console.press("Cut card")
    console.bet(2, "player", "6000")
    console.cards("A Q 7 3")
    console.press("Record hand")
    console.submit()
    expect(console.link).to_have_text("1 held")

    def check(tablet):
        expect(tablet.outcome).to_contain_text("Last hand of the shoe")
        expect(tablet.seat(2)).to_contain_text("Chips ≈15,000")
        expect(tablet.seat(5)).to_contain_text("Shoe")

    # The first tablet's seats are hidden once the relief takes the table.
    check(console)
    check(Console(visit(Staff("relief", "dealer"))).open())
    assert (winners(), game.state()["shoe_holder"]) == ([], 5)
    boss.post(f"/held-entries/{HeldEntry.objects.get().pk}/book", reason="Missed until the cards were out")
    assert (game.state()["shoe_holder"], game.state()["shoe"]["hands_left"]) == (5, 1)


def test_what_still_waits_is_listed_before_what_was_decided(console, boss):
    for _ in range(2):
        console.bet(1, "player", "6000")
        console.page.keyboard.type("k465\n")
        console.submit()
    expect(console.link).to_have_text("2 held")
    boss.post(f"/held-entries/{HeldEntry.objects.earliest('pk').pk}/book", reason="Agreed")
    console.sync()

    expect(console.notices.locator(".notice")).to_contain_text(["Held for the pit boss: hand 2", "boss booked hand 1"])


def test_a_discarded_hand_reaches_the_pit_boss_and_has_no_effect(console, boss):
    console.page.context.set_offline(True)
    console.bet(1, "banker", "6000")
    console.cards("K 4 6 5")
    console.press("Record hand")
    console.submit()
    console.press("Discard")
    console.submit({"Reason": "It was 600"})
    expect(console.seat(1)).not_to_contain_text("Owes")
    console.deal(BANKER_WINS, (1, "banker", "600"), wait=False)

    console.page.context.set_offline(False)
    expect(console.link).to_have_text("1 held")
    (held,) = boss.get("/held-entries")["held_entries"]
    assert (held["cause"], held["detail"], held["keyed_by"]) == ("discarded", "It was 600", "dealer")
    boss.post(f"/held-entries/{held['id']}/dismiss", reason="Keyed again")
    console.sync()
    expect(console.notices).to_contain_text("boss dismissed hand 1 of shoe 1")
    expect(console.seat(1)).to_contain_text("Chips ≈1,600 Owes 30.00")
    assert winners() == [(1, "banker")]


def test_a_drop_during_end_shoe_neither_asks_again_nor_carries_the_cut_card_on(console, game):
    console.deal(BANKER_WINS, (1, "banker", "200"))
    console.press("Cut card")
    console.press("End shoe")
    console.page.context.set_offline(True)
    console.submit()
    console.press("Leave")
    expect(console.dialog).to_contain_text("owes 0.00 in commission")
    console.submit()

    console.page.context.set_offline(False)
    console.all_sent()
    console.start_shoe()
    console.press("Cut card")
    game.do("shoe/end"), game.do("shoe/start")
    console.sync()
    expect(console.page.locator("#shoe")).to_have_text("Shoe 3, hand 1")
    console.deal(TIE)
    assert game.state()["shoe"]["hands_left"] is None
    assert list(CommissionPayment.objects.values_list("paid_minor", flat=True)) == [10_00]


def test_dealing_goes_on_while_the_network_hangs(console):
    hanging = []
    console.page.route("**/buy-in", lambda route: hanging.append(route))
    console.press("Buy in")
    console.fill({"Cash": "500"})
    console.page.keyboard.press("Enter")
    expect(console.dialog).to_have_count(0)
    console.deal(TIE, wait=False)
    # Not "Offline": the request has not timed out yet.
    expect(console.link).to_have_text("2 unsent")

    hanging[0].continue_()
    console.all_sent()
    assert (BuyIn.objects.count(), winners()) == (1, [(1, "tie")])


def test_what_the_first_release_left_in_the_outbox_is_delivered(console, dealer):
    keyed = {"label": "buy-in", "table": "BAC-1", "keyedBy": {"id": dealer.user.pk, "name": "dealer"}}
    refused = {"refusal": {"code": "seat_empty", "detail": "Seat 2 is empty."}, "sentBy": dealer.user.pk}
    entries = [
        keyed | {"key": "a", "order": 1, "path": "seats/2/buy-in", "body": {"amount": "70.00"}} | refused,
        keyed | {"key": "b", "order": 2, "path": "seats/1/buy-in", "body": {"amount": "50.00"}, "effect": {}},
    ]
    script = """(entries) => {
        const { identity } = JSON.parse(document.getElementById("setup").textContent);
        for (const entry of entries) localStorage[`pitbook:outbox:${identity}:${entry.key}`] = JSON.stringify(entry);
        const name = `pitbook:table:${identity}`;
        const { seatedPatrons: stays, tableRules: terms, ...table } = JSON.parse(localStorage[name]);
        localStorage[name] = JSON.stringify({ ...table, stays, terms });
    }"""
    console.page.evaluate(script, entries)
    console.sync()

    expect(console.link).to_have_text("1 held")
    assert (BuyIn.objects.get().amount_minor, HeldEntry.objects.get().entry.memo) == (50_00, "Seat 2 is empty.")


def test_a_browser_that_saves_nothing_says_so_and_still_deals(visitor):
    visitor.page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('Full') }")
    console = Console(visitor).open()
    console.deal(BANKER_WINS, (1, "banker", "200"))

    expect(console.notices).to_contain_text("This browser is not saving anything")
    assert winners() == [(1, "banker")]


def test_a_dealer_relieved_while_offline_still_delivers_what_they_recorded(console, game):
    console.page.context.set_offline(True)
    console.deal(BANKER_WINS, (1, "banker", "200"), wait=False)
    console.buy_in(1, "300")
    Staff("relief", "dealer").post(f"{game.path}/dealer")
    console.page.context.set_offline(False)

    console.all_sent()
    assert winners() == [(1, "banker")]
    assert [record.objects.get().entry.custodian.username for record in (Hand, BuyIn)] == ["dealer"] * 2
