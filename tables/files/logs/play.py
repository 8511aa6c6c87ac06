"""A log's options and limits, and its rows, hands and shoes.

Times are Unix seconds and days are ordinals, which SQLite can sort.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from casino.core.text import lookup_key
from tables.baccarat import Card, Outcome, Winner, format_cards, parse_cards, replay
from tables.baccarat.cards import UNNAMED_TEN
from tables.files.sheets.options import ReadOptions

MOST_TABLES = 1000
MOST_HANDS_PER_SHOE = 1000
MOST_ROWS_PER_HAND = 1000
MOST_STRAY_BETS = 50_000
# The rows of one hand may carry the times at which its bets were placed.
LONGEST_HAND_SECONDS = 30 * 60
# One line can give many rows, as a shoe written as `BPPB…` does. A row's key is its line and its place on that line.
KEYS_PER_LINE = 1024
# Unrelated logs share this many winners in a row less than once in 10¹¹ tries. A hand's cards are worth ten winners.
WINNERS_BEYOND_CHANCE, WINNERS_PER_HAND_WITH_CARDS = 30, 10
# The label of a shoe that its log does not name starts with this.
UNNAMED = "unnamed "
_REPEAT = re.compile(r" · [0-9]+$")


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """The options of `import_hands`, which supply what a log leaves out."""

    table: str | None = None
    day: date | None = None
    card_order: Literal["deal", "sides"] = "deal"
    decks: int | None = None
    tie_pays: int | None = None
    skip_bad: bool = False


def line_of(key: int) -> int:
    return key // KEYS_PER_LINE


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Return the form in which shoe labels are compared, so that `07`, `7` and `7 · 2` are the same."""
    key = lookup_key(unicodedata.normalize("NFKC", _REPEAT.sub("", label)))
    return (key.lstrip("0") or "0") if key.isdecimal() else key


class Deal(NamedTuple):
    """A hand's cards and winner, as text in the form that a `Hand` stores."""

    player_cards: str
    banker_cards: str
    winner: str

    @classmethod
    def of(cls, outcome: Outcome) -> "Deal":
        return cls(format_cards(outcome.player_cards), format_cards(outcome.banker_cards), outcome.winner.value)

    @property
    def has_cards(self) -> bool:
        return bool(self.player_cards)

    @property
    def outcome(self) -> Outcome:
        return _replayed(self)

    def agrees_with(self, other: "Deal") -> bool:
        """Return whether both could record one hand. Either may leave out cards, suits or the ranks of tens."""
        if self == other:
            return True
        if self.winner != other.winner or not (self.has_cards and other.has_cards):
            return self.winner == other.winner
        ours, theirs = self.outcome.cards, other.outcome.cards
        return len(ours) == len(theirs) and all(map(_could_be_one_card, ours, theirs))

    def __str__(self) -> str:
        if self.has_cards:
            return f"Player {self.player_cards}, Banker {self.banker_cards}"
        return self.outcome.call


@lru_cache(maxsize=4096)
def _replayed(deal: Deal) -> Outcome:
    if not deal.has_cards:
        return Outcome.without_cards(Winner(deal.winner))
    return replay(parse_cards(deal.player_cards), parse_cards(deal.banker_cards))


def _could_be_one_card(one: Card, other: Card) -> bool:
    ranks_fit = one.rank == other.rank or (one.value == other.value and UNNAMED_TEN in (one.rank, other.rank))
    return ranks_fit and (one.suit == other.suit or not one.suit or not other.suit)


class Row(NamedTuple):
    """A row that has been read. Text that the log leaves out is empty."""

    key: int
    place: int  # Among its table's rows.
    table: int
    label: str
    label_key: str
    number: int
    at: int
    day: int
    dealer: str
    player_cards: str
    banker_cards: str
    winner: str
    seat: str
    patron: str
    wager: str
    stake_minor: int
    ticket: str
    unread: int  # A hash of the cells that are not read, which may be all that tells two bets apart.
    spoilt: int  # 1 if its hand cannot be imported. SQLite binds a bool far more slowly.

    @property
    def deal(self) -> Deal:
        return Deal(self.player_cards, self.banker_cards, self.winner)


class LoggedBet(NamedTuple):
    key: int
    seat: str
    patron: str
    wager: str
    stake_minor: int


class Bettor(NamedTuple):
    seat: str
    patron: str
    # Bets with neither seat nor patron are each taken to be someone else's.
    stranger: int


@lru_cache(maxsize=4096)
def _bettor(seat: str, patron: str, stranger: int) -> Bettor:
    return Bettor(seat, lookup_key(patron), stranger)


def bettors(bets: Sequence[LoggedBet]) -> list[Bettor]:
    return [_bettor(bet.seat, bet.patron, 0 if bet.seat or bet.patron else place) for place, bet in enumerate(bets, 1)]


class LoggedHand(NamedTuple):
    key: int
    number: int
    at: int
    day: int
    dealer: str
    deal: Deal
    bets: tuple[LoggedBet, ...]
    # Those of all its rows.
    keys: tuple[int, ...] = ()


class LoggedShoe(NamedTuple):
    """A shoe, with its hands in order of number. One that the log does not name is labelled by its place in the day."""

    table: int
    label: str
    counts_cards: bool
    hands: list[LoggedHand]


class LogShape(NamedTuple):
    """Which facts a log gives: times, shoe labels, hand numbers, bets and patrons."""

    timed: bool
    labelled: bool
    numbered: bool
    has_bets: bool
    has_patrons: bool
    # Each line is a whole shoe, as a run of winners.
    shoe_per_line: bool = False


@dataclass
class LoggedTable:
    """A table that a log names, and the order in which its rows come."""

    id: int
    code: str
    rows: int = 0
    steps_forward: int = 0
    steps_back: int = 0
    to_the_second: bool = False
    latest: Row | None = None

    def follow(self, row: Row) -> None:
        before, self.latest = self.latest, row
        self.to_the_second = self.to_the_second or row.at % 60 != 0
        if before is None:
            return
        step = row.at - before.at
        if not step and row.label_key == before.label_key:
            step = row.number - before.number
            # With no label, a long step back is a new shoe, and says nothing of the file's order.
            if step < -1 and not row.label:
                return
        self.steps_forward += step > 0
        self.steps_back += step < 0

    @property
    def newest_first(self) -> bool:
        return self.steps_back > self.steps_forward

    @property
    def shuffled(self) -> bool:
        fewer, more = sorted((self.steps_forward, self.steps_back))
        return fewer > 1 and 3 * fewer > more


@dataclass
class Tally:
    """Counts of the hands that are to be stored, or have been."""

    winners: Counter[str] = field(default_factory=Counter)
    bets: int = 0
    shoes: int = 0
    without_cards: int = 0
    already_stored: int = 0
    # Stored hands that gain the bets which an earlier copy of the log was cut off before.
    completed: int = 0
    stakes_minor: int = 0
    new_tables: list[str] = field(default_factory=list)
    day_numbers: set[int] = field(default_factory=set)
    # The import's id, once it has stored something.
    import_id: int | None = None

    @property
    def hands(self) -> int:
        return self.winners.total()

    @property
    def days(self) -> list[date]:
        """The gaming days that gain hands or bets, in order."""
        return sorted(map(date.fromordinal, self.day_numbers))

    def add_shoe(self, hands: list[LoggedHand]) -> None:
        self.shoes += bool(hands)
        for hand in hands:
            self.winners[hand.deal.winner] += 1
            self.without_cards += not hand.deal.has_cards
            self._add_bets(hand)

    def complete(self, hand: LoggedHand) -> None:
        """Count a stored hand, given with only the bets that it gains."""
        self.completed += 1
        self._add_bets(hand)

    def _add_bets(self, hand: LoggedHand) -> None:
        self.bets += len(hand.bets)
        self.stakes_minor += sum(bet.stake_minor for bet in hand.bets)
        self.day_numbers.add(hand.day)
