"""A counted tray never changes, so a count that was keyed wrongly is answered with another count."""

from tests.support.cast import BANKER_WINS, as_chips, findings, hold

RIGHT, WRONG = as_chips("29020.00"), as_chips("20920.00")


def figures(first="2026-03-14", last=None):
    totals = hold("--from", first, "--to", last or first)["totals"]
    return totals["counted_win"], totals["over_short"]


def warned():
    return [finding["code"] for finding in findings() if finding["code"] != "count_unsigned"]


def test_counting_again_under_the_same_box_leaves_no_trace_in_the_figures(clock, game, boss, cage):
    game.sit(1, buy_in="1000")
    assert boss.post("/tables/BAC-1/count", chips=WRONG, change_box=False)["over_short"] == "-8100.00"
    assert boss.post("/tables/BAC-1/count", chips=RIGHT, change_box=False)["over_short"] == "8100.00"
    game.deal(BANKER_WINS, (1, "player", "200"))
    game.close("29220.00")
    cage.post("/tables/BAC-1/drop", counted="1000")

    assert figures() == ("200.00", "0.00")
    assert warned() == []


def test_counting_again_after_a_change_of_box_puts_the_day_right_but_not_its_boxes(clock, game, boss, cage):
    game.sit(1, buy_in="1000")
    boss.post("/tables/BAC-1/count", chips=WRONG)
    boss.post("/tables/BAC-1/count", chips=RIGHT, change_box=False)
    game.close("29020.00")
    cage.post("/tables/BAC-1/drop", box=1, counted="1000")
    cage.post("/tables/BAC-1/drop", box=2, counted="0")

    assert figures() == ("0.00", "0.00")
    assert warned() == ["over_short", "over_short"]


def test_an_error_in_the_days_last_count_stays_in_that_day_and_reverses_in_the_next(clock, game, boss, cage):
    game.sit(1, buy_in="1000")
    clock("15 06:00")
    boss.post("/tables/BAC-1/count", chips=WRONG)
    boss.post("/tables/BAC-1/count", chips=RIGHT, change_box=False)
    game.close("29020.00")
    cage.post("/tables/BAC-1/drop", box=1, counted="1000")
    cage.post("/tables/BAC-1/drop", box=2, counted="0")

    assert figures("2026-03-14") == ("-8100.00", "-8100.00")
    assert figures("2026-03-15") == ("8100.00", "8100.00")
    assert figures("2026-03-14", "2026-03-15") == ("0.00", "0.00")


def test_a_wrong_closer_is_put_right_by_opening_with_it_and_closing_again(clock, game, boss, cage):
    game.sit(1, buy_in="1000")
    game.close("20920.00")
    boss.post("/tables/BAC-1/open", chips=WRONG)
    boss.post("/tables/BAC-1/close", chips=RIGHT)
    cage.post("/tables/BAC-1/drop", box=1, counted="1000")
    cage.post("/tables/BAC-1/drop", box=2, counted="0")

    assert figures() == ("0.00", "0.00")
    assert warned() == ["over_short", "over_short"]


def test_a_wrong_opener_is_put_right_by_closing_with_it_and_opening_again(clock, game, boss, cage):
    game.close("30020.00")
    boss.post("/tables/BAC-1/open", chips=WRONG)
    boss.post("/tables/BAC-1/close", chips=WRONG)
    game.start().close("30020.00")
    for box in (1, 2, 3):
        cage.post("/tables/BAC-1/drop", box=box, counted="0")

    assert figures() == ("0.00", "0.00")
    assert warned() == ["opener_differs", "opener_differs"]
