"""A simulated premium table."""

from decimal import Decimal

import pytest

from casino.simulation.demo import LiveFloor
from casino.simulation.floor import SimulatedFloor
from tables.models import Bet, TripSettlement
from tests.support.cast import findings, hold

pytestmark = pytest.mark.usefixtures("db", "clock")


def test_a_guest_rolls_what_the_table_takes_and_plays_on_when_the_floor_goes_live(monkeypatch):
    monkeypatch.setattr("casino.simulation.premium._CHANCE_OF_A_COUPON", 0.2)
    floor = SimulatedFloor(tables=0, premium=1, days=2, seed=1, hands_a_day=100)

    floor.play()

    totals = hold("--from", str(floor.first_day), "--to", str(floor.last_day))["totals"]
    assert Decimal(totals["rolling_turnover"]) * 100 == TripSettlement.objects.get().turnover_minor > 0
    assert Decimal(totals["promotions_paid"]) > 0
    assert [each for each in findings() if each["level"] == "fault" or "rolling" in each["code"]] == []

    rolling = Bet.objects.filter(chip_set="rolling")
    before, live = rolling.count(), LiveFloor(floor)
    for _ in range(5):
        live.step()
    assert rolling.count() > before
    assert findings(level="fault") == []
