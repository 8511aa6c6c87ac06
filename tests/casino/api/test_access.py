"""Every route, against every role and against nobody. pit/test_roles.py does the same for the pages."""

import re

import pytest
from django.urls import get_resolver

from casino.pit import urls as pit
from ledger.models import Entry
from tests.support.cast import BANKER_WINS, Staff, hand

ROLES = ("dealer", "pit_boss", "cage", "auditor", "device")
# `@` stands for `tables/{code}`.
_RULES = {
    "dealer pit_boss cage auditor": """
        GET tables, GET @/rules, GET @/dealer, GET @/shoe/roads, GET @/shoes/{number}/roads,
        GET @/shoes, GET boxes, GET slips, GET patrons/{card}, GET debts, POST counts/{id}/sign""",
    "dealer pit_boss cage auditor device": "GET me, GET @",
    "dealer pit_boss auditor": "GET hands/{id}, GET @/shoes/{number}/hands, GET @/counts",
    "dealer pit_boss auditor device": "GET @/deal",
    "dealer pit_boss device": """
        POST @/shoe/start, POST @/shoe/burn, POST @/shoe/misdeal, POST @/shoe/cut-card, POST @/shoe/end,
        POST @/hands, POST @/deal/card, POST @/deal/undo""",
    "dealer pit_boss": """
        POST @/dealer, POST @/dealer/release, POST @/shoe/pass, POST @/seats/{seat}/sit, POST @/seats/{seat}/move,
        POST @/seats/{seat}/buy-in, POST @/seats/{seat}/commission, POST @/seats/{seat}/leave,
        POST @/deal/start, POST @/deal/cancel, POST @/marker-payments,
        POST @/held-entries, POST slips/{id}/receive, POST debts/{id}/settle, POST @/buy-ins,
        POST @/unpaid-commission""",
    "pit_boss": """
        POST tables, POST @/rules, POST @/open, POST @/count, POST @/close, POST @/fills, POST @/credits,
        POST @/seats/{seat}/marker, POST hands/{id}/void, POST hands/{id}/correct, POST buy-ins/{id}/void,
        POST held-entries/{id}/book, POST held-entries/{id}/dismiss, POST calibrations, POST patrons/{card}/erase,
        POST debts/{id}/write-off, POST entries/{id}/void, POST entries/{id}/correct, POST imports/{id}/undo,
        POST @/boxes/{number}/tracking, POST @/markers, POST @/ratings, POST ratings/{id}/change,
        POST patrons/{card}/tell-apart, POST exclusions/{id}/lift, POST pit-calls/{id}/answer,
        POST ratings/{id}/pause, POST ratings/{id}/resume, POST ratings/{id}/close, POST ratings/{id}/move""",
    "pit_boss cage": """
        POST @/drop, POST @/opening-ious, POST slips/{id}/void, POST patrons, POST cage/opening-markers,
        POST cage/opening-front-money
    """,
    "cage pit_boss": """
        POST approvals/{id}/approve, POST approvals/{id}/decline, POST trips,
        GET patrons/{card}/identity, GET patrons/{card}/duplicates, POST patrons/{card}/cards,
        POST patrons/{card}/merge, POST patrons/{card}/unmerge, POST patrons/{card}/exclusions""",
    "cage pit_boss auditor": "GET trips, GET trips/{id}, GET approvals, GET patrons/{card}/exclusions",
    "auditor cage dealer pit_boss": "GET approvals/{id}, POST approvals/{id}/withdraw",
    "cage": """
        POST slips/{id}/issue, POST cage/marker-payments, POST cage/deposits, POST cage/withdrawals,
        POST trips/{id}/roll, POST trips/{id}/return, POST trips/{id}/settle""",
    "pit_boss auditor": """
        GET patrons/{card}/statement, GET patrons/{card}/export, GET erasures/due,
        GET entries, GET reports/hold, GET reports/nightly, GET reports/nightly/{day}, GET alerts,
        POST reports/nightly/{day}/revise, GET ratings, GET ratings/{id}, GET pit-calls,
        GET reports/months, GET reports/months/{month}, GET reports/months/{month}/file, GET offers/price""",
    "auditor pit_boss": "GET held-entries, GET calibrations, GET calibrations/measured, GET spot-checks, GET imports",
    "auditor": """
        POST reports/nightly/{day}/reviews, POST reports/nightly/{day}/sign-off, POST reports/months/{month}/close""",
}
ALLOWED = {
    tuple(route.replace("@", "tables/{code}").split()): roles.split()
    for roles, routes in _RULES.items()
    for route in routes.split(",")
}
OPEN_TO_ALL = {"api/v1/schema", "api/v1/docs", "livez", "healthz", "readyz", "console-worker.js", "console-words.js"}
PARTS = {"code": "BAC-1", "seat": "1", "number": "1", "id": "1", "card": "P1001", "day": "2026-03-14"}
PARTS["month"] = "2026-02"


def every_route(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from every_route(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern


def test_no_route_is_without_a_rule():
    api, others = set(), set()
    for route, pattern in every_route():
        if operations := getattr(getattr(pattern.callback, "cls", None), "operations", None):
            api |= {(method, re.sub(r"<\w+:(\w+)>", r"{\1}", route.removeprefix("api/v1/"))) for method in operations}
        elif pattern not in pit.urlpatterns and not route.startswith("admin/"):
            others.add(route)

    assert api == ALLOWED.keys()
    assert others == OPEN_TO_ALL | {"metrics"}


@pytest.mark.parametrize("role", [*ROLES, None])
def test_the_api_lets_in_just_the_roles_of_each_route(db, client, role):
    client = Staff("someone", role).client if role else client
    for (method, route), roles in ALLOWED.items():
        answer = client.generic(method, f"/api/v1/{route.format_map(PARTS)}", headers={"Idempotency-Key": "k"})
        if (role, route) == ("dealer", "patrons/{card}"):
            assert answer.json()["code"] == "patron_not_here"
        elif role in roles and route == "calibrations/measured":
            assert answer.json()["code"] == "too_little_play"
        elif role in roles and route == "reports/months/{month}/close":
            assert answer.json()["code"] == "month_closed"
        elif role in roles:
            assert answer.status_code in (200, 400, 404), (method, route)
        else:
            assert answer.status_code == (403 if role else 401), (method, route)
    assert client.get("/metrics").status_code == (200 if role in ("pit_boss", "auditor") else 401)
    assert {client.get(f"/{route}").status_code for route in OPEN_TO_ALL} == {200}


@pytest.mark.slow
@pytest.mark.parametrize("role", [*ROLES, None])
def test_no_role_opens_the_admin_by_itself(db, client, role):
    if role:
        client.force_login(Staff("someone", role).user)
    routes = [route for route, _ in every_route() if route.startswith("admin/")]
    assert len(routes) > 50
    for route in routes:
        path = "/" + re.sub(r"\^?\(\?P<app_label>(\w+).*", r"\1/", re.sub(r"<\w+:\w+>|\(\?P<url>.*", "1", route))
        for send in (client.get, client.post):
            answer = send(path, follow=True)
            assert (answer.status_code, answer.wsgi_request.path) == (
                (403, "/admin/login/") if role else (200, "/sign-in")
            )


def test_a_dealer_acts_only_at_the_table_that_they_have_taken(game, other_game, boss, cage, dealer):
    other_game.sit(1, "P1001")
    other_game.deal(BANKER_WINS, (1, "banker", "200"))
    other_game.leave(1, paid="0")
    other_game.sit(1, "P1002")
    fill = boss.post("/tables/BAC-2/fills", chips={"100": 10})["id"]
    cage.post(f"/slips/{fill}/issue")
    ids = {"slips": fill, "debts": boss.get("/debts")["debts"][0]["id"]}
    bodies = {
        "hands": hand(BANKER_WINS),
        "move": {"to": "2"},
        "buy-in": {"amount": "5"},
        "buy-ins": {"amount": "5"},
        "unpaid-commission": {"patron": "P1001", "amount": "5"},
        "card": {"card": "K"},
        "burn": {"unseen": 1},
        "misdeal": {"unseen": 1, "reason": "Dropped"},
        "marker-payments": {"patron": "P1001", "amount": "5", "means": "cash"},
        "settle": {"table": "BAC-2"},
    }
    entries, codes = Entry.objects.count(), {}

    for (_, route), roles in ALLOWED.items():
        # The exceptions are taking a table, to relieve another, and handing an entry to the pit boss.
        if {*roles} - {"device"} == {"dealer", "pit_boss"} and not route.endswith(("/dealer", "/held-entries")):
            path = route.format_map(PARTS | {"code": "BAC-2", "id": ids.get(route.partition("/")[0])})
            codes[route] = dealer.refused(f"/{path}", **bodies.get(route.rpartition("/")[2], {}))["code"]

    assert {route: code for route, code in codes.items() if code != "not_your_table"} == {
        "tables/{code}/dealer/release": "wrong_role"
    }
    assert (len(codes), Entry.objects.count()) == (22, entries)
