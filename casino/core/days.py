"""The gaming day: one for the whole casino, named by the date on which it starts, and cut into shifts."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db import connection
from django.utils import timezone

from casino.core.db.memo import once_per_snapshot
from casino.core.db.queries import fetch_one
from casino.core.errors import AgainstRules, Malformed, quoted
from casino.core.models import Calendar, GamingDay

EARLIEST_DAY = date(1970, 1, 1)
LATEST_DAY = date(2999, 12, 31)
ONE_DAY = timedelta(days=1)


def parse_day(text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise Malformed("invalid_day", "{text} is not a date; write it like 2026-03-14.", text=quoted(text)) from None
    _require_in_range(day)
    return day


def _require_in_range(day: date) -> None:
    if not EARLIEST_DAY <= day <= LATEST_DAY:
        raise AgainstRules(
            "invalid_day",
            "{day} is not between {earliest_day} and {latest_day}.",
            day=day,
            earliest_day=EARLIEST_DAY,
            latest_day=LATEST_DAY,
        )


def shift_at(day: GamingDay, moment: datetime) -> str:
    elapsed = (moment.astimezone(UTC) - day.starts_at).total_seconds()
    started = [shift["name"] for shift in day.shifts if shift["after_seconds"] <= elapsed]
    return str(started[-1] if started else day.shifts[0]["name"])


@once_per_snapshot
def _stored_between(first: date, last: date) -> dict[date, GamingDay]:
    return {row.day: row for row in GamingDay.objects.filter(day__range=(first, last))}


@once_per_snapshot
def _calendars_newest_first() -> list[Calendar]:
    return list(Calendar.objects.order_by("-id"))


class Days:
    """Finds gaming days, and caches those that it has read. Make one per action or report."""

    def __init__(self) -> None:
        self._known: dict[date, GamingDay] = {}
        self._calendars: list[Calendar] = []
        self._recent: GamingDay | None = None

    def today(self) -> GamingDay:
        return self.at(timezone.now())

    def at(self, moment: datetime) -> GamingDay:
        """Return the gaming day to which a moment belongs."""
        _require_in_range(moment.date())
        moment = moment.astimezone(UTC)
        day = self._recent
        if day is None:
            by = connection.ops.adapt_datetimefield_value(moment)
            day = fetch_one(GamingDay, "WHERE starts_at <= %s ORDER BY starts_at DESC LIMIT 1", by)
        if day is None or not day.starts_at <= moment < day.ends_at:
            day = self.named(moment.date())
            while moment < day.starts_at:
                day = self.named(day.day - ONE_DAY)
            while moment >= day.ends_at:
                day = self.named(day.day + ONE_DAY)
        self._recent = self._known.setdefault(day.day, day)
        return self._recent

    def named(self, day: date) -> GamingDay:
        if day not in self._known:
            stored = _stored_between(day - ONE_DAY, day + ONE_DAY)
            self._known[day] = stored.get(day) or self._work_out(day, stored)
        return self._known[day]

    def load_around(self, moments: Iterable[datetime]) -> None:
        """Read in one query the days that `at` would read one by one for these moments."""
        if wanted := {moment.date() + step * ONE_DAY for moment in moments for step in (-1, 0, 1)}:
            stored = _stored_between(min(wanted) - ONE_DAY, max(wanted) + ONE_DAY)
            for day in wanted - self._known.keys():
                self._known[day] = stored.get(day) or self._work_out(day, stored)

    def zone(self, day: date) -> ZoneInfo:
        return ZoneInfo(self.named(day).time_zone)

    def local(self, moment: datetime) -> datetime:
        """Return a moment in the casino's time zone."""
        return moment.astimezone(ZoneInfo(self.at(moment).time_zone))

    def from_clock(self, moment: datetime) -> datetime:
        """Convert a time to UTC.

        One with no zone is the casino's, and is refused if a clock change leaves it unclear.
        """
        _require_in_range(moment.date())
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
        zone = ZoneInfo(self.calendar(moment.date()).time_zone)
        earlier, later = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
        if earlier.utcoffset() != later.utcoffset():
            raise AgainstRules(
                "ambiguous_time",
                "The clocks in {key} changed around {moment}, so add its offset from UTC: {earlier} or {later}.",
                key=zone.key,
                moment=moment,
                earlier=earlier.isoformat(),
                later=later.isoformat(),
            )
        return earlier.astimezone(UTC)

    def store(self, day: GamingDay) -> None:
        """Fix a day's bounds for good. Call it before recording anything on that day."""
        if day._state.adding:
            GamingDay.objects.bulk_create([day], ignore_conflicts=True)
            day._state.adding = False

    def calendar(self, day: date) -> Calendar:
        self._calendars = self._calendars or _calendars_newest_first()
        return next(calendar for calendar in self._calendars if calendar.first_day <= day)

    def _shift_starts(self, day: date) -> list[datetime]:
        calendar = self.calendar(day)
        clock = [time.fromisoformat(shift["starts"]) for shift in calendar.shifts]
        # A time that the clocks skip or repeat is read with the offset in force before the change.
        return [
            datetime.combine(day + ONE_DAY * (start < clock[0]), start, ZoneInfo(calendar.time_zone)).astimezone(UTC)
            for start in clock
        ]

    def _work_out(self, day: date, neighbours: dict[date, GamingDay]) -> GamingDay:
        calendar, shift_starts = self.calendar(day), self._shift_starts(day)
        before, after = neighbours.get(day - ONE_DAY), neighbours.get(day + ONE_DAY)
        starts_at = before.ends_at if before else shift_starts[0]
        ends_at = after.starts_at if after else self._shift_starts(day + ONE_DAY)[0]
        offsets = [0] + [int((start - starts_at).total_seconds()) for start in shift_starts[1:]]
        return GamingDay(
            day=day,
            starts_at=starts_at,
            ends_at=ends_at,
            time_zone=calendar.time_zone,
            shifts=[
                {"name": shift["name"], "after_seconds": offset}
                for shift, offset in zip(calendar.shifts, offsets, strict=True)
            ],
        )
