import pytest

from tests.support.cast import RatedTable


@pytest.fixture
def rated(clock, boss, dealer, cage):
    """BAC-9, a rated table that opened at 20:00 on 14 March. It is now 23:00."""
    table = RatedTable("BAC-9", boss, boss, cage)
    clock("14 23:00")
    return table
