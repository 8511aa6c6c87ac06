import json
import re
import shlex
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.casino.ops.installation import PATIENCE_SECONDS, PITBOOK, eventually, get, is_alive

FROM_MODELS = """
import django
django.setup()
from casino.core.db import database
database.create_from_models()
"""


def shape_of(home):
    """A database's columns, keys, checks, indexes and guards, its migrations, and how many rows each table has.

    The order of columns is left out, since one that a migration added comes last.
    """
    with closing(sqlite3.connect(home / "pitbook.sqlite3")) as database:
        shape = {"applied": sorted(database.execute("SELECT app, name FROM django_migrations"))}
        for kind, name, sql in database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL"):
            shape[name] = sorted(sql.replace(",", "").split()) if kind == "trigger" else sql
            if kind == "table":
                parts = sorted(sql.partition("(")[2].removesuffix(")").split(", "))
                rows = name != "sqlite_sequence" and database.execute(f"SELECT count(*) FROM {name}").fetchone()
                shape[name] = parts, rows
        return shape


def test_the_demos_database_is_the_one_that_the_migrations_make(embedded):
    (home := embedded.folder / "from-models").mkdir()
    variables = {"DJANGO_SETTINGS_MODULE": "casino.settings", "PITBOOK_HOME": str(home)}
    making = embedded.start(sys.executable, "-c", FROM_MODELS, **variables)
    assert making.process.wait(PATIENCE_SECONDS) == 0, making.notes()
    assert shape_of(home) == shape_of(embedded.migrated().home)


def test_the_demo_reports_then_plays_on_far_from_the_real_installation(embedded):
    real = {"DATABASE_URL": f"sqlite:///{embedded.folder}/real.sqlite3", "CELERY_BROKER_URL": "not even a URL"}
    demo = embedded.start(*PITBOOK, "demo", "--bind", "127.0.0.1:0", **real)
    port = demo.port()

    (*_, last_night) = sorted((embedded.folder / ".pitbook-demo" / "reports").glob("*-r1.txt"))
    assert demo.output().strip() == last_night.read_text().strip()
    assert "SIMULATED PLAY" in demo.output()
    assert "PROVISIONAL" not in demo.output()
    report = json.loads(last_night.with_suffix(".json").read_text())
    assert [finding for finding in report["findings"] if finding["level"] == "fault"] == []
    assert [row["basis"] for row in report["rows"]] == ["exact"] * 2 + ["rated"] * 5 + ["exact"]
    assert float(report["rows"][-1]["rolling_turnover"]) > 0
    assert len(report["premium"]["trips"]) == 1
    assert [row["key"] for row in report["breakdowns"]["game"]] == ["baccarat", "blackjack", "roulette"]
    (alert,) = report["alerts"]
    assert alert["kind"] == "first_card"
    assert f"Planted first-card: patron {alert['name']} " in demo.notes()
    assert [path.name for path in embedded.folder.iterdir()] == [".pitbook-demo"]

    tokens = dict(re.findall(r"(\w+) +\w{4}-\w{4}-\w{4} +(pit_\S+)", demo.notes()))
    assert list(tokens) == ["boss", "dealer", "cage", "auditor"]
    assert get(port, "/api/v1/docs")[0] == 200
    _home, program, *script = shlex.split(re.search("reach this casino as (.*) COMMAND", demo.notes())[1])
    assert shutil.which(program)
    assert all(Path(name).is_file() for name in script)

    def table(code):
        return json.loads(get(port, f"/api/v1/tables/{code}", Authorization=f"Bearer {tokens['boss']}")[1])

    assert json.loads(get(port, "/api/v1/ratings?open=true", Authorization=f"Bearer {tokens['boss']}")[1])["ratings"]
    asked = json.loads(get(port, "/api/v1/approvals", Authorization=f"Bearer {tokens['boss']}")[1])["approvals"]
    assert [request["state"] for request in asked] == ["waiting", "approved"]
    for card, field, value in (("SIM-A2", "cards", ["SIM-A1", "SIM-A2"]), ("SIM-X1/exclusions", "may_play", False)):
        patron = json.loads(get(port, f"/api/v1/patrons/{card}", Authorization=f"Bearer {tokens['boss']}")[1])
        assert patron[field] == value
    shoe = table("SIM-2")["shoe"]
    demo.until(lambda: table("SIM-2")["shoe"] != shoe)
    assert table(demo.until_it_says(r"(\S+) is open and unattended")[1])["seats"] == []

    family = demo.descendants()
    demo.process.send_signal(signal.SIGINT)
    assert demo.process.wait(PATIENCE_SECONDS) == 0
    eventually(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in demo.notes()
