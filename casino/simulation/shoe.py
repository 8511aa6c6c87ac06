"""A shuffled shoe, dealt card by card under the drawing rules."""

from random import Random
from typing import NamedTuple

from numpy.random import Generator

from tables import baccarat
from tables.baccarat import Card, Ending, Outcome
from tables.baccarat.outcomes import outcome_of

_DECK = [Card(rank, suit) for rank in baccarat.RANKS for suit in baccarat.SUITS]
_NEW_DECK = [Card(rank, suit) for suit in baccarat.SUITS for rank in baccarat.RANKS]
_VALUES = {card: card.value for card in _DECK}
# Unshuffled cards go at least this far from either end, since burnt cards and those behind the cut card are not seen.
_CLEAR_OF_THE_ENDS = 20


class ShoeView(NamedTuple):
    """What a patron can know of the shoe when betting on its next hand. Only a cheat looks at `next_card`."""

    seen: tuple[Card, ...]
    last_ending: Ending | None
    cards_to_cut: int
    next_card: Card


class ShuffledShoe:
    """The real cards in a shoe. `seen` holds those that have been shown, in order."""

    def __init__(self, random: Random | Generator, decks: int, cut_card: int) -> None:
        pack = _DECK * decks
        # Cards are drawn from the end of the list.
        if isinstance(random, Random):
            self._cards = sorted(pack, key=lambda _: random.random())
        else:
            self._cards = [pack[place] for place in reversed(random.permutation(len(pack)).tolist())]
        self._cut_card = cut_card
        self._last_ending: Ending | None = None
        self.seen: list[Card] = []

    @property
    def cards_to_cut(self) -> int:
        """The number of cards in front of the cut card, which is negative once that card has shown."""
        return len(self._cards) - self._cut_card

    def view(self) -> ShoeView:
        return ShoeView(tuple(self.seen), self._last_ending, self.cards_to_cut, self._cards[-1])

    def leave_unshuffled(self, random: Random, how_many: int) -> int:
        """Put a run of cards in the order of a new deck, and return how many cards lie in front of the run."""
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
        """Turn the first card, burn as many as it calls for, and return the turned card."""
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
        outcome = outcome_of(player, banker)
        self._last_ending = outcome.ending
        return outcome
