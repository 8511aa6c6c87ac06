import pytest

from tests.support.cast import RatedTable, findings


@pytest.fixture(autouse=True)
def _books_reconcile(clock, cage):
    """Mei and Bo have cards and no credit. Whatever they do, `reconcile` must find no fault afterwards."""
    for card in ("Mei", "Bo"):
        cage.post("/patrons", patron=card)
    yield
    assert findings(level="fault") == []


@pytest.fixture
def rated(boss, cage):
    return RatedTable("BAC-9", boss, boss, cage)
