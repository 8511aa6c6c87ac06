"""An upgrade from 0.1.0 is killed at one point after another. Each run takes up what the last one left."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.casino.ops.installation import free_port, get
from tests.casino.ops.test_releases import FIRST, as_far_as
from tests.releases.store import RANGE
from tests.support import databases

RECORDING = r'INSERT INTO "django_migrations".*'
# When to kill, by a pattern for a statement and its parameters. Only SQLite can be killed during one.
POINTS = [
    ("after", RECORDING + "unfinished"),
    ("before", RECORDING + "'core'"),
    ("before", "ledger_seal"),
    ("before", RECORDING + "'ledger'"),
    ("after", 'UPDATE "reports_storedreport"'),
    ("before", RECORDING + "'reports'"),
    ("before", RECORDING + "'staff'"),
    ("during", "^VACUUM"),
    ("after", "^(VACUUM|TRUNCATE)"),
    # SQLite has then lost a table and its triggers.
    ("after", 'DROP TABLE "tables_bet"|ALTER TABLE "tables_bet"'),
    ("before", RECORDING + "'tables'"),
    ("before", "(DROP|REPLACE) TRIGGER"),
    ("before", "CREATE .*TRIGGER tables_hand_no_update"),
    ("after", "INSERT INTO ledger_seal"),
    ("before", 'DELETE FROM "django_migrations"'),
]
# Forking saves starting Django for each point.
KILL_AT_EACH = """
import gc, json, os, re, signal, sys
import django
os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
django.setup()
gc.disable()
from django.db import connection
from casino.core.db import database
from casino.ops import command_line

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def watch(execute, sql, parameters, *more):
    found = re.search(pattern, f"{sql} {parameters}")
    if found and when == "during":
        connection.connection.set_progress_handler(die, 2000)
    if found and when == "before":
        die()
    result = execute(sql, parameters, *more)
    if found and when == "after":
        die()
    return result

for when, pattern in json.loads(sys.argv[1]):
    if when == "during" and connection.vendor != "sqlite":
        continue
    if not (child := os.fork()):
        connection.execute_wrappers.append(watch)
        command_line.run(["migrate", "--skip-checks", "--verbosity=0"])
        os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL, f"It was not killed {when} {pattern}."
    assert database.needs_migrating(), f"It would be served after a kill {when} {pattern}."
    connection.close()
"""
WHAT_IS_LEFT = """
from casino.core.db import database, guards
from ledger.models import Entry
print(database.needs_migrating(), guards.missing(), Entry.objects.filter(kind="records_sealed").count())
"""


def as_0_1_0_left_it(installation):
    """Put the stored database in place without migrating it, and return what it reported."""
    url = installation.environment.get("DATABASE_URL")
    engine = "postgresql" if url else "sqlite"
    backup, expected = (gzip.decompress((FIRST / f"{engine}.{name}.gz").read_bytes()) for name in ("backup", "json"))
    installation.home.mkdir()
    if url:
        subprocess.run(["pg_restore", "--no-owner", f"--dbname={url}"], input=backup, check=True)
    else:
        (installation.home / "pitbook.sqlite3").write_bytes(backup)
    return json.loads(expected)


def kill_at(points, installation):
    killer = installation.start(sys.executable, "-c", KILL_AT_EACH, json.dumps(points))
    assert killer.process.wait() == 0, killer.notes()


def test_an_upgrade_that_is_killed_again_and_again_is_never_served_and_ends_whole(configured):
    expected = as_0_1_0_left_it(configured)

    kill_at(POINTS, configured)

    # On SQLite the next command finishes it.
    if "DATABASE_URL" in configured.environment:
        assert "run `pitbook migrate` first" in configured.refusal("reconcile")
        configured.output("migrate")
    found = json.loads(configured.output("reconcile", "--format", "json"))["findings"]
    assert as_far_as(found, expected["findings"]) == as_far_as(expected["findings"], expected["findings"])
    report = json.loads(configured.output("hold_report", *RANGE, "--by", "patron", "--format", "json"))
    then = expected["reports"]["patron"] | {"day_open": False}
    assert as_far_as(report, then) == as_far_as(then, then)
    assert configured.output("shell", "--no-imports", "-c", WHAT_IS_LEFT) == "False [] 1\n"


def test_a_server_that_started_while_the_database_was_away_does_not_serve_it_half_upgraded(configured):
    if not (url := configured.environment.get("DATABASE_URL")):
        pytest.skip("It runs when DATABASE_URL names PostgreSQL.")
    token, port, name = as_0_1_0_left_it(configured)["token"], free_port(), url.rpartition("/")[2]
    kill_at([("before", "REPLACE TRIGGER")], configured)
    databases.on_postgres_server(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    web = configured.start(
        sys.executable, "-m", "gunicorn", "casino.wsgi", f"-b127.0.0.1:{port}", "--no-control-socket"
    )
    web.until(lambda: get(port, "/livez"))

    databases.on_postgres_server(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert get(port, "/api/v1/me", Authorization=f"Bearer {token}")[0] == 503
    assert "run `pitbook migrate`" in web.notes()
    configured.output("migrate")
    assert get(port, "/api/v1/me", Authorization=f"Bearer {token}")[0] == 200
