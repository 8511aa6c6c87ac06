"""A scratch database on disk, so that a log of any length is sorted and checked in the same memory."""

import pickle
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from casino.core.db.queries import named
from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from tables.files.logs.play import KEYS_PER_LINE, LoggedShoe, Row, line_of
from tables.files.sheets.findings import BadRow

_SCHEMA = f"""
    PRAGMA journal_mode=OFF;
    CREATE TABLE chunks (content BLOB);
    CREATE TABLE rows (key INTEGER PRIMARY KEY, {", ".join(f'"{name}"' for name in Row._fields[1:])});
    CREATE TABLE bad_rows (line INTEGER PRIMARY KEY, cause TEXT, kind TEXT);
    CREATE TABLE shoes (id INTEGER PRIMARY KEY, "table", starts_at, place, content BLOB);
    CREATE INDEX shoes_in_order ON shoes ("table", starts_at, place);
    CREATE TABLE approvals (shoe INTEGER PRIMARY KEY, keys BLOB);
    CREATE TABLE people (role, key, name, PRIMARY KEY (role, key)) WITHOUT ROWID;
"""
_NEARBY_KEYS = 1000 * KEYS_PER_LINE
# Pickle calls into Python for every named tuple.
_shoe_from = msgspec.msgpack.Decoder(LoggedShoe).decode


class Spool:
    """A log's rows, shoes and bad rows. Unpickling them is safe because the file has no name for others to open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._reading = threading.Lock()
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_chunk(self, chunk: list[Any]) -> None:
        self._db.execute("INSERT INTO chunks VALUES (?)", [pickle.dumps(chunk)])

    def chunks(self) -> Iterator[list[Any]]:
        return (pickle.loads(content) for (content,) in self._db.execute("SELECT content FROM chunks ORDER BY rowid"))

    def put_rows(self, rows: Iterable[Row]) -> None:
        self._db.executemany(f"INSERT OR REPLACE INTO rows VALUES ({', '.join('?' * len(Row._fields))})", rows)

    def rows_at(self, keys: Iterable[int]) -> list[Row]:
        return [Row(*row) for key in keys for row in self._db.execute("SELECT * FROM rows WHERE key = ?", [key])]

    def drop_rows(self, keys: Iterable[int]) -> None:
        self._db.executemany("DELETE FROM rows WHERE key = ?", ([key] for key in keys))

    def rows_of(self, table: int, *, order: str) -> Iterator[Row]:
        self._db.execute('CREATE INDEX IF NOT EXISTS rows_by_table ON rows ("table")')
        return named(Row, self._db.execute(f'SELECT * FROM rows WHERE "table" = ? ORDER BY {order}', [table]))

    def spoil_nearest(self, key: int, known: dict[str, object]) -> None:
        """Mark as spoilt the row nearest to `key` that has the `known` values, if there is one."""
        alike = "".join(f' AND "{name}" = :{name}' for name in known)
        self._db.execute(
            "UPDATE rows SET spoilt = 1 WHERE key = (SELECT key FROM rows "
            f"WHERE key BETWEEN :key - :reach AND :key + :reach{alike} ORDER BY abs(key - :key) LIMIT 1)",
            known | {"key": key, "reach": _NEARBY_KEYS},
        )

    def refuse(self, key: int, *causes: Sentence) -> None:
        """Record a row's line as bad. It keeps the first causes that are found."""
        self._db.execute("INSERT OR IGNORE INTO bad_rows VALUES (?, ?, ?)", BadRow.of(line_of(key), *causes))

    def refuse_each(self, causes: dict[int, Sentence]) -> None:
        for key, cause in causes.items():
            self.refuse(key, cause)

    def bad_rows(self) -> Iterator[BadRow]:
        return map(BadRow._make, self._db.execute("SELECT * FROM bad_rows ORDER BY line"))

    def count_bad_rows(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM bad_rows").fetchone()[0])

    def add_shoe(self, shoe: LoggedShoe, *, place: int) -> None:
        starts_at = min(hand.at for hand in shoe.hands)
        self._db.execute(
            "INSERT INTO shoes VALUES (NULL, ?, ?, ?, ?)", [shoe.table, starts_at, place, msgspec.msgpack.encode(shoe)]
        )

    def shoes_of(self, table: int) -> Iterator[tuple[int, LoggedShoe]]:
        query = 'SELECT id, content FROM shoes WHERE "table" = ? ORDER BY starts_at, place'
        return ((shoe_id, _shoe_from(content)) for shoe_id, content in self._db.execute(query, [table]))

    def approve(self, shoe_id: int, keys: set[int]) -> None:
        """Name, by their first keys, the hands of a shoe that are to be stored."""
        self._db.execute("INSERT INTO approvals VALUES (?, ?)", [shoe_id, pickle.dumps(keys)])

    def approved_shoes_of(self, table: int) -> Iterator[tuple[int, LoggedShoe, set[int]]]:
        """Yield a table's approved shoes in order. This is the only method that several threads may call."""
        in_order = 'SELECT id FROM shoes JOIN approvals ON shoe = id WHERE "table" = ? ORDER BY starts_at, place'
        one = "SELECT content, keys FROM shoes JOIN approvals ON shoe = id WHERE id = ?"
        with self._reading:
            ids = self._db.execute(in_order, [table]).fetchall()
        for (shoe_id,) in ids:
            with self._reading:
                ((content, keys),) = self._db.execute(one, [shoe_id])
            yield shoe_id, _shoe_from(content), pickle.loads(keys)

    def add_people(self, role: str, names: Iterable[str]) -> None:
        people = ((role, lookup_key(name), name) for name in dict.fromkeys(names) if name)
        self._db.executemany("INSERT OR IGNORE INTO people VALUES (?, ?, ?)", people)

    def people(self) -> Iterator[tuple[str, str]]:
        return self._db.execute("SELECT role, name FROM people ORDER BY role, key")
