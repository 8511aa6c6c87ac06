"""Connections that close the cursor with which they begin a transaction.

On Python 3.11 a cursor keeps a statement that failed, and whichever thread collects it must wait for the connection.
If that thread has the write lock, for which the connection is waiting again, every writer stalls.
"""

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    transaction_mode: str | None

    def _start_transaction_under_autocommit(self) -> None:
        with self.cursor() as cursor:
            cursor.execute(f"BEGIN {self.transaction_mode or 'DEFERRED'}")
