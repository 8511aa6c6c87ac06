from datetime import date

import pytest
from django.urls import reverse

from reports.nightly.sections.premium import premium_on
from tables.patrons.cards import find_patron
from tests.casino.pit.reader import Reader
from tests.support.cast import give_credit, journal
from tests.tables.corrections.helpers import correct, figures, last_entry, refusal, void, warned


def deposit(cage, amount, patron="Mei", **more):
    return cage.post("/cage/deposits", patron=patron, amount=amount, **more)["id"]


def withdraw(cage, amount, patron="Mei", **more):
    return cage.post("/cage/withdrawals", patron=patron, amount=amount, **more)["id"]


def marker(table, amount, patron="Mei"):
    table.boss.post(f"{table.path}/markers", patron=patron, amount=amount)
    return last_entry(table.boss, "marker_issued")


def held_and_owed(staff, patron="Mei"):
    account = staff.get(f"/patrons/{patron}")
    return account["front_money"], account["markers_owed"]


def test_front_money_is_a_liability_that_can_be_withdrawn_only_as_far_as_it_goes(cage):
    deposit(cage, "50000", means="wire")
    withdraw(cage, "20000")

    assert cage.refused("/cage/withdrawals", patron="Mei", amount="30000.01")["code"] == "over_front_money"
    assert cage.refused("/cage/withdrawals", patron="Bo", amount="1")["code"] == "over_front_money"
    assert cage.refused("/cage/deposits", patron="Nobody", amount="1")["code"] == "unknown_patron"
    assert held_and_owed(cage) == ("30000.00", "0.00")
    assert journal("2026-03-14") == {"cage": "30000.00", "front_money": "-30000.00"}
    assert cage.get("/debts")["debts"] == []


@pytest.mark.slow
def test_a_marker_draws_on_front_money_before_credit_and_all_of_it_is_drop(game, boss, cage):
    deposit(cage, "3000")
    give_credit("Mei", "2000")
    game.sit(1, "Mei")

    assert "has 3,000.00 in front money" in boss.refused("/tables/BAC-1/seats/1/marker", amount="5000.01")["detail"]
    answer = boss.post("/tables/BAC-1/seats/1/marker", amount="5000")

    assert (answer["front_money"], answer["markers_owed"], answer["credit_left"]) == ("0.00", "2000.00", "0.00")
    game.close()
    cage.post("/tables/BAC-1/drop", counted="0")
    assert figures(14, "drop", "counted_win", "over_short") == ("5000.00", "0.00", "0.00")


@pytest.mark.slow
def test_a_persons_cards_share_their_front_money_and_keep_their_own_when_parted(cage, rated):
    deposit(cage, "1000")
    deposit(cage, "400", "Bo")
    cage.post("/patrons/Bo/merge", into="Mei", reason="One person")
    marker(rated, "500", "Bo")
    withdraw(cage, "200", "Bo")
    assert held_and_owed(cage, "Bo") == ("700.00", "0.00")

    cage.post("/patrons/Bo/unmerge", reason="Two after all")

    assert [held_and_owed(cage, card)[0] for card in ("Mei", "Bo")] == ["700.00", "0.00"]


def test_an_excluded_patron_is_paid_what_is_theirs_and_can_start_nothing(cage, boss):
    deposit(cage, "1000")
    trip = cage.post("/trips", patron="Mei", rolling_commission="1%")["id"]
    cage.post(f"/trips/{trip}/roll", amount="900")
    cage.post("/patrons/Mei/exclusions", reason="At her own request")

    assert cage.refused("/cage/deposits", patron="Mei", amount="1")["code"] == "patron_excluded"
    assert cage.refused(f"/trips/{trip}/roll", amount="1")["code"] == "patron_excluded"
    cage.post(f"/trips/{trip}/return", amount="400")
    assert cage.post(f"/trips/{trip}/settle")["commission"] == "5.00"
    withdraw(cage, "1000")
    assert cage.refused("/trips", patron="Mei", loss_rebate="5%")["code"] == "patron_excluded"


@pytest.mark.slow
def test_a_void_marker_gives_its_draw_to_the_next_one(cage, boss, rated):
    give_credit("Mei", "5000")
    deposit(cage, "1000")
    first = marker(rated, "800")
    marker(rated, "700")
    assert held_and_owed(cage) == ("0.00", "500.00")

    undone = void(boss, first)["void"]["id"]
    assert held_and_owed(cage) == ("300.00", "0.00")
    void(boss, undone)
    assert held_and_owed(cage) == ("0.00", "500.00")


@pytest.mark.slow
def test_a_marker_that_moves_to_another_patron_draws_on_theirs(cage, boss, rated):
    deposit(cage, "1000")
    deposit(cage, "300", "Bo")

    correct(boss, marker(rated, "800"), patron="Bo")

    assert [held_and_owed(cage, card) for card in ("Mei", "Bo")] == [("1000.00", "0.00"), ("0.00", "500.00")]


@pytest.mark.slow
def test_a_marker_that_was_keyed_late_does_not_draw_on_a_deposit_made_since(clock, cage, boss, rated):
    clock("14 21:00")
    deposit(cage, "1000")
    clock("14 22:00")

    correct(boss, marker(rated, "800"), occurred_at="2026-03-14T20:30:00Z")

    assert held_and_owed(cage) == ("1000.00", "800.00")


@pytest.mark.slow
def test_a_marker_corrected_upwards_is_on_credit_for_what_has_been_withdrawn(cage, boss, rated):
    deposit(cage, "1000")
    wrong = marker(rated, "100")
    withdraw(cage, "900")

    correct(boss, wrong, amount="1000")

    assert held_and_owed(cage) == ("0.00", "900.00")


@pytest.mark.slow
@pytest.mark.parametrize("spend", ["withdrawal", "marker"])
def test_a_deposit_that_has_been_spent_cannot_be_voided(cage, boss, rated, spend):
    made = deposit(cage, "1000")
    spent = withdraw(cage, "600") if spend == "withdrawal" else marker(rated, "600")

    problem = refusal(boss, made, "void")

    assert (problem["code"], problem["entries"]) == ("later_entries", [spent])
    void(boss, spent)
    void(boss, made)
    assert held_and_owed(cage) == ("0.00", "0.00")


@pytest.mark.slow
def test_a_deposit_corrected_below_what_was_withdrawn_is_a_finding_until_it_is_made_good(cage, boss):
    made = deposit(cage, "5000")
    paid = withdraw(cage, "2000")
    assert refusal(boss, paid, "correct", amount="5001")["code"] == "over_front_money"

    correct(boss, made, amount="500")

    assert (held_and_owed(cage)[0], warned()) == ("-1500.00", ["front_money_overdrawn"])
    deposit(cage, "1500")
    assert warned() == []


def test_a_correction_that_adds_a_large_sum_of_front_money_waits(cage, boss):
    made = deposit(cage, "100")

    request = boss.asks(f"/entries/{made}/correct", amount="90000", reason="More")

    assert held_and_owed(cage)[0] == "100.00"
    cage.post(f"/approvals/{request}/approve")
    boss.asks(f"/entries/{withdraw(cage, '90000')}/void", reason="Never paid")
    assert held_and_owed(cage)[0] == "0.00"


def test_front_money_and_an_open_trip_stop_erasure(clock, cage, boss):
    deposit(cage, "10")
    trip = cage.post("/trips", patron="Mei", rolling_commission="1%")["id"]
    clock("2034-03-14 20:00")

    assert boss.refused("/patrons/Mei/erase")["obstacles"] == ["trip_open", "money_owed"]
    withdraw(cage, "10")
    cage.post(f"/trips/{trip}/settle")
    assert boss.refused("/patrons/Mei/erase")["obstacles"] == ["retention_not_over"]


@pytest.mark.slow
def test_an_approved_correction_lends_no_more_than_its_request_said(rated, boss, cage):
    wrong = deposit(cage, "50000")
    marker(rated, "20000")
    request = boss.asks(f"/entries/{wrong}/correct", amount="5000", reason="A zero too many")

    marker(rated, "25000")

    assert "It would now lend 40,000.00" in cage.refused(f"/approvals/{request}/approve")["detail"]


@pytest.mark.slow
def test_front_money_from_before_pitbook_is_an_opening_balance_and_no_deposit(rated, boss, cage):
    slip = cage.post("/cage/opening-front-money", patron="Mei", amount="7000")["id"]
    assert cage.refused("/cage/opening-front-money", patron="Mei", amount="1")["code"] == "already_brought_in"
    slip = correct(boss, slip, amount="6000")["replacement"]["id"]
    assert refusal(boss, slip, "correct", means="cash")["code"] == "invalid_request"
    marker(rated, "1000")

    books, day = journal("2026-03-14"), premium_on(date(2026, 3, 14))
    assert (books["opening_balances"], books["front_money"]) == ("6000.00", "-5000.00")
    assert (day.front_money_opening, day.front_money_brought_in, day.front_money_deposited) == (0, 6000, 0)
    month = boss.get("/reports/months/2026-03")["front_money"]
    assert [month[name] for name in ("brought_in", "deposited", "closing")] == ["6000.00", "0.00", "5000.00"]
    assert "Before Pitbook" in Reader(cage).open(reverse("front-money-slip", args=[slip])).text
    assert "Brought in" in Reader(cage).open(reverse("front-money")).text


def test_one_person_brings_in_no_more_front_money_in_a_day_than_the_approval_limit(boss, cage):
    Reader(cage).do(reverse("opening-front-money", args=[find_patron("Mei").pk]), amount="6000")
    request = cage.asks("/cage/opening-front-money", patron="Bo", amount="6000")
    assert held_and_owed(cage, "Bo") == ("0.00", "0.00")

    boss.post(f"/approvals/{request}/approve")

    assert held_and_owed(cage, "Bo") == held_and_owed(cage) == ("6000.00", "0.00")
