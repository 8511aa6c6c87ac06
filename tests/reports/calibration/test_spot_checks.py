from datetime import date

import pytest

from casino.simulation.floor_styles import Style
from casino.simulation.styled_floor import Floor
from reports.calibration.errors import error_of
from reports.calibration.measuring import measure
from tests.casino.pit.reader import Reader
from tests.support.cast import RatedTable, Staff, at


def rate(supervisor, start, end, average_bet, **details):
    times = {"started_at": at(start), "ended_at": at(end)}
    return supervisor.post("/tables/BAC-1/ratings", average_bet=average_bet, **times, **details)["id"]


def test_each_supervisors_ratings_are_compared_with_the_real_bets(keyed, clock, boss, dealer, cage, auditor):
    ana = Staff("ana", "pit_boss")
    rate(ana, "20:00", "20:20", "260", patron="P1"), rate(ana, "20:00", "20:11", "110", patron="P2")
    rate(boss, "20:13", "20:20", "900", patron="P2"), rate(boss, "20:00", "20:20", "50")
    rated = RatedTable("BAC-9", boss, dealer, cage)
    clock("14 22:00")
    rated.rate("21:00", "22:00", "100", patron="P1")

    found = auditor.get("/spot-checks")

    names = ("patron", "hands_dealt", "hands_bet", "rated_average", "real_average", "error")
    assert [[check[name] for name in names] for check in found["checks"]] == [
        ["P2", 4, 4, "900.00", "100.00", None],
        [None, 10, None, "50.00", None, None],
        ["P2", 5, 5, "110.00", "100.00", pytest.approx(0.1)],
        ["P1", 10, 8, "260.00", "200.00", pytest.approx(0.3)],
    ]
    (hers,) = found["supervisors"]
    assert (hers["supervisor"], hers["checks"], hers["bias"]) == ("ana", 2, pytest.approx(0.2))
    # Student's t for one degree of freedom is 12.706.
    assert hers["bias_range"] == pytest.approx([0.2 - 1.2706, 0.2 + 1.2706], abs=1e-4)
    text = Reader(auditor).open("/reports/spot-checks").text
    assert all(words in text for words in ("+20.0%", "14.1%", "No bias shown", "Unknown patron", "Under 5 bets"))


def test_a_voided_rating_is_no_check(keyed, boss):
    boss.post(f"/entries/{rate(boss, '20:00', '20:20', '260', patron='P1')}/void", reason="The wrong patron.")

    assert boss.get("/spot-checks")["checks"] == []


def test_the_range_of_a_spread_comes_from_the_chi_squared_tables():
    error = error_of([-0.1, 0.1] * 5)

    assert error.spread_range == pytest.approx(((0.1 / 19.023) ** 0.5, (0.1 / 2.7004) ** 0.5), rel=1e-4)
    assert error_of([0.3]) == (1, 0.3, None, None, None)


@pytest.mark.slow
def test_a_calibration_corrects_only_a_bias_that_chance_cannot_explain():
    days = [table.keyed for table in next(Floor(Style("main")).play(1, 8, [date(2030, 1, 1)]))]

    assert measure(days, [-0.13, 0.17] * 20).values["rating_bias"] == 0
    assert measure(days, [-0.05, 0.25] * 20).values["rating_bias"] == 0.1
    assert "rating_bias" not in measure(days, [-0.05, 0.25] * 14).values
