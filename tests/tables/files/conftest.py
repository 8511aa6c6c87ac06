import pytest

from casino.core.models import Calendar
from tests.tables.files.logs import Clerk


@pytest.fixture
def clerk(db, tmp_path):
    return Clerk(tmp_path)


@pytest.fixture
def in_new_york(db):
    """Clocks there skip 02:00 to 03:00 on 2025-03-09, and repeat 01:00 to 02:00 on 2025-11-02."""
    utc = Calendar.objects.get()
    Calendar.objects.create(first_day=utc.first_day.replace(year=2000), time_zone="America/New_York", shifts=utc.shifts)
