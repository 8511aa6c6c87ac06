"""Ratings in the nightly report's lists of patrons, cash and exceptions."""

import pytest

from ledger.models import Entry
from tests.reports.test_cash_list import listed
from tests.support.cast import PLAYER_WINS, RatedTable, at


@pytest.fixture
def table(clock, boss, dealer, cage):
    return RatedTable("BAC-9", boss, dealer, cage)


def rated(report, *names):
    return [tuple(row[name] for name in ("key", *names)) for row in report["ratings"]]


@pytest.mark.slow
def test_rated_patrons_are_listed_beside_keyed_ones(mixed_floor, night):
    report = night()

    assert rated(report, "basis", "visits", "minutes", "average_bet", "hands", "theo_win", "actual_win") == [
        ("MEI-1", "rated", 1, 60, "500.00", 60, "317.37", "3000.00"),
        ("RAJ-1", "rated", 1, 120, "100.00", 140, "210.00", None),
        ("KIM-1", "exact", 1, 60, "1000.00", 1, "10.58", "1000.00"),
    ]
    assert [row["closed_with_table"] for row in report["ratings"]] == [False, True, False]
    assert listed(report) == [
        ("MEI-1", "12000.00", "9000.00", None, True),
        ("KIM-1", "4000.00", "0.00", "3000.00", False),
        ("RAJ-1", "4000.00", None, None, False),
    ]
    assert "1 rating left open" in report["summary"][-1]


@pytest.mark.slow
def test_a_patrons_keyed_and_rated_play_add_up_and_a_spot_check_adds_nothing(clock, game, table, boss, night):
    boss.post("/patrons", patron="P1", credit_limit="9000")
    game.sit(1, "P1", buy_in="3000")
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    clock("14 20:30")
    game.leave(1, chips_out="2000")
    spot_check = {"started_at": at("20:00"), "ended_at": at("20:30"), "cash_in": "8000", "chips_out": "50000"}
    boss.post(f"{game.path}/ratings", patron="P1", average_bet="900", **spot_check)
    clock("14 21:00")
    boss.post(f"{table.path}/buy-ins", amount="700", patron="P1")
    boss.post(f"{table.path}/markers", patron="P1", amount="5000")
    clock("14 21:50")
    boss.post(f"{table.path}/marker-payments", patron="P1", amount="1000", means="chips")
    clock("14 22:00")
    table.rate("21:00", "22:00", "500", patron="P1", on="banker", chips_in="2000", chips_out="6000")

    report = night()

    # The house won 1,000.00 on the bet, and 2,000.00 + 700.00 + 5,000.00 - 1,000.00 - 6,000.00 on the rating.
    assert rated(report, "basis", "visits", "minutes", "hands", "handle", "theo_win", "actual_win") == [
        ("P1", "mixed", 2, 90, 61, "31000.00", "327.95", "1700.00")
    ]
    assert listed(report) == [("P1", "3700.00", "6000.00", None, False)]


@pytest.mark.parametrize("card", ["P1", None])
@pytest.mark.parametrize("declared", [{}, {"chips_out": "8000"}])
def test_a_seat_and_a_rating_of_one_visit_count_its_cash_and_chips_once(clock, table, night, card, declared):
    table.sit(1, card, buy_in="6000")
    clock("14 21:00")
    table.rate("20:00", "21:00", "500", patron=card, cash_in="11000", chips_out="8000")
    table.leave(1, **declared)

    report = night()

    assert listed(report) == [(card, "11000.00", "8000.00", None, True)]
    assert rated(report, "visits", "minutes", "actual_win") == ([("P1", 1, 60, "3000.00")] if card else [])


@pytest.mark.slow
def test_an_unknown_patron_is_followed_through_a_rating_and_its_move(clock, table, boss, dealer, cage, night):
    RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    table.do("buy-ins", amount="4000")
    first = boss.post(f"{table.path}/ratings", average_bet="100", cash_in="6000")
    clock("14 21:00")
    moved = boss.post(f"/ratings/{first['id']}/move", table="BJ-1", chips="5000")
    clock("14 22:00")
    boss.post(f"/ratings/{moved['id']}/close", cash_in="4500", chips_out="7000")
    table.do("buy-ins", amount="3500")

    rows = night()["cash_watch"]["rows"]

    assert [(row["name"], row["tables"], row["cash_in"], row["chips_away"], row["flagged"]) for row in rows] == [
        (f"Unknown, rating {first['id']}", ["BAC-9", "BJ-1"], "10500.00", "7000.00", True),
        ("Unknown, no seat", ["BAC-9"], "3500.00", None, False),
    ]


@pytest.mark.slow
def test_a_rating_over_the_days_end_has_its_cash_on_one_day_and_its_result_on_the_next(clock, table, boss, night):
    clock("15 05:00")
    rating = boss.post(f"{table.path}/ratings", average_bet="100", patron="P1", cash_in="5000")
    clock("15 06:00")
    boss.post(f"{table.path}/count", chips={"100": 250})
    clock("15 06:30")
    boss.post(f"/ratings/{rating['id']}/close", chips_out="12000")

    first, second = night(), night("16 07:00")

    assert [rated(report, "minutes", "actual_win") for report in (first, second)] == [
        *([("P1", 60, None)], [("P1", 30, "-7000.00")])
    ]
    assert listed(first) == [("P1", "5000.00", "0.00", None, False)]
    assert listed(second) == [("P1", "0.00", "12000.00", None, True)]


@pytest.mark.slow
def test_the_exceptions_give_the_amounts_of_what_was_voided_or_corrected_at_a_rated_table(clock, table, boss, night):
    def void_the_last():
        boss.post(f"/entries/{Entry.objects.latest('pk').pk}/void", reason="Wrong table")

    table.do("buy-ins", amount="300")
    void_the_last()
    table.do("unpaid-commission", patron="P1", amount="75")
    void_the_last()
    clock("14 21:00")
    rating = table.rate("20:00", "21:00", "500", cash_in="9000")
    boss.post(f"/entries/{rating['id']}/correct", cash_in="900", reason="An extra zero")
    boss.post(f"/entries/{rating['id']}/void", reason="Wrong table")

    assert sorted((each["kind"], each["amount"], each["corrected_to"]) for each in night()["exceptions"]) == [
        ("amended", "9000.00", "900.00"),
        ("buy_in_voided", "300.00", None),
        ("rating_voided", "900.00", None),
        ("unpaid_commission_voided", "75.00", None),
    ]
