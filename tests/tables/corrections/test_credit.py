"""Markers, opening balances, payments and write-offs that were keyed wrongly, and recoveries."""

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS
from tests.tables.corrections.helpers import correct, figures, journal, last_entry, owed, refusal, void, warned

pytestmark = pytest.mark.usefixtures("clock", "books_reconcile")


@pytest.fixture
def lend(game, boss):
    """Seats Mei and Bo, each with a limit of 20,000. `lend(seat, amount)` gives the marker's entry."""
    for seat, card in enumerate(("Mei", "Bo"), 1):
        boss.post("/patrons", patron=card, credit_limit="20000")
        game.sit(seat, card)

    def marker(seat, amount):
        boss.post(f"/tables/BAC-1/seats/{seat}/marker", amount=amount)
        return last_entry(boss, "marker_issued")

    return marker


def pay(cage, boss, patron, amount, **more):
    cage.post("/cage/marker-payments", patron=patron, amount=amount, **more)
    return last_entry(boss, "marker_repaid")


def write_off(boss, **body):
    boss.post(f"/debts/{boss.get('/debts')['debts'][0]['id']}/write-off", reason="Gone away", **body)
    return last_entry(boss, "written_off")


def credit_left(boss, card):
    return boss.get(f"/patrons/{card}")["credit_left"]


def cash_list(clock, auditor, day="2026-03-14"):
    clock("16 07:00")
    run_due_work()
    return {
        row["key"]: row["cash_in"] for row in auditor.get(f"/reports/nightly/{day}")["report"]["cash_watch"]["rows"]
    }


@pytest.mark.slow
def test_a_marker_to_the_wrong_patron_moves_whatever_the_right_ones_limit(clock, game, boss, auditor, lend):
    marker = lend(1, "20000")
    boss.post("/patrons", patron="Bo", credit_limit="100")
    game.close()
    clock("15 20:00")
    correct(boss, marker, patron="bo")

    assert owed(boss) == [("Bo", 1, "20000.00")]
    assert boss.get("/debts")["debts"][0]["age_days"] == 1
    assert (credit_left(boss, "Mei"), credit_left(boss, "Bo")) == ("20000.00", "0.00")
    assert "Mei" not in cash_list(clock, auditor)


@pytest.mark.slow
def test_a_marker_that_was_never_issued_is_voided_and_its_number_stays_used(game, boss, cage, lend):
    marker = lend(1, "20000")
    game.close("30020")
    cage.post("/tables/BAC-1/drop", counted="0")
    void(boss, marker)

    assert (owed(boss), credit_left(boss, "Mei")) == ([], "20000.00")
    assert figures("14", "drop", "markers_issued", "counted_win", "over_short") == ("0.00",) * 4
    assert cage.post("/cage/opening-markers", patron="Mei", amount="1")["marker"] == 2


@pytest.mark.slow
def test_a_void_that_would_strand_a_payment_or_a_write_off_names_them(boss, cage, lend):
    marker = lend(1, "5000")
    payment, given_up = pay(cage, boss, "Mei", "1000"), write_off(boss, amount="500")
    problem = refusal(boss, marker, "void")

    assert (problem["status"], problem["code"], problem["entries"]) == (409, "later_entries", [payment, given_up])
    for entry in (payment, given_up, marker):
        void(boss, entry)
    assert (owed(boss), journal("14")) == ([], {"cage": -30020, "tray": 30020})


@pytest.mark.slow
def test_a_payment_follows_its_marker_to_the_right_patron(clock, game, boss, cage, auditor, lend):
    marker = lend(1, "20000")
    pay(cage, boss, "Mei", "12000")
    correct(boss, marker, patron="Bo")

    assert owed(boss) == [("Bo", 1, "8000.00")]
    assert {card: cash for card, cash in cash_list(clock, auditor).items() if cash != "0.00"} == {"Bo": "12000.00"}


@pytest.mark.slow
def test_a_payment_stays_with_a_patron_who_had_a_marker_of_their_own(boss, cage, lend):
    marker = lend(1, "5000")
    lend(1, "3000")
    pay(cage, boss, "Mei", "2000")
    pay(cage, boss, "Mei", "500", marker=1)
    correct(boss, marker, patron="Bo")

    assert owed(boss) == [("Bo", 1, "4500.00"), ("Mei", 2, "1000.00")]


@pytest.mark.slow
def test_an_opening_marker_with_an_extra_zero_leaves_no_expense_and_keeps_its_age(clock, boss, cage, lend):
    cage.post("/cage/opening-markers", patron="Mei", amount="150000", since="2026-01-05", note="Old 77")
    wrong = last_entry(boss, "marker_issued")
    cage.post("/cage/opening-markers", patron="Mei", amount="9000", since="2026-02-01")
    clock("15 20:00")
    pay(cage, boss, "Mei", "10000")
    replacement = correct(boss, wrong, amount="15000")["replacement"]

    assert replacement["memo"] == "Old 77"
    assert [(debt["amount"], debt["since"]) for debt in boss.get("/debts")["debts"]] == [
        ("5000.00", "2026-01-05"),
        ("9000.00", "2026-02-01"),
    ]
    assert journal("14") == {"cage": -30020, "markers": 24000, "opening_balances": -24000, "tray": 30020}
    correct(boss, replacement["id"], since="2026-03-01")
    assert owed(boss) == [("Mei", 1, "14000.00")]


@pytest.mark.slow
def test_what_was_overpaid_on_a_marker_is_owed_back(game, boss, cage, dealer, lend):
    marker = lend(1, "15000")
    game.do("marker-payments", patron="Mei", amount="15000", means="chips")
    correct(boss, marker, amount="1500")
    assert (owed(boss), warned()) == ([("Mei", 1, "-13500.00")], ["refund_owed"])

    dealer.post(f"/debts/{boss.get('/debts')['debts'][0]['id']}/settle", table="BAC-1")
    game.close("30020")
    cage.post("/tables/BAC-1/drop", counted="0")
    assert (owed(boss), figures("14", "drop", "counted_win", "over_short")) == ([], ("0.00",) * 3)


@pytest.mark.slow
def test_a_payment_is_corrected_but_not_to_more_than_was_owed(game, boss, cage, lend):
    lend(1, "5000"), lend(2, "800")
    game.do("marker-payments", patron="Mei", amount="100", means="chips")
    payment = last_entry(boss, "marker_repaid")
    game.close("24220")
    cage.post("/tables/BAC-1/drop", counted="800")
    assert refusal(boss, payment, "correct", patron="Bo", amount="801")["code"] == "amount_out_of_range"
    assert refusal(boss, payment, "correct", means="wire")["code"] == "invalid_means"
    assert refusal(boss, payment, "correct", patron="Nobody")["code"] == "unknown_patron"
    correct(boss, payment, patron="Bo", amount="800", means="cash")

    assert owed(boss) == [("Mei", 1, "5000.00")]
    assert figures("14", "markers_repaid_in_cash", "markers_repaid_in_chips", "over_short") == (
        "800.00",
        "0.00",
        "0.00",
    )


@pytest.mark.slow
def test_a_wrong_write_off_frees_no_credit_and_is_voided(clock, boss, cage, lend):
    lend(1, "20000")
    given_up = write_off(boss)
    problem = boss.refused("/tables/BAC-1/seats/1/marker", amount="1")
    assert problem["code"] == "over_credit_limit"
    assert "20,000.00 written off stays in use until the limit is set again" in problem["detail"]
    clock("15 20:00")
    pay(cage, boss, "Mei", "5000")
    void(boss, given_up)

    assert [(debt["amount"], debt["since"]) for debt in boss.get("/debts")["debts"]] == [("15000.00", "2026-03-14")]
    assert "marker_write_offs" not in journal("14")
    assert journal("15") == {"cage": 5000, "markers": -5000}


def test_money_after_a_right_write_off_is_a_recovery(clock, boss, cage, lend):
    lend(1, "20000")
    write_off(boss, amount="15000")
    clock("15 20:00")
    assert cage.refused("/cage/marker-payments", patron="Mei", amount="20000.01")["code"] == "amount_out_of_range"
    pay(cage, boss, "Mei", "12000", means="wire")

    assert journal("15") == {"cage": 12000, "markers": -5000, "marker_write_offs": -7000}
    assert (owed(boss), credit_left(boss, "Mei")) == ([], "12000.00")
    assert [debt["written_off"] for debt in boss.get("/debts", written_off=True)["debts"]] == ["8000.00"]
    boss.post("/patrons", patron="Mei", name="Mei Lin")
    assert credit_left(boss, "Mei") == "12000.00"
    boss.post("/patrons", patron="Mei", credit_limit="20000")
    assert credit_left(boss, "Mei") == "20000.00"


@pytest.mark.slow
def test_a_write_off_and_its_recovery_follow_a_corrected_marker(clock, boss, cage, lend):
    marker = lend(1, "15000")
    write_off(boss)
    clock("15 20:00")
    pay(cage, boss, "Mei", "1000")
    correct(boss, marker, amount="1500", patron="Bo")

    assert journal("14")["marker_write_offs"] == 1500
    assert journal("15") == {"cage": 1000, "marker_write_offs": -1000}
    assert [(debt["patron"], debt["written_off"]) for debt in boss.get("/debts", written_off=True)["debts"]] == [
        ("Bo", "500.00")
    ]
    assert (owed(boss), credit_left(boss, "Mei"), credit_left(boss, "Bo")) == ([], "20000.00", "19500.00")


def test_commission_that_was_written_off_is_recovered_at_a_table(clock, game, boss, dealer):
    game.sit(1, "Mei")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="0")
    debt = boss.get("/debts")["debts"][0]["id"]
    write_off(boss)
    clock("15 20:00")
    assert dealer.post(f"/debts/{debt}/settle", table="BAC-1", amount="4")["written_off"] == "6.00"

    assert journal("15") == {"commission_write_offs": -4, "tray": 4}
    assert figures("14", "commission_collected", "commission_written_off", "commission_outstanding", last="15") == (
        "4.00",
        "6.00",
        "0.00",
    )


def test_an_opening_iou_is_corrected_and_the_payment_goes_on_to_the_next_debt(game, boss):
    boss.post("/tables/BAC-1/opening-ious", patron="Mei", amount="150", since="2026-01-05")
    iou = last_entry(boss, "opening_iou")
    game.sit(1, "Mei")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="20")
    correct(boss, iou, amount="15")

    assert [(debt["amount"], debt["since"]) for debt in boss.get("/debts")["debts"]] == [("5.00", "2026-03-14")]
    assert figures("14", "commission_brought_in", "commission_collected") == ("15.00", "20.00")


@pytest.mark.slow
def test_an_old_debt_can_be_corrected_after_the_seating_that_paid_it_became_anothers(game, boss):
    boss.post(f"{game.path}/opening-ious", patron="P7", amount="15")
    old, seating = last_entry(boss, "opening_iou"), game.sit(5, "P7")
    game.deal(BANKER_WINS, (5, "banker", "400"))
    game.do("seats/5/commission", amount="20")
    correct(boss, seating, patron="P8")

    correct(boss, old, amount="25")

    assert [(debt["patron"], debt["amount"]) for debt in boss.get("/debts")["debts"]] == [("P7", "25.00")]


def test_a_payment_of_old_debts_alone_follows_its_seating_to_another_patron(game, boss):
    for patron in ("P7", "P8"):
        boss.post(f"{game.path}/opening-ious", patron=patron, amount="15")
    seating = game.sit(5, "P7")
    game.leave(5)

    correct(boss, seating, patron="P8")

    assert [(debt["patron"], debt["amount"]) for debt in boss.get("/debts")["debts"]] == [("P7", "15.00")]
