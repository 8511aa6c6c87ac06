"""The patron and the markers that an entry is about, for the lists of entries."""

from collections import defaultdict
from collections.abc import Sequence

from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from casino.pit import tags
from casino.pit.lists import joined, link
from ledger.models import Entry, Record, Transfer
from tables.kinds import AccountKind
from tables.models import (
    BuyIn,
    CommissionPayment,
    DebtSettlement,
    Departure,
    FrontMoneySlip,
    Marker,
    MarkerPayment,
    OpeningIou,
    Patron,
    Position,
    Rating,
    Roll,
    Trip,
    TripSettlement,
    WriteOff,
)

# Each record that is about one patron, and how it leads to them.
PATRON_OF: list[tuple[type[Record], str]] = [
    (Position, "patron"),
    (Departure, "position__patron"),
    (BuyIn, "position__patron"),
    (BuyIn, "patron"),
    (Rating, "patron"),
    (CommissionPayment, "position__patron"),
    (Marker, "patron"),
    (MarkerPayment, "patron"),
    (OpeningIou, "patron"),
    (DebtSettlement, "account__party"),
    (WriteOff, "account__party"),
    (FrontMoneySlip, "patron"),
    (Trip, "patron"),
    (Roll, "trip__patron"),
    (TripSettlement, "trip__patron"),
]


def _patrons(entries: Sequence[Entry]) -> dict[int, Patron]:
    """Map each entry's id to its patron. One with no record of its own has that of the entry that it changes."""
    related = {entry.pk: [pk for pk in (entry.pk, entry.reverses_id, entry.corrects_id) if pk] for entry in entries}
    ids = [pk for each in related.values() for pk in each]
    first, *others = (
        model._default_manager.filter(pk__among=ids).values_list("pk", field) for model, field in PATRON_OF
    )
    named = {pk: patron for pk, patron in first.union(*others) if patron}
    patrons = Patron.objects.in_bulk(set(named.values()))
    # The nearest comes last, so that it stands.
    return {entry: patrons[named[pk]] for entry, each in related.items() for pk in reversed(each) if pk in named}


def _markers(entries: Sequence[Entry]) -> defaultdict[int, list[Marker]]:
    """Map each entry's id to the markers whose balances it moved."""
    transfers = Transfer.objects.filter(entry__in=[entry.pk for entry in entries])
    debited, credited = (
        transfers.filter(**{f"{side}__kind": AccountKind.MARKERS}).values_list("entry", f"{side}__holder")
        for side in ("debit", "credit")
    )
    moved = sorted(debited.union(credited))
    markers, found = Marker.objects.in_bulk({holder for _entry, holder in moved}), defaultdict(list)
    for entry, holder in moved:
        found[entry].append(markers[holder])
    return found


def subjects_of(entries: Sequence[Entry]) -> dict[int, SafeString]:
    """Return links to each entry's patron and markers, by the entry's id."""
    patrons, markers, subjects = _patrons(entries), _markers(entries), {}
    for entry in entries:
        links = [link(_("Marker %s") % each.label, reverse("marker", args=[each.pk])) for each in markers[entry.pk]]
        if patron := patrons.get(entry.pk):
            links.insert(0, link(tags.name(patron.card), reverse("patron", args=[patron.pk])))
        subjects[entry.pk] = joined(links, ", ")
    return subjects
