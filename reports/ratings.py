"""A patron's play, rated from their real bets."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction

from django.utils import timezone

from casino.core.db.queries import many_rows
from casino.core.money import round_half_away
from reports.hold.play import BET_FIELDS, Play, plays_by
from tables.models import Bet, Patron, time_of


@dataclass
class Rating:
    play: Play = field(default_factory=Play)
    time_played: timedelta = timedelta()

    @property
    def average_bet_minor(self) -> int | None:
        """Per hand played, side bets included."""
        return round_half_away(Fraction(self.play.handle, self.play.hands)) if self.play.hands else None

    @property
    def theo_win_minor(self) -> int:
        return round_half_away(self.play.theo_win)


@dataclass
class Visit:
    """One stay at a table, through any changes of seat."""

    holder: int
    table: str
    arrived_at: datetime
    seats: list[str] = field(default_factory=list)
    at_table: bool = False
    rating: Rating = field(default_factory=Rating)


def rate_patron(patron: Patron) -> tuple[Rating, list[Visit]]:
    """All their play, and each visit, newest first."""
    visits: dict[int, Visit] = {}
    visit_of: dict[int, Visit] = {}
    fields = ("pk", "origin", "table__code", "seat", time_of(), time_of("departure__"), "occupancy")
    for position, origin, table, seat, sat_at, left_at, here in (
        patron.positions.standing().order_by("pk").values_list(*fields)
    ):
        visit = visit_of[position] = visits.setdefault(origin or position, Visit(position, table, sat_at))
        visit.seats += [] if visit.seats[-1:] == [seat] else [seat]
        visit.at_table = here is not None
        visit.rating.time_played += max(timedelta(), (left_at or (timezone.now() if here else sat_at)) - sat_at)

    bets = Bet.objects.filter(position__patron=patron, hand__void__hand=None)
    rows = many_rows(bets.values_list(*BET_FIELDS, "hand__shoe__rules", "position_id"))
    for holder, play in plays_by(rows, lambda bet: visit_of[bet[-1]].holder).items():
        visits[holder].rating.play = play
    time_played = sum((visit.rating.time_played for visit in visits.values()), timedelta())
    total = Rating(plays_by(rows, lambda bet: None)[None], time_played)
    return total, sorted(visits.values(), key=lambda visit: visit.arrived_at, reverse=True)
