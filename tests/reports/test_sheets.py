"""What the nightly report says beyond the hold figures."""

import csv
import io
from decimal import Decimal

import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, findings, hold, run


@pytest.mark.slow
def test_the_report_opens_with_plain_sentences(counted_evening, night):
    assert night()["summary"] == [
        "By the counts the floor won 775.00 on a drop of 12,000.00, a hold of 6.46%.",
        "On keyed bets the house won 810.00, with 1,200.00 wagered in 2 hands. "
        "On average those bets would have won 12.69.",
        "Being 797.31 ahead of the theoretical win is ordinary luck: "
        "fair play leaves a larger gap more often than not.",
        "Against the books, trays and boxes were 25.00 short.",
        "10.00 of the commission has not been collected.",
        "Needs attention: 1 box over or short; 2 unsigned counts; 1 unpaid IOU; 1 patron flagged for cash or chips.",
    ]


def test_one_lucky_tie_is_judged_by_its_real_chance_and_not_by_the_normal_curve(clock, game):
    game.sit(1)
    game.deal(TIE, (1, "tie", "1000"))

    report = hold()

    # The normal curve would say 1 in 490. A tie comes 9.5 times in 100, and the test is two-sided.
    assert report["totals"]["z"] == pytest.approx(-3.08, abs=0.01)
    assert report["luck_test"] == {"chance": pytest.approx(2 * 0.09516, rel=0.02), "method": "real_distribution"}
    assert "ordinary luck" in report["summary"][2]


def test_a_long_run_against_the_house_is_not_put_down_to_luck(clock, game):
    game.sit(1)
    for _ in range(15):
        game.deal(PLAYER_WINS, (1, "player", "100"))

    report = hold()

    assert report["luck_test"]["chance"] == pytest.approx(2 * 0.446247**15, rel=0.05)
    assert "hard to put down to luck" in report["summary"][2]


@pytest.mark.slow
def test_ratings_voids_and_edges(counted_evening, night):
    report = night()

    assert report["ratings"] == [
        {"key": "=1+1", "name": "陈大文", "visits": 1, "minutes": 90, "average_bet": "600.00", "hands": 2}
        | {"handle": "1200.00", "theo_win": "12.69", "actual_win": "810.00"}
        | {"basis": "exact", "closed_with_table": False}
    ]
    assert [(each["kind"], each["amount"], each["by"]) for each in report["exceptions"]] == [
        ("hand_voided", "-50.00", "boss")
    ]
    banker = report["edges"][0]
    assert (banker["bet"], banker["pays"], banker["tables"]) == ("banker", "1:1 less 5%", ["BAC-1"])
    assert {by: [row["key"] for row in rows] for by, rows in report["breakdowns"].items()} == {
        "pit": [None],
        "game": ["baccarat"],
        "kind": ["mini"],
        "shift": ["swing"],
        "dealer": ["dealer"],
        "bet": ["banker"],
        "patron": ["=1+1"],
    }


@pytest.mark.slow
def test_cash_in_adds_up_over_tables_and_chips_carried_between_them_count_once(clock, game, other_game, night):
    game.sit(1, "SPLIT", buy_in="6000")
    game.sit(2, "AT-THE-LINE", buy_in="10000")
    game.sit(3, "SMALL", buy_in="2999.99")
    game.sit(4, "LISTED", buy_in="3000")
    clock("14 21:00")
    game.leave(1, chips_out="5000")
    clock("14 22:00")
    other_game.sit(1, "SPLIT", chips_in="5000", buy_in="4000.01")
    clock("14 23:00")
    other_game.leave(1, chips_out="7000")

    rows = night()["cash_watch"]["rows"]

    assert [(row["key"], row["cash_in"], row["chips_away"], row["flagged"]) for row in rows] == [
        ("SPLIT", "10000.01", "7000.00", True),
        ("AT-THE-LINE", "10000.00", "0.00", False),
        ("LISTED", "3000.00", "0.00", False),
    ]


@pytest.mark.slow
def test_the_cash_thresholds_are_the_casinos(counted_evening, night):
    run("house", "--cash-flagged-above", "12000")
    assert [row["flagged"] for row in night()["cash_watch"]["rows"]] == [False]


@pytest.mark.slow
def test_the_journal_balances_and_a_revision_posts_only_the_difference(clock, game, boss, night, report_folder):
    def lines(text):
        return {row["gl_account"]: Decimal(row["debit"]) - Decimal(row["credit"]) for row in csv.DictReader(text)}

    run("house", "--gl-account", "game_win=4100")
    game.sit(1, buy_in="500")
    won = game.deal(BANKER_WINS, (1, "banker", "200"))
    night()
    boss.post(f"/hands/{won['id']}/void", reason="Dealt out of turn")
    night("15 08:00")

    first, second = (lines(io.StringIO((report_folder / f"journal-2026-03-14-r{n}.csv").read_text())) for n in (1, 2))

    assert first == {
        "tray": 29320,
        "cage": -30020,
        "drop_box": 500,
        "4100": 200,
        "commission_due": 10,
        "commission_income": -10,
    }
    assert second == {"tray": 200, "4100": -200, "commission_due": -10, "commission_income": 10}
    assert lines(io.StringIO(run("journal", "--from", "2026-03-14"))) == {
        "tray": 29520,
        "cage": -30020,
        "drop_box": 500,
    }


@pytest.mark.slow
def test_a_month_far_from_its_base_period_is_explained_before_its_last_day_is_signed(
    clock, boss, dealer, cage, auditor, night
):
    clock("2025-12-31 20:00")
    game = Game("BAC-1", boss, dealer)
    base = dict.fromkeys(("2025-12-31", "2026-01-10", "2026-02-10"), "200")
    for day, lost in (base | {"2026-03-30": "100", "2026-03-31": "20"}).items():
        clock(f"{day} 20:00")
        game.start({"1": int(Decimal(game.tray())) or 30000})
        game.sit(1, buy_in="1000")
        game.deal(PLAYER_WINS, (1, "banker", lost))
        game.close()
        cage.post("/tables/BAC-1/drop", counted="1000")

    report = night("2026-04-01 07:00")

    march = report["months"]["rows"][-1]
    assert (march["hold_on_drop_pct"], march["base_hold_on_drop_pct"], march["variation_points"]) == (6, 20, -14)
    assert report["month_to_date"]["totals"]["counted_win"] == "120.00"
    assert report["month_to_date"]["previous"]["totals"]["counted_win"] == "200.00"
    assert report["year_to_date"]["totals"]["counted_win"] == "520.00"
    assert report["previous"]["totals"]["counted_win"] == "100.00"
    assert "M2026-03/-14" in auditor.get("/reports/nightly/2026-03-31")["open_items"]
    assert {item[0] for item in auditor.get("/reports/nightly/2026-03-30")["open_items"]} == {"F"}


@pytest.mark.slow
def test_a_recount_is_listed_with_what_it_changed_even_with_no_reason(counted_evening, cage, night):
    cage.post("/tables/BAC-1/drop", box=1, counted="12025")
    report = night()
    assert [(each["kind"], each["amount"]) for each in report["exceptions"]][-1] == ("recount", "25.00")
    assert "1 box recounted" in report["summary"][-1]


def test_a_large_winner_who_declares_no_chips_is_flagged_on_an_estimate(clock, game, night):
    game.sit(1, "P1001", buy_in="2500")
    for _ in range(2):
        game.deal(PLAYER_WINS, (1, "player", "5000"))
    game.leave(1)
    (row,) = night()["cash_watch"]["rows"]
    assert (row["chips_away"], row["chips_away_estimated"], row["flagged"]) == ("0.00", "12500.00", True)


@pytest.mark.slow
def test_a_revision_reverses_a_posting_under_the_code_that_it_had(clock, game, boss, night):
    run("house", "--gl-account", "game_win=4100")
    game.sit(1)
    lost = game.deal(BANKER_WINS, (1, "player", "200"))
    night()
    run("house", "--gl-account", "game_win=4200")
    boss.post(f"/hands/{lost['id']}/void", reason="Dealt out of turn")
    assert {line["gl_account"] for line in night("15 08:00")["journal_to_post"]} == {"4100", "tray"}


def test_a_day_that_a_box_stayed_on_through_says_where_its_counts_went(clock, game):
    for moment in ("15 20:00", "16 20:00"):
        clock(moment)
        game.deal(TIE)
    game.close()
    assert [(each["day"], each["table"]) for each in findings() if each["code"] == "box_not_changed"] == [
        ("2026-03-15", "BAC-1")
    ]
