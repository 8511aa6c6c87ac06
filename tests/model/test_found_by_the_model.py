"""Cases that once went wrong, cut down to their essentials."""

import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, as_chips, findings, hold


def debts(staff):
    return [(debt["kind"], debt["amount"], debt["table"]) for debt in staff.get("/debts")["debts"]]


def cards(player, banker):
    return {"player_cards": player, "banker_cards": banker}


@pytest.mark.slow
def test_chips_that_were_written_off_are_not_owed_back_when_the_correction_is_undone(clock, game, boss):
    game.sit(1, "P1001")
    hand = game.deal(PLAYER_WINS, (1, "player", "100"))
    lost = boss.post(f"/hands/{hand['id']}/correct", **cards(*BANKER_WINS), chips="pending", reason="Misread")
    boss.post(f"/debts/{lost['debts'][0]['id']}/write-off", reason="Goodwill")
    assert hold()["totals"]["adjustments_written_off"] == "200.00"

    clock("15 20:00")
    hand = lost["replacement"]
    boss.post(f"/hands/{hand['id']}/correct", **cards(*PLAYER_WINS), chips="pending", reason="Right the first time")

    assert debts(boss) == []
    assert hold("--to", "2026-03-14")["totals"]["adjustments_written_off"] == "0.00"
    assert findings(level="fault") == []


def test_a_patron_at_two_seats_pays_at_each_just_what_it_shows(clock, game, boss):
    boss.post("/tables/BAC-1/opening-ious", patron="P1001", amount="40")
    game.sit(5, "P1001")
    game.sit(3, "P1001")
    game.sit(1, "P1001")
    game.deal(BANKER_WINS, (1, "banker", "200"), (3, "banker", "100"))
    assert game.owed() == {1: "10.00", 3: "5.00", 5: "40.00"}

    assert game.leave(3)["commission_collected"] == "5.00"
    collected = game.do("shoe/end", paid={"5": "30"})["collected"]

    assert [(each["seat"], each["amount"]) for each in collected] == [(1, "10.00"), (5, "30.00")]
    assert game.owed() == {1: "0.00", 5: "10.00"}


def test_an_opening_iou_entered_later_is_still_paid_first_if_it_is_older(clock, game, other_game, boss):
    game.sit(1, "P1001")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="0")
    boss.post("/tables/BAC-2/opening-ious", patron="P1001", amount="40", since="2025-12-01")

    game.sit(1, "P1001")
    game.do("seats/1/commission", amount="15")

    assert debts(boss) == [("commission", "25.00", "BAC-2"), ("commission", "10.00", "BAC-1")]


@pytest.mark.slow
def test_a_voided_buy_in_leaves_a_shortage_with_the_tray_that_has_it(clock, game, boss, cage):
    game.sit(1)
    keyed_in_error = game.do("seats/1/buy-in", amount="500")["buy_in_id"]
    keyed_twice = game.do("seats/1/buy-in", amount="300")["buy_in_id"]
    boss.post("/tables/BAC-1/count", chips=as_chips("29920.00"))

    boss.post(f"/buy-ins/{keyed_in_error}/void", reason="No cash changed hands")
    cage.post("/tables/BAC-1/drop", counted="0")
    boss.post(f"/buy-ins/{keyed_twice}/void", reason="No cash changed hands")

    assert [finding["message"] for finding in findings() if finding["code"] == "over_short"] == [
        "Box 1 of 2026-03-14 is 100.00 short: the tray is 100.00 short, and the box is right."
    ]
