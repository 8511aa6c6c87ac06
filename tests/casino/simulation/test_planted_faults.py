"""Faults from `simulate --fault`, through the database and the nightly job. They are large, so that runs are short."""

import re
from decimal import Decimal

import pytest
from django.core.management.base import CommandError
from django.db import transaction

from reports import alerts
from reports.models import Alert, StoredReport
from tables.baccarat import SIDE_BETS, CardTally, odds_of, parse_cards
from tables.models import Bet, Discard, Hand
from tests.support.cast import findings, hold, run

pytestmark = pytest.mark.usefixtures("db", "clock")


@pytest.fixture(autouse=True)
def _no_files(monkeypatch):
    """Writing each night's PDF and workbook would take longer than everything that is tested here."""
    monkeypatch.setattr("reports.nightly.jobs.publish_reports", lambda: None)


def simulate(*faults, tables=1, days=1, hands=100, seed=1):
    """On whom each fault fell, as the simulator tells it."""
    floor = ("--tables", str(tables), "--days", str(days), "--hands-a-day", str(hands), "--seed", str(seed))
    said = run("simulate", *floor, *(f"--fault={fault}" for fault in faults))
    return dict(re.findall(r"Planted (\S+): (\w+ [\w-]+)", said))


def nightly():
    """The alerts, having checked that each is in its day's report."""
    run("nightly")
    raised = list(Alert.objects.order_by("pk"))
    for alert in raised:
        assert alert.body["message"] in StoredReport.objects.filter(day=alert.day).latest("revision").text
        assert 0 < alert.body["chance"] <= alert.body["chance_in_a_month"] <= 0.2
    return [alert.body for alert in raised]


def accused(raised):
    return {(alert["kind"], f"{alert['about']} {alert['name']}") for alert in raised}


def test_an_honest_floor_raises_nothing():
    simulate(tables=2, days=5)
    assert nightly() == []
    assert StoredReport.objects.count() >= 5


def test_an_overpaying_dealer_is_named_and_the_tables_they_passed_through_are_not():
    planted = simulate("overpaying-dealer", tables=3, days=6)
    (alert,) = nightly()

    assert accused([alert]) == {("running_short", planted["overpaying-dealer"])}
    evidence = dict(alert["evidence"])
    short, exact, over = map(int, evidence["Boxes short, exact and over"].split(", "))
    assert (exact, over) == (0, 0)
    assert Decimal(evidence["Net over/short"].replace(",", "")) == pytest.approx(-200 * short, abs=100)
    assert alert["search"]["dealer"] == alert["name"]


def test_a_skimmed_drop_names_the_table():
    planted = simulate("skimmed-drop", tables=2, days=13)
    # With two tables, a dealer has the skimmed box every other day and may be named as well.
    raised = [alert for alert in nightly() if alert["about"] == "table"]

    assert accused(raised) == {("running_short", planted["skimmed-drop"])}
    assert raised[0]["search"]["table"] == raised[0]["table"] == "SIM-1"
    assert dict(raised[1]["evidence"])["Also raised, on earlier evidence"] == raised[0]["day"] < raised[1]["from"]
    assert dict(raised[0]["evidence"])["Net over/short"].startswith("-")


def test_forgiven_commission_names_the_dealer():
    planted = simulate("forgiven-commission=60", days=3, hands=400)
    raised = nightly()

    assert accused(raised) == {("uncollected_commission", planted["forgiven-commission"])}
    assert re.fullmatch(r"\d+ of \d+ \([3-9]\d\.\d%\)", dict(raised[0]["evidence"])["IOUs left short"])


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


def test_a_dragon_counter_is_named_with_each_bets_exact_expectation():
    planted = simulate("dragon-counter=24", tables=2, hands=2000)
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


def test_unshuffled_cards_that_nobody_was_watching_are_raised_that_night():
    simulate("unshuffled-cards", hands=200)
    (alert,) = nightly()

    assert accused([alert]) == {("card_run", "shoe SIM-1 shoe 1")}
    assert "in the order of a new deck" in alert["message"]
    assert Hand.objects.filter(pk__in=[hand["id"] for hand in alert["hands"]], shoe__number=1).count() >= 9


def test_a_mispay_changes_the_tray_and_not_the_record():
    def day(*faults):
        with transaction.atomic():
            simulate(*faults)
            recorded = list(Bet.objects.order_by("pk").values_list("wager", "stake_minor", "net_minor"))
            totals, faults_found = hold()["totals"], findings(level="fault")
            transaction.set_rollback(True)
        assert faults_found == []
        return recorded, totals

    honest_bets, honest = day()
    bets, mispaid = day("overpaying-dealer=200")
    assert bets == honest_bets != []
    assert mispaid["actual_win"] == honest["actual_win"]
    for figure in ("over_short", "counted_win"):
        assert Decimal(mispaid[figure]) == Decimal(honest[figure]) - 200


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
