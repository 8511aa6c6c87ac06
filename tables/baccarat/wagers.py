"""Wagers. Each is defined once, by its pay lines; settlement, edge and variance all follow from those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from casino.core.errors import quoted
from tables.baccarat.cards import UNNAMED_TEN, Card
from tables.baccarat.errors import BaccaratError
from tables.baccarat.outcomes import SUIT_FACTS, Ending, Winner, parse_winner

HIGHEST_PAYOUT = 1000


class Result(StrEnum):
    WIN = "win"
    LOSE = "lose"
    PUSH = "push"


class Rounding(StrEnum):
    UP = "up"
    DOWN = "down"
    NEAREST = "nearest"


# What to add before a division that rounds down.
_ROUNDING_OFFSETS: dict[Rounding, Callable[[int], int]] = {
    Rounding.UP: lambda divisor: divisor - 1,
    Rounding.DOWN: lambda divisor: 0,
    Rounding.NEAREST: lambda divisor: divisor // 2,
}


@dataclass(frozen=True)
class Commission:
    """The house's share of a Banker win, rounded once per bet to a multiple of `step_minor`."""

    rate: Fraction = Fraction(1, 20)
    step_minor: int = 1
    rounding: Rounding = Rounding.UP

    def __post_init__(self) -> None:
        if not 0 <= self.rate < 1:
            raise BaccaratError("invalid_rules", "The commission rate must be at least 0% and below 100%.")
        if self.step_minor < 1:
            raise BaccaratError("invalid_rules", "The commission step must be more than zero.")

    def on(self, winnings_minor: int) -> int:
        """Return the commission on these winnings, which never exceeds them. With `NEAREST`, a half goes up."""
        numerator, denominator = self.rate.as_integer_ratio()
        denominator *= self.step_minor
        offset = _ROUNDING_OFFSETS[self.rounding](denominator)
        return min((winnings_minor * numerator + offset) // denominator * self.step_minor, winnings_minor)


class Settlement(NamedTuple):
    result: Result
    net_minor: int  # Positive when the house pays; before commission.
    commission_minor: int = 0

    @property
    def house_win_minor(self) -> int:
        return self.commission_minor - self.net_minor


@dataclass(frozen=True)
class PayLine:
    """One way in which a wager does not lose. It pays `pays` to 1; zero is a push."""

    name: str
    description: str
    pays: Fraction
    applies: Callable[[Ending], bool] = field(repr=False)


@dataclass(frozen=True)
class Wager:
    """A kind of bet. The first of its pay lines that applies decides a bet, which loses if none does.

    `needs` names the facts of an `Ending`, beyond the winner, that the lines read.
    """

    name: str
    title: str
    lines: tuple[PayLine, ...]
    needs: tuple[str, ...] = ()
    commission: Commission | None = None
    # A cache for `line_for`. It stays small, since there are only a few thousand endings.
    _decided: dict[Ending, PayLine | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def needs_suits(self) -> bool:
        return any(fact in SUIT_FACTS for fact in self.needs)

    def line_for(self, ending: Ending) -> PayLine | None:
        try:
            return self._decided[ending]
        except KeyError:
            return self._decided.setdefault(ending, self._first_line(ending))

    def _first_line(self, ending: Ending) -> PayLine | None:
        for fact in self.needs:
            if getattr(ending, fact) is None:
                if ending.player_total is not None:
                    has_ranks = getattr(ending, fact.replace("perfect_", "")) is not None
                    raise self._suit_needed() if has_ranks else self._rank_needed()
                raise BaccaratError(
                    "cards_needed", "A {title} bet cannot be settled without the cards.", title=self.title
                )
        return next((line for line in self.lines if line.applies(ending)), None)

    def check_cards(self, player_cards: Sequence[Card], banker_cards: Sequence[Card]) -> None:
        """Refuse, part-way through a hand, a card with no rank or no suit where this wager will need one."""
        for side, cards in (("player", player_cards[:2]), ("banker", banker_cards[:2])):
            needs_suits = f"{side}_perfect_pair" in self.needs
            if (needs_suits or f"{side}_pair" in self.needs) and any(card.rank == UNNAMED_TEN for card in cards):
                raise self._rank_needed()
            if needs_suits and not all(card.suit for card in cards):
                raise self._suit_needed()

    def _suit_needed(self) -> BaccaratError:
        return BaccaratError(
            "suit_needed",
            "A {title} bet needs the suits of each side's first two cards; write them like Ks, 10h, 4d and Ac.",
            title=self.title,
        )

    def _rank_needed(self) -> BaccaratError:
        return BaccaratError(
            "rank_needed",
            "A {title} bet needs the ranks of that side's first two cards, and 0 names no rank; enter 10, J, Q or K.",
            title=self.title,
        )

    def settle(self, stake_minor: int, ending: Ending) -> Settlement:
        """Settle a bet of this stake. Winnings that are not a whole minor unit round down."""
        line = self.line_for(ending)
        if line is None:
            return Settlement(Result.LOSE, -stake_minor)
        numerator, denominator = line.pays.as_integer_ratio()
        if not numerator:
            return Settlement(Result.PUSH, 0)
        winnings_minor = stake_minor * numerator // denominator
        return Settlement(Result.WIN, winnings_minor, self.commission.on(winnings_minor) if self.commission else 0)

    def unit_return(self, ending: Ending) -> Fraction:
        """Return what a stake of 1 wins or loses, after commission and before any rounding."""
        line = self.line_for(ending)
        if line is None:
            return Fraction(-1)
        return line.pays * (1 - self.commission.rate) if self.commission else line.pays

    @property
    def pay_table(self) -> dict[str, Fraction]:
        """What each winning line pays."""
        return {line.name: line.pays for line in self.lines if line.pays}

    def paying(self, pay_table: Mapping[str, Fraction | int]) -> "Wager":
        """Return this wager with other payouts on some of its winning lines."""
        for name, pays in pay_table.items():
            if name not in self.pay_table:
                raise BaccaratError(
                    "invalid_rules",
                    "{title} has no pay line {name}; it has {pay_table}.",
                    title=self.title,
                    name=quoted(name),
                    pay_table=", ".join(self.pay_table),
                )
            if not 0 < pays <= HIGHEST_PAYOUT:
                raise BaccaratError(
                    "invalid_rules",
                    "{title} must pay more than 0 and at most {highest_payout} to 1.",
                    title=self.title,
                    highest_payout=HIGHEST_PAYOUT,
                )
        lines = (replace(line, pays=Fraction(pay_table.get(line.name, line.pays))) for line in self.lines)
        return replace(self, lines=tuple(lines))


def _wins(winner: Winner, *, total: int | None = None, cards: int | None = None) -> Callable[[Ending], bool]:
    def applies(ending: Ending) -> bool:
        if ending.winner is not winner:
            return False
        if winner is Winner.BANKER:
            return total in (None, ending.banker_total) and cards in (None, ending.banker_card_count)
        return total in (None, ending.player_total) and cards in (None, ending.player_card_count)

    return applies


_PUSH_ON_TIE = PayLine("tie", "Tie", Fraction(0), _wins(Winner.TIE))
_BANKER_WINS = PayLine("win", "Banker wins", Fraction(1), _wins(Winner.BANKER))

BANKER = Wager("banker", "Banker", (_BANKER_WINS, _PUSH_ON_TIE), commission=Commission())
PLAYER = Wager("player", "Player", (PayLine("win", "Player wins", Fraction(1), _wins(Winner.PLAYER)), _PUSH_ON_TIE))
TIE = Wager("tie", "Tie", (PayLine("win", "Tie", Fraction(8), _wins(Winner.TIE)),))

MAIN_BETS = {wager.name: wager for wager in (BANKER, PLAYER, TIE)}

_BANKER_HAND = ("banker_total", "banker_card_count")
_THREE_CARD_7 = PayLine(
    "three_card_7", "Banker wins with a three-card 7", Fraction(0), _wins(Winner.BANKER, total=7, cards=3)
)
_WINNING_6 = PayLine("six", "Banker wins on 6", Fraction(1, 2), _wins(Winner.BANKER, total=6))

# The ways in which a house takes its edge on Banker. A bet on any of them is a bet on `banker`.
BANKER_VARIANTS = {
    "commission": BANKER,
    "three_card_7_pushes": Wager("banker", "Banker", (_THREE_CARD_7, *BANKER.lines), _BANKER_HAND),
    "six_pays_half": Wager("banker", "Banker", (_WINNING_6, *BANKER.lines), _BANKER_HAND),
}

_PLAYER_HAND = ("player_total", "player_card_count")
_CARD_COUNTS = ("player_card_count", "banker_card_count")
_CARDS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


def _cards_dealt(ending: Ending) -> int:
    return (ending.player_card_count or 0) + (ending.banker_card_count or 0)


def _is_natural(ending: Ending) -> bool:
    return _cards_dealt(ending) == 4 and max(ending.player_total or 0, ending.banker_total or 0) >= 8


def _winning_hand(winner: Winner, *, total: int, cards: int, pays: int, name: str = "") -> PayLine:
    description = f"{winner.title()} wins with a {_CARDS[cards]}-card {total}"
    return PayLine(
        name or f"{_CARDS[cards]}_cards", description, Fraction(pays), _wins(winner, total=total, cards=cards)
    )


def _dragon_bonus(side: Winner) -> Wager:
    def wins_by(margin: int, pays: int) -> PayLine:
        def applies(e: Ending) -> bool:
            return e.winner is side and abs((e.player_total or 0) - (e.banker_total or 0)) == margin

        return PayLine(f"by_{margin}", f"{side.title()} wins by {margin}, with no natural", Fraction(pays), applies)

    natural = f"{side.title()} wins with a natural"
    lines = (
        PayLine("natural", natural, Fraction(1), lambda e: e.winner is side and _is_natural(e)),
        PayLine("natural_tie", "Naturals tie", Fraction(0), lambda e: e.winner is Winner.TIE and _is_natural(e)),
        *(wins_by(margin, pays) for margin, pays in {9: 30, 8: 10, 7: 6, 6: 4, 5: 2, 4: 1}.items()),
    )
    return Wager(f"dragon_bonus_{side}", f"{side.title()} Dragon Bonus", lines, (*_PLAYER_HAND, *_BANKER_HAND))


def _seven_beats_six(*, cards: int, pays: int) -> PayLine:
    return PayLine(
        f"{_CARDS[cards]}_cards",
        f"Player's 7 beats Banker's 6, with {_CARDS[cards]} cards in all",
        Fraction(pays),
        lambda e: (e.player_total, e.banker_total, _cards_dealt(e)) == (7, 6, cards),
    )


def _with_one_line(
    name: str, title: str, description: str, pays: str, applies: Callable[[Ending], bool], needs: tuple[str, ...]
) -> Wager:
    return Wager(name, title, (PayLine("win", description, Fraction(pays), applies),), needs)


SIDE_BETS = {
    wager.name: wager
    for wager in (
        Wager(
            "player_pair",
            "Player Pair",
            (PayLine("win", "Player's first two cards are a pair", Fraction(11), lambda e: bool(e.player_pair)),),
            ("player_pair",),
        ),
        Wager(
            "banker_pair",
            "Banker Pair",
            (PayLine("win", "Banker's first two cards are a pair", Fraction(11), lambda e: bool(e.banker_pair)),),
            ("banker_pair",),
        ),
        Wager("dragon_7", "Dragon 7", (replace(_THREE_CARD_7, name="win", pays=Fraction(40)),), _BANKER_HAND),
        Wager(
            "panda_8", "Panda 8", (_winning_hand(Winner.PLAYER, total=8, cards=3, pays=25, name="win"),), _PLAYER_HAND
        ),
        Wager(
            "lucky_6",
            "Lucky 6",
            (
                _winning_hand(Winner.BANKER, total=6, cards=2, pays=12),
                _winning_hand(Winner.BANKER, total=6, cards=3, pays=20),
            ),
            _BANKER_HAND,
        ),
        _dragon_bonus(Winner.PLAYER),
        _dragon_bonus(Winner.BANKER),
        _with_one_line("big", "Big", "Five or six cards in all", "0.54", lambda e: _cards_dealt(e) > 4, _CARD_COUNTS),
        _with_one_line("small", "Small", "Four cards in all", "1.5", lambda e: _cards_dealt(e) == 4, _CARD_COUNTS),
        _with_one_line(
            "either_pair",
            "Either Pair",
            "Either side's first two cards are a pair",
            "5",
            lambda e: bool(e.player_pair or e.banker_pair),
            ("player_pair", "banker_pair"),
        ),
        _with_one_line(
            "perfect_pair",
            "Perfect Pair",
            "Either side's first two cards share rank and suit",
            "25",
            lambda e: bool(e.player_perfect_pair or e.banker_perfect_pair),
            SUIT_FACTS,
        ),
        Wager(
            "small_tiger",
            "Small Tiger",
            (_winning_hand(Winner.BANKER, total=6, cards=2, pays=22, name="win"),),
            _BANKER_HAND,
        ),
        Wager(
            "big_tiger",
            "Big Tiger",
            (_winning_hand(Winner.BANKER, total=6, cards=3, pays=50, name="win"),),
            _BANKER_HAND,
        ),
        _with_one_line("tiger_tie", "Tiger Tie", "A tie at 6", "35", _wins(Winner.TIE, total=6), ("player_total",)),
        Wager(
            "lucky_7",
            "Lucky 7",
            (
                _winning_hand(Winner.PLAYER, total=7, cards=2, pays=6),
                _winning_hand(Winner.PLAYER, total=7, cards=3, pays=15),
            ),
            _PLAYER_HAND,
        ),
        Wager(
            "super_lucky_7",
            "Super Lucky 7",
            tuple(_seven_beats_six(cards=cards, pays=pays) for cards, pays in {4: 30, 5: 40, 6: 100}.items()),
            (*_PLAYER_HAND, *_BANKER_HAND),
        ),
    )
}


def _letters_and_digits(text: str) -> str:
    return "".join(character for character in text.casefold() if character.isalnum())


_SIDE_BET_WORDS = {
    _letters_and_digits(word): name for name, wager in SIDE_BETS.items() for word in (name, wager.title)
} | {
    word: name
    for name, words in {
        "player_pair": "pp ppair 闲对 閒對 閑對",
        "banker_pair": "bp bpair 庄对 莊對",
        "lucky_6": "luckysix 幸运6 幸運6 幸运六 幸運六",
        "dragon_bonus_player": "闲龙宝 閒龍寶 閑龍寶",
        "dragon_bonus_banker": "庄龙宝 莊龍寶",
        "big": "大",
        "small": "小",
        "either_pair": "anypair 任意对子 任意對子",
        "perfect_pair": "perfectpairs 完美对子 完美對子",
        "small_tiger": "小老虎",
        "big_tiger": "大老虎",
        "tiger_tie": "老虎和",
        "lucky_7": "luckyseven 幸运7 幸運7 幸运七 幸運七",
        "super_lucky_7": "superluckyseven 超级幸运7 超級幸運7",
    }.items()
    for word in words.split()
}


def parse_wager(text: str) -> str:
    """Return the name of the wager that `Banker`, `庄` or `Dragon 7` stands for."""
    try:
        return parse_winner(text).value
    except BaccaratError:
        if name := _SIDE_BET_WORDS.get(_letters_and_digits(text)):
            return name
    known = ", ".join([*MAIN_BETS, *SIDE_BETS])
    raise BaccaratError("unknown_wager", "{text} is not a bet; the bets are {known}.", text=quoted(text), known=known)
