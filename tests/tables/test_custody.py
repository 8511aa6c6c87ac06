import pytest

from tests.support.cast import OPENING_CHIPS, PLAYER_WINS, as_chips, findings, hold, run


def codes():
    return sorted(finding["code"] for finding in findings())


def test_a_table_closes_only_once_its_shoe_has_ended_and_its_patrons_have_left(game, boss):
    game.sit(3)
    assert boss.refused("/tables/BAC-1/open", chips=OPENING_CHIPS)["code"] == "table_already_open"
    assert boss.refused("/tables/BAC-1/close", chips=OPENING_CHIPS)["code"] == "shoe_under_way"
    game.do("shoe/end")
    assert boss.refused("/tables/BAC-1/close", chips=OPENING_CHIPS)["code"] == "patrons_seated"
    game.leave(3)
    assert boss.post("/tables/BAC-1/close", chips=OPENING_CHIPS)["over_short"] == "0.00"


def test_a_count_is_a_warning_until_a_second_person_signs_it(game, other_game, boss, dealer):
    path = f"/counts/{game.opener['id']}/sign"
    assert boss.refused(path)["code"] == "own_count"
    assert other_game.dealer.refused(path)["code"] == "not_your_table"
    assert codes() == ["count_unsigned"] * 2

    assert dealer.post(path)["signed_by"] == "dealer"

    assert dealer.refused(path)["code"] == "already_signed"
    assert [finding["table"] for finding in findings()] == ["BAC-2"]
    assert [count["signed_by"] for count in boss.get("/tables/BAC-1/counts")["counts"]] == ["dealer"]


@pytest.mark.slow
def test_the_cage_counts_blind_and_a_recount_supersedes_and_keeps_the_first(game, cage, auditor):
    game.sit(1, buy_in="1000")
    assert cage.get("/tables/BAC-1")["seats"][0]["chips"] is None
    assert cage.refused("/tables/BAC-1/drop", counted="900")["code"] == "no_box_to_count"
    game.close()

    first = cage.post("/tables/BAC-1/drop", counted="900")
    assert "1000" not in str(first)
    assert hold()["totals"]["over_short"] == "-100.00"

    assert cage.post("/tables/BAC-1/drop", counted="1000", box=1, reason="A note was stuck")["attempt"] == 2
    assert (hold()["totals"]["drop"], hold()["totals"]["over_short"]) == ("1000.00", "0.00")
    assert len(auditor.get("/entries", kind="box_counted")["entries"]) == 2
    assert "over_short" not in codes()


@pytest.mark.slow
def test_with_two_boxes_waiting_the_count_must_say_which(game, boss, cage):
    boss.post("/tables/BAC-1/count", chips=OPENING_CHIPS)
    game.close()

    assert cage.refused("/tables/BAC-1/drop", counted="0")["code"] == "box_needed"
    count = boss.post("/tables/BAC-1/drop", counted="0", box=2)

    assert [box["box"] for box in cage.get("/boxes")["boxes"]] == [1]
    assert "box_counted_by_pit" in codes()
    cage.post(f"/counts/{count['id']}/sign")
    assert "box_counted_by_pit" not in codes()


def test_a_difference_within_the_tolerance_is_booked_but_draws_no_warning(game, cage):
    run("house", "--tolerance", "20")
    game.close("30000.00")
    cage.post("/tables/BAC-1/drop", counted="0")
    assert hold()["totals"]["over_short"] == "-20.00"
    assert "over_short" not in codes()


def test_an_opener_that_differs_from_the_last_closer_is_a_finding_of_its_own(game, boss):
    game.close()
    assert boss.post("/tables/BAC-1/open", chips=as_chips("29920"))["over_short"] == "-100.00"
    assert "opener_differs" in codes()
    assert game.tray() == "29920.00"


def test_a_fill_is_requested_issued_and_received_by_three_people(game, boss, cage, dealer):
    fill = boss.post("/tables/BAC-1/fills", chips={"100": 50})
    path = f"/slips/{fill['id']}"
    assert dealer.refused(f"{path}/receive")["code"] == "slip_requested"
    assert boss.refused(f"{path}/issue")["status"] == 403
    cage.post(f"{path}/issue")
    assert (game.tray(), "slip_unfinished" in codes()) == ("30020.00", True)

    received = dealer.post(f"{path}/receive")

    assert [(step["status"], step["by"]) for step in received["steps"]] == [("issued", "cage"), ("received", "dealer")]
    assert dealer.refused(f"{path}/receive")["code"] == "slip_received"
    assert game.tray() == "35020.00"


def test_slips_are_numbered_without_gaps_and_a_voided_one_is_kept(game, other_game, boss, cage):
    spoilt = boss.post("/tables/BAC-1/fills", chips={"100": 5})
    boss.refused("/tables/BAC-1/fills", chips={"100": 0})
    cage.post(f"/slips/{spoilt['id']}/void", reason="Wrong chips")
    boss.post("/tables/BAC-2/fills", chips={"25": 20})
    boss.post("/tables/BAC-2/credits", chips={"25": 20})

    slips = [(slip["kind"], slip["number"], slip["status"]) for slip in cage.get("/slips")["slips"]]

    assert slips == [("credit", 1, "requested"), ("fill", 2, "requested"), ("fill", 1, "voided")]
    assert findings(level="fault") == []


@pytest.mark.slow
def test_markers_stay_within_the_limit_and_only_what_is_not_repaid_in_chips_is_drop(game, other_game, boss, cage):
    cage.post("/patrons", patron="P1", name="Simulated patron", credit_limit="5000")
    cage.post("/cage/opening-markers", patron="P1", amount="1000", since="2026-01-05")
    game.sit(1, "P1")
    game.sit(2)
    other_game.sit(1, "P1")

    assert boss.refused("/tables/BAC-1/seats/2/marker", amount="10")["code"] == "patron_unknown"
    assert boss.post("/tables/BAC-1/seats/1/marker", amount="3000")["number"] == 2
    assert boss.refused("/tables/BAC-2/seats/1/marker", amount="1000.01")["code"] == "over_credit_limit"
    game.deal(PLAYER_WINS, (1, "banker", "2000"))
    game.do("marker-payments", patron="P1", amount="1000", means="chips", marker=2)
    game.do("marker-payments", patron="P1", amount="1500", means="cash")
    assert cage.refused("/cage/marker-payments", patron="P1", amount="1501")["code"] == "amount_out_of_range"
    left = cage.post("/cage/marker-payments", patron="P1", amount="500")
    game.close()
    cage.post("/tables/BAC-1/drop", counted="1500")

    assert [(debt["marker"], debt["amount"]) for debt in left["debts"]] == [(2, "1000.00")]
    figures = hold("--table", "BAC-1")["totals"]
    assert [figures[name] for name in ("drop", "drop_cash", "counted_win", "over_short")] == [
        "2000.00",
        "0.00",
        "2000.00",
        "0.00",
    ]
    assert findings(level="fault") == []


def test_a_buy_in_keyed_in_error_can_be_voided_once(game, boss):
    game.sit(1)
    path = f"/buy-ins/{game.do('seats/1/buy-in', amount='1000')['buy_in_id']}/void"

    boss.post(path, reason="It was 100")

    assert boss.refused(path, reason="Again")["code"] == "already_void"
    assert game.tray() == "30020.00"
