from decimal import Decimal

import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, findings, hold


def owes_ten(game, seat=1, patron="P1001"):
    position = game.sit(seat, patron)
    game.deal(BANKER_WINS, (seat, "banker", "200"))
    return position


def account(figures):
    return [figures[f"commission_{name}"] for name in ("assessed", "collected", "written_off", "outstanding")]


def test_an_iou_collected_on_leaving_is_not_collected_again_at_the_shoes_end(game):
    owes_ten(game)

    assert game.leave(1).items() >= {"commission_collected": "10.00", "commission_unpaid": "0.00"}.items()
    assert game.do("shoe/end")["collected"] == []
    assert game.tray() == "29830.00"
    assert account(hold()["totals"]) == ["10.00", "10.00", "0.00", "0.00"]


def test_an_iou_collected_at_the_shoes_end_is_not_collected_again_on_leaving(game):
    position = owes_ten(game)

    assert game.do("shoe/end")["collected"] == [{"seat": 1, "position": position, "amount": "10.00"}]
    assert game.leave(1)["commission_collected"] == "0.00"
    assert game.tray() == "29830.00"
    assert account(hold()["totals"]) == ["10.00", "10.00", "0.00", "0.00"]


def test_each_bet_is_rounded_up_to_the_tables_step(boss, dealer):
    game = Game("BAC-1", boss, dealer, commission_step="0.25").start()
    for seat in (1, 2, 3):
        game.sit(seat)
    game.deal(BANKER_WINS, (1, "banker", "6"), (2, "banker", "11"), (3, "banker", "25"))
    assert game.owed() == {1: "0.50", 2: "0.75", 3: "1.25"}


def test_commission_from_the_payout_is_assessed_and_collected_at_once(boss, dealer):
    game = Game("BAC-1", boss, dealer, commission_timing="payout", commission_rate="4%").start()
    game.sit(1)

    (bet,) = game.deal(BANKER_WINS, (1, "banker", "200"))["bets"]

    assert (bet["payout"], bet["commission"]) == ("192.00", "8.00")
    assert (game.owed(), game.tray()) == ({1: "0.00"}, "29828.00")
    assert account(hold()["totals"]) == ["8.00", "8.00", "0.00", "0.00"]


def test_a_patron_may_pay_early_and_in_part_but_not_too_much(game):
    owes_ten(game)

    assert game.refused("seats/1/commission", amount="15")["code"] == "commission_out_of_range"
    assert game.do("seats/1/commission", amount="4")["commission_unpaid"] == "6.00"
    assert game.do("seats/1/commission")["commission_collected"] == "6.00"
    assert game.refused("seats/1/commission")["code"] == "nothing_owed"


def test_one_short_seat_does_not_hold_up_the_shoe(game):
    owes_ten(game, 1)
    owes_ten(game, 2, "P1002")

    assert game.refused("shoe/end", paid={"2": "11"})["code"] == "commission_out_of_range"
    ended = game.do("shoe/end", paid={"2": "3"})

    assert [(c["seat"], c["amount"]) for c in ended["collected"]] == [(1, "10.00"), (2, "3.00")]
    assert game.owed() == {1: "0.00", 2: "7.00"}
    assert [f["code"] for f in findings() if f["code"] != "count_unsigned"] == ["commission_unpaid"]


def test_the_next_patron_in_a_seat_never_inherits_the_iou(game):
    owes_ten(game, patron=None)
    assert game.leave(1, paid="0")["commission_unpaid"] == "10.00"
    game.sit(1)

    assert game.owed() == {1: "0.00"}
    assert game.close()["over_short"] == "0.00"
    assert account(hold()["totals"]) == ["10.00", "0.00", "0.00", "10.00"]


def test_a_debt_follows_a_known_patron_and_is_paid_first_at_another_table(game, other_game):
    owes_ten(game)
    game.leave(1, paid="2")
    owes_ten(other_game, 5, "p1001")
    assert other_game.owed() == {5: "18.00"}

    other_game.leave(5, paid="9")

    rows = {row["key"]: account(row) for row in hold()["rows"]}
    assert rows == {"BAC-1": ["10.00", "2.00", "0.00", "0.00"], "BAC-2": ["10.00", "9.00", "0.00", "9.00"]}
    assert findings(level="fault") == []


def test_an_iou_running_at_one_table_is_not_asked_for_at_another(game, other_game):
    owes_ten(game)
    other_game.sit(1, "P1001")
    assert other_game.leave(1)["commission_collected"] == "0.00"
    assert game.owed() == {1: "10.00"}


def test_an_unknown_patron_takes_their_iou_to_their_new_seat(game):
    owes_ten(game, patron=None)
    game.sit(2)

    assert game.refused("seats/1/move", to=2)["code"] == "seat_taken"
    game.do("seats/1/move", to=3)
    game.deal(BANKER_WINS, (3, "banker", "100"))

    assert game.owed() == {2: "0.00", 3: "15.00"}
    assert findings(level="fault") == []


def test_debts_are_listed_by_age_and_only_a_pit_boss_writes_one_off(clock, game, boss, dealer):
    owes_ten(game)
    game.leave(1, paid="0")
    boss.post("/tables/BAC-1/opening-ious", patron="P7", amount="40", since="2025-11-01")
    clock("20 20:00")

    listed = boss.get("/debts", kind="commission")
    assert [(d["patron"], d["amount"], d["age_days"]) for d in listed["debts"]] == [
        ("P7", "40.00", 139),
        ("P1001", "10.00", 6),
    ]
    assert (listed["owed_by_age"]["1-7 days"], listed["owed_by_age"]["over 90 days"]) == ("10.00", "40.00")

    path = f"/debts/{listed['debts'][1]['id']}/write-off"
    assert dealer.refused(path, reason="Gone")["status"] == 403
    assert boss.refused(path, reason=" ")["status"] == 400
    assert boss.post(path, reason="Left the country")["amount"] == "0.00"
    assert account(hold("--from", "2026-03-14", "--to", "2026-03-20")["totals"]) == ["10.00", "0.00", "10.00", "40.00"]
    assert account(hold("--to", "2026-03-19")["totals"]) == ["0.00", "0.00", "0.00", "50.00"]


@pytest.mark.parametrize("declared", [{"buy_in": "200"}, {"chips_in": "200"}])
def test_the_dealer_is_warned_before_a_patron_runs_out_of_chips(game, declared):
    game.sit(1, **declared)
    assert game.deal(BANKER_WINS, (1, "banker", "200"))["warnings"] == []

    assert game.do("deal/start", bets=[{"seat": 1, "on": "player", "amount": "390"}])["warnings"] == []
    game.do("deal/cancel")
    (warning,) = game.do("deal/start", bets=[{"seat": 1, "on": "player", "amount": "395"}])["warnings"]
    game.do("deal/cancel")

    assert warning["message"] == "Seat 1 owes 10.00 in commission, and this bet could leave about 5.00 in chips."
    assert game.deal(PLAYER_WINS, (1, "player", "1000"))["warnings"][0]["seat"] == 1
    assert Decimal(game.state()["seats"][0]["chips"]) == 1400


def test_chips_are_unknown_for_a_patron_who_declared_none(game):
    owes_ten(game)
    answer = game.deal(PLAYER_WINS, (1, "banker", "5000"))
    assert (answer["seats"][0]["chips"], answer["warnings"]) == (None, [])
