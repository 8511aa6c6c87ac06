"""What a real server answers while its database cannot take a hand."""

import http.client
import json
import re
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import psycopg
import pytest

from casino.core.db.database import WEB_LOCK_WAIT_MS
from casino.ops import health_checks
from tests.casino.ops.installation import PITBOOK, free_port, get, post
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, hand

_ADD_BOSS = """
from django.test import Client
from tests.support.cast import Staff
boss = Staff("boss", "pit_boss")
boss.client.force_login(boss.user)
print(boss.token, boss.client.cookies["sessionid"].value)
"""


class Floor:
    """One web process, a pit boss who is signed in, and a shoe under way at BAC-1."""

    def __init__(self, installation):
        self.installation, self.url, self.port = installation, installation.environment.get("DATABASE_URL"), free_port()
        installation.migrated()
        self.token, self.session = installation.output("shell", "--no-imports", "-c", _ADD_BOSS).split()
        options = (f"-b127.0.0.1:{self.port}", "--threads=8", "--no-control-socket")
        self.web = installation.start(sys.executable, "-m", "gunicorn", "casino.wsgi", *options)
        self.until_health_is(200)
        self.open("BAC-1")

    def open(self, code):
        post(self.port, self.token, "/tables", {"code": code, "kind": "mini", "min_bet": "5", "max_bet": "500"})
        post(self.port, self.token, f"/tables/{code}/open", {"chips": OPENING_CHIPS})
        post(self.port, self.token, f"/tables/{code}/shoe/start", {})

    def until_health_is(self, status):
        self.web.until(lambda: (get(self.port, "/healthz") or [None])[0] == status)

    def _ask(self, method, path, body, headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
            link.request(method, path, body, headers)
            answer = link.getresponse()
            answer.text = answer.read().decode()
            return answer

    def deal(self, code="BAC-1"):
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": f"first hand at {code}"}
        return self._ask("POST", f"/api/v1/tables/{code}/hands", json.dumps(hand(BANKER_WINS)), headers)

    def page(self, path, form=None):
        csrf = "x" * 32
        headers = {"Cookie": f"sessionid={self.session}; csrftoken={csrf}", "X-CSRFToken": csrf}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return self._ask("GET" if form is None else "POST", path, form and urlencode(form), headers)

    @contextmanager
    def holding(self, *statements):
        """On SQLite, there is only the one lock."""
        path = self.installation.home / "pitbook.sqlite3"
        with closing(psycopg.connect(self.url) if self.url else sqlite3.connect(path, timeout=60)) as database:
            for statement in statements if self.url else ["BEGIN IMMEDIATE"]:
                database.execute(statement)
            yield


def says_to_retry(answer):
    return (answer.status, answer.headers["Retry-After"]) == (503, "1") and "database is unavailable" in answer.text


def test_a_held_lock_gets_requests_a_503_while_a_command_waits_it_out(configured):
    floor = Floor(configured)
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', floor.page("/patrons/new").text)
    with floor.holding("LOCK TABLE ledger_entry, django_session IN EXCLUSIVE MODE"), ThreadPoolExecutor() as pool:
        command = configured.start(*PITBOOK, "house", "--name", "Lisboa")
        answers = [
            pool.submit(floor.deal),
            pool.submit(floor.page, "/patrons/new", dict(hidden) | {"card": "P1", "name": "Mei"}),
            # This page writes only to the session, after its view has returned.
            pool.submit(floor.page, "/authenticator"),
        ]
        floor.until_health_is(503)
        assert [says_to_retry(answer.result()) for answer in answers] == [True, True, True]
        assert [get(floor.port, path)[0] for path in ("/readyz", "/livez")] == [503, 200]
        time.sleep(WEB_LOCK_WAIT_MS / 1000)

    assert command.process.wait() == 0
    assert floor.deal().status == 201
    floor.until_health_is(200)


def test_a_held_row_or_a_read_only_postgresql_gets_a_503(configured):
    if "DATABASE_URL" not in configured.environment:
        pytest.skip("This needs DATABASE_URL to be PostgreSQL.")
    floor = Floor(configured)
    with floor.holding("SELECT 1 FROM tables_table FOR UPDATE"), ThreadPoolExecutor() as pool:
        dealt = pool.submit(floor.deal)
        floor.until_health_is(503)
        assert says_to_retry(dealt.result())
        floor.open("BAC-2")
        floor.until_health_is(200)
        assert floor.deal("BAC-2").status == 201

    with psycopg.connect(floor.url, autocommit=True) as database:
        database.execute(f"ALTER DATABASE {database.info.dbname} SET default_transaction_read_only = on")
        others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        database.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM {others}")
    floor.until_health_is(503)
    assert json.loads(get(floor.port, "/readyz")[1])["code"] == "database_read_only"
    assert says_to_retry(floor.deal())


def test_many_callers_cost_one_check(monkeypatch):
    monkeypatch.setattr(health_checks, "FRESH_SECONDS", 3600)
    runs = []
    check = health_checks.SharedCheck(lambda: runs.append(1))
    assert [check.failure() for _ in range(100)] == [None] * 100
    assert len(runs) == 1


def test_callers_do_not_queue_behind_a_check_that_is_stuck(monkeypatch):
    monkeypatch.setattr(health_checks, "_LONGEST_WAIT_SECONDS", 0.01)
    began, released = threading.Event(), threading.Event()

    def stuck():
        began.set()
        released.wait()

    check = health_checks.SharedCheck(stuck)
    with ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(check.failure)
            began.wait()
            assert check.failure().code == "database_unavailable"
            monkeypatch.setattr(health_checks, "_LONGEST_WAIT_SECONDS", 3600)
            assert pool.submit(check.failure).result(timeout=60).code == "database_unavailable"
        finally:
            released.set()
    assert first.result() is None
    assert check.failure() is None
