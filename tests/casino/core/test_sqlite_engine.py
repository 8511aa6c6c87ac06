import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite waits for a lock as a transaction begins.")
def test_a_wait_for_the_write_lock_that_fails_leaves_no_cursor_for_another_thread_to_collect(transactional_db):
    cursors = []

    def without_waiting(execute, sql, params, many, context):
        cursors.append(context["cursor"].cursor)
        connection.connection.execute("PRAGMA busy_timeout = 0")
        return execute(sql, params, many, context)

    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as holder, closing(connection):
        holder.execute("BEGIN IMMEDIATE")
        with connection.execute_wrapper(without_waiting), pytest.raises(OperationalError), transaction.atomic():
            pass

        (cursor,) = cursors
        with pytest.raises(sqlite3.ProgrammingError, match="closed cursor"):
            cursor.fetchall()
