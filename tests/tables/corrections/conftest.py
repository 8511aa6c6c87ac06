import pytest

from tests.support.cast import findings, run


@pytest.fixture(autouse=True)
def _no_second_person(db):
    """These tests are of what a correction does. tests/tables/approvals has who must approve a large one."""
    run("house", "--approval-above", "")


@pytest.fixture
def books_reconcile(db):
    """Whatever a test has corrected, `reconcile` must find no fault afterwards."""
    yield
    assert findings(level="fault") == []
