import pytest

from tests.support.cast import RatedTable, Staff, findings


@pytest.fixture(autouse=True)
def _books_reconcile(clock, db):
    """Whatever was approved or refused, `reconcile` must find no fault afterwards."""
    yield
    assert findings(level="fault") == []


@pytest.fixture
def other_boss(db):
    return Staff("other boss", "pit_boss")


@pytest.fixture
def table(boss, dealer, cage):
    """A rated table, whose tray sets no bound on a marker."""
    return RatedTable("BAC-9", boss, dealer, cage)
