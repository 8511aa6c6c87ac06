"""Changing one's own sign-in, being disabled, and two-step sign-in that a role requires."""

import base64
import re

import pytest
from django.core.management.base import CommandError
from django_otp.oath import totp

from casino.core.house import house
from casino.staff import accounts, sign_in
from ledger.models import Entry
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_sign_in import PASSWORD, signing_in, turn_on_two_steps
from tests.support.cast import run

STAFF = "/admin/staff/user/"


@pytest.fixture(autouse=True)
def _manager(clock, boss):
    accounts.set_password(user=boss.user, password=PASSWORD)
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)


def set_up_authenticator(reader):
    page = reader.open("/authenticator")
    key = base64.b32decode(re.search(r"<code>(.*?)</code>", page.html)[1].replace(" ", ""))
    assert "Two-step sign-in is on." in reader.send(page, code=f"{totp(key):06}", password=PASSWORD).text
    return lambda: f"{totp(key):06}"


def test_the_admin_changes_neither_a_managers_own_password_nor_their_second_step(boss):
    reader, _code = turn_on_two_steps(boss)
    form = reader.open(f"{STAFF}{boss.user.pk}/change/")
    assert ("new_password" in form.values, form.link("Change your password")) == (False, "/password")

    assert "asks for the old one" in reader.send(form, new_password="a passer-by's own").text
    removal = reader.send(reader.open(STAFF), action="forget_authenticator", _selected_action=boss.user.pk)

    assert "None was removed." in removal.text
    boss.user.refresh_from_db()
    assert boss.user.check_password(PASSWORD)
    assert sign_in.has_authenticator(boss.user)


def test_a_passer_by_cannot_end_the_lock_out_that_their_guesses_brought(boss):
    reader = Reader(boss)
    for _ in range(5):
        reader.client.post("/password", {"old_password": "a guess"})
    assert "Nobody unlocks" in reader.send(reader.open(STAFF), action="unlock", _selected_action=boss.user.pk).text
    assert sign_in.is_locked(boss.user)


def test_sign_ins_from_before_an_account_was_disabled_stay_dead(boss):
    unused = Reader(boss)
    run("change_staff", "boss", "--disable")
    run("change_staff", "boss", "--enable")

    assert unused.client.get("/api/v1/me").status_code == 401
    assert unused.open("/floor").url.startswith("/sign-in")
    assert signing_in().url == "/floor"


def test_a_role_that_needs_two_steps_does_nothing_until_they_are_set_up(game, boss, cage):
    reader = Reader(boss)
    run("house", "--require-two-step", "pit_boss, auditor")
    entries = Entry.objects.count()

    for url in ("/", "/floor", "/deal/BAC-1", "/deal/BAC-1?format=json", "/password", "/admin/", STAFF):
        assert reader.client.get(url)["Location"] == reader.client.post(url)["Location"] == "/authenticator"
    assert reader.client.get("/floor", headers={"HX-Request": "true"})["HX-Redirect"] == "/authenticator"
    for answer in (reader.client.get("/api/v1/me"), boss.send("/tables/BAC-1/shoe/end", client=reader.client)):
        assert (answer.status_code, answer.json()["code"]) == (401, "two_step_required")
    assert Entry.objects.count() == entries
    assert "Set it up to go on." in signing_in().text
    assert Reader(boss).client.post("/sign-out", follow=True).wsgi_request.path == "/sign-in"
    assert (Reader(cage).open("/").url, boss.get("/me")["name"]) == ("/cage", "boss")

    set_up_authenticator(reader)

    assert reader.open("/floor").url == "/floor"
    assert reader.client.get("/api/v1/me").status_code == 200


def test_setting_it_up_does_not_let_in_someone_who_had_only_the_password(boss):
    run("house", "--require-two-step", "pit_boss")
    thief = Reader(boss)
    set_up_authenticator(Reader(boss))
    assert thief.open("/floor").url.startswith("/sign-in")


def test_a_required_second_step_cannot_be_turned_off_and_a_lost_phone_must_be_replaced(boss, clock):
    run("house", "--require-two-step", "pit_boss")
    code = set_up_authenticator(reader := Reader(boss))
    clock("14 20:05")
    page = reader.open("/authenticator")

    assert "Turn it off" not in page.text
    assert "cannot turn it off" in reader.send(page, code=code(), password=PASSWORD).text
    assert sign_in.has_authenticator(boss.user)
    run("change_staff", "boss", "--forget-authenticator")
    assert reader.open("/floor").url == "/authenticator"


def test_the_settings_page_requires_two_steps_and_marks_recipients(boss):
    reader = Reader(boss)
    form = reader.open("/admin/core/house/1/change/")
    assert "b@example.com is not among" in reader.send(form, patron_recipients="b@example.com").text

    reader.send(
        form, recipients="a@example.com, b@example.com", patron_recipients="b@example.com", two_steps=["cage", "dealer"]
    )

    assert (house().patron_data_recipients, house().two_step_roles) == (["b@example.com"], ["dealer", "cage"])
    assert "Two-step required of  dealer, cage" in run("house")
    with pytest.raises(CommandError, match="is not a role"):
        run("house", "--require-two-step", "manager")
    run("house", "--require-two-step", "")
    assert house().two_step_roles == []


def test_setting_up_an_authenticator_ends_other_sign_ins_even_if_none_is_required(boss):
    elsewhere, key = Reader(boss), "ab" * 20
    sign_in.confirm_authenticator(user=boss.user, key=key, code=f"{totp(bytes.fromhex(key)):06}")

    assert elsewhere.open("/floor").url.startswith("/sign-in")
