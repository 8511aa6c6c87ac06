import pytest

from tests.tables.files.records.office import Office


@pytest.fixture
def office(db, tmp_path):
    return Office(tmp_path)


@pytest.fixture
def pages(client):
    """Sign in as a member of staff, and return the client."""

    def sign_in(staff):
        client.force_login(staff.user)
        return client

    return sign_in
