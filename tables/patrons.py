"""Patrons, known by their card numbers."""

from casino.core.errors import NotFound, quoted
from casino.core.text import clean_label, lookup_key
from tables.models import Patron


def clean_card(text: str) -> str:
    return clean_label(text, what="patron's card number", longest=64)


def patron_with_card(card: str) -> Patron:
    """A card that has not been seen before makes a new patron."""
    card = clean_card(card)
    return Patron.objects.get_or_create(key=lookup_key(card), defaults={"card": card})[0]


def find_patron(card: str) -> Patron:
    patron = Patron.objects.filter(key=lookup_key(clean_card(card))).first()
    if patron is None:
        raise NotFound("unknown_patron", f"No patron has the card {quoted(card)}.")
    return patron
