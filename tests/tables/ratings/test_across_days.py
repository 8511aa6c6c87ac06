"""Rated play around a change of box at the end of a day, where one day's entry can change another's figures."""

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import RatedTable, findings, hold
from tests.tables.corrections.helpers import correct, figures, journal, last_entry


@pytest.fixture
def table(clock, boss, dealer, cage):
    return RatedTable("BAC-9", boss, dealer, cage)


def change_box(table, clock, time):
    clock(time)
    return table.boss.post(f"{table.path}/count", chips={"100": 300})["id"]


def count_boxes(table, clock, *counted):
    clock("15 09:00")
    table.close("30000")
    for box, amount in enumerate(counted, 1):
        table.cage.post(f"{table.path}/drop", box=box, counted=amount)
    clock("16 07:00")
    run_due_work()


def rate(table, start, end, **details):
    times = {"started_at": f"2026-03-15T{start}:00Z", "ended_at": f"2026-03-15T{end}:00Z"}
    return table.boss.post(f"{table.path}/ratings", average_bet="100", **times, **details)["id"]


@pytest.mark.slow
def test_a_late_rating_claims_a_buy_in_from_the_end_of_the_day_before(table, clock, boss):
    clock("15 05:55")
    table.do("buy-ins", patron="P1", amount="500")
    change_box(table, clock, "15 06:00")
    count_boxes(table, clock, "500", "0")
    assert figures(14, "unrated_drop") == ("500.00",)

    rating = rate(table, "06:05", "07:00", patron="P1")
    assert figures(14, "unrated_drop") == ("0.00",)
    run_due_work()
    correct(boss, rating, started_at="2026-03-15T06:56:00Z")
    assert (figures(14, "unrated_drop"), findings(level="fault")) == (("500.00",), [])


@pytest.mark.slow
def test_an_unknown_patrons_drop_is_the_same_whether_days_are_read_apart_or_together(table, clock):
    clock("15 05:30")
    table.do("buy-ins", amount="500")
    change_box(table, clock, "15 06:00")
    clock("15 06:30")
    table.do("buy-ins", amount="500")
    rate(table, "05:30", "06:30", cash_in="500")
    count_boxes(table, clock, "500", "500")

    together = hold("--from", "2026-03-14", "--to", "2026-03-15", "--by", "day")["rows"]
    assert [(row["unrated_drop"],) for row in together] == [figures(day, "unrated_drop") for day in (14, 15)]
    assert findings(level="fault") == []


@pytest.mark.slow
def test_unpaid_commission_moves_with_its_box_to_another_day(table, clock, boss):
    count = change_box(table, clock, "15 05:00")
    clock("15 07:00")
    table.do("unpaid-commission", patron="P1", amount="75")
    unpaid = last_entry(boss, "unpaid_commission")
    count_boxes(table, clock, "0", "0")
    assert figures(14, "actual_win") == ("75.00",)

    correct(boss, count, occurred_at="2026-03-15T06:00:00Z")
    names = ("actual_win", "commission_assessed", "commission_outstanding")
    assert [figures(day, *names) for day in (14, 15)] == [("0.00",) * 3, ("75.00",) * 3]
    correct(boss, unpaid, amount="50")
    assert [figures(day, *names) for day in (14, 15)] == [("0.00",) * 3, ("50.00",) * 3]
    assert (set(journal(14)), findings(level="fault")) == ({"cage", "tray"}, [])


def test_a_rating_that_was_closed_with_its_table_follows_a_correction_of_the_closers_time(table, clock, boss):
    rating = table.rate("20:00", None, "100")["id"]
    clock("14 22:00")
    closer = table.close_with("30000", box="0")
    clock("14 23:30")

    correct(boss, closer["id"], occurred_at="2026-03-14T21:00:00Z")

    assert (boss.get(f"/ratings/{rating}")["ended_at"][11:16], figures(14, "handle")) == ("21:00", ("6000.00",))
    assert findings(level="fault") == []
