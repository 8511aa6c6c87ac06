"""The bytes that are hashed. docs/ledger.md specifies them, so that others can check a chain."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

# New entries take the last. A book may hold each version in turn.
HASH_VERSIONS = (1, 2)


class EntryRow(NamedTuple):
    """The fields of an entry that its hash covers, in their hashed order."""

    hash_version: int
    id: int
    book_id: int
    sequence: int
    kind: str
    actor_id: int | None
    custodian_id: int | None
    recorded_at: datetime
    occurred_at: datetime
    gaming_day: date
    shift: str
    period: int | None
    reverses_id: int | None
    memo: str
    digest: bytes
    corrects_id: int | None = None  # From version 2.


class TransferRow(NamedTuple):
    entry_id: int
    debit_id: int
    credit_id: int
    amount_minor: int
    debit_balance_minor: int
    credit_balance_minor: int


class SealRow(NamedTuple):
    subject: str
    subject_id: int
    values: dict[str, Any]


# It refuses a subclass of str, and an object whose keys are not text.
_encode = msgspec.json.Encoder(order="sorted").encode


def record_digest(
    sealed_values: Sequence[Any], lines: Sequence[Sequence[Any]] = (), named: Mapping[str, Any] | None = None
) -> bytes:
    """Hash a record's sealed fields, its lines, and whichever `named` values are not empty."""
    if named and (present := {name: value for name, value in named.items() if value}):
        sealed_values = [*sealed_values, present]
    return sha256(_encode((sealed_values, lines))).digest() if sealed_values else b""


def entry_hash(
    previous: bytes, entry: EntryRow, transfers: Sequence[TransferRow], seals: Sequence[SealRow] = ()
) -> bytes:
    """Hash an entry by its own version. Its times must be in UTC, as the database gives them back."""
    # Version 1 had neither of these, so an entry that has since been given one must not match.
    if entry.hash_version == 1 and entry.corrects_id is None and not seals:
        return sha256(_encode((entry[:-1], transfers, previous))).digest()
    return sha256(_encode((entry, transfers, seals, previous))).digest()
