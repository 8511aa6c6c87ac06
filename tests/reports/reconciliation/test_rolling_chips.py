"""With no trip open, every rolling chip should be in the cage or a tray."""

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import PLAYER_WINS, RatedTable, findings, rolling

pytestmark = pytest.mark.usefixtures("clock")


def unaccounted(*arguments):
    return [each["message"] for each in findings(*arguments) if each["code"] == "rolling_chips_unaccounted"]


@pytest.fixture
def trip(clock, boss, cage):
    """The path of a trip on which 5,000.00 has been rolled."""
    cage.post("/patrons", patron="VIP")
    path = f"/trips/{boss.post('/trips', patron='VIP', rolling_commission='1.1%')['id']}"
    cage.post(f"{path}/roll", amount="5000")
    return path


@pytest.mark.slow
def test_chips_that_a_patron_keeps_are_found_once_no_trip_is_open(trip, game, boss, cage, clock):
    game.sit(1, "VIP")
    lost = game.deal(PLAYER_WINS, rolling(1, "banker", "3000"))
    cage.post(f"{trip}/return", amount="1500")
    assert unaccounted() == []

    clock("15 20:00")
    cage.post(f"{trip}/settle")

    (message,) = unaccounted()
    assert message.startswith("No trip is open, but 500.00 in rolling chips is in neither the cage nor a tray.")
    assert [unaccounted("--day", f"2026-03-{day}") for day in (14, 15, 16)] == [[], [message], []]
    clock("16 07:00")
    assert message in [each["message"] for each in run_due_work()[-1].body["findings"]]
    assert not boss.get("/reports/nightly/2026-03-15")["out_of_date"]

    boss.post(f"/hands/{lost['id']}/correct", bets=[rolling(1, "banker", "3500")], reason="Misread the stack")
    assert unaccounted() == []


def test_chips_that_the_cage_never_let_out_are_found_and_a_credit_changes_nothing(game, boss, cage, dealer):
    game.sit(1)
    game.deal(PLAYER_WINS, rolling(1, "banker", "300"))
    slip = boss.post("/tables/BAC-1/credits", rolling_chips={"100": 3})["id"]
    cage.post(f"/slips/{slip}/issue")
    dealer.post(f"/slips/{slip}/receive")

    (message,) = unaccounted()

    assert "the tables have taken 300.00 more in rolling chips than the cage let out" in message


@pytest.mark.parametrize(("in_the_tray", "how_many"), [("5000", 0), ("4000", 1)])
def test_a_rated_tray_is_given_until_its_count(trip, boss, dealer, cage, in_the_tray, how_many):
    table = RatedTable("BAC-9", boss, dealer, cage)
    cage.post(f"{trip}/settle")
    assert unaccounted() == []

    table.close("30000", rolling=in_the_tray)

    assert len(unaccounted()) == how_many
