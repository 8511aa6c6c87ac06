from datetime import timedelta
from decimal import Decimal
from unittest.mock import Mock

import pytest
from django.core.management.base import CommandError
from django.db import connection, transaction
from django.db.models import F, Max, Min
from django.utils import timezone

from casino.core import house
from casino.core.db import guards
from casino.core.errors import WrongState
from casino.core.models import GamingDay
from casino.simulation import plans
from casino.simulation.demo import LiveFloor
from casino.simulation.floor import SimulatedFloor
from casino.simulation.plans import ChanceOf
from ledger.models import Entry
from tables import dealers
from tables.baccarat import SIDE_BETS
from tables.kinds import EntryKind
from tables.models import (
    Bet,
    BoxCount,
    CommissionPayment,
    Discard,
    Hand,
    HandVoid,
    Marker,
    Position,
    Slip,
    Table,
)
from tables.rules import CutCardFirst
from tables.transaction import table_transaction
from tests.support.cast import BANKER_WINS, as_chips, findings, hand, hold, run
from tests.support.tampering import drop_guards

pytestmark = pytest.mark.usefixtures("db", "clock")


def simulate(tables=1, days=1, seed=1):
    return run("simulate", "--tables", str(tables), "--days", str(days), "--seed", str(seed))


@pytest.fixture
def slow_dealers(monkeypatch):
    """A table deals about a hundred hands a day, and still closes at night if its plan says so."""
    monkeypatch.setattr("casino.simulation.dealing.Dealing._pace", lambda *_: timedelta(minutes=14))


@pytest.fixture
def eventful_days(monkeypatch, slow_dealers):
    """Rare events are made common, so that a few hands bring all of them."""
    chances = {"EACH_MISHAP": 0.01, "DISPUTED_HAND": 0.02, "MISKEYED_BUY_IN": 0.1, "SPOILT_SLIP": 0.5}
    for name, chance in chances.items():
        monkeypatch.setattr(ChanceOf, name, chance)
    monkeypatch.setattr("casino.simulation.floor._TRAY_IN_MAXIMUM_BETS", 5)
    monkeypatch.setattr("casino.simulation.floor._CHANCE_OF_RECOVERY", 1)
    monkeypatch.setattr("casino.simulation.seating._HOLD_EVERY", 10)
    monkeypatch.setattr("casino.simulation.faults.SHARE_OF_IOUS_UNPAID", 0.1)


def reseed_the_house(settings, **seeds):
    drop_guards()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM core_calendar")
        cursor.execute("DELETE FROM core_house")
    for name, value in seeds.items():
        setattr(settings, name, value)
    house.seed()
    guards.install()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_figures_and_another_seed_others(slow_dealers):
    def figures(seed):
        with transaction.atomic():
            simulate(seed=seed)
            report = hold("--by", "patron")
            transaction.set_rollback(True)
        return report["totals"], report["rows"]

    first = figures(7)
    assert figures(7) == first
    assert figures(8)[0]["handle"] != first[0]["handle"]


@pytest.mark.slow
def test_a_modest_run_ends_yesterday_reconciles_and_uses_everything_that_a_floor_does(eventful_days):
    assert "from 2026-03-11 to 2026-03-13" in simulate(tables=4, days=3)

    played = Entry.objects.filter(kind=EntryKind.HAND).aggregate(first=Min("gaming_day"), last=Max("gaming_day"))
    assert [str(day) for day in played.values()] == ["2026-03-11", "2026-03-13"]
    report = hold()
    assert report["simulated"]
    assert not report["provisional"]
    assert findings(level="fault") == []
    # Only mispays of 25 may be left over: any other difference is a slip in the simulator's own sums.
    days = hold("--from", "2026-03-11", "--to", "2026-03-13", "--by", "day")["rows"]
    assert [Decimal(day["over_short"]) % 25 for day in days] == [0, 0, 0]

    uses = {
        "fills": Slip.objects.filter(kind="fill", status="received"),
        "credits": Slip.objects.filter(kind="credit", status="received"),
        "voided slips": Slip.objects.filter(status="voided"),
        "markers": Marker.objects.exclude(position=None),
        "marker payments": Entry.objects.filter(kind=EntryKind.MARKER_REPAID),
        "recounts": BoxCount.objects.filter(attempt=2),
        "voids": HandVoid.objects.filter(chips="put_right"),
        "voids on a later day": HandVoid.objects.filter(chips="pending"),
        "corrections": Hand.objects.filter(revision=1),
        "late hands": Hand.objects.filter(late=True),
        "misdeals": Discard.objects.filter(cause="misdeal").exclude(entry__memo=""),
        "shortfalls": CommissionPayment.objects.filter(paid_minor__lt=F("owed_minor")).exclude(occasion="early"),
        "write-offs": Entry.objects.filter(kind=EntryKind.WRITTEN_OFF),
        "corrected counts": Entry.objects.filter(kind=EntryKind.COUNT_VOIDED),
        "corrected buy-ins": Entry.objects.filter(kind=EntryKind.BUY_IN).exclude(corrects=None),
        "recoveries": Entry.objects.filter(kind=EntryKind.DEBT_SETTLED, transfers__credit__kind__endswith="write_offs"),
        "held entries booked": Entry.objects.filter(kind=EntryKind.HELD_BOOKED),
        "held entries dismissed": Entry.objects.filter(kind=EntryKind.HELD_DISMISSED),
        "seat changes": Position.objects.exclude(origin=None),
        "side bets": Bet.objects.exclude(wager__in=["banker", "player", "tie"]),
        "shoe passes": Entry.objects.filter(kind=EntryKind.SHOE_PASSED),
        "bets outside the limits": Bet.objects.filter(outside_limits=True),
    }
    assert [name for name, records in uses.items() if not records.exists()] == []


def test_it_refuses_a_database_that_holds_real_play(game):
    before = Entry.objects.count()
    with pytest.raises(CommandError, match="holds real play"):
        simulate()
    assert Entry.objects.count() == before


@pytest.mark.parametrize(("tables", "days"), [(0, 1), (1, 0), (1001, 1)])
def test_it_refuses_a_floor_of_no_size_or_too_much(tables, days):
    with pytest.raises(CommandError, match="Simulate 1 to 1000 tables"):
        simulate(tables, days)


@pytest.mark.slow
@pytest.mark.parametrize(("today", "hours"), [("2026-03-08", 23), ("2026-11-01", 25)])
def test_it_plays_in_yen_through_a_clock_change(settings, clock, today, hours):
    clock(f"{today} 20:00")
    reseed_the_house(settings, PITBOOK_CURRENCY="JPY", PITBOOK_TIME_ZONE="America/New_York")
    simulate()

    report = hold()
    day = GamingDay.objects.get(day=report["from"])
    assert day.ends_at - day.starts_at == timedelta(hours=hours)
    assert report["totals"]["hands"] == Hand.objects.filter(void=None).count() > 700
    assert report["currency"] == "JPY"
    assert report["totals"]["handle"].isdecimal()
    assert not report["provisional"]
    assert findings(level="fault") == []


class TestLivePlay:
    @pytest.fixture
    def live(self, monkeypatch):
        """SIM-1 in play, and SIM-2 free. Its past is left out, for speed."""
        monkeypatch.setattr("casino.simulation.demo.CHANCE_OF_A_FILL", 0)
        return LiveFloor(SimulatedFloor(tables=1, days=1, seed=1))

    @pytest.fixture
    def play(self, live, time_machine):
        def play(steps=5):
            """How many hands the next steps add."""
            before = Hand.objects.count()
            for _ in range(steps):
                time_machine.shift(timedelta(seconds=10))
                live.step()
            return Hand.objects.count() - before

        yield play
        assert findings(level="fault") == []

    @pytest.mark.slow
    def test_it_plays_up_to_the_present_and_leaves_a_table_to_the_visitor(self, live, play, dealer):
        assert Hand.objects.count() > 20
        assert play(100) > 90
        assert not Entry.objects.filter(occurred_at__gt=timezone.now()).exists()
        dealer.post(f"/tables/{live.free_table}/shoe/start")
        assert dealer.post(f"/tables/{live.free_table}/hands", **hand(BANKER_WINS))["number"] == 1

    def test_a_fill_waits_for_the_cage_and_is_then_received(self, play, cage):
        (slip,) = Slip.objects.filter(status="requested")
        cage.post(f"/slips/{slip.pk}/issue")
        play(1)
        slip.refresh_from_db()
        assert slip.status == "received"

    @pytest.mark.slow
    def test_it_goes_on_whatever_a_pit_boss_does_at_its_table(self, play, boss):
        path = "/tables/SIM-1"

        def clear_the_seats():
            for seat in boss.get(path)["seats"]:
                boss.post(f"{path}/seats/{seat['seat']}/leave", position=seat["position"])

        boss.post(f"/hands/{Hand.objects.filter(void=None).latest('pk').pk}/void", reason="Out of turn.")
        assert play()
        clear_the_seats()
        boss.post(f"{path}/seats/1/sit", buy_in="1000.01")
        boss.post(f"{path}/hands", **hand(BANKER_WINS, (1, "banker", "33.33")))
        assert play()
        boss.post(f"{path}/shoe/end")
        boss.post(f"{path}/shoe/start")
        assert play()

        boss.post(f"{path}/shoe/end")
        clear_the_seats()
        chips = as_chips(boss.get(path)["tray"])
        boss.post(f"{path}/close", chips=chips)
        assert play() == 0
        boss.post(f"{path}/open", chips=chips)
        assert play()

    def test_it_waits_while_a_person_holds_the_table(self, play, dealer):
        dealers.assign_dealer(code="SIM-1", dealer=dealer.user, actor=dealer.user)
        assert play() == 0
        with table_transaction("SIM-1", dealer.user) as tx:
            dealers.release_dealer(tx)
        assert play()

    def test_a_new_day_changes_the_dealer_and_counts_the_box(self, play, clock):
        before = Table.objects.get(code="SIM-1")
        clock("15 06:00")
        assert play()
        after = Table.objects.get(code="SIM-1")
        assert after.dealer != before.dealer
        assert str(after.box.day) == "2026-03-15"
        assert BoxCount.objects.filter(box=before.box).exists()

    def test_a_refusal_costs_a_shoe_and_endless_refusals_retire_the_table(self, live, play, monkeypatch):
        def refused(steps):
            with monkeypatch.context() as patch:
                patch.setattr("casino.simulation.dealing.Dealing.step", Mock(side_effect=WrongState("no", "No.")))
                play(steps)

        shoe = Table.objects.get(code="SIM-1").shoe
        refused(1)
        assert play()
        assert Table.objects.get(code="SIM-1").shoe != shoe
        refused(5)
        assert live.tables[0].is_retired
        assert play() == 0


@pytest.mark.slow
def test_patrons_play_every_side_bet_that_a_table_offers(slow_dealers, monkeypatch):
    def with_every_side_bet(index, unit):
        plan = plans_plan_for(index, unit)
        rules = plan.table_rules.amended(side_bets=tuple(SIDE_BETS), cut_card_first=CutCardFirst.LAST_HAND)
        return plan._replace(table_rules=rules)

    plans_plan_for = plans.plan_for
    monkeypatch.setattr(plans, "plan_for", with_every_side_bet)
    monkeypatch.setattr(
        "casino.simulation.patrons.Visitor.choose_side_bet", lambda _, dice, *__: dice.pick(list(SIDE_BETS))
    )
    simulate()

    assert set(SIDE_BETS) <= set(Bet.objects.values_list("wager", flat=True))
    assert findings(level="fault") == []
