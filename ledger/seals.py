"""Sealing rows that change in place, such as a patron's or an account's, and checking them against their seals.

An entry that sets some of a row's fields seals just those. A later change of one field therefore never vouches for
another that was altered behind Pitbook's back.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from django.apps import apps

from casino.core.db.guards import Sealed
from ledger.chain import SealRow
from ledger.findings import Finding, fault
from ledger.models import Seal

_ROWS_AT_ONCE = 2000
_SALT_BYTES = 16


class NewSeal(NamedTuple):
    row: SealRow
    salt: bytes


def sealed_models() -> list[type[Sealed]]:
    return [model for model in apps.get_models() if issubclass(model, Sealed)]


def _as_sealed(model: type[Sealed], field: str, value: Any, salt: bytes) -> Any:
    """Return what a seal holds of a value. A private one is a salted digest, so it can be erased with its salt."""
    if field in model.private_fields:
        # The salt is outside the hash, so a longer one must not be able to stand in for the start of the value.
        return len(salt) == _SALT_BYTES and sha256(salt + str(value).encode()).hexdigest()
    # A trip through JSON makes the value equal to what the database will give back.
    return msgspec.json.decode(msgspec.json.encode(value))


def seal_of(row: Sealed, *fields: str) -> NewSeal:
    """Seal these fields as the instance has them, or all of its sealed fields if none is named."""
    model, fields = type(row), fields or row.sealed_fields
    salt = secrets.token_bytes(_SALT_BYTES) if set(fields) & set(model.private_fields) else b""
    values = {field: _as_sealed(model, field, getattr(row, field), salt) for field in fields}
    return NewSeal(SealRow(model._meta.label_lower, row.pk, values), salt)


def seal_naming(row: Sealed) -> NewSeal:
    """Return a seal that says which row an entry is about, and vouches for none of its fields."""
    return NewSeal(SealRow(row._meta.label_lower, row.pk, {}), b"")


def seals_of_all(models: Iterable[type[Sealed]]) -> Iterator[NewSeal]:
    return (seal_of(row) for model in models for row in model._default_manager.order_by("pk").iterator())


def last_sealed(row: Sealed, field: str) -> Any:
    """Return a field's last sealed value, so that a change built on it does not seal later tampering."""
    seals = Seal.objects.filter(subject=row._meta.label_lower, subject_id=row.pk, values__has_key=field)
    latest = seals.order_by("entry", "pk").last()
    return latest.values[field] if latest else getattr(row, field)


def check_sealed_rows(model: type[Sealed]) -> Iterator[Finding]:
    """Compare each field of each row with the latest seal that has it."""
    seals = Seal.objects.filter(subject=model._meta.label_lower)
    rows = model._default_manager.order_by("pk").values("pk", *model.sealed_fields).iterator(_ROWS_AT_ONCE)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        latest: defaultdict[int, dict[str, Seal]] = defaultdict(dict)
        for seal in seals.filter(subject_id__range=(batch[0]["pk"], batch[-1]["pk"])).order_by("entry", "pk"):
            latest[seal.subject_id] |= dict.fromkeys(seal.values, seal)
        for row in batch:
            yield from _check_row(model, row, latest[row["pk"]])
    gone = seals.exclude(subject_id__in=model._default_manager.values("pk"))
    for pk, entry_id in dict(gone.order_by("-entry").values_list("subject_id", "entry")).items():
        text, facts = "The {kind} record {id}, which entry {entry_id} sealed, is gone.", (model._meta.model_name, pk)
        yield fault("record_missing", text, entry_id, facts=facts, kind=model._meta.verbose_name, id=pk)


def _check_row(model: type[Sealed], row: dict[str, Any], latest: dict[str, Seal]) -> Iterator[Finding]:
    params, facts = {"kind": model._meta.verbose_name, "id": row["pk"]}, (model._meta.model_name, row["pk"])
    if not latest:
        yield fault("record_stray", "The {kind} record {id} was never entered.", facts=facts, **params)
        return
    for field in model.sealed_fields:
        params["field"] = field.removesuffix("_minor").replace("_", " ")
        if (seal := latest.get(field)) is None:
            if row[field] == getattr(model(), field):
                continue  # A later release added the field, and nobody has set it.
            text = "The {kind} record {id} has a value for `{field}` that was never entered."
            yield fault("record_stray", text, facts=(*facts, field), **params)
        elif seal.values[field] != _as_sealed(model, field, row[field], bytes(seal.salt)):
            text = "The {kind} record {id} no longer has the value for `{field}` that entry {entry_id} sealed."
            yield fault("record_changed", text, seal.entry_id, facts=(*facts, field), **params)


def upgraded_at() -> datetime | None:
    """Return when the rows that release 0.1.0 stored were sealed, or None if these books have had no such upgrade."""
    seals = Seal.objects.filter(subject="core.house", entry__kind="records_sealed")
    return seals.values_list("entry__recorded_at", flat=True).first()
