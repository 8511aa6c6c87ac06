"""Reading where the ORM would spend longer on writing SQL, or on decoding rows, than the database on finding them."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, partial
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, models
from django.utils.functional import cached_property

Model = TypeVar("Model", bound=models.Model)
Named = TypeVar("Named", bound=tuple[Any, ...])

_MOST_CURSORS = 200
# Values that no query has of its own, one of each kind for each place in a list of arguments.
_STAND_INS: dict[type, Callable[[int], Any]] = {
    int: lambda place: 1_987_654_320 + place,
    str: lambda place: f"argument {place}",
    list: lambda place: [1_987_654_320 + place],
    date: lambda place: date(9999, 1, 1 + place),
    datetime: lambda place: datetime(9999, 1, 1 + place, tzinfo=UTC),
}


def listed(ids: Collection[int], database: Any) -> str:
    """Ids as one parameter."""
    if database.vendor == "postgresql":
        return f"{{{','.join(map(str, ids))}}}"
    # A damaged SQLite row may hold anything where an id should be.
    return json.dumps(list(ids), default=str)


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup):
    """`id__among=ids` is `id__in=ids`, with any number of ids as one parameter."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        test = "= ANY(%s::bigint[])" if connection.vendor == "postgresql" else "IN (SELECT value FROM json_each(%s))"
        return f"{column} {test}", (*parameters, listed(self.rhs, connection))


def _run(database: Any, sql: str, parameters: Sequence[Any]) -> list[Any]:
    if database.vendor == "sqlite":
        cursor = database.cursor()
    else:
        database.ensure_connection()
        # A cursor that runs the same statement again also keeps how to convert its values.
        cursors = vars(database).setdefault("preparing_cursors", {})
        if sql not in cursors or cursors[sql].connection is not database.connection:
            if len(cursors) >= _MOST_CURSORS:
                cursors.clear()
            cursors[sql] = psycopg.Cursor(database.connection)
        cursor = (database.make_debug_cursor if database.queries_logged else database.make_cursor)(cursors[sql])
    cursor.execute(sql, parameters)
    with database.wrap_database_errors:
        return list(cursor.cursor.fetchall())


def run_prepared(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    """The rows of a statement that PostgreSQL plans once per connection. Only reads may be outside `atomic`."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.connection and not database.health_check_done and not database.in_atomic_block:
        # A request's first read is as good a test of its connection as Django's own, and saves a round trip.
        database.health_check_done = True
        try:
            return _run(database, sql, parameters)
        except (OperationalError, InterfaceError):
            database.close()
    return _run(database, sql, parameters)


def _converter(compiler: Any) -> Callable[[list[Any]], list[Any]] | None:
    converters = compiler.get_converters([column for column, _, _ in compiler.select])
    return (lambda rows: list(compiler.apply_converters(rows, converters))) if converters else None


def _adapted(value: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if isinstance(value, date):
        return connection.ops.adapt_datefield_value(value)
    return listed(value, connection) if isinstance(value, list) else value


class Query:
    """A `values_list` query that is compiled once, and then called with arguments of the kinds given.

    `build` may only pass its arguments to lookups, and a list only to `among`.
    """

    def __init__(self, build: Callable[..., models.QuerySet[Any, Any]], *kinds: type) -> None:
        self._build, self._stand_ins = build, [_STAND_INS[kind](place) for place, kind in enumerate(kinds)]

    @cached_property
    def _compiled(self) -> tuple[str, list[int], Callable[[list[Any]], list[Any]] | None]:
        compiler = self._build(*self._stand_ins).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        stand_ins, literal = [_adapted(each) for each in self._stand_ins], connection.schema_editor().quote_value
        # The rest are written out, since a plan made for any value cannot use a partial index.
        sql %= tuple("%s" if each in stand_ins else literal(each) for each in parameters)
        return sql, [stand_ins.index(each) for each in parameters if each in stand_ins], _converter(compiler)

    def __call__(self, *arguments: Any) -> list[Any]:
        sql, places, convert = self._compiled
        rows = run_prepared(sql, [_adapted(arguments[place]) for place in places])
        return convert(rows) if convert else rows


def many_rows(query: models.QuerySet[Any, Any]) -> list[Any]:
    """The rows of a `values_list` query. PostgreSQL sends them in binary, unless Django has to convert some."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        sql = database.ops.compose_sql(*compiler.as_sql())
        if not _converter(compiler):
            with psycopg.Cursor(database.connection) as cursor, database.wrap_database_errors:
                return cursor.execute(sql, binary=True, prepare=False).fetchall()
    return list(query)


def named(kind: type[Named], rows: Iterable[Sequence[Any]]) -> Iterator[Named]:
    """Rows as named tuples, without a call into Python for each."""
    return map(partial(tuple.__new__, kind), rows)


@cache
def columns(model: type[models.Model], through: str = "") -> tuple[str, ...]:
    """For `values_list`: all that `instance` needs, perhaps through a relation such as `book__`."""
    return tuple(through + field.attname for field in model._meta.fields)


def instance(model: type[Model], values: Sequence[Any]) -> Model:
    return model.from_db(DEFAULT_DB_ALIAS, columns(model), values)
