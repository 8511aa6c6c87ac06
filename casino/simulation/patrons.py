"""The model of a patron, honest or cheating: when they come, how much they bring, and what they bet."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from random import Random
from typing import Literal, Self

from casino.simulation.shoe import ShoeView
from tables.baccarat import Winner
from tables.rules import TableRules

REGULARS_A_TABLE = 25
SHARE_OF_REGULARS = 0.7
MOST_STANDING_BEHIND = 3
SHARE_OF_IOUS_UNPAID = 0.01
_HANDS_A_VISIT = 60
_CHANCE_OF_SITTING_OUT = 0.12
_CHANCE_OF_STARTING_A_RUN = 0.025
_HANDS_IN_A_RUN = 8
_LATE_CARDS = 100  # A shoe is late when fewer cards than this lie in front of the cut card.
_STAKES_IN_HALVES_OF_USUAL = (1, 2, 2, 2, 2, 3, 4, 6)
# Dragon 7 gains as eights and nines leave the shoe, and loses as fours to sevens do.
_DRAGON_COUNT = dict.fromkeys("4567", -1) | dict.fromkeys("89", 2)
_DRAGON_COUNT_TO_BET = 4  # For each deck that is left.


class SideBetting(Enum):
    """When an honest patron makes a side bet. Tie counts as one."""

    NEVER = auto()
    SELDOM = auto()
    OFTEN = auto()
    IN_RUNS = auto()
    LATE_IN_THE_SHOE = auto()
    AFTER_A_HIT = auto()


_SIDE_BETTING_MIX = (*SideBetting, *[SideBetting.NEVER] * 4, SideBetting.SELDOM)
# These patrons pick any side bet, with this chance on each hand. The others keep to their favourite.
CHANCE_OF_ANY_SIDE_BET = {SideBetting.SELDOM: 0.05, SideBetting.OFTEN: 0.25}

Decision = Literal["sit_out", "follow", "side", "stake", "side_bet"]


class Dice:
    """The random numbers behind a patron's decisions on a hand, drawn as they are needed."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def roll(self, decision: Decision) -> float:
        """Return a number from 0 up to 1."""
        return self._random.random()

    def pick(self, wagers: Sequence[str]) -> str:
        return self._random.choice(wagers)


def side_wagers(table_rules: TableRules) -> tuple[str, ...]:
    return "tie", *table_rules.side_bets


def busyness_at(hour: float) -> float:
    """Return the share of seats that tends to be taken. The floor is busiest an hour before midnight."""
    return 0.55 + 0.3 * math.cos((hour - 23) / 24 * math.tau)


def chance_of_arrival(hour: float, seats: int) -> float:
    """Return the chance that a patron comes to a table before its next hand."""
    return busyness_at(hour) * seats / _HANDS_A_VISIT


class TableTrend:
    """The side that a table as a whole favours. It leans towards the last winner, and most patrons follow it."""

    def __init__(self, random: Random) -> None:
        self._random, self._last_winner = random, Winner.BANKER

    def next_side(self) -> str:
        if self._random.random() < 0.4:
            return self._last_winner.value
        return "banker" if self._random.random() < 2 / 3 else "player"

    def note(self, winner: Winner) -> None:
        if winner is not Winner.TIE:
            self._last_winner = winner


@dataclass(eq=False)
class Regular:
    """A patron with a card, who keeps coming back to one table."""

    card: str
    usual_minimums: int  # Their usual stake, in table minimums.
    has_credit: bool = False
    side_betting: SideBetting = SideBetting.NEVER
    favourite: str = "tie"


def regulars_of(random: Random, table_number: int, table_rules: TableRules) -> list[Regular]:
    return [
        Regular(
            card=f"SIM{table_number:02}{n:03}",
            usual_minimums=random.choice((1, 2, 2, 4, 4, 8, 20)),
            has_credit=n % 6 == 0,
            side_betting=random.choice(_SIDE_BETTING_MIX),
            favourite=random.choice(side_wagers(table_rules)),
        )
        for n in range(REGULARS_A_TABLE)
    ]


@dataclass(eq=False, slots=True)
class Visitor:
    """A regular or a stranger during one visit to a table."""

    regular: Regular | None
    usual_minor: int
    hands_to_stay: int
    follows_the_table: float = 0
    side_betting: SideBetting = SideBetting.NEVER
    favourite: str = "tie"
    buy_ins: int = 0
    hands_left_in_run: int = 0
    chips_minor: int = 0  # What is really in front of them, whatever the books estimate.
    position_id: int = 0

    @staticmethod
    def arriving(random: Random, regular: Regular | None, table_rules: TableRules) -> "Visitor":
        usual_minimums = regular.usual_minimums if regular else random.choice((1, 1, 2, 2, 3, 4))
        return Visitor(
            regular=regular,
            usual_minor=usual_minimums * (table_rules.min_bet_minor or 0),
            hands_to_stay=10 + int(random.expovariate(1 / 70)),
            follows_the_table=random.uniform(0.6, 0.95),
            side_betting=regular.side_betting if regular else random.choice(_SIDE_BETTING_MIX),
            favourite=regular.favourite if regular else random.choice(side_wagers(table_rules)),
        )

    @staticmethod
    def walking_up(
        random: Random, regulars: Sequence[Regular], present: Collection["Visitor"], table_rules: TableRules
    ) -> "Visitor":
        """Return a stranger, or a regular who is not yet at the table. Some bring chips."""
        away = [regular for regular in regulars if all(other.regular is not regular for other in present)]
        regular = random.choice(away) if away and random.random() < SHARE_OF_REGULARS else None
        visitor = Visitor.arriving(random, regular, table_rules)
        if random.random() < 0.2:
            visitor.chips_minor = visitor.usual_minor * random.randint(8, 20)
        return visitor

    def buy_chips(self, random: Random, amount_minor: int | None = None) -> int:
        """Add a buy-in to the patron's chips and return its amount, which is random unless it is given."""
        amount_minor = amount_minor or self.usual_minor * random.choice((8, 12, 16, 20))
        self.chips_minor += amount_minor
        self.buy_ins += 1
        return amount_minor

    def buys_more(self, random: Random) -> bool:
        """Decide whether to buy in again after running out of chips."""
        return self.buy_ins < 2 and random.random() < 0.5

    def bets(
        self, dice: Dice, table_rules: TableRules, shoe: ShoeView, table_side: str, spare_minor: int
    ) -> list[tuple[str, int]]:
        """Return this hand's wagers and stakes, in multiples of the minimum, within the limits and `spare_minor`."""
        return self._affordable(self._wanted_bets(dice, table_rules, shoe, table_side), table_rules, spare_minor)

    def plain_bets(self, dice: Dice, table_rules: TableRules, spare_minor: int) -> list[tuple[str, int]]:
        """Return the bet, if any, on one round of a game with no sides. Its wager has no name."""
        sits_out = dice.roll("sit_out") < _CHANCE_OF_SITTING_OUT
        return [] if sits_out else self._affordable([("", self._main_stake(dice))], table_rules, spare_minor)

    def _main_stake(self, dice: Dice) -> int:
        halves = _STAKES_IN_HALVES_OF_USUAL[int(len(_STAKES_IN_HALVES_OF_USUAL) * dice.roll("stake"))]
        return self.usual_minor * halves // 2

    def _affordable(
        self, wanted: list[tuple[str, int]], table_rules: TableRules, spare_minor: int
    ) -> list[tuple[str, int]]:
        placed = []
        for wager, stake in wanted:
            low, high = table_rules.min_bet_minor, table_rules.max_bet_minor
            if wager in table_rules.limits:
                low, high = table_rules.limits_for(wager)
            low = low or self.usual_minor
            stake = min(stake, high or stake, spare_minor) // low * low
            if stake < low:
                stake = low
            if stake <= spare_minor:
                placed.append((wager, stake))
                spare_minor -= stake
        return placed

    def _wanted_bets(
        self, dice: Dice, table_rules: TableRules, shoe: ShoeView, table_side: str
    ) -> list[tuple[str, int]]:
        if dice.roll("sit_out") < _CHANCE_OF_SITTING_OUT:
            return []
        side = table_side
        if dice.roll("follow") >= self.follows_the_table:
            side = "banker" if dice.roll("side") < 0.5 else "player"
        wanted = [(side, self._main_stake(dice))]
        if side_bet := self.choose_side_bet(dice, table_rules, shoe):
            wanted.append((side_bet, self.usual_minor // 8))
        return wanted

    def choose_side_bet(self, dice: Dice, table_rules: TableRules, shoe: ShoeView) -> str | None:
        """Return the patron's side bet for this hand, if any, and advance any run of side bets by one hand."""
        if self.side_betting is SideBetting.NEVER:
            return None
        if chance := CHANCE_OF_ANY_SIDE_BET.get(self.side_betting):
            return dice.pick(side_wagers(table_rules)) if dice.roll("side_bet") < chance else None
        # The rules may have changed since they arrived.
        wager = table_rules.wagers.get(self.favourite) or table_rules.wagers["tie"]
        if self.side_betting is SideBetting.LATE_IN_THE_SHOE:
            return wager.name if shoe.cards_to_cut < _LATE_CARDS else None
        if self.side_betting is SideBetting.IN_RUNS:
            starts_run = dice.roll("side_bet") < _CHANCE_OF_STARTING_A_RUN
        else:
            starts_run = bool(shoe.last_ending and wager.line_for(shoe.last_ending))
        self.hands_left_in_run = _HANDS_IN_A_RUN if starts_run else max(0, self.hands_left_in_run - 1)
        return wager.name if self.hands_left_in_run else None


class Cheat(Visitor):
    """A patron who knows more than they should. They never run out of money, so a planted fault has its full size."""

    @classmethod
    def with_card(cls, card: str, table_rules: TableRules) -> Self:
        regular = Regular(card, usual_minimums=2)
        return cls(regular, regular.usual_minimums * (table_rules.min_bet_minor or 0), hands_to_stay=10**6)

    def buys_more(self, random: Random) -> bool:
        return True


class FirstCardCheat(Cheat):
    """A cheat who sees the first card, which goes to Player, and bets on the side that it favours."""

    def _wanted_bets(
        self, dice: Dice, table_rules: TableRules, shoe: ShoeView, table_side: str
    ) -> list[tuple[str, int]]:
        return [("player" if shoe.next_card.value >= 6 else "banker", self.usual_minor)]


class DragonCounter(Cheat):
    """A card counter who follows the table, and adds a Dragon 7 bet when the count favours it."""

    def _wanted_bets(
        self, dice: Dice, table_rules: TableRules, shoe: ShoeView, table_side: str
    ) -> list[tuple[str, int]]:
        count = sum(_DRAGON_COUNT.get(card.rank, 0) for card in shoe.seen)
        is_due = 52 * count >= _DRAGON_COUNT_TO_BET * (52 * table_rules.decks - len(shoe.seen))
        return [(wager, self.usual_minor) for wager in (("dragon_7", table_side) if is_due else (table_side,))]
