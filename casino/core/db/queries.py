"""Plain SQL for the reads that every hand makes, and fast decoding for reports.

The ORM takes longer to write one of these small queries than the database takes to run it. Use the ORM elsewhere.
"""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, models

from casino.core.errors import NotFound

Model = TypeVar("Model", bound=models.Model)
Named = TypeVar("Named", bound=tuple[Any, ...])

_MOST_CURSORS = 200


@cache
def _is_postgres() -> bool:
    # A hand asks a dozen times, and finding the thread's connection is slow.
    return connection.vendor == "postgresql"


def id_list(ids: Collection[int]) -> str:
    """Encode ids as the one parameter that `among_sql` takes."""
    if _is_postgres():
        return f"{{{','.join(map(str, ids))}}}"
    # A damaged SQLite row may hold anything where an id should be.
    return json.dumps(list(ids), default=str)


def among_sql() -> str:
    """Return the SQL that follows a column to test it against an `id_list`."""
    return "= ANY(%s::bigint[])" if _is_postgres() else "IN (SELECT value FROM json_each(%s))"


def lock_sql() -> str:
    """Return the clause that locks the rows read. A plain FOR UPDATE would also block inserts that refer to them."""
    return "FOR NO KEY UPDATE" if _is_postgres() else ""


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup):
    """`id__among=ids` is `id__in=ids`, with any number of ids as one parameter."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} {among_sql()}", (*parameters, id_list(self.rhs))


def _run(database: Any, sql: str, parameters: Sequence[Any]) -> list[Any]:
    if database.vendor == "sqlite":
        cursor = database.cursor()
    else:
        database.ensure_connection()
        # A cursor keeps how to convert its values if it runs the same string object again. An equal one will not do.
        sql, cursors = sys.intern(sql), vars(database).setdefault("preparing_cursors", {})
        if sql not in cursors or cursors[sql].connection is not database.connection:
            if len(cursors) >= _MOST_CURSORS:
                cursors.clear()
            cursors[sql] = psycopg.Cursor(database.connection)
        cursor = (database.make_debug_cursor if database.queries_logged else database.make_cursor)(cursors[sql])
    cursor.execute(sql, parameters)
    with database.wrap_database_errors:
        return list(cursor.cursor.fetchall())


def run_prepared(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    """Run a statement that PostgreSQL plans once per connection. Only reads may be outside `atomic`."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.connection and not database.health_check_done and not database.in_atomic_block:
        # A request's first read is as good a test of its connection as Django's own, and saves a round trip.
        database.health_check_done = True
        try:
            return _run(database, sql, parameters)
        except (OperationalError, InterfaceError):
            database.close()
    return _run(database, sql, parameters)


@cache
def _select(model: type[models.Model], related: str | None) -> tuple[str, Any, Any]:
    """Return the SELECT and FROM of a model's whole rows, with the compiler and converters that decode them."""
    names = columns(model) + (columns(_related_model(model, related), f"{related}__") if related else ())
    compiler = model._base_manager.order_by().values_list(*names).query.get_compiler(DEFAULT_DB_ALIAS)
    return compiler.as_sql()[0], compiler, _converters(compiler)


def _related_model(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name).related_model


def _converters(compiler: Any) -> Any:
    return compiler.get_converters([column for column, _, _ in compiler.select])


def fetch_all(model: type[Model], clauses: str, *parameters: Any, related: str | None = None) -> Iterator[Model]:
    """Yield the rows that the SQL after FROM finds, with the foreign key `related` loaded too."""
    select, compiler, converters = _select(model, related)
    for row in compiler.apply_converters(run_prepared(f"{select} {clauses}", parameters), converters):
        found = instance(model, row[: len(columns(model))])
        if related:
            setattr(found, related, instance(_related_model(model, related), row[len(columns(model)) :]))
        yield found


def fetch_one(model: type[Model], clauses: str, *parameters: Any, related: str | None = None) -> Model | None:
    return next(fetch_all(model, clauses, *parameters, related=related), None)


def many_rows(query: models.QuerySet[Any, Any]) -> list[Any]:
    """Return the rows of a `values_list` query. PostgreSQL sends them in binary, unless Django has to convert some."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        sql = database.ops.compose_sql(*compiler.as_sql())
        if not _converters(compiler):
            with psycopg.Cursor(database.connection) as cursor, database.wrap_database_errors:
                return cursor.execute(sql, binary=True, prepare=False).fetchall()
    return list(query)


def named(kind: type[Named], rows: Iterable[Sequence[Any]]) -> Iterator[Named]:
    """Turn rows into named tuples, without a call into Python for each."""
    return map(partial(tuple.__new__, kind), rows)


@cache
def columns(model: type[models.Model], through: str = "") -> tuple[str, ...]:
    """Return the fields that `instance` needs from `values_list`, perhaps through a relation such as `book__`."""
    return tuple(through + field.attname for field in model._meta.fields)


def instance(model: type[Model], values: Sequence[Any]) -> Model:
    return model.from_db(DEFAULT_DB_ALIAS, columns(model), values)


def first_or_404(rows: models.QuerySet[Model], code: str, template: str, /, **params: object) -> Model:
    """Return the row that a request is about, or refuse with this sentence."""
    if (row := rows.first()) is None:
        raise NotFound(code, template, **params)
    return row
