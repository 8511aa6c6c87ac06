"""The manual's tables of actions against the routes themselves."""

import re

from casino.staff.roles import Role
from reports import api as reports_api
from tables.api import urls
from tables.kinds import EntryKind
from tests.support.paths import DOCS

PAGES = ("games.md", "commission.md", "custody.md", "corrections.md", "ratings.md", "approvals.md", "patrons.md")
PAGES += ("premium.md",)
HOUSE_EVENTS = {"patron_changed", "day_signed_off"}
HOUSE_EVENTS |= {"patron_merged", "merge_undone", "patrons_told_apart"}
HOUSE_EVENTS |= {"patron_excluded", "exclusion_lifted", "call_answered"}


def documented():
    """(method, route, roles, kinds of entry) for each row."""
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in PAGES)
    for method, route, who, entries in re.findall(r"\| `(GET|POST) /(\S+)` \| ([^|]+) \|([^|]*)\|", text):
        named = who.replace("anyone", "dealer, pit boss, cage, auditor").split(", ")
        roles = {Role(name.replace(" ", "_")) for name in named}
        yield method, route, roles, set(re.findall(r"`(\w+)`", entries))


def roles_by_route(patterns):
    return {
        (method, re.sub(r"<\w+:(\w+)>", r"{\1}", str(url.pattern))): set(operation.may.roles)
        for url in patterns
        for method, operation in url.callback.view_class.operations.items()
    }


def test_every_action_at_a_table_is_in_the_manual():
    actions = {route for route in roles_by_route(urls.urlpatterns) if route[0] == "POST"}

    assert actions - {(method, route) for method, route, _, _ in documented()} == set()


def test_the_manual_gives_each_route_its_real_roles():
    real = roles_by_route([*urls.urlpatterns, *reports_api.routes.urls])

    assert [route for method, route, roles, _ in documented() if real.get((method, route)) != roles] == []


def test_the_manual_names_every_kind_of_entry_and_no_other():
    assert {kind for *_, kinds in documented() for kind in kinds} == {*EntryKind, *HOUSE_EVENTS}
