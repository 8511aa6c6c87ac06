"""Triggers with which the database itself refuses to change or delete a record."""

from collections.abc import Iterator
from typing import ClassVar

from django.apps import apps
from django.db import connection, models, transaction
from django.utils.text import capfirst


class Guarded(models.Model):
    """A row that is never deleted, and in which only the fields in `changeable` are ever updated."""

    changeable: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{capfirst(self._meta.verbose_name)} {self.pk}"


class Sealed(models.Model):
    """A row that changes in place, such as a patron's. An entry that sets its `sealed_fields` hashes the values."""

    sealed_fields: ClassVar[tuple[str, ...]]
    # Those of them that identify a person, which are sealed as salted digests so that they can be erased.
    private_fields: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True


_POSTGRES_FUNCTION = """
CREATE OR REPLACE FUNCTION pitbook_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only', ERRCODE = 'restrict_violation';
END $$
"""


def _triggers() -> Iterator[tuple[str, type[Guarded], str]]:
    """Yield the name, model and event of every trigger that this database should have."""
    existing = set(connection.introspection.table_names())
    events = ("UPDATE", "DELETE", "TRUNCATE") if connection.vendor == "postgresql" else ("UPDATE", "DELETE")
    for model in apps.get_models():
        if issubclass(model, Guarded) and model._meta.db_table in existing:
            yield from ((f"{model._meta.db_table}_no_{event.lower()}", model, event) for event in events)


def _update_of_fixed_columns(model: type[Guarded]) -> str:
    # The columns come from the database, which may be part-way through its migrations.
    changeable = {field.column for field in model._meta.fields if {field.name, field.attname} & {*model.changeable}}
    with connection.cursor() as cursor:
        columns = [each.name for each in connection.introspection.get_table_description(cursor, model._meta.db_table)]
    return "UPDATE OF " + ", ".join(f'"{column}"' for column in columns if column not in changeable)


def install() -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRES_FUNCTION)
        for name, model, kind in list(_triggers()):
            table = model._meta.db_table
            event = _update_of_fixed_columns(model) if kind == "UPDATE" and model.changeable else kind
            if connection.vendor == "postgresql":
                each = "STATEMENT" if event == "TRUNCATE" else "ROW"
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER {name} BEFORE {event} ON {table} "
                    f"FOR EACH {each} EXECUTE FUNCTION pitbook_refuse()"
                )
            else:
                cursor.execute(f"DROP TRIGGER IF EXISTS {name}")
                cursor.execute(
                    f"CREATE TRIGGER {name} BEFORE {event} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
                )


def missing() -> list[str]:
    """Return the names of the triggers that are absent or switched off."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
            )
        else:
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        present = {name for (name,) in cursor.fetchall()}
    return [name for name, _, _ in _triggers() if name not in present]
