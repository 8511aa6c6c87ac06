"""Taking the card, name and documents off patrons' rows, while the money and the chains stay whole."""

from collections.abc import Sequence

from ledger.journal import Journal
from ledger.models import Seal
from ledger.seals import seal_of
from tables.models import Patron


def remove_identities(patrons: Sequence[Patron], why: Patron.Removal, journal: Journal) -> None:
    """Blank the private fields of these locked rows and free their cards. The journal's next entry seals them."""
    # Without its salt, a sealed digest cannot be tested against a guess.
    seals = Seal.objects.filter(subject=Patron._meta.label_lower, subject_id__among=[patron.pk for patron in patrons])
    seals.update(salt=b"")
    blank, fields = Patron(), (*Patron.private_fields, "credit_limit_minor", "removed")
    for patron in patrons:
        for field in fields:
            setattr(patron, field, getattr(blank, field))
        patron.card = patron.key = f"({why.value} {patron.pk})"
        patron.removed = why.value
        journal.seal(seal_of(patron, *fields))
    journal.rows.update(Patron, ("id", *fields), [(p.pk, *(getattr(p, field) for field in fields)) for p in patrons])
