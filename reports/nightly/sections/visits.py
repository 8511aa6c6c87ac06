"""The visits that touch a gaming day. Each is read whole, though it began the day before or ends the day after."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q

from casino.core.models import GamingDay
from ledger.models import Entry
from tables.kinds import EntryKind
from tables.models import Departure, Position, time_of

# Nobody keeps a seat for longer, and the bound lets the database use its index.
_LONGEST_VISIT = timedelta(days=31)


@dataclass
class Visit:
    """A patron's time at one table, from sitting down to leaving, through any changes of seat."""

    id: int  # Of its first position.
    patron_id: int | None
    table: str
    imported: bool
    sat_at: datetime
    chips_in_minor: int
    seat: str = ""
    position_ids: list[int] = field(default_factory=list)
    # These three are None while the patron is still there, and the chips also if none were declared.
    left_at: datetime | None = None
    departure_id: int | None = None
    chips_out_minor: int | None = None

    def began_on(self, day: GamingDay) -> bool:
        return day.starts_at <= self.sat_at < day.ends_at

    def ended_on(self, day: GamingDay) -> bool:
        return self.left_at is not None and day.starts_at <= self.left_at < day.ends_at

    def touches(self, day: GamingDay) -> bool:
        stayed_through = self.sat_at < day.starts_at and (self.left_at is None or self.left_at >= day.ends_at)
        return self.began_on(day) or self.ended_on(day) or stayed_through


def _first_position_ids(day: GamingDay) -> set[int]:
    """Of the visits that may touch this day. An amendment can have moved a visit here from any other day."""
    recent = Position.objects.filter(entry__gaming_day__range=(day.day - _LONGEST_VISIT, day.day))
    amended = Entry.objects.filter(corrects__isnull=False, kind=EntryKind.AMENDED).values("corrects")
    found = [
        *recent.filter(Q(occupancy__isnull=False) | Q(departure__entry__gaming_day__gte=day.day)).values_list(
            "origin", "pk"
        ),
        *Position.objects.filter(pk__in=amended).values_list("origin", "pk"),
    ]
    for departures in (Q(entry__gaming_day=day.day), Q(pk__in=amended)):
        found += Departure.objects.filter(departures).values_list("position__origin", "position")
    return {origin or position for origin, position in found}


def visits_on(day: GamingDay) -> list[Visit]:
    """Return the visits that stand, in the order in which they were recorded."""
    ids, visits = _first_position_ids(day), dict[int, Visit]()
    positions = Position.objects.standing().filter(Q(pk__among=ids) | Q(origin__among=ids)).order_by("pk")
    for pk, origin, patron_id, table, imported, sat_at, chips_in, seat, *departure in positions.values_list(
        *("pk", "origin", "patron", "table__code", "imported", time_of(), "chips_in_minor", "seat"),
        *(time_of("departure__"), "departure", "departure__chips_out_minor"),
    ):
        visit = visits.setdefault(origin or pk, Visit(origin or pk, patron_id, table, imported, sat_at, chips_in or 0))
        visit.position_ids.append(pk)
        # A change of seat is a departure too, so only the last position's ends the visit.
        visit.seat, (visit.left_at, visit.departure_id, visit.chips_out_minor) = seat, departure
    return [visit for visit in visits.values() if visit.touches(day)]
