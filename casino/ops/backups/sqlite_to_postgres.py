"""Moving the embedded database into PostgreSQL, row for row, so that every id and hash stays as it is."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

import casino
from casino.core.db import database
from casino.core.errors import WrongState
from casino.ops.backups.sqlite import applied_migrations


def _bring_up_to_date(copy: Path) -> None:
    """In another process, since migrations and their hooks work on the default database."""
    with closing(sqlite3.connect(copy)) as books:
        if applied_migrations(books) >= set(MigrationLoader(None).graph.leaf_nodes()):
            return
    done = subprocess.run(
        [sys.executable, "-c", "from casino.cli import main; main()", "migrate"],
        env=os.environ | {"DATABASE_URL": f"sqlite:///{quote(str(copy))}", "PITBOOK_HOME": str(copy.parent)},
        cwd=Path(casino.__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise WrongState(
            "not_migrated", "The backup could not be brought up to date: {strip}", strip=done.stderr.strip()[-500:]
        )


def into_postgres(copy: Path) -> None:
    """All of it, or nothing."""
    _bring_up_to_date(copy)
    database.make_ready(migrate=True)
    models = apps.get_models(include_auto_created=True)
    columns = {m._meta.db_table: ", ".join(f'"{f.column}"' for f in m._meta.fields) for m in models if m._meta.managed}
    with closing(sqlite3.connect(copy)) as books, transaction.atomic(), connection.cursor() as cursor:
        # The guards would keep the rows with which a new database is seeded.
        cursor.execute("".join(f"ALTER TABLE {table} DISABLE TRIGGER USER;" for table in columns))
        cursor.execute(f"TRUNCATE {', '.join(columns)}")
        cursor.execute("".join(f"ALTER TABLE {table} ENABLE TRIGGER USER;" for table in columns))
        for table, names in columns.items():
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as into:
                for row in books.execute(f"SELECT {names} FROM {table}"):
                    into.write_row(row)
            cursor.execute(f"ANALYZE {table}")
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models)):
            cursor.execute(statement)
