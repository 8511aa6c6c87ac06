"""Rolling chips and coupons on the console and in the pit's forms."""

from playwright.sync_api import expect

from tables.models import Bet, Roll, TrayCount
from tests.casino.pit.console import Console
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, coupon, findings, rolling


def bets():
    return list(Bet.objects.order_by("pk").values_list("wager", "stake_minor", "chip_set", "coupon_minor"))


def test_the_console_marks_a_visit_as_rolling_and_takes_coupons_with_no_connection(visit, game, dealer):
    game.sit(1, "VIP", buy_in="100")
    game.sit(2, "P2", buy_in="500")
    game.sit(3, "Marked on another tablet")
    game.deal(PLAYER_WINS, rolling(3, "banker", "100"), (3, "tie", "5"))
    visitor = visit(dealer)
    console = Console(visitor).open()
    expect(console.seat(3)).to_contain_text("Rolling, B and P")
    console.page.context.set_offline(True)

    console.at_seat(1, "Rolling")
    console.page.keyboard.press("Enter")
    console.bet(1, "banker", "1000")
    console.bet(2, "player", "50")
    console.press("Coupon")
    console.page.keyboard.press("Enter")
    console.deal(TIE, wait=False)
    console.press("Same bets")
    console.deal(PLAYER_WINS, wait=False)
    expect(console.seat(2)).to_contain_text("Pay 100")
    expect(console.seat(1)).to_contain_text("Chips ≈100")
    console.press("Same bets")
    console.choose(3, "banker")
    console.press("Coupon")
    console.submit({"Face value": "25"})
    console.deal(BANKER_WINS, wait=False)
    expect(console.seat(3)).to_contain_text("Comm. 1.25")
    console.page.context.set_offline(False)
    console.sync()
    console.all_sent()
    visitor.errors[:] = [error for error in visitor.errors if "ERR_INTERNET_DISCONNECTED" not in error]

    rolled, matched = ("banker", 1000_00, "rolling", 0), ("player", 50_00, "cash", 50_00)
    last = [rolled, ("player", 50_00, "cash", 0), ("banker", 0, "cash", 25_00)]
    assert bets()[2:] == [rolled, matched, rolled, matched, *last]


def test_rolling_chips_are_asked_for_only_once_the_casino_has_them(visit, game, boss, dealer):
    page = visit(boss).page
    page.goto("/deal/BAC-1")
    expect(page.get_by_role("button", name="Coupon")).to_be_visible()
    expect(page.get_by_role("button", name="Rolling")).to_have_count(0)
    page.goto("/floor/tables/BAC-1/count")
    expect(page.locator("main")).to_contain_text("100 chips")
    expect(page.locator("main")).not_to_contain_text("olling")
    game.sit(1)
    game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))

    page.reload()
    for label, how_many in {
        "100 chips": "205",
        "25 chips": "400",
        "0.25 chips": "80",
        "100 rolling chips": "5",
    }.items():
        page.get_by_label(label, exact=True).fill(how_many)
    expect(page.locator("[data-chip-total]")).to_have_text(["30,520.00", "500.00"])
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".promise")).to_contain_text(
        "rolling chips are 500.00 short, and the cash chips are 500.00 over"
    )
    page.locator(".promise button").click()

    count = TrayCount.objects.latest("pk")
    page.goto(f"/cage/counts/{count.pk}")
    expect(page.locator(".paper tfoot")).to_have_text(["Subtotal30,520.00", "Subtotal500.00"])
    page.goto(f"/ledger/entries/{count.pk}/correct")
    page.get_by_label("100 rolling chips", exact=True).fill("10")
    page.get_by_label("Reason").fill("A stack was missed")
    page.get_by_role("button", name="Continue").click()
    page.locator(".promise button").click()
    assert TrayCount.objects.latest("pk").rolling_minor == 1000_00
    assert findings(level="fault") == []


def test_correcting_a_hands_cards_keeps_its_rolling_chips_and_coupons(visit, game, boss):
    game.sit(1)
    dealt = game.deal(PLAYER_WINS, rolling(1, "banker", "1000"), coupon(1, "player", "0", "25"))
    page = visit(boss).page

    page.goto(f"/hands/{dealt['id']}/correct")
    expect(page.get_by_label("Seat 1 on Banker")).to_have_value("rolling")
    page.get_by_label("Player's cards").fill("K 6")
    page.get_by_label("Banker's cards").fill("4 5")
    page.get_by_label("Reason").fill("Misread")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".promise")).to_contain_text("is due 1,000.00 in rolling chips")
    page.locator(".promise button").click()

    expect(page.locator("main")).to_contain_text("and a coupon of 25.00")
    assert bets()[2:] == bets()[:2]


def test_the_console_asks_what_a_patron_bets_once_they_have_bought_rolling_chips(visit, game, dealer, cage):
    game.sit(1, "VIP", buy_in="5000")
    trip = f"/trips/{cage.post('/trips', patron='VIP', rolling_commission='1%')['id']}"
    console = Console(visit(dealer)).open()
    expect(console.seat(1).locator(".tag")).to_have_text("Trip")
    console.deal(TIE, (1, "banker", "100"))

    for stake, answer in (("200", "Every bet is in cash chips"), ("300", "Every bet is in rolling chips")):
        cage.post(f"{trip}/roll", amount="1000")
        console.sync()
        expect(console.seat(1)).to_contain_text("Trip: rolling?")
        console.bet(1, "banker", stake)
        console.cards("K 4 6 5")
        console.press("Record hand")
        expect(console.dialog).to_contain_text("Seat 1 has bought rolling chips.")
        console.dialog.get_by_label(answer).check()
        console.submit()
        console.record()
    console.deal(TIE, (1, "banker", "400"))

    assert [bet[1:3] for bet in bets()] == [
        (100_00, "cash"),
        (200_00, "cash"),
        (300_00, "rolling"),
        (400_00, "rolling"),
    ]
    expect(console.seat(1)).to_contain_text("Chips ≈3,500")


def test_the_estimate_of_cash_chips_follows_the_rolls_of_this_visit(game, boss, cage):
    def chips():
        return [seat["chips"] for seat in game.state()["seats"]]

    for card in ("VIP", "Second card"):
        cage.post("/patrons", patron=card)
    trip = f"/trips/{cage.post('/trips', patron='VIP', rolling_commission='1%')['id']}"
    cage.post(f"{trip}/roll", amount="9000")
    cage.post("/patrons/VIP/merge", into="Second card", reason="One person")
    game.sit(2, "P2", buy_in="500")
    game.sit(1, "Second card", buy_in="5000")
    assert chips() == ["5000.00", "500.00"]

    cage.post(f"{trip}/roll", amount="4000")
    cage.post(f"{trip}/return", amount="500")
    boss.post(f"/entries/{Roll.objects.earliest('pk').pk}/correct", amount="8000", reason="Miskeyed")
    assert chips() == ["1500.00", "500.00"]
    assert "Chips ≈1,500" in Reader(boss).open("/floor/tables/BAC-1").text

    game.deal(BANKER_WINS, rolling(1, "banker", "1000"))
    cage.post(f"{trip}/roll", amount="2480")
    (warning,) = game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))["warnings"]
    assert warning["message"] == "Seat 1 owes 50.00 in commission, and has about 20.00 in chips."
    cage.post(f"{trip}/roll", amount="100")
    assert chips() == [None, "500.00"]
