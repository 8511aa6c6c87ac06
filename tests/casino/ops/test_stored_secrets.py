"""No password, code, key or search is in the database, and so none is in a backup."""

import base64
import gzip
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db import connection

from casino.ops import backups
from casino.pit.views.scoreboard import display_key
from casino.staff import accounts
from tables.models import Table
from tests.casino.pit.reader import Reader
from tests.support.cast import Game, Staff
from tests.support.paths import STORED_RELEASES

PASSWORD, SECRET = "nine over eight", "hunter2hunter2"
RELEASE = STORED_RELEASES / "0.1.0"


def contents_of_a_backup(path):
    backups.back_up(path)
    if connection.vendor == "sqlite":
        return path.read_bytes()
    return subprocess.run(["pg_restore", "--file=-", path], capture_output=True, check=True).stdout


@pytest.mark.django_db(transaction=True)
def test_nothing_typed_at_a_form_that_takes_a_secret_reaches_a_backup(tmp_path):
    stranger = Reader()
    stranger.client.post("/welcome", {"name": "boss", "password": SECRET, "again": f"{SECRET}!"})
    boss = Staff("boss", "pit_boss")
    accounts.set_password(user=boss.user, password=PASSWORD)
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    Game("BAC-1", boss, boss)
    reader, scoreboard = Reader(boss), display_key(Table.objects.get())
    key = re.search(r"<code>(.*?)</code>", reader.open("/authenticator").html)[1].replace(" ", "")
    new = {"new_password1": SECRET, "new_password2": SECRET}

    stranger.client.post(f"/sign-in?next=/patrons?q={SECRET}", {"username": SECRET, "password": "x"})
    stranger.client.post(
        "/sign-in", {"username": "boss", "password": SECRET, "code": SECRET, "next": f"/scoreboard/{scoreboard}"}
    )
    stranger.client.post("/password", {"old_password": PASSWORD} | new)
    stranger.client.get("/api/v1/me", headers={"Authorization": f"Bearer {SECRET}"})
    reader.client.post("/password", {"old_password": f"{PASSWORD}!"} | new)
    reader.client.post("/authenticator", {"password": SECRET, "code": SECRET})
    reader.client.post("/authenticator", {"password": PASSWORD, "code": SECRET})
    reader.send(reader.open("/admin/staff/user/add/"), username="mei", role="dealer", new_password=SECRET)
    reader.open("/patrons", q=SECRET)
    reader.do(f"/patrons/new?next=/patrons?q={SECRET}", card="P1")
    reader.client.handler.enforce_csrf_checks = True
    assert reader.client.post("/password", {"old_password": PASSWORD} | new).status_code == 403

    assert sorted(AccessAttempt.objects.values_list("failures_since_start", flat=True)) == [1, 3]
    stored = contents_of_a_backup(tmp_path / "backup")
    assert b"mei was added" in stored
    # A session's data is compressed, so a search of the bytes would miss it.
    stored += str([session.get_decoded() for session in Session.objects.all()]).encode()
    secrets = [SECRET, PASSWORD, boss.token, scoreboard, key, base64.b32decode(key).hex()]
    secrets.append(reader.client.cookies["sessionid"].value)
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_the_cookie_of_a_sign_in_is_dead_once_it_is_signed_out(boss):
    reader, copied = Reader(boss), Reader()
    copied.client.cookies["sessionid"] = reader.client.cookies["sessionid"].value
    assert copied.open("/floor").url == "/floor"
    reader.client.post("/sign-out")
    assert copied.open("/floor").url.startswith("/sign-in")


def test_a_name_that_nobody_has_locks_like_any_other(client, db):
    tries = [client.post("/sign-in", {"username": name, "password": "x"}) for name in ["Nobody", "NOBODY"] * 3]
    assert [each.status_code for each in tries] == [200] * 4 + [429] * 2


def test_an_upgrade_erases_what_the_first_release_kept_even_from_free_pages(embedded, tmp_path):
    home = tmp_path / "upgraded"
    home.mkdir()
    embedded.environment["PITBOOK_HOME"] = str(home)
    books = home / "pitbook.sqlite3"
    books.write_bytes(gzip.decompress((RELEASE / "sqlite.backup.gz").read_bytes()))
    with closing(sqlite3.connect(books)) as old:
        old.execute("PRAGMA secure_delete=OFF")
        for name, times in (("kept", 1), ("expired", 50_000)):
            old.execute(
                "INSERT INTO axes_accessattempt (username, post_data, get_data, user_agent, http_accept, path_info, "
                "attempt_time, failures_since_start) VALUES (?, ?, '', '', '', '/password', '2026-03-14', 1)",
                [name, f"new_password1={SECRET}\n" * times],
            )
        old.execute("INSERT INTO django_session VALUES ('key', ?, '2099-01-01')", [SECRET])
        old.commit()
        old.execute("DELETE FROM axes_accessattempt WHERE username = 'expired'")
        old.commit()
    assert books.read_bytes().count(SECRET.encode()) > 40_000

    shown = embedded.output("house")
    embedded.output("backup", str(home / "backup"))

    assert "Patrons' data goes to (nobody)" in shown
    assert [path.name for path in home.iterdir() if path.is_file() and SECRET.encode() in path.read_bytes()] == []
