from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management.base import CommandError

from casino.core import house
from casino.core.days import Days, shift_at
from casino.core.errors import DomainError
from tests.support.cast import run, use_calendar

pytestmark = pytest.mark.django_db


def hours(day):
    bounds = Days().named(day)
    return (bounds.ends_at - bounds.starts_at) / timedelta(hours=1)


def test_clock_changes_make_a_day_23_or_25_hours():
    use_calendar("America/Los_Angeles", "06:00")
    assert [hours(date(2026, month, day)) for month, day in ((3, 7), (3, 8), (10, 31))] == [23, 24, 25]


@pytest.mark.parametrize(
    ("zone", "starts"),
    [
        ("America/New_York", "02:30"),
        ("America/New_York", "01:30"),
        ("Pacific/Kiritimati", "00:00"),
        ("Australia/Lord_Howe", "23:59"),
    ],
)
def test_every_moment_belongs_to_exactly_one_day_even_when_its_start_is_skipped_or_repeated(zone, starts):
    use_calendar(zone, starts)
    days, day = Days(), date(2026, 1, 1)
    for _ in range(365):
        bounds, day = days.named(day), day + timedelta(days=1)
        assert bounds.ends_at == days.named(day).starts_at
        assert days.at(bounds.starts_at).day == days.at(bounds.ends_at - timedelta(microseconds=1)).day == bounds.day


def test_shifts_follow_the_wall_clock_through_a_change():
    use_calendar("America/Los_Angeles", "06:00")
    days = Days()
    moments = [
        days.from_clock(datetime.fromisoformat(f"2026-03-{text}")) for text in ("07 13:59", "07 14:00", "08 05:59")
    ]
    assert [(days.at(m).day.day, shift_at(days.at(m), m)) for m in moments] == [(7, "day"), (7, "swing"), (7, "grave")]


def test_a_time_that_happened_twice_needs_its_offset():
    use_calendar("America/Los_Angeles", "06:00")
    with pytest.raises(DomainError, match="01:30:00-07:00 or 2026-11-01T01:30:00-08:00"):
        Days().from_clock(datetime.fromisoformat("2026-11-01 01:30"))


def test_a_new_hour_applies_from_a_future_day_and_leaves_no_gap(clock):
    with pytest.raises(CommandError, match="earliest day for a change is 2026-03-16"):
        run("house", "--day-starts", "04:00", "--from", "2026-03-15")

    shown = run("house", "--day-starts", "04:00", "--from", "2026-03-16")

    assert "UTC; day from 04:00, swing from 12:00, grave from 20:00" in shown
    assert [hours(date(2026, 3, day)) for day in (14, 15, 16)] == [24, 22, 24]
    assert Days().at(datetime(2026, 3, 16, 5, tzinfo=UTC)).day == date(2026, 3, 16)


def test_shifts_out_of_order_are_refused(clock):
    with pytest.raises(CommandError, match="in the day's order"):
        run("house", "--shifts", "a=06:00,b=22:00,c=14:00", "--from", "2026-04-01")


@pytest.mark.parametrize(
    ("variable", "agrees", "differs"),
    [
        ("PITBOOK_CURRENCY", "usd", "EUR"),
        ("PITBOOK_TIME_ZONE", "utc", "Asia/Macau"),
        ("PITBOOK_DAY_STARTS", "6:00", "07:00"),
    ],
)
def test_a_variable_that_contradicts_the_database_is_refused(settings, variable, agrees, differs):
    setattr(settings, variable, agrees)
    house.require_environment_to_agree()
    setattr(settings, variable, differs)
    with pytest.raises(DomainError, match=f"{variable} is {differs}, but this database uses"):
        house.require_environment_to_agree()
