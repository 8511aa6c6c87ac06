"""Outside USD, the cash list has no thresholds until the casino sets them."""

from importlib import import_module

import pytest
from django.apps import apps
from playwright.sync_api import expect

from casino.core.days import Days
from casino.core.house import house
from casino.core.models import House
from casino.staff import accounts
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_entrance import FIRST
from tests.casino.pit.visitor import PASSWORD
from tests.casino.simulation.test_simulator import reseed_the_house
from tests.support.cast import run

SETTINGS = "/admin/core/house/1/change/"


def thresholds():
    return house().cash_listed_from_minor, house().cash_flagged_above_minor


def test_the_command_sets_and_clears_them(db, settings):
    reseed_the_house(settings, PITBOOK_CURRENCY="JPY")
    assert "Cash flagged above    (not set)" in run("house")
    run("house", "--cash-listed-from", "300000", "--cash-flagged-above", "1000000")
    assert thresholds() == (300_000, 1_000_000)
    run("house", "--cash-listed-from", "")
    assert thresholds() == (None, 1_000_000)


def test_the_settings_page_refuses_them_out_of_order_and_clears_them(boss):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    manager = Reader(boss)
    page = manager.send(manager.open(SETTINGS), cash_listed_from_minor="20,000", chips="50 1000")
    assert page.alerts == ["What is flagged above 10,000.00 cannot be listed only from 20,000.00."]
    manager.send(page, cash_listed_from_minor="", cash_flagged_above_minor="")
    assert (thresholds(), house().chip_denominations_minor) == ((None, None), [1000_00, 50_00])


@pytest.mark.parametrize(
    ("code", "chosen", "after"),
    [("USD", False, (3000_00, 10000_00)), ("EUR", False, (None, None)), ("EUR", True, (3000_00, 10000_00))],
)
def test_an_upgrade_clears_those_that_were_only_seeded(db, settings, code, chosen, after):
    reseed_the_house(settings, PITBOOK_CURRENCY=code)
    House.objects.update(cash_listed_from_minor=3000_00, cash_flagged_above_minor=10000_00)
    if chosen:
        run("house", "--cash-flagged-above", "10000")
    migration = import_module("casino.core.migrations.0002_release_0_2")
    migration.clear_thresholds_meant_for_dollars(apps, None)
    assert thresholds() == after


def test_first_run_refuses_them_out_of_order(db):
    reader = Reader(HTTP_HOST="localhost")
    page = reader.send(reader.open("/welcome"), **FIRST, cash_flagged_above_minor="2,000")
    assert "cannot be listed only from 3,000.00" in page.alerts[-1]


def test_first_run_asks_for_them_and_offers_the_browsers_zone(visit, settings):
    reseed_the_house(settings, PITBOOK_CURRENCY="HKD")
    first = visit(timezone_id="Asia/Hong_Kong")
    first.page.goto("/welcome")
    expect(first.page.get_by_label("Flag it above")).to_have_value("")
    first.fill({"Your name": "mei", "Password": PASSWORD, "Password again": PASSWORD, "Flag it above": "HK$120,000"})
    first.press("Start")
    first.sees("Move in")
    assert (thresholds(), Days().today().time_zone) == ((None, 120_000_00), "Asia/Hong_Kong")
