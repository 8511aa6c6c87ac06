"""Beat's scheduler. What is due is in the database, so nothing from an earlier run is worth keeping."""

import shelve
from datetime import timedelta
from typing import Any

from celery.beat import PersistentScheduler


class FreshScheduler(PersistentScheduler):
    schedule_filename: str

    def _open_schedule(self) -> Any:
        # A file cut short by a power failure would otherwise stop beat at every start.
        return shelve.open(self.schedule_filename, flag="n", writeback=True)

    def setup_schedule(self) -> None:
        """Beat would wait a whole interval before each task's first run, though a report may be days late."""
        super().setup_schedule()
        self._make_all_due()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """After a clock that was ahead is put right, beat would wait until it had caught up."""
        soon = self.app.now() + timedelta(minutes=1)
        if any(entry.last_run_at and entry.last_run_at > soon for entry in self.schedule.values()):
            self._make_all_due()
            self._heap = None
        return float(super().tick(*args, **kwargs))

    def _make_all_due(self) -> None:
        for name in self.app.conf.beat_schedule:
            entry = self.get_schedule()[name]
            entry.last_run_at = entry.default_now() - timedelta(days=1)
