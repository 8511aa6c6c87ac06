"""Django's admin: staff and set-up, and money records to read."""

import re
from datetime import date

import pytest
from django.contrib import admin
from django.urls import reverse

from casino.core.days import Days
from casino.core.house import house
from casino.core.models import Calendar, House
from casino.staff import accounts
from casino.staff.models import User
from ledger.models import Entry
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import PASSWORD


@pytest.fixture
def manager(boss):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    return Reader(boss)


@pytest.mark.slow
def test_money_records_can_be_read_and_never_changed(scene):
    reader, records = Reader(scene.boss), set(admin.site._registry) - {User, House, Calendar}
    assert Entry in records
    for model in records:
        before = list(model.objects.order_by("pk").values())
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        row = f"{listing}{model.objects.latest('pk').pk}"
        assert reader.open(listing).status == 200
        page = reader.open(f"{row}/change/")
        assert (page.status, set(page.values)) == (200, {"csrfmiddlewaretoken"})
        assert " minor" not in page.text
        assert " object (" not in page.html + reader.open(listing).html
        assert reader.follow(page, "View on site").status == 200
        for url in (f"{row}/change/", f"{row}/delete/", f"{listing}add/"):
            assert reader.client.post(url, {"post": "yes"}).status_code == 403, url
        reader.client.post(listing, {"action": "delete_selected", "select_across": 1, "_selected_action": 1, "post": 1})
        assert list(model.objects.order_by("pk").values()) == before


def test_only_those_who_manage_staff_get_in(auditor):
    assert Reader(auditor).open("/admin/staff/user/").status == 403
    assert Reader().open("/admin/").url.startswith("/sign-in")


def test_staff_are_added_with_a_password_and_an_audit_trail(manager):
    form = manager.open("/admin/staff/user/add/")
    assert "too short" in manager.send(form, username="new dealer", role="dealer", new_password="short").text
    assert "That name is taken." in manager.send(form, username="BOSS", role="dealer").text
    manager.send(form, username="new dealer", role="dealer", new_password=PASSWORD)

    newcomer = Reader()
    assert newcomer.send(newcomer.open("/"), username="New Dealer", password=PASSWORD).url == "/deal"
    assert "Staff added boss new dealer was added as dealer." in manager.open("/ledger/entries").text


def test_the_last_manager_stays(manager, boss):
    form = manager.open(f"/admin/staff/user/{boss.user.pk}/change/")
    assert "Someone must be left to manage staff." in manager.send(form, is_admin=[]).text
    assert manager.send(form).url == "/admin/staff/user/"


def test_a_token_is_shown_once_and_can_be_revoked(manager, dealer):
    staff, chosen = manager.open("/admin/staff/user/"), {"_selected_action": dealer.user.pk}
    (token,) = [word for word in manager.send(staff, action="issue_token", **chosen).text.split() if "pit_" in word]
    assert accounts.user_for_token(token) == dealer.user
    manager.send(staff, action="revoke_tokens", **chosen)
    assert accounts.user_for_token(token) is None


def test_the_casino_is_named_and_given_a_tolerance(manager):
    manager.send(manager.open("/admin/core/house/1/change/"), name="Test House", over_short_tolerance_minor="$25")
    assert (house().name, house().over_short_tolerance_minor) == ("Test House", 2500)


@pytest.mark.slow
def test_the_reports_settings_are_changed_with_an_audit_trail(manager):
    def settings_changed():
        return list(Entry.objects.filter(kind="settings_changed").order_by("pk").values_list("memo", flat=True))

    url = "/admin/core/house/1/change/"
    typed = {
        "name": "Test House",
        "cash_listed_from_minor": "2 500",
        "cash_flagged_above_minor": "$8,000",
        "hold_variation_points": "3",
        "recipients": "gm@example.com, audit@example.com",
        "code_for_game_win": "4100",
    }
    for wrong in ({"recipients": "the manager"}, {"hold_variation_points": "101"}, {"code_for_tray": "1" * 65}):
        refused = manager.send(manager.open(url), **typed | wrong)
        assert (len(refused.alerts), refused.values["cash_listed_from_minor"]) == (1, ["2 500"])
    assert settings_changed() == []

    manager.send(manager.open(url), **typed)
    stored = house()
    assert (stored.cash_listed_from_minor, stored.cash_flagged_above_minor) == (2500_00, 8000_00)
    assert (stored.hold_variation_points, stored.gl_accounts) == (3, {"game_win": "4100"})
    assert stored.report_recipients == ["gm@example.com", "audit@example.com"]
    assert len(settings_changed()) == 5

    manager.send(manager.open(url))
    manager.send(manager.open(url), recipients="", code_for_game_win="")
    assert settings_changed()[5:] == ["Reports are mailed to nobody.", "The journal calls game_win game_win."]


def test_a_new_calendar_starts_on_a_day_to_come(clock, manager):
    form, typed = manager.open("/admin/core/calendar/add/"), {"time_zone": "asia/macau", "starts": "a 7:00, b 19:00"}
    assert "the earliest day for a change is 2026-03-16" in manager.send(form, first_day="2026-03-15", **typed).text
    assert "not a time of day" in manager.send(form, first_day="2026-03-20", **typed | {"starts": "a, b"}).text
    assert "2026-03-20 Asia/Macau a 07:00, b 19:00" in manager.send(form, first_day="2026-03-20", **typed).text
    assert [Days().named(date(2026, 3, day)).time_zone for day in (19, 20)] == ["UTC", "Asia/Macau"]
    assert manager.open(f"/admin/core/calendar/{Calendar.objects.latest('pk').pk}/change/").status == 200


def test_the_scanners_codes_are_set_on_the_settings_page(manager):
    url = "/admin/core/house/1/change/"
    refused = manager.send(manager.open(url), scanner="0113=Kh 0113=Qh")
    assert ("twice" in refused.alerts[0], house().scanner_codes) == (True, {})
    manager.send(manager.open(url), scanner="0113=Kh\r\nb1=1")
    assert house().scanner_codes == {"0113": "Kh", "B1": "A"}
    entries = Entry.objects.count()
    manager.send(manager.open(url), scanner="b1=A, 0113=kh")
    assert Entry.objects.count() == entries
    manager.send(manager.open(url), scanner="")
    assert house().scanner_codes == {}


def test_a_list_of_records_counts_only_the_next_pages_and_leads_on_to_the_oldest(manager, game, monkeypatch):
    monkeypatch.setattr(admin.site.get_model_admin(Entry), "list_per_page", 1)
    entries = Entry.objects.count()
    assert entries > 6

    def page_links(number):
        return {*map(int, re.findall(r'href="\?p=(\d+)"', manager.open("/admin/ledger/entry/", p=number).html))}

    assert page_links(1) == {2, 3, 4}
    assert max(page_links(entries - 1)) == entries
    assert "4 entries" not in manager.open("/admin/ledger/entry/").text
