"""Finding which of a log's hands were dealt live at the table, whatever the log calls its shoes.

The log's shoe is slid along each live shoe to find runs of hands that agree. A run counts if chance cannot explain it,
and the closer the two clocks are, the shorter it may be. The hands on either side of it are then paired in order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from casino.core.sentences import Sentence
from tables.files.logs.matching import bets_by_hand
from tables.files.logs.play import (
    WINNERS_BEYOND_CHANCE,
    WINNERS_PER_HAND_WITH_CARDS,
    Deal,
    LoggedBet,
    LoggedHand,
    LoggedShoe,
)
from tables.models import Bet, Hand, Table

_MINUTE = 60
# How far apart the clocks may be for a run that is worth one hand's cards, for a whole short log, and for any other.
_FAR_SECONDS, _NEAR_SECONDS, _SAME_SECONDS = 15 * _MINUTE, 5 * _MINUTE, 20
# In a longer gap between two live hands the console may have been down, and the log may have what was dealt meanwhile.
_LONGEST_GAP_SECONDS = 10 * _MINUTE
# The winners that a short log must share in full, and that a longer one with no times must share from hand 1.
_FEW_WINNERS, _SOME_WINNERS = 3, 8
_DAYS_REMEMBERED = 5


@dataclass(eq=False)
class _LiveHand:
    """A hand that was dealt live, with its latest time. It counts as dealt even if it was voided or corrected."""

    shoe: int
    number: int
    at: int = 0
    day: int = 0
    is_void: bool = False
    # The cards of each version of it, oldest first, by the version's id.
    deals: dict[int, Deal] = field(default_factory=dict)
    values: set[tuple[int, ...]] = field(default_factory=set)

    def could_be(self, hand: LoggedHand) -> bool:
        values = _values(hand.deal)
        if values and values not in self.values and () not in self.values:
            return False
        return any(map(hand.deal.agrees_with, self.deals.values()))


class _Run(NamedTuple):
    """Hands in a row that agree: each one's place in the log's shoe, and the live hand."""

    pairs: list[tuple[int, _LiveHand]]
    shoe: list[_LiveHand]
    # What it shows, as a number of winners in a row.
    worth: int
    # How far the log's clock is ahead.
    ahead: int


class LivePlay:
    """One table's live hands, to compare with a log's shoes in order of time."""

    def __init__(self, table: Table | None, *, timed: bool) -> None:
        self._table_id = table.pk if table and table.boxes.exists() else None
        self._timed = timed
        self._shoes_on = lru_cache(_DAYS_REMEMBERED)(self._read_day)

    def was_dealt_on(self, day: int) -> bool:
        return bool(self._shoes_on(day))

    def compare(self, shoe: LoggedShoe) -> dict[int, Sentence | None]:
        """Return, by key, the hands that live play accounts for: with None, or with how they contradict it."""
        hands, days = shoe.hands, sorted({hand.day + step for hand in shoe.hands for step in (-1, 0, 1)})
        by_id = {pk: live for day in days for pk, live in self._shoes_on(day).items()}
        near = [live for live in by_id.values() if self._may_share(hands, live)]
        if not near:
            return {}
        runs = [run for live in near for run in self._runs(hands, live)]
        runs.sort(key=lambda run: (-run.worth, abs(run.ahead)))
        twins: dict[int, _LiveHand] = {}
        accepted = [run for run in runs if _claim(run, twins)]
        for run in accepted:
            self._pair_onwards(hands, run, twins, step=1)
            self._pair_onwards(hands, run, twins, step=-1)
        bets = bets_by_hand(Bet.objects.filter(hand__among=[pk for twin in twins.values() for pk in twin.deals]))
        found = {hands[place].key: _contradiction(hands[place], twin, bets) for place, twin in twins.items()}
        ahead, paired = accepted[0].ahead if accepted else 0, set(twins.values())
        for hand in hands if self._timed else ():
            if hand.key not in found and (during := _dealt_at(hand.at - ahead, near, paired)):
                text = (
                    "The table was dealing live at this time, around hand {number} of shoe {shoe}, and has no such "
                    "hand. Check the log's table and clock, or enter a hand that was missed as a late hand."
                )
                found[hand.key] = Sentence(text, number=during.number, shoe=during.shoe)
        return found

    def _read_day(self, day: int) -> dict[int, list[_LiveHand]]:
        """Return the hands, in order, of each live shoe that was in play on a gaming day."""
        if self._table_id is None:
            return {}
        on_day = Hand.objects.filter(entry__book=self._table_id, entry__gaming_day=date.fromordinal(day))
        hands = Hand.objects.filter(shoe__in=on_day.values("shoe"), shoe__imported=False)
        fields = ("pk", "shoe__number", "number", "entry__occurred_at", "entry__gaming_day", "void", *Deal._fields)
        shoes: defaultdict[int, list[_LiveHand]] = defaultdict(list)
        for pk, shoe, number, at, dealt_on, void, *deal in hands.order_by("number", "revision").values_list(*fields):
            if not shoes[shoe] or shoes[shoe][-1].number != number:
                shoes[shoe].append(_LiveHand(shoe, number))
            hand = shoes[shoe][-1]
            hand.at, hand.day, hand.is_void = int(at.timestamp()), dealt_on.toordinal(), void is not None
            hand.deals[pk] = Deal(*deal)
            hand.values.add(_values(hand.deals[pk]))
        return shoes

    def _may_share(self, hands: list[LoggedHand], live: list[_LiveHand]) -> bool:
        """Say whether two shoes are worth comparing hand by hand. Most are not, and that is quickly seen."""
        ours, theirs = [hand.at for hand in hands], [hand.at for hand in live]
        if self._timed and min(ours) - _FAR_SECONDS <= max(theirs) and min(theirs) <= max(ours) + _FAR_SECONDS:
            return True
        if not self._timed and {hand.day for hand in hands} & {hand.day for hand in live}:
            return True
        values = {values for hand in live for values in hand.values if values}
        if values and all(hand.deal.has_cards for hand in hands):
            shared = sum(_values(hand.deal) in values for hand in hands)
            return shared * WINNERS_PER_HAND_WITH_CARDS >= WINNERS_BEYOND_CHANCE
        winners = "".join(hand.deal.winner[0] for hand in hands)
        dealt = "".join([*hand.deals.values()][-1].winner[0] for hand in live if not hand.is_void)
        length = WINNERS_BEYOND_CHANCE
        return any(winners[start : start + length] in dealt for start in range(len(winners) - length + 1))

    def _runs(self, hands: list[LoggedHand], shoe: list[_LiveHand]) -> Iterator[_Run]:
        agreeing = {(place, live) for place, hand in enumerate(hands) for live in shoe if live.could_be(hand)}
        standing = [live for live in shoe if not live.is_void]
        # A log may have the hands that were voided, or leave them out.
        for dealt in (shoe, standing) if len(standing) < len(shoe) else (shoe,):
            index = {live: place for place, live in enumerate(dealt)}
            for shift in sorted({index[live] - place for place, live in agreeing if live in index}):
                places = range(max(0, -shift), min(len(hands), len(dealt) - shift))
                for agree, group in groupby(((place, dealt[place + shift]) for place in places), agreeing.__contains__):
                    if agree and (run := self._run(hands, list(group), shoe, overlap=len(places), shift=shift)):
                        yield run

    def _run(
        self,
        hands: list[LoggedHand],
        pairs: list[tuple[int, _LiveHand]],
        shoe: list[_LiveHand],
        *,
        overlap: int,
        shift: int,
    ) -> _Run | None:
        """Return the run that these pairs make, or None if chance could explain it."""
        with_cards = sum(hands[place].deal.has_cards and () not in live.values for place, live in pairs)
        worth = len(pairs) + with_cards * (WINNERS_PER_HAND_WITH_CARDS - 1)
        is_whole_log, (first, twin) = len(pairs) == len(hands), pairs[0]
        ahead = median_low(hands[place].at - live.at for place, live in pairs) if self._timed else 0
        if worth >= WINNERS_BEYOND_CHANCE:
            counts = True
        elif not self._timed:
            lines_up = len(pairs) == overlap and (not shift or hands[first].number == twin.number)
            counts = hands[first].day == twin.day and (
                with_cards > 1
                or (is_whole_log and (lines_up or with_cards > 0))
                or (lines_up and worth >= _SOME_WINNERS)
            )
        elif with_cards or (worth >= WINNERS_PER_HAND_WITH_CARDS and len(pairs) == overlap):
            counts = abs(ahead) <= _FAR_SECONDS
        elif is_whole_log and (worth >= _FEW_WINNERS or len(pairs) == len(shoe) > 1):
            counts = abs(ahead) <= _NEAR_SECONDS
        else:
            counts = all(_is_same_moment(hands[place].at, live.at) for place, live in pairs)
        return _Run(pairs, shoe, worth, ahead) if counts else None

    def _pair_onwards(self, hands: list[LoggedHand], run: _Run, twins: dict[int, _LiveHand], *, step: int) -> None:
        """Pair the hands after a run, or before it, with the live hands that come next, whether or not they agree."""
        place, last = run.pairs[-1 if step > 0 else 0]
        taken = set(twins.values())
        for live in run.shoe[run.shoe.index(last) :: step][1:]:
            if live in taken or place + step in twins or not 0 <= place + step < len(hands):
                return
            hand = hands[place + step]
            # The log leaves this live hand out if it was voided, or if it was dealt well before the log's next.
            early = step * (hand.at - run.ahead - live.at) if self._timed else 0
            if (live.is_void and not live.could_be(hand)) or early > _NEAR_SECONDS:
                continue
            if early < -_NEAR_SECONDS:
                return
            twins[place := place + step] = live


@lru_cache(maxsize=8192)
def _values(deal: Deal) -> tuple[int, ...]:
    """Return what a hand's cards are worth, which is the same however a log writes suits and tens."""
    return tuple(card.value for card in deal.outcome.cards)


def _claim(run: _Run, twins: dict[int, _LiveHand]) -> bool:
    """Pair a run's hands, unless a better run has any of them."""
    taken = set(twins.values())
    if any(place in twins or live in taken for place, live in run.pairs):
        return False
    twins.update(run.pairs)
    return True


def _is_same_moment(logged: int, live: int) -> bool:
    # A log may be kept to the minute.
    return abs(logged - live) <= _SAME_SECONDS or logged == live - live % _MINUTE


def _dealt_at(at: int, shoes: list[list[_LiveHand]], paired: set[_LiveHand]) -> _LiveHand | None:
    """Return a live hand that leaves no room for another at this time, since a table deals one at a time."""
    for shoe in shoes:
        for live in shoe:
            if live not in paired and not live.is_void and _is_same_moment(at, live.at):
                return live
        for live, following in pairwise(shoe):
            if live.at < at < following.at <= live.at + _LONGEST_GAP_SECONDS:
                return live
    return None


def _contradiction(hand: LoggedHand, twin: _LiveHand, bets: dict[int, list[LoggedBet]]) -> Sentence | None:
    where = {"number": twin.number, "shoe": twin.shoe}
    if not twin.could_be(hand):
        text = "This hand is {logged}, but it was dealt live as {live}, in hand {number} of shoe {shoe}."
        return Sentence(text, logged=hand.deal, live=[*twin.deals.values()][-1], **where)
    if not any(_are_among(hand.bets, bets[pk]) for pk in twin.deals):
        text = "This hand was dealt live with other bets, as hand {number} of shoe {shoe}; a pit boss can correct it."
        return Sentence(text, **where)
    return None


def _are_among(logged: Sequence[LoggedBet], live: Sequence[LoggedBet]) -> bool:
    """Say whether a live hand has all of a log's bets, either one by one or added up by seat and wager."""
    has_seats = all(bet.seat for bet in logged)
    ours, theirs = (
        Counter((bet.seat * has_seats, bet.wager, bet.stake_minor) for bet in bets) for bets in (logged, live)
    )
    difference: Counter[tuple[str, str]] = Counter()
    for sign, bets in ((1, logged), (-1, live)):
        for bet in bets:
            difference[bet.seat * has_seats, bet.wager] += sign * bet.stake_minor
    return ours <= theirs or not any(difference[bet.seat * has_seats, bet.wager] for bet in logged)
