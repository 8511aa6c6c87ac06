"""Stores a small database of this release, and what it reports: `python -m tests.releases.store`.

Run it once with DATABASE_URL naming an empty PostgreSQL database, and once without.
Once a release is out, its folder never changes.
"""

import gzip
import json
import os
from datetime import UTC, datetime
from pathlib import Path

import django
import time_machine

RANGE = ("--from", "2026-03-01", "--to", "2026-03-31")
GROUPINGS = ("table", "day", "shift", "dealer", "bet", "patron")


def store(traveller):
    from django.conf import settings
    from django.db import connection
    from django.test.utils import setup_test_environment

    from casino.core.db.database import make_ready
    from casino.ops import backups
    from casino.ops.command_line import version
    from tests.support.cast import findings, hold
    from tests.support.full_day import DAY, play_a_full_day

    setup_test_environment()
    make_ready(migrate=True)
    floor = play_a_full_day(lambda at: traveller.move_to(datetime.fromisoformat(f"2026-03-{at}").replace(tzinfo=UTC)))
    expected = {
        "note": "Simulated play. The token opens this test database and nothing else.",
        "token": floor.boss.token,
        "findings": findings(),
        "reports": {by: hold(*RANGE, "--by", by) for by in GROUPINGS},
        "nightly": floor.boss.get(f"/reports/nightly/{DAY}"),
    }
    backups.back_up(backup := settings.PITBOOK_HOME / "backup")
    folder = Path(__file__).parent / version()
    folder.mkdir(exist_ok=True)
    for name, content in (("backup", backup.read_bytes()), ("json", json.dumps(expected, indent=1).encode())):
        (folder / f"{connection.vendor}.{name}.gz").write_bytes(gzip.compress(content, mtime=0))
    print(f"Stored {connection.vendor} in {folder}.")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with time_machine.travel(datetime(2026, 3, 14, 12, tzinfo=UTC), tick=False) as clock:
        store(clock)
