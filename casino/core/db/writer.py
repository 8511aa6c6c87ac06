"""Storing many rows together: on PostgreSQL in one statement, or with COPY for bulk. The ORM is three times slower."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum, auto
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, Self

import msgspec
from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from casino.core.db.queries import columns, id_list, run_prepared

# Below this many rows, an INSERT is quicker than starting a COPY.
_COPY_FROM_ROWS = 30
_LARGEST_ID_BLOCK = 512

Model = type[models.Model]
Row = Sequence[Any]


class _Verb(StrEnum):
    INSERT = auto()
    UPDATE = auto()
    INCREASE = auto()


class _Change(NamedTuple):
    """One kind of change to one model. The first `key` fields find a row, and the rest are its values."""

    verb: _Verb
    model: Model
    fields: tuple[str, ...]
    key: int = 0


class BatchWriter:
    """Rows that wait to be stored together, in the caller's transaction. One batch may change a row only once.

    Inside a `with` block, they are stored before any query that could see them, and at the end.
    """

    def __init__(self) -> None:
        self._waiting: defaultdict[_Change, list[Row]] = defaultdict(list)
        self._free_ids: defaultdict[Model, list[int]] = defaultdict(list)
        self._block_sizes: dict[Model, int] = {}
        self._collectors: list[Callable[[], None]] = []
        self._collected_tables: set[str] = set()
        self._is_busy = False

    def __enter__(self) -> Self:
        connection.execute_wrappers.append(self._store_before_reading)
        return self

    def __exit__(self, error: object, *details: object) -> None:
        connection.execute_wrappers.remove(self._store_before_reading)
        if error is None:
            self.flush()

    def _store_before_reading(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if not self._is_busy:
            tables = self._collected_tables.union(change.model._meta.db_table for change in self._waiting)
            # Rows that were first stored inside a savepoint would be lost if it were rolled back.
            if sql.startswith("SAVEPOINT") or any(table in sql for table in tables):
                self.flush()
        return execute(sql, *arguments)

    def collect_with(self, collect: Callable[[], None], *changed: Model) -> None:
        """Call `collect` before each batch, to add the rows of these models that have changed in memory."""
        self._collectors.append(collect)
        self._collected_tables.update(model._meta.db_table for model in changed)

    @contextmanager
    def _busy(self) -> Iterator[None]:
        was_busy, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = was_busy

    def new_id(self, model: Model) -> int:
        """Reserve an id for a row that is not stored yet. Ids rise, and may leave gaps."""
        free = self._free_ids[model]
        if not free:
            size = self._block_sizes.get(model, 1)
            self._block_sizes[model] = min(8 * size, _LARGEST_ID_BLOCK)
            with self._busy():
                free.extend(sorted(_reserve_ids(model._meta.db_table, size), reverse=True))
        return free.pop()

    def _wait(self, change: _Change, rows: Sequence[Row]) -> None:
        if rows:
            self._waiting[change].extend(rows)

    def add(self, model: Model, fields: tuple[str, ...], rows: Sequence[Row]) -> None:
        self._wait(_Change(_Verb.INSERT, model, fields), rows)

    def add_instance(self, instance: models.Model) -> None:
        fields = columns(type(instance))
        self.add(type(instance), fields, [itemgetter(*fields)(vars(instance))])
        instance._state.adding = False

    def update(self, model: Model, fields: tuple[str, ...], rows: Sequence[Row]) -> None:
        """Change rows, each of which starts with its primary key."""
        self._wait(_Change(_Verb.UPDATE, model, fields, key=1), rows)

    def increase(self, model: Model, fields: tuple[str, ...], rows: Sequence[Row], *, key: int) -> None:
        """Add to a row's other fields, making the row if its first `key` fields, which are unique, are new."""
        self._wait(_Change(_Verb.INCREASE, model, fields, key), rows)

    def delete(self, model: Model, pk: int) -> None:
        """Delete a row at once, so that a waiting row may take its unique values."""
        run_prepared(f"DELETE FROM {model._meta.db_table} WHERE {model._meta.pk.column} = %s RETURNING 1", [pk])

    def flush(self) -> None:
        with self._busy():
            for collect in self._collectors:
                collect()
            if self._waiting:
                (_store_in_postgres if connection.vendor == "postgresql" else _store_in_sqlite)(self._waiting)
                self._waiting.clear()


@cache
def _fields(change: _Change) -> list[models.Field]:
    by_attname = {field.attname: field for field in change.model._meta.fields}
    return [by_attname[name] for name in change.fields]


def _names(change: _Change) -> list[str]:
    return [f'"{field.column}"' for field in _fields(change)]


@cache
def _target(change: _Change) -> str:
    return f"{change.model._meta.db_table} ({', '.join(_names(change))})"


def _on_conflict(change: _Change) -> str:
    table, names = change.model._meta.db_table, _names(change)
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in names[change.key :])
    clause = f" ON CONFLICT ({', '.join(names[: change.key])}) DO UPDATE SET {sums}"
    return clause if change.verb is _Verb.INCREASE else ""


def _adapted(change: _Change, rows: list[Row], *kinds: type) -> list[Row]:
    """Return the rows with the values of these kinds of field in the form that the driver takes."""
    adapters: list[tuple[int, Callable[..., Any]]] = [
        (index, field.get_db_prep_save) for index, field in enumerate(_fields(change)) if isinstance(field, kinds)
    ]
    if not adapters:
        return rows
    database, copies = connections[DEFAULT_DB_ALIAS], [list(row) for row in rows]
    for row in copies:
        for index, adapt in adapters:
            row[index] = adapt(row[index], database)
    return list(copies)


def _store_in_sqlite(waiting: dict[_Change, list[Row]]) -> None:
    with connection.cursor() as cursor:
        for change, rows in waiting.items():
            rows, (key, *others) = _adapted(change, rows, models.DateField, models.JSONField), _names(change)
            if change.verb is _Verb.UPDATE:
                assignments = ", ".join(f"{name} = %s" for name in others)
                sql = f"UPDATE {change.model._meta.db_table} SET {assignments} WHERE {key} = %s"
                cursor.executemany(sql, [(*row[1:], row[0]) for row in rows])
            else:
                places = ", ".join(["%s"] * len(change.fields))
                cursor.executemany(f"INSERT INTO {_target(change)} VALUES ({places}){_on_conflict(change)}", rows)


def _as_json(rows: object) -> str:
    return msgspec.json.encode(rows).decode()


@cache
def _type_of(field: models.Field) -> str:
    # A cast to varchar would cut a long value short, where an assignment refuses it.
    kind = field.cast_db_type(connection) or ""
    return "text" if kind.startswith("varchar") else kind


def _read(field: models.Field, row: str, index: int) -> str:
    if isinstance(field, models.JSONField):
        return f"{row}->{index}"
    if isinstance(field, models.BinaryField):
        return f"decode({row}->>{index}, 'base64')"
    return f"({row}->>{index})::{_type_of(field)}"


@cache
def _part(change: _Change) -> str:
    if change.verb is _Verb.UPDATE:
        (key, *names), fields = _names(change), _fields(change)[1:]
        row = f"given.by_id->({key}::text)"
        assignments = ", ".join(f"{name} = {_read(fields[i], row, i + 1)}" for i, name in enumerate(names))
        source = "(SELECT %s::jsonb AS by_id) given"
        return f"UPDATE {change.model._meta.db_table} SET {assignments} FROM {source} WHERE {key} = ANY(%s::bigint[])"
    values = ", ".join(_read(field, "given", index) for index, field in enumerate(_fields(change)))
    source = "jsonb_array_elements(%s::jsonb) given"
    return f"INSERT INTO {_target(change)} SELECT {values} FROM {source}{_on_conflict(change)}"


@lru_cache(maxsize=256)
def _statement(changes: tuple[_Change, ...]) -> str:
    """Write one statement for all these changes. Rows go as JSON, so that one plan serves any number of them."""
    return f"WITH {', '.join(f'part_{n} AS ({_part(change)})' for n, change in enumerate(changes))} SELECT 1"


def _copy(change: _Change, rows: list[Row]) -> None:
    statement = f"COPY {_target(change)} FROM STDIN (FORMAT binary)"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        copy.set_types([_type_of(field) for field in _fields(change)])
        for row in _adapted(change, rows, models.JSONField):
            copy.write_row(row)


def _store_in_postgres(waiting: dict[_Change, list[Row]]) -> None:
    together, parameters = [], []
    for change, rows in waiting.items():
        if change.verb is _Verb.INSERT and len(rows) >= _COPY_FROM_ROWS:
            _copy(change, rows)
            continue
        together.append(change)
        if change.verb is _Verb.UPDATE:
            by_id = {row[0]: row for row in rows}
            parameters += [_as_json(by_id), id_list(by_id)]
        else:
            parameters.append(_as_json(rows))
    if together:
        run_prepared(_statement(tuple(together)), parameters)


def _reserve_ids(table: str, count: int) -> Sequence[int]:
    if connection.vendor == "postgresql":
        sequence = f"(SELECT pg_get_serial_sequence('{table}', 'id')::regclass)"
        return [row_id for (row_id,) in run_prepared(f"SELECT nextval({sequence}) FROM generate_series(1, {count})")]
    if last := run_prepared("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [count, table]):
        return range(last[0][0] - count + 1, last[0][0] + 1)
    run_prepared("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, count])
    return range(1, count + 1)
