"""A trip's play: all that its patron bet, or was rated for, at any table between its opening and its settlement."""

from collections import defaultdict
from datetime import datetime
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils.functional import cached_property

from casino.core.days import Days
from casino.core.money import round_half_away
from ledger.models import original_id
from tables.kinds import ChipSet
from tables.models import (
    BACCARAT,
    LONGEST_RATING,
    RATED_TRACKING,
    Bet,
    Box,
    BuyIn,
    Marker,
    Position,
    Rating,
    Rules,
    Trip,
    TripSettlement,
    time_of,
)
from tables.patrons.people import MergeHistory
from tables.premium import terms
from tables.premium.turnover import turnover_minor
from tables.ratings.play import Part, overlapping, play_of

_AFTER_EVERY_ENTRY = 2**62


class Figures(NamedTuple):
    """What a trip comes to. These are fields of `TripSettlement` too, and None is a figure that is not known."""

    turnover_minor: int
    basis: str
    theo_win_minor: int | None
    actual_win_minor: int | None
    is_agreed: bool
    commission_minor: int
    rebate_minor: int | None

    @classmethod
    def of(cls, settlement: TripSettlement) -> "Figures":
        return cls._make(getattr(settlement, name) for name in cls._fields)

    @property
    def earned_minor(self) -> int | None:
        return None if self.rebate_minor is None else self.commission_minor + self.rebate_minor

    @property
    def net_minor(self) -> int | None:
        """What the house keeps of its actual win."""
        won, earned = self.actual_win_minor, self.earned_minor
        return None if won is None or earned is None else won - earned


class KeyedHand(NamedTuple):
    """The patron's bets on one hand, taken together."""

    theo_win: Fraction
    variance: Fraction
    house_win_minor: int
    rolling_lost_minor: int


def _chance_of_losing(part: Part) -> Fraction:
    """Return the chance that a rated baccarat patron's main bet loses."""
    rules, sides = (
        part.table_rules,
        ("banker", "player") if part.rating.side == Rating.Side.MIXED else [part.rating.side],
    )
    chances = [rules.edges[side].per_bet / rules.edges_per_chip_lost[side] for side in sides]
    return Fraction(sum(chances)) / len(chances)


class TripPlay:
    """The play of a trip up to a time. `place` is that of its settlement, if it has one."""

    def __init__(self, trip: Trip, until: datetime, *, is_over: bool = False, place: int | None = None) -> None:
        self.trip, self._since, self._until, self._is_over = trip, trip.occurred_at, until, is_over
        self._last_place = place or _AFTER_EVERY_ENTRY
        self._cards = MergeHistory([trip.patron_id]).cards_at(trip.patron_id, self._last_place)
        self.turnover_minor = turnover_minor(trip)

    @classmethod
    def of_settled(cls, settlement: TripSettlement) -> "TripPlay":
        return cls(settlement.trip, settlement.occurred_at, is_over=True, place=settlement.entry.original_id)

    def _is_during(self, at: datetime, place: int) -> bool:
        return (self._since, self.trip.pk) < (at, place) < (self._until, self._last_place)

    @cached_property
    def _positions(self) -> list[tuple[int, int | None]]:
        """The patron's times at a seat that overlap the trip, each with the box under which it began."""
        timed = Position.objects.standing().annotate(sat_at=time_of(), left_at=time_of("departure__"))
        stayed = Q(left_at=None) | Q(left_at__gte=self._since)
        found = timed.filter(stayed, patron__in=self._cards, sat_at__lte=self._until)
        return list(found.values_list("pk", "entry__period"))

    @cached_property
    def keyed_hands(self) -> list[KeyedHand]:
        """The hands with keyed bets, in order. A coupon is no part of them."""
        bets = Bet.objects.filter(position__among=[pk for pk, _ in self._positions], hand__void__hand=None)
        fields = ("hand__entry__occurred_at", original_id("hand__entry__"), "hand__shoe__rules")
        by_hand = defaultdict(list)
        for at, place, rules_id, *bet in bets.filter(stake_minor__gt=0).values_list(
            *fields, "wager", "stake_minor", "net_minor", "commission_minor", "chip_set"
        ):
            if self._is_during(at, place):
                by_hand[at, place, rules_id].append(bet)
        rules = Rules.objects.in_bulk({rules_id for _, _, rules_id in by_hand})
        moments = cache(lambda rules_id, staked: rules[rules_id].table_rules.exposure.moments(staked))
        return [
            KeyedHand(
                *moments(rules_id, tuple((wager, stake) for wager, stake, *_ in own)),
                sum(commission - net for _, _, net, commission, _ in own),
                sum(-net for _, _, net, _, chips in own if net < 0 and chips == ChipSet.ROLLING),
            )
            for (_, _, rules_id), own in sorted(by_hand.items())
        ]

    @cached_property
    def rated_parts(self) -> list[Part]:
        """What ratings stand for within the trip. Spot checks are left out, since their keyed bets count instead."""
        ratings = list(overlapping(self._since, self._until).filter(patron__in=self._cards).select_related("table"))
        for rating in ratings:
            rating.ended_at = min(rating.ended_at or rating.started_at + LONGEST_RATING, self._until)
            rating.started_at = max(rating.started_at, self._since)
        plays = play_of(ratings, self._until).values()
        return [part for play in plays for part in play.parts if part.box.is_rated]

    @cached_property
    def _rated_baccarat(self) -> list[Part]:
        return [part for part in self.rated_parts if part.table_rules.house_edge is None]

    @property
    def unkeyed_turnover_minor(self) -> int:
        """The rolling chips that were neither handed back nor lost in a keyed bet."""
        return max(0, self.turnover_minor - sum(hand.rolling_lost_minor for hand in self.keyed_hands))

    @cached_property
    def has_unkeyed_play(self) -> bool:
        """Whether the patron was seen at a rated table or, if the trip is over, may have lost rolling chips at one."""
        rated = Box.objects.standing().filter(tracking__in=RATED_TRACKING)
        if self.rated_parts or rated.filter(pk__among=[box for _, box in self._positions if box]).exists():
            return True
        there = Exists(rated.filter(pk=OuterRef("entry__period")))
        for model in (BuyIn, Marker):
            theirs = model.objects.standing().filter(there, patron__in=self._cards, entry__occurred_at__gte=self._since)
            if any(self._is_during(*each) for each in theirs.values_list("entry__occurred_at", original_id("entry__"))):
                return True
        if not (self._is_over and self.unkeyed_turnover_minor):
            return False
        days = Days()
        during = rated.filter(day__range=(days.at(self._since).day, days.at(self._until).day), table__game=BACCARAT)
        return during.filter(entry__occurred_at__lte=self._until).exists()

    @property
    def is_exact(self) -> bool:
        return bool(self.keyed_hands) and not self.has_unkeyed_play

    @property
    def rated_chips_lost(self) -> Fraction:
        """The chips that the rated main bets of baccarat are expected to have lost."""
        return Fraction(sum(part.main_handle * _chance_of_losing(part) for part in self._rated_baccarat))

    @property
    def edge_per_chip_lost(self) -> Fraction:
        """The edge on the sides and tables of the patron's ratings or, with none, the lowest in the house."""
        weights = [(part, part.main_handle) for part in self._rated_baccarat if part.main_handle]
        weights = weights or [(part, Fraction(1)) for part in self._rated_baccarat]
        if not weights:
            return terms.lowest_edge_per_chip_lost(self.trip.pk)
        won = sum(weight * part.main_odds.edge for part, weight in weights)
        return Fraction(won / sum(weight * _chance_of_losing(part) for part, weight in weights))

    @property
    def theo_win(self) -> Fraction | None:
        """Exact for keyed bets. For the rest it comes from the turnover or, with none, from the ratings."""
        keyed = Fraction(sum(hand.theo_win for hand in self.keyed_hands))
        if self.is_exact:
            return keyed
        rated = Fraction(sum(part.theo_win for part in self.rated_parts))
        if self.unkeyed_turnover_minor or self.trip.rolling_rate:
            of_baccarat = sum(part.theo_win for part in self._rated_baccarat)
            return keyed + rated - of_baccarat + self.unkeyed_turnover_minor * self.edge_per_chip_lost
        return keyed + rated if self.rated_parts else None

    def figures(self, agreed_minor: int | None = None) -> Figures:
        """Work the trip out. An agreed actual win is used only if some bets were not keyed."""
        agreed, theo_win = terms.Terms.of(self.trip), self.theo_win
        won = sum(hand.house_win_minor for hand in self.keyed_hands) if self.is_exact else agreed_minor
        return Figures(
            turnover_minor=self.turnover_minor,
            basis="exact" if self.is_exact else "mixed" if self.keyed_hands else "rated",
            theo_win_minor=None if theo_win is None else round_half_away(theo_win),
            actual_win_minor=won,
            is_agreed=won is not None and not self.is_exact,
            commission_minor=agreed.commission_minor(self.turnover_minor),
            rebate_minor=agreed.rebate_minor(won),
        )


def figures_now(settlement: TripSettlement) -> Figures:
    """Work a settled trip out again, from the records as they now stand."""
    return TripPlay.of_settled(settlement).figures(settlement.actual_win_minor if settlement.is_agreed else None)
