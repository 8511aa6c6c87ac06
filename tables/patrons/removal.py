"""Taking the card, name and documents off patrons' rows, while the money and the chains stay whole."""

from collections.abc import Sequence

from django.db.models import Q

from ledger.journal import Journal
from ledger.models import Seal
from ledger.seals import seal_of
from tables.models import Exclusion, Merge, Patron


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
    _remove_reasons([patron.pk for patron in patrons], journal)


def _remove_reasons(patron_ids: Sequence[int], journal: Journal) -> None:
    """Blank what staff typed about these patrons' exclusions and merges."""
    merges = Merge.objects.filter(Q(patron__among=patron_ids) | Q(into__among=patron_ids))
    for found in (Exclusion.objects.filter(patron__among=patron_ids), merges):
        model, ids = found.model, list(found.values_list("pk", flat=True))
        Seal.objects.filter(subject=model._meta.label_lower, subject_id__among=ids).update(salt=b"")
        found.update(**dict.fromkeys(model.private_fields, ""))
        journal.seal(*(seal_of(model(pk=pk), *model.private_fields) for pk in ids))
