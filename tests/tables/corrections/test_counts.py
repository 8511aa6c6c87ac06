"""Counts of trays and boxes, and slips, that were keyed wrongly or could not have happened."""

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, Game, as_chips, explain_everything, findings, give_credit
from tests.tables.corrections.helpers import correct, figures, journal, last_entry, refusal, void, warned

pytestmark = pytest.mark.usefixtures("clock", "books_reconcile")
COUNTED = ("counted_win", "over_short", "over_short_while_closed")


@pytest.fixture
def table(boss, dealer):
    return Game("BAC-1", boss, dealer).start({"100": 200})


def win_1000(table):
    table.sit(1, buy_in="1000")
    table.deal(BANKER_WINS, (1, "player", "1000"))


@pytest.mark.slow
def test_a_closer_with_an_extra_zero_is_corrected_after_the_day_is_signed(clock, table, boss, cage, auditor):
    win_1000(table)
    closer = table.close("200000")["id"]
    auditor.post(f"/counts/{closer}/sign")
    cage.post("/tables/BAC-1/drop", counted="1000")
    clock("15 07:00")
    table.start({"100": 200}).close()
    cage.post("/tables/BAC-1/drop", counted="0")
    run_due_work()
    explain_everything(auditor, "2026-03-14")
    auditor.post("/reports/nightly/2026-03-14/sign-off", revision=1)
    assert figures("01", *COUNTED, last="31") == ("181000.00", "180000.00", "-180000.00")

    answer = correct(boss, closer, chips={"100": 200})

    assert figures("01", *COUNTED, last="31") == ("1000.00", "0.00", "0.00")
    assert journal("14") == {"cage": -19000, "game_win": -1000, "tray": 20000}
    assert journal("15") == {}
    assert [(entry["kind"], entry["gaming_day"], entry["corrects"]) for entry in answer["entries"]] == [
        ("count_voided", "2026-03-14", closer),
        ("tray_counted", "2026-03-14", closer),
        ("restated", "2026-03-15", table.opener["id"]),
    ]
    assert answer["replacement"]["occurred_at"] == "2026-03-14T20:00:00+00:00"
    assert warned() == []
    replacement = answer["replacement"]["id"]
    assert replacement in [each["entry_id"] for each in findings() if each["code"] == "count_unsigned"]
    assert cage.refused(f"/counts/{closer}/sign")["code"] == "already_void"
    cage.post(f"/counts/{replacement}/sign")
    run_due_work()
    report = auditor.get("/reports/nightly/2026-03-14")
    assert (report["revision"], report["signed_off_by"]) == (2, None)
    assert [(each["kind"], each["amount"]) for each in report["report"]["exceptions"]] == [
        ("count_voided", "200000.00")
    ]


def test_a_first_opener_is_corrected_against_the_cage(table, boss, cage):
    win_1000(table)
    table.close("2000")
    cage.post("/tables/BAC-1/drop", counted="1000")
    correct(boss, table.opener["id"], chips={"100": 20})

    assert figures("14", "opener", *COUNTED) == ("2000.00", "1000.00", "0.00", "0.00")
    assert journal("14") == {"cage": -1000, "game_win": -1000, "tray": 2000}


@pytest.mark.slow
def test_the_days_last_count_is_corrected_for_both_days_and_for_the_tray(clock, table, boss, cage):
    win_1000(table)
    clock("15 06:00")
    count = boss.post("/tables/BAC-1/count", chips={"100": 20})["id"]
    replacement = correct(boss, count, chips={"100": 210})["replacement"]["id"]
    assert table.tray() == "21000.00"
    table.close("20000")
    for box, cash in ((1, "1000"), (2, "0")):
        cage.post("/tables/BAC-1/drop", box=box, counted=cash)

    assert refusal(boss, count, "correct", chips={"100": 200})["code"] == "already_void"
    correct(boss, replacement, chips={"100": 200})
    assert (figures("14", *COUNTED), figures("15", *COUNTED)) == (("1000.00", "0.00", "0.00"), ("0.00",) * 3)


@pytest.mark.slow
def test_a_closer_made_by_mistake_is_voided_and_the_table_is_open_again(table, boss, cage):
    closer = table.close("19000")["id"]
    void(boss, closer)

    assert (table.state()["open"], table.state()["box"], table.tray()) == (True, 1, "20000.00")
    assert boss.get("/boxes")["boxes"] == []
    closer = table.close()["id"]
    count = cage.post("/tables/BAC-1/drop", counted="0")["id"]
    assert refusal(boss, closer, "void")["entries"] == [count]


def test_a_change_of_box_is_voided_only_while_nothing_has_happened_under_the_new_one(table, boss):
    count = boss.post("/tables/BAC-1/count", chips={"100": 1})["id"]
    void(boss, count)
    assert (table.state()["box"], table.tray()) == (1, "20000.00")

    count = boss.post("/tables/BAC-1/count", chips={"100": 200})
    position = table.sit(1)
    problem = refusal(boss, count["id"], "void")
    assert (count["box"], problem["code"], problem["entries"]) == (2, "later_entries", [position])
    assert f"entry {position} (patron sat)" in problem["detail"]


def test_the_opening_of_the_wrong_table_is_voided(boss, dealer):
    table = Game("BAC-1", boss, dealer)
    void(boss, boss.post("/tables/BAC-1/open", chips={"100": 200})["id"])
    assert (table.state()["open"], table.tray(), journal("14")) == (False, "0.00", {})

    assert (table.start({"100": 50}).opener["expected"], table.state()["box"]) == (None, 1)
    assert journal("14") == {"cage": -5000, "tray": 5000}


@pytest.mark.slow
def test_a_box_count_is_corrected_or_moved_to_the_box_that_it_was_of(table, boss, cage):
    table.sit(1, buy_in="1000")
    boss.post("/tables/BAC-1/count", chips={"100": 190})
    table.close()
    wrong = cage.post("/tables/BAC-1/drop", box=2, counted="10000")["id"]
    moved = correct(boss, wrong, box=1, counted="1000")["replacement"]["id"]
    assert [box["box"] for box in boss.get("/boxes")["boxes"]] == [2]
    cage.post("/tables/BAC-1/drop", counted="0")
    assert figures("14", "drop", "over_short") == ("1000.00", "0.00")
    assert warned() == ["box_counted_by_pit"]

    recount = cage.post("/tables/BAC-1/drop", box=1, counted="900")["id"]
    assert refusal(boss, moved, "correct", counted="5")["entries"] == [recount]
    void(boss, recount)
    assert figures("14", "drop", "over_short") == ("1000.00", "0.00")


def received(table, cage, kind, chips):
    slip = table.boss.post(f"/tables/BAC-1/{kind}s", chips=chips)["id"]
    cage.post(f"/slips/{slip}/issue")
    table.dealer.post(f"/slips/{slip}/receive")
    return slip


@pytest.mark.slow
@pytest.mark.parametrize("step", ["slip_requested", "slip_issued", "fill_received"])
def test_a_fill_is_corrected_through_any_of_its_entries_and_keeps_its_number(table, boss, cage, step):
    received(table, cage, "fill", {"100": 2000})
    table.close("40000")
    cage.post("/tables/BAC-1/drop", counted="0")
    answer = correct(boss, last_entry(boss, step), chips={"100": 200})

    assert answer["replacement"]["kind"] == step
    assert figures("14", "fills", "counted_win", "over_short") == ("20000.00", "0.00", "0.00")
    slips = [(slip["number"], slip["status"], slip["total"]) for slip in boss.get("/slips")["slips"]]
    assert slips == [(1, "received", "20000.00"), (1, "voided", "200000.00")]


def test_the_tray_is_not_counted_while_an_issued_slip_waits(table, boss, cage):
    fill = boss.post("/tables/BAC-1/fills", chips={"100": 200})["id"]
    boss.post("/tables/BAC-1/count", chips={"100": 200}, change_box=False)
    cage.post(f"/slips/{fill}/issue")
    table.do("shoe/end")

    for route in ("count", "close"):
        problem = boss.refused(f"/tables/BAC-1/{route}", chips={"100": 400})
        assert problem["code"] == "slip_unfinished"
        assert problem["detail"].startswith("Fill 1, for 20,000.00, has been issued. Approve its receipt")
    table.dealer.post(f"/slips/{fill}/receive")
    assert boss.post("/tables/BAC-1/count", chips={"100": 400})["over_short"] == "0.00"


def test_the_cage_does_not_issue_to_a_table_that_has_closed(table, boss, cage):
    fill = boss.post("/tables/BAC-1/fills", chips={"100": 200})["id"]
    table.close()

    assert cage.refused(f"/slips/{fill}/issue")["code"] == "table_not_open"
    assert cage.post(f"/slips/{fill}/void", reason="Closed")["status"] == "voided"


@pytest.mark.slow
def test_neither_a_marker_nor_a_credit_can_be_more_than_the_tray(table, boss, cage):
    give_credit("P1", "100000")
    table.sit(1, "P1")
    assert boss.refused("/tables/BAC-1/seats/1/marker", amount="50000")["code"] == "tray_too_low"
    assert boss.refused("/tables/BAC-1/credits", chips=as_chips("20000.01"))["code"] == "tray_too_low"

    first, second = (boss.post("/tables/BAC-1/credits", chips={"100": 150})["id"] for _ in range(2))
    cage.post(f"/slips/{first}/issue")
    assert cage.refused(f"/slips/{second}/issue")["code"] == "tray_too_low"
    table.dealer.post(f"/slips/{first}/receive")
    boss.post("/tables/BAC-1/seats/1/marker", amount="500")
    received(table, cage, "fill", {"1000": 100})

    # As the tray was at the time, whatever it holds now.
    marker = last_entry(boss, "marker_issued")
    assert refusal(boss, marker, "correct", amount="5000.01")["code"] == "tray_too_low"
    assert refusal(boss, first, "correct", chips={"100": 201})["code"] == "tray_too_low"
    correct(boss, marker, amount="5000")
    assert table.tray() == "100000.00"


def test_a_late_hand_moves_over_short_on_the_day_of_the_count_that_found_it(clock, table, boss, cage):
    position = table.sit(1)
    clock("15 06:10")
    boss.post("/tables/BAC-1/count", chips={"100": 201})
    clock("15 06:20")
    table.deal(BANKER_WINS, (1, "player", "100", position), shoe=1, number=1, dealt_at="2026-03-15T06:05:00Z")

    assert (journal("14"), journal("15")) == ({"cage": -20000, "tray": 20000}, {"game_win": -100, "tray": 100})


def test_the_cage_is_not_told_what_the_tray_holds(game, boss, cage):
    credit = boss.post("/tables/BAC-1/credits", chips={"100": 300})["id"]
    game.sit(1, buy_in="1234")

    assert cage.get("/tables/BAC-1")["tray"] is None
    assert cage.refused(f"/slips/{credit}/issue")["detail"].startswith(
        "A credit of 30,000.00 is more than the books put in the tray."
    )
