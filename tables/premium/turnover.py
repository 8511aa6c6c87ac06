"""Which trips are open, and the rolling chips that have been bought and handed back on them."""

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from casino.core.errors import NotFound
from tables.models import Patron, Roll, Trip, TripSettlement


def find_trip(trip_id: int) -> Trip:
    for trip in Trip.objects.filter(pk=trip_id).select_related("entry", "patron"):
        return trip
    raise NotFound("unknown_trip", "There is no trip {trip_id}.", trip_id=trip_id)


def open_trips() -> QuerySet[Trip]:
    return Trip.objects.standing().filter(~Exists(TripSettlement.objects.standing().filter(trip=OuterRef("pk"))))


def overlapping_trips(trip: Trip, patron: Patron, until: int | None = None) -> list[int]:
    """Return a person's other trips that were open at any point from a trip's opening until a later place, or now."""
    others = Trip.objects.standing().filter(Q(pk__lt=until) if until else Q(), patron__in=patron.card_ids())
    ended = TripSettlement.objects.standing().filter(trip__in=others).before(trip.pk).values("trip")
    return list(others.exclude(pk=trip.pk).exclude(pk__in=ended).values_list("pk", flat=True))


def settlement_of(trip: Trip) -> TripSettlement | None:
    return TripSettlement.objects.standing().filter(trip=trip).select_related("entry").first()


def turnover_minor(trip: Trip) -> int:
    """Return the rolling chips bought on a trip, less those handed back."""
    return int(Roll.objects.standing().filter(trip=trip).aggregate(net=Sum("amount_minor", default=0))["net"])
