"""A patron's play, rated from their real bets."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import groupby
from operator import itemgetter

from django.utils import timezone

from casino.core.money import round_half_away
from reports.hold.play import Play
from tables.models import Bet, Patron, Rules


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
    fields = ("pk", "origin", "table__code", "seat", "entry__occurred_at", "departure__entry__occurred_at", "occupancy")
    for position, origin, table, seat, sat_at, left_at, here in patron.positions.order_by("pk").values_list(*fields):
        visit = visit_of[position] = visits.setdefault(origin or position, Visit(position, table, sat_at))
        visit.seats.append(seat)
        visit.at_table = here is not None
        visit.rating.time_played += (left_at or (timezone.now() if here else sat_at)) - sat_at

    bets = Bet.objects.filter(position__patron=patron, hand__void=None)
    rules = Rules.objects.filter(table__in=patron.positions.values("table")).in_bulk()
    rows = bets.order_by("hand_id").values_list(
        "hand_id", "wager", "stake_minor", "net_minor", "commission_minor", "hand__shoe__rules", "position_id"
    )
    total = Rating(time_played=sum((visit.rating.time_played for visit in visits.values()), timedelta()))
    for _, grouped in groupby(rows.iterator(5000), key=itemgetter(0)):
        on_hand, by_visit = list(grouped), defaultdict(list)
        for bet in on_hand:
            by_visit[visit_of[bet[6]].holder].append(bet)
        for rating, theirs in [(total, on_hand), *((visits[holder].rating, part) for holder, part in by_visit.items())]:
            rating.play.add_hand(rules[on_hand[0][5]].terms.exposure, theirs)
    return total, sorted(visits.values(), key=lambda visit: visit.arrived_at, reverse=True)
