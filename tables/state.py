"""A shoe and a patron's stay, as a desk holds them while it works."""

from dataclasses import dataclass, field

from django.db.models import OuterRef, QuerySet, Subquery, Value

from casino.core.db.queries import Query
from tables.baccarat import CardTally, parse_cards
from tables.models import Discard, Hand, HandVoid, Position, Shoe
from tables.rules import TableRules

_SEATED_FIELDS = ("pk", "seat", "behind", "patron_id", "patron__card", "occupancy__chips_minor", "origin_id")
_AT_TABLE = Query(
    lambda table: Position.objects.filter(occupancy__table=table).order_by("pk").values_list(*_SEATED_FIELDS), int
)
# A voided hand gives its cards back, since it is most often one that was keyed wrongly. A discard has no number.
_LEFT_THE_SHOE = Query(
    lambda shoe: (
        Hand.objects.filter(shoe=shoe)
        .annotate(voided=Subquery(HandVoid.objects.filter(hand=OuterRef("pk")).values("pk")))
        .values_list("number", "player_cards", "banker_cards", Value(0), "voided")
        .union(
            Discard.objects.standing().filter(shoe=shoe).values_list(Value(0), "cards", Value(""), "unseen", "pk"),
            all=True,
        )
    ),
    int,
)


@dataclass(slots=True, eq=False)
class SeatedPatron:
    """A position, with what a hand needs to know of it."""

    position_id: int
    seat: str
    behind: bool = False
    patron_id: int | None = None
    card: str | None = None
    chips_minor: int | None = None
    origin_id: int | None = None

    @property
    def holder(self) -> int:
        """The id under which this patron's accounts are held, through any changes of seat."""
        return self.origin_id or self.position_id

    @staticmethod
    def load(positions: QuerySet[Position]) -> list["SeatedPatron"]:
        return [SeatedPatron(*row) for row in positions.order_by("pk").values_list(*_SEATED_FIELDS)]

    @staticmethod
    def all_at(table_id: int) -> list["SeatedPatron"]:
        """In order of arrival."""
        return [SeatedPatron(*row) for row in _AT_TABLE(table_id)]

    def gain_chips(self, amount_minor: int) -> None:
        """Winning or losing tells nothing of a stack that was never known."""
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
        rows = _LEFT_THE_SHOE(shoe.pk)
        state.numbers = {row[0] for row in rows if row[0]}
        state.free_numbers = state.numbers - {row[0] for row in rows if not row[4]}
        if state.cards:
            seen = " ".join(f"{cards} {more}" for number, cards, more, _, void in rows if not (number and void))
            state.cards = CardTally(state.table_rules.decks, parse_cards(seen), unseen=sum(row[3] for row in rows))
        return state

    @property
    def next_number(self) -> int:
        return max(self.numbers, default=0) + 1

    @property
    def hands_left(self) -> int | None:
        """Unknown until the cut card shows."""
        last = self.record.last_hand
        return None if last is None else max(0, last + 1 - self.next_number)
