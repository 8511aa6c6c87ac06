"""Multiplying a small sample of real records by SQL. The copies have no true hashes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import psycopg

Database = psycopg.Connection[Any]

# A sample's ids start here, so that its copies on earlier days can have lower ones.
FIRST_ID = 10**12
_KEYS = """
SELECT conrelid::regclass::text, attname, coalesce(nullif(confrelid, 0), conrelid)::regclass::text, contype
FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
WHERE contype IN ('p', 'f') AND atttypid IN ('int4'::regtype, 'int8'::regtype) ORDER BY contype DESC"""
# The columns that hold an id and are no foreign key.
_LOOSE_KEYS = {
    ("ledger_entry", "period"): "ledger_entry",
    ("ledger_account", "holder"): "ledger_entry",
    ("tables_exclusion", "made_by"): "ledger_entry",
    ("ledger_seal", "subject_id"): "tables_patron",
}
_TIMES = {psycopg.postgres.types[name].oid for name in ("date", "timestamptz")}


@contextmanager
def loading(database: Database, tables: Iterable[str]) -> Iterator[None]:
    """Turn the triggers off, and build these tables' plain indexes only at the end, which is far quicker."""
    database.execute("SET session_replication_role = replica; SET jit = off; SET synchronous_commit = off")
    database.execute("SET work_mem = '128MB'; SET maintenance_work_mem = '512MB'")
    plain = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
        WHERE NOT indisunique AND indrelid::regclass::text = ANY(%s)"""
    indexes = database.execute(plain, [list(tables)]).fetchall()
    for name, _ in indexes:
        database.execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        database.execute(definition)


def multiply(
    database: Database, sample: Mapping[str, str], copies: range, *, ids: int, days: int, changed: Mapping[str, str]
) -> None:
    """Copy the rows of each table that match its condition in `sample`, once for each `n` in `copies`.

    Copy `n` has ids `n * ids` higher and times `n * days` later, and refers to its own copy of any row that has one.
    `changed` gives the SQL for any other column that must differ, by `table.column`.
    """
    keys = database.execute(_KEYS).fetchall()
    primary = {table: column for table, column, _, kind in keys if kind == "p"}
    targets = {(table, column): target for table, column, target, _ in keys} | _LOOSE_KEYS

    def value(table: str, column: psycopg.Column) -> str:
        name, target = f'"{column.name}"', targets.get((table, column.name))
        if given := changed.get(f"{table}.{column.name}"):
            return given
        if target and target in sample:
            is_copied = f"{name} IN (SELECT {primary[target]} FROM sample_{target})"
            return f"{name} + n * {ids} * ({is_copied})::int"
        return f"{name} + n * interval '{days} days'" if column.type_code in _TIMES else name

    with loading(database, sample), database.transaction():
        for table, condition in sample.items():
            rows = f"SELECT * FROM {table} WHERE {condition}"
            database.execute(f"CREATE TEMP TABLE sample_{table} ON COMMIT DROP AS {rows}")
            database.execute(f"ANALYZE sample_{table}")
        for table in sample:
            columns = database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()
            # The lateral join keeps each copy's rows together, as they would be if they had been played.
            database.execute(f"""
                INSERT INTO {table} SELECT {", ".join(value(table, column) for column in columns)}
                FROM generate_series({copies[0]}::bigint, {copies[-1]}) n,
                    LATERAL (SELECT * FROM sample_{table} WHERE n IS NOT NULL OFFSET 0) sample""")


def records_of(database: Database) -> list[str]:
    """Return the tables whose rows each share the id of a ledger entry."""
    keys = database.execute(_KEYS).fetchall()
    return [table for table, column, _, kind in keys if (column, kind) == ("entry_id", "p")]


def has_entry(column: str = "entry_id") -> str:
    """Return the condition that a row belongs to one of the sample's entries."""
    return f"{column} IN (SELECT id FROM sample_ledger_entry)"


def start_ids_at(database: Database, first: int) -> None:
    database.execute(f"""
        SELECT setval(sequencename::regclass, {first}) FROM pg_sequences
        WHERE sequencename ~ '^(ledger|tables|reports)_' AND data_type = 'bigint'::regtype""")
