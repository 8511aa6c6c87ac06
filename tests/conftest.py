import re
from datetime import UTC, datetime
from functools import cache

import pytest
from django.db import connection
from django.test import TransactionTestCase

from casino.core import house
from casino.ops import startup
from casino.staff import rate_limits
from reports.formats import FORMATS
from tests import selection
from tests.support import databases
from tests.support.cast import Game, Staff


def pytest_configure(config):
    for name, meaning in selection.MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark the tests before `-m` chooses among them, and sort them after pytest-django has."""
    for item in items:
        selection.mark(item)
    yield
    items.sort(key=selection.longest_first)


def pytest_collection_finish():
    startup.tune_gc()


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    name = connection.settings_dict["NAME"] = connection.settings_dict["TEST"]["NAME"]
    with django_db_blocker.unblock():
        databases.reset()
    with pytest.MonkeyPatch.context() as patch:
        # After a test that commits, Django would empty every table, which the guards refuse.
        patch.setattr(TransactionTestCase, "_fixture_teardown", lambda test: databases.reset())
        yield
    if connection.vendor == "postgresql":
        databases.on_postgres_server(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(autouse=True)
def _forget_the_last_test():
    yield
    house.currency.cache_clear()
    rate_limits.forget_all()


@cache
def _may_look_at_documents(path):
    return re.search("pdf|xlsx|workbook|formats|download|published|caplog", path.read_text().lower())


@pytest.fixture(autouse=True)
def _blank_documents(request, monkeypatch):
    """A night's PDF and workbook take long to write, so they are empty for a test file that never mentions them."""
    are_needed = _may_look_at_documents(request.path) or request.node.get_closest_marker("exhaustive")
    for form in () if are_needed else ("pdf", "xlsx"):
        monkeypatch.setitem(FORMATS, form, FORMATS[form]._replace(write=lambda report: b""))


@pytest.fixture
def boss(db):
    return Staff("boss", "pit_boss")


@pytest.fixture
def dealer(db):
    return Staff("dealer", "dealer")


@pytest.fixture
def cage(db):
    return Staff("cage", "cage")


@pytest.fixture
def auditor(db):
    return Staff("auditor", "auditor")


@pytest.fixture
def game(boss, dealer):
    """BAC-1, open with 30,020.00 in its tray and a shoe under way."""
    return Game("BAC-1", boss, dealer).start()


@pytest.fixture
def other_game(boss):
    return Game("BAC-2", boss, Staff("other dealer", "dealer")).start()


@pytest.fixture
def clock(time_machine):
    """Stops the clock at 20:00 UTC on 14 March 2026. `clock("15 06:10")` moves it to that day and time in March."""

    def move_to(moment):
        text = moment if "-" in moment else f"2026-03-{moment}"
        time_machine.move_to(datetime.fromisoformat(text).replace(tzinfo=UTC), tick=False)

    move_to("14 20:00")
    return move_to
