"""A story that many tests begin with is played once, and the rows and files that it left are copied to the others."""

import tempfile
from copy import deepcopy
from functools import wraps
from pathlib import Path
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import override_settings
from django.utils import timezone

from casino.core.models import Calendar
from ledger.models import Entry
from reports.formats import FORMATS

_REAL_FORMATS = dict(FORMATS)


def _all_rows():
    """Every row of the database, as a dictionary of its columns, by model and primary key."""
    found = {}
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if not model._meta.proxy:
                cursor.execute(f"SELECT * FROM {model._meta.db_table}")
                columns = [column[0] for column in cursor.description]
                rows = (dict(zip(columns, row, strict=True)) for row in cursor.fetchall())
                found[model] = {row[model._meta.pk.column]: row for row in rows}
    return found


def _statements(model, before, after):
    """SQL, with its lists of parameters, that turns the rows `before` into the rows `after`."""
    assert before.keys() <= after.keys(), "A recorded story cannot delete a row that it did not add."
    table = model._meta.db_table
    if added := [row for pk, row in after.items() if pk not in before]:
        columns, marks = ", ".join(f'"{column}"' for column in added[0]), ", ".join(["%s"] * len(added[0]))
        yield f"INSERT INTO {table} ({columns}) VALUES ({marks})", [list(row.values()) for row in added]
        yield from ((reset, [[]]) for reset in connection.ops.sequence_reset_sql(no_style(), [model]))
    for pk, row in before.items():
        for column, value in after[pk].items():
            if value != row[column]:
                yield f'UPDATE {table} SET "{column}" = %s WHERE {model._meta.pk.column} = %s', [[value, pk]]


class _Recording:
    def __init__(self, story, clock):
        before = _all_rows()
        with tempfile.TemporaryDirectory() as home, override_settings(PITBOOK_HOME=Path(home)):
            # The tests that replay this may need the documents that the first one does without.
            with mock.patch.dict(FORMATS, _REAL_FORMATS):
                self.result = story(clock)
            self.files = {path.relative_to(home): path.read_bytes() for path in Path(home).rglob("*") if path.is_file()}
        self.statements = [
            sql for model, rows in _all_rows().items() for sql in _statements(model, before[model], rows)
        ]
        self.ended_at = timezone.now()

    def write_rows(self):
        with transaction.atomic(), connection.cursor() as cursor:
            for statement, parameters in self.statements:
                cursor.executemany(statement, parameters)

    def write_files(self, home):
        for path, content in self.files.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_bytes(content)


def recorded(story):
    """Decorate `story(clock)`, which sets the clock before it acts. On books that are in use it is played afresh."""
    recording = None

    @wraps(story, updated=())
    def play(clock):
        nonlocal recording
        if Entry.objects.exists() or Calendar.objects.count() > 1:
            return story(clock)
        if recording is None:
            recording = _Recording(story, clock)
        else:
            recording.write_rows()
            clock(f"{recording.ended_at:%Y-%m-%d %H:%M:%S}")
        recording.write_files(settings.PITBOOK_HOME)
        return deepcopy(recording.result)

    return play
