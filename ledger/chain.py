"""The bytes that are hashed. docs/ledger.md specifies them, so that others can check a chain."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

HASH_VERSION = 1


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


class TransferRow(NamedTuple):
    entry_id: int
    debit_id: int
    credit_id: int
    amount_minor: int
    debit_balance_minor: int
    credit_balance_minor: int


def _as_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return value.hex()
    raise TypeError(f"{type(value).__name__} has no canonical form")


_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=_as_text, check_circular=False).encode


def _sha256(*parts: object) -> bytes:
    return hashlib.sha256(_encode(parts).encode("ascii")).digest()


def record_digest(sealed_values: Sequence[Any], lines: Sequence[Sequence[Any]] = ()) -> bytes:
    """The digest of a record's sealed fields and of the lines that belong to it."""
    return _sha256(sealed_values, lines)


def entry_hash(previous: bytes, entry: EntryRow, transfers: Iterable[TransferRow]) -> bytes:
    return _sha256(entry, [transfer[1:] for transfer in transfers], previous)
