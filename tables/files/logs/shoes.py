"""Sorting a table's rows into hands and shoes."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from operator import attrgetter

from casino.core.sentences import Sentence
from tables.files.logs.hands import WRITTEN_TWICE, build_hand
from tables.files.logs.identity import continues_shoe, unnamed_label
from tables.files.logs.matching import is_beyond_chance
from tables.files.logs.options import MOST_HANDS_PER_SHOE, MOST_ROWS_PER_HAND
from tables.files.logs.play import LoggedShoe, LoggedTable, LogShape, Row, line_of
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import Notes
from tables.files.sheets.times import Times

_FEWEST_CARDS_IN_A_HAND = 4
# How far back to look for a shoe that a log without times or labels writes out again.
_SHOES_REMEMBERED = 50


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
                build_hand(rows, number, self._table, self._spool, self._notes)
                for number, rows in sorted(draft.hands.items())
            )
            hands = [hand for hand in built if hand]
            if hands:
                label = draft.first.label or unnamed_label(unnamed[draft.first.day])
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
            self._notes.add(WRITTEN_TWICE, line_of(row.key))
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
