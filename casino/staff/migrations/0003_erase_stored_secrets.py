"""Release 0.1.0 kept what was typed at a failed sign-in or change of password, and authenticators' keys in sessions."""

from typing import Any

from django.core.management.color import no_style
from django.db import migrations

_TABLES = ["axes_accessattemptexpiration", "axes_accessattempt", "axes_accessfailurelog", "django_session"]


def erase(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    # On PostgreSQL this is TRUNCATE, which also drops the files that hold rows deleted earlier.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), _TABLES))
    if connection.vendor == "sqlite":
        # Deleted rows stay in free pages and in the write-ahead log until both are written afresh.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    # VACUUM cannot run in a transaction. Every step is safe to repeat.
    atomic = False

    dependencies = [
        ("axes", "0010_accessattemptexpiration"),
        ("sessions", "0001_initial"),
        ("staff", "0002_release_0_2"),
    ]

    operations = [migrations.RunPython(erase, migrations.RunPython.noop)]
