"""Dealing at the console, with the server within reach."""

import json
import re
from fractions import Fraction
from itertools import product

import pytest
from django.views.i18n import JavaScriptCatalog
from playwright.sync_api import expect

from casino.pit.rule_charts import rules_chart
from tables import baccarat
from tables.baccarat import Rounding
from tables.models import BuyIn, Discard, Hand
from tables.rules import TableRules, Timing
from tests.casino.pit.console import Console, wait_for_answers
from tests.casino.pit.visitor import DESKTOP, TABLET
from tests.casino.simulation.test_simulator import reseed_the_house
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, PLAYER_WINS, TIE, Game, Staff, findings, hand

LANDSCAPE = {"width": 1180, "height": 820}
HOSTILE = '<img src=x onerror="alert(1)">محمد 王'


@pytest.fixture(autouse=True)
def _patient_forms(monkeypatch):
    wait_for_answers(monkeypatch)


def stored(game, shoe=1):
    return game.boss.get(f"{game.path}/shoes/{shoe}/hands")["hands"][::-1]


def stakes(hand):
    return [(bet["seat"], bet["on"], bet["amount"]) for bet in hand["bets"]]


def count_presses(page):
    page.evaluate("""() => {
        window.presses = 0;
        for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => window.presses++, true);
    }""")


def test_a_dealer_takes_a_table_and_deals_a_shoe_by_touch(visit, boss, dealer):
    game = Game("BAC-1", boss, dealer)
    boss.post("/tables/BAC-1/open", chips=OPENING_CHIPS)
    visitor = visit(dealer, has_touch=True)
    visitor.press("Take BAC-1")
    console = Console(visitor, touch=True)
    console.start_shoe("7")
    expect(console.notices).to_contain_text("Burn 7 more")
    console.sit(1, "P1001", buy_in="1,000")
    console.sit(3, chips_in="200")

    console.choose(1, "banker")
    for chip in ("100", "100", "25"):
        console.chip(chip)
    console.bet(3, "player", "12,5")
    console.cards("2 3 3 K")
    expect(console.call).to_have_text("Player draws")
    console.cards("A")
    expect(console.call).to_have_text("Banker draws")
    console.cards("5")
    expect(console.call).to_have_text("Banker wins 8 to 6")
    expect(console.seat(1)).to_contain_text("Pay 225 Comm. 11.25")
    expect(console.seat(3)).to_contain_text("Player 12.50 Lost")
    console.record()

    count_presses(console.page)
    console.press("Same bets")
    console.deal(BANKER_WINS)
    assert console.page.evaluate("presses") == 4 + 2

    assert [stakes(hand) for hand in stored(game)] == [[(1, "banker", "225.00"), (3, "player", "12.50")]] * 2
    assert (game.state()["dealer"], game.owed()) == ("dealer", {1: "22.50", 3: "0.00"})
    expect(console.seat(1)).to_contain_text("Chips ≈1,450 Owes 22.50")


def test_a_shoe_by_keyboard_alone(visit, game, dealer, boss):
    console = Console(visit(dealer, size=DESKTOP)).open()
    keyboard = console.page.keyboard

    def form(keys):
        keyboard.type(keys)
        expect(console.dialog).to_have_count(0)

    for card in ("P1", "P2"):
        boss.post("/patrons", patron=card)
        keyboard.type(f"s{card}")
        keyboard.press("Tab")
        form("500\n")
    keyboard.type("p50\ne5\n")
    keyboard.press("ArrowLeft")
    keyboard.type("b20\nb200\nk465\n")
    console.all_sent()

    count_presses(console.page)
    keyboard.type("r1q73\n")
    assert console.page.evaluate("presses") == 4 + 2
    console.all_sent()
    assert [(hand["winner"], stakes(hand)) for hand in stored(game)] == [
        (winner, [(2, "player", "50.00"), (2, "tie", "5.00"), (1, "banker", "200.00")])
        for winner in ("banker", "player")
    ]

    form("i100\n")
    form("o4\n")
    assert game.owed()[1] == "6.00"
    form("l\n")
    form("w\n")
    assert (game.state()["shoe"], game.owed(), BuyIn.objects.count()) == (None, {2: "0.00"}, 3)


def test_a_card_can_be_taken_back_until_the_hand_is_recorded(visit, game, dealer):
    console = Console(visit(dealer)).open()
    console.cards("K 4 6 4")
    expect(console.call).to_have_text("Banker wins 8 to 6")
    console.undo()
    expect(console.button("Record hand")).to_be_disabled()
    console.page.keyboard.press("Backspace")
    expect(console.call).to_have_text("Card to Player")
    console.cards("9 3")
    console.record()

    assert [(hand["player_cards"], hand["banker_cards"]) for hand in stored(game)] == [(["K", "9"], ["4", "3"])]


def test_the_shoe_ends_with_one_seat_short(visit, game, dealer):
    for seat in (1, 2, 3):
        game.sit(seat, f"P{seat}")
    game.deal(BANKER_WINS, (1, "banker", "200"), (2, "banker", "500"), (3, "player", "50"))
    console = Console(visit(dealer)).open()
    console.press("Cut card")
    console.deal(TIE)
    expect(console.outcome).to_contain_text("Last hand of the shoe")
    console.deal(TIE)
    expect(console.outcome).to_contain_text("End the shoe")

    console.press("End shoe")
    expect(console.dialog.locator("tbody tr")).to_have_text(["Seat 1P110.00", "Seat 2P225.00"])
    console.fill({"Paid by Seat 2": "30"})
    expect(console.dialog).to_contain_text("Seat 2 owes only 25.00")
    console.fill({"Paid by Seat 2": "5"})
    expect(console.dialog).to_contain_text("Collect 15.00. Left owing: 20.00.")
    console.submit()

    expect(console.notices).to_contain_text("Collected 15.00; left owing 20.00")
    assert game.owed() == {1: "0.00", 2: "20.00", 3: "0.00"}
    assert findings(level="fault") == []


def test_patrons_stand_behind_move_and_leave_short(visit, game, dealer):
    visitor = visit(dealer)
    console = Console(visitor).open()
    console.sit(1, "P1", chips_in="100")
    console.sit(1, "P2", behind=True)
    console.bet(1, "banker", "40", behind=True)
    console.deal(BANKER_WINS, (1, "banker", "100"))
    console.deal(PLAYER_WINS, (1, "banker", "200"))
    expect(console.notices).to_contain_text("Seat 1 owes 5.00 in commission, and has about 0.00 in chips")

    console.at_seat(1, "Move", behind=True)
    console.dialog.get_by_role("combobox").select_option("1")
    console.hit(console.dialog.locator("button.primary"))
    expect(console.dialog.get_by_role("alert")).to_have_text("Seat 1 is taken.")
    console.dialog.get_by_role("combobox").select_option("5")
    console.submit()
    console.at_seat(1, "Leave")
    expect(console.dialog).to_contain_text("owes 5.00 in commission")
    console.submit({"Commission paid": "1"})

    expect(console.notices).to_contain_text("left 4.00 unpaid")
    assert game.owed() == {5: "2.00"}


def test_a_misdeal_uses_its_cards_and_the_shoe_goes_round(visit, boss, dealer):
    game = Game("BAC-1", boss, dealer, kind="full").start()
    for seat in (2, 5, 9):
        game.sit(seat)
    console = Console(visit(dealer)).open()
    console.bet(5, "player", "50")
    expect(console.outcome).to_contain_text("Player's cards go to seat 5")
    console.cards("T 4 6")
    console.press("Misdeal")
    console.submit({"Reason": "A card fell"})
    console.press("Burn")
    console.submit({"Cards face down": "2"})
    console.deal(PLAYER_WINS)
    expect(console.seat(5)).to_contain_text("Shoe")
    console.press("Pass shoe")
    expect(console.seat(9)).to_contain_text("Shoe")
    console.all_sent()

    assert list(Discard.objects.order_by("pk").values_list("cards", "unseen")) == [("T 4 6", 0), ("", 2)]
    assert [(hand["number"], stakes(hand)) for hand in stored(game)] == [(1, [(5, "player", "50.00")])]
    assert game.state()["shoe_holder"] == 9


def test_limits_are_named_before_sending_and_a_pit_boss_gives_a_reason(visit, game, boss):
    game.sit(1)
    console = Console(visit(boss)).open()
    console.bet(1, "banker", "6o00")
    expect(console.outcome).to_contain_text("“6o00” is not an amount")
    console.page.keyboard.press("Escape")
    console.bet(1, "banker", "6000")
    expect(console.outcome).to_contain_text("Seat 1: 6,000 on Banker is above the maximum of 5,000.")
    console.cards("K 4 6 5")
    console.press("Record hand")
    assert not Hand.objects.exists()
    console.submit({"Reason": "Agreed with the shift manager"})
    console.all_sent()

    assert [hand["override_reason"] for hand in stored(game)] == ["Agreed with the shift manager"]
    assert game.state()["dealer"] == "dealer"


def test_the_console_leads_to_a_waiting_fill_and_count_and_back(visit, game, boss, dealer, cage):
    slip = boss.post(f"{game.path}/fills", chips={"100": 10})
    cage.post(f"/slips/{slip['id']}/issue")
    visitor = visit(dealer)
    console = Console(visitor).open()
    for link, promise in (("Check the chips", "1,000.00"), ("Sign the count", "30,020.00")):
        visitor.press(link)
        visitor.page.locator(".promise button").click()
        expect(console.notices).to_contain_text(re.compile(f"Done.*{promise}"))
        expect(visitor.page.locator("main > .notice:visible")).to_have_count(0)
        console.press("OK")

    expect(console.notices).to_be_empty()
    assert game.tray() == "31020.00"


def test_a_relieved_dealer_is_told_that_the_seats_are_hidden(visit, game, dealer):
    game.sit(1, "P1")
    console = Console(visit(dealer)).open()
    Staff("relief", "dealer").post(f"{game.path}/dealer")
    console.sync()
    expect(console.notices).to_contain_text("is dealing here. The seats are hidden until you take the table.")
    expect(console.page.locator(".place").first).to_have_text("Seat 1 Hidden")

    console.press("Take the table")
    expect(console.seat(1)).to_contain_text("P1")
    expect(console.page.locator(".place.empty").first).to_have_text("Seat 2 Empty")


def test_the_chips_on_offer_do_not_depend_on_how_the_tray_was_opened(boss, dealer, client):
    Game("BAC-1", boss, dealer, min_bet="25").start({"1000": 30})
    client.force_login(dealer.user)
    assert client.get("/deal/BAC-1?format=json").json()["chips"] == [5_00, 25_00, 100_00, 500_00, 1000_00, 5000_00]


def every_way_to_deal():
    """One hand for each cell of the chart: both two-card totals, and Player's third card if there is one."""
    by_value = "KA23456789"
    for player, banker, third in product(by_value, repeat=3):
        cards = [player, banker, "Q", "Q" if third in "K2468" else "J"]
        for card in (third, by_value[(by_value.index(player) + 3 * by_value.index(third)) % 10]):
            if baccarat.progress(baccarat.parse_cards(" ".join(cards))).next_card:
                cards.append(card)
        yield cards
    yield from (list(pairs) for pairs in ("4949", "9494", "4444"))


def check_every_cell_of_the_drawing_chart(page):
    beginnings = sorted({tuple(cards[:n]) for cards in every_way_to_deal() for n in range(len(cards) + 1)})
    script = """async (hands) => {
        const { progress } = await import("/static/pit/console/rules.js");
        return JSON.stringify(JSON.parse(hands).map(progress));
    }"""
    found = json.loads(page.evaluate(script, json.dumps(beginnings)))

    wanted = [baccarat.progress(baccarat.parse_cards(" ".join(cards))) for cards in beginnings]
    assert found == [
        {"player": [*map(str, step.player_cards)], "banker": [*map(str, step.banker_cards)], "next": step.next_card}
        for step in wanted
    ]
    assert sum(len(cards) == 5 for cards in beginnings) >= 6 * 8 * 10


SETTLE_IN_THE_PAGE = """async ([hands, bets, table_rules]) => {
    const { progress, settle } = await import("/static/pit/console/rules.js");
    const figures = (bet) => `${bet.result} ${bet.payout} ${bet.commission}`;
    return JSON.parse(hands).map((cards) => settle(progress(cards), bets, JSON.parse(table_rules)).map(figures).join());
}"""


def settled_by_the_server(cards, bets, table_rules):
    ending = baccarat.replay_deal_order(baccarat.parse_cards(" ".join(cards))).ending
    for bet in bets:
        result, net, commission = table_rules.wager(bet["on"]).settle(bet["amount"], ending)
        withheld = commission if table_rules.commission_timing is Timing.PAYOUT else 0
        yield f"{result} {max(0, net - withheld)} {commission}"


def test_the_console_draws_and_pays_as_the_server_does(visit, game, dealer):
    page = Console(visit(dealer)).open().page
    check_every_cell_of_the_drawing_chart(page)
    hands = [
        [card + "shd"[n % 3 * (place > 1)] for place, card in enumerate(cards)]
        for n, cards in enumerate(every_way_to_deal())
    ]
    hands += [["4s", "9h", "4s", "9d"], ["4s", "9h", "4c", "9h"], ["4s", "4s", "4s", "4s"], ["4s", "9h", "4c", "9d"]]
    bets = [{"on": name, "amount": 1111} for name in baccarat.MAIN_BETS | baccarat.SIDE_BETS]
    bets += [{"on": "banker", "amount": amount} for amount in (1, 250, 10**13 - 1)]
    for rules in (
        {"commission_step_minor": 25},
        {"commission_step_minor": 25, "commission_rounding": Rounding.NEAREST, "commission_timing": Timing.PAYOUT},
        {"commission_rate": Fraction(1, 25), "commission_rounding": Rounding.DOWN},
        {"banker_variant": "six_pays_half", "pay_tables": {"tie": {"win": Fraction(17, 2)}}},
        {"banker_variant": "three_card_7_pushes"},
    ):
        table_rules = TableRules(side_bets=tuple(baccarat.SIDE_BETS), **rules)
        found = page.evaluate(SETTLE_IN_THE_PAGE, [json.dumps(hands), bets, json.dumps(rules_chart(table_rules))])
        assert found == [",".join(settled_by_the_server(cards, bets, table_rules)) for cards in hands], rules


@pytest.mark.parametrize(
    ("code", "typed", "amount", "owed"), [("JPY", "1.250", "1250", "63"), ("KWD", "12,5", "12.500", "0.625")]
)
def test_amounts_follow_the_currencys_digits(visit, settings, code, typed, amount, owed):
    reseed_the_house(settings, PITBOOK_CURRENCY=code)
    game = Game("BAC-1", Staff("boss", "pit_boss"), Staff("dealer", "dealer")).start({"100": 200})
    game.sit(1)
    console = Console(visit(game.dealer)).open()
    console.deal(BANKER_WINS, (1, "banker", typed))

    expect(console.seat(1)).to_contain_text(f"Owes {owed}")
    assert stakes(stored(game)[0]) == [(1, "banker", amount)]


def test_the_scripts_sentences_come_from_the_catalog(visit, game, dealer, monkeypatch):
    monkeypatch.setattr(JavaScriptCatalog, "get_catalog", lambda view: {"Seat %(seat)s": "%(seat)s號座"})
    console = Console(visit(dealer)).open()
    expect(console.page.locator(".place").first).to_have_text("1號座 Empty")


def test_hostile_names_stay_text(visit, boss):
    game = Game('<b>桌&"1', boss, Staff("<i>ليلى", "dealer")).start()
    visitor = visit(Staff("relief", "dealer"))
    visitor.sees("<i>ليلى is dealing")
    console = Console(visitor, game.code).open()
    console.sit(1, HOSTILE)
    console.deal(BANKER_WINS, (1, "banker", "100"))
    expect(console.seat(1).locator("bdi")).to_have_text(HOSTILE)
    console.press("End shoe")

    expect(console.dialog).to_contain_text(HOSTILE)
    expect(console.page.locator("main :is(img, b, i)")).to_have_count(0)
    assert visitor.overflow() == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_busy_full_table_has_no_flaws_at_any_size(visit, boss, dealer, theme):
    game = Game("BAC-1", boss, dealer, kind="full", seats=list(range(1, 15)), side_bets=list(baccarat.SIDE_BETS))
    game.start()
    for seat in range(1, 14):
        game.sit(seat, f"P{seat}" * seat, buy_in="1000")
    sides = ("banker", "player", "tie", *baccarat.SIDE_BETS)
    game.deal(BANKER_WINS, *((seat, sides[(seat + n) % 8], "250") for seat in range(1, 14) for n in (0, 1)))
    visitor = visit(dealer, color_scheme=theme)
    assert visitor.flaws() == []
    console = Console(visitor).open()
    console.press("End shoe")
    assert visitor.flaws() == []
    console.page.keyboard.press("Escape")

    for size, keys in ((TABLET, ""), (LANDSCAPE, "rb9000\nk4"), (DESKTOP, "65")):
        console.page.set_viewport_size(size)
        console.page.keyboard.type(keys)
        assert visitor.flaws() == []
        expect(console.button("Record hand")).to_be_in_viewport(ratio=1)


def test_a_buy_in_of_more_than_the_tray_holds_is_asked_about(visit, game, dealer):
    console = Console(visit(dealer)).open()
    console.press("Seat a patron")
    console.fill({"Buy-in": "500000"})
    console.page.keyboard.press("Enter")
    expect(console.dialog).to_contain_text("500,000.00 is more than the tray holds.")
    console.submit({"Buy-in": "5000"})

    console.at_seat(1, "Buy in")
    console.fill({"Cash": "40000"})
    console.page.keyboard.press("Enter")
    expect(console.dialog).to_contain_text("40,000.00 is more than the tray holds.")
    assert game.state()["seats"][0]["chips"] == "5000.00"
    console.submit()
    assert game.state()["seats"][0]["chips"] == "45000.00"


def test_the_dealer_signs_the_closer_after_the_table_has_closed(visit, game, dealer):
    visitor = visit(dealer)
    console = Console(visitor).open()
    game.close()
    console.sync()
    expect(console.notices).to_contain_text("The closer, 30,020.00, needs a second signature.")
    expect(console.call).to_have_text("Table closed")

    visitor.press("Sign the count")
    visitor.press("Sign")
    expect(console.notices).to_contain_text("Done. dealer signs for boss's count of the tray, 30,020.00")


def test_the_dealer_sees_chips_that_a_correction_left_unsettled(visit, game, boss, dealer):
    game.sit(1)
    game.sit(2)
    dealt = game.deal(BANKER_WINS, (1, "player", "100"), (2, "banker", "40"))
    swapped = hand(BANKER_WINS, (1, "banker", "100"), (2, "player", "40"))
    boss.post(f"/hands/{dealt['id']}/correct", **swapped, reason="Wrong sides", chips="pending")
    console = Console(visit(dealer)).open()

    for seat, tag, sentence in ((1, "Underpaid 200", "house owes them 200.00"), (2, "Overpaid 80", "also owe 80.00")):
        expect(console.seat(seat)).to_contain_text(tag)
        console.at_seat(seat, "Leave")
        expect(console.dialog).to_contain_text(f"{sentence} from a corrected hand: call the pit boss.")
        console.page.keyboard.press("Escape")
