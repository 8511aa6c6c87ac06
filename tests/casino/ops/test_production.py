"""Production settings, logs, metrics and health checks."""

import json
import logging

import pytest
from django.db import OperationalError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from prometheus_client.parser import text_string_to_metric_families

from casino.ops import health_checks, logs
from reports.nightly.jobs import run_due_work
from tests.casino.ops.installation import get
from tests.support.tampering import tamper


@pytest.fixture
def checked_afresh(monkeypatch):
    """Each health check is run when it is asked for, and its answer is forgotten afterwards."""
    monkeypatch.setattr(health_checks, "FRESH_SECONDS", 0)
    monkeypatch.setattr(health_checks, "WRITES", health_checks.SharedCheck(health_checks.check_writes))
    monkeypatch.setattr(health_checks, "SCHEMA", health_checks.SharedCheck(health_checks.check_schema))


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_the_deployment_check_is_clean_with_https(embedded):
    check = ("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues" in embedded.output(*check, PITBOOK_HTTPS="true")
    assert embedded.run(*check).returncode == 1
    assert "PITBOOK_HTTPS must be true or false" in embedded.refusal("house", PITBOOK_HTTPS="maybe")


def test_a_production_server_logs_json_counts_requests_over_its_processes_and_insists_on_https(embedded):
    token = embedded.migrated().output("add_staff", "mei", "--role", "dealer").split()[-1]
    server = embedded.serve(PITBOOK_HTTPS="true", PITBOOK_JSON_LOGS="true", PITBOOK_METRICS_TOKEN="scrape-me")
    port, as_mei = server.port(), {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "https"}
    assert get(port, "/sign-in")[0] == 301

    for number in range(20):
        assert get(port, "/api/v1/me", **as_mei, **{"X-Request-ID": f"proxy-{number}"})[0] == 200
    get(port, f"/api/v1/patrons/{token}?secret={token}", **as_mei, **{"X-Request-ID": token})

    counted = samples(get(port, "/metrics", Authorization="Bearer scrape-me")[1])
    assert counted["pitbook_requests_total", "GET", "/api/v1/me", "200"] == 20
    assert get(port, "/metrics", Authorization="Bearer scrape")[0] == 401
    assert server.stop() == 0
    lines = [json.loads(line) for line in server.notes().splitlines() if line.startswith("{")]
    line = next(line for line in lines if line["request_id"] == "proxy-7")
    assert line.items() >= {"level": "INFO", "route": "/api/v1/me", "status": 200, "staff": "mei"}.items()
    assert token not in server.notes()


@pytest.mark.parametrize("formatter", [logs.PlainFormatter, logs.JsonFormatter])
def test_a_token_in_a_traceback_is_hidden(dealer, formatter):
    error = ValueError(dealer.token)
    record = logging.LogRecord("any", logging.ERROR, "", 0, "With %s", (dealer.token,), (ValueError, error, None))
    assert formatter().format(record).count("pit_[hidden]") == 2


def test_pages_carry_a_content_security_policy_and_a_request_id(client, db):
    answer = client.get("/sign-in", headers={"X-Request-ID": "not\x1b usable"})
    assert "default-src 'self'" in answer["Content-Security-Policy"]
    assert "unsafe" not in answer["Content-Security-Policy"]
    assert answer["X-Request-ID"].isalnum()


@pytest.mark.slow
def test_a_late_report_shows_in_the_metrics_and_on_the_floor(clock, game, boss, settings, tmp_path):
    def overdue():
        gauge = samples(boss.client.get("/metrics").text)["pitbook_report_overdue",]
        return gauge, "report for 2026-03-14" in boss.client.get("/floor").text

    settings.PITBOOK_HOME = tmp_path
    tamper("UPDATE core_house SET installed_at = '2026-03-14 12:00:00'")
    clock("15 06:29")
    boss.client.force_login(boss.user)
    assert overdue() == (0, False)
    clock("15 06:31")
    assert overdue() == (1, True)
    run_due_work()
    assert overdue() == (0, False)


def test_readiness_needs_this_releases_schema(client, db, checked_afresh):
    assert client.get("/readyz").status_code == 200
    MigrationRecorder(connection).record_unapplied(*MigrationLoader(None).graph.leaf_nodes("reports")[0])
    assert client.get("/readyz").json()["code"] == "not_migrated"
    MigrationRecorder(connection).record_applied("ledger", "9999_later")
    assert client.get("/readyz").json()["code"] == "newer_release"


def test_with_no_database_pages_say_so_and_the_server_still_lives(boss, settings, checked_afresh):
    def fail(*arguments):
        raise OperationalError("connection refused")

    settings.PITBOOK_METRICS_TOKEN = "scrape-me"
    boss.client.force_login(boss.user)
    with connection.execute_wrapper(fail):
        answers = {path: boss.client.get(path) for path in ("/floor", "/admin/", "/healthz", "/readyz", "/livez")}
        scraped = boss.client.get("/metrics", headers={"Authorization": "Bearer scrape-me"})

    assert [answer.status_code for answer in answers.values()] == [503, 503, 503, 503, 200]
    assert "The database is unavailable." in answers["/floor"].text
    assert samples(scraped.text)["pitbook_database_up",] == 0
