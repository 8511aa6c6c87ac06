"""Changing a patron's name and credit limit."""

from casino.core.house import currency
from casino.core.text import clean_label, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import house_journal
from ledger.seals import seal_of
from tables.models import Patron
from tables.patrons.cards import mention, patron_with_card


def clean_name(text: str) -> str:
    return clean_label(text, what="name", longest=200)


def save_patron(
    *, card: str, actor: User | None, name: str | None = None, credit_limit_minor: int | None = None
) -> Patron:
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
        if credit_limit_minor is not None:
            currency().check(credit_limit_minor, allow_zero=True)
            was, now = currency().grouped(patron.credit_limit_minor), currency().grouped(credit_limit_minor)
            changes.append(f"credit limit set again at {now}" if was == now else f"credit limit from {was} to {now}")
            patron.credit_limit_minor, patron.limit_set_by = credit_limit_minor, journal.next_entry_id()
            fields += ["credit_limit_minor", "limit_set_by"]
        if fields:
            patron.save(update_fields=fields)
            journal.seal(seal_of(patron, *fields))
        if changes:
            memo = f"{mention(patron.pk)}: {', '.join(changes)}."
            journal.log("patron_changed", memo, actor_id=actor.pk if actor else None)
    return patron
