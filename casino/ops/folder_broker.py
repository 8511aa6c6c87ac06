"""Kombu's filesystem transport, made safe against a process that is killed half-way through a write."""

import logging
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps

from casino.core.files import write_whole

logger = logging.getLogger(__name__)


class Channel(filesystem.Channel):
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


class Transport(filesystem.Transport):
    Channel = Channel
    implements = filesystem.Transport.implements.extend(exchange_type=frozenset(["direct", "topic"]))
