import pytest

from tests.support.month_end import close_march, play_march


@pytest.fixture
def march(db, clock):
    return play_march(clock)


@pytest.fixture
def closed_march(db, clock):
    return close_march(clock)
