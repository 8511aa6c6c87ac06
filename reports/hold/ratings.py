"""Patrons' visits to the tables, and their play as rated from their real bets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction

from django.db.models import Q, QuerySet
from django.utils import timezone

from casino.core.db.queries import many_rows
from casino.core.models import GamingDay
from casino.core.money import round_half_away
from ledger.models import Entry
from reports.hold.play import BET_FIELDS, Play, plays_by
from reports.hold.rollups import Tally
from reports.hold.scope import Key
from reports.schema import RatingRow, as_amount
from tables.kinds import EntryKind
from tables.models import Bet, Departure, Patron, Position, time_of

# Nobody keeps a seat for longer, and the bound lets the database use its index.
_LONGEST_VISIT = timedelta(days=31)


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

    def began_on(self, day: GamingDay) -> bool:
        return day.starts_at <= self.arrived_at < day.ends_at

    def ended_on(self, day: GamingDay) -> bool:
        return self.left_at is not None and day.starts_at <= self.left_at < day.ends_at

    def touches(self, day: GamingDay) -> bool:
        stayed_through = self.arrived_at < day.starts_at and (self.left_at is None or self.left_at >= day.ends_at)
        return self.began_on(day) or self.ended_on(day) or stayed_through


def _first_position_ids(day: GamingDay) -> set[int]:
    """Find the visits that may touch this day. An amendment can have moved a visit here from any other day."""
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


def _visits(positions: QuerySet[Position]) -> list[Visit]:
    """Join positions into visits, in the order in which they were recorded."""
    visits: dict[int, Visit] = {}
    rows = positions.order_by("pk").values_list(
        *("pk", "origin", "patron", "table__code", "imported", time_of(), "chips_in_minor", "seat", "occupancy"),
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


def rate_patron(patron: Patron) -> tuple[Rating, list[Visit]]:
    """Return the rating of all a patron's play, and each of their visits with its own, newest first."""
    visits = _visits(patron.positions.standing())
    holder_of = {position: visit.holder for visit in visits for position in visit.position_ids}
    bets = Bet.objects.filter(position__patron=patron, hand__void__hand=None)
    rows = many_rows(bets.values_list(*BET_FIELDS, "hand__shoe__rules", "position_id"))
    plays = plays_by(rows, lambda bet: holder_of[bet[-1]])
    for visit in visits:
        visit.rating.play = plays[visit.holder]
    time_played = sum((visit.rating.time_played for visit in visits), timedelta())
    total = Rating(plays_by(rows, lambda bet: None)[None], time_played)
    return total, sorted(visits, key=lambda visit: visit.arrived_at, reverse=True)


def visits_on(day: GamingDay) -> list[Visit]:
    """Return the visits that touch a gaming day. Each is read whole, even if it began earlier or ended later."""
    ids = _first_position_ids(day)
    positions = Position.objects.standing().filter(Q(pk__among=ids) | Q(origin__among=ids))
    return [visit for visit in _visits(positions) if visit.touches(day)]


def _time_within(day: GamingDay, visits: Iterable[Visit]) -> timedelta:
    """Return how much of the day these visits cover. Two seats at once count once."""
    total, reached = timedelta(), day.starts_at
    for visit in sorted(visits, key=lambda visit: visit.arrived_at):
        start, end = max(visit.arrived_at, reached), min(visit.left_at or day.ends_at, day.ends_at)
        total += max(timedelta(), end - start)
        reached = max(end, reached)
    return total


def ratings_on(day: GamingDay, visits: Iterable[Visit], tallies: Mapping[Key, Tally]) -> list[RatingRow]:
    """Rate each known patron who bet on a day, given its tallies by patron. The highest theoretical win is first."""
    visits_of = defaultdict(list)
    for visit in visits:
        visits_of[visit.patron_id].append(visit)
    ratings = {key: Rating(tally.play) for key, tally in tallies.items() if isinstance(key, int) and tally.play.hands}
    patrons = Patron.objects.in_bulk(ratings)
    return [
        RatingRow(
            key=patrons[key].card,
            name=patrons[key].name,
            visits=len(visits_of[key]),
            minutes=int(_time_within(day, visits_of[key]).total_seconds()) // 60,
            average_bet=as_amount(rating.average_bet_minor or 0),
            hands=rating.play.hands,
            handle=as_amount(rating.play.handle),
            theo_win=as_amount(rating.theo_win_minor),
            actual_win=as_amount(rating.play.actual_win),
        )
        for key, rating in sorted(ratings.items(), key=lambda item: (-item[1].theo_win_minor, item[0]))
    ]
