"""What a shoe still holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from tables.baccarat.cards import RANKS, UNNAMED_TEN, Card
from tables.baccarat.errors import BaccaratError

_PLURALS = "aces,twos,threes,fours,fives,sixes,sevens,eights,nines,tens,jacks,queens,kings,ten-value cards"
_RANK_NAMES = dict(zip(RANKS + UNNAMED_TEN, _PLURALS.split(","), strict=True))
_SUIT_NAMES = {"s": " of spades", "h": " of hearts", "d": " of diamonds", "c": " of clubs", "": ""}


@dataclass(frozen=True)
class Composition:
    """The cards that a hand is dealt from.

    `by_rank` counts them in the order of `RANKS`. `unnamed_tens_gone` more ten-value cards have left
    without showing their rank. In an `infinite` shoe the counts are proportions: dealing removes nothing.
    """

    by_rank: tuple[int, ...]
    unnamed_tens_gone: int = 0
    infinite: bool = False

    def __post_init__(self) -> None:
        if len(self.by_rank) != len(RANKS) or min(self.by_rank) < 0:
            raise BaccaratError("invalid_shoe", "A shoe needs a count, zero or more, for each of 13 ranks.")
        if not 0 <= self.unnamed_tens_gone <= sum(self.by_rank[9:]):
            raise BaccaratError("invalid_shoe", "More ten-value cards have gone than the shoe held.")

    @classmethod
    def of_decks(cls, decks: int) -> "Composition":
        if decks < 1:
            raise BaccaratError("invalid_shoe", f"A shoe holds at least one deck, not {decks}.")
        return cls((4 * decks,) * len(RANKS))

    @classmethod
    def infinite_deck(cls) -> "Composition":
        return cls((1,) * len(RANKS), infinite=True)

    @property
    def by_value(self) -> tuple[int, ...]:
        """Counts of the cards worth 0 to 9."""
        return (sum(self.by_rank[9:]) - self.unnamed_tens_gone, *self.by_rank[:9])


@cache
def _groups(card: Card) -> tuple[tuple[Card, int], ...]:
    """Each group that a card counts against, and how many of that group one deck holds."""
    ranks = {card.rank: 1} | ({UNNAMED_TEN: 4} if card.value == 0 else {})
    suits = {card.suit: 1} | {"": 4}
    return tuple((Card(rank, suit), ranks[rank] * suits[suit]) for rank in ranks for suit in suits)


class CardTally:
    """The cards that have left one shoe. It refuses any that the shoe cannot still hold."""

    def __init__(self, decks: int, seen: Iterable[Card] = (), *, unseen: int = 0) -> None:
        self.decks = decks
        self.cards_left = 52 * decks - unseen
        self._gone: Counter[Card] = Counter()
        for card, copies in Counter(seen).items():
            self.cards_left -= copies
            for group, _ in _groups(card):
                self._gone[group] += copies

    def check(self, cards: Sequence[Card], *, unseen: int = 0) -> None:
        wanted: dict[Card, int] = {}
        for card in cards:
            for group, per_deck in _groups(card):
                wanted[group] = wanted.get(group, 0) + 1
                if self._gone[group] + wanted[group] > per_deck * self.decks:
                    name = _RANK_NAMES[group.rank] + _SUIT_NAMES[group.suit]
                    raise BaccaratError(
                        "card_not_in_shoe",
                        f"The shoe cannot still hold {card}: of {name}, a {self.decks}-deck shoe has "
                        f"{per_deck * self.decks}, and this would be one more.",
                    )
        if len(cards) + unseen > self.cards_left:
            raise BaccaratError(
                "shoe_exhausted",
                f"That takes {len(cards) + unseen} cards, and the shoe has {self.cards_left}.",
            )

    def take(self, cards: Sequence[Card], *, unseen: int = 0) -> None:
        """Remove `cards`, and `unseen` more face down: all of them or, on a refusal, none."""
        self.check(cards, unseen=unseen)
        self.cards_left -= len(cards) + unseen
        for card in cards:
            for group, _ in _groups(card):
                self._gone[group] += 1

    def remaining(self) -> Composition:
        """The cards not yet seen. Those burnt face down count among them, since they change no odds."""
        named_tens = sum(self._gone[Card(rank)] for rank in RANKS[9:])
        return Composition(
            tuple(4 * self.decks - self._gone[Card(rank)] for rank in RANKS),
            unnamed_tens_gone=self._gone[Card(UNNAMED_TEN)] - named_tens,
        )


def burn_count(turned: Card) -> int:
    """How many cards follow the one turned at the start of a shoe."""
    return turned.value or 10
