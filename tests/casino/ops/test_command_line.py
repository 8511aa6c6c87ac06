import os
import re
import signal
import socket

import pytest

from tests.casino.ops.installation import PATIENCE_SECONDS, PITBOOK


def test_help_lists_pitbooks_own_commands_and_makes_no_folder(embedded):
    listed = re.findall(r"^  (\w+)  +\w", embedded.output(), re.MULTILINE)
    assert listed[:2] == ["demo", "serve"]
    assert {"odds", "simulate", "hold_report", "patron_statement", "migrate"} <= set(listed)
    assert "createsuperuser" not in embedded.output("help", "--commands")
    assert "--no-serve" in embedded.output("demo", "--help")
    assert re.fullmatch(r"pitbook \d+\.\d+\.\d+\n", embedded.output("--version"))
    assert not any(embedded.folder.iterdir())


@pytest.mark.parametrize(
    ("command", "variables", "says"),
    [
        ("createsuperuser", {}, "pitbook add_staff"),
        ("reconcil", {}, "Did you mean `reconcile`?"),
        ("house", {"DATABASE_URL": "mysql://localhost/books"}, "DATABASE_URL must start with postgres://"),
        ("migrate", {"DATABASE_URL": "postgres://localhost:port/books"}, "DATABASE_URL cannot be read"),
        ("migrate", {"DATABASE_URL": "postgres://localhost"}, "DATABASE_URL names no database"),
        ("serve", {"CELERY_BROKER_URL": "localhost:6379"}, "CELERY_BROKER_URL must be written like"),
        ("migrate", {"PITBOOK_TIME_ZONE": "Macau/Asia"}, "PITBOOK_TIME_ZONE: 'Macau/Asia' is not a time zone"),
        ("house", {"PITBOOK_CURRENCY": "chips"}, "PITBOOK_CURRENCY: 'CHIPS' is not an ISO 4217"),
        ("serve", {"PITBOOK_DAY_STARTS": "6am"}, "PITBOOK_DAY_STARTS: '6am' is not a time of day"),
        ("migrate", {"PITBOOK_HOME": f"{os.devnull}/home"}, "set PITBOOK_HOME to another"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(embedded, command, variables, says):
    assert says in embedded.refusal(command, **variables)
    assert not any(embedded.folder.iterdir())


@pytest.mark.parametrize("command", ["migrate", "hold_report"])
def test_an_unreachable_postgresql_gets_one_line_without_its_password(embedded, command):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"postgres://pit:hunter2@127.0.0.1:{server.getsockname()[1]}/books"
        line = embedded.refusal(command, DATABASE_URL=url)
    assert "The database in DATABASE_URL cannot be used" in line
    assert "hunter2" not in line


def test_a_file_that_is_no_database_is_named(embedded):
    embedded.home.mkdir()
    (embedded.home / "pitbook.sqlite3").write_text("Not a database. " * 100)
    assert "pitbook.sqlite3 cannot be used" in embedded.refusal("house")


def test_a_seed_that_contradicts_the_database_is_refused(configured):
    configured.output("migrate", PITBOOK_CURRENCY="HKD")
    for command in ("migrate", "house"):
        line = configured.refusal(command, PITBOOK_CURRENCY="EUR")
        assert "PITBOOK_CURRENCY is EUR, but this database uses HKD" in line


def test_pytables_in_the_same_environment_is_named(embedded):
    record = embedded.folder / "tables-3.10.2.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: tables\nVersion: 3.10.2\n")
    assert "PyTables is installed here" in embedded.refusal("odds", PYTHONPATH=str(embedded.folder))


def test_a_closed_pipe_is_quiet(embedded):
    reader, writer = os.pipe()
    os.close(reader)
    result = embedded.run("odds", "--decks", "infinite", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


def test_ctrl_c_is_quiet(embedded):
    demo = embedded.start(*PITBOOK, "demo", "--no-serve")
    demo.until_it_says("Simulating")
    demo.process.send_signal(signal.SIGINT)
    assert demo.process.wait(PATIENCE_SECONDS) == 130
    assert "Traceback" not in demo.notes()
