import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, findings, hand


def test_a_banker_win_is_paid_even_money_and_owes_five_percent(clock, game):
    game.sit(1, "P1001", buy_in="1000")

    answer = game.deal(("K 6", "4h 5s"), (1, "banker", "200.00"))

    assert answer["number"] == 1
    assert answer["gaming_day"] == "2026-03-14"
    assert (answer["winner"], answer["player_total"], answer["banker_total"]) == ("banker", 6, 9)
    assert answer["call"] == "Banker wins 9 to 6"
    expected = {
        "seat": 1,
        "on": "banker",
        "amount": "200.00",
        "result": "win",
        "payout": "200.00",
        "commission": "10.00",
    }
    assert answer["bets"][0].items() >= expected.items()
    assert answer["seats"][0].items() >= {"seat": 1, "patron": "P1001", "commission_owed": "10.00"}.items()
    assert game.tray() == "28820.00"
    assert findings(level="fault") == []


@pytest.mark.parametrize(("tie_pays", "payout"), [(8, "200.00"), (9, "225.00")])
def test_a_tie_pushes_banker_and_player_and_pays_by_the_table(boss, dealer, tie_pays, payout):
    game = Game("BAC-1", boss, dealer, tie_pays=tie_pays).start()
    for seat in (1, 2, 3):
        game.sit(seat)

    bets = game.deal(TIE, (3, "tie", "25"), (1, "banker", "100"), (2, "player", "50"))["bets"]

    assert [(bet["seat"], bet["result"], bet["payout"], bet["commission"]) for bet in bets] == [
        (3, "win", payout, "0.00"),
        (1, "push", "0.00", "0.00"),
        (2, "push", "0.00", "0.00"),
    ]


def test_a_hand_needs_no_bets(game):
    assert game.do("hands", player_cards="a,7", banker_cards=[12, "♠3"])["winner"] == "player"
    assert game.state()["shoe"]["hands"] == 1
    assert game.tray() == "30020.00"


def test_cards_that_break_the_drawing_rules_are_refused_with_the_rule(game):
    problem = game.refused("hands", **hand(("A 2 K", "2 2 5")))

    assert (problem["status"], problem["code"]) == (422, "illegal_draw")
    assert problem["detail"] == "Banker has 4 and Player's third card is worth 0, so Banker stands."


def test_a_card_that_the_shoe_cannot_still_hold_is_refused(boss, dealer):
    game = Game("BAC-1", boss, dealer, decks=1).start()
    game.deal(("Kh 6", "4 5"))

    assert "kings of hearts" in game.refused("hands", **hand(("Kh 6", "4 5")))["detail"]
    game.deal(("K 9", "K 9"))
    game.deal(("K 9", "Q 9"))
    assert game.refused("hands", **hand(("K 6", "4 5")))["code"] == "card_not_in_shoe"

    game.do("shoe/end")
    game.do("shoe/start")
    assert game.deal(("Kh 6", "4 5"))["number"] == 1


@pytest.mark.parametrize(
    ("bet", "status", "code", "cause"),
    [
        ((2, "banker", "100"), 422, "seat_empty", "Seat 2 is empty"),
        ((8, "banker", "100"), 422, "unknown_seat", "no seat '8'"),
        ((1, "banker", "4.99"), 422, "outside_limits", "below the minimum of 5.00"),
        ((1, "banker", "5000.01"), 422, "outside_limits", "above the maximum of 5,000.00"),
        ((1, "player", "4995"), 422, "outside_limits", "5,005.00 on Player is above"),
        ((1, "dragon_7", "100"), 422, "wager_not_offered", "no bets on dragon_7"),
        ((1, "red", "100"), 422, "unknown_wager", "'red' is not a bet"),
        ((1, "banker", "0"), 422, "invalid_amount", "more than zero"),
        ((1, "banker", "-5"), 422, "invalid_amount", "negative"),
        ((1, "banker", "10.001"), 422, "invalid_amount", "finer than USD"),
        ((1, "banker", "1" + "0" * 20), 422, "invalid_amount", "largest amount"),
        ((1, "banker", "NaN"), 400, "invalid_amount", "not a number"),
        ((1, "banker", "1e3"), 400, "invalid_amount", "not a number"),
        ((1, "banker", 100.5), 400, "invalid_request", "bets[1].amount: This must be a decimal string"),
        ((True, "banker", "100"), 400, "invalid_request", "bets[1].seat"),
    ],
)
def test_one_bad_bet_refuses_the_whole_hand(game, bet, status, code, cause):
    game.sit(1)

    problem = game.refused("hands", **hand(PLAYER_WINS, (1, "player", "10"), bet))

    assert (problem["status"], problem["code"]) == (status, code)
    assert cause in problem["detail"]
    assert (game.tray(), game.state()["shoe"]["hands"]) == ("30020.00", 0)


def test_a_hand_needs_an_open_table_and_a_shoe(boss, dealer):
    game = Game("BAC-1", boss, dealer)
    assert game.refused("hands", **hand(TIE))["code"] == "table_not_open"
    boss.post("/tables/BAC-1/open", chips={"100": 10})
    assert game.refused("hands", **hand(TIE))["code"] == "no_shoe"
    game.do("shoe/start")
    assert game.refused("shoe/start")["code"] == "shoe_under_way"


def test_only_a_pit_boss_records_a_bet_outside_the_limits_and_it_settles_in_full(game, boss):
    game.sit(1)
    body = hand(BANKER_WINS, (1, "banker", "8000"), override_reason="Agreed with the shift manager")

    assert game.refused("hands", **body)["status"] == 403
    answer = boss.post("/tables/BAC-1/hands", **body)

    assert (answer["bets"][0]["payout"], answer["bets"][0]["commission"]) == ("8000.00", "400.00")
    assert boss.get(f"/hands/{answer['id']}")["override_reason"] == "Agreed with the shift manager"


def test_the_gap_between_banker_and_player_can_be_capped(boss, dealer):
    game = Game("BAC-1", boss, dealer, max_difference="1000").start()
    game.sit(1)
    game.sit(2)

    assert "differ by 1,500.00" in game.refused("hands", **hand(TIE, (1, "banker", "1500")))["detail"]
    assert game.deal(TIE, (1, "banker", "1500"), (2, "player", "500"))["number"] == 1


def test_a_stored_hand_gives_the_rule_that_applied(game, auditor):
    game.sit(1)
    hand_id = game.deal(("A 4 K", "3 4"), (1, "banker", "20"))["id"]

    stored = auditor.get(f"/hands/{hand_id}")

    assert (
        stored["rule"]
        == "Player has 5, so Player draws. Banker has 7 and Player's third card is worth 0, so Banker stands."
    )
    assert (stored["table"], stored["dealer"], stored["bets"][0]["payout"]) == ("BAC-1", "dealer", "20.00")
    assert auditor.get("/tables/BAC-1/shoes/1/hands")["hands"] == [stored]


def test_a_hand_takes_as_many_queries_with_fourteen_bets_as_with_one(
    game, django_assert_num_queries, django_assert_max_num_queries
):
    for seat in range(1, 8):
        game.sit(seat, f"P{seat}", buy_in="1000")
    game.deal(BANKER_WINS, (1, "banker", "100"))
    with django_assert_max_num_queries(30) as one_bet:
        game.deal(BANKER_WINS, (1, "banker", "100"))
    with django_assert_num_queries(len(one_bet)):
        game.deal(BANKER_WINS, *[(seat, *bet) for seat in range(1, 8) for bet in (("banker", "100"), ("tie", "5"))])
