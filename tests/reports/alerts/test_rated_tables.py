from datetime import date, timedelta

import pytest

from reports.alerts import luck, rated_cash, rated_win
from reports.alerts.detection import FloorDay, History, examine
from reports.alerts.table_day import read_table_day
from reports.models import Alert
from reports.nightly.jobs import run_due_work
from tables.models import Table
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, RatedTable


@pytest.fixture
def table(clock, boss, dealer, cage):
    return RatedTable("BAC-9", boss, dealer, cage)


def alerts_after(clock, moment="15 07:00"):
    clock(moment)
    run_due_work()
    return [alert.body for alert in Alert.objects.order_by("pk")]


@pytest.mark.slow
def test_an_honest_losing_table_with_a_mix_of_cards_and_results_raises_nothing(table, clock, boss):
    table.do("shoe/start")
    for minute in range(1, 31):
        clock(f"14 20:{minute:02}")
        table.do("hands", winner="banker") if minute > 1 else table.deal(BANKER_WINS)
    table.rate("20:00", "20:30", "1000", patron="P1", on="banker", cash_in="4000")
    table.close_with("13900", box="4000")

    assert alerts_after(clock) == []
    day = read_table_day(Table.objects.get().pk, date(2026, 3, 14))
    assert (day.boxes, day.rated_over_shorts) == ([], [0])


@pytest.mark.slow
def test_a_loss_far_beyond_the_ratings_is_an_alert(table, clock, auditor):
    clock("14 23:00")
    table.rate("20:00", "21:00", "200", patron="P1", on="banker", cash_in="1000")
    table.close_with("9000", box="1000")

    (alert,) = alerts_after(clock)
    assert alert["kind"] == "below_estimate"
    assert alert["message"].startswith(
        "Table BAC-9 lost 20,000.00 for the house on 2026-03-14, "
        "and its ratings say that it should have won about 126.95."
    )
    reader = Reader(auditor)
    assert (
        reader.open(dict(reader.open(f"/reports/alerts/{alert['id'][1:]}").links)["See the table's days"]).status == 200
    )


@pytest.mark.slow
def test_nothing_is_claimed_of_a_table_whose_play_was_mostly_unrated(table, clock):
    clock("14 23:00")
    table.rate("20:00", "21:00", "20", patron="P1", on="banker", cash_in="100")
    table.close_with("9000", box="1000")

    assert alerts_after(clock) == []


@pytest.mark.slow
def test_boxes_that_keep_lacking_their_recorded_cash_are_an_alert_about_the_table_alone(table, clock, boss, cage):
    for box in range(1, 6):
        clock(f"14 20:{box}0")
        table.do("buy-ins", amount="1000")
        boss.post(f"{table.path}/count", chips={"100": 300})
        cage.post(f"{table.path}/drop", counted="900", box=box)

    (alert,) = alerts_after(clock)
    assert (alert["kind"], alert["chance"]) == ("boxes_short", pytest.approx(0.1**5))
    assert alert["message"] == (
        "Table BAC-9 had 5 of 5 boxes short of the cash that was recorded going in on 2026-03-14, by 500.00 in all."
    )


def test_a_run_of_cards_is_seen_at_a_table_that_records_no_bets(table, clock):
    table.do("shoe/start")
    table.deal(("As 3s 5s", "2s 4s"))
    table.deal(("6s 8s Ts", "7s 9s"))
    table.deal(("Js Ks 2h", "Qs Ah 3h"))

    assert [alert["kind"] for alert in alerts_after(clock)] == ["card_run"]


def accused(detector, figures_of, tables=10):
    """The tables that the last of 30 nights accuses, given each table's figures for a night."""

    def night(number):
        evidence = [
            {"table": f"table {n}", detector.kind: {f"table {n}": figures_of(n, number)}} for n in range(tables)
        ]
        return FloorDay(date(2030, 1, 1) + timedelta(days=number), evidence)

    return [each.case.subject for each in examine(detector, History(list(map(night, range(30))), lambda *_: ()), {})]


def test_an_estimate_that_is_too_high_or_a_band_too_narrow_accuses_nobody():
    assert accused(rated_win.DETECTOR, lambda *_: [800, 1000, 50.0**2, "roulette"]) == []
    assert (
        accused(rated_win.DETECTOR, lambda n, night: [(-1) ** night * 400 - 100 * (n == 0), 0, 100.0**2, "craps"]) == []
    )
    assert accused(rated_win.DETECTOR, lambda n, _: [800 if n else 500, 1000, 50.0**2, "roulette"]) == ["table 0"]


def test_short_boxes_that_the_whole_floor_has_accuse_nobody():
    assert accused(rated_cash.DETECTOR, lambda *_: [3, 1, 100]) == []
    assert accused(rated_cash.DETECTOR, lambda n, _: [3, int(n == 0), 100]) == ["table 0"]


def test_keyed_and_rated_tables_divide_one_budget():
    keyed = {"table": "table 1", luck.DETECTOR.kind: {"table 1": [10, 0, 0, 100]}}
    rated = {"table": "table 2", rated_win.DETECTOR.kind: {"table 2": [-1000, 0, 100.0, "baccarat"]}}

    (found,) = examine(rated_win.DETECTOR, History([FloorDay(date(2030, 1, 1), [keyed, rated])], lambda *_: ()), {})
    assert (found.tested, found.case.threshold) == (2, luck.DETECTOR.threshold("table", 2))
    assert rated_cash.DETECTOR.budget["table"] == 0.125
