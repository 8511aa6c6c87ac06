"""Changing a patron's name and credit limit."""

from typing import NamedTuple

from casino.core.house import currency
from casino.core.text import clean_label, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import house_journal
from ledger.seals import seal_of
from tables.models import ApprovalRequest, Patron
from tables.patrons import limits
from tables.patrons.cards import mention, patron_with_card


def clean_name(text: str) -> str:
    return clean_label(text, what="name", longest=200)


class SavedPatron(NamedTuple):
    patron: Patron
    # The request under which a new credit limit waits for a second person. Every other detail is saved.
    approval: ApprovalRequest | None


def save_patron(
    *, card: str, actor: User | None, name: str | None = None, credit_limit_minor: int | None = None
) -> SavedPatron:
    """Add a patron or change one. None leaves a detail as it is."""
    May.EDIT_PATRONS.require(actor)
    # Books are locked before patrons.
    with house_journal() as journal:
        patron = Patron.objects.select_for_update(no_key=True).get(pk=patron_with_card(card, journal).pk)
        changes, fields = ["added"] if journal.has_seals_waiting else [], []
        name = name and clean_name(name)
        if name is not None and name != patron.name:
            changes.append("name changed" if patron.name and name else "name set" if name else "name removed")
            patron.name, patron.name_key = name, lookup_key(name)
            fields += ["name", "name_key"]
        raises = []
        if credit_limit_minor is not None:
            currency().check(credit_limit_minor, allow_zero=True)
            if not (raises := limits.raises_among({patron: credit_limit_minor}, actor)):
                changes.append(limits.assign(patron, credit_limit_minor, journal))
                fields += limits.FIELDS
        if fields:
            patron.save(update_fields=fields)
            journal.seal(seal_of(patron, *fields))
        if changes:
            memo = f"{mention(patron.pk)}: {', '.join(changes)}."
            journal.log("patron_changed", memo, actor_id=actor.pk if actor else None)
        return SavedPatron(patron, limits.ask_for(journal, actor, raises))
