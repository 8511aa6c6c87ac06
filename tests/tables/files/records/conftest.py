import pytest

from tests.tables.files.records.office import Office


@pytest.fixture
def office(db, tmp_path):
    return Office(tmp_path)
