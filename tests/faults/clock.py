"""The casino's clock in a drill: it runs fast, jumps from day to day, and is shared by all processes through a file."""

import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

# So a dead worker's lease lasts 6 s and not two minutes, and a gaming day 72 minutes.
SPEED = 20
FIRST_DAY = date(2026, 3, 14)
VARIABLE = "DRILL_CLOCK"


def day_after(days):
    return FIRST_DAY + timedelta(days=days)


class Clock:
    def __init__(self, path):
        self.path = Path(path)

    def begin(self, day):
        starts = datetime(day.year, day.month, day.day, 6, tzinfo=UTC)
        draft = self.path.with_suffix(".draft")
        draft.write_text(f"{starts.timestamp()} {time.time()}")
        draft.replace(self.path)

    def now(self):
        starts, set_at = map(float, self.path.read_text().split())
        return datetime.fromtimestamp(starts + SPEED * (time.time() - set_at), UTC)

    def next_second(self):
        """Wait for a whole second. It is later than all that has been stored, and no later than what is sent next."""
        second = self.now().replace(microsecond=0) + timedelta(seconds=1)
        while (early := (second - self.now()).total_seconds()) > 0:
            time.sleep(early / SPEED)
        return second
