"""Which trips are open, and the rolling chips that have been bought and handed back on them."""

from django.db.models import Exists, OuterRef, QuerySet, Sum

from casino.core.errors import NotFound
from tables.models import Roll, Trip, TripSettlement


def find_trip(trip_id: int) -> Trip:
    for trip in Trip.objects.filter(pk=trip_id).select_related("entry", "patron"):
        return trip
    raise NotFound("unknown_trip", "There is no trip {trip_id}.", trip_id=trip_id)


def open_trips() -> QuerySet[Trip]:
    return Trip.objects.standing().filter(~Exists(TripSettlement.objects.standing().filter(trip=OuterRef("pk"))))


def settlement_of(trip: Trip) -> TripSettlement | None:
    return TripSettlement.objects.standing().filter(trip=trip).select_related("entry").first()


def turnover_minor(trip: Trip) -> int:
    """Return the rolling chips bought on a trip, less those handed back."""
    return int(Roll.objects.standing().filter(trip=trip).aggregate(net=Sum("amount_minor", default=0))["net"])
