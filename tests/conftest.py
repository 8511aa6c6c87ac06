import pytest
from django.db import connection

from casino.core import house
from tests.support.tampering import drop_guards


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
    if commits:
        connection.close()
        drop_guards()
