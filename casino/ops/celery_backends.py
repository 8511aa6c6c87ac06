"""Celery's folder broker and beat's scheduler, changed so that both survive a killed process or a power failure."""

import logging
import shelve
import time
import uuid
from datetime import timedelta
from pathlib import Path
from typing import Any

from celery.beat import PersistentScheduler
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps

from casino.core.files import write_whole

logger = logging.getLogger(__name__)


class FolderChannel(filesystem.Channel):
    """Kombu's filesystem channel, except that it never leaves a half-written file."""

    # Fanout keeps its bindings in a file which, once half-written, would stop every worker for good.
    supports_fanout = False

    def get_table(self, exchange: str) -> Any:
        return virtual.Channel.get_table(self, exchange)

    def _folder(self) -> Path:
        folder = Path(self.data_folder_in)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, so a worker can take a message that is still empty.
        write_whole(self._folder() / f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg", dumps(message).encode())

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        self._folder()
        while True:
            try:
                return super()._get(queue)
            except ValueError:
                # Kombu has removed the file. A message is only a hint, which beat will give again.
                logger.warning("Dropped a message that could not be read.")

    def _size(self, queue: str) -> int:
        self._folder()
        return int(super()._size(queue))


class FolderTransport(filesystem.Transport):
    Channel = FolderChannel
    implements = filesystem.Transport.implements.extend(exchange_type=frozenset(["direct", "topic"]))


class FreshScheduler(PersistentScheduler):
    """A scheduler that keeps nothing from earlier runs, since the database says what is due."""

    schedule_filename: str

    def _open_schedule(self) -> Any:
        # A file cut short by a power failure would otherwise stop beat at every start.
        return shelve.open(self.schedule_filename, flag="n", writeback=True)

    def setup_schedule(self) -> None:
        """Run every task at once. Beat would first wait a whole interval, though a report may be days late."""
        super().setup_schedule()
        self._make_all_due()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Start afresh if the clock has been put back. Beat would wait until the clock had caught up."""
        soon = self.app.now() + timedelta(minutes=1)
        if any(entry.last_run_at and entry.last_run_at > soon for entry in self.schedule.values()):
            self._make_all_due()
            self._heap = None
        return float(super().tick(*args, **kwargs))

    def _make_all_due(self) -> None:
        for name in self.app.conf.beat_schedule:
            entry = self.get_schedule()[name]
            entry.last_run_at = entry.default_now() - timedelta(days=1)
