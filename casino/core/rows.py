"""The one writer. It uses SQL, and COPY for bulk, because the ORM is three times slower."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.db import connection, models

# Below this many rows, one INSERT is quicker than starting a COPY.
_COPY_FROM_ROWS = 40
_LARGEST_ID_BLOCK = 1024
_ADAPTED_FIELDS = (models.DateField, models.JSONField)

Model = type[models.Model]
Row = Sequence[Any]


class Rows:
    """Rows that wait to be inserted together, in the caller's transaction."""

    def __init__(self) -> None:
        self._waiting: defaultdict[tuple[Model, tuple[str, ...]], list[Row]] = defaultdict(list)
        self._free_ids: defaultdict[Model, list[int]] = defaultdict(list)
        self._block_sizes: dict[Model, int] = {}

    def new_id(self, model: Model) -> int:
        """An id for a row that is not stored yet. Ids rise, and may leave gaps."""
        free = self._free_ids[model]
        if not free:
            size = self._block_sizes.get(model, 1)
            self._block_sizes[model] = min(2 * size, _LARGEST_ID_BLOCK)
            free.extend(sorted(_reserve_ids(model._meta.db_table, size), reverse=True))
        return free.pop()

    def add(self, model: Model, fields: tuple[str, ...], rows: Sequence[Row]) -> None:
        if rows:
            self._waiting[model, fields].extend(rows)

    def add_instance(self, instance: models.Model) -> None:
        fields = _attnames(type(instance))
        self.add(type(instance), fields, [[getattr(instance, name) for name in fields]])
        instance._state.adding = False

    def flush(self) -> None:
        for (model, fields), rows in self._waiting.items():
            _insert(model, fields, rows)
        self._waiting.clear()


@cache
def _attnames(model: Model) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.fields)


@cache
def _plan(model: Model, names: tuple[str, ...]) -> tuple[str, dict[int, Callable[..., Any]]]:
    """The statement's target, and how to convert the values that a driver cannot take as they are."""
    by_attname = {field.attname: field for field in model._meta.fields}
    fields = [by_attname[name] for name in names]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    adapters = {i: field.get_db_prep_save for i, field in enumerate(fields) if isinstance(field, _ADAPTED_FIELDS)}
    return f"{model._meta.db_table} ({columns})", adapters


def _insert(model: Model, fields: tuple[str, ...], rows: list[Row]) -> None:
    target, adapters = _plan(model, fields)
    placeholders = f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        if adapters:
            rows = [
                [adapters[i](value, cursor.db) if i in adapters else value for i, value in enumerate(row)]
                for row in rows
            ]
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES {placeholders}", rows)
        elif len(rows) < _COPY_FROM_ROWS:
            values = ", ".join([placeholders] * len(rows))
            cursor.execute(f"INSERT INTO {target} VALUES {values}", [value for row in rows for value in row])
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def update_column(model: Model, column: str, values_by_id: dict[int, Any]) -> None:
    """Set one plain column on many rows, in one round trip."""
    if values_by_id:
        meta = model._meta
        with connection.cursor() as cursor:
            cursor.executemany(
                f'UPDATE {meta.db_table} SET "{column}" = %s WHERE "{meta.pk.column}" = %s',
                [(value, row_id) for row_id, value in sorted(values_by_id.items())],
            )


def _reserve_ids(table: str, count: int) -> Sequence[int]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)", [table, count]
            )
            return [row_id for (row_id,) in cursor.fetchall()]
        cursor.execute("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [count, table])
        if reserved := cursor.fetchall():
            return range(reserved[0][0] - count + 1, reserved[0][0] + 1)
        cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, count])
        return range(1, count + 1)
