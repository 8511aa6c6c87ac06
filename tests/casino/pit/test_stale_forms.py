"""No form overwrites a change that its user did not see, or adds over an existing record."""

import pytest

from casino.core.house import house
from casino.core.models import Calendar
from casino.staff import accounts
from casino.staff.models import User
from ledger.models import Entry
from tables.models import Patron, Table
from tables.patrons.mentions import with_cards
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import PASSWORD
from tests.support.cast import Staff, run

RULES, SETTINGS = "/floor/tables/BAC-1/rules", "/admin/core/house/1/change/"


@pytest.fixture
def pit(boss):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    return Reader(boss)


@pytest.fixture
def details(boss):
    boss.post("/patrons", patron="P1", name="Mei Chan", credit_limit="5000")
    return f"/patrons/{Patron.objects.get().pk}/details"


def mei():
    return Patron.objects.values_list("name", "credit_limit_minor").get()


def last_memo():
    return with_cards(Entry.objects.latest("pk").memo)


def test_a_card_in_use_is_not_added_again(pit, details):
    page = pit.send(pit.open("/patrons/new"), card="p1", name="Someone Else", credit_limit_minor="90,000")
    assert page.alerts[-1] == "That card is in use, by Mei Chan."
    assert page.link("Mei Chan") == details.removesuffix("/details")
    assert (mei(), page.values["name"]) == (("Mei Chan", 5000_00), ["Someone Else"])


def test_a_limit_that_was_cut_does_not_come_back(pit, boss, details):
    form = pit.open(details)
    boss.post("/patrons", patron="P1", credit_limit="0")

    again = pit.send(form, name="Mei Wong")

    assert "nothing was saved. Credit limit: from 5,000.00 to 0.00." in again.alerts[0]
    assert (mei(), again.values["name"]) == (("Mei Chan", 0), ["Mei Wong"])
    pit.send(again)
    assert mei() == ("Mei Wong", 0)
    assert last_memo() == "P1: name changed."


def test_a_field_that_both_changed_is_replaced_only_once_its_new_value_has_been_seen(pit, boss, details):
    form = pit.open(details)
    boss.post("/patrons", patron="P1", credit_limit="0")
    again = pit.send(form, credit_limit_minor="6000")
    assert again.alerts[-1].startswith("This is now 0.00.")

    boss.post("/patrons", patron="P1", credit_limit="100")
    again = pit.send(again)
    assert (again.alerts[-1][:19], mei()[1]) == ("This is now 100.00.", 100_00)
    pit.send(again)
    assert mei()[1] == 6000_00


def test_the_limit_is_set_only_if_it_is_changed_or_set_again(pit, details):
    set_by = Patron.objects.get().limit_set_by
    pit.do(details, name="", credit_limit_minor="5000")
    assert (mei(), Patron.objects.get().limit_set_by) == (("", 5000_00), set_by)
    pit.do(details, set_again="on")
    assert Patron.objects.get().limit_set_by > set_by


def test_a_cleared_limit_is_asked_for(pit, details):
    assert pit.send(pit.open(details), credit_limit_minor="").alerts[-1] == "Enter a limit, or 0 for no credit."


def test_a_form_whose_record_of_what_it_showed_cannot_be_read_is_shown_again(pit, boss, details, settings):
    form = pit.open(details)
    boss.post("/patrons", patron="P1", credit_limit="0")
    assert "This is now 0.00." in pit.send(form, seen="signed with another key").text
    assert mei()[1] == 0


@pytest.mark.slow
def test_rules_that_changed_meanwhile_are_kept(pit, game):
    pit.do(RULES, **{"tie-pays-win": "9"})
    form = pit.open(RULES)
    pit.do(RULES, side_bets=["lucky_6"], **{"tie-pays-win": "8"})

    again = pit.send(form, max_bet_minor="8,000")

    side_bet = "Side bets: from nothing to Lucky 6. Lucky 6 maximum: from nothing to 200.00."
    assert f"{side_bet} Tie pays, to 1: from 9 to 8." in again.alerts[0]
    assert "Version 4 of the rules" in pit.send(again).text
    terms = Table.objects.get().rules.table_rules
    assert (terms.wagers["tie"].pay_table, terms.side_bets, terms.max_bet_minor) == ({"win": 8}, ("lucky_6",), 8000_00)


def test_a_dealer_who_took_the_table_meanwhile_is_not_relieved_unseen(pit, game, dealer):
    form, relief = pit.open("/floor/tables/BAC-1/dealer"), Staff("relief", "dealer")
    pit.do("/floor/tables/BAC-1/dealer", dealer=relief.user.pk)
    assert "Dealer: from dealer to relief (at BAC-1)." in pit.send(form).alerts[0]
    assert Table.objects.get().dealer == relief.user


def test_a_disabled_account_is_not_enabled_by_an_older_form(pit, dealer):
    form = pit.open(f"/admin/staff/user/{dealer.user.pk}/change/")
    run("change_staff", "dealer", "--disable")

    again = pit.send(form, role="cage", new_password=PASSWORD)

    assert "Active: from yes to no." in again.text
    assert pit.send(again).url == "/admin/staff/user/"
    user = User.objects.get(pk=dealer.user.pk)
    assert (user.role, user.is_active, user.check_password(PASSWORD)) == ("cage", False, True)


def test_changing_an_account_that_was_read_earlier_keeps_what_changed_since(dealer):
    run("change_staff", "dealer", "--disable")
    accounts.change_staff(user=dealer.user, role=None, active=None, is_admin=True)
    assert not User.objects.get().is_active


def test_a_recipient_is_not_dropped_by_an_older_form(pit):
    form = pit.open(SETTINGS)
    run("house", "--mail-to", "audit@example.com", "--gl-account", "game_win=4100")

    again = pit.send(form, over_short_tolerance_minor="25")

    assert "Mail reports to: from nothing to audit@example.com." in again.text
    assert house().over_short_tolerance_minor == 0
    pit.send(again)
    assert (house().report_recipients, house().gl_accounts) == (["audit@example.com"], {"game_win": "4100"})
    assert house().over_short_tolerance_minor == 25_00


def test_a_second_press_of_save_is_no_conflict(pit):
    form = pit.open(SETTINGS)
    assert [pit.send(form, name="Test House").url for _press in range(2)] == ["/admin/core/house/"] * 2
    assert Entry.objects.filter(kind="settings_changed").count() == 1


def test_a_calendar_does_not_replace_one_that_was_added_meanwhile(clock, pit):
    form = pit.open("/admin/core/calendar/add/")
    run("house", "--time-zone", "Asia/Manila", "--from", "2026-03-25")

    again = pit.send(form, first_day="2026-03-20", time_zone="Asia/Macau", starts="a 7:00")

    assert "to Calendar from 2026-03-25 (Asia/Manila;" in again.text
    assert Calendar.objects.count() == 2
    assert "Calendar from 2026-03-20” was added" in pit.send(again).text
