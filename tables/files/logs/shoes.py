"""Sorting a table's rows into hands and shoes. Some rows, hands or whole shoes may have been written twice."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from operator import attrgetter

from casino.core.db.queries import named
from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from tables.files.logs.play import (
    LONGEST_HAND_SECONDS,
    MOST_HANDS_PER_SHOE,
    MOST_ROWS_PER_HAND,
    UNNAMED,
    WINNERS_BEYOND_CHANCE,
    WINNERS_PER_HAND_WITH_CARDS,
    Deal,
    LoggedBet,
    LoggedHand,
    LoggedShoe,
    LoggedTable,
    LogShape,
    Row,
    line_of,
)
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import Notes
from tables.files.sheets.times import Times

_WRITTEN_TWICE = "Hands written out twice were taken once"
_HOUR = 3600
_LONGEST_PAUSE_SECONDS = 6 * _HOUR
# A shoe first seen this soon after the day began may have started the day before.
_CARRY_OVER_SECONDS = 2 * _HOUR
_FEWEST_CARDS_IN_A_HAND = 4
# How far back to look for a shoe that a log without times or labels writes out again.
_SHOES_REMEMBERED = 50

RowOrHand = Row | LoggedHand
_Bet = tuple[str, str, str, int, str]
_as_bet, _deal_of = attrgetter(*LoggedBet._fields), attrgetter(*Deal._fields)


@dataclass
class _DraftShoe:
    """A shoe's rows so far, by hand number."""

    first: Row
    last: Row
    hands: dict[int, list[Row]] = field(default_factory=dict)
    # Cut from a stretch of hands too long to be one shoe.
    endless: bool = False


class ShoeSorter:
    def __init__(self, table: LoggedTable, shape: LogShape, times: Times, spool: Spool, notes: Notes) -> None:
        self._table = table
        self._shape = shape
        self._times = times
        self._spool = spool
        self._notes = notes

    def spool_shoes(self, *, decks: int) -> Iterator[int]:
        """Spool the table's shoes, yielding the number of rows in each."""
        drafts = self._drafts(self._rows_in_order())
        if self._shape.numbered and not self._shape.labelled and not self._shape.timed:
            drafts = self._rejoined(drafts)
        unnamed: Counter[int] = Counter()
        for draft in drafts:
            unnamed[draft.first.day] += 1
            built = (
                _build_hand(rows, number, self._table, self._spool, self._notes)
                for number, rows in sorted(draft.hands.items())
            )
            hands = [hand for hand in built if hand]
            if hands:
                label = draft.first.label or f"{UNNAMED}{unnamed[draft.first.day]}"
                shoe = LoggedShoe(self._table.id, label, self._counts_cards(draft, decks), hands)
                self._spool.add_shoe(shoe, place=-draft.first.key if self._table.newest_first else draft.first.key)
            yield sum(map(len, draft.hands.values()))

    def _counts_cards(self, draft: _DraftShoe, decks: int) -> bool:
        if self._shape.labelled:
            return True
        if not self._shape.numbered:
            self._notes.add("The log has no shoe or hand column, so cards are not counted against a shoe")
            return False
        if draft.endless or len(draft.hands) > 52 * decks // _FEWEST_CARDS_IN_A_HAND:
            self._notes.add("Hand numbers run on for longer than any shoe, so those cards are not counted against one")
            return False
        return True

    def _rows_in_order(self) -> Iterator[Row]:
        shape = self._shape
        in_file = "key DESC" if self._table.newest_first else "key"
        if shape.labelled:
            by_number = "number, " if shape.timed else ""
            return self._spool.rows_of(self._table.id, order=f"label_key, at, {by_number}{in_file}")
        rows = self._spool.rows_of(self._table.id, order=f"at, {in_file}")
        return _ties_by_number(rows) if shape.timed and shape.numbered else rows

    def _drafts(self, rows: Iterable[Row]) -> Iterator[_DraftShoe]:
        draft: _DraftShoe | None = None
        for row in rows:
            if draft is None or not self._is_in_shoe(draft, row):
                if draft:
                    yield draft
                draft = _DraftShoe(row, row)
            elif not self._shape.labelled and self._is_full(draft, row):
                draft.endless = True
                yield draft
                draft = _DraftShoe(row, row, endless=True)
            self._add(draft, row)
        if draft:
            yield draft

    def _is_in_shoe(self, draft: _DraftShoe, row: Row) -> bool:
        if row.label_key != draft.first.label_key:
            return False
        if self._shape.shoe_per_line and not self._shape.labelled:
            return line_of(row.key) == line_of(draft.first.key)
        if row.at == draft.last.at and row.number == draft.last.number:
            return True
        if not self._shape.labelled:
            if not self._shape.numbered:
                return row.day == draft.first.day
            if row.number < draft.last.number:
                return False
            if row.day == draft.last.day:
                return True
        return continues_shoe(draft.first, draft.last, row, self._shape, self._times.day_starts)

    def _is_full(self, draft: _DraftShoe, row: Row) -> bool:
        return len(draft.hands) >= MOST_HANDS_PER_SHOE and not (self._shape.numbered and row.number in draft.hands)

    def _add(self, draft: _DraftShoe, row: Row) -> None:
        if self._is_full(draft, row):
            self._spool.refuse(row.key, Sentence("The shoe has more than {most:,} hands.", most=MOST_HANDS_PER_SHOE))
            return
        # A line with a column for each wager gives a row for each, and they are one hand.
        is_same_line = bool(draft.hands) and line_of(row.key) == line_of(draft.last.key)
        if not self._shape.numbered and not is_same_line and self._repeats_a_hand(draft, row):
            self._notes.add(_WRITTEN_TWICE, line_of(row.key))
            return
        rows = draft.hands.setdefault(row.number if self._shape.numbered else len(draft.hands) + (not is_same_line), [])
        if len(rows) < MOST_ROWS_PER_HAND:
            rows.append(row)
        else:
            rows[0] = rows[0]._replace(spoilt=1)
            self._spool.refuse(row.key, Sentence("The hand has more than {most:,} rows.", most=MOST_ROWS_PER_HAND))
        draft.last = row

    def _repeats_a_hand(self, draft: _DraftShoe, row: Row) -> bool:
        """Say whether a row repeats an earlier hand, in a log with no hand numbers.

        Only cards or times to the second can show a repeat, since Banker may win twice in a minute.
        """
        if not self._shape.timed or not (row.player_cards or self._table.to_the_second):
            return False
        alike = False
        for earlier in chain.from_iterable(reversed(draft.hands.values())):
            if earlier.at != row.at:
                break
            if earlier.player_cards == row.player_cards and earlier.deal == row.deal:
                # A hand is the same whatever else its row holds, but a bet may not be.
                unread = earlier.unread if row.wager else row.unread
                if earlier._replace(key=row.key, place=row.place, unread=unread) == row:
                    return True
                alike = True
        if alike:
            self._notes.add(
                "With no hand column, rows that share a time and result are separate hands", line_of(row.key)
            )
        return False

    def _rejoined(self, drafts: Iterable[_DraftShoe]) -> Iterator[_DraftShoe]:
        """Merge a copy of a shoe into its original. Hand numbers go back at a copy, just as at a new shoe."""
        recent: deque[_DraftShoe] = deque()
        for draft in drafts:
            original = next((earlier for earlier in reversed(recent) if _is_copy(draft, earlier)), None)
            if original:
                for number, rows in draft.hands.items():
                    original.hands.setdefault(number, []).extend(rows)
                continue
            recent.append(draft)
            if len(recent) > _SHOES_REMEMBERED:
                yield recent.popleft()
        yield from recent


def continues_shoe(
    first: RowOrHand, last: RowOrHand, hand: RowOrHand, shape: LogShape, day_starts: Callable[[int], int]
) -> bool:
    """Return whether `hand` belongs to the shoe with the same label that has run from `first` to `last`."""
    pause = hand.at - last.at
    if hand.day == first.day:
        # A day's export may open with the end of yesterday's shoe 20, and close with today's.
        starts_again = hand.number < first.number and pause > 0 if shape.numbered else pause > _LONGEST_PAUSE_SECONDS
        return not (shape.timed and starts_again and first.at - day_starts(first.day) <= _CARRY_OVER_SECONDS)
    if not shape.numbered:
        return shape.timed and pause <= _LONGEST_PAUSE_SECONDS
    step = hand.number - last.number
    if step > 0:
        return hand.day - last.day <= 1 and (step == 1 or pause <= _LONGEST_PAUSE_SECONDS)
    return pause <= LONGEST_HAND_SECONDS and (step == 0 or hand.number > first.number)


def is_beyond_chance(deals: Iterable[Deal]) -> bool:
    """Return whether two logs that share these hands in a row must describe the same play."""
    return sum(WINNERS_PER_HAND_WITH_CARDS if deal.has_cards else 1 for deal in deals) >= WINNERS_BEYOND_CHANCE


def _is_copy(draft: _DraftShoe, earlier: _DraftShoe) -> bool:
    deals = []
    for number, (row, *_) in draft.hands.items():
        if number in earlier.hands:
            original = earlier.hands[number][0]
            if (row.day, row.deal) != (original.day, original.deal):
                return False
            deals.append(row.deal)
    return any(deal.has_cards for deal in deals) or is_beyond_chance(deals)


def _ties_by_number(rows: Iterable[Row]) -> Iterator[Row]:
    """Order the hands of one minute by number, so that their order in the file cannot pass for a new shoe."""
    latest = 0
    for _, group in groupby(rows, attrgetter("at")):
        tied = list(islice(group, MOST_ROWS_PER_HAND))
        numbers = {row.number for row in tied}
        is_one_shoe = len({(row.number, row.deal) for row in tied}) == len(numbers)
        if is_one_shoe and len(tied) < MOST_ROWS_PER_HAND:
            tied.sort(key=lambda row: (row.number < latest, row.number))
        for row in chain(tied, group):
            latest = row.number
            yield row


def _build_hand(rows: list[Row], number: int, table: LoggedTable, spool: Spool, notes: Notes) -> LoggedHand | None:
    """Return the hand that these rows describe, or None if any of them is bad."""
    rows = sorted(rows)
    fullest = max(rows, key=lambda row: (len(row.player_cards), bool(row.winner)))
    earliest = min(rows, key=attrgetter("at"))
    copies = [rows] if table.shuffled else _copies(rows)
    causes = _disagreements(rows, fullest) or _changed_stakes(copies)
    spool.refuse_each(causes)
    if causes or any(row.spoilt for row in rows):
        return None
    kept = _without_repeats(copies, notes)
    if len(kept) < len(rows):
        if causes := _unclear_repeats(rows, kept):
            spool.refuse_each(causes)
            return None
        notes.add(_WRITTEN_TWICE, line_of(min({row.key for row in rows} - {row.key for row in kept})))
    return LoggedHand(
        key=rows[0].key,
        number=number,
        at=earliest.at,
        day=earliest.day,
        dealer=next((row.dealer for row in rows if row.dealer), ""),
        deal=fullest.deal,
        bets=tuple(named(LoggedBet, [_as_bet(row) for row in kept if row.wager])),
        keys=tuple(row.key for row in rows),
    )


def _disagreements(rows: list[Row], fullest: Row) -> dict[int, Sentence]:
    if not fullest.winner:
        cause = Sentence("The hand has no cards and no winner.")
        return {} if any(row.spoilt for row in rows) else {row.key: cause for row in rows}
    # Every row is compared with the first of those that give the most detail.
    model = next(row for row in rows if row.winner and bool(row.player_cards) == bool(fullest.player_cards))
    deal, causes = model.deal, {}
    for row in rows:
        if row.winner and _deal_of(row) != deal and not deal.agrees_with(row.deal):
            causes[row.key] = Sentence(
                "Hand {number} is {here} here, but {deal} on line {line}.",
                number=row.number,
                here=row.deal,
                deal=deal,
                line=line_of(model.key),
            )
        elif abs(row.at - model.at) > LONGEST_HAND_SECONDS:
            causes[row.key] = Sentence(
                "Hand {number} of this shoe is on line {line} too, at another time.",
                number=row.number,
                line=line_of(model.key),
            )
    return causes


def _copies(rows: list[Row]) -> list[list[Row]]:
    """Split a hand's rows into copies of it, wherever other hands of the table come between them."""
    stretches = [[rows[0]]]
    for row in rows[1:]:
        if row.place == stretches[-1][-1].place + 1:
            stretches[-1].append(row)
        else:
            stretches.append([row])
    return stretches


def _bet(row: Row) -> _Bet:
    return row.seat, lookup_key(row.patron), row.wager, row.stake_minor, row.ticket


def _bets(rows: Iterable[Row]) -> Counter[_Bet]:
    return Counter(map(_bet, rows))


def _changed_stakes(copies: list[list[Row]]) -> dict[int, Sentence]:
    """Find the rows in which a second copy of a hand gives someone's bet another amount."""
    causes: dict[int, Sentence] = {}
    earlier: dict[tuple[str, ...], dict[int, int]] = {}
    if len(copies) == 1:
        # Side by side, only its ticket shows that a row is a second copy.
        copies = [[row] for row in copies[0] if row.ticket]
    for copy in copies:
        named = [row for row in copy if (row.seat or row.patron or row.ticket) and not row.spoilt]
        for row in named:
            stakes = earlier.get((*_bet(row)[:3], row.ticket))
            if stakes and row.stake_minor not in stakes:
                causes[row.key] = Sentence(
                    "Line {line} has the same bet on this hand, with another amount.",
                    line=line_of(min(stakes.values())),
                )
        for row in named:
            earlier.setdefault((*_bet(row)[:3], row.ticket), {}).setdefault(row.stake_minor, row.key)
    return causes


def _unclear_repeats(rows: list[Row], kept: list[Row]) -> dict[int, Sentence]:
    """Find the bets that would be dropped as repeats, although an unread column differs."""
    firsts, kept_whole = {_bet(row): row for row in reversed(kept)}, {(_bet(row), row.unread) for row in kept}
    text = (
        "Line {line} has the same bet, and differs only in a column that is not read. If they are two bets, name that "
        "column with --column ticket=HEADER, and if they are one, with --ignore HEADER."
    )
    unclear = (row for row in rows if row.wager and not row.ticket and (_bet(row), row.unread) not in kept_whole)
    return {row.key: Sentence(text, line=line_of(firsts[_bet(row)].key)) for row in unclear}


def _without_repeats(copies: list[list[Row]], notes: Notes) -> list[Row]:
    # Equal bets that were placed at different times are not repeats.
    distinct = {(row.seat, row.wager, row.stake_minor, row.wager and row.at) for row in copies[0]}
    if len(copies) == 1 and len(distinct) == len(copies[0]):
        return copies[0]
    rows: list[Row] = []
    for copy in sorted(copies, key=len, reverse=True):
        if not _bets(copy) <= _bets(rows):
            rows += copy
    rows.sort()
    counts = _bets(rows)
    # Two strangers may well bet alike, so rows side by side are repeats only if they say whose they are.
    named = [
        count for (seat, patron, wager, _, ticket), count in counts.items() if seat or patron or ticket or not wager
    ]
    times_written = math.gcd(*counts.values()) if named else 1
    allowed = Counter({bet: count // times_written for bet, count in counts.items()})
    kept = []
    for row in rows:
        allowed[_bet(row)] -= 1
        if allowed[_bet(row)] >= 0:
            kept.append(row)
    if max(named, default=1) > times_written:
        notes.add(
            "A bet that is repeated, where the rest of its hand is not, was taken as two bets", line_of(rows[0].key)
        )
    return kept
