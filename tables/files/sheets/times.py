"""Reading a file's dates and times, and placing each in a gaming day."""

from datetime import UTC, date, datetime, time, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from casino.core.days import EARLIEST_DAY, LATEST_DAY, ONE_DAY, Days
from casino.core.errors import quoted
from tables.files.sheets.dates import WrittenTime, likely_readings, parse_written_time, zone_named
from tables.files.sheets.findings import unreadable
from tables.files.sheets.options import DateOrder, ReadOptions
from tables.files.sheets.values import Convention
from tables.files.sheets.workbooks import NativeCell


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class When(NamedTuple):
    """A moment in Unix seconds, and the ordinal of its gaming day."""

    at: int
    day: int
    # A time in the hour that the clocks repeat happens twice: first at `at`, and then at this.
    second_at: int | None = None


class Times:
    """Reads a file's dates and times. Pass every row to `observe` first, which settles the date order.

    A row has up to three cells for them: a time, a calendar date and a gaming day. `day` stands in if no row is dated.
    """

    def __init__(self, options: ReadOptions, days: Days, day: date | None = None) -> None:
        self._options = options
        self._default_day = day
        self._days = days
        self._today = days.today().day
        self._order = Convention[DateOrder]("--date-order", options.date_order)
        self.zone = zone_named(options.time_zone) if options.time_zone else None
        if options.time_zone and not self.zone:
            raise unreadable(
                "{zone} is not a time zone; write it like Asia/Macau or +08:00.", zone=quoted(options.time_zone)
            )
        self.timed = False
        self.dated = False

    def observe(self, line: int, time_text: str = "", date_text: str = "", day_text: str = "") -> None:
        for text, is_time in ((time_text, True), (date_text, False), (day_text, False)):
            if text and (written := parse_written_time(text)):
                self.dated = self.dated or written.has_date
                # Programs often write a bare date as its midnight.
                self.timed = self.timed or (written.clock is not None and (is_time or written.clock != time.min))
                if written.readings:
                    self._order.observe(self._readings(written.readings), line)

    def read_day(self, text: str, *, is_past: bool = False) -> date:
        """Read a date alone. One that `is_past`, such as a birth, may be in the last century."""
        written = self._written(text)
        day = self._order.choose(text, self._readings(written.readings)) if written.readings else written.day
        if day is None:
            raise unreadable("{text} is not a date; write it like 2026-03-14.", text=quoted(text))
        if is_past:
            return day - relativedelta(years=100) if day > self._today and str(day.year) not in text else day
        return self._within_bounds(text, day)

    def read(self, time_text: str = "", date_text: str = "", day_text: str = "") -> When:
        in_time, in_date, in_day = (self._written(text) for text in (time_text, date_text, day_text))
        calendar_date = self._date(time_text, in_time) or self._date(date_text, in_date)
        gaming_day = self._date(day_text, in_day) or (None if self.dated else self._default_day)
        some_date = calendar_date or gaming_day
        if some_date is None:
            raise unreadable("The row has no date.")
        if not self.timed:
            day = gaming_day or some_date
            return When(self.day_starts(day.toordinal()), day.toordinal())

        clock = next((written for written in (in_time, in_date) if written.clock is not None), in_day)
        if clock.clock is not None:
            time_of_day = clock.clock
        elif in_time.serial or in_date.serial or isinstance(time_text or date_text, NativeCell):
            time_of_day = time.min
        else:
            raise unreadable("The row has no time of day, though others have.")
        if in_day.clock and clock is in_day:
            calendar_date = calendar_date or gaming_day
        if calendar_date:
            return self._place(datetime.combine(calendar_date, time_of_day), clock.zone)
        return self._place_within(some_date, time_of_day, clock.zone)

    def day_at(self, at: int) -> int:
        return self._days.at(moment(at)).day.toordinal()

    def day_starts(self, day: int) -> int:
        return int(self._days.named(date.fromordinal(day)).starts_at.timestamp())

    def on_the_clock(self, at: int) -> str:
        local = moment(at).astimezone(self.zone) if self.zone else self._days.local(moment(at))
        return f"{local:%Y-%m-%d %H:%M:%S}"

    def _written(self, text: str) -> WrittenTime:
        written = parse_written_time(text) if text else WrittenTime()
        if written is None:
            raise unreadable(
                "{text} is not a date or time, or is a day that its month lacks; write it like 2026-03-14 20:01:10.",
                text=quoted(text),
            )
        return written

    def _readings(self, readings: dict[DateOrder, date]) -> dict[DateOrder, date]:
        return readings if self._options.date_order else likely_readings(readings, today=self._today)

    def _date(self, text: str, written: WrittenTime) -> date | None:
        return self.read_day(text) if written.has_date else None

    def _within_bounds(self, text: str, day: date) -> date:
        if not EARLIEST_DAY < day < LATEST_DAY:
            raise unreadable(
                "{text} is not between {earliest} and {latest}.",
                text=quoted(text),
                earliest=EARLIEST_DAY,
                latest=LATEST_DAY,
            )
        return day

    def _place_within(self, gaming_day: date, clock: time, zone_name: str) -> When:
        """Place a time of day within a gaming day, whose small hours fall on the next date."""
        starts_at = self._days.named(gaming_day).starts_at
        starts = starts_at.astimezone(self._zone(datetime.combine(gaming_day, clock), zone_name))
        return self._place(datetime.combine(starts.date() + ONE_DAY * (clock < starts.time()), clock), zone_name)

    def _place(self, local: datetime, zone_name: str) -> When:
        zone = self._zone(local, zone_name)
        first, second = (int(local.replace(tzinfo=zone, fold=fold).timestamp()) for fold in (0, 1))
        if first > second:
            raise unreadable(
                "The clocks in {zone} skipped {local}. Add the time's offset from UTC, or name the zone that the "
                "file's clock keeps with --time-zone.",
                zone=zone,
                local=local,
            )
        return When(first, self.day_at(first), second if second != first else None)

    def _zone(self, local: datetime, name: str) -> tzinfo:
        home = self.zone or ZoneInfo(self._days.calendar(local.date()).time_zone)
        if not name:
            return home
        for fold in (0, 1):
            at_home = local.replace(tzinfo=home, fold=fold)
            if name == (at_home.tzname() or "").casefold():
                return zone_named(at_home.strftime("%z")) or UTC
        if zone := zone_named(name):
            return zone
        raise unreadable(
            "{name} is not a clear time zone; write its offset from UTC, like +08:00.", name=quoted(name.upper())
        )
