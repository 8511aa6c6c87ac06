"""Rolling chips and coupons at the table, in the tray and in corrections. The figures are worked by hand."""

import pytest

from ledger.models import Account
from tables.models import Bet
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, PLAYER_WINS, TIE, Game, coupon, findings, journal, rolling

DAY = "2026-03-14"
pytestmark = pytest.mark.usefixtures("clock")


def tray(game):
    state = game.state()
    return state["tray"], state["rolling_tray"]


def warned(code):
    return [each["message"] for each in findings() if each["code"] == code]


def test_a_winning_rolling_bet_is_paid_in_cash_chips_and_a_losing_one_is_kept_apart(game):
    game.sit(1, buy_in="100")

    (won,) = game.deal(BANKER_WINS, rolling(1, "banker", "1000"))["bets"]
    assert (won["chip_set"], won["payout"], won["commission"]) == ("rolling", "1000.00", "50.00")
    assert tray(game) == ("28920.00", "0.00")
    game.deal(TIE, rolling(1, "banker", "1000"))
    lost = game.deal(PLAYER_WINS, rolling(1, "banker", "3000"), (1, "tie", "10"))

    assert tray(game) == ("31930.00", "3000.00")
    assert lost["seats"][0]["chips"] == "1090.00"
    assert journal(DAY)["game_win"] == "-2010.00"
    assert findings(level="fault") == []


@pytest.mark.parametrize(("timing", "payout", "owed"), [("iou", "150.00", "7.50"), ("payout", "142.50", "0.00")])
def test_a_coupon_is_paid_with_its_stake_and_what_it_wins_is_a_promotion(boss, dealer, timing, payout, owed):
    game = Game("BAC-1", boss, dealer, commission_timing=timing).start()
    game.sit(1, buy_in="500")

    dealt = game.deal(BANKER_WINS, coupon(1, "banker", "100", "50"))

    (bet,), (seat,) = dealt["bets"], dealt["seats"]
    assert (bet["amount"], bet["coupon"], bet["payout"], bet["commission"]) == ("100.00", "50.00", payout, "7.50")
    assert (seat["commission_owed"], float(seat["chips"])) == (owed, 500 + float(payout))
    books = journal(DAY)
    assert (books["game_win"], books["commission_income"], books["promotions"]) == ("100.00", "-5.00", "47.50")
    assert findings(level="fault") == []


def test_a_free_bet_that_loses_or_pushes_moves_no_chips(game):
    game.sit(1)

    results = [game.deal(cards, coupon(1, "player", "0", "25"))["bets"][0] for cards in (BANKER_WINS, TIE)]

    assert [(bet["result"], bet["payout"]) for bet in results] == [("lose", "0.00"), ("push", "0.00")]
    assert game.tray() == "30020.00"
    assert game.deal(PLAYER_WINS, coupon(1, "player", "0", "25"))["bets"][0]["payout"] == "25.00"
    assert findings(level="fault") == []


def test_commission_is_rounded_once_on_a_stake_and_its_coupon(boss, dealer):
    game = Game("BAC-1", boss, dealer, commission_step="0.25").start()
    game.sit(1)

    assert game.deal(BANKER_WINS, coupon(1, "banker", "11", "9"))["bets"][0]["commission"] == "1.00"
    assert Bet.objects.values_list("commission_minor", "coupon_commission_minor").get() == (75, 25)


@pytest.mark.parametrize(
    ("bet", "code"),
    [
        ({"amount": "0"}, "invalid_amount"),
        ({"amount": "0", "coupon": "0"}, "invalid_amount"),
        ({"amount": "10", "coupon": "-5"}, "invalid_amount"),
        ({"amount": "10", "chip_set": "dead"}, "invalid_request"),
        ({"amount": "4000", "coupon": "1001"}, "outside_limits"),
        ({"amount": "0", "coupon": "5001"}, "outside_limits"),
        ({"amount": "2", "coupon": "2"}, "outside_limits"),
        ({"amount": "4", "chip_set": "rolling"}, "outside_limits"),
    ],
)
def test_a_bad_premium_bet_is_refused(game, bet, code):
    game.sit(1)
    cards = {"player_cards": ["K", "6"], "banker_cards": ["4", "5"]}

    assert game.refused("hands", **cards, bets=[{"seat": 1, "on": "banker"} | bet])["code"] == code


def test_a_coupon_by_itself_has_no_minimum(game):
    game.sit(1)

    assert game.deal(PLAYER_WINS, coupon(1, "player", "0", "2"))["bets"][0]["payout"] == "2.00"


def test_locked_bets_keep_their_chip_set_and_coupon(game):
    game.sit(1)
    locked = game.do("deal/start", bets=[rolling(1, "banker", "200"), coupon(1, "player", "0", "25")])
    assert [(bet["chip_set"], bet["coupon"]) for bet in locked["bets"]] == [("rolling", "0.00"), ("cash", "25.00")]

    for card in ("A", "Q", "7", "3"):
        game.do("deal/card", card=card)

    assert tray(game) == ("30195.00", "200.00")


def test_a_held_hand_is_booked_with_its_chip_set_and_coupon(game, boss):
    position = {"position": game.sit(1)}
    bets = [rolling(1, "banker", "6000") | position, coupon(1, "player", "0", "25") | position]
    request = {"player_cards": ["A", "7"], "banker_cards": ["Q", "3"], "bets": bets, "shoe": 1, "number": 1}
    held = game.do("held-entries", key="k", route="hands", request=request, cause="kept")

    boss.post(f"/held-entries/{held['id']}/book", reason="Allowed")

    assert tray(game) == ("35995.00", "6000.00")


def test_a_late_rolling_bet_explains_the_count_that_had_its_chips(game, boss, clock):
    position = game.sit(1)
    clock("14 21:00")
    counted = boss.post("/tables/BAC-1/count", chips=OPENING_CHIPS, rolling_chips={"500": 2}, change_box=False)
    assert counted["rolling_over_short"] == "1000.00"

    bet = rolling(1, "banker", "1000") | {"position": position}
    game.deal(PLAYER_WINS, bet, shoe=1, number=1, dealt_at="2026-03-14T20:30:00Z")

    assert tray(game) == ("31020.00", "1000.00")
    assert "over_short" not in journal(DAY)
    assert findings(level="fault") == []


def test_a_table_with_no_premium_play_opens_no_account_for_it(game, boss):
    game.sit(1)
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    boss.post(f"/entries/{game.close()['id']}/correct", chips={"100": 300}, reason="Miscounted")

    assert not Account.objects.filter(kind__in=["rolling_tray", "promotions"]).exists()


@pytest.mark.slow
def test_a_rolling_shortage_is_not_hidden_by_a_cash_overage(game, boss, cage):
    game.sit(1)
    game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))

    counted = boss.post("/tables/BAC-1/count", chips=OPENING_CHIPS | {"500": 1}, rolling_chips={"500": 1})

    assert (counted["over_short"], counted["rolling_over_short"]) == ("0.00", "-500.00")
    assert counted["warnings"] == ["The rolling chips are 500.00 short, and the cash chips are 500.00 over."]
    assert warned("rolling_over_short") == [
        "Under box 1 of 2026-03-14, rolling chips are 500.00 short, and cash chips and the box are 500.00 over."
    ]

    boss.post(f"/entries/{counted['id']}/correct", chips=OPENING_CHIPS, rolling_chips={"500": 2}, reason="Wrong column")
    assert warned("rolling_over_short") == []
    assert findings(level="fault") == []


@pytest.mark.slow
def test_chips_that_change_sets_while_a_table_is_closed_are_found(boss, dealer):
    game = Game("BAC-1", boss, dealer)
    boss.post("/tables/BAC-1/open", chips={"100": 10}, rolling_chips={"100": 5})
    boss.post("/tables/BAC-1/close", chips={"100": 10}, rolling_chips={"100": 5})
    boss.post("/tables/BAC-1/open", chips={"100": 12}, rolling_chips={"100": 3})

    (message,) = warned("opener_differs")
    assert "is 200.00 short in rolling chips and 200.00 over in cash chips" in message
    assert tray(game) == ("1500.00", "300.00")
    assert findings(level="fault") == []


def test_a_credit_takes_each_set_only_from_its_own_chips(game, boss, cage, dealer):
    game.sit(1)
    game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))

    refusal = boss.refused("/tables/BAC-1/credits", rolling_chips={"500": 3})
    assert refusal["code"] == "tray_too_low"
    assert "1,500.00 in rolling chips is more than the 1,000.00" in refusal["detail"]
    assert boss.refused("/tables/BAC-1/credits", chips={"100": 305})["code"] == "tray_too_low"
    assert boss.refused("/tables/BAC-1/credits", rolling_chips={})["code"] == "invalid_chips"

    slip = boss.post("/tables/BAC-1/credits", chips={"100": 1}, rolling_chips={"500": 2})
    assert (slip["total"], slip["rolling_total"], slip["rolling_chips"]) == ("1100.00", "1000.00", {"500.00": 2})
    cage.post(f"/slips/{slip['id']}/issue")
    dealer.post(f"/slips/{slip['id']}/receive")
    assert tray(game) == ("29920.00", "0.00")

    boss.post(f"/entries/{slip['id']}/correct", rolling_chips={"500": 1}, reason="One chip stayed")
    assert tray(game) == ("30420.00", "500.00")
    assert findings(level="fault") == []


@pytest.mark.parametrize(
    ("chips", "after", "debts"),
    [
        ("put_right", ("29020.00", "0.00"), []),
        ("pending", ("31020.00", "1000.00"), ["-2000.00"]),
        ("record_wrong", ("31020.00", "1000.00"), []),
    ],
)
def test_a_rolling_bet_that_really_won_is_corrected_after_the_count(game, boss, chips, after, debts):
    game.sit(1)
    wrong = game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))
    boss.post("/tables/BAC-1/count", chips=OPENING_CHIPS, rolling_chips={"500": 2})

    corrected = boss.post(f"/hands/{wrong['id']}/correct", bets=[rolling(1, "player", "1000")], chips=chips, reason="?")

    assert [(due["amount"], due["rolling"]) for due in corrected["chips"]] == [("2000.00", "1000.00")]
    assert (tray(game), [debt["amount"] for debt in corrected["debts"]]) == (after, debts)
    assert findings(level="fault") == []


@pytest.mark.slow
def test_rolling_chips_that_were_handed_back_stay_rolling_when_that_is_corrected(game, boss):
    game.sit(1)
    wrong = game.deal(PLAYER_WINS, rolling(1, "banker", "1000"))
    boss.post("/tables/BAC-1/count", chips=OPENING_CHIPS, rolling_chips={"500": 2})
    boss.post(f"/hands/{wrong['id']}/void", chips="put_right", reason="Bet came late")
    (handed_back,) = boss.get("/entries", kind="debt_settled")["entries"]

    boss.post(f"/entries/{handed_back['id']}/correct", amount="500", reason="Only one chip went back")

    assert tray(game) == ("30520.00", "500.00")
    assert findings(level="fault") == []


def test_a_bet_that_was_keyed_without_its_coupon_is_corrected(game, boss):
    game.sit(1, buy_in="100")
    wrong = game.deal(PLAYER_WINS, (1, "player", "100"))
    assert game.close("29770")["over_short"] == "-50.00"

    bets = [coupon(1, "player", "100", "50")]
    boss.post(f"/hands/{wrong['id']}/correct", bets=bets, chips="record_wrong", reason="Match play")

    books = journal(DAY)
    assert (books.get("over_short"), books["promotions"]) == (None, "50.00")
    assert findings(level="fault") == []
