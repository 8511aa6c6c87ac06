"""The parts of `serve` and `demo` that need no whole installation."""

import os
import socket
import sys

import pytest

from casino.core.errors import Malformed
from casino.ops import demo_home
from casino.ops.server import Address
from casino.ops.supervisor import Child, Program
from tests.casino.ops.installation import eventually


@pytest.mark.parametrize("text", ["", "localhost", ":8000", "localhost:", "localhost:65536", "::1:80", "http://a:80"])
def test_a_bind_needs_a_host_and_a_port(text):
    with pytest.raises(Malformed):
        Address.parse(text)


def test_a_bind_allows_its_own_host_unless_the_hosts_are_listed(monkeypatch):
    monkeypatch.delenv("PITBOOK_ALLOWED_HOSTS", raising=False)
    assert Address.parse("[::1]:80").allowed_hosts() == ["localhost", "127.0.0.1", "[::1]"]
    assert "pit.example" in Address.parse("Pit.Example:80").allowed_hosts()
    everywhere = Address.parse("0.0.0.0:80").allowed_hosts()
    assert socket.gethostname().lower() in everywhere
    assert "*" not in everywhere

    monkeypatch.setenv("PITBOOK_ALLOWED_HOSTS", "a.example, b.example")
    assert Address.parse("0.0.0.0:80").allowed_hosts() == ["a.example", "b.example"]


@pytest.mark.slow
def test_a_failing_program_waits_longer_each_time_until_it_has_run_steadily(tmp_path):
    notes = []
    child = Child(Program("job", [sys.executable, "-S", "-c", "raise SystemExit(3)"], {}, tmp_path), notes.append)

    def fail(*, started, ended):
        child.keep_running(started)
        eventually(lambda: not child.is_running)
        child.keep_running(ended)

    fail(started=0, ended=0)
    child.keep_running(0.4)
    assert not child.is_running
    for moment in range(100, 800, 100):
        fail(started=moment, ended=moment)
    fail(started=1000, ended=2000)
    delays = ["0.5", "1", "2", "4", "8", "16", "30", "30", "0.5"]
    assert notes == [f"The job exited with status 3; starting it again in {delay} s." for delay in delays]


@pytest.fixture
def claim(tmp_path, monkeypatch):
    """Claims a demo folder under `tmp_path`, as a new process with these variables would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo_home, "_claims", {})

    def claim(**variables):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", variables)
            demo_home.claim()
        assert set(variables) == {"PITBOOK_HOME"}
        return tmp_path / variables["PITBOOK_HOME"]

    yield claim
    end_the_demos()


def end_the_demos():
    for marker in demo_home._claims.values():
        marker.close()


def test_a_demo_reuses_its_folder_only_once_nothing_runs_there(claim):
    first = claim(DATABASE_URL="postgres://real/books", CELERY_BROKER_WRITE_URL="redis://real")
    assert (first.name, claim().name) == (".pitbook-demo", ".pitbook-demo-2")
    end_the_demos()
    with demo_home.kept_from_demos(first):
        assert claim().name == ".pitbook-demo-2"
    assert claim() == first


def test_a_demo_leaves_alone_a_folder_that_is_not_a_demos_or_is_the_users_home(claim, tmp_path):
    (tmp_path / ".pitbook-demo").mkdir()
    assert claim().name == ".pitbook-demo-2"
    end_the_demos()
    assert claim(PITBOOK_HOME=".pitbook-demo-2").name == ".pitbook-demo-3"


def test_a_demo_clears_only_its_own_files(claim):
    folder = claim()
    (folder / "reports").mkdir()
    for name in ("pitbook.sqlite3", "reports/hold-2026-03-14-r1.csv", "reports/mine.csv", "pitbook.sqlite3.kept"):
        (folder / name).touch()
    demo_home.clear(folder)
    left = {path.name for path in folder.rglob("*") if path.is_file()}
    assert left == {demo_home.MARKER, "mine.csv", "pitbook.sqlite3.kept"}
