"""Changing a patron's details and credit limit, which are kept on their main card."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from casino.core.house import currency
from casino.core.text import clean_label, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import house_journal
from tables.models import ApprovalRequest, Patron
from tables.patrons import limits
from tables.patrons.cards import clean_card, mention, patron_with_card, require_not_removed, store_changes
from tables.patrons.identity import clean_birth_date, clean_document, set_detail
from tables.patrons.people import lock_person
from tables.patrons.restating import changing_who_may_play


def clean_name(text: str) -> str:
    return clean_label(text, what="name", longest=200)


class SavedPatron(NamedTuple):
    patron: Patron
    # The request under which a new credit limit waits for a second person. Every other detail is saved.
    approval: ApprovalRequest | None


# How each detail is checked, and what a memo calls it.
_DETAILS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "name": (clean_name, "name"),
    "born_on": (clean_birth_date, "date of birth"),
    "document": (clean_document, "document"),
}


def _set_details(patron: Patron, details: Mapping[str, Any], changes: list[str]) -> list[str]:
    """Set some details, add to `changes` which of them changed, and return the fields to store."""
    fields = []
    for field, value in details.items():
        (clean, what), was = _DETAILS[field], getattr(patron, field)
        if changed := set_detail(patron, field, clean(value) if value else getattr(Patron(), field)):
            changes.append(f"{what} {'changed' if was and value else 'set' if value else 'removed'}")
            fields += changed
    return fields


def _changing(card: str, details: Mapping[str, Any], actor: User | None) -> AbstractContextManager[None]:
    """Restate any past day whose findings these details change, as by showing that a patron was under age."""
    known = Patron.objects.filter(key=lookup_key(clean_card(card))).first() if details else None
    return changing_who_may_play([known.pk], actor) if known else nullcontext()


def save_patron(*, card: str, actor: User | None, credit_limit_minor: int | None = None, **details: Any) -> SavedPatron:
    """Add a patron or change one. `details` are any of `name`, `born_on` and `document`; an empty one is removed."""
    May.EDIT_PATRONS.require(actor)
    # Books are locked before patrons.
    with _changing(card, details, actor), house_journal() as journal:
        patron = lock_person(patron_with_card(card, journal).pk)
        require_not_removed(patron)
        changes = ["added"] if journal.has_seals_waiting else []
        fields, raises = _set_details(patron, details, changes), []
        if credit_limit_minor is not None:
            currency().check(credit_limit_minor, allow_zero=True)
            if not (raises := limits.raises_among({patron: credit_limit_minor}, actor)):
                changes.append(limits.assign(patron, credit_limit_minor, journal))
                fields += limits.FIELDS
        store_changes(patron, fields, journal)
        if changes:
            memo = f"{mention(patron.pk)}: {', '.join(changes)}."
            journal.log("patron_changed", memo, actor_id=actor.pk if actor else None)
        return SavedPatron(patron, limits.ask_for(journal, actor, raises))
