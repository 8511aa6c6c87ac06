"""Undoing an import: whole, or not at all.

One transaction checks that nothing depends on the import and records the decision, and for all but a large hand log
it does the rest too. A large log is then voided a part at a time, so that dealers do not wait. If that is interrupted,
the workers carry on with it.
"""

from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from casino.core.errors import NotFound, WrongState
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May, Role
from ledger.journal import house_journal, lock_house_book, log_house_event
from ledger.models import Book
from tables.approvals.given_up import total_given_up_minor
from tables.approvals.requests import out_of_date
from tables.files import records
from tables.files.imports.kinds import Dependent, ImportKind, import_as_dependent
from tables.files.imports.register import close_part, giving_way, lock_books, lock_import
from tables.files.imports.withdrawing import withdraw_unused
from tables.files.logs.undoing import HandLogs
from tables.files.sheets.options import Progress, no_progress
from tables.kinds import EntryKind
from tables.models import ApprovalRequest, Import, ImportPart, ImportStep, undone_imports
from tables.models.imports import import_undone

KINDS: dict[str, ImportKind] = {"hands": HandLogs(), **records.KINDS}

ENTRIES_AT_ONCE = 2000
_MOST_NAMED = 10
State = ImportStep.State


def find_import(import_id: int) -> Import:
    found = Import.objects.filter(pk=import_id, parts__isnull=False).first() if 0 < import_id < 2**63 else None
    if found is None:
        raise NotFound("unknown_import", "There is no import {id}.", id=import_id)
    return found


@transaction.atomic  # Some kinds lock the rows that they check.
def dependents(record: Import) -> list[Dependent]:
    """Return the first few later records that depend on an import, and so keep it from being undone."""
    later = Import.objects.filter(pk__gt=record.pk, parts__isnull=False).exclude(pk__in=undone_imports()).distinct()
    relying = [import_as_dependent(other) for other in later.order_by("pk") if record.pk in other.relies_on]
    return list(dict.fromkeys([*relying, *islice(KINDS[record.kind].dependents(record), _MOST_NAMED + 1)]))


def undo_import(import_id: int, actor: User | None, *, reason: str) -> bool:
    """Undo an import, or refuse to. Return False if it is so large that `finish_undoing` has the rest to do."""
    May.IMPORT_FILES.require(actor)
    May.CORRECT.require(actor)
    reason = clean_reason(reason)
    with transaction.atomic():
        lock_house_book()
        record = find_import(import_id)
        KINDS[record.kind].require(actor)
        lock_books(house=True, tables=set(record.parts.values_list("book", flat=True)))
        lock_import(record.pk)
        if record.steps.filter(state=State.UNDONE).exists():
            raise WrongState("already_undone", "Import {id} has already been undone.", id=record.pk)
        if record.steps.filter(state=State.UNDOING).exists():
            return False
        _require_no_dependents(record)
        parts = list(_parts_left(record))
        is_small = sum(part.last_sequence - part.first_sequence for part in parts) <= ENTRIES_AT_ONCE
        at_once = is_small or not KINDS[record.kind].in_steps
        for part in parts if at_once else ():
            _undo_part(part, actor, reason)
        step = ImportStep(of_import=record, state=State.UNDOING)
        log_house_event(EntryKind.IMPORT_UNDOING, reason, actor_id=actor.pk if actor else None, record=step)
        if at_once:
            _close(record, actor)
        return at_once


def carry_out(request: ApprovalRequest) -> None:
    """Undo an import of markers with a second person's approval, unless they have come to more since it was asked."""
    house_book = lock_house_book()
    undo_import(request.terms["import"], request.entry.actor, reason=request.reason)
    made = house_book.entries.filter(sequence__gt=house_book.last_sequence).values_list("pk", flat=True)
    if total_given_up_minor(list(made)) > (request.amount_minor or 0):
        raise out_of_date("Its markers have been corrected upwards since.")


def finish_undoing(record: Import, progress: Progress = no_progress) -> None:
    """Void what is left of an import that is being undone, in a short transaction for each part."""
    decision = record.steps.select_related("entry__actor").get(state=State.UNDOING).entry
    if actor := decision.actor:
        # The right to undo it was checked then, and a change of role since must not leave it half done.
        actor.role = Role.PIT_BOSS
    parts = list(_parts_left(record))
    for done, part in enumerate(parts, 1):
        with giving_way(), transaction.atomic():
            _undo_part(part, actor, decision.memo)
        progress("Undoing", done, len(parts))
    _close(record, actor)


def _require_no_dependents(record: Import) -> None:
    if found := dependents(record):
        names = ", ".join(each.name for each in found[:_MOST_NAMED]) + (" and more" if found[_MOST_NAMED:] else "")
        raise WrongState(
            "later_entries",
            "Import {id} cannot be undone, because later records depend on it: {names}. Void or undo those first.",
            id=record.pk,
            names=names,
        ).with_details(entries=[each.entry_id for each in found if each.entry_id])


def _parts_left(record: Import) -> QuerySet[ImportPart]:
    return record.parts.filter(undoes=None, undoing=None).order_by("-pk")


def _undo_part(part: ImportPart, actor: User | None, reason: str) -> None:
    began = lock_books(house=True, tables=[part.book_id])[part.book_id]
    # A worker and a command may be undoing it side by side.
    if not ImportPart.objects.filter(undoes=part).exists():
        KINDS[part.of_import.kind].undo_part(part, actor, reason)
        undoing, book = ImportPart(of_import=part.of_import, undoes=part), Book.objects.get(pk=part.book_id)
        close_part(undoing, book, after=began, actor_id=actor.pk if actor else None, memo=reason)


def _close(record: Import, actor: User | None) -> None:
    with house_journal() as journal:
        if not record.steps.filter(state=State.UNDONE).exists():
            withdraw_unused(record, journal)
            step, memo = ImportStep(of_import=record, state=State.UNDONE), f"Import {record.pk}, of {record.file}."
            journal.log(EntryKind.IMPORT_UNDONE, memo, actor_id=actor.pk if actor else None, record=step)
            import_undone.send(Import, record=record)
