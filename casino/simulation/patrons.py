"""Simulated patrons: how much they bring, what they bet, and whom they follow."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from casino.simulation.shoe import ShuffledShoe
from tables.baccarat import Winner
from tables.rules import TableRules

REGULARS = 25
# The chance of each, per hand.
SITS_OUT = 0.12
STARTS_A_RUN = 0.025
LATE_CARDS = 100  # Cards before the cut card.
HANDS_IN_A_RUN = 8
HALVES_OF_USUAL = (1, 2, 2, 2, 2, 3, 4, 6)


class Habit(Enum):
    """When an honest patron makes a side bet."""

    NEVER = auto()
    SELDOM = auto()
    OFTEN = auto()
    IN_RUNS = auto()
    LATE_IN_THE_SHOE = auto()
    AFTER_A_HIT = auto()


_HABITS = (*Habit, *[Habit.NEVER] * 4, Habit.SELDOM)
ON_A_WHIM = {Habit.SELDOM: 0.05, Habit.OFTEN: 0.25}


@dataclass(eq=False)
class Regular:
    """Someone with a card, who keeps coming back to one table."""

    card: str
    usual_bets: int  # Their usual stake, in table minimums.
    has_credit: bool
    habit: Habit = Habit.NEVER
    favourite: str = "tie"


def regulars_of(random: Random, table_number: int, table_rules: TableRules) -> list[Regular]:
    return [
        Regular(
            card=f"SIM{table_number:02}{n:03}",
            usual_bets=random.choice((1, 2, 2, 4, 4, 8, 20)),
            has_credit=n % 6 == 0,
            habit=random.choice(_HABITS),
            favourite=random.choice(("tie", *table_rules.side_bets)),
        )
        for n in range(REGULARS)
    ]


def busyness_at(hour: float) -> float:
    """The share of seats that tends to be taken. The floor is busiest an hour before midnight."""
    return 0.55 + 0.3 * math.cos((hour - 23) / 24 * math.tau)


def side_of_the_table(random: Random, last_winner: Winner) -> str:
    """The table as a whole leans towards the last winner, and most patrons go with the table."""
    return last_winner.value if random.random() < 0.4 else "banker" if random.random() < 2 / 3 else "player"


@dataclass(eq=False, slots=True)
class Visitor:
    """One visit. `chips_minor` is what is really in front of them, whatever the books estimate."""

    regular: Regular | None
    usual_minor: int
    hands_to_stay: int
    follows_the_table: float = 0
    habit: Habit = Habit.NEVER
    favourite: str = "tie"
    chips_minor: int = 0
    position_id: int = 0
    top_ups: int = 0
    side_bets_to_come: int = 0

    @staticmethod
    def arriving(random: Random, regular: Regular | None, table_rules: TableRules) -> "Visitor":
        usual_bets = regular.usual_bets if regular else random.choice((1, 1, 2, 2, 3, 4))
        return Visitor(
            regular=regular,
            usual_minor=usual_bets * (table_rules.min_bet_minor or 0),
            hands_to_stay=10 + int(random.expovariate(1 / 70)),
            follows_the_table=random.uniform(0.6, 0.95),
            habit=regular.habit if regular else random.choice(_HABITS),
            favourite=regular.favourite if regular else random.choice(("tie", *table_rules.side_bets)),
        )

    def buy_in_minor(self, random: Random) -> int:
        return self.usual_minor * random.choice((8, 12, 16, 20))

    def buys_more(self, random: Random) -> bool:
        """On running out of chips."""
        return self.top_ups < 2 and random.random() < 0.5

    def bets(
        self, random: Random, table_rules: TableRules, shoe: ShuffledShoe, table_side: str, spare_minor: int
    ) -> list[tuple[str, int]]:
        """This hand's wagers and stakes, within the limits and within `spare_minor`."""
        placed = []
        for wager, stake in self._wanted(random, table_rules, shoe, table_side):
            low, high = (
                table_rules.limits_for(wager)
                if wager in table_rules.limits
                else (table_rules.min_bet_minor, table_rules.max_bet_minor)
            )
            low = low or self.usual_minor
            stake = min(stake, high or stake, spare_minor) // low * low
            if stake < low:
                stake = low
            if stake <= spare_minor:
                placed.append((wager, stake))
                spare_minor -= stake
        return placed

    def _wanted(
        self, random: Random, table_rules: TableRules, shoe: ShuffledShoe, table_side: str
    ) -> list[tuple[str, int]]:
        chance = random.random
        if chance() < SITS_OUT:
            return []
        side = table_side if chance() < self.follows_the_table else "banker" if chance() < 0.5 else "player"
        wanted = [(side, self.usual_minor * HALVES_OF_USUAL[int(8 * chance())] // 2)]
        if self.habit is not Habit.NEVER and (side_bet := self._side_bet(random, table_rules, shoe)):
            wanted.append((side_bet, self.usual_minor // 8))
        return wanted

    def _side_bet(self, random: Random, table_rules: TableRules, shoe: ShuffledShoe) -> str | None:
        if self.habit in ON_A_WHIM:
            return random.choice(("tie", *table_rules.side_bets)) if random.random() < ON_A_WHIM[self.habit] else None
        # The rules may have changed since they arrived.
        wager = table_rules.wagers.get(self.favourite) or table_rules.wagers["tie"]
        if self.habit is Habit.LATE_IN_THE_SHOE:
            return wager.name if shoe.cards_to_cut < LATE_CARDS else None
        if self.habit is Habit.IN_RUNS:
            starts = random.random() < STARTS_A_RUN
        else:
            starts = bool(shoe.last_hand and wager.line_for(shoe.last_hand.ending))
        self.side_bets_to_come = HANDS_IN_A_RUN if starts else max(0, self.side_bets_to_come - 1)
        return wager.name if self.side_bets_to_come else None
