"""No log holds a scoreboard's key, a search or a patron's card."""

import io
import logging
import socket
import sys

import pytest
from django.core.exceptions import SuspiciousOperation
from django.db import OperationalError, connection
from django.test import Client

from casino.ops import logs
from casino.pit.views.scoreboard import display_key
from tables.models import Table
from tests.casino.ops.installation import free_port, get

NAME = "Chan"


@pytest.fixture(params=[logs.PlainFormatter, logs.JsonFormatter])
def log(request, monkeypatch):
    """What the handler in the settings writes."""
    handler, written = next(each for each in logging.root.handlers if each.name == "stderr"), io.StringIO()
    monkeypatch.setattr(handler, "stream", written)
    monkeypatch.setattr(handler, "formatter", request.param())
    return written.getvalue


@pytest.mark.parametrize(
    ("kind", "status"), [(OperationalError, 503), (ValueError, 500), (SuspiciousOperation, 400)], ids=str
)
def test_a_failed_request_is_logged_by_its_route(game, boss, log, kind, status):
    def fail(execute, sql, parameters, many, context):
        if "tables_" in sql:
            raise kind(f"canceling statement\nLINE 1: {parameters} {NAME}")
        return execute(sql, parameters, many, context)

    key = display_key(Table.objects.get())
    boss.client.force_login(boss.user)
    boss.client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        for path in (f"/scoreboard/{key}", f"/patrons?q={NAME}", f"/api/v1/patrons/{NAME}"):
            assert boss.client.get(path).status_code == status

    assert "/scoreboard/<str:key>" in log()
    assert status == 503 or (kind.__name__ in log() and "in fail" in log())
    assert key not in log()
    assert NAME not in log()


def test_a_refused_referer_is_logged_by_its_host(db, log):
    referer = f"https://old.pitbook.test/patrons?q={NAME}"
    Client(enforce_csrf_checks=True).post("/sign-in", secure=True, headers={"Referer": referer})
    assert "Referer checking failed - https://old.pitbook.test/[hidden]" in log()
    assert NAME not in log()


def test_gunicorn_does_not_quote_a_request_that_it_cannot_read(embedded):
    port = free_port()
    embedded.migrated()
    web = embedded.start(sys.executable, "-m", "gunicorn", "casino.wsgi", f"-b127.0.0.1:{port}", "--no-control-socket")
    web.until(lambda: get(port, "/livez"))
    for request in (f"GET /patrons?q=Mei {NAME} HTTP/1.1", f"GET /patrons?q={NAME}", f"GET / HTTP/1.1\r\n{NAME}"):
        with socket.create_connection(("127.0.0.1", port)) as link:
            link.sendall(f"{request}\r\n\r\n".encode())
            assert b" 400 " in link.recv(100)
    assert web.notes().count("Invalid request from ip=127.0.0.1: Invalid HTTP") == 3
    assert NAME not in web.notes()
