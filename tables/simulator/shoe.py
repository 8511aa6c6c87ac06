"""A real pack of cards, shuffled."""

from random import Random

from tables import baccarat
from tables.baccarat import Card, Outcome

_DECK = [Card(rank, suit) for rank in baccarat.RANKS for suit in baccarat.SUITS]


class ShuffledShoe:
    def __init__(self, random: Random, decks: int, cut_card: int) -> None:
        self._cards = _DECK * decks
        random.shuffle(self._cards)
        self._cut_card = cut_card

    @property
    def cards_to_cut(self) -> int:
        """Negative once the cut card has shown."""
        return len(self._cards) - self._cut_card

    def draw(self, how_many: int) -> list[Card]:
        return [self._cards.pop() for _ in range(how_many)]

    def turn_and_burn(self) -> Card:
        (turned,) = self.draw(1)
        self.draw(baccarat.burn_count(turned))
        return turned

    def deal(self) -> Outcome:
        cards = self.draw(4)
        while (outcome := baccarat.progress(cards).outcome) is None:
            cards += self.draw(1)
        return outcome
