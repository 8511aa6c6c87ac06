"""What was typed survives a sign-in that lapses."""

import pytest

from casino.staff import accounts
from tables.models import TrayCount
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import PASSWORD
from tests.support.cast import Staff

COUNT = "/floor/tables/BAC-1/count"


@pytest.fixture
def counted(clock, boss, game):
    """A browser, and its count that waits for Confirm after the sign-in has lapsed."""
    accounts.set_password(user=boss.user, password=PASSWORD)
    pit = Reader(enforce_csrf_checks=True)
    form = pit.send(pit.open(COUNT), username="boss", password=PASSWORD)
    page = pit.send(form, chips_10000="301", tracking="bets")
    clock("14 22:00")
    return pit, page


@pytest.mark.slow
def test_a_count_is_shown_again_after_signing_in(counted, game):
    pit, page = counted
    again = pit.send(pit.confirm(page), username="boss", password=PASSWORD)
    assert "Nothing has been done yet." in again.text
    assert (again.values["chips_10000"], TrayCount.objects.count()) == (["301"], 1)
    pit.confirm(again)
    assert game.tray() == "30100.00"
    assert pit.open(COUNT).values["chips_10000"] == [""]


@pytest.mark.slow
def test_a_count_survives_signing_in_from_another_tab(counted, game):
    pit, page = counted
    pit.send(pit.open("/floor"), username="boss", password=PASSWORD)
    pit.confirm(pit.follow(pit.confirm(page), "Open it again, with what you typed"))
    assert game.tray() == "30100.00"


def test_a_count_is_not_handed_to_someone_else(counted):
    pit, page = counted
    accounts.set_password(user=Staff("relief", "pit_boss").user, password=PASSWORD)
    assert pit.send(pit.confirm(page), username="relief", password=PASSWORD).values["chips_10000"] == [""]
