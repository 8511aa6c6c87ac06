"""Write-offs, and the corrections and splittings that would get round their approval."""

import pytest

from ledger.models import Entry
from tables.corrections.entries import void_entry
from tables.models import ApprovalRequest
from tests.support.cast import BANKER_WINS, give_credit, run
from tests.tables.approvals.helpers import account, approve, latest, lend, refusal
from tests.tables.files.records.office import upload

WHY = {"reason": "Gone abroad"}


def owed(boss, card="Mei"):
    return account(boss, card)["markers_owed"]


def test_a_large_write_off_waits_and_is_then_made_in_the_requesters_name(table, boss, cage):
    _, debt = lend(table, "Mei", "150000")

    request = boss.asks(f"/debts/{debt}/write-off", **WHY)
    assert boss.asks(f"/debts/{debt}/write-off", reason="Asked again") == request
    assert owed(boss) == "150000.00"
    assert cage.get(f"/approvals/{request}")["summary"] == (
        "Write off 150,000.00, which is all of marker 1 of Mei. That is above the approval limit of 10,000.00."
    )

    approve(cage, request)
    (made,) = boss.get("/entries", kind="written_off")["entries"]
    assert (owed(boss), made["by"], made["memo"]) == ("0.00", "boss", "Gone abroad")


@pytest.mark.parametrize(
    ("asked", "paid", "left"),
    [
        ({}, "1", None),
        ({}, "50000", None),
        ({"amount": "20000"}, "30001", None),
        ({"amount": "20000"}, "25000", "5000.00"),
    ],
)
def test_a_write_off_is_checked_against_what_has_been_paid_since(table, boss, cage, asked, paid, left):
    request = boss.asks(f"/debts/{lend(table, 'Mei', '50000')[1]}/write-off", **WHY, **asked)
    after_paying = cage.post("/cage/marker-payments", patron="Mei", amount=paid)["markers_owed"]

    if left:
        approve(cage, request)
    else:
        assert refusal(cage, request)["code"] == "approval_out_of_date"

    assert owed(boss) == (left or after_paying)


def test_two_people_cannot_split_one_patrons_sum_over_a_day_or_two_cards(table, boss, other_boss, clock):
    debts = [lend(table, card, "9000")[1] for card in ("Mei", "Mei's other card")]
    boss.post("/patrons/Mei/merge", into="Mei's other card", reason="One person")
    boss.post(f"/debts/{debts[0]}/write-off", amount="6000", **WHY)
    other_boss.post(f"/debts/{debts[1]}/write-off", amount="4000", **WHY)

    request = other_boss.asks(f"/debts/{debts[1]}/write-off", amount="0.01", **WHY)
    assert "With 10,000.00 of this patron's debts given up" in boss.get(f"/approvals/{request}")["summary"]

    clock("15 06:00")
    other_boss.post(f"/debts/{debts[1]}/write-off", **WHY)


def test_one_person_cannot_split_a_sum_among_patrons(table, boss, other_boss, cage):
    mei, bo, lee = (lend(table, card, "6000")[1] for card in ("Mei", "Bo", "Lee"))
    boss.post(f"/debts/{mei}/write-off", **WHY)

    approve(cage, boss.asks(f"/debts/{bo}/write-off", **WHY))

    # What was approved is no part of the sum, and another pit boss has a sum of their own.
    boss.post(f"/debts/{lee}/write-off", amount="4000", **WHY)
    other_boss.post(f"/debts/{lee}/write-off", **WHY)


@pytest.mark.slow
def test_correcting_a_write_off_upwards_counts_the_difference(table, boss, cage):
    boss.post(f"/debts/{lend(table, 'Mei', '50000')[1]}/write-off", amount="6000", **WHY)
    corrected = boss.post(f"/entries/{latest(boss, 'written_off')}/correct", amount="10000", **WHY)["replacement"]

    request = boss.asks(f"/entries/{corrected['id']}/correct", amount="50000", **WHY)
    assert (owed(boss), cage.get(f"/approvals/{request}")["amount"]) == ("40000.00", "40000.00")

    approve(cage, request)
    assert owed(boss) == "0.00"
    boss.post(f"/entries/{latest(boss, 'written_off')}/correct", amount="30000", **WHY)
    boss.asks(f"/entries/{latest(boss, 'written_off')}/correct", amount="50000", **WHY)


@pytest.mark.slow
def test_taking_back_the_void_of_an_approved_write_off_needs_approval_again(table, boss, cage):
    approve(cage, boss.asks(f"/debts/{lend(table, 'Mei', '50000')[1]}/write-off", **WHY))
    void = boss.post(f"/entries/{latest(boss, 'written_off')}/void", **WHY)["void"]["id"]

    boss.asks(f"/entries/{void}/correct", amount="49000", **WHY)
    request = boss.asks(f"/entries/{void}/void", **WHY)
    assert owed(boss) == "50000.00"

    assert approve(cage, request)["summary"].startswith("Take back the void of entry")
    assert owed(boss) == "0.00"


@pytest.mark.slow
def test_a_marker_that_was_written_off_in_full_cannot_be_corrected_up_alone(table, boss, cage):
    marker, debt = lend(table, "Mei", "100")
    boss.post(f"/debts/{debt}/write-off", **WHY)

    approve(cage, boss.asks(f"/entries/{marker}/correct", amount="150000", **WHY))

    assert boss.get("/debts", written_off="true")["debts"][0]["written_off"] == "150000.00"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "changes", "left"),
    [
        ("void", {}, "0.00"),
        ("correct", {"amount": "100", "occurred_at": "2026-03-14T20:00:01Z"}, "100.00"),
        ("correct", {"patron": "Bo"}, "0.00"),
    ],
)
def test_doing_away_with_a_large_marker_is_a_write_off_by_another_name(table, boss, cage, action, changes, left):
    marker, _ = lend(table, "Mei", "50000")
    give_credit("Bo", "50000")

    request = boss.asks(f"/entries/{marker}/{action}", **WHY, **changes)
    assert owed(boss) == "50000.00"
    stored = ApprovalRequest.objects.get()
    assert not {"Mei", "Bo"} & {*str(stored.terms).split("'"), *stored.entry.memo.replace(".", " ").split()}

    approve(cage, request)
    assert owed(boss) == left


@pytest.mark.slow
def test_a_debt_from_before_pitbook_is_not_cut_down_alone(table, boss, cage):
    cage.post("/cage/opening-markers", patron="Mei", amount="50000")
    boss.post(f"{table.path}/opening-ious", patron="Bo", amount="11000")

    boss.asks(f"/entries/{latest(boss, 'opening_iou')}/void", **WHY)
    marker = boss.post(f"/entries/{latest(boss, 'marker_issued')}/correct", amount="60000", **WHY)["replacement"]["id"]
    approve(cage, boss.asks(f"/entries/{marker}/correct", amount="500", since="2026-01-05", **WHY))

    assert [(debt["amount"], debt["since"]) for debt in account(boss)["debts"]] == [("500.00", "2026-01-05")]


@pytest.mark.slow
def test_small_corrections_and_those_that_give_nothing_up_do_not_wait(table, boss, cage):
    marker, debt = lend(table, "Mei", "50000")
    approve(cage, boss.asks(f"/debts/{debt}/write-off", **WHY))
    boss.post(f"/entries/{marker}/correct", amount="20000", **WHY)
    wrong, _ = lend(table, "Bo", "9000")
    cage.post("/cage/marker-payments", patron="Bo", amount="9000")

    boss.post(f"/entries/{wrong}/correct", patron="Mei", **WHY)

    boss.post(f"/entries/{lend(table, 'Lee', '10000')[0]}/void", **WHY)


@pytest.mark.slow
def test_a_payment_is_not_corrected_up_alone(table, boss, cage):
    lend(table, "Mei", "50000")
    cage.post("/cage/marker-payments", patron="Mei", amount="100")

    approve(cage, boss.asks(f"/entries/{latest(boss, 'marker_repaid')}/correct", amount="50000", **WHY))

    assert owed(boss) == "0.00"


@pytest.mark.slow
def test_no_correction_lends_far_past_a_limit(table, boss, cage):
    marker, _ = lend(table, "Mei", "9000", limit="9000")
    request = boss.asks(f"/entries/{marker}/correct", amount="150000", **WHY)
    assert cage.get(f"/approvals/{request}")["summary"].endswith("150,000.00 in use, against a limit of 9,000.00.")

    boss.post(f"{table.path}/marker-payments", patron="Mei", amount="9000", means="chips")
    boss.post(f"{table.path}/markers", patron="Mei", amount="9000")
    boss.asks(f"/entries/{latest(boss, 'marker_repaid')}/void", **WHY)
    assert owed(boss) == "9000.00"


@pytest.mark.slow
def test_a_correction_is_not_approved_once_it_would_do_more_or_has_been_overtaken(table, boss, cage):
    marker, debt = lend(table, "Mei", "100", limit="100")
    request = boss.asks(f"/entries/{marker}/correct", amount="150000", **WHY)
    boss.post(f"/debts/{debt}/write-off", **WHY)
    assert "It would now give up 149,900.00." in refusal(cage, request)["detail"]

    boss.post(f"/entries/{marker}/correct", amount="50", **WHY)
    assert "is already void" in refusal(cage, request)["detail"]


@pytest.mark.slow
def test_a_hand_that_would_swell_a_write_off_is_refused(game, boss):
    run("house", "--approval-above", "100")
    game.sit(1, "Mei")
    hand = game.deal(BANKER_WINS, (1, "banker", "100"))["id"]
    game.leave(1, paid="0")
    boss.post(f"/debts/{account(boss)['debts'][0]['id']}/write-off", **WHY)
    larger = {"bets": [{"seat": 1, "on": "banker", "amount": "4000"}], "chips": "record_wrong"} | WHY

    for path in (f"/hands/{hand}/correct", f"/entries/{hand}/correct"):
        assert boss.refused(path, **larger)["code"] == "approval_needed"

    boss.post(f"/entries/{latest(boss, 'written_off')}/void", **WHY)
    boss.post(f"/hands/{hand}/correct", **larger)


@pytest.mark.slow
def test_a_seating_follows_its_large_marker_to_the_right_patron(game, boss, cage):
    give_credit("Mei", "5000")
    give_credit("Bo", "5000")
    run("house", "--approval-above", "100")
    seating = game.sit(1, "Mei")
    boss.post(f"{game.path}/seats/1/marker", amount="500")

    assert "Correct or void the marker" in boss.refused(f"/entries/{seating}/correct", patron="Bo", **WHY)["detail"]

    approve(cage, boss.asks(f"/entries/{latest(boss, 'marker_issued')}/correct", patron="Bo", **WHY))
    boss.post(f"/entries/{seating}/correct", patron="Bo", **WHY)
    assert [account(boss, card)["markers_owed"] for card in ("Mei", "Bo")] == ["0.00", "500.00"]


def test_a_command_on_the_server_voids_a_large_marker_alone(table, boss):
    void_entry(lend(table, "Mei", "50000")[0], None, **WHY)

    assert (owed(boss), Entry.objects.filter(kind="approval_asked").count()) == ("0.00", 0)


@pytest.mark.slow
def test_undoing_an_import_of_large_markers_waits_as_a_whole(boss, cage):
    upload("markers", "number,patron,amount\nA1,Mei,6000\nA2,Bo,6000", cage)
    path = f"/imports/{boss.get('/imports')['imports'][0]['id']}/undo"

    first = boss.asks(path, **WHY)
    assert (owed(boss), cage.get(f"/approvals/{first}")["amount"]) == ("6000.00", "12000.00")
    boss.post(f"/entries/{latest(boss, 'marker_issued')}/correct", amount="7000", **WHY)
    assert refusal(cage, first)["code"] == "approval_out_of_date"

    approve(cage, boss.asks(path, **WHY))
    assert (boss.get("/debts")["debts"], boss.get("/imports")["imports"][0]["undone_by"]) == ([], "boss")
