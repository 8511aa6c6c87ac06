"""Correcting a record in place, because other records refer to it by its id."""

from typing import Any

import msgspec

from ledger.journal import Stamp
from ledger.models import Record
from tables.kinds import EntryKind
from tables.models import Amendment
from tables.transaction import BookTransaction


def amend(
    tx: BookTransaction, record: Record, stamp: Stamp, memo: str, kind: EntryKind = EntryKind.AMENDED, /, **values: Any
) -> None:
    """Change some of a record's fields, and post an `Amendment` that seals their old values."""
    now = {name: value for name, value in values.items() if getattr(record, name) != value}
    if not now:
        return
    was = {name: getattr(record, name) for name in now}
    amendment = Amendment(was=msgspec.to_builtins(was), now=msgspec.to_builtins(now))
    tx.post(kind, amendment, stamp=tx.stamp_like(stamp), memo=memo, corrects=record.pk)
    for name, value in now.items():
        setattr(record, name, value)
    record.save(update_fields=list(now))
