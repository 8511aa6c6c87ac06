"""What a shoe still holds."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tables.baccarat.cards import RANKS, SUITS, UNNAMED_TEN, Card
from tables.baccarat.errors import BaccaratError

_PLURALS = "aces,twos,threes,fours,fives,sixes,sevens,eights,nines,tens,jacks,queens,kings,ten-value cards"
_RANK_NAMES = dict(zip(RANKS + UNNAMED_TEN, _PLURALS.split(","), strict=True))
_SUIT_NAMES = {"s": " of spades", "h": " of hearts", "d": " of diamonds", "c": " of clubs", "": ""}


@dataclass(frozen=True)
class Composition:
    """The cards that a hand is dealt from.

    `by_rank` counts them in the order of `RANKS`. `unnamed_tens_gone` more ten-value cards have left
    without showing their rank. In an `infinite` shoe the counts are proportions: dealing removes nothing.

    `by_suit` gives, for each rank, the copies of each of `SUITS` that have not been seen with their suit. Without it,
    no suit has been seen, and the shoe began with the fewest decks that `by_rank` allows.
    """

    by_rank: tuple[int, ...]
    unnamed_tens_gone: int = 0
    infinite: bool = False
    by_suit: tuple[tuple[int, ...], ...] | None = None

    def __post_init__(self) -> None:
        if len(self.by_rank) != len(RANKS) or min(self.by_rank) < 0:
            raise BaccaratError("invalid_shoe", "A shoe needs a count, zero or more, for each of 13 ranks.")
        if not 0 <= self.unnamed_tens_gone <= sum(self.by_rank[9:]):
            raise BaccaratError("invalid_shoe", "More ten-value cards have gone than the shoe held.")
        if self.by_suit and (
            [len(suits) for suits in self.by_suit] != [len(SUITS)] * len(RANKS)
            or any(min(suits) < 0 or sum(suits) < left for suits, left in zip(self.by_suit, self.by_rank, strict=True))
        ):
            raise BaccaratError("invalid_shoe", "Each rank needs four counts by suit, which cover its own count.")

    @classmethod
    def of_decks(cls, decks: int) -> "Composition":
        if decks < 1:
            raise BaccaratError("invalid_shoe", "A shoe holds at least one deck, not {decks}.", decks=decks)
        return cls((4 * decks,) * len(RANKS))

    @classmethod
    def infinite_deck(cls) -> "Composition":
        return cls((1,) * len(RANKS), infinite=True)

    @property
    def by_value(self) -> tuple[int, ...]:
        """The number of cards of each value, from 0 to 9."""
        return (sum(self.by_rank[9:]) - self.unnamed_tens_gone, *self.by_rank[:9])

    def suits_of(self, rank: int) -> tuple[int, ...]:
        """Return `by_suit` for the rank at this index of `RANKS`."""
        return self.by_suit[rank] if self.by_suit else (math.ceil(max(self.by_rank) / len(SUITS)),) * len(SUITS)


# A card counts against several groups: itself, its rank in any suit, and for a ten-value card all such cards.
_GROUPS = [Card(rank, suit) for rank in RANKS + UNNAMED_TEN for suit in (*SUITS, "")]
_PER_DECK = [(4 if rank == UNNAMED_TEN else 1) * (1 if suit else 4) for rank, suit in _GROUPS]
_GROUPS_OF = {
    card: [
        _GROUPS.index(Card(rank, suit))
        for rank in dict.fromkeys((card.rank, UNNAMED_TEN if card.value == 0 else card.rank))
        for suit in dict.fromkeys((card.suit, ""))
    ]
    for card in _GROUPS
}


class CardTally:
    """The cards that have left one shoe. It refuses any that the shoe cannot still hold."""

    def __init__(self, decks: int, seen: Iterable[Card] = (), *, unseen: int = 0) -> None:
        self.decks = decks
        self.cards_left = 52 * decks - unseen
        self._left = [decks * per_deck for per_deck in _PER_DECK]
        for card, copies in Counter(seen).items():
            self.cards_left -= copies
            for group in _GROUPS_OF[card]:
                self._left[group] -= copies

    def _left_after(self, cards: Sequence[Card], unseen: int) -> list[int]:
        left = self._left.copy()
        for card in cards:
            for group in _GROUPS_OF[card]:
                left[group] -= 1
                if left[group] < 0:
                    rank, suit = _GROUPS[group]
                    raise BaccaratError(
                        "card_not_in_shoe",
                        "The shoe cannot still hold {card}: of {rank_names}{suit_names}, this {decks}-deck shoe has "
                        "{per_deck}, and this would be one more.",
                        card=card,
                        rank_names=_RANK_NAMES[rank],
                        suit_names=_SUIT_NAMES[suit],
                        decks=self.decks,
                        per_deck=_PER_DECK[group] * self.decks,
                    )
        if len(cards) + unseen > self.cards_left:
            raise BaccaratError(
                "shoe_exhausted",
                "That takes {count} cards, and the shoe has {cards_left}.",
                count=len(cards) + unseen,
                cards_left=self.cards_left,
            )
        return left

    def check(self, cards: Sequence[Card], *, unseen: int = 0) -> None:
        """Refuse cards that the shoe cannot still hold, without removing them."""
        self._left_after(cards, unseen)

    def take(self, cards: Sequence[Card], *, unseen: int = 0) -> None:
        """Remove `cards`, and `unseen` more face down: all of them or, on a refusal, none."""
        self._left = self._left_after(cards, unseen)
        self.cards_left -= len(cards) + unseen

    def remaining(self) -> Composition:
        """Return the cards not yet seen. Those burnt face down count among them, since they change no odds."""
        *by_rank, tens = (self._left[_GROUPS.index(Card(rank))] for rank in RANKS + UNNAMED_TEN)
        by_suit = tuple(tuple(self._left[_GROUPS_OF[Card(rank, suit)][0]] for suit in SUITS) for rank in RANKS)
        return Composition(tuple(by_rank), unnamed_tens_gone=sum(by_rank[9:]) - tens, by_suit=by_suit)


def burn_count(turned: Card) -> int:
    """Return how many more cards are burnt after the one that is turned at the start of a shoe."""
    return turned.value or 10
