"""A real pack of cards, shuffled."""

from random import Random

from tables import baccarat
from tables.baccarat import Card, Outcome
from tables.baccarat.outcomes import outcome_of

_DECK = [Card(rank, suit) for rank in baccarat.RANKS for suit in baccarat.SUITS]
_NEW_DECK = [Card(rank, suit) for suit in baccarat.SUITS for rank in baccarat.RANKS]
_VALUES = {card: card.value for card in _DECK}
# What is burnt, and what lies behind the cut card, is never seen.
_CLEAR_OF_THE_ENDS = 20


class ShuffledShoe:
    def __init__(self, random: Random, decks: int, cut_card: int) -> None:
        self._cards = sorted(_DECK * decks, key=lambda _: random.random())
        self.decks, self._cut_card = decks, cut_card
        # Every card that has been shown, and the latest hand.
        self.seen: list[Card] = []
        self.last_hand: Outcome | None = None

    @property
    def cards_to_cut(self) -> int:
        """Negative once the cut card has shown."""
        return len(self._cards) - self._cut_card

    @property
    def next_card(self) -> Card:
        return self._cards[-1]

    def leave_unshuffled(self, random: Random, how_many: int) -> int:
        """Put some cards back in the order of a new deck. Returns how many cards will be dealt before them."""
        first = random.randrange(len(_NEW_DECK))
        run = [_NEW_DECK[(first + n) % len(_NEW_DECK)] for n in range(how_many)]
        for card in run:
            del self._cards[random.choice([place for place, other in enumerate(self._cards) if other == card])]
        place = random.randint(_CLEAR_OF_THE_ENDS, len(self._cards) - _CLEAR_OF_THE_ENDS)
        self._cards[place:place] = reversed(run)
        return len(self._cards) - place - how_many

    def draw(self, how_many: int) -> list[Card]:
        drawn = [self._cards.pop() for _ in range(how_many)]
        self.seen += drawn
        return drawn

    def turn_and_burn(self) -> Card:
        (turned,) = self.draw(1)
        del self._cards[-baccarat.burn_count(turned) :]
        return turned

    def deal(self) -> Outcome:
        first, second, third, fourth = self.draw(4)
        player: tuple[Card, ...] = (first, third)
        banker: tuple[Card, ...] = (second, fourth)
        totals = (_VALUES[first] + _VALUES[third]) % 10, (_VALUES[second] + _VALUES[fourth]) % 10
        if baccarat.player_draws(*totals):
            player += (*self.draw(1),)
        if baccarat.banker_draws(*totals, _VALUES[player[2]] if len(player) > 2 else None):
            banker += (*self.draw(1),)
        self.last_hand = outcome_of(player, banker)
        return self.last_hand
