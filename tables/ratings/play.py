"""The hands, handle and theoretical win that a rating stands for, box by box."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q, QuerySet

from casino.core.days import Days
from casino.core.money import round_half_away
from tables.custody.box_spans import BoxSpan, spans_between
from tables.models import LONGEST_RATING, Box, Hand, Rating, Rules
from tables.rules import TableRules

# A longer gap between recorded hands is taken as a lapse in recording, and not as a shuffle.
_LONGEST_SHUFFLE = timedelta(minutes=30)
_TICK = timedelta(microseconds=1)


class Stretch(NamedTuple):
    """A time in which a patron kept to one average bet, and the hands dealt in it."""

    since: datetime
    until: datetime
    bet_minor: int
    hands: Fraction
    # True if the hands come from the table's pace, because it was recording none.
    is_paced: bool


class Odds(NamedTuple):
    """The house's edge on a bet of 1, and the variance of its win."""

    edge: Fraction
    variance: Fraction


@dataclass(frozen=True)
class Part:
    """What a rating stands for under one box."""

    rating: Rating
    box: Box
    table_rules: TableRules
    stretches: list[Stretch]

    @property
    def main_odds(self) -> Odds:
        rules = self.table_rules
        if rules.house_edge is not None and rules.std_dev is not None:
            return Odds(rules.house_edge, rules.std_dev**2)
        sides = ("banker", "player") if self.rating.side == Rating.Side.MIXED else (self.rating.side,) * 2
        first, second = (rules.edges[side] for side in sides)
        return Odds((first.per_bet + second.per_bet) / 2, (first.variance + second.variance) / 2)

    @property
    def side_odds(self) -> Odds:
        """The odds of the side bet, which count for nothing once the table has stopped offering it."""
        edge = self.table_rules.edges.get(self.rating.side_wager)
        return Odds(edge.per_bet, edge.variance) if edge else Odds(Fraction(), Fraction())

    @property
    def hands(self) -> Fraction:
        return Fraction(sum(stretch.hands for stretch in self.stretches))

    @property
    def main_handle(self) -> Fraction:
        return Fraction(sum(stretch.hands * stretch.bet_minor for stretch in self.stretches))

    @property
    def side_handle(self) -> Fraction:
        return self.hands * self.rating.side_bet_minor

    @property
    def theo_win(self) -> Fraction:
        return self.main_handle * self.main_odds.edge + self.side_handle * self.side_odds.edge

    @property
    def time_played(self) -> timedelta:
        return sum((stretch.until - stretch.since for stretch in self.stretches), timedelta())


@dataclass(frozen=True)
class RatedPlay:
    """The sums of some parts. They are all estimates, and amounts are in minor units."""

    parts: Sequence[Part]

    @property
    def hands(self) -> int:
        return round_half_away(Fraction(sum(part.hands for part in self.parts)))

    @property
    def handle_minor(self) -> int:
        return round_half_away(Fraction(sum(part.main_handle + part.side_handle for part in self.parts)))

    @property
    def average_bet_minor(self) -> int | None:
        """The average main bet over all the hands, if there were any."""
        hands = sum(part.hands for part in self.parts)
        return round_half_away(Fraction(sum(part.main_handle for part in self.parts)) / hands) if hands else None

    @property
    def theo_win_minor(self) -> int:
        return round_half_away(Fraction(sum(part.theo_win for part in self.parts)))

    @property
    def time_played(self) -> timedelta:
        return sum((part.time_played for part in self.parts), timedelta())

    @property
    def is_spot_check(self) -> bool:
        """Whether all of it was under boxes that key their bets, so that it changes no figure."""
        return bool(self.parts) and not any(part.box.is_rated for part in self.parts)


def overlapping(since: datetime, until: datetime) -> QuerySet[Rating]:
    """Return the standing ratings that cover any of a stretch of time, other than those that were brought in."""
    begun = Rating.objects.standing().filter(brought_in=False, started_at__range=(since - LONGEST_RATING, until))
    return begun.filter(Q(ended_at=None) | Q(ended_at__gte=since)).select_related("patron")


def open_ratings() -> QuerySet[Rating]:
    return Rating.objects.standing().filter(ended_at=None)


def stretches_of(
    rating: Rating, since: datetime, until: datetime, dealt: Sequence[datetime], hands_per_hour: int
) -> list[Stretch]:
    """Cut a rating's play between two times at each change of bet. `dealt` has the recorded hands' times, in order.

    Its hands are those recorded in that time or, if the table was not recording, its pace times the time.
    """
    before, after = bisect_left(dealt, since), bisect_right(dealt, until)
    in_a_shuffle = 0 < before < len(dealt) and dealt[before] - dealt[before - 1] <= _LONGEST_SHUFFLE
    is_paced, stretches = before == after and not in_a_shuffle, []
    for (starts, bet_minor), (ends, _) in pairwise([*rating.bets, (until + _TICK, 0)]):
        starts, ends = max(starts, since), min(ends, until + _TICK)
        if bet_minor and starts < ends:
            hands = Fraction(bisect_left(dealt, ends) - bisect_left(dealt, starts))
            ends = min(ends, until)
            if is_paced:
                hands = Fraction(hands_per_hour * ((ends - starts) // _TICK), timedelta(hours=1) // _TICK)
            stretches.append(Stretch(starts, ends, bet_minor, hands, is_paced))
    return stretches


def _rule_versions(table_ids: Iterable[int]) -> dict[int, list[Rules]]:
    versions = defaultdict(list)
    for rules in Rules.objects.filter(table__in=table_ids).select_related("entry").order_by("version"):
        versions[rules.table_id].append(rules)
    return versions


def _rules_at(versions: Sequence[Rules], at: datetime) -> TableRules:
    """Return the rules that a table had at a time or, before it had any, its first."""
    return next((rules for rules in reversed(versions) if rules.occurred_at <= at), versions[0]).table_rules


def _brought_in_parts(ratings: Sequence[Rating]) -> Iterator[Part]:
    """Yield the one part of each rating from before Pitbook. Its box is not stored, and only gives it a day."""
    days, versions = Days(), _rule_versions({rating.table_id for rating in ratings})
    days.load_around(rating.started_at for rating in ratings)
    for rating in ratings:
        since, table_rules = rating.started_at, _rules_at(versions[rating.table_id], rating.started_at)
        box = Box(table_id=rating.table_id, day=days.at(since).day, tracking=Box.Tracking.RATED)
        stretches = stretches_of(rating, since, rating.latest_end, (), table_rules.hands_per_hour)
        yield Part(rating, box, table_rules, stretches)


def parts_of(ratings: Iterable[Rating], spans: Sequence[BoxSpan], *, now: datetime | None = None) -> Iterator[Part]:
    """Split ratings among these boxes, in a few queries.

    An open rating counts up to `now` under a box that is still on its table. Without `now` it has no part there,
    so that figures change only with entries.
    """
    by_table = defaultdict(list)
    for rating in ratings:
        by_table[rating.table_id].append(rating)
    spans = [span for span in spans if span.box.table_id in by_table]
    if not spans:
        return
    dealt, versions = defaultdict(list), _rule_versions(by_table)
    hands = Hand.objects.filter(entry__period__among=[span.box.pk for span in spans], void__hand=None)
    for box_id, at in hands.order_by("entry__occurred_at").values_list("entry__period", "entry__occurred_at"):
        dealt[box_id].append(at)
    for box, on_at, off_at in spans:
        for rating in by_table[box.table_id]:
            last = off_at or rating.ended_at or now
            since, until = max(rating.started_at, on_at), min(rating.latest_end, last or on_at)
            if last and since <= until:
                table_rules = _rules_at(versions[box.table_id], since)
                stretches = stretches_of(rating, since, until, dealt[box.pk], table_rules.hands_per_hour)
                # One that only touches a box, at the instant of its change, has no part in it.
                if since < until or rating.started_at == (rating.ended_at or now) or any(s.hands for s in stretches):
                    yield Part(rating, box, table_rules, stretches)


def play_of(ratings: Sequence[Rating], now: datetime) -> dict[int, RatedPlay]:
    """Return what each rating stands for so far, by its id."""
    by_table, parts = defaultdict(list), defaultdict(list)
    for part in _brought_in_parts([rating for rating in ratings if rating.brought_in]):
        parts[part.rating.pk].append(part)
    for rating in (rating for rating in ratings if not rating.brought_in):
        by_table[rating.table_id].append(rating)
    for table_id, here in by_table.items():
        times = [(rating.started_at, rating.latest_end) for rating in here]
        near = spans_between(table_id, min(times)[0], max(end for _, end in times))
        for part in parts_of(here, [span for span in near if any(span.overlaps(*each) for each in times)], now=now):
            parts[part.rating.pk].append(part)
    return {rating.pk: RatedPlay(parts[rating.pk]) for rating in ratings}
