"""Signing in, and who may create the first account."""

import pytest

from casino.staff import accounts
from casino.staff.models import User
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import PASSWORD

FIRST = {"name": "first", "password": PASSWORD, "again": PASSWORD, "time_zone": "UTC", "day_starts": "06:00"}


@pytest.mark.parametrize("afar", [{"REMOTE_ADDR": "192.0.2.7"}, {"HTTP_X_FORWARDED_FOR": "192.0.2.7"}])
def test_the_first_account_is_created_only_at_the_server(db, afar):
    reader = Reader(HTTP_HOST="localhost", **afar)
    assert "pitbook add_staff" in reader.open("/").text
    assert reader.client.post("/welcome", FIRST)["Location"] == "/sign-in"
    assert not User.objects.exists()


def test_there_is_only_one_first_account(db):
    first, second = Reader(HTTP_HOST="localhost"), Reader(HTTP_HOST="localhost")
    form = first.open("/welcome")
    assert "The two passwords differ." in first.send(form, **FIRST | {"again": "other"}).alerts
    assert "too short" in first.send(form, **FIRST | {"password": "short", "again": "short"}).alerts[-1]
    assert first.send(form, **FIRST).url == "/floor/move-in"
    assert second.send(form, **FIRST | {"name": "second"}).url == "/sign-in"
    assert [user.username for user in User.objects.all()] == ["first"]


def test_signing_in_leads_to_the_page_that_was_wanted(boss):
    accounts.set_password(user=boss.user, password=PASSWORD)
    reader = Reader()
    wrong = reader.send(reader.open("/hands?seat=3"), username="boss", password="a wrong one")
    assert (wrong.alerts, wrong.values["username"]) == (["That name, password or code is not right."], ["boss"])
    assert reader.send(wrong, password=PASSWORD).url == "/hands?seat=3"

    new = {"new_password1": "eight-loses-to-nine", "new_password2": "eight-loses-to-nine"}
    assert "has been changed" in reader.send(reader.open("/password"), old_password=PASSWORD, **new).text
    assert User.objects.get().check_password(new["new_password1"])
