"""The versions of what Pitbook takes from the machine."""

import sqlite3
import subprocess
import sys
from importlib import resources

import pytest
import tzdata
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from casino.ops import startup


@pytest.mark.parametrize(
    ("name", "text", "offset"),
    [
        ("tzdata.zi", "# version 2025b\n", "+0800"),
        ("tzdata.zi", f"# version {tzdata.IANA_VERSION}\n", "+0800"),
        ("README", "An edition with no name.", "+0800"),
        ("tzdata.zi", "# version 2999a\n", "+0900"),
        ("+VERSION", "2999a\n", "+0900"),
    ],
)
def test_the_systems_zone_data_is_used_only_if_it_is_newer_than_the_packages(embedded, tmp_path, name, text, offset):
    system = tmp_path / "zoneinfo"
    (system / "Asia").mkdir(parents=True)
    (system / "Asia/Macau").write_bytes(resources.files("tzdata").joinpath("zoneinfo/Asia/Tokyo").read_bytes())
    (system / name).write_text(text)
    ask = "from datetime import datetime; print(f'{datetime(2026, 3, 14, tzinfo=zoneinfo.ZoneInfo(zone)):%z}')"
    script = f"import casino.settings, zoneinfo; zone = 'Asia/Macau'; {ask}"

    said = subprocess.check_output(
        [sys.executable, "-c", script], env=embedded.environment | {"PYTHONTZPATH": str(system)}, text=True
    )

    assert said.strip() == offset


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL needs no SQLite.")
def test_an_sqlite_that_could_not_store_a_hand_is_refused_at_the_start(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(ImproperlyConfigured, match=r"needs SQLite 3\.35 or newer, and this Python has 3\.34\.1"):
        startup.prepare()
