"""One person's visits to the tables, read a page at a time."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Case, Count, DurationField, ExpressionWrapper, F, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from reports.hold.ratings import Visit, joined_into_visits
from reports.patrons.play import plays_of
from tables.models import Bet, Position, time_of


def first_positions(card_ids: Sequence[int]) -> QuerySet[Position]:
    """Select the position with which each visit began, newest first, with its time as `arrived_at`."""
    first = Position.objects.standing().filter(patron__in=card_ids, origin=None)
    return first.annotate(arrived_at=time_of()).order_by("-arrived_at", "-pk")


def visits_beginning_with(position_ids: Sequence[int]) -> dict[int, Visit]:
    """Return these visits with their play, by the id of their first position."""
    positions = Position.objects.standing().filter(Q(pk__in=position_ids) | Q(origin__in=position_ids))
    visits = {visit.holder: visit for visit in joined_into_visits(positions)}
    bets = Bet.objects.filter(position__among=[pk for visit in visits.values() for pk in visit.position_ids])
    for holder, play in plays_of(bets, Coalesce("position__origin", "position")).items():
        visits[holder].rating.play = play
    return visits


def visits_and_time(card_ids: Sequence[int]) -> tuple[int, timedelta]:
    """Return how many visits were made on these cards, and the time at the table over all of them."""
    now_if_there = Case(When(occupancy__isnull=False, then=Value(timezone.now())))
    positions = Position.objects.standing().filter(patron__in=card_ids)
    timed = positions.annotate(since=time_of(), until=Coalesce(time_of("departure__"), now_if_there))
    stay = ExpressionWrapper(F("until") - F("since"), DurationField())
    found = timed.aggregate(visits=Count("pk", filter=Q(origin=None)), time=Sum(stay, filter=Q(until__gt=F("since"))))
    return found["visits"], found["time"] or timedelta()
