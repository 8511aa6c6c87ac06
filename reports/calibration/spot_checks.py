"""Spot checks: ratings at keyed tables, compared with the patron's real bets in the same time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from fractions import Fraction
from typing import NamedTuple

from casino.core.money import round_half_away
from reports.calibration.errors import RatingError, error_of
from reports.hold.rated import ratings_under
from tables.custody.box_spans import spans_of
from tables.models import RATED_TRACKING, Bet, Box, Rating, person_of
from tables.patrons.people import card_ids_of
from tables.ratings.play import Part, parts_of

# With fewer bets than this, a check says more about one hand than about the supervisor.
FEWEST_HANDS = 5


class SpotCheck(NamedTuple):
    """One closed rating. Averages are of the stakes on Banker and Player, over the hands on which there was one."""

    rating: Rating
    supervisor: str
    day: date
    hands_dealt: int
    rated_average_minor: int
    # These two are None if the rating names no patron, and the second also if they made no bet.
    hands_bet: int | None
    real_average_minor: int | None

    @property
    def error(self) -> float | None:
        """The rated average less the real one, as a share of the real one. None if there is too little to compare."""
        if not self.real_average_minor or (self.hands_bet or 0) < FEWEST_HANDS:
            return None
        return self.rated_average_minor / self.real_average_minor - 1


def spot_checks(first: date, last: date) -> list[SpotCheck]:
    """Return the closed ratings under these days' keyed boxes, newest first."""
    boxes = Box.objects.standing().filter(day__range=(first, last)).exclude(tracking__in=RATED_TRACKING)
    spans, parts = spans_of(boxes), defaultdict(list)
    closed = [rating.pk for rating in (ratings_under(spans) if spans else ()) if rating.ended_at]
    for part in parts_of(
        Rating.objects.filter(pk__among=closed).select_related("entry__actor", "table", "patron"), spans
    ):
        parts[part.rating.pk].append(part)
    stakes = _stakes_of([part for some in parts.values() for part in some if part.rating.patron_id])
    checks = [_check(some, stakes) for some in parts.values()]
    return sorted(checks, key=lambda check: (check.rating.started_at, check.rating.pk), reverse=True)


# By box and patron, the time and the stake of each hand on which they backed a side.
_Stakes = dict[tuple[int, int | None], dict[int, tuple[datetime, int]]]


def _stakes_of(parts: Sequence[Part]) -> _Stakes:
    bets = Bet.objects.filter(
        hand__entry__period__among={part.box.pk for part in parts},
        position__patron__among=card_ids_of({part.rating.patron_id or 0 for part in parts}),
        hand__void__hand=None,
        wager__in=("banker", "player"),
        stake_minor__gt=0,
    )
    wanted = {(part.box.pk, part.rating.person_id) for part in parts}
    found: _Stakes = {key: {} for key in wanted}
    fields = ("hand__entry__period", person_of("position__patron"), "hand", "hand__entry__occurred_at", "stake_minor")
    for box_id, patron_id, hand_id, at, stake_minor in bets.values_list(*fields).iterator():
        if (hands := found.get((box_id, patron_id))) is not None:
            hands[hand_id] = at, stake_minor + hands.get(hand_id, (at, 0))[1]
    return found


def _check(parts: Sequence[Part], stakes: _Stakes) -> SpotCheck:
    rating, rated, real = parts[0].rating, list[int](), list[int]()
    for part in parts:
        for at, stake_minor in stakes.get((part.box.pk, rating.person_id), {}).values():
            # The rated average in force at that hand, which is 0 during a pause.
            bets = [bet_minor for since, bet_minor in rating.bets if since <= at <= rating.latest_end]
            if bets and bets[-1]:
                rated.append(bets[-1])
                real.append(stake_minor)
    return SpotCheck(
        rating,
        rating.entry.actor.username if rating.entry.actor else "",
        parts[0].box.day,
        int(sum(stretch.hands for part in parts for stretch in part.stretches if not stretch.is_paced)),
        _average(rated) or rating.average_bet_minor,
        len(real) if rating.patron_id else None,
        _average(real),
    )


def _average(amounts: Sequence[int]) -> int | None:
    return round_half_away(Fraction(sum(amounts), len(amounts))) if amounts else None


def errors_of(checks: Iterable[SpotCheck]) -> list[float]:
    return [check.error for check in checks if check.error is not None]


def by_supervisor(checks: Iterable[SpotCheck]) -> dict[str, RatingError]:
    """Return the error of each supervisor who has a check that can be compared, by name."""
    theirs = defaultdict(list)
    for check in checks:
        theirs[check.supervisor].append(check)
    return {name: error_of(errors) for name in sorted(theirs) if (errors := errors_of(theirs[name]))}
