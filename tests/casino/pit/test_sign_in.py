"""Guessing, two-step sign-in, and sign-ins that lapse."""

import base64
import re

import pytest
from axes.models import AccessAttempt
from django_otp.oath import totp

from casino.staff import accounts
from tests.casino.pit.reader import Reader
from tests.support.cast import run

PASSWORD = "nine over eight"


@pytest.fixture(autouse=True)
def _passwords(clock, boss, cage):
    for staff in (boss, cage):
        accounts.set_password(user=staff.user, password=PASSWORD)


def signing_in(name="boss", password=PASSWORD, code="", reader=None):
    reader = reader or Reader()
    return reader.send(reader.open("/sign-in"), username=name, password=password, code=code)


def turn_on_two_steps(boss):
    reader = Reader(boss)
    page = reader.open("/authenticator")
    key = base64.b32decode(re.search(r"<code>(.*?)</code>", page.html)[1].replace(" ", ""))

    def code():
        return f"{totp(key):06}"

    assert reader.send(page, code=code(), password="a guess").alerts[-1] == "That is not your password."
    assert "not the code" in reader.send(page, code="12345x", password=PASSWORD).alerts[-1]
    assert signing_in().url == "/floor"
    assert "Two-step sign-in is on." in reader.send(page, code=code(), password=PASSWORD).text
    return reader, code


def test_five_wrong_passwords_lock_that_name_alone_for_fifteen_minutes(clock):
    statuses = [signing_in(name, "a guess").status for name in ("boss", "BOSS", "Boss", " boss", "boSS")]
    assert statuses == [200, 200, 200, 200, 429]

    clock("14 20:14")
    assert "locked that name for 15 minutes" in signing_in().text
    assert signing_in("cage").url == "/cage"
    assert "a guess" not in str(list(AccessAttempt.objects.values()))
    clock("14 20:16")
    assert signing_in().url == "/floor"


def test_whoever_manages_staff_can_end_a_lock_out(boss):
    for _ in range(5):
        signing_in(password="a guess")
    assert boss.get("/me")["name"] == "boss"

    run("change_staff", "boss", "--unlock")

    assert signing_in().url == "/floor"


@pytest.mark.slow
def test_with_an_authenticator_signing_in_takes_a_fresh_code(boss, clock):
    reader, code = turn_on_two_steps(boss)
    clock("14 20:05")
    assert signing_in().url == signing_in(code="000000").url == "/sign-in"
    assert signing_in(code=f"{code()[:3]} {code()[3:]}").url == "/floor"
    assert signing_in(code=code()).url == "/sign-in"

    clock("14 20:06")
    page = reader.open("/authenticator")
    assert "<code>" not in page.html
    reader.send(page, code=code(), password=PASSWORD)
    assert signing_in().url == "/floor"


def test_wrong_codes_lock_the_name_and_a_lost_phone_can_be_forgotten(boss):
    turn_on_two_steps(boss)
    assert [signing_in(code="000000").status for _ in range(5)][-1] == 429

    run("change_staff", "boss", "--unlock", "--forget-authenticator")

    assert signing_in().url == "/floor"
    assert boss.get("/entries", kind="authenticator_removed")["entries"]


def test_a_sign_in_lapses_an_hour_after_its_person_last_acted_though_the_page_refreshes(clock):
    reader = Reader()
    signing_in(reader=reader)
    for moment in ("14 20:50", "14 21:40"):
        clock(moment)
        assert reader.open("/floor").url == "/floor"
    clock("14 22:30")
    assert "HX-Redirect" not in reader.client.get("/floor", headers={"HX-Request": "true"})

    clock("14 22:41")

    assert reader.client.get("/api/v1/me").status_code == 401
    assert reader.open("/floor").url.startswith("/sign-in")


@pytest.mark.slow
def test_one_address_cannot_try_names_without_end(client):
    statuses = [client.post("/sign-in", {"username": f"n{n}", "password": "x"}).status_code for n in range(41)]
    assert statuses == [200] * 40 + [429]


def test_guessing_at_an_unattended_tablet_counts_towards_the_lock_out(boss):
    reader, new = Reader(boss), {"new_password1": "another long one", "new_password2": "another long one"}
    page = reader.open("/password")
    assert [reader.send(page, old_password="a guess", **new).status for _ in range(5)] == [200] * 4 + [429]
    assert reader.send(page, old_password=PASSWORD, **new).status == 429
    boss.user.refresh_from_db()
    assert boss.user.check_password(PASSWORD)


def test_reloading_the_two_step_page_keeps_its_key_for_a_while_and_in_that_browser(boss, clock):
    def key(reader):
        return re.search(r"<code>(.*?)</code>", reader.open("/authenticator").html)[1]

    reader = Reader(boss)
    first = key(reader)
    assert key(Reader(boss)) != first == key(reader)
    clock("14 20:16")
    assert key(reader) != first


def test_an_older_form_for_turning_two_steps_on_does_not_turn_them_off(boss, clock):
    page = Reader(boss).open("/authenticator")
    reader, code = turn_on_two_steps(boss)
    clock("14 20:05")
    assert "Two-step sign-in is on." in reader.send(page, code=code(), password=PASSWORD).text
    assert signing_in().url == "/sign-in"


@pytest.mark.slow
def test_a_clock_that_was_a_month_ahead_locks_nobody_out_once_it_is_put_right(boss, clock):
    _reader, code = turn_on_two_steps(boss)
    clock("2026-04-14 20:00")
    reader, request = Reader(), ("/patrons", {"patron": "P1", "name": "Mei"})
    assert signing_in(code=code(), reader=reader).url == reader.open("/floor").url == "/floor"
    assert signing_in(code="000000").url == "/sign-in"
    assert [signing_in("cage", "a guess").status for _ in range(5)][-1] == 429
    answer = boss.send(*request, key="sent twice").json()
    while Reader().client.post("/sign-in").status_code != 429:
        pass

    clock("14 20:10")

    assert signing_in("cage").url == "/cage"
    assert signing_in(code=code()).url == "/floor"
    assert signing_in(code=code()).url == "/sign-in"
    assert boss.send(*request, key="sent twice").json() == answer
    assert reader.open("/floor").url == "/floor"
    clock("14 21:11")
    assert reader.open("/floor").url.startswith("/sign-in")
