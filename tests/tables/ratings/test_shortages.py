"""A rated box shows no false shortage, and hides no real one."""

from datetime import date

import pytest

from reports.nightly.jobs import run_due_work
from reports.nightly.sections.exceptions import exceptions_on
from tests.support.cast import RatedTable, at, findings, hold, journal
from tests.tables.ratings.helpers import codes, figures

D14, D15 = "2026-03-14", "2026-03-15"


def at15(time):
    return f"2026-03-15T{time}:00Z"


def listed():
    return [(row.kind, row.by, str(row.amount)) for row in exceptions_on(date(2026, 3, 14))]


def count(table, tray=300, **more):
    return table.boss.post(f"{table.path}/count", chips={"100": tray}, **more)


def drop(table, box, counted):
    return table.cage.post(f"{table.path}/drop", counted=counted, box=box)


@pytest.mark.parametrize("time", ["20:10", "21:32"])
def test_one_buy_in_is_not_booked_twice(table, boss, time):
    boss.post(f"{table.path}/buy-ins", amount="1000", patron="P1", occurred_at=at(time))
    table.rate("20:30", "21:30", "100", patron="P1", cash_in="1000")
    table.close_with("29500", box="1000")
    assert figures("over_short", "actual_win") == [None, "500.00"]


def test_a_seated_patrons_buy_in_is_of_their_visit(clock, boss, dealer, cage):
    table = RatedTable("BAC-9", boss, dealer, cage)
    table.sit(1, "P1", buy_in="1000")
    clock("14 20:20")
    boss.post(f"{table.path}/ratings", patron="P1", average_bet="100", cash_in="1000")
    clock("14 22:00")
    table.close_with("29500", box="1000")
    assert figures("over_short") == [None]


def test_a_buy_in_serves_one_rating_across_a_change_of_box(table, boss, clock):
    table.do("buy-ins", amount="1000", patron="P1")
    clock("14 23:05")
    count(table)
    clock("14 23:59")
    table.rate("22:00", "23:04", "100", patron="P1", cash_in="1000")
    table.rate("23:10", "23:50", "100", patron="P1", cash_in="1000")
    table.close("30000")
    drop(table, 1, "1000"), drop(table, 2, "0")
    assert figures("over_short") == ["-1000.00"]


def test_changing_an_open_rating_cannot_erase_a_counted_shortage_unseen(table, boss, clock):
    rating = table.rate("22:00", None, "100", patron="P1", cash_in="5000")
    count(table), drop(table, 1, "3000")
    assert journal(D14)["over_short"] == "2000.00"
    clock("14 23:30")
    boss.post(f"/ratings/{rating['id']}/close", cash_in="3000")
    assert listed() == [("buy_in_voided", "boss", "5000.00")]


def test_a_skim_equal_to_the_trays_gain_is_missing(clock, game, cage):
    game.sit(1, buy_in="5000")
    game.close("27020")
    cage.post(f"{game.path}/drop", counted="3000")
    assert figures("basis", "over_short", "actual_win", table="BAC-1") == ["rated", "-2000.00", "2000.00"]


def test_no_play_said_early_does_not_cover_later_cash(clock, game, boss, cage):
    boss.post(f"{game.path}/count", chips={"1": 30020}, change_box=False, tracking="bets")
    game.sit(1, buy_in="1000")
    game.close("17920")
    cage.post(f"{game.path}/drop", counted="1000")
    assert figures("over_short", table="BAC-1") == [None]


@pytest.mark.slow
def test_a_dealers_late_buy_in_cannot_turn_a_tray_shortage_into_a_loss_unlisted(clock, game, boss, cage):
    position = game.sit(1)
    clock("14 22:00")
    game.close("25020")
    cage.post(f"{game.path}/drop", counted="0")
    assert journal(D14)["over_short"] == "5000.00"
    game.do("seats/1/buy-in", amount="5", position=position, occurred_at=at("21:00"))
    assert ("entered_after_count", "dealer", "-5.00") in listed()
    assert {"bets_not_keyed", "entered_after_count"} <= set(codes())


def test_a_dealers_buy_in_after_the_box_was_counted_is_listed(table, clock):
    table.do("buy-ins", amount="1000")
    clock("14 23:30")
    table.close_with("30000", box="1000")
    table.do("buy-ins", amount="4000", occurred_at=at("23:10"))
    assert listed() == [("entered_after_count", "dealer", "-4000.00")]


def test_a_box_with_ratings_cannot_be_said_to_have_had_no_play(table, boss):
    table.rate("20:00", "21:00", "500", patron="P1", cash_in="4000")
    table.close_with("17900", box="4000")
    assert boss.refused(f"{table.path}/boxes/1/tracking", tracking="bets")["code"] == "later_entries"
    assert figures("over_short", "theo_win") == [None, "343.95"]


@pytest.mark.slow
def test_correcting_a_seats_patron_rebooks_ratings_in_later_boxes(clock, boss, dealer, cage):
    table = RatedTable("BAC-9", boss, dealer, cage)
    position = table.sit(1, "P2")
    clock("14 21:00")
    count(table)
    clock("14 22:00")
    table.do("seats/1/buy-in", amount="1000")
    clock("14 23:00")
    table.rate("22:00", "23:00", "100", patron="P1", cash_in="1000")
    table.close("30000")
    drop(table, 1, "0"), drop(table, 2, "1000")
    boss.post(f"/entries/{position}/correct", patron="P1", reason="Wrong card.")
    assert (figures("over_short"), [f["code"] for f in findings(level="fault")]) == ([None], [])


def test_a_wrong_change_of_bet_can_be_corrected(table, boss, clock):
    rating = table.rate("22:00", None, "100", patron="P1")["id"]
    boss.post(f"/ratings/{rating}/change", average_bet="1000")
    clock("15 00:00")
    boss.post(f"/ratings/{rating}/close")
    boss.post(f"/entries/{rating}/correct", average_bet="100", reason="An extra zero.")
    assert boss.get(f"/ratings/{rating}")["handle"] == "12000.00"


@pytest.mark.parametrize("how", ["void", "correct"])
def test_a_wrong_closer_leaves_ratings_as_if_it_had_been_right(table, boss, clock, how):
    rating = table.rate("22:00", None, "100", patron="P1")["id"]
    closer = table.close("30000")["id"]
    clock("15 00:00")
    boss.post(f"/entries/{closer}/{how}", reason="Wrong.", **{"occurred_at": at15("00:00")} if how == "correct" else {})
    assert boss.get(f"/ratings/{rating}")["hands"] == 120


@pytest.mark.slow
def test_stored_figures_follow_a_rating_that_claims_the_last_days_buy_in(table, boss, clock):
    table.rate("20:00", "21:00", "100", patron="P2", cash_in="1000")
    clock("15 05:55")
    table.do("buy-ins", amount="4000", patron="P1")
    clock("15 06:00")
    count(table), drop(table, 1, "5000")
    clock("15 09:00")
    run_due_work()
    boss.post(f"{table.path}/ratings", started_at=at15("06:05"), ended_at=at15("08:00"), average_bet="100", patron="P1")
    run_due_work()
    assert [f["message"] for f in findings(level="fault")] == []
    assert figures("unrated_drop") == ["0.00"]


def test_a_days_figures_do_not_depend_on_the_range(table, boss, clock):
    clock("15 05:00")
    boss.post(f"{table.path}/ratings", average_bet="100", cash_in="1000")
    table.do("buy-ins", amount="1000")
    clock("15 06:00")
    count(table), drop(table, 1, "1000")
    clock("15 07:00")
    table.do("buy-ins", amount="1000")
    table.close_with("30000", box="1000")
    both = hold("--from", D14, "--to", D15, "--by", "day")["rows"][1]
    assert figures("unrated_drop", "theo_win", day=D15) == [both["unrated_drop"], both["theo_win"]]


def test_a_thin_basis_is_no_basis(table):
    table.rate("20:00", "23:00", "500", patron="P1", on="banker", chips_in="20000")
    table.rate("20:00", "20:10", "10", patron="P2", on="banker", cash_in="20")
    table.close_with("22000", box="10020")
    assert figures("theo_win") == ["953.17"]


def test_a_shortage_names_cash_that_may_be_recorded_both_with_a_card_and_without(table, boss):
    boss.post(f"{table.path}/buy-ins", amount="1000", occurred_at=at("20:30"))
    table.rate("20:30", "21:30", "100", patron="P1", cash_in="1000")
    table.close_with("29500", box="1000")

    (short,) = (each["message"] for each in findings() if each["code"] == "over_short")
    assert "1,000.00 of it may be recorded twice" in short


@pytest.mark.slow
@pytest.mark.parametrize("dealer_recorded_it", [False, True])
def test_cash_added_to_a_rating_after_a_change_of_box_goes_into_the_new_box(table, boss, clock, dealer_recorded_it):
    rating = table.rate("22:00", None, "100", patron="P1", cash_in="1000")["id"]
    count(table)
    clock("14 23:30")
    if dealer_recorded_it:
        table.do("buy-ins", amount="500", patron="P1")
    boss.post(f"/ratings/{rating}/change", cash_in="1500")
    boss.post(f"/ratings/{rating}/close")
    table.close("30000")
    drop(table, 1, "1000"), drop(table, 2, "500")

    assert (figures("over_short", "unrated_drop"), codes()) == ([None, "0.00"], [])
