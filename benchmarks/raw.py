"""The floor under any ledger: a hand's 23 rows in plain tables with keys, and no rules."""

import random
import uuid
from collections.abc import Iterator
from functools import partial
from typing import Any

import psycopg

from benchmarks.timing import Work, rate_of

_SCHEMA = """
CREATE TABLE account (id bigint PRIMARY KEY);
CREATE TABLE hand (id bigserial PRIMARY KEY, winner text NOT NULL, dealt_at timestamptz NOT NULL DEFAULT now());
CREATE TABLE bet (
    id bigserial PRIMARY KEY, hand bigint NOT NULL REFERENCES hand, account bigint NOT NULL REFERENCES account,
    stake bigint NOT NULL CHECK (stake > 0), net bigint NOT NULL
);
CREATE TABLE entry (id bigserial PRIMARY KEY, hand bigint NOT NULL REFERENCES hand, key uuid NOT NULL UNIQUE);
CREATE TABLE leg (
    id bigserial PRIMARY KEY, entry bigint NOT NULL REFERENCES entry, account bigint NOT NULL REFERENCES account,
    amount bigint NOT NULL CHECK (amount <> 0)
);
CREATE INDEX ON bet (hand); CREATE INDEX ON bet (account); CREATE INDEX ON entry (hand);
CREATE INDEX ON leg (entry); CREATE INDEX ON leg (account, id);
INSERT INTO account SELECT generate_series(0, 200);
"""


def create_tables(url: str) -> None:
    with psycopg.connect(url) as database:
        database.execute(_SCHEMA)


def insert_hand(cursor: Any, nets: list[int]) -> int:
    patrons = random.sample(range(1, 201), len(nets))
    cursor.execute("INSERT INTO hand (winner) VALUES ('banker') RETURNING id")
    (hand,) = cursor.fetchone()
    cursor.execute(
        "INSERT INTO bet (hand, account, stake, net) "
        "SELECT %s, patron, abs(net), net FROM unnest(%s::bigint[], %s::bigint[]) AS bet (patron, net)",
        [hand, patrons, nets],
    )
    cursor.execute("INSERT INTO entry (hand, key) VALUES (%s, %s) RETURNING id", [hand, uuid.uuid4()])
    cursor.execute(
        "INSERT INTO leg (entry, account, amount) SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[])",
        [cursor.fetchone()[0], patrons + [0] * len(nets), nets + [-net for net in nets]],
    )
    return int(hand)


def insert_rate(url: str, seconds: float) -> float:
    with psycopg.connect(url) as database:

        def commit(nets: list[int]) -> None:
            insert_hand(database.cursor(), nets)
            database.commit()

        def hands() -> Iterator[Work]:
            while True:
                yield partial(commit, [random.choice((-500, 500)) * random.randint(1, 200) for _ in range(7)])

        return rate_of(hands(), seconds)
