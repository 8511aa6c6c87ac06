"""Simulated rated tables, other games and supervisors."""

import re
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random
from statistics import fmean, pstdev

import pytest
from django.core.management.base import CommandError
from django.db import transaction
from django.utils import timezone

from casino.simulation.demo import LiveFloor
from casino.simulation.floor import SimulatedFloor
from casino.simulation.other_games import OTHER_GAMES, ROULETTE
from casino.simulation.plans import ChanceOf
from casino.simulation.supervision import Supervision
from ledger.models import Entry
from tables.kinds import EntryKind
from tables.models import Bet, BuyIn, Hand, Marker, Rating, Slip, Table
from tables.ratings.play import open_ratings, play_of
from tests.support.cast import findings, hold, run

pytestmark = pytest.mark.usefixtures("db", "clock")


def simulate(keyed, rated, other_games, *options):
    sizes = (f"--tables={keyed}", f"--rated={rated}", f"--other-games={other_games}")
    return run("simulate", *sizes, "--days=1", "--hands-a-day=120", *options)


@pytest.mark.parametrize("game", OTHER_GAMES, ids=lambda game: game.name)
def test_another_game_has_the_edge_and_deviation_that_its_table_states(game):
    random = Random(1)
    won = [float(game.play_round(random, 2)[0]) for _ in range(40_000)]

    assert fmean(won) == pytest.approx(-float(game.house_edge), abs=3 * float(game.std_dev) / 200)
    assert pstdev(won) == pytest.approx(float(game.std_dev), rel=0.02)
    assert ROULETTE.house_edge == Fraction(1, 37)


@pytest.mark.slow
def test_an_honest_mixed_floor_is_never_short_and_uses_everything_that_a_rated_pit_does(monkeypatch):
    for name, chance in {"RATING_LEFT_OPEN": 0.5, "MISKEYED_RATING": 0.3}.items():
        monkeypatch.setattr(ChanceOf, name, chance)
    monkeypatch.setattr("casino.simulation.supervision.SHARE_SPOT_CHECKED", 1)
    monkeypatch.setattr("casino.simulation.supervision._HANDS_BETWEEN_LOOKS", 10)
    monkeypatch.setattr("casino.simulation.rated_patrons._CHANCE_OF_A_BREAK", 0.01)
    monkeypatch.setattr("casino.simulation.faults.SHARE_OF_IOUS_UNPAID", 0.5)
    monkeypatch.setattr("casino.simulation.floor._TRAY_IN_MAXIMUM_BETS", 5)

    assert re.search(r"hands and \d+ ratings on 6 tables", simulate(1, 3, 2))

    rows = hold()["rows"]
    assert [row["basis"] for row in rows] == ["exact", *["rated"] * 5]
    assert [(row["over_short"], Decimal(row["theo_win"]) > 0) for row in rows[1:]] == [(None, True)] * 5
    assert findings(level="fault") == []
    assert set(Table.objects.values_list("game", "pit")) == {
        *(("baccarat", "East"), ("baccarat", "West"), ("blackjack", "Main"), ("roulette", "Main"))
    }
    hands = Hand.objects.exclude(shoe__table__code="SIM-1").values_list("shoe__table__code", "player_cards")
    assert {(code, bool(cards)) for code, cards in hands} == {("SIM-2", True), ("SIM-3", False)}
    assert not Bet.objects.exclude(hand__shoe__table__code="SIM-1").exists()
    changes = {bool(bet) for rating in Rating.objects.all() for _, bet in rating.bet_changes}
    assert changes == {True, False}
    assert len(set(Rating.objects.filter(table__code="SIM-1").values_list("entry__actor"))) > 1
    uses = {
        "seatless buy-ins": BuyIn.objects.filter(position=None, rating=None),
        "cash booked by ratings": BuyIn.objects.exclude(rating=None),
        "seatless markers": Marker.objects.filter(position=None).exclude(entry__period=None),
        "fills": Slip.objects.filter(kind="fill").exclude(table__code="SIM-1"),
        "unpaid commission": Entry.objects.filter(kind=EntryKind.UNPAID_COMMISSION),
        "unknown patrons": Rating.objects.filter(patron=None),
        "ratings left open": Rating.objects.filter(closed_with_table=True),
        "corrected ratings": Entry.objects.filter(kind=EntryKind.AMENDED, corrects__in=Rating.objects.values("pk")),
    }
    assert [name for name, records in uses.items() if not records.exists()] == []


@pytest.mark.exhaustive
def test_ratings_come_near_the_hidden_bets(monkeypatch):
    staked, note_hand = [], Supervision.note_hand

    def noting(supervision, tx, bets):
        staked.extend(stake_minor for placed in bets.values() for _, stake_minor in placed)
        note_hand(supervision, tx, bets)

    monkeypatch.setattr(Supervision, "note_hand", noting)
    monkeypatch.setattr("casino.simulation.supervision.SHARE_RATED", 1)
    simulate(0, 3, 2, "--hands-a-day=800")

    plays = play_of(list(Rating.objects.all()), timezone.now())
    assert sum(play.handle_minor for play in plays.values()) == pytest.approx(sum(staked), rel=0.05)


@pytest.mark.slow
def test_rating_changes_no_keyed_tables_cards_or_bets():
    def keyed_play(rated):
        with transaction.atomic():
            simulate(1, rated, 0)
            (row, *_) = hold()["rows"]
            transaction.set_rollback(True)
        return row

    assert keyed_play(1) == keyed_play(0)


@pytest.mark.slow
def test_a_skim_from_a_rated_box_is_missing_when_every_buy_in_was_recorded(monkeypatch):
    monkeypatch.setattr(ChanceOf, "UNRECORDED_BUY_IN", 0)

    said = simulate(0, 1, 0, "--fault=skimmed-rated-drop=200")

    assert "Planted skimmed-rated-drop: table SIM-1 lost 200.00 from its boxes." in said
    assert hold()["totals"]["over_short"] == "-200.00"


@pytest.mark.parametrize(
    ("sizes", "fault", "cause"),
    [
        ((1, 0, 0), "skimmed-rated-drop", "needs a rated table"),
        ((0, 1, 0), "first-card", "needs a table that keys its bets"),
        ((2, -1, 0), "first-card", "Simulate 1 to 1000 tables"),
    ],
)
def test_a_floor_that_cannot_be_played_is_refused(sizes, fault, cause):
    with pytest.raises(CommandError, match=cause):
        simulate(*sizes, f"--fault={fault}")
    assert not Table.objects.exists()


@pytest.mark.slow
def test_live_play_has_open_ratings_and_goes_on_when_a_supervisor_acts(time_machine, boss):
    live = LiveFloor(SimulatedFloor(tables=0, rated=1, other_games=1, days=1, seed=1))
    assert set(open_ratings().values_list("table__code", flat=True)) == {"SIM-1", "SIM-2"}

    for number, rating in enumerate(open_ratings().filter(bet_changes=[])):
        boss.post(f"/ratings/{rating.pk}/{'close' if number % 2 else 'pause'}")
    boss.post("/tables/SIM-2/buy-ins", amount="1000")
    before = Rating.objects.count()
    for _ in range(80):
        time_machine.shift(timedelta(minutes=1))
        live.step()
    time_machine.shift(timedelta(days=2))
    for _ in range(3):
        live.step()

    assert Rating.objects.count() > before
    assert not any(table.is_retired for table in live.tables)
    assert not Entry.objects.filter(occurred_at__gt=timezone.now()).exists()
    assert findings(level="fault") == []
    assert not [each for each in findings() if each["code"] == "over_short"]
