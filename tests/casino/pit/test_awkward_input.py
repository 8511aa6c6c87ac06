"""No input gives a 500: awkward values in the fields of every form, and in the query of every page.

Each form is sent with each value in all its fields at once, and with a seeded sample of single fields.
AWKWARD_SAMPLE=10000 tries every value in every field.
"""

import os
import random
from itertools import product
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse

from casino.ops.middleware import RequestLimitsMiddleware
from casino.pit.urls import urlpatterns
from casino.staff import accounts, rate_limits
from casino.staff.roles import Role
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_upload import GOOD
from tests.casino.pit.visitor import PASSWORD

SAMPLE = int(os.environ.get("AWKWARD_SAMPLE", "1"))
MANY_WORDS = " ".join(map(str, range(1500)))
# The first few are the likeliest to get past a field and reach a query.
AWKWARD = [
    *("a\0b", "9" * 30, "0001-01-01", "9999-12-31", "²"),
    *("", " ", "-1", "0", "1", "٣", "１", "2147483648", "9223372036854775807", "100000000000", "9" * 5000),
    *("1e400", "NaN", "1/0", "999999", "0.000001"),
    *("100%", "%s%(a)s{0}", "x" * 5000, "ß" * 64, "../..", "a=b", "\u202e\U0001f0a1\r\n"),
    *("2026-02-30", "2026-03-14", "2100-01-01", "0001-01-01T00:00", "9999-12-31T23:59", "24:00", "//[", "utf-16"),
    MANY_WORDS,
]
AT_ONCE = AWKWARD if len(AWKWARD) < SAMPLE else AWKWARD[:5]
PARAMETERS = ["format", "page", "per_page", "sort", "next", "q", "revision"]
ADMIN_PARAMETERS = ["q", "o", "p", "all", "id", "id__in", "role__exact", "is_active__exact", "_to_field", "_popup"]
# What an empty field needs for its form to reach its service.
PLAUSIBLE = {
    **dict.fromkeys(["amount", "counted", "chips_10000", "min_bet_minor"], "5"),
    **dict.fromkeys(["reason", "note", "card", "code", "username", "name"], "new"),
    **dict.fromkeys(["password", "again", "old_password"], PASSWORD),
    **dict.fromkeys(["new_password1", "new_password2"], "another long one"),
    "max_bet_minor": "500",
    "role": "cage",
    "verdict": "explained",
    "starts": "a 7:00",
    "first_day": "2026-04-01",
}


@pytest.fixture(autouse=True)
def _no_error_passes_for_an_outage(monkeypatch):
    """A query that the database cannot run would otherwise be answered with a 503, and go unnoticed."""
    monkeypatch.setattr(RequestLimitsMiddleware, "process_exception", lambda *_: None)


class Prodder:
    """Sends requests, undoes each, and gathers the exceptions that they raise."""

    def __init__(self, reader):
        self.reader, self.random, self.failures, self.sent = reader, random.Random(1), {}, 0

    def attempt(self, url, changes, request):
        rate_limits.forget_all()
        self.sent += 1
        cookies = self.reader.client.cookies.copy()
        with transaction.atomic():
            try:
                request()
            except Exception as error:
                self.failures.setdefault((url, repr(error)[:100]), repr(changes)[:100])
            transaction.set_rollback(True)
        self.reader.client.cookies.clear()
        self.reader.client.cookies.update(cookies)

    def changes(self, names):
        singles = [{name: value} for name, value in product(names, AWKWARD)]
        yield from (dict.fromkeys(names, value) for value in AT_ONCE)
        yield from self.random.sample(singles, min(SAMPLE, len(singles)))

    def query(self, url, names):
        for changes in self.changes(sorted(names)):
            self.attempt(url, changes, lambda changes=changes: self.reader.client.get(url, changes))

    def form(self, page, **more):
        filled = {name: PLAUSIBLE[name] for name, value in page.values.items() if name in PLAUSIBLE and value == [""]}
        filled |= {name: values[0] for name, values in page.offered.items() if name == "items"} | more

        def send(changes):
            answer = self.reader.send(page, **filled | changes)
            if answer.promised:
                self.reader.confirm(answer)

        names = {*page.values, *page.offered, *more} - {None, "csrfmiddlewaretoken"}
        for changes in self.changes(sorted(names)):
            self.attempt(page.url, changes, lambda changes=changes: send(changes))


def prodder_for(staff):
    accounts.set_password(user=staff.user, password=PASSWORD)
    return Prodder(Reader(staff))


@pytest.mark.parametrize("role", ["pit_boss", "cage", "auditor"])
def test_every_page_and_form(scene, role):
    """Each page is tried by the first of these roles that may open it, and the cage's forms by the cage too."""
    prodder, addresses = prodder_for(scene.staff[role]), scene.addresses()
    for pattern in urlpatterns:
        roles, url = pattern.callback.roles, addresses[pattern.name]
        if role not in (roles or ["pit_boss"]) or pattern.name in ("sign-out", "home"):
            continue
        page = prodder.reader.open(url)
        is_form = page.html.partition("<main")[2].count('method="post"')
        if is_form and (role != "auditor" or "pit_boss" not in roles) and (role != "cage" or "key" in page.values):
            prodder.form(page)
        if role == "pit_boss" or "pit_boss" not in roles:
            own_links = (urlsplit(link) for _, link in page.links if urlsplit(link).path in ("", url))
            linked = {name for link in own_links for name, _ in parse_qsl(link.query)}
            prodder.query(url, {*PARAMETERS, *page.values, *page.offered, *linked} - {None, "csrfmiddlewaretoken"})
    assert prodder.sent >= 4 * len(AT_ONCE)
    assert not prodder.failures, "\n".join(map(ascii, prodder.failures.items()))


def test_every_part_of_an_address(scene):
    prodder, addresses = prodder_for(scene.boss), scene.addresses()
    for pattern in urlpatterns:
        parts = addresses[pattern.name].split("/")
        places = [index for index, part in enumerate(f"/{pattern.pattern}".split("/")) if "<" in part]
        for index, value in product(places, AT_ONCE):
            url = "/".join([*parts[:index], quote(value, safe=""), *parts[index + 1 :]])
            prodder.attempt(pattern.name, value, lambda url=url: prodder.reader.client.get(url))
    assert not prodder.failures, "\n".join(map(ascii, prodder.failures.items()))


def test_the_admin(scene):
    prodder = prodder_for(scene.boss)
    for model in admin.site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        prodder.query(listing, ADMIN_PARAMETERS)
        for value in AT_ONCE:
            url = f"{listing}{quote(value, safe='')}/change/"
            prodder.attempt(listing, value, lambda url=url: prodder.reader.client.get(url))
    for url in ("staff/user/add/", f"staff/user/{scene.dealer.user.pk}/change/", "core/house/1/change/"):
        page = prodder.reader.open(f"/admin/{url}")
        prodder.form(page)
        prodder.query(page.url, [*filter(None, page.values), "_changelist_filters"])
    prodder.form(prodder.reader.open("/admin/core/calendar/add/"), time_zone="Asia/Macau")
    prodder.form(
        prodder.reader.open("/admin/staff/user/"), action="unlock", _selected_action=scene.cage.user.pk, index=0
    )
    assert not prodder.failures, "\n".join(map(ascii, prodder.failures.items()))


def test_the_options_of_an_import(boss, report_folder):
    prodder = prodder_for(boss)
    log = SimpleUploadedFile("log.csv", GOOD.encode())
    prodder.form(prodder.reader.send(prodder.reader.open("/floor/import"), file=log))
    patrons = SimpleUploadedFile("patrons.csv", "card,name,limit\nP1,Zoë,500\n".encode("cp1252"))
    page = prodder.reader.send(prodder.reader.open("/floor/import/patrons"), file=patrons)
    prodder.form(prodder.reader.send(page, encoding="cp1252"), store="all", ticked="on")
    assert not prodder.failures, "\n".join(map(ascii, prodder.failures.items()))


def test_first_run_and_signing_in(db):
    prodder = Prodder(Reader(HTTP_HOST="localhost"))
    prodder.form(prodder.reader.open("/welcome"))
    accounts.set_password(user=accounts.add_staff(name="new", role=Role.CAGE), password=PASSWORD)
    prodder.form(prodder.reader.open("/sign-in"))
    assert not prodder.failures, "\n".join(map(ascii, prodder.failures.items()))


@pytest.mark.parametrize(
    ("url", "query", "status", "words"),
    [
        ("/floor/tables/a%00b", {}, 400, "holds a null character"),
        ("/admin/staff/user/", {"q": "a\0b"}, 400, "holds a null character"),
        ("/patrons", {"q": MANY_WORDS}, 200, "at most 200 characters"),
        ("/ledger/entries", {"patron": MANY_WORDS}, 200, "at most 200 characters"),
        ("/admin/staff/user/", {"q": MANY_WORDS}, 200, "at most 200 characters"),
        (f"/admin/tables/hand/{'9' * 30}/change/", {}, 200, "doesn’t exist"),
        ("/admin/ledger/entry/", {"id__in": "9" * 30}, 400, "cannot read this address"),
        ("/admin/staff/user/", {"role__exact": "pit_boss", "is_active__exact": "1"}, 200, "1 result"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_awkward_address_is_answered_in_words(boss, cage, url, query, status, words):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    page = Reader(boss).open(url, **query)
    assert page.status == status
    assert words in page.text


@pytest.mark.parametrize("row", ["1e400", "9" * 30])
def test_an_admin_action_refuses_a_row_that_is_no_id(boss, row):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    manager = Reader(boss)
    page = manager.send(manager.open("/admin/staff/user/"), action="unlock", _selected_action=row, index=0)
    assert "That choice of rows cannot be read." in page.text
