"""Planted faults that reach stored alerts. They are large, so that runs are short."""

import re
from decimal import Decimal

import pytest
from django.core.management.base import CommandError
from django.db import transaction

from casino.simulation.faults import Fault
from casino.simulation.floor import SimulatedFloor
from casino.simulation.memory_floor import MemoryFloor
from reports import alerts
from reports.alerts.detectors import evidence_of
from reports.models import Alert, BookDay, StoredReport
from tables.baccarat import SIDE_BETS, CardTally, odds_of, parse_cards
from tables.models import Bet, Discard, Hand
from tests.support.cast import findings, hold, run

pytestmark = pytest.mark.usefixtures("db", "clock")


@pytest.fixture(autouse=True)
def _no_files(monkeypatch):
    """Writing each night's PDF and workbook would take longer than everything that is tested here."""
    monkeypatch.setattr("reports.nightly.jobs.publish_reports", lambda: None)


def simulate(*faults, tables=1, days=1, hands=100, seed=1):
    floor = ("--tables", str(tables), "--days", str(days), "--hands-a-day", str(hands), "--seed", str(seed))
    return culprits(run("simulate", *floor, *(f"--fault={fault}" for fault in faults)))


def culprits(said):
    """The dealer, table or patron that each fault was planted on, as the simulator tells it."""
    return dict(re.findall(r"Planted (\S+): (\w+ [\w-]+)", said))


@pytest.fixture
def short_boxes(monkeypatch):
    """Shortages take days to show, so those days are played in memory, and only their evidence is stored."""
    monkeypatch.setattr("casino.simulation.memory_floor.HANDS_A_DAY", 100)

    def alerts_from(short_minor, *, tables, days):
        """`short_minor(table, shift, dealer)` says how much is taken from each box."""
        floor, in_memory = SimulatedFloor(tables=tables, days=days, seed=1), MemoryFloor(seed=1, tables=tables)
        for day in floor.days:
            for simulated, played in zip(floor.tables, in_memory.play(day.day), strict=True):
                table, boxes = simulated.table, []
                for shift, box in enumerate(played.boxes):
                    dealer = simulated.dealer_for(day, shift)
                    net_minor = box.over_short_minor - short_minor(table.code, shift, dealer.username)
                    boxes.append(box._replace(over_short_minor=net_minor, hands_by_dealer={f"dealer {dealer.pk}": 1}))
                counts = played._replace(table=f"table {table.pk}", boxes=boxes, shoes=(), earlier_shoes=(), ious=())
                BookDay.objects.create(book_id=table.pk, day=day.day, evidence=evidence_of(counts, []))
            alerts.raise_alerts(day.day)
        return stored_alerts()

    return alerts_from


def stored_alerts():
    raised = [alert.body for alert in Alert.objects.order_by("pk")]
    for alert in raised:
        assert 0 < alert["chance"] <= alert["chance_in_a_month"] <= 0.2
    return raised


def nightly():
    """The alerts, having checked that each is in its day's report."""
    run("nightly")
    for alert in Alert.objects.all():
        report = StoredReport.objects.filter(day=alert.day).latest("revision")
        assert alert.body["message"] in [each["message"] for each in report.body["alerts"]]
        assert "Patron SIM" not in report.text + alert.text + alert.entry.memo
    return stored_alerts()


def accused(raised):
    return {(alert["kind"], f"{alert['about']} {alert['name']}") for alert in raised}


@pytest.mark.slow
def test_an_honest_floor_raises_nothing():
    simulate(days=2)
    assert nightly() == []
    assert StoredReport.objects.count() >= 2


def test_honest_boxes_raise_nothing(short_boxes):
    assert short_boxes(lambda *_: 0, tables=2, days=5) == []


def test_an_overpaying_dealer_is_named_and_the_tables_they_passed_through_are_not(short_boxes):
    (alert,) = short_boxes(lambda table, shift, dealer: 200_00 * (dealer == "sim-dealer-1b"), tables=3, days=6)

    assert accused([alert]) == {("running_short", "dealer sim-dealer-1b")}
    evidence = dict(alert["evidence"])
    short, exact, over = map(int, evidence["Boxes short, exact and over"].split(", "))
    assert (exact, over) == (0, 0)
    assert Decimal(evidence["Net over/short"].replace(",", "")) == pytest.approx(-200 * short, abs=100)
    assert alert["search"]["dealer"] == alert["name"]


def test_a_skimmed_drop_names_the_table(short_boxes):
    raised = short_boxes(lambda table, shift, dealer: 150_00 * ((table, shift) == ("SIM-1", 0)), tables=2, days=16)
    # With two tables, a dealer has the skimmed box every other day and may be named as well.
    raised = [alert for alert in raised if alert["about"] == "table"]

    assert accused(raised) == {("running_short", "table SIM-1")}
    assert raised[0]["search"]["table"] == raised[0]["table"] == "SIM-1"
    assert dict(raised[1]["evidence"])["Also raised, on earlier evidence"] == raised[0]["day"] < raised[1]["from"]
    assert dict(raised[0]["evidence"])["Net over/short"].startswith("-")


@pytest.mark.slow
def test_forgiven_commission_names_the_dealer():
    planted = simulate("forgiven-commission=60", hands=800)
    raised = nightly()

    assert accused(raised) == {("uncollected_commission", planted["forgiven-commission"])}
    assert re.fullmatch(r"\d+ of \d+ \([3-9]\d\.\d%\)", dict(raised[0]["evidence"])["IOUs left short"])


@pytest.mark.slow
def test_a_patron_who_knows_the_first_card_is_named_once_with_the_hands():
    planted = simulate("first-card=40", hands=300)
    (alert,) = nightly()

    assert accused([alert]) == {("first_card", planted["first-card"])}
    assert "on 40 of 40 hands" in alert["message"]
    bets = Bet.objects.filter(position__patron__card=alert["name"])
    assert {hand["id"] for hand in alert["hands"]} == set(bets.values_list("hand", flat=True))
    for listed in alert["hands"]:
        first_card = Hand.objects.get(pk=listed["id"]).player_cards.split()[0]
        side = bets.get(hand=listed["id"]).wager.title()
        assert listed["note"] == f"Bet on {side}; the first card was {first_card}."

    assert alerts.raise_alerts(Alert.objects.get().day) == []
    run("nightly", "--redo", alert["day"])
    assert nightly() == [alert]
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_dragon_counter_is_named_with_each_bets_exact_expectation():
    floor = SimulatedFloor(tables=2, days=1, seed=1, hands_a_day=2000, faults={Fault.DRAGON_COUNTER: 24})
    del floor.tables[0]  # Only the second table offers Dragon 7.
    floor.play()
    planted = culprits(*floor.faults.summary())
    (alert,) = nightly()

    assert accused([alert]) == {("side_bets", planted["dragon-counter"])}
    assert alert["search"]["wager"] == "dragon_7"
    assert dict(alert["evidence"])["The same bets off a fresh shoe"].endswith("(-7.61%)")
    best = alert["hands"][0]
    shoe = Hand.objects.get(pk=best["id"]).shoe
    before = Hand.objects.filter(shoe=shoe, void=None, number__lt=best["number"])
    shown = [f"{hand.player_cards} {hand.banker_cards}" for hand in before]
    shown += Discard.objects.filter(shoe=shoe, pk__lt=best["id"]).values_list("cards", flat=True)
    exact = -odds_of(CardTally(8, parse_cards(" ".join(shown))).remaining()).edge(SIDE_BETS["dragon_7"]).per_bet
    assert best["note"] == f"50.00 on Dragon 7: {float(exact):+.2%}, against -7.61% fresh."


@pytest.mark.slow
def test_unshuffled_cards_that_nobody_was_watching_are_raised_that_night():
    simulate("unshuffled-cards", hands=200)
    (alert,) = nightly()

    assert accused([alert]) == {("card_run", "shoe SIM-1 shoe 1")}
    assert "in the order of a new deck" in alert["message"]
    assert Hand.objects.filter(pk__in=[hand["id"] for hand in alert["hands"]], shoe__number=1).count() >= 9


@pytest.mark.slow
def test_a_mispay_or_a_skim_changes_the_culprits_counts_and_not_the_record():
    def day(*faults):
        with transaction.atomic():
            planted = simulate(*faults)
            recorded = list(Bet.objects.order_by("pk").values_list("wager", "stake_minor", "net_minor"))
            reports, faults_found = {by: hold("--by", by) for by in ("table", "dealer")}, findings(level="fault")
            transaction.set_rollback(True)
        assert faults_found == []
        rows = {f"{by} {row['key']}": row for by, report in reports.items() for row in report["rows"]}
        return planted, recorded, reports["table"]["totals"], rows

    _, honest_bets, honest, honest_rows = day()
    for fault, taken in {"overpaying-dealer": 200, "skimmed-drop": 150}.items():
        planted, bets, totals, rows = day(fault)
        assert bets == honest_bets != []
        assert totals["actual_win"] == honest["actual_win"]
        for figure in ("over_short", "counted_win"):
            assert Decimal(totals[figure]) == Decimal(honest[figure]) - taken
        culprit = planted[fault]
        assert Decimal(rows[culprit]["over_short"]) == Decimal(honest_rows[culprit]["over_short"]) - taken


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("marked-cards", "is not a fault"),
        ("first-card=0", "from 1 to 500 hands"),
        ("skimmed-drop=1.5", "whole number"),
        ("dragon-counter", "two tables or more"),
    ],
)
def test_a_fault_that_cannot_be_planted_is_refused(fault, why):
    with pytest.raises(CommandError, match=why):
        simulate(fault)
    assert not Hand.objects.exists()
