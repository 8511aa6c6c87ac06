"""A server's clock that was a month out for a while."""

import pytest

from tests.support.cast import BANKER_WINS, Game, as_chips, findings, hold
from tests.tables.corrections.helpers import correct, figures, journal, last_entry, warned

pytestmark = pytest.mark.usefixtures("clock", "books_reconcile")


def count(game, error=0):
    return game.boss.post("/tables/BAC-1/count", chips=as_chips(str(int(game.tray()[:-3]) + error)))["id"]


def count_boxes(cage, *amounts):
    return [cage.post("/tables/BAC-1/drop", box=n, counted=cash)["gaming_day"] for n, cash in enumerate(amounts, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("wrong", ["2026-04-15 06:00", "2026-02-15 06:00"], ids=["ahead", "behind"])
def test_one_count_under_it_spoils_no_later_day(clock, game, boss, cage, wrong):
    game.sit(1, buy_in="1000")
    clock(wrong)
    misdated = count(game)
    for day, cash in ((15, "2000"), (16, "3000")):
        clock(f"{day} 20:00")
        game.do("seats/1/buy-in", amount=cash)
        game.deal(BANKER_WINS, (1, "player", "100"), dealt_at=f"2026-03-{day}T20:00:00Z")
        clock(f"{day + 1} 06:00")
        count(game, -25)

    assert count_boxes(cage, "1000", "2000", "3000") == ["2026-03-14", "2026-03-15", "2026-03-16"]
    for day, drop in (("15", "2000.00"), ("16", "3000.00")):
        assert figures(day, "drop", "counted_win", "over_short") == (drop, "75.00", "-25.00")
    assert "clock_wrong" in warned()
    correct(boss, misdated, occurred_at="2026-03-15T06:00:00Z")
    assert warned() == ["over_short", "over_short"]


def test_the_clock_being_behind_now_moves_no_good_box(clock, game, cage):
    for day in (15, 16, 17, 18):
        clock(f"{day} 06:00")
        count(game)
    clock("15 07:00")
    count(game)

    assert count_boxes(cage, *["0"] * 5) == [f"2026-03-{day}" for day in range(14, 19)]


@pytest.mark.slow
def test_a_whole_shift_under_it_is_corrected_onto_its_day(clock, boss, dealer, cage):
    game = Game("BAC-1", boss, dealer)
    clock("2026-04-14 20:00")
    game.start().sit(1, "Mei", buy_in="1000")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.close("28800")
    cage.post("/tables/BAC-1/drop", counted="1000")
    clock("14 23:00")
    assert [each["day"] for each in findings() if each["code"] == "clock_wrong"] == ["2026-04-14"] * 2

    timed = ("tray_counted", "box_counted", "shoe_started", "shoe_ended", "patron_sat", "patron_left", "buy_in")
    entries = boss.get("/entries", day="2026-04-14")["entries"][::-1]
    for entry in (entry for kind in (*timed, "commission_collected") for entry in entries if entry["kind"] == kind):
        correct(boss, entry["id"], occurred_at="2026-03-14T20:00:00Z")
    correct(boss, last_entry(boss, "hand"), dealt_at="2026-03-14T20:00:00Z")

    assert figures("14", "hands", "drop", "counted_win", "over_short") == (1, "1000.00", "-220.00", "-30.00")
    assert journal("14") == {"cage": -29020, "commission_income": -10, "game_win": 200, "over_short": 30, "tray": 28800}
    assert hold("--from", "2026-03-15", "--to", "2026-04-30")["rows"] == []
    assert warned() == ["box_counted_by_pit", "over_short"]
