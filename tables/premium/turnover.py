"""Which trips are open, and the rolling chips that have been bought and handed back on them."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from casino.core.db.queries import first_or_404
from ledger.models import original_id
from tables.models import Patron, Roll, Trip, TripSettlement
from tables.patrons.people import MergeHistory
from tables.state import SeatedPatron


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


def rolled_since_sitting(seated_patrons: Collection[SeatedPatron]) -> Counter[int]:
    """Return the rolling chips that each patron has bought during this visit, less any handed back, by position."""
    rolled: Counter[int] = Counter()
    if not (carded := [seated for seated in seated_patrons if seated.person_id]):
        return rolled
    rolls = Roll.objects.standing().after(min(seated.holder for seated in carded))
    person = Coalesce("trip__patron__merged_into", "trip__patron")
    for person_id, place, amount_minor in rolls.values_list(person, original_id("entry__"), "amount_minor"):
        for seated in carded:
            if seated.person_id == person_id and place > seated.holder:
                rolled[seated.position_id] += amount_minor
    return rolled


def last_rolls(person_ids: Collection[int]) -> dict[int, int]:
    """Return the id of the latest purchase of rolling chips, or 0, for each of these people who is on a trip."""
    cards = Patron.objects.filter(Q(pk__in=person_ids) | Q(merged_into__in=person_ids))
    bought = Roll.objects.standing().filter(trip=OuterRef("pk"), amount_minor__gt=0).order_by("-pk").values("pk")[:1]
    trips = open_trips().filter(patron__in=cards.values("pk"))
    found = trips.values_list(Coalesce("patron__merged_into", "patron"), Subquery(bought))
    return {person_id: roll_id or 0 for person_id, roll_id in found}
