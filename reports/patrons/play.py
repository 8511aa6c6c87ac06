"""Adding up one person's play, in time and memory that do not grow with the number of their bets.

The nightly job keeps each patron's sums for each table and day. Only days with newer entries are read from the bets,
and the database adds those up too.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Count, Expression, F, FloatField, Q, QuerySet, Sum, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from casino.core.days import EARLIEST_DAY, LATEST_DAY
from casino.core.money import round_half_away
from reports.hold import rollups
from reports.hold.estimates import SCALE
from reports.hold.play import Play
from reports.hold.ratings import LONGEST_VISIT
from reports.hold.scope import Cut, Scope
from reports.models import DailyFigures
from tables.models import Bet, Position, Rating, Rules, time_of
from tables.ratings.play import play_of

ALL_DAYS = Scope(EARLIEST_DAY, LATEST_DAY)
_RATINGS_AT_ONCE, _SEATS_AT_ONCE, _SUMS_AT_ONCE = 100, 200, 2000


class KeyedDay(NamedTuple):
    """Some of a person's keyed bets on one day. `house_win_minor` includes the commission."""

    day: date
    hands: int
    handle_minor: int
    commission_minor: int
    house_win_minor: int


@dataclass
class RatedTotals:
    """Estimates of a person's rated play. The handle includes side bets."""

    ratings: int = 0
    hands: float = 0
    handle: float = 0
    theo_win: float = 0

    @property
    def whole_hands(self) -> int:
        return round_half_away(Fraction(self.hands))

    @property
    def average_bet_minor(self) -> int | None:
        return round_half_away(Fraction(self.handle / self.hands)) if self.hands else None

    @property
    def theo_win_minor(self) -> int:
        return round_half_away(Fraction(self.theo_win))


def times_around(scope: Scope) -> tuple[datetime, datetime]:
    """Return times between which every visit with play on these days began and ended."""
    first, last = (datetime.combine(day, time(), UTC) for day in (scope.first, scope.last))
    return first - LONGEST_VISIT, last + LONGEST_VISIT


def plays_of(bets: QuerySet[Bet], owner: Expression) -> defaultdict[Any, Play]:
    """Add up bets that are not void by their owner, in the database. The plays have no variance."""
    owned, plays = bets.filter(hand__void__hand=None).annotate(owner=owner), defaultdict[Any, Play](Play)
    alike = owned.values_list("owner", "hand__shoe__rules", "wager", "stake_minor")
    sums = alike.annotate(Count("pk"), Sum("net_minor"), Sum("commission_minor")).iterator(_SUMS_AT_ONCE)
    while some := list(islice(sums, _SUMS_AT_ONCE)):
        rules = Rules.objects.in_bulk({row[1] for row in some})
        for whose, rules_id, wager, stake, count, net, commission in some:
            odds, play = rules[rules_id].table_rules.exposure, plays[whose]
            play.bets += count
            play.handle += count * stake
            play.actual_win += commission - net
            play.commission_assessed += commission
            theo_win = count * odds.scaled_mean(odds.house_wins([(wager, stake)]))
            play.theo_parts[odds.denominator] = play.theo_parts.get(odds.denominator, 0) + theo_win
    for whose, hands in owned.values_list("owner").annotate(Count("hand", distinct=True)) if plays else ():
        plays[whose].hands = hands
    return plays


class PersonsPlay:
    """The play on some cards over a range of days. Use it inside one `snapshot`."""

    def __init__(self, card_ids: Sequence[int], scope: Scope = ALL_DAYS) -> None:
        self._card_ids, self._scope, self._stale = card_ids, scope, rollups.stale_stretches(scope)
        self._theirs = Q(scope.days(), rollups.not_in(self._stale), key__in=list(map(str, card_ids)))
        self._kept = DailyFigures.objects.filter(self._theirs, grouping=Cut.PATRON)

    def _newer_bets(self) -> Iterator[QuerySet[Bet]]:
        """Yield the bets of the days whose sums are not kept, for some seats at a time."""
        near, days = [], []
        for stretch in self._stale:
            since, until = times_around(stretch)
            stayed = Q(left_at=None) | Q(left_at__gte=since)
            near.append(stretch.on_table("table") & stayed & Q(sat_at__lte=until))
            days.append(stretch.entries("hand__entry__"))
        if not near:
            return
        timed = Position.objects.annotate(sat_at=time_of(), left_at=time_of("departure__"))
        seats = timed.filter(Q(*near, _connector=Q.OR), patron__in=self._card_ids)
        # Given the seats as a subquery, PostgreSQL reads everyone's bets of those days.
        ids = seats.order_by("pk").values_list("pk", flat=True).iterator(_SEATS_AT_ONCE)
        while some := list(islice(ids, _SEATS_AT_ONCE)):
            yield Bet.objects.filter(Q(*days, _connector=Q.OR), position__in=some)

    def keyed_days(self) -> Iterator[KeyedDay]:
        """Yield the sums of the keyed bets, in no order. A day may come more than once, with other bets."""
        kept = self._kept.filter(bets__gt=0).values_list("day")
        kept = kept.annotate(Sum("hands"), Sum("handle"), Sum("commission_assessed"), Sum("actual_win"))
        yield from map(KeyedDay._make, kept.iterator())
        for bets in self._newer_bets():
            by_day = bets.filter(hand__void__hand=None).values_list("hand__entry__gaming_day")
            newer = by_day.annotate(
                hands=Count("hand", distinct=True),
                handle=Sum("stake_minor"),
                commission=Sum("commission_minor"),
                won=Sum(F("commission_minor") - F("net_minor")),
            )
            yield from map(KeyedDay._make, newer)

    def keyed_total(self) -> Play:
        total = Play()
        for bets in self._newer_bets():
            total.add(plays_of(bets, Value(0))[0])
        for _, tally in rollups.stored_sums(self._theirs, "grouping", Cut.PATRON, EARLIEST_DAY):
            total.add(tally.play)
        return total

    def rated_totals(self) -> RatedTotals:
        """Add up the rated play. Spot checks are left out, since their keyed bets count instead."""
        names = ("ratings", "hands", "handle", "theo_win")
        sums = {f"all_{name}": Sum(Cast(KT(f"rated__{name}"), FloatField()), default=0.0) for name in names}
        ratings, *scaled = self._kept.filter(rated__isnull=False).aggregate(**sums).values()
        totals = RatedTotals(round(ratings), *(each / SCALE for each in scaled))
        near = (s.on_table("table") & Q(started_at__range=times_around(s)) for s in self._stale)
        not_kept = Q(*near, ended_at=None, brought_in=True, _connector=Q.OR)
        newer = Rating.objects.standing().filter(not_kept, patron__in=self._card_ids)
        rows = newer.select_related("table").order_by("started_at").iterator(_RATINGS_AT_ONCE)
        while some := list(islice(rows, _RATINGS_AT_ONCE)):
            for play in play_of(some, timezone.now()).values():
                for part in (part for part in play.parts if part.box.is_rated):
                    # The kept sums lack an open rating's part under the box that is still on.
                    is_running = part.rating.ended_at is None and part.box.pk == part.rating.table.box_id
                    is_older = part.rating.brought_in and part.box.day in self._scope
                    if is_running or is_older or self._is_stale(part.box.table_id, part.box.day):
                        totals.ratings += 1
                        totals.hands += float(part.hands)
                        totals.handle += float(part.main_handle + part.side_handle)
                        totals.theo_win += float(part.theo_win)
        return totals

    def _is_stale(self, table_id: int, day: date) -> bool:
        return any(day in each and table_id in (each.table_ids or [table_id]) for each in self._stale)
