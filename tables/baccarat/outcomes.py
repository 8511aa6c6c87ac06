"""How a hand ended: its winner, its cards, and the facts by which wagers are settled."""

from enum import StrEnum
from functools import cache
from typing import NamedTuple

from casino.core.errors import quoted
from tables.baccarat.cards import UNNAMED_TEN, Card, total
from tables.baccarat.errors import BaccaratError


class Winner(StrEnum):
    PLAYER = "player"
    BANKER = "banker"
    TIE = "tie"

    @classmethod
    def between(cls, player_total: int, banker_total: int) -> "Winner":
        if player_total == banker_total:
            return cls.TIE
        return cls.PLAYER if player_total > banker_total else cls.BANKER


_WINNER_WORDS = {
    word: winner
    for winner, words in {
        Winner.BANKER: "banker b bank banco banca banque 庄 莊 庄家 莊家 뱅커 バンカー",
        Winner.PLAYER: "player p play punto ponte 闲 閒 閑 闲家 閒家 閑家 플레이어 プレイヤー",
        Winner.TIE: "tie t draw egalite égalité empate 和 和局 타이 タイ",
    }.items()
    for word in words.split()
}


def parse_winner(text: str) -> Winner:
    """Read `banker`, `B`, `banco`, `庄` and their like, in any letter case."""
    winner = _WINNER_WORDS.get(text.strip().casefold())
    if winner is None:
        raise BaccaratError("invalid_side", "{text} is not Banker, Player or Tie.", text=quoted(text))
    return winner


class Ending(NamedTuple):
    """The facts of a finished hand on which a wager can depend. A fact is None where the record does not show it."""

    winner: Winner
    player_total: int | None = None
    banker_total: int | None = None
    player_card_count: int | None = None
    banker_card_count: int | None = None
    player_pair: bool | None = None
    banker_pair: bool | None = None
    # Whether that side's first two cards share both rank and suit.
    player_perfect_pair: bool | None = None
    banker_perfect_pair: bool | None = None


# The facts that only cards with suits can show.
SUIT_FACTS = ("player_perfect_pair", "banker_perfect_pair")


def in_deal_order(player: tuple[Card, ...], banker: tuple[Card, ...]) -> tuple[Card, ...]:
    return player[:1] + banker[:1] + player[1:2] + banker[1:2] + player[2:] + banker[2:]


class Outcome(NamedTuple):
    """A finished hand. `replay` makes one from cards, and checks them."""

    player_cards: tuple[Card, ...]
    banker_cards: tuple[Card, ...]
    ending: Ending

    @classmethod
    def without_cards(cls, winner: Winner) -> "Outcome":
        return cls((), (), Ending(winner))

    @property
    def winner(self) -> Winner:
        return self.ending.winner

    @property
    def cards(self) -> tuple[Card, ...]:
        """Both sides' cards, in the order dealt."""
        return in_deal_order(self.player_cards, self.banker_cards)

    @property
    def call(self) -> str:
        """The result as a dealer calls it: `Banker wins 7 to 5`."""
        totals = sorted((total(self.player_cards), total(self.banker_cards)), reverse=True)
        if self.winner is Winner.TIE:
            return f"Tie at {totals[0]}" if self.player_cards else "Tie"
        score = f" {totals[0]} to {totals[1]}" if self.player_cards else ""
        return f"{self.winner.title()} wins{score}"


@cache
def _ending(player_total: int, banker_total: int, player_cards: int, banker_cards: int, *pairs: bool | None) -> Ending:
    player_pair, player_perfect, banker_pair, banker_perfect = pairs
    facts = player_total, banker_total, player_cards, banker_cards, player_pair, banker_pair
    return Ending(Winner.between(player_total, banker_total), *facts, player_perfect, banker_perfect)


def outcome_of(player_cards: tuple[Card, ...], banker_cards: tuple[Card, ...]) -> Outcome:
    """Return the outcome of these cards, without checking them against the drawing rules."""
    ending = _ending(
        total(player_cards),
        total(banker_cards),
        len(player_cards),
        len(banker_cards),
        *_pairs(player_cards[0], player_cards[1]),
        *_pairs(banker_cards[0], banker_cards[1]),
    )
    return Outcome(player_cards, banker_cards, ending)


def _pairs(first: Card, second: Card) -> tuple[bool | None, bool | None]:
    """Return whether two cards are a pair, and whether they are a perfect one."""
    if first.rank == UNNAMED_TEN or second.rank == UNNAMED_TEN:
        return None, None
    return first.rank == second.rank, first == second if first.suit and second.suit else None
