import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, Staff, findings, hand, hold


@pytest.mark.parametrize(("kind", "seats"), [("mini", 7), ("midi", 9), ("full", 14)])
def test_seats_are_numbered_from_one(boss, dealer, kind, seats):
    assert Game("BAC-1", boss, dealer, kind=kind).state()["seat_labels"] == list(range(1, seats + 1))


def test_seats_are_labels(boss, dealer):
    game = Game("BAC-1", boss, dealer, seats=[1, 2, 3, "3a", 5]).start()
    game.sit("3A")
    assert game.refused("seats/4/sit")["status"] == 404
    assert game.refused("seats/3a/sit")["code"] == "seat_taken"
    assert game.owed() == {"3A": "0.00"}


def test_patrons_behind_a_seat_have_their_own_bets_and_ious(game):
    game.sit(1, "P1")
    behind = [game.sit(1, card, behind=True) for card in ("P2", "P3")]

    seats = game.deal(BANKER_WINS, (1, "banker", "100"), (1, "banker", "5000", behind[1]))["seats"]
    assert [(seat["patron"], seat["commission_owed"]) for seat in seats] == [
        ("P1", "5.00"),
        ("P2", "0.00"),
        ("P3", "250.00"),
    ]

    game.leave(1)
    assert game.refused("hands", **hand(TIE, (1, "tie", "5")))["code"] == "position_needed"
    assert (
        game.do("shoe/end", paid=[{"seat": 1, "position": behind[1], "amount": "50"}])["unpaid"][0]["amount"]
        == "200.00"
    )


def test_a_dealer_acts_only_at_the_table_that_they_have_taken(clock, game, other_game, dealer, boss):
    relief = Staff("relief", "dealer")
    assert dealer.refused("/tables/BAC-2/hands", **hand(TIE))["code"] == "not_your_table"
    assert relief.refused("/tables/BAC-1/hands", **hand(TIE))["code"] == "not_your_table"
    assert relief.refused("/tables/BAC-1/dealer", dealer="dealer")["status"] == 403
    game.deal(TIE)

    dealer.post("/tables/BAC-2/dealer")
    assert dealer.refused("/tables/BAC-1/hands", **hand(TIE))["code"] == "not_your_table"
    boss.post("/tables/BAC-1/dealer", dealer="relief")
    relief.post("/tables/BAC-1/hands", **hand(TIE))
    boss.post("/tables/BAC-1/hands", **hand(TIE))

    assert [change["dealer"] for change in boss.get("/tables/BAC-1/dealer")["changes"]] == ["relief", None, "dealer"]
    assert {row["key"]: row["hands"] for row in hold("--by", "dealer")["rows"] if row["hands"]} == {
        "dealer": 1,
        "relief": 2,
    }


def test_at_a_full_table_the_shoe_goes_round_and_the_largest_player_bet_gets_the_cards(boss, dealer):
    game = Game("BAC-1", boss, dealer, kind="full").start()
    for seat in (5, 9, 2):
        game.sit(seat)

    first = game.deal(BANKER_WINS, (2, "player", "50"), (9, "player", "75"), (5, "banker", "500"))
    assert (first["shoe_holder"], first["player_cards_to"]) == (5, 9)
    assert [game.deal(cards)["shoe_holder"] for cards in (TIE, PLAYER_WINS, PLAYER_WINS)] == [5, 9, 2]
    assert game.do("shoe/pass")["shoe_holder"] == 5
    game.leave(5)
    assert game.state()["shoe_holder"] == 9


def test_at_a_mini_table_the_dealer_keeps_the_shoe(game):
    game.sit(1)
    assert game.deal(PLAYER_WINS, (1, "player", "5"))["shoe_holder"] is None
    assert game.refused("shoe/pass")["code"] == "dealer_keeps_shoe"


def test_the_turned_card_decides_the_burn_and_one_hand_follows_the_cut_card(game):
    game.do("shoe/end")
    assert game.do("shoe/start", turned_card="Q")["cards_left"] == 416 - 11
    assert game.do("shoe/burn", cards=["5h"], exposed=True)["cards_left"] == 404

    assert game.deal(TIE)["hands_left"] is None
    assert game.deal(TIE, cut_card=True)["hands_left"] == 1
    assert game.deal(TIE)["hands_left"] == 0
    assert game.refused("hands", **hand(TIE))["code"] == "shoe_finished"


def test_a_shoe_that_runs_out_ends_with_a_misdeal(boss, dealer):
    game = Game("BAC-1", boss, dealer, decks=1).start()
    game.do("shoe/burn", unseen=49)

    assert game.refused("hands", **hand(TIE))["code"] == "shoe_exhausted"
    assert game.do("shoe/misdeal", cards="2 J 5", reason="The shoe ran out")["cards_left"] == 0
    game.do("shoe/end")
    assert findings(level="fault") == []


def test_the_roads_leave_out_a_voided_hand_and_outlast_their_shoe(game, boss):
    ids = [game.deal(cards)["id"] for cards in (BANKER_WINS, BANKER_WINS, TIE, PLAYER_WINS, PLAYER_WINS)]
    boss.post(f"/hands/{ids[1]}/void", reason="Entered twice")

    roads = boss.get("/tables/BAC-1/shoe/roads")
    game.do("shoe/end")
    game.do("shoe/start")

    assert roads["big_road"][0] == {"column": 0, "row": 0, "winner": "banker", "ties": 1}
    assert roads["big_eye_boy"] == [{"column": 0, "row": 0, "colour": "blue"}]
    assert boss.get("/tables/BAC-1/shoes/1/roads") == roads
    assert boss.get("/tables/BAC-1/shoe/roads")["bead_plate"] == []
