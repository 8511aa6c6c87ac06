from datetime import date, timedelta

import numpy as np
import pytest

from casino.management.commands.estimate_trials import as_text
from casino.simulation import estimate_trials, skim_trials
from casino.simulation.floor_styles import Style
from casino.simulation.hidden_bets import misjudged, rate
from casino.simulation.skim_trials import Skim
from casino.simulation.styled_floor import Floor
from reports.calibration.keyed_play import WagerOdds
from reports.hold.rollups import Sums
from reports.hold.scope import Cut, Scope
from tests.support.cast import RatedTable

DAY = date(2026, 3, 14)
SHORT_DAYS = Style("short days", hands_a_day=40)


def money(minor):
    return f"{minor // 100}.{minor % 100:02}"


@pytest.mark.parametrize("cards_known", [True, False])
def test_a_day_in_memory_has_the_sums_that_the_books_give_it(clock, boss, dealer, cage, cards_known):
    ((played,),) = Floor(SHORT_DAYS._replace(crowd=2, side_betting=(0, 0.5))).play(3, 1, [DAY])
    rated, keyed = rate(played, SHORT_DAYS.supervision, np.random.default_rng(1)), played.keyed
    clock("14 06:00")
    table = RatedTable("BAC-9", boss, dealer, cage, side_bets=["player_pair", "banker_pair"], commission_step="0.25")
    table.do("shoe/start")
    for at in keyed.dealt if cards_known else ():
        clock(f"{at:%d %H:%M:%S}")
        table.do("hands", winner="banker")
    clock(f"{keyed.dealt[-1] + timedelta(seconds=1):%d %H:%M:%S}")
    for number, (visit, rating) in enumerate(zip(keyed.visits, rated.ratings, strict=True)):
        if rating:
            details = {"started_at": rating.started_at.isoformat(), "ended_at": rating.ended_at.isoformat()}
            details |= {"average_bet": money(rating.average_bet_minor), "cash_in": money(visit.drop_minor)}
            if rating.side_bet_minor:
                details |= {"side_bet": money(rating.side_bet_minor), "side_wager": rating.side_wager}
            boss.post(f"{table.path}/ratings", patron=f"P{number}", on=rating.side, **details)
    drop_minor = sum(visit.drop_minor for visit in keyed.visits)
    table.close_with(money(30_000_00 + played.actual_win - drop_minor), box=money(drop_minor))

    ((_, in_the_books),) = Sums(Scope(DAY, DAY)).rated_rows(Cut.TABLE)
    assert in_the_books == rated.sums(cards_known=cards_known)
    assert min(in_the_books.unrated_drop, in_the_books.rated_drop, in_the_books.other_pairs) > 0


def test_a_supervisors_errors_have_no_bias():
    draws = np.random.default_rng(1)
    errors = np.array([misjudged(SHORT_DAYS.supervision, draws) - 1 for _ in range(20_000)])

    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.15), abs=0.004)


def test_a_calibration_finds_the_habits_that_the_patrons_were_given():
    found = estimate_trials.calibrated_on(Floor(Style("habits", sits_out=0.2, stakes=(1, 3))), seed=1, days=2)

    assert (found.hands_played, found.bet_spread) == pytest.approx((0.8, 1.25), abs=0.02)


def test_the_simulators_own_play_keeps_every_bet():
    ((played,),) = Floor(Style("own"), is_the_simulators=True).play(1, 1, [DAY])
    odds = WagerOdds(played.keyed.table_rules)

    assert sum(odds.theo_win(visit.stakes) for visit in played.keyed.visits) == pytest.approx(played.theo_win)


@pytest.mark.slow
def test_a_short_trial_is_closer_when_calibrated_and_catches_only_a_large_skim(monkeypatch):
    monkeypatch.setattr(skim_trials, "SIZES", {Skim.CASH_RECORDED: (10_000,), Skim.CHIPS: (10**6, 1)})
    floor = Floor(Style("lazy", hands_a_day=200, sits_out=0.4), plants_skims=True)
    result = estimate_trials.try_floor(floor, seed=1, tables=4, days=14, keyed_days=8)

    assert result.accuracy[True, False].theo_error > 0.4
    assert abs(result.accuracy[True, True].theo_error) < 0.1
    assert [[night is not None for night in nights] for nights in result.skims.catches.values()] == [
        *([True] * 4, [True] * 4, [False] * 4)
    ]
    assert "| chips from the tray | 1 | 0 of 4 | - | - |" in " ".join(as_text([result]).split())
