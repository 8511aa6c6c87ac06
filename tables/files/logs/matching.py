"""Finding which of a log's hands an earlier import stored, and which stored shoe the rest belong to."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.functional import cached_property

from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from ledger.models import Entry
from tables.corrections.base import standing_entries
from tables.files.logs.play import (
    LONGEST_HAND_SECONDS,
    UNNAMED,
    WINNERS_BEYOND_CHANCE,
    Deal,
    LoggedBet,
    LoggedHand,
    LoggedShoe,
    LogShape,
    label_key,
)
from tables.files.logs.shoes import continues_shoe, is_beyond_chance
from tables.kinds import EntryKind
from tables.models import Bet, Hand, ImportPart, Shoe, made_in, undone_imports

# A spreadsheet may drop the seconds when it saves.
_MINUTE = 60
# A log's shoes come in order of time, so little need be remembered.
_DAYS_REMEMBERED, _SHOES_REMEMBERED = 5, 200

# A log's hand, and the stored hand that takes its place.
Pairs = list[tuple[LoggedHand, LoggedHand]]


def bets_by_hand(bets: QuerySet[Bet]) -> defaultdict[int, list[LoggedBet]]:
    """Return stored bets in the form of a log's, by their hand's id."""
    found = defaultdict(list)
    fields = ("hand_id", "position__seat", "position__patron__card", "wager", "stake_minor")
    for hand_id, seat, card, wager, stake in bets.values_list(*fields):
        found[hand_id].append(LoggedBet(0, seat, card or "", wager, stake))
    return found


class _Part(NamedTuple):
    last_sequence: int
    first_sequence: int
    import_id: int
    is_undone: bool
    # It is part of the undoing of that import, and may have put back a hand as an earlier one stored it.
    undoes: int | None


class StoredShoe:
    """An imported shoe, with its hands as they were imported. A log is not compared with a pit boss's corrections."""

    def __init__(self, record: Shoe, part_at: Callable[[int], _Part | None]) -> None:
        self.record, self.timed = record, True
        # The import that stored each hand, by the hand's id. Those of release 0.1.0 have none.
        self.imports: dict[int, int] = {}
        by_number: dict[int, LoggedHand] = {}
        entry = (
            "entry__occurred_at",
            "entry__gaming_day",
            "entry__shift",
            "entry__sequence",
            "entry__corrects__sequence",
        )
        versions = record.hands.order_by("number", "revision").values_list("pk", "number", *entry, *Deal._fields)
        for pk, number, at, day, shift, sequence, original_sequence, *deal in versions:
            part, original = part_at(sequence), part_at(original_sequence or 0)
            part = original if part and part.undoes else part
            if any(each and each.is_undone for each in (part, original)) or (number in by_number and not part):
                continue
            by_number[number] = LoggedHand(pk, number, int(at.timestamp()), day.toordinal(), "", Deal(*deal), ())
            self.timed &= bool(shift)
            self.imports |= {pk: part.import_id} if part else {}
        # In order of number, and without their bets. A stored hand's `key` is its id.
        self.hands = list(by_number.values())

    def hands_with_bets(self) -> dict[int, LoggedHand]:
        """Return the shoe's hands with their bets, by hand number."""
        bets = bets_by_hand(Bet.objects.filter(hand__shoe=self.record))
        return {hand.number: hand._replace(bets=tuple(bets[hand.key])) for hand in self.hands}


class _StoredShoes:
    """Looks up one table's imported shoes."""

    def __init__(self, table_id: int) -> None:
        self._table_id = table_id
        self._played_on = lru_cache(_DAYS_REMEMBERED)(self._read_day)
        self.open = lru_cache(_SHOES_REMEMBERED)(self._read_shoe)

    def played_around(self, days: set[int]) -> list[Shoe]:
        """Return the shoes that have a hand on these gaming days or next to them, oldest first."""
        near = sorted({day + step for day in days for step in (-1, 0, 1)})
        return sorted({shoe for day in near for shoe in self._played_on(day)}, key=lambda shoe: shoe.pk)

    def _read_day(self, day: int) -> list[Shoe]:
        hands = Hand.objects.filter(entry__book_id=self._table_id, entry__gaming_day=date.fromordinal(day))
        return list(Shoe.objects.standing().filter(imported=True, pk__in=hands.values("shoe_id")))

    def _read_shoe(self, record: Shoe) -> StoredShoe:
        return StoredShoe(record, self._part_at)

    @cached_property
    def _parts(self) -> list[_Part]:
        undone, parts = set(undone_imports()), ImportPart.objects.filter(book=self._table_id)
        rows = parts.values_list("last_sequence", "first_sequence", "of_import", "undoes")
        return sorted(_Part(last, first, pk, pk in undone, undoes) for last, first, pk, undoes in rows)

    def _part_at(self, sequence: int) -> _Part | None:
        place = bisect_left(self._parts, (sequence,))
        return next((part for part in self._parts[place : place + 1] if part.first_sequence <= sequence), None)


@dataclass
class Match:
    """What is already stored of one logged shoe. A logged hand's twin is the stored record of the same hand."""

    # Stored hands, by the key of the log's hand.
    twins: dict[int, LoggedHand] = field(default_factory=dict)
    # The stored shoes that are parts of the log's. New hands go into the last.
    shoes: list[StoredShoe] = field(default_factory=list)

    @property
    def imports(self) -> dict[int, int]:
        """The import that stored each hand of those shoes, by the hand's id."""
        return {hand_id: import_id for shoe in self.shoes for hand_id, import_id in shoe.imports.items()}


class Matcher:
    """Matches one table's logged shoes, which must come in order of time."""

    def __init__(self, shape: LogShape, day_starts: Callable[[int], int], *, newest_first: bool) -> None:
        self._shape = shape
        self._newest_first = newest_first
        self._day_starts = day_starts
        self._stored: _StoredShoes | None = None
        # A stored shoe that one of the log's shoes accounts for in full cannot stand for another.
        self._claims: dict[int, int] = {}

    def look_afresh(self, table_id: int) -> None:
        self._stored = _StoredShoes(table_id)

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
        if self._shape.has_bets and self._other_bets(hand, twin) != ([], 0):
            return Sentence("This hand is already stored with other bets; a pit boss can correct it there.")
        # A hand that was stored with no time sits at the very start of its day.
        both_timed = self._shape.timed and twin.at != self._day_starts(twin.day)
        if abs(hand.at - twin.at) > LONGEST_HAND_SECONDS if both_timed else hand.day != twin.day:
            return Sentence("This hand is already stored with another time.")
        return None

    def cut_off_bets(self, hand: LoggedHand, match: Match) -> list[LoggedBet]:
        """Return the bets that a hand's twin lacks, if the earlier copy of the log ended part-way through that hand."""
        twin = match.twins[hand.key]
        extra, lacking = self._other_bets(hand, twin)
        rest = hand._replace(bets=tuple(bet for bet in hand.bets if bet not in extra))
        if not extra or lacking or not twin.bets or self.contradiction(rest, twin):
            return []
        if (stored := standing_entries().filter(pk=twin.key).first()) is None:
            return []
        parts = ImportPart.objects.filter(of_import=match.imports.get(twin.key, 0))
        hands = Entry.objects.filter(made_in(parts), book=stored.book_id, kind=EntryKind.HAND)
        at_the_cut = hands.first() if self._newest_first else hands.last()
        return extra if at_the_cut and at_the_cut.original_id == stored.original_id else []

    def _other_bets(self, hand: LoggedHand, twin: LoggedHand) -> tuple[list[LoggedBet], int]:
        """Return the bets that only the log's hand has, and how many only its twin has."""
        has_seats, has_patrons = all(bet.seat for bet in hand.bets), self._shape.has_patrons

        def facts(bet: LoggedBet) -> tuple[str, str, str, int]:
            return bet.seat * has_seats, lookup_key(bet.patron) * has_patrons, bet.wager, bet.stake_minor

        left, extra = Counter(map(facts, twin.bets)), []
        for bet in hand.bets:
            left[facts(bet)] -= 1
            extra += [bet] if left[facts(bet)] < 0 else []
        return extra, (+left).total()

    def _candidates(self, shoe_id: int, shoe: LoggedShoe) -> Iterator[StoredShoe]:
        if self._stored is None:
            return
        key = label_key(shoe.label)
        for record in self._stored.played_around({hand.day for hand in shoe.hands}):
            could_be = not self._shape.labelled or record.label.startswith(UNNAMED) or label_key(record.label) == key
            is_free = self._claims.get(record.pk, shoe_id) == shoe_id
            if could_be and is_free and (stored := self._stored.open(record)).hands:
                yield stored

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
    elif len(hands) >= WINNERS_BEYOND_CHANCE:
        opening = "".join(hand.deal.winner[0] for hand in hands[:WINNERS_BEYOND_CHANCE])
        place = "".join(other.deal.winner[0] for other in within).find(opening)
        if place >= 0:
            yield within[place].number - first.number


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
