"""Sealing rows that change in place, such as a patron's or an account's, and checking them against their seals.

An entry that sets some of a row's fields seals just those. A later change of one field therefore never vouches for
another that was altered behind Pitbook's back.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from django.apps import apps

from casino.core.db.guards import Sealed
from ledger.chain import SealRow
from ledger.models import Seal
from ledger.verify import Fault

_ROWS_AT_ONCE = 2000
_SALT_BYTES = 16


class NewSeal(NamedTuple):
    row: SealRow
    salt: bytes


def sealed_models() -> list[type[Sealed]]:
    return [model for model in apps.get_models() if issubclass(model, Sealed)]


def _as_sealed(model: type[Sealed], field: str, value: Any, salt: bytes) -> Any:
    """Without its salt, a private value's digest says nothing, so erasing both leaves the chain whole."""
    if field in model.private_fields:
        # The salt is outside the hash, so a longer one must not be able to stand in for the start of the value.
        return len(salt) == _SALT_BYTES and sha256(salt + str(value).encode()).hexdigest()
    # Through JSON, so that it is just what the database will give back.
    return msgspec.json.decode(msgspec.json.encode(value))


def seal_of(row: Sealed, *fields: str) -> NewSeal:
    """Seal these fields as the instance has them, or all of its sealed fields if none is named."""
    model, fields = type(row), fields or row.sealed_fields
    salt = secrets.token_bytes(_SALT_BYTES) if set(fields) & set(model.private_fields) else b""
    values = {field: _as_sealed(model, field, getattr(row, field), salt) for field in fields}
    return NewSeal(SealRow(model._meta.label_lower, row.pk, values), salt)


def seals_of_all(models: Iterable[type[Sealed]]) -> Iterator[NewSeal]:
    return (seal_of(row) for model in models for row in model._default_manager.order_by("pk").iterator())


def last_sealed(row: Sealed, field: str) -> Any:
    """Return a field as it was last sealed. A change that builds on it then vouches for nothing altered since."""
    seals = Seal.objects.filter(subject=row._meta.label_lower, subject_id=row.pk, values__has_key=field)
    latest = seals.order_by("entry", "pk").last()
    return latest.values[field] if latest else getattr(row, field)


def check_sealed_rows(model: type[Sealed]) -> Iterator[Fault]:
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
        message = f"{_name(model, pk)}, which entry {entry_id} sealed, is gone."
        yield Fault("record_missing", message, entry_id, facts=(model._meta.model_name, pk))


def _name(model: type[Sealed], pk: int) -> str:
    return f"The {model._meta.verbose_name} record {pk}"


def _check_row(model: type[Sealed], row: dict[str, Any], latest: dict[str, Seal]) -> Iterator[Fault]:
    name, facts = _name(model, row["pk"]), (model._meta.model_name, row["pk"])
    if not latest:
        yield Fault("record_stray", f"{name} was never entered.", facts=facts)
        return
    for field in model.sealed_fields:
        what = field.removesuffix("_minor").replace("_", " ")
        if (seal := latest.get(field)) is None:
            yield Fault(
                "record_stray", f"{name} has a value for `{what}` that was never entered.", facts=(*facts, field)
            )
        elif seal.values[field] != _as_sealed(model, field, row[field], bytes(seal.salt)):
            message = f"{name} no longer has the value for `{what}` that entry {seal.entry_id} sealed."
            yield Fault("record_changed", message, seal.entry_id, facts=(*facts, field))
