from tests.support.cast import TIE, Game, findings, hand

BETS = [{"seat": 1, "on": "banker", "amount": "200"}, {"seat": 2, "on": "player", "amount": "50"}]


def lock(game, bets=BETS):
    game.sit(1)
    game.sit(2)
    return game.do("deal/start", bets=bets)


def calls(game, cards):
    return [game.do("deal/card", card=card)["call"] for card in cards.split()]


def test_each_card_is_answered_with_what_comes_next_and_the_last_with_the_payouts(game):
    assert lock(game)["next_card"] == "player"
    assert calls(game, "A 3 4 4") == ["Card to Banker", "Card to Player", "Card to Banker", "Player draws"]
    assert game.tray() == "30020.00"

    last = game.do("deal/card", card="K")

    assert (last["call"], last["next_card"]) == ("Banker stands. Banker wins 7 to 5", None)
    assert [(b["seat"], b["result"], b["payout"]) for b in last["hand"]["bets"]] == [
        (1, "win", "200.00"),
        (2, "lose", "0.00"),
    ]
    assert (game.tray(), game.owed()) == ("29870.00", {1: "10.00", 2: "0.00"})
    assert findings(level="fault") == []


def test_a_card_can_be_taken_back_until_the_hand_settles(game, auditor):
    lock(game)
    assert game.refused("deal/undo")["code"] == "no_card_dealt"
    calls(game, "A 3 9")

    assert game.do("deal/undo")["player_cards"] == ["A"]
    assert game.dealer.get("/tables/BAC-1/deal")["next_card"] == "player"
    assert calls(game, "8 3")[-1] == "Natural. Player wins 9 to 6"

    assert game.refused("deal/undo")["code"] == "no_hand_in_progress"
    (taken_back,) = auditor.get("/entries", kind="card_taken_back")["entries"]
    assert (taken_back["by"], taken_back["memo"]) == ("dealer", "9, card 3 of the hand, was taken back.")


def test_locked_bets_hold_the_table_still(game):
    lock(game)
    game.sit(3)

    assert game.refused("deal/start", bets=[])["code"] == "hand_in_progress"
    assert game.refused("hands", **hand(TIE))["code"] == "hand_in_progress"
    assert game.refused("shoe/end")["code"] == "hand_in_progress"
    assert game.refused("seats/1/leave")["code"] == "hand_in_progress"
    game.leave(3)
    game.do("deal/cancel")
    assert game.deal(TIE)["number"] == 1


def test_bets_are_checked_when_they_are_locked_and_cards_as_they_come(boss, dealer):
    game = Game("BAC-1", boss, dealer, decks=1, side_bets=["player_pair"]).start()
    assert game.refused("deal/start", bets=BETS)["code"] == "seat_empty"
    lock(game, [{"seat": 1, "on": "player_pair", "amount": "5"}])

    assert game.refused("deal/card", card="0")["code"] == "rank_needed"
    calls(game, "Kh 0")
    assert game.refused("deal/card", card="Kh")["code"] == "card_not_in_shoe"
    assert game.refused("deal/card", card="Ks", place=2)["code"] == "card_out_of_turn"
    assert game.do("deal/card", card="Ks", place=3)["player_cards"] == ["Kh", "Ks"]


def test_a_misdeal_uses_up_its_cards_and_settles_nothing(game):
    lock(game)
    calls(game, "A 3 4")

    shoe = game.do("shoe/misdeal", cards=["9"], unseen=1, reason="Two cards came out together")

    assert (shoe["hands"], shoe["next_hand"], shoe["cards_left"]) == (0, 1, 411)
    assert game.tray() == "30020.00"
    assert game.refused("deal/card", card="5")["code"] == "no_hand_in_progress"
