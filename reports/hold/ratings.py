"""Patrons' visits to the tables, and their play as known from real bets or from supervisors' ratings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from casino.core.models import GamingDay
from casino.core.money import round_half_away
from ledger.models import Entry
from reports.hold.play import Play
from reports.hold.rated_visits import RatedVisit, times_played
from reports.hold.rollups import Tally
from reports.hold.scope import Key
from reports.schema import RatingRow, as_amount
from tables.kinds import EntryKind
from tables.models import RATED_TRACKING, Box, Departure, Patron, Position, person_of, time_of

# Nobody keeps a seat for longer, and the bound lets the database use its index.
LONGEST_VISIT = timedelta(days=31)


@dataclass
class Rating:
    play: Play = field(default_factory=Play)
    time_played: timedelta = timedelta()

    @property
    def average_bet_minor(self) -> int | None:
        """The handle per hand played, side bets included."""
        return round_half_away(Fraction(self.play.handle, self.play.hands)) if self.play.hands else None

    @property
    def theo_win_minor(self) -> int:
        return round_half_away(self.play.theo_win)


@dataclass
class Visit:
    """A patron's time at one table, from sitting down to leaving, through any changes of seat."""

    # The id of its first position, under which the ledger holds its accounts.
    holder: int
    # The id of the patron's main card.
    patron_id: int | None
    table: str
    imported: bool
    arrived_at: datetime
    chips_in_minor: int
    seats: list[str] = field(default_factory=list)
    position_ids: list[int] = field(default_factory=list)
    # These three are None while the patron is still there, and the chips also if none were declared.
    left_at: datetime | None = None
    departure_id: int | None = None
    chips_out_minor: int | None = None
    rating: Rating = field(default_factory=Rating)
    # Whether it began and ended under rated boxes, so that no bet says how it went. Only `visits_on` sets this.
    is_rated: bool = False

    def began_on(self, day: GamingDay) -> bool:
        return day.starts_at <= self.arrived_at < day.ends_at

    def ended_on(self, day: GamingDay) -> bool:
        return self.left_at is not None and day.starts_at <= self.left_at < day.ends_at

    def touches(self, day: GamingDay) -> bool:
        stayed_through = self.arrived_at < day.starts_at and (self.left_at is None or self.left_at >= day.ends_at)
        return self.began_on(day) or self.ended_on(day) or stayed_through

    def overlaps(self, rated: RatedVisit) -> bool:
        """Say whether a rating at the same table covers any of this visit's time."""
        began_in_time = self.left_at is None or rated.rating.started_at < self.left_at
        return rated.table == self.table and began_in_time and self.arrived_at <= rated.rating.latest_end


def _first_position_ids(day: GamingDay) -> set[int]:
    """Find the visits that may touch this day. An amendment can have moved a visit here from any other day."""
    recent = Position.objects.filter(entry__gaming_day__range=(day.day - LONGEST_VISIT, day.day))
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


def joined_into_visits(positions: QuerySet[Position]) -> list[Visit]:
    """Join positions into visits, in the order in which they were recorded."""
    visits: dict[int, Visit] = {}
    rows = positions.order_by("pk").values_list(
        *("pk", "origin", person_of(), "table__code", "imported", time_of(), "chips_in_minor", "seat", "occupancy"),
        *(time_of("departure__"), "departure", "departure__chips_out_minor"),
    )
    for pk, origin, patron_id, table, imported, sat_at, chips_in, seat, still_there, *departure in rows:
        visit = visits.setdefault(origin or pk, Visit(origin or pk, patron_id, table, imported, sat_at, chips_in or 0))
        visit.position_ids.append(pk)
        visit.seats += [] if visit.seats[-1:] == [seat] else [seat]
        # A change of seat is a departure too, so only the last position's ends the visit.
        visit.left_at, visit.departure_id, visit.chips_out_minor = departure
        until = visit.left_at or (timezone.now() if still_there else sat_at)
        visit.rating.time_played += max(timedelta(), until - sat_at)
    return list(visits.values())


def visits_on(day: GamingDay) -> list[Visit]:
    """Return the visits that touch a gaming day. Each is read whole, even if it began earlier or ended later."""
    ids = _first_position_ids(day)
    positions = Position.objects.standing().filter(Q(pk__among=ids) | Q(origin__among=ids))
    visits = [visit for visit in joined_into_visits(positions) if visit.touches(day)]
    ends = [{visit.holder, visit.departure_id or visit.holder} for visit in visits]
    under_rated = Exists(Box.objects.filter(pk=OuterRef("period"), tracking__in=RATED_TRACKING))
    rated = set(Entry.objects.filter(under_rated, pk__among=set().union(*ends)).values_list("pk", flat=True))
    for visit, own in zip(visits, ends, strict=True):
        visit.is_rated = own <= rated
    return visits


def _time_covered(stretches: Iterable[tuple[datetime, datetime]]) -> timedelta:
    """Return how much time these stretches cover. Two at once count once."""
    total, reached = timedelta(), None
    for start, end in sorted(stretches):
        total += max(timedelta(), end - max(start, reached or start))
        reached = max(end, reached or end)
    return total


def _rating_row(
    day: GamingDay, patron: Patron, tally: Tally, seats: Sequence[Visit], rated: Sequence[RatedVisit]
) -> RatingRow:
    play, estimate = tally.play, tally.estimate
    # At a rated table, a seat and a rating at the same time are one visit, and the rating has its time.
    seats = [seat for seat in seats if not (seat.is_rated and any(map(seat.overlaps, rated)))]
    times = [(max(seat.arrived_at, day.starts_at), min(seat.left_at or day.ends_at, day.ends_at)) for seat in seats]
    times += times_played([part for visit in rated for part in visit.parts_on(day.day)])
    hands, handle = play.hands + estimate.hands, play.handle + estimate.handle
    wins = [visit.house_win_on(day.day) for visit in rated]
    return RatingRow(
        key=patron.card,
        name=patron.name,
        visits=len(seats) + len(rated),
        minutes=int(_time_covered(times).total_seconds()) // 60,
        average_bet=as_amount(round_half_away(handle / hands) if hands else rated[-1].rating.latest_bet_minor),
        hands=play.hands + round_half_away(estimate.hands),
        handle=as_amount(round_half_away(handle)),
        theo_win=as_amount(round_half_away(play.theo_win + estimate.theo_win)),
        actual_win=None if None in wins else as_amount(play.actual_win + sum(filter(None, wins))),
        basis=tally.basis if rated else "exact",
        closed_with_table=any(visit.rating.closed_with_table for visit in rated),
    )


def ratings_on(
    day: GamingDay, visits: Iterable[Visit], rated_visits: Iterable[RatedVisit], tallies: Mapping[Key, Tally]
) -> list[RatingRow]:
    """List each known patron who bet or was rated on a day, given its tallies by patron, by theoretical win."""
    seats, rated = defaultdict(list), defaultdict[int | None, list[RatedVisit]](list)
    for visit in visits:
        seats[visit.patron_id].append(visit)
    for each in rated_visits:
        rated[each.rating.person_id] += [each] if each.parts_on(day.day) else []
    ids = sorted(key for key, tally in tallies.items() if isinstance(key, int) and (tally.play.hands or rated[key]))
    patrons = Patron.objects.in_bulk(ids)
    rows = (_rating_row(day, patrons[pk], tallies[pk], seats[pk], rated[pk]) for pk in ids)
    return sorted(rows, key=lambda row: -row.theo_win)
