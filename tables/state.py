"""A seated patron and a shoe, as a table's transaction holds them in memory."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from casino.core.db.queries import run_prepared
from tables.baccarat import CardTally, parse_cards
from tables.models import Patron, Position, Shoe
from tables.rules import TableRules

_SEATED_FIELDS = (
    "pk",
    "seat",
    "behind",
    "patron_id",
    "patron__card",
    "occupancy__chips_minor",
    "origin_id",
    "patron__merged_into",
)
_SEATED_AT_TABLE = """
    SELECT p.entry_id, p.seat, p.behind, p.patron_id, patron.card, o.chips_minor, p.origin_id, patron.merged_into_id,
        (SELECT COUNT(*) FROM tables_patron other WHERE other.merged_into_id = patron.id)
    FROM tables_occupancy o
    JOIN tables_position p ON p.entry_id = o.position_id
    LEFT JOIN tables_patron patron ON patron.id = p.patron_id
    WHERE o.table_id = %s
    ORDER BY p.entry_id
"""
# Each row is a hand's number (0 for a discard), two lots of cards, the cards that went unseen, and whether it is void.
# The subquery hides the shoe's id from PostgreSQL, which would take a new shoe for empty and plan every read anew.
_CARDS_OUT_OF_SHOE = """
    SELECT number, player_cards, banker_cards, 0,
        (SELECT v.entry_id FROM tables_handvoid v WHERE v.hand_id = h.entry_id) IS NOT NULL
    FROM tables_hand h WHERE shoe_id = (SELECT %s)
    UNION ALL
    SELECT 0, cards, '', unseen, FALSE
    FROM tables_discard d WHERE shoe_id = %s AND NOT EXISTS (SELECT 1 FROM ledger_entry WHERE reverses_id = d.entry_id)
"""


@dataclass(slots=True, eq=False)
class SeatedPatron:
    """A patron in or behind one seat, which the books call a position."""

    position_id: int
    seat: str
    behind: bool = False
    patron_id: int | None = None
    card: str | None = None
    chips_minor: int | None = None
    origin_id: int | None = None
    merged_into_id: int | None = None
    # How many cards are merged into this one, if that was read. It saves a hand from looking them up.
    further_cards: int | None = None

    @property
    def person_id(self) -> int | None:
        """The id of this patron's main card."""
        return self.merged_into_id or self.patron_id

    @property
    def has_one_card(self) -> bool:
        """Whether this is known to be the patron's only card."""
        return self.further_cards == 0 and self.merged_into_id is None

    def show_card(self, patron: Patron | None) -> None:
        self.further_cards = None
        self.patron_id, self.card, self.merged_into_id = (
            (patron.pk, patron.card, patron.merged_into_id) if patron else (None, None, None)
        )

    @property
    def holder(self) -> int:
        """The id under which this patron's accounts are held, through any changes of seat."""
        return self.origin_id or self.position_id

    @staticmethod
    def load(positions: QuerySet[Position]) -> list["SeatedPatron"]:
        return [SeatedPatron(*row) for row in positions.order_by("pk").values_list(*_SEATED_FIELDS)]

    @staticmethod
    def all_at(table_id: int) -> list["SeatedPatron"]:
        """Return everyone who is at a table now, in order of arrival."""
        rows = run_prepared(_SEATED_AT_TABLE, [table_id])
        return [SeatedPatron(position, seat, bool(behind), *rest) for position, seat, behind, *rest in rows]

    def gain_chips(self, amount_minor: int) -> None:
        """Add to the estimate of a patron's chips, unless their stack was never known."""
        if self.chips_minor is not None:
            self.chips_minor = max(0, self.chips_minor + amount_minor)

    def buy_chips(self, amount_minor: int) -> None:
        self.chips_minor = (self.chips_minor or 0) + amount_minor


@dataclass(eq=False)
class ShoeState:
    """A shoe, the hand numbers that it has used, and the cards that have left it."""

    record: Shoe
    table_rules: TableRules
    cards: CardTally | None
    numbers: set[int] = field(default_factory=set)
    # Those of hands that were voided and not replaced, which can be entered again.
    free_numbers: set[int] = field(default_factory=set)

    @classmethod
    def fresh(cls, shoe: Shoe) -> "ShoeState":
        table_rules = shoe.rules.table_rules
        return cls(shoe, table_rules, CardTally(table_rules.decks) if shoe.counts_cards else None)

    @classmethod
    def load(cls, shoe: Shoe) -> "ShoeState":
        state = cls.fresh(shoe)
        rows = run_prepared(_CARDS_OUT_OF_SHOE, [shoe.pk, shoe.pk])
        state.numbers = {row[0] for row in rows if row[0]}
        state.free_numbers = state.numbers - {row[0] for row in rows if not row[4]}
        if state.cards:
            # A voided hand gives its cards back, since it is most often one that was keyed wrongly.
            seen = " ".join(f"{cards} {more}" for _, cards, more, _, is_void in rows if not is_void)
            state.cards = CardTally(state.table_rules.decks, parse_cards(seen), unseen=sum(row[3] for row in rows))
        return state

    @property
    def next_number(self) -> int:
        return max(self.numbers, default=0) + 1

    @property
    def hands_left(self) -> int | None:
        """How many hands the shoe has left, which is None until the cut card shows."""
        last = self.record.last_hand
        return None if last is None else max(0, last + 1 - self.next_number)
