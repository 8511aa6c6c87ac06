"""The `pitbook` command, but with the settings that the environment names."""

import os
import signal
import sys
from itertools import count

# The command is killed just before this commit, counting from the one that would store its import's first part.
DIE_IN_IMPORT = "DRILL_DIE_IN_IMPORT"


def _die_in_import(fatal_commit):
    from django.db.backends.base.base import BaseDatabaseWrapper
    from django.db.backends.signals import connection_created

    commit, commits, parts_before = BaseDatabaseWrapper.commit, count(1), []

    def parts(connection):
        return connection.connection.execute("SELECT count(*) FROM tables_importpart").fetchone()[0]

    def note_parts(connection, **kwargs):
        parts_before.append(parts(connection))

    def commit_or_die(connection):
        with connection.wrap_database_errors:
            if parts(connection) > parts_before[0] and next(commits) == fatal_commit:
                os.kill(os.getpid(), signal.SIGKILL)
        commit(connection)

    connection_created.connect(note_parts, weak=False)
    BaseDatabaseWrapper.commit = commit_or_die


if __name__ == "__main__":
    from casino.ops import command_line, startup

    if DIE_IN_IMPORT in os.environ:
        _die_in_import(int(os.environ[DIE_IN_IMPORT]))
    with startup.failing_in_one_line():
        command_line.run(sys.argv[1:])
