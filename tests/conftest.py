from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import setup_databases, teardown_databases

from casino.core import house
from casino.ops import startup
from casino.staff import rates
from tests.support import databases
from tests.support.cast import Game, Staff
from tests.support.tampering import drop_guards


def pytest_collection_finish():
    startup.tune_gc()


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    with django_db_blocker.unblock():
        if connection.vendor == "sqlite":
            connection.close()
            connection.settings_dict["NAME"] = connection.settings_dict["TEST"]["NAME"]
            databases.copy_migrated_sqlite(connection.settings_dict["NAME"])
        else:
            created = setup_databases(verbosity=0, interactive=False, serialized_aliases=())
            # Autovacuum cannot see uncommitted rows. It would call the tables empty, and plans would take hours.
            with connection.cursor() as cursor:
                for table in connection.introspection.table_names():
                    cursor.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
    yield
    if connection.vendor != "sqlite":
        with django_db_blocker.unblock():
            teardown_databases(created, verbosity=0)


@pytest.fixture(autouse=True)
def _clean_slate(request):
    """Tests that commit are cleaned up by emptying every table, which the guards would refuse."""
    marker = request.node.get_closest_marker("django_db")
    commits = (marker and marker.kwargs.get("transaction")) or {"transactional_db", "live_server"} & {
        *request.fixturenames
    }
    if commits:
        request.getfixturevalue("transactional_db")
    yield
    house.currency.cache_clear()
    rates.forget_all()
    if commits:
        connection.close()
        drop_guards()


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
