"""Finding which of a log's hands are stored already, and which stored shoe the rest belong to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from tables.files.logs.identity import continues_shoe, is_unnamed, label_key
from tables.files.logs.play import LONGEST_HAND_SECONDS, Deal, LoggedHand, LoggedShoe, LogShape
from tables.files.logs.stored_shoes import StoredShoe, StoredShoes

# Unrelated logs share this many winners in a row less than once in 10¹¹ tries. A hand's cards are worth ten winners.
_WINNERS_BEYOND_CHANCE = 30
_WINNERS_PER_HAND_WITH_CARDS = 10
# A spreadsheet may drop the seconds when it saves.
_MINUTE = 60

# A log's hand, and the stored hand that takes its place.
Pairs = list[tuple[LoggedHand, LoggedHand]]


def is_beyond_chance(deals: Iterable[Deal]) -> bool:
    """Return whether two logs that share these hands in a row must describe the same play."""
    return sum(_WINNERS_PER_HAND_WITH_CARDS if deal.has_cards else 1 for deal in deals) >= _WINNERS_BEYOND_CHANCE


@dataclass
class Match:
    """What is already stored of one logged shoe. A logged hand's twin is the stored record of the same hand."""

    # Stored hands, by the key of the log's hand.
    twins: dict[int, LoggedHand] = field(default_factory=dict)
    # The stored shoes that are parts of the log's. New hands go into the last.
    shoes: list[StoredShoe] = field(default_factory=list)
    # What turns the place of a hand, in a log without numbers, into its number in that last shoe.
    offset: int = 0


class Matcher:
    """Matches one table's logged shoes, which must come in order of time."""

    def __init__(self, shape: LogShape, day_starts: Callable[[int], int]) -> None:
        self._shape = shape
        self._day_starts = day_starts
        self._stored: StoredShoes | None = None
        # A stored shoe that one of the log's shoes accounts for in full cannot stand for another.
        self._claims: dict[int, int] = {}

    def look_afresh(self, table_id: int) -> None:
        self._stored = StoredShoes(table_id)

    def forget(self) -> None:
        self._stored = None

    def claim(self, stored_id: int, shoe_id: int) -> None:
        self._claims[stored_id] = shoe_id

    def match(self, shoe_id: int, shoe: LoggedShoe) -> Match:
        match = Match()
        for stored in self._candidates(shoe_id, shoe):
            pairs = self._pairs(shoe, stored)
            if pairs is None:
                continue
            pairs = [(hand, twin) for hand, twin in pairs if hand.key not in match.twins]
            with_bets = stored.hands_with_bets() if pairs else {}
            match.twins |= {hand.key: with_bets[twin.number] for hand, twin in pairs}
            match.shoes.append(stored)
            match.offset = 0 if self._shape.numbered else _offset(shoe, stored, pairs)
            if len(pairs) == len(stored.hands):
                self.claim(stored.record.pk, shoe_id)
            if len(match.twins) == len(shoe.hands):
                break
        return match

    def contradiction(self, hand: LoggedHand, twin: LoggedHand) -> Sentence | None:
        """Return how a hand differs from its stored twin, or None. A log that only says less does not differ."""
        if not hand.deal.agrees_with(twin.deal):
            template = "This hand is {logged}, but it is already stored as {stored}."
            return Sentence(template, logged=hand.deal, stored=twin.deal)
        if self._shape.has_bets and not self._same_bets(hand, twin):
            return Sentence("This hand is already stored with other bets; a pit boss can correct it there.")
        # A hand that was stored with no time sits at the very start of its day.
        both_timed = self._shape.timed and twin.at != self._day_starts(twin.day)
        if abs(hand.at - twin.at) > LONGEST_HAND_SECONDS if both_timed else hand.day != twin.day:
            return Sentence("This hand is already stored with another time.")
        return None

    def _same_bets(self, hand: LoggedHand, twin: LoggedHand) -> bool:
        has_seats, has_patrons = all(bet.seat for bet in hand.bets), self._shape.has_patrons
        ours, theirs = (
            Counter(
                (bet.seat * has_seats, lookup_key(bet.patron) * has_patrons, bet.wager, bet.stake_minor) for bet in bets
            )
            for bets in (hand.bets, twin.bets)
        )
        return ours == theirs

    def _candidates(self, shoe_id: int, shoe: LoggedShoe) -> Iterator[StoredShoe]:
        if self._stored is None:
            return
        key = label_key(shoe.label)
        for record in self._stored.played_around({hand.day for hand in shoe.hands}):
            could_be = not self._shape.labelled or is_unnamed(record.label) or label_key(record.label) == key
            if could_be and self._claims.get(record.pk, shoe_id) == shoe_id:
                yield self._stored.open(record)

    def _pairs(self, shoe: LoggedShoe, stored: StoredShoe) -> Pairs | None:
        """Pair logged hands with stored ones.

        Return None if they are different shoes, and an empty result if they are different parts of the same shoe.
        """
        shape = self._shape._replace(timed=self._shape.timed and stored.timed)
        same_label = label_key(stored.record.label) == label_key(shoe.label)
        if shape.timed and not shape.numbered:
            pairs = self._by_time(shoe.hands, stored)
        elif shape.numbered:
            pairs = _by_number(shoe.hands, stored.hands)
        else:
            pairs = _by_sequence(shoe.hands, stored.hands)

        if shape.labelled and same_label:
            is_same = _share_a_hand(pairs, shape) or self._one_continues_the_other(shoe.hands, stored.hands, shape)
        elif shape.timed:
            is_same = _share_a_hand(pairs, shape) or (shape.numbered and _meet_in_time(shoe.hands, stored.hands))
        else:
            is_same = _results_agree(pairs, trust_a_few=same_label)
        return pairs if is_same else None

    def _one_continues_the_other(self, ours: list[LoggedHand], theirs: list[LoggedHand], shape: LogShape) -> bool:
        def order(hand: LoggedHand) -> tuple[int, int]:
            return hand.at if shape.timed else hand.day, hand.number

        earlier, later = sorted((ours, theirs), key=lambda hands: min(map(order, hands)))
        hand = min(later, key=order)
        last = max((before for before in earlier if order(before) <= order(hand)), key=order)
        return continues_shoe(min(earlier, key=order), last, hand, shape, self._day_starts)

    def _by_time(self, hands: list[LoggedHand], stored: StoredShoe) -> Pairs:
        free: defaultdict[int, list[LoggedHand]] = defaultdict(list)
        minutes = {hand.at // _MINUTE for hand in hands}
        if any(twin.at // _MINUTE in minutes for twin in stored.hands):
            for twin in stored.hands_with_bets().values():
                free[twin.at // _MINUTE].append(twin)
        lost_seconds = any(not any(hand.at % _MINUTE for hand in side) for side in (hands, stored.hands))
        # The closest likeness has first pick, and what is left at the very same time is a contradiction.
        tests: list[Callable[[LoggedHand, LoggedHand], bool]] = [
            lambda hand, twin: hand.at == twin.at and not self.contradiction(hand, twin),
            lambda hand, twin: lost_seconds and not self.contradiction(hand, twin),
            lambda hand, twin: hand.at == twin.at,
        ]
        pairs: dict[int, tuple[LoggedHand, LoggedHand]] = {}
        for is_twin in tests if free else ():
            for hand in hands:
                twins = [] if hand.key in pairs else free[hand.at // _MINUTE]
                if found := next((twin for twin in twins if is_twin(hand, twin)), None):
                    twins.remove(found)
                    pairs[hand.key] = hand, found
        return list(pairs.values())


def _by_number(hands: Sequence[LoggedHand], stored: Sequence[LoggedHand], offset: int = 0) -> Pairs:
    twins = {twin.number: twin for twin in stored}
    return [(hand, twins[hand.number + offset]) for hand in hands if hand.number + offset in twins]


def _by_sequence(hands: list[LoggedHand], stored: list[LoggedHand]) -> Pairs:
    """Pair hands that have no numbers or times, from the start unless the log begins somewhere else."""
    from_the_start = _by_number(hands, stored)
    if from_the_start and all(_agree(*pair) for pair in from_the_start):
        return from_the_start
    offsets = [*_places_of_start(hands, stored), *(-offset for offset in _places_of_start(stored, hands))]
    for offset in offsets:
        pairs = _by_number(hands, stored, offset)
        if all(_agree(*pair) for pair in pairs) or _share_a_long_run(pairs):
            return pairs
    return from_the_start


def _places_of_start(hands: list[LoggedHand], within: list[LoggedHand]) -> Iterator[int]:
    """Yield the offsets at which one log's opening hands appear in another."""
    first = hands[0]
    if first.deal.has_cards:
        yield from (other.number - first.number for other in within if other.deal == first.deal)
    elif len(hands) >= _WINNERS_BEYOND_CHANCE:
        opening = "".join(hand.deal.winner[0] for hand in hands[:_WINNERS_BEYOND_CHANCE])
        place = "".join(other.deal.winner[0] for other in within).find(opening)
        if place >= 0:
            yield within[place].number - first.number


def _offset(shoe: LoggedShoe, stored: StoredShoe, pairs: Pairs) -> int:
    if pairs:
        hand, twin = max(pairs)
        return twin.number - hand.number
    if shoe.hands[-1].at < stored.hands[0].at:
        return stored.hands[0].number - shoe.hands[-1].number - 1
    return stored.hands[-1].number if shoe.hands[0].at > stored.hands[-1].at else 0


def _agree(hand: LoggedHand, twin: LoggedHand) -> bool:
    return hand.day == twin.day and hand.deal.agrees_with(twin.deal)


def _agree_on_cards(hand: LoggedHand, twin: LoggedHand) -> bool:
    return hand.deal.has_cards and twin.deal.has_cards and _agree(hand, twin)


def _share_a_hand(pairs: Pairs, shape: LogShape) -> bool:
    if shape.timed:
        return any(abs(hand.at - twin.at) < _MINUTE for hand, twin in pairs)
    return any(_agree_on_cards(*pair) for pair in pairs)


def _meet_in_time(ours: list[LoggedHand], theirs: list[LoggedHand]) -> bool:
    """Return whether two runs of hands overlap or follow on, and so are one shoe: a table deals one at a time."""
    earlier, later = sorted((ours, theirs), key=lambda hands: hands[0].at)
    pause = later[0].at - earlier[-1].at
    return pause <= -_MINUTE or (later[0].number == earlier[-1].number + 1 and pause <= LONGEST_HAND_SECONDS)


def _share_a_long_run(pairs: Pairs) -> bool:
    runs = (run for agree, run in groupby(pairs, lambda pair: _agree(*pair)) if agree)
    return any(is_beyond_chance(twin.deal if hand.deal.has_cards else hand.deal for hand, twin in run) for run in runs)


def _results_agree(pairs: Pairs, *, trust_a_few: bool) -> bool:
    """Return whether the results alone show one shoe. An edited copy counts, so that its changes are refused."""
    agreeing = sum(_agree(*pair) for pair in pairs)
    if not agreeing:
        return False
    return (
        (trust_a_few and agreeing == len(pairs))
        or 2 * sum(_agree_on_cards(*pair) for pair in pairs) >= len(pairs)
        or (agreeing >= 20 and 10 * agreeing >= 9 * len(pairs))
        or _share_a_long_run(pairs)
    )
