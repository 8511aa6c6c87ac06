import pytest

from tests.support.cast import findings


@pytest.fixture
def books_reconcile(db):
    """Whatever a test has corrected, `reconcile` must find no fault afterwards."""
    yield
    assert findings(level="fault") == []
