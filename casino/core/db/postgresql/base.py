"""Connections that tell a PostgreSQL that hangs from one that is busy.

No timeout can do that. The server's own stop with it, and its kernel still answers TCP's. So when an answer is slow,
a second connection asks the server whether it is working on the statement.
"""

import time
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import psycopg
from django.db.backends.postgresql import base
from psycopg.conninfo import timeout_from_conninfo
from psycopg.errors import ConnectionTimeout, _WaitTimeout

_SLOW_SECONDS = 2
_PAUSE_SECONDS = 1
_NO_ANSWER = "the server does not answer"
_IS_AT_WORK = """
SELECT 1 FROM pg_stat_activity WHERE pid = %s AND (state NOT LIKE 'idle%%' OR state_change > now() - interval '1s')
"""
# The server then drops, within a minute, a client that it can no longer reach, and so frees its locks.
_SET_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 5"


class WatchedConnection(psycopg.Connection[Any]):
    # How long a hang is waited out. The web server sets it to zero, since its clients retry.
    patience_seconds: ClassVar[float] = 60
    # After a slow failure, attempts to connect fail at once until this moment, so that requests do not queue up.
    _paused_until: ClassVar[float] = 0
    _parameters: dict[str, Any]
    _server_pid: int | None = None

    @classmethod
    def open(cls, **parameters: Any) -> Self:
        connection = cls._connect_unless_paused(parameters)
        # Behind a pooler, the pid that libpq knows is not the server's.
        answer = connection.execute(f"SELECT pg_backend_pid(); {_SET_KEEPALIVES}")
        connection._parameters, connection._server_pid = parameters, answer.fetchall()[0][0]
        connection.autocommit = False
        return connection

    @classmethod
    def _connect_unless_paused(cls, parameters: dict[str, Any]) -> Self:
        began = time.monotonic()
        if began < cls._paused_until:
            raise ConnectionTimeout(_NO_ANSWER)
        if cls._paused_until:
            # This thread tries for all the others.
            cls._paused_until = began + timeout_from_conninfo(parameters)
        try:
            connection = cls.connect(**parameters, autocommit=True)
        except psycopg.Error:
            now = time.monotonic()
            cls._paused_until = now + _PAUSE_SECONDS if now - began > _PAUSE_SECONDS else 0
            raise
        cls._paused_until = 0
        return connection

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Wait for an answer for as long as the server is working on it. Psycopg does all its waiting here."""
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        at_work_at, hangs = time.monotonic(), False
        while True:
            try:
                # The answer may have come while the server was being asked, so there is a last look for it.
                return super().wait(gen, interval, interval if hangs else _SLOW_SECONDS)
            except _WaitTimeout:
                if hangs:
                    self.close()
                    raise ConnectionTimeout(_NO_ANSWER) from None
            if self._is_at_work():
                at_work_at = time.monotonic()
            else:
                hangs = time.monotonic() - at_work_at > self.patience_seconds

    def _is_at_work(self) -> bool:
        if self._server_pid is None:
            return False
        try:
            with self._connect_unless_paused(self._parameters) as second:
                return bool(second.execute(_IS_AT_WORK, [self._server_pid]).fetchall())
        except psycopg.Error as error:
            # The server's own refusal, as when it has too many connections, shows that it runs. It comes with no code.
            return "FATAL" in str(error)


class DatabaseWrapper(base.DatabaseWrapper):
    Database = SimpleNamespace(**vars(psycopg) | {"connect": WatchedConnection.open})  # type: ignore[assignment]
