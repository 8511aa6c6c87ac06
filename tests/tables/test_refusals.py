"""Requests that name what does not exist, or what cannot be."""

import pytest

from casino.staff.roles import Role
from tests.support.cast import BANKER_WINS, Game, hand

TABLE = {"code": "BAC-9", "kind": "mini", "min_bet": "5", "max_bet": "50"}
WHY = {"reason": "Keyed twice"}


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("/tables", TABLE | {"code": "bac-1"}, "table_exists"),
        ("/tables", TABLE | {"code": "a/b"}, "invalid_text"),
        ("/tables", TABLE | {"seats": ["1", "01"]}, "invalid_seats"),
        ("/tables/BAC-9/shoe/start", {}, "unknown_table"),
        ("/tables/BAC-1/dealer", {"dealer": "cage"}, "not_a_dealer"),
        ("/tables/BAC-1/drop", {"counted": "0", "box": 9}, "unknown_box"),
        ("/tables/BAC-1/hands", hand(BANKER_WINS, shoe=9), "unknown_shoe"),
        ("/tables/BAC-1/hands", hand(BANKER_WINS, (1, "banker", "10", 999_999)), "position_not_here"),
        ("/tables/BAC-1/marker-payments", {"patron": "P9", "amount": "5", "means": "cash"}, "unknown_patron"),
        (
            "/tables/BAC-1/marker-payments",
            {"patron": "P1001", "amount": "5", "means": "cash", "marker": 9},
            "unknown_marker",
        ),
        ("/buy-ins/999999/void", WHY, "unknown_buy_in"),
        ("/counts/999999/sign", {}, "unknown_count"),
        ("/debts/999999/write-off", WHY, "unknown_debt"),
        ("/hands/999999/void", WHY, "unknown_hand"),
        ("/slips/999999/void", WHY, "unknown_slip"),
    ],
)
def test_a_refusal_names_its_cause(game, boss, cage, path, body, code):
    game.sit(1, "P1001")

    assert boss.refused(path, **body)["code"] == code


def test_a_table_that_burns_nothing_takes_no_turned_card(boss, dealer):
    game = Game("BAC-1", boss, dealer, burn="none").start()
    game.do("shoe/end")

    assert game.refused("shoe/start", turned_card="7")["code"] == "no_burn"
    assert game.state()["shoe"] is None


def test_a_late_hand_cannot_have_been_dealt_after_its_shoe_ended(clock, game):
    game.do("shoe/end")
    clock("14 21:00")

    late = hand(BANKER_WINS, shoe=1, number=1, dealt_at="2026-03-14T20:30:00Z")
    assert game.refused("hands", **late)["code"] == "dealt_after_shoe"


def test_a_change_of_role_does_not_let_one_person_take_two_steps_of_a_slip(game, boss, cage):
    slip = boss.post("/tables/BAC-1/fills", chips={"100": 10})["id"]
    boss.user.role = Role.CAGE
    boss.user.save(update_fields=["role"])
    assert boss.refused(f"/slips/{slip}/issue")["code"] == "own_slip"

    cage.post(f"/slips/{slip}/issue")
    cage.user.role = Role.PIT_BOSS
    cage.user.save(update_fields=["role"])
    assert cage.refused(f"/slips/{slip}/receive")["code"] == "own_slip"
