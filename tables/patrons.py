"""Patrons, known by their card numbers."""

from casino.core.db.queries import fetch_one
from casino.core.errors import NotFound, quoted
from casino.core.house import currency
from casino.core.text import clean_label, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from ledger.seals import seal_of
from tables.models import Patron


def clean_card(text: str) -> str:
    return clean_label(text, what="patron's card number", longest=64)


def clean_name(text: str) -> str:
    return clean_label(text, what="name", longest=200)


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


def _named(name: str) -> str:
    return f"“{name}”" if name else "none"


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
            changes.append(f"name from {_named(patron.name)} to {_named(name)}")
            patron.name, patron.name_key = name, lookup_key(name)
            fields += ["name", "name_key"]
        if credit_limit_minor is not None:
            currency().check(credit_limit_minor, allow_zero=True)
            was, now = currency().grouped(patron.credit_limit_minor), currency().grouped(credit_limit_minor)
            changes.append(f"credit limit set again at {now}" if was == now else f"credit limit from {was} to {now}")
            patron.credit_limit_minor, patron.limit_set_by = credit_limit_minor, journal.next_entry_id()
            fields += ["credit_limit_minor", "limit_set_by"]
        if fields:
            patron.save(update_fields=Patron.changeable)
            journal.seal(seal_of(patron, *fields))
        if changes:
            journal.log("patron_changed", f"{patron}: {', '.join(changes)}.", actor_id=actor.pk if actor else None)
    return patron
