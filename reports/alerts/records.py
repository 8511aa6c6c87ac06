"""A table's day as plain records, whether it comes from the database or from a trial.

A subject is named by its id: `table 3`, `dealer 7`, `patron 12`, `shoe 1042`, or `visit 88` for an unknown patron.
"""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from tables.baccarat import Card
from tables.rules import TableRules

# The bettor, the wager, the stake and what the house won, commission included.
BetRecord = tuple[str, str, int, int]


class HandRecord(NamedTuple):
    id: int
    number: int
    dealer: str | None
    # Its cards are the shoe's `cards[start:end]`: none, if only the winner was recorded.
    start: int
    end: int
    bets: Sequence[BetRecord]


class ShoeRecord(NamedTuple):
    """`cards` are all that were seen, discards too, from the start of the shoe. `hands` are those of the day."""

    id: int
    number: int
    table_rules: TableRules
    cards: Sequence[Card]
    hands: Sequence[HandRecord]
    # False for a log that does not say where its shoes end.
    counts_cards: bool = True


class BoxRecord(NamedTuple):
    """A box whose tray and cash have both been counted."""

    over_short_minor: int
    hands_by_dealer: Mapping[str, int]


class IouRecord(NamedTuple):
    """Commission asked for at the end of a shoe, or on leaving."""

    dealer: str | None
    bettor: str
    unpaid_minor: int


class TableDay(NamedTuple):
    table: str
    shoes: Sequence[ShoeRecord] = ()
    # The few that came before, oldest first, for their cards alone.
    earlier_shoes: Sequence[ShoeRecord] = ()
    boxes: Sequence[BoxRecord] = ()
    ious: Sequence[IouRecord] = ()
    # Those who had also left the last IOU short when they were first asked today.
    already_short: Set[str] = frozenset()


def about(subject: str) -> str:
    return subject.partition(" ")[0]


def id_of(subject: str) -> int:
    return int(subject.partition(" ")[2])
