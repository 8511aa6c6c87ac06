"""Patrons, known by their card numbers."""

from collections.abc import Sequence

from casino.core.db.queries import fetch_one
from casino.core.errors import NotFound, WrongState, quoted
from casino.core.text import clean_label, lookup_key
from ledger.journal import Journal
from ledger.seals import seal_of
from tables.models import Patron


def clean_card(text: str) -> str:
    return clean_label(text, what="patron's card number", longest=64)


def patron_with_card(card: str, journal: Journal) -> Patron:
    """Return a card's patron. A new card makes a new patron, whom the journal's next entry seals."""
    card = clean_card(card)
    if known := fetch_one(Patron, "WHERE key = %s", lookup_key(card)):
        return known
    patron, is_new = Patron.objects.get_or_create(key=lookup_key(card), defaults={"card": card})
    if is_new:
        journal.seal(seal_of(patron))
    return patron


def find_patron(card: str) -> Patron:
    if known := fetch_one(Patron, "WHERE key = %s", lookup_key(clean_card(card))):
        return known
    raise NotFound("unknown_patron", "No patron has the card {card}.", card=quoted(card))


def require_not_removed(*patrons: Patron) -> None:
    """Refuse to change a patron who was erased, since the details or the reason could never be erased again."""
    if any(patron.removed for patron in patrons):
        raise WrongState("patron_removed", "This patron's details have been removed, so they cannot be changed.")


def mention(patron_id: int) -> str:
    """Return how a memo names a patron. A memo is hashed, so it holds an id and never a card or a name."""
    return f"[patron {patron_id}]"


def store_changes(patron: Patron, fields: Sequence[str], journal: Journal) -> None:
    """Store some changed fields of a locked patron, if there are any. The journal's next entry seals them."""
    if fields:
        patron.save(update_fields=fields)
        journal.seal(seal_of(patron, *fields))
