"""Which trips are open, and the rolling chips that have been bought and handed back on them."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet, Sum

from casino.core.db.queries import first_or_404
from tables.models import Roll, Trip, TripSettlement
from tables.patrons.people import MergeHistory


def find_trip(trip_id: int) -> Trip:
    found = Trip.objects.filter(pk=trip_id).select_related("entry", "patron")
    return first_or_404(found, "unknown_trip", "There is no trip {trip_id}.", trip_id=trip_id)


def open_trips() -> QuerySet[Trip]:
    return Trip.objects.standing().filter(~Exists(TripSettlement.objects.standing().filter(trip=OuterRef("pk"))))


def overlapping_trips(trip: Trip, card_ids: Collection[int], until: TripSettlement | None = None) -> list[int]:
    """Return the other trips that cover play on any of these cards between a trip's opening and a settlement, or now.

    A settled trip covers the cards that were its patron's at its settlement.
    """
    merges, found = MergeHistory(card_ids), []
    others = Trip.objects.standing().filter(patron__among=merges.card_ids).exclude(pk=trip.pk)
    settlements = TripSettlement.objects.standing().filter(trip__in=others).select_related("entry")
    ends = {each.trip_id: _moment(each) for each in settlements}
    for other in others.select_related("entry", "patron").order_by("pk"):
        end = ends.get(other.pk)
        if (not end or _moment(trip) < end) and (not until or _moment(other) < _moment(until)):
            covered = merges.cards_at(other.patron_id, end[1]) if end else other.patron.card_ids()
            found += [other.pk] if set(covered) & set(card_ids) else []
    return found


def _moment(record: Trip | TripSettlement) -> tuple[datetime, int]:
    return record.occurred_at, record.entry.original_id


def settlement_of(trip: Trip) -> TripSettlement | None:
    return TripSettlement.objects.standing().filter(trip=trip).select_related("entry").first()


def turnover_minor(trip: Trip) -> int:
    """Return the rolling chips bought on a trip, less those handed back."""
    return int(Roll.objects.standing().filter(trip=trip).aggregate(net=Sum("amount_minor", default=0))["net"])
