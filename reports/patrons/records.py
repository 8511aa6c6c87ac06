"""Which records are a patron's."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.db.models import Model, Q, QuerySet

from ledger.journal import HOUSE_BOOK
from ledger.models import Account, Entry, Record, Seal
from tables.models import ApprovalRequest, HeldEntry, Patron, Position, Trip
from tables.patrons.cards import mention

# The ways in which a row can lead to its patron. A model that gains one of these fields is found by itself.
_PATHS: dict[tuple[str, Any], str] = {
    ("patron", Patron): "patron",
    ("position", Position): "position__patron",
    ("trip", Trip): "trip__patron",
    ("account", Account): "account__party",
    ("request", ApprovalRequest): "request__patron",
    ("held", HeldEntry): "held__patron",
}


def rows_about(card_ids: Sequence[int]) -> Iterator[QuerySet[Any]]:
    """Yield the rows about these cards, for each model that can have any. Void records are among them."""
    for model in apps.get_models():
        paths = [path for field in model._meta.fields if (path := _PATHS.get((field.name, field.related_model)))]
        if len(paths) == 1:
            yield model._default_manager.filter(**{f"{paths[0]}__in": card_ids})
        elif paths:
            yield model._default_manager.filter(pk__in=_union(model, paths, card_ids))


def _union(model: type[Model], paths: Sequence[str], card_ids: Sequence[int]) -> QuerySet[Any]:
    # Unlike an OR, each part of a union can use its own index.
    first, *others = (model._default_manager.filter(**{f"{path}__in": card_ids}).values("pk") for path in paths)
    return first.union(*others)


def mentioning(field: str, card_ids: Sequence[int]) -> Q:
    """Match the rows in which this field names any of these cards by its id."""
    return Q(*(Q(**{f"{field}__contains": mention(pk)}) for pk in card_ids), _connector=Q.OR)


def entries_about(card_ids: Sequence[int]) -> QuerySet[Entry]:
    """Select the entries of these cards' records, their corrections, and the events that name the patron."""
    first, *others = (rows.values("pk") for rows in rows_about(card_ids) if issubclass(rows.model, Record))
    records, entries = first.union(*others), Entry.objects.values("pk")
    changes = Seal.objects.filter(subject=Patron._meta.label_lower, subject_id__in=card_ids)
    found = entries.filter(pk__in=records).union(
        entries.filter(corrects__in=records),
        entries.filter(reverses__in=records),
        entries.filter(mentioning("memo", card_ids), book__name=HOUSE_BOOK),
        changes.values("entry"),
    )
    return Entry.objects.filter(pk__in=found)
