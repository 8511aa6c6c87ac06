"""A log never adds play that a rated table's counts already hold, without saying so."""

import pytest

from tests.support.cast import RatedTable, findings, hold
from tests.tables.files.logs import HEADER

BET = "BAC-1,1,1,K 6,4 5,1,P1,player,200.00"


def warnings():
    return {each["code"] for each in findings()} - {"count_unsigned"}


@pytest.fixture
def rated(clock, boss, dealer, cage):
    """BAC-1 was rated from 20:00 to 23:00."""
    table = RatedTable("BAC-1", boss, dealer, cage)
    clock("14 23:00")
    table.close_with("30200", box="0")


@pytest.mark.usefixtures("rated")
def test_bets_from_a_rated_boxs_time_are_refused_and_others_are_stored(clerk):
    cause = "BAC-1 was rated under box 1, whose counts already hold the win of these bets. Leave them out."

    assert clerk.is_refused(f"{HEADER}\n2026-03-14 21:00:00,{BET}\n").bad_rows == {2: cause}
    untimed = f"{HEADER.removeprefix('time,')}\n{BET}\n"
    assert clerk.is_refused(untimed, "--day", "2026-03-14").bad_rows == {2: cause}
    clerk.imports(f"{HEADER}\n2026-03-14 19:00:00,{BET}\n")
    assert warnings() == set()


@pytest.mark.usefixtures("rated")
def test_hands_with_no_bets_are_stored_with_a_note(clerk):
    run = clerk.imports(f"{HEADER}\n2026-03-14 21:00:00,BAC-1,1,1,K 6,4 5,,,,\n")

    assert "its ratings do not count imported hands" in run.out + run.err
    assert (hold("--from", "2026-03-14")["totals"]["actual_win"], warnings()) == ("200.00", set())


def test_a_table_of_another_game_takes_no_log(clerk, clock, boss, dealer, cage):
    RatedTable("BAC-1", boss, dealer, cage, game="roulette")

    refused = clerk.is_refused(f"{HEADER}\n2026-03-13 21:00:00,{BET}\n")
    assert refused.bad_rows == {2: "BAC-1 is a table of roulette, so it takes no hands of baccarat."}


@pytest.mark.slow
def test_bets_under_a_box_that_was_only_taken_as_rated_are_warned_of_until_a_pit_boss_answers(
    clerk, clock, game, boss, cage
):
    game.sit(1, buy_in="1000")
    clock("14 23:00")
    game.close("29220")
    cage.post(f"{game.path}/drop", counted="1000")

    run = clerk.imports(f"{HEADER}\n2026-03-14 21:00:00,{BET}\n")
    assert "these bets count twice until a pit boss says" in run.out + run.err
    assert warnings() == {"bets_not_keyed", "play_counted_twice"}

    boss.post(f"{game.path}/boxes/1/tracking", tracking="bets")
    assert (hold("--from", "2026-03-14")["totals"]["actual_win"], warnings()) == ("200.00", {"over_short"})
