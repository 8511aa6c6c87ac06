"""A log of hands that were dealt live adds nothing, and one that contradicts live play is refused."""

from datetime import datetime, timedelta

import pytest

from tables.models import Hand
from tests.support.cast import BANKER_WINS, Game, Staff
from tests.support.recordings import recorded
from tests.tables.files.logs import STAND_INS, as_csv, dealt, respelt, rows_of, some_rows, without

# Hands 1 to 12 of the first shoe are dealt live.
LOG = dealt(("77", "2026-03-14 20:00:05"), hands=15)
LIVE = some_rows(LOG, 0, 12)
CARDS, BETS = ("player_cards", "banker_cards"), ("seat", "patron", "bet", "amount")


@recorded
def deal_live(clock):
    clock("14 19:50")
    game = Game("BAC-1", Staff("boss", "pit_boss"), Staff("dealer", "dealer")).start()
    game.sit(1, "Mei")
    for at, _, _, _, player, banker, *_ in rows_of(LIVE)[1:]:
        clock(at)
        game.deal((player, banker), (1, "banker", "100"))
    return game


@pytest.fixture
def game(db, clock):
    game = deal_live(clock)
    clock("15 12:00")
    return game


def shifted(log, seconds):
    return respelt(log, "time", lambda at: str(datetime.fromisoformat(at) + timedelta(seconds=seconds)))


@pytest.mark.parametrize("less", [(), CARDS, BETS, CARDS + BETS], ids=["all", "winners", "no bets", "bare"])
def test_hands_that_were_dealt_live_are_not_stored_again(clerk, game, less):
    for missing in [(), ("time",), ("shoe",), ("hand",), ("shoe", "hand"), ("time", "shoe", "hand")]:
        for log in (LIVE, some_rows(LIVE, 0, 3), some_rows(LIVE, 0, 1)):
            run = clerk.imports(without(log, *less, *missing), *STAND_INS)
            assert run.out.startswith("Imported 0 hands.\nAlready stored"), (missing, log)
            assert "already dealt live at BAC-1" in run.err


@pytest.mark.parametrize("cards", [(), CARDS], ids=["cards", "winners"])
@pytest.mark.parametrize("seconds", [-200, 7, 70])
def test_a_clock_that_is_a_little_off_still_adds_only_the_later_hands(clerk, game, cards, seconds):
    log = without(shifted(LOG, seconds), *cards)
    assert clerk.imports(some_rows(log, 4, 9)).out == "Imported 0 hands.\nAlready stored: 5 hands.\n"
    assert clerk.imports(log).out.startswith("Imported 3 hands")
    assert clerk.imports(log).out == "Imported 0 hands.\nAlready stored: 15 hands.\n"
    assert sorted(Hand.objects.filter(shoe__imported=True).values_list("number", flat=True)) == [13, 14, 15]


def test_cards_give_a_log_away_even_in_the_wrong_time_zone(clerk, game):
    assert clerk.imports(shifted(LIVE, 8 * 3600)).out == "Imported 0 hands.\nAlready stored: 12 hands.\n"


@pytest.mark.parametrize("missing", [(), ("time",), CARDS], ids=str)
def test_voided_and_corrected_hands_count_as_dealt(clerk, game, missing):
    hands = list(Hand.objects.order_by("number"))
    game.boss.post(f"/hands/{hands[2].pk}/void", reason="Keyed twice")
    cards = dict(zip(CARDS, map(str.split, BANKER_WINS), strict=True))
    game.boss.post(f"/hands/{hands[5].pk}/correct", reason="Misread", **cards)
    names, *rows = rows_of(LIVE)
    as_corrected = [*rows[:2], *rows[3:5], [*rows[5][:4], *BANKER_WINS, *rows[5][6:-1], "banker"], *rows[6:]]
    for log in (LIVE, as_csv([names, *as_corrected])):
        assert clerk.imports(without(log, *missing), *STAND_INS).out.startswith("Imported 0 hands")


@pytest.mark.parametrize("missing", [(), ("time",)], ids=str)
def test_other_cards_or_bets_than_were_dealt_live_are_bad_rows(clerk, game, missing):
    names, *rows = rows_of(LIVE)
    rows[3][4:6], rows[3][-1], rows[7][-2] = BANKER_WINS, "banker", "150.00"
    bad_rows = clerk.is_refused(without(as_csv([names, *rows]), *missing), *STAND_INS).bad_rows
    assert list(bad_rows) == [5, 9]
    assert bad_rows[5].startswith("This hand is Player K 6, Banker 4 5, but it was dealt live as Player")
    assert bad_rows[9] == "This hand was dealt live with other bets, as hand 8 of shoe 1; a pit boss can correct it."


def test_other_play_at_the_same_time_is_refused(clerk, game):
    run = clerk.is_refused(dealt(("1", "2026-03-14 20:00:40"), hands=11, seed=2), "--all-errors")
    assert len(run.bad_rows) == 11
    assert run.bad_rows[2].startswith("The table was dealing live at this time, around hand 1 of shoe 1")


@pytest.mark.slow
@pytest.mark.parametrize("cards", [(), CARDS], ids=["cards", "winners"])
def test_other_play_that_ends_as_live_play_begins_is_stored_whole(clerk, game, cards):
    for seed in range(2, 7):
        log = without(dealt(("1", "2026-03-14 18:50:05"), hands=60, seed=seed), *cards)
        assert clerk.imports(log, "--dry-run").out.startswith("Would import 60 hands")
        assert clerk.imports(without(log, "time"), *STAND_INS, "--dry-run").out.startswith("Would import 60 hands")
