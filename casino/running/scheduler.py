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
        """Make every task due now. Beat would wait a whole interval, though a report may be days late."""
        super().setup_schedule()
        for name in self.app.conf.beat_schedule:
            entry = self.get_schedule()[name]
            entry.last_run_at = entry.default_now() - timedelta(days=1)
