"""The patrons, staff and tables that an import created: what uses them, and withdrawing those that nothing uses."""

from collections.abc import Collection, Iterator
from typing import Any

from django.apps import apps
from django.db.models import Exists, Min, Model, OuterRef, Q, QuerySet

from casino.core.db.guards import Guarded
from casino.core.text import lookup_key
from casino.staff.models import ApiToken, User
from ledger.journal import Journal
from ledger.models import Book, Entry, Record, Seal
from ledger.seals import seal_of
from tables.corrections.base import named, standing_entries
from tables.files.imports.kinds import Dependent
from tables.kinds import EntryKind
from tables.models import (
    ApprovalDecision,
    Exclusion,
    Import,
    ImportPart,
    Patron,
    Table,
    made_in,
    made_in_bounded,
    undone_imports,
)
from tables.patrons.removal import remove_identities
from tables.setup import book_name
from tables.transaction import locked_tables

# The first thing that uses each row, by the row's id.
Uses = dict[int, Dependent]


def seals_made_in(parts: QuerySet[ImportPart], model: type[Model]) -> QuerySet[Seal]:
    """Select the seals that these parts of imports put on patrons, staff or tables."""
    return Seal.objects.filter(made_in_bounded(parts, "entry__"), subject=model._meta.label_lower)


def created_by(parts: QuerySet[ImportPart], model: type[Model]) -> list[int]:
    """Return the ids of the patrons, staff or tables that were first sealed in these parts of imports."""
    same_row = Seal.objects.filter(subject=model._meta.label_lower, subject_id=OuterRef("subject_id"))
    found = seals_made_in(parts, model).filter(~Exists(same_row.filter(entry__lt=OuterRef("entry"))))
    return sorted(set(found.values_list("subject_id", flat=True)))


def approved_in(parts: QuerySet[ImportPart]) -> list[int]:
    """Return the ids of the entries that a second person approved, at the request of these parts of imports."""
    # With a join, SQLite would read every entry in search of the few requests.
    asked = Entry.objects.filter(made_in(parts), pk__in=ApprovalDecision.objects.values("request"))
    decisions = ApprovalDecision.objects.filter(request__in=asked.values("pk"))
    return [pk for entry_ids in decisions.values_list("entry_ids", flat=True) for pk in entry_ids]


def _not_undone(record: Import, through: str = "") -> Any:
    """Match the entries that belong neither to this import nor to one that is undone."""
    parts = ImportPart.objects.filter(Q(of_import=record) | Q(of_import__in=undone_imports()))
    return ~made_in(parts, through) & ~Q(**{f"{through}id__among": approved_in(parts)})


def _first_entries(rows: QuerySet[Any], field: str, entry: str = "pk") -> Uses:
    first = dict(rows.order_by().values_list(field).annotate(first=Min(entry)))
    entries = Entry.objects.filter(pk__among=set(first.values())).only("kind")
    names = {each.pk: Dependent(named(each), each.pk) for each in entries}
    return {pk: names[entry_id] for pk, entry_id in first.items()}


def _references(model: type[Model]) -> Iterator[tuple[Any, str]]:
    """Yield each model of the floor's records that has a foreign key to this model, with the key's name."""
    for other in apps.get_app_config("tables").get_models():
        if issubclass(other, Guarded):
            yield from ((other, field.name) for field in other._meta.fields if field.related_model is model)


def _uses(model: type[Model], ids: Collection[int], record: Import) -> Uses:
    """Find the standing records that name these rows, and the entries that have changed the rows since."""
    seals = Seal.objects.filter(_not_undone(record, "entry__"), subject=model._meta.label_lower, subject_id__among=ids)
    uses = _first_entries(seals, "subject_id", "entry")
    for other, field in _references(model):
        rows = other.objects.filter(**{f"{field}__among": ids})
        if issubclass(other, Record):
            uses |= _first_entries(rows.standing().filter(_not_undone(record, "entry__"), entry__reverses=None), field)
        else:
            rows = rows.filter(withdrawn=False) if other is Exclusion else rows
            first = rows.order_by().values_list(field).annotate(first=Min("pk"))
            uses = {pk: Dependent(f"{other._meta.verbose_name} {row_id}") for pk, row_id in first} | uses
    return uses


def uses_of_patrons(ids: Collection[int], record: Import) -> Uses:
    """Say what uses each of these patrons, apart from this import and those that are undone."""
    return _uses(Patron, ids, record)


def uses_of_staff(ids: Collection[int], record: Import) -> Uses:
    """Say what uses each of these accounts. One that has a password or a token is in use."""
    has_token = Exists(ApiToken.objects.filter(user=OuterRef("pk"), revoked_at=None))
    usable = User.objects.filter(has_token | ~Q(password__startswith="!"), pk__among=ids)
    uses = {user.pk: Dependent(f"the password or token of {user.username}") for user in usable}
    uses |= _uses(User, ids, record)
    # No index leads from an account to its entries, so only those since the accounts were made are read.
    made = Seal.objects.filter(subject=User._meta.label_lower, subject_id__among=ids).aggregate(first=Min("entry"))
    for field in ("actor", "custodian") if made["first"] else ():
        theirs = standing_entries().filter(pk__gt=made["first"], **{f"{field}__among": ids})
        uses |= _first_entries(theirs.filter(_not_undone(record), ~Q(kind__in=_ONLY_FOLLOW)), field)
    return uses


# These follow from other entries, and cannot be voided themselves.
_ONLY_FOLLOW = (EntryKind.RESTATED, EntryKind.PATRON_RESTATED, EntryKind.AMENDED, EntryKind.RATING_CHANGED)


def uses_of_tables(ids: Collection[int], record: Import) -> Uses:
    """Say what uses each of these tables: an entry in its book or elsewhere, or a device."""
    keys = dict(Table.objects.filter(pk__among=ids).values_list("key", "pk"))
    devices = User.objects.filter(is_active=True).exclude(device_table="")
    uses = {
        keys[key]: Dependent(f"the device {device.username}")
        for device in devices
        if (key := lookup_key(device.device_table)) in keys
    }
    in_book = standing_entries().filter(_not_undone(record), ~Q(kind__in=_ONLY_FOLLOW), book__among=ids)
    return uses | _uses(Table, ids, record) | _first_entries(in_book, "book")


def withdraw_unused(record: Import, journal: Journal) -> None:
    """Withdraw what undone imports created and nothing uses. The house journal's next entry seals the changes.

    Earlier imports count too, since what they created may have been kept only for this one.
    """
    parts = ImportPart.objects.filter(of_import__in=undone_imports(), undoes=None)
    tables = list(locked_tables().filter(pk__among=created_by(parts, Table), withdrawn=False))
    used = uses_of_tables([table.pk for table in tables], record)
    for table in (table for table in tables if table.pk not in used):
        code = _freed(table.code, table.pk, longest=32)
        table.code, table.key, table.withdrawn = code, lookup_key(code), True
        table.save(update_fields=["code", "key", "withdrawn"])
        Book.objects.filter(pk=table.pk).update(name=book_name(code))
        journal.seal(seal_of(table, "code", "key", "withdrawn"))

    # A plain FOR UPDATE also waits for a seating that is about to name the patron.
    patrons = list(
        Patron.objects.select_for_update().filter(pk__among=created_by(parts, Patron), removed="").order_by("pk")
    )
    used = uses_of_patrons([patron.pk for patron in patrons], record)
    remove_identities([patron for patron in patrons if patron.pk not in used], Patron.Removal.UNDONE, journal)

    staff = list(
        User.objects.select_for_update(no_key=True)
        .filter(pk__among=created_by(parts, User), withdrawn=False)
        .order_by("pk")
    )
    used = uses_of_staff([user.pk for user in staff], record)
    for user in (user for user in staff if user.pk not in used):
        user.username, user.is_active, user.withdrawn = _freed(user.username, user.pk, longest=64), False, True
        user.is_admin = False
        user.save()
        journal.seal(seal_of(user, "username", "key", "is_active", "is_admin", "withdrawn"))


def _freed(name: str, pk: int, *, longest: int) -> str:
    """Return what the audit trail calls a withdrawn table or account, whose own name can then be used again."""
    suffix = f" (undone {pk})"
    return name[: longest - len(suffix)].rstrip() + suffix
