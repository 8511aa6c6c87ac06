import pytest

from tests.support.cast import findings, run


@pytest.fixture(autouse=True)
def _no_second_person(db, request):
    """These tests are of what a correction does. tests/tables/approvals has who must approve a large one."""
    if "clock" in request.fixturenames:
        request.getfixturevalue("clock")  # Otherwise this entry would lie in the test's future.
    run("house", "--approval-above", "")


@pytest.fixture
def books_reconcile(db):
    """Whatever a test has corrected, `reconcile` must find no fault afterwards."""
    yield
    assert findings(level="fault") == []
