"""Queries for the dealer's path, where the ORM would spend longer writing SQL than the database spends running it."""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.expressions import RawSQL

Model = TypeVar("Model", bound=models.Model)

# Values that no query has of its own, one of each kind for each place in a list of arguments.
_STAND_INS: dict[type, Callable[[int], Any]] = {
    int: lambda place: 1_987_654_320 + place,
    str: lambda place: f"argument {place}",
    list: lambda place: [1_987_654_320 + place],
    datetime: lambda place: datetime(9999, 1, 1 + place, tzinfo=UTC),
}


def run_prepared(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    """The rows of a statement that PostgreSQL then plans only once per connection. SQLite does that anyway."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite":
        cursor = database.cursor()
    else:
        database.close_if_health_check_failed()
        database.ensure_connection()
        # A cursor that runs the same statement again also keeps how to convert its values.
        cursors = vars(database).setdefault("preparing_cursors", {})
        if sql not in cursors or cursors[sql].connection is not database.connection:
            cursors[sql] = psycopg.Cursor(database.connection)
        cursor = (database.make_debug_cursor if database.queries_logged else database.make_cursor)(cursors[sql])
    cursor.execute(sql, parameters)
    return list(cursor.fetchall())


def _listed(ids: Collection[int]) -> str:
    return ("{%s}" if connection.vendor == "postgresql" else "[%s]") % ",".join(map(str, ids))


def among(ids: Collection[int]) -> RawSQL:
    """For `__in`: any number of ids as one parameter."""
    sql = "SELECT unnest(%s::bigint[])" if connection.vendor == "postgresql" else "SELECT value FROM json_each(%s)"
    return RawSQL(sql, [_listed(ids)])


def _adapted(value: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return _listed(value) if isinstance(value, list) else value


class Query:
    """A `values_list` query that is compiled once, and then called with arguments of the kinds given.

    `build` may only pass its arguments to lookups, and a list to `among`.
    """

    def __init__(self, build: Callable[..., models.QuerySet[Any, Any]], *kinds: type) -> None:
        self._build, self._stand_ins = build, [_STAND_INS[kind](place) for place, kind in enumerate(kinds)]

    @cached_property
    def _compiled(self) -> tuple[str, list[int], Callable[[list[Any]], list[Any]]]:
        compiler = self._build(*self._stand_ins).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        stand_ins, literal = [_adapted(each) for each in self._stand_ins], connection.schema_editor().quote_value
        # The rest are written out, since a plan made for any value cannot use a partial index.
        sql %= tuple("%s" if each in stand_ins else literal(each) for each in parameters)
        converters = compiler.get_converters([column for column, _, _ in compiler.select])

        def convert(rows: list[Any]) -> list[Any]:
            return list(compiler.apply_converters(rows, converters)) if converters else rows

        return sql, [stand_ins.index(each) for each in parameters if each in stand_ins], convert

    def __call__(self, *arguments: Any) -> list[Any]:
        sql, places, convert = self._compiled
        return convert(run_prepared(sql, [_adapted(arguments[place]) for place in places]))


@cache
def columns(model: type[models.Model], through: str = "") -> tuple[str, ...]:
    """For `values_list`: all that `instance` needs, perhaps through a relation such as `book__`."""
    return tuple(through + field.attname for field in model._meta.fields)


def instance(model: type[Model], values: Sequence[Any]) -> Model:
    return model.from_db(DEFAULT_DB_ALIAS, columns(model), values)
