import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, as_chips, findings, hand, hold


def banker_wins_200(game):
    game.sit(1, "P1001")
    return game.deal(BANKER_WINS, (1, "banker", "200"))["id"]


def totals(*names):
    figures = hold("--from", "2026-03-14", "--to", "2026-03-14")["totals"]
    return [figures[name] for name in names]


def test_a_void_reverses_a_hand_once_and_edits_nothing(clock, game, boss, dealer):
    path = f"/hands/{banker_wins_200(game)}"
    assert dealer.refused(f"{path}/void", reason="Oops")["status"] == 403
    assert boss.refused(f"{path}/void")["status"] == 400

    answer = boss.post(f"{path}/void", reason="Dealt out of turn")

    assert [chips["amount"] for chips in answer["chips"]] == ["-200.00"]
    assert (game.tray(), game.owed()) == ("30020.00", {1: "0.00"})
    assert totals("hands", "handle", "theo_win", "commission_assessed") == [0, "0.00", "0.00", "0.00"]
    assert boss.get(path)["void"].items() >= {"by": "boss", "reason": "Dealt out of turn"}.items()
    assert boss.refused(f"{path}/void", reason="Again")["code"] == "already_void"
    assert findings(level="fault") == []


def test_commission_already_collected_on_a_voided_hand_becomes_a_refund(clock, game, other_game, boss):
    hand_id = banker_wins_200(game)
    game.leave(1)

    (refund,) = boss.post(f"/hands/{hand_id}/void", reason="Dealt out of turn")["debts"]

    assert (refund["kind"], refund["patron"], refund["amount"]) == ("commission", "P1001", "-10.00")
    assert totals("commission_outstanding", "commission_refunds_owed") == ["0.00", "10.00"]
    assert boss.refused(f"/debts/{refund['id']}/write-off", reason="No")["code"] == "owed_to_patron"
    other_game.dealer.post(f"/debts/{refund['id']}/settle", table="BAC-2")
    assert other_game.tray() == "30010.00"
    assert totals("commission_collected", "commission_refunds_owed") == ["0.00", "0.00"]


@pytest.mark.slow
def test_after_a_count_a_void_must_say_what_became_of_the_chips_and_leaves_the_tray_alone(clock, game, boss, cage):
    path = f"/hands/{banker_wins_200(game)}/void"
    game.close()
    cage.post("/tables/BAC-1/drop", counted="0")
    clock("15 12:00")

    assert boss.refused(path, reason="Disputed")["code"] == "chips_not_stated"
    assert boss.refused(path, reason="Disputed", chips="put_right")["code"] == "table_not_open"
    debts = boss.post(path, reason="Disputed", chips="pending")["debts"]
    boss.post(f"/debts/{next(d['id'] for d in debts if d['kind'] == 'adjustment')}/write-off", reason="Flown home")

    assert game.tray() == "29830.00"
    assert totals("actual_win", "commission_collected", "adjustments", "counted_win") == [
        "0.00",
        "10.00",
        "-200.00",
        "-190.00",
    ]
    assert findings(level="fault") == []


def test_correcting_the_cards_settles_the_same_bets_again_under_the_same_number(clock, game, boss):
    hand_id = banker_wins_200(game)
    game.deal(TIE)
    path = f"/hands/{hand_id}/correct"
    assert boss.refused(path, reason="x", banker_cards="4 5")["code"] == "nothing_to_correct"
    assert boss.refused(path, reason="x", banker_cards="4 A")["code"] == "illegal_draw"

    answer = boss.post(path, reason="Sides swapped", player_cards="4 5", banker_cards="K 6")

    assert answer["replacement"].items() >= {"number": 1, "revision": 1, "winner": "player"}.items()
    assert (game.tray(), game.owed()) == ("30220.00", {1: "0.00"})
    assert [bead["winner"] for bead in boss.get("/tables/BAC-1/shoe/roads")["bead_plate"]] == ["player", "tie"]
    assert findings(level="fault") == []


def test_a_bet_added_by_a_correction_goes_to_whoever_had_the_seat_then(clock, game, boss):
    game.sit(1, "THEN")
    hand_id = game.deal(BANKER_WINS)["id"]
    game.leave(1)
    game.sit(1, "NOW")

    answer = boss.post(f"/hands/{hand_id}/correct", reason="Missed bet", bets=hand(TIE, (1, "banker", "100"))["bets"])

    assert [(debt["patron"], debt["amount"]) for debt in answer["debts"]] == [("THEN", "5.00")]
    assert game.owed() == {1: "0.00"}


def test_a_late_hand_must_say_where_it_belongs_and_never_charges_the_seats_next_patron(clock, game):
    first = game.sit(1, "THEN")
    clock("14 20:10")
    game.leave(1)
    game.sit(1, "NOW")
    late = {"shoe": 1, "number": 1, "dealt_at": "2026-03-14 20:05:00"}

    assert game.refused("hands", **hand(BANKER_WINS, (1, "banker", "200"), **late))["code"] == "late_hand_incomplete"
    future = late | {"dealt_at": "2026-03-14T21:00Z"}
    assert game.refused("hands", **hand(BANKER_WINS, **future))["code"] == "dealt_in_future"
    answer = game.deal(BANKER_WINS, (1, "banker", "200", first), **late)

    assert answer["dealt_at"] == "2026-03-14T20:05:00+00:00"
    assert game.owed() == {1: "0.00"}
    assert game.boss.get("/patrons/THEN")["debts"][0]["amount"] == "10.00"
    assert game.refused("hands", **hand(TIE, **late))["status"] == 409


def test_a_hand_that_arrives_after_the_closer_explains_its_over_short(clock, game, cage):
    position = game.sit(1)
    clock("14 23:00")
    game.close("30320.00")
    cage.post("/tables/BAC-1/drop", counted="0")
    assert totals("over_short") == ["300.00"]
    clock("15 09:00")

    answer = game.deal(PLAYER_WINS, (1, "banker", "300", position), shoe=1, number=1, dealt_at="2026-03-14T22:00Z")

    assert (answer["gaming_day"], game.tray()) == ("2026-03-14", "30320.00")
    assert totals("actual_win", "counted_win", "over_short") == ["300.00", "300.00", "0.00"]


def test_play_before_a_late_count_is_cut_off_and_reverses_the_next_day(clock, game, boss, cage):
    game.sit(1)
    clock("15 06:05")
    game.deal(PLAYER_WINS, (1, "banker", "100"))
    clock("15 06:10")
    boss.post("/tables/BAC-1/count", chips=as_chips("30120"))
    game.close()
    for box in (1, 2):
        cage.post("/tables/BAC-1/drop", counted="0", box=box)

    rows = hold("--from", "2026-03-14", "--to", "2026-03-15", "--by", "day")["rows"]

    assert [(row["actual_win"], row["cut_off"], row["counted_win"]) for row in rows] == [
        ("0.00", "100.00", "100.00"),
        ("100.00", "-100.00", "0.00"),
    ]
