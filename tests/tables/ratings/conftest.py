import pytest

from tests.support.cast import RatedTable


@pytest.fixture
def table(clock, boss, dealer, cage):
    """Rated baccarat, open since 20:00 with 30,000.00. It is now 23:00."""
    table = RatedTable("BAC-9", boss, dealer, cage)
    clock("14 23:00")
    return table
