"""Stores a small database of this release on each engine, and what it answers: `python -m tests.releases.store`.

It starts a PostgreSQL of its own. Once a release is out, its folder never changes.
"""

import gzip
import json
import os
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import django
import time_machine

RANGE = ("--from", "2026-03-01", "--to", "2026-03-31")
GROUPINGS = ("table", "day", "shift", "dealer", "bet", "patron")
# Only an upgrade or a restore makes these, and the tests do both.
_MADE_ON_OPENING = {"records_sealed", "books_restored"}


def _require_every_kind():
    from django.apps import apps

    from casino.pit.labels import ENTRIES
    from ledger.models import Entry
    from tables.kinds import EntryKind

    lacking = {*ENTRIES, *EntryKind} - {*Entry.objects.values_list("kind", flat=True)} - _MADE_ON_OPENING
    for app in ("core", "ledger", "staff", "tables", "reports"):
        lacking |= {
            model.__name__ for model in apps.get_app_config(app).get_models() if not model._base_manager.exists()
        }
    # It takes tampering to make a fault, and the stored books must reconcile.
    lacking -= {"HistoryFault"}
    assert not lacking, f"Add these to the story: {', '.join(sorted(lacking))}."


def _paths_to_every_record():
    from ledger.models import Entry
    from reports.models import StoredReport
    from tables.models import Hand, Patron, Table, Trip

    lists = (
        "tables",
        "held-entries",
        "ratings",
        "boxes",
        "slips",
        "pit-calls",
        "debts",
        "trips",
        "approvals",
        "imports",
    )
    yield from (f"/{name}" for name in (*lists, "alerts", "calibrations", "reports/months/2026-02"))
    yield from (f"/reports/hold?from=2026-02-01&to=2026-03-16&by={by}" for by in (*GROUPINGS, "pit", "game"))
    yield from (
        f"/entries?limit=200&before={pk + 1}"
        for pk in [*Entry.objects.order_by("-pk").values_list("pk", flat=True)][::200]
    )
    for day, revision in StoredReport.objects.values_list("day", "revision"):
        yield f"/reports/nightly/{day}?revision={revision}"
    for code in Table.objects.filter(withdrawn=False).values_list("code", flat=True):
        yield from (f"/tables/{code}{part}" for part in ("", "/rules", "/counts", "/shoes"))
    for card in Patron.objects.filter(removed="").values_list("card", flat=True):
        yield from (f"/patrons/{card}{part}" for part in ("", "/identity", "/exclusions", "/duplicates", "/statement"))
    yield from (f"/trips/{pk}" for pk in Trip.objects.values_list("pk", flat=True))
    yield from (f"/hands/{pk}" for pk in Hand.objects.values_list("pk", flat=True))


def read(paths, token, at):
    """What the API answers at each path at a fixed time, since ages and open ratings move with the clock."""
    from django.test import Client

    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    with time_machine.travel(datetime.fromisoformat(at), tick=False):
        answers = {path: client.get(f"/api/v1{path}") for path in paths}
    assert not (refused := {path: each.text for path, each in answers.items() if each.status_code != 200}), refused
    return {path: answer.json() for path, answer in answers.items()}


def store(traveller):
    from django.conf import settings
    from django.db import connection
    from django.test.utils import setup_test_environment
    from django.utils import timezone

    from casino.core.db.database import make_ready
    from casino.ops import backups
    from casino.ops.environment import version
    from tests.releases import story
    from tests.support.cast import findings, hold
    from tests.support.full_day import DAY

    def clock(at):
        traveller.move_to(datetime.fromisoformat(at if "-" in at else f"2026-03-{at}").replace(tzinfo=UTC))

    setup_test_environment()
    make_ready(migrate=True)
    floor = story.play(clock)
    _require_every_kind()
    assert not findings(level="fault"), findings(level="fault")
    now = timezone.now().isoformat()
    expected = {
        "note": "Simulated play. The token opens this test database and nothing else.",
        "token": floor.boss.token,
        "read_at": now,
        "answers": read(list(_paths_to_every_record()), floor.boss.token, now),
        "nightly": floor.boss.get(f"/reports/nightly/{DAY}"),
    }
    backups.back_up(backup := settings.PITBOOK_HOME / "backup")
    # The commands are tested on the real clock, by when every day of the story is long over.
    clock("2026-12-01 12:00")
    expected |= {"findings": findings(), "reports": {by: hold(*RANGE, "--by", by) for by in GROUPINGS}}
    folder = Path(__file__).parent / version()
    folder.mkdir(exist_ok=True)
    for name, content in (("backup", backup.read_bytes()), ("json", json.dumps(expected, indent=1).encode())):
        (folder / f"{connection.vendor}.{name}.gz").write_bytes(gzip.compress(content, mtime=0))
    print(f"Stored {connection.vendor} in {folder}.")


def _store_on_each_engine():
    from tests.support.databases import clean_environment
    from tests.support.paths import CHECKOUT

    one = f"{shlex.quote(sys.executable)} -m tests.releases.store --one-engine"
    script = f"{one}; source .ci/services.sh; start_services; {one}"
    return subprocess.run(["bash", "-ec", script], cwd=CHECKOUT, env=clean_environment()).returncode


if __name__ == "__main__":
    if sys.argv[1:] != ["--one-engine"]:
        sys.exit(_store_on_each_engine())
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with time_machine.travel(datetime(2026, 3, 14, 12, tzinfo=UTC), tick=False) as clock:
        store(clock)
