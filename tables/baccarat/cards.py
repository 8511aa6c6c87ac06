"""Cards, and the ways people write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from casino.core.errors import quoted
from tables.baccarat.errors import BaccaratError

RANKS = "A23456789TJQK"
SUITS = "shdc"
UNNAMED_TEN = "0"

_VALUES = {rank: min(number, 10) % 10 for number, rank in enumerate(RANKS, 1)} | {UNNAMED_TEN: 0}


class Card(NamedTuple):
    """A card. `rank` is one of `RANKS`, or `"0"` for a ten-value card of unknown rank. `suit` may be empty."""

    rank: str
    suit: str = ""

    @property
    def value(self) -> int:
        return _VALUES[self.rank]

    def __str__(self) -> str:
        return self.rank + self.suit


def _spellings() -> dict[str, Card]:
    ranks = {rank.lower(): rank for rank in _VALUES} | {str(n): rank for n, rank in enumerate(RANKS, 1)}
    suits = {"": ""} | {
        mark: suit for marks in (SUITS, "♠♥♦♣", "♤♡♢♧") for mark, suit in zip(marks, SUITS, strict=True)
    }
    return {
        spelling: Card(rank, suit)
        for rank_text, rank in ranks.items()
        for suit_text, suit in suits.items()
        for spelling in (rank_text + suit_text, suit_text + rank_text)
    }


_SPELLINGS = _spellings()
_SEPARATORS = re.compile(r"[\s,，、]+")
_EMOJI_SELECTORS = dict.fromkeys(map(ord, "\ufe0e\ufe0f"))


def parse_card(text: str) -> Card:
    """Read `K`, `13`, `10h`, `hT`, `♠A` and the like, in any letter case."""
    card = _SPELLINGS.get(text.lower()) or _SPELLINGS.get(
        unicodedata.normalize("NFKC", text).translate(_EMOJI_SELECTORS).strip().lower()
    )
    if card is None:
        raise BaccaratError(
            "invalid_card",
            "{text} is not a card; write A, 2 to 10, J, Q or K, with a suit (s, h, d, c) or none.",
            text=quoted(text),
        )
    return card


def parse_cards(text: str) -> tuple[Card, ...]:
    """Read cards split by spaces or commas."""
    try:
        return tuple(map(_SPELLINGS.__getitem__, text.lower().split()))
    except KeyError:
        return tuple(parse_card(word) for word in _SEPARATORS.split(text) if word)


def format_cards(cards: Iterable[Card]) -> str:
    return " ".join(map("".join, cards))


def total(cards: Iterable[Card]) -> int:
    """Return a side's total, which is the last digit of the sum of its cards."""
    points = 0
    for card in cards:
        points += _VALUES[card[0]]
    return points % 10
