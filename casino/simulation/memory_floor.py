"""An honest floor that is played in memory, and a comparison of it with the simulator's play in the database.

It has the simulator's tables, shoes, patrons, rota and mispays. It keeps no books, and yields only the records that
the alerts' detectors read.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import count
from random import Random
from typing import NamedTuple, get_args

import numpy as np
from numpy.random import Generator

from casino.core.errors import WrongState
from casino.simulation import patrons
from casino.simulation.patrons import Decision, Dice, SideBetting, TableTrend, Visitor
from casino.simulation.plans import MISPAID_UNITS, ChanceOf, dealer_on_rota, plan_for, unit_minor
from casino.simulation.shoe import ShoeView, ShuffledShoe
from ledger.models import Entry
from reports.alerts import luck
from reports.alerts.card_runs import EARLIER_SHOES
from reports.alerts.stakes import stakes_of
from reports.alerts.table_day import (
    BetRecord,
    BoxRecord,
    HandRecord,
    IouRecord,
    ShoeRecord,
    TableDay,
    read_table_day,
    type_of,
)
from tables.baccarat import Ending
from tables.kinds import EntryKind
from tables.rules import TableRules, Timing
from tables.setup import DEFAULT_SEATS

TABLES, HANDS_A_DAY, SHIFTS = 20, 1000, 3
UNIT_MINOR = 100
FIRST_DAY = date(2030, 1, 1)
_FIRST_HOUR = 6

# Ids only tell shoes apart, so they can run on from one floor to the next.
_shoe_ids = count(1)


@dataclass(slots=True)
class DealtHand:
    """A hand that is dealt before its bets are placed. Patrons see only `before` when they choose them."""

    table_rules: TableRules
    before: ShoeView
    ending: Ending
    cards_seen_after: int
    dealer: str | None = None
    table_side: str = "banker"
    bets: list[BetRecord] = field(default_factory=list)

    @property
    def ends_shoe(self) -> bool:
        return self.before.cards_to_cut < 0

    def bets_of(self, visitor: Visitor, dice: Dice) -> list[tuple[str, int]]:
        """Return a patron's wagers and stakes. In memory, a patron's last bet is not cut down to their chips."""
        return visitor.bets(dice, self.table_rules, self.before, self.table_side, sys.maxsize)

    def place(self, bettor: str, bets: Iterable[tuple[str, int]]) -> tuple[int, int]:
        """Settle one patron's wagers and stakes, and return the house's win and the commission that is part of it."""
        won_minor = commission_minor = 0
        for wager, stake_minor in bets:
            settled = self.table_rules.wagers[wager].settle(stake_minor, self.ending)
            self.bets.append((bettor, wager, stake_minor, house_win_minor := settled.house_win_minor))
            won_minor += house_win_minor
            commission_minor += settled.commission_minor
        return won_minor, commission_minor


class DealtShoe:
    """A whole shoe, burnt and dealt through to the hand after the cut card."""

    def __init__(self, table_rules: TableRules, shoe: ShuffledShoe) -> None:
        self._table_rules, self._seen = table_rules, shoe.seen
        self.turned_card = shoe.turn_and_burn()
        self.hands: list[DealtHand] = []
        while not (self.hands and self.hands[-1].ends_shoe):
            before, outcome = shoe.view(), shoe.deal()
            self.hands.append(DealtHand(table_rules, before, outcome.ending, len(shoe.seen)))

    @classmethod
    def shuffled(cls, table_rules: TableRules, draws: Generator) -> "DealtShoe":
        return cls(table_rules, ShuffledShoe(draws, table_rules.decks, table_rules.cut_card))

    def record(self, number: int) -> ShoeRecord:
        hands = [
            HandRecord(n, n, hand.dealer, len(hand.before.seen), hand.cards_seen_after, hand.bets)
            for n, hand in enumerate(self.hands, 1)
        ]
        return ShoeRecord(next(_shoe_ids), number, self._table_rules, self._seen, hands)


class _VisitDice(Dice):
    """Dice that are rolled for a whole visit at once. `hand` is the index, within the visit, of the hand in play."""

    def __init__(self, draws: Generator, visitor: Visitor, table_rules: TableRules, hands: int) -> None:
        decisions: tuple[Decision, ...] = get_args(Decision)
        if visitor.side_betting in (SideBetting.NEVER, SideBetting.LATE_IN_THE_SHOE):
            decisions = tuple(decision for decision in decisions if decision != "side_bet")
        self._rolls: dict[Decision, list[float]] = {decision: draws.random(hands).tolist() for decision in decisions}
        if visitor.side_betting in patrons.CHANCE_OF_ANY_SIDE_BET:
            self._picks: list[int] = draws.integers(len(patrons.side_wagers(table_rules)), size=hands).tolist()
        self.hand = 0

    def roll(self, decision: Decision) -> float:
        return self._rolls[decision][self.hand]

    def pick(self, wagers: Sequence[str]) -> str:
        return wagers[self._picks[self.hand]]


class Stay(NamedTuple):
    """One patron's visit: the index of its first hand in the day, the hands stayed, and the chips bought."""

    bettor: str
    first: int
    hands: int
    bought_minor: int


class _MemoryTable:
    """One honest table. It deals a whole day's shoes first, and then plays each patron's visit over those hands."""

    def __init__(self, index: int, tables: int, seed: int) -> None:
        plan = plan_for(index, UNIT_MINOR)
        self._index, self._tables = index, tables
        self._table_rules, self._seats = plan.table_rules, DEFAULT_SEATS[plan.kind]
        self._random = Random(f"{seed} {index}")
        self._draws = np.random.default_rng(self._random.getrandbits(128))
        regulars = enumerate(
            patrons.regulars_of(self._random, index, plan.table_rules), index * patrons.REGULARS_A_TABLE
        )
        self._regulars = {f"patron {number}": regular for number, regular in regulars}
        self._visit_ids, self._shoe_numbers = count(index, tables), count(1)
        self._earlier_shoes: list[ShoeRecord] = []
        self._hands_due = 0
        self.stays: list[Stay] = []

    def play(self, day: date) -> TableDay:
        shoes, trend = list(self._deal_shoes()), TableTrend(self._random)
        hands = [hand for shoe in shoes for hand in shoe.hands]
        dealers = [f"dealer {dealer_on_rota(self._index, day, shift, self._tables)}" for shift in range(SHIFTS)]
        for number, hand in enumerate(hands):
            hand.dealer, hand.table_side = dealers[number * SHIFTS // len(hands)], trend.next_side()
            trend.note(hand.ending.winner)
        ious = self._play_visits(hands)
        boxes = [self._box(dealer, sum(hand.dealer == dealer for hand in hands)) for dealer in dealers]
        records, earlier = [shoe.record(next(self._shoe_numbers)) for shoe in shoes], self._earlier_shoes
        self._earlier_shoes = [shoe._replace(hands=()) for shoe in records[-EARLIER_SHOES:]]
        return TableDay(f"table {self._index}", records, earlier, boxes, ious)

    def _deal_shoes(self) -> Iterator[DealtShoe]:
        """Deal a day's hands in whole shoes. After a day that runs over, the next is shorter."""
        self._hands_due += HANDS_A_DAY
        while self._hands_due > 0:
            shoe = DealtShoe.shuffled(self._table_rules, self._draws)
            self._hands_due -= len(shoe.hands)
            yield shoe

    def _play_visits(self, hands: Sequence[DealtHand]) -> list[IouRecord]:
        """Place the bets of everyone who comes during these hands, and return the IOUs that they are asked to pay."""
        random, size = self._random, len(hands)
        hourly = np.array([patrons.chance_of_arrival(_FIRST_HOUR + hour, self._seats) for hour in range(24)])
        arrivals = np.flatnonzero(self._draws.random(size) < hourly[np.arange(size) * 24 // size]).tolist()
        already_playing = [0] * round(patrons.busyness_at(_FIRST_HOUR) * self._seats)
        leaves_at: dict[str, int] = {}
        ious: list[IouRecord] = []
        self.stays = []
        for first in already_playing + arrivals:
            leaves_at = {bettor: end for bettor, end in leaves_at.items() if end > first}
            if len(leaves_at) < self._seats + patrons.MOST_STANDING_BEHIND:
                away = [bettor for bettor in self._regulars if bettor not in leaves_at]
                is_regular = random.random() < patrons.SHARE_OF_REGULARS
                bettor = random.choice(away) if is_regular else f"visit {next(self._visit_ids)}"
                visitor = Visitor.arriving(random, self._regulars.get(bettor), self._table_rules)
                stay = hands[first : first + visitor.hands_to_stay]
                while not visitor.buy_ins or visitor.buys_more(random):
                    visitor.buy_chips(random)
                bought_minor, stayed = visitor.chips_minor, self._play_visit(bettor, visitor, stay, ious)
                leaves_at[bettor] = first + stayed
                self.stays.append(Stay(bettor, first, stayed, bought_minor))
        return ious

    def _play_visit(self, bettor: str, visitor: Visitor, hands: Sequence[DealtHand], ious: list[IouRecord]) -> int:
        """Bet until the hands or the patron's chips run out, add to `ious`, and return the number of hands stayed."""
        random, table_rules, owed_minor = self._random, self._table_rules, 0
        dice = _VisitDice(self._draws, visitor, table_rules, len(hands))
        for number, hand in enumerate(hands):
            dice.hand = number
            if bets := hand.bets_of(visitor, dice):
                lost_minor, commission_minor = hand.place(bettor, bets)
                visitor.chips_minor -= lost_minor
                owed_minor += commission_minor
            else:
                # In memory, a run of side bets goes on counting while the patron sits out.
                visitor.choose_side_bet(dice, table_rules, hand.before)
            leaves = visitor.chips_minor <= 0 or hand is hands[-1]
            if owed_minor and (leaves or hand.ends_shoe) and table_rules.commission_timing is Timing.IOU:
                unpaid_minor = owed_minor if random.random() < patrons.SHARE_OF_IOUS_UNPAID else 0
                ious.append(IouRecord(hand.dealer, bettor, unpaid_minor))
                owed_minor = 0
            if leaves:
                break
        return number + 1

    def _box(self, dealer: str, hands: int) -> BoxRecord:
        """Return a shift's net over/short. Only mispays reach it, since an unrecorded buy-in cancels out."""
        mispays = self._draws.choice((-1, 1), self._draws.binomial(hands, ChanceOf.MISPAY))
        return BoxRecord(int(mispays.sum()) * MISPAID_UNITS * UNIT_MINOR, {dealer: hands})


class MemoryFloor:
    """A floor of honest tables. The same seed and days give the same play."""

    def __init__(self, seed: int, tables: int = TABLES) -> None:
        self._tables = [_MemoryTable(index, tables, seed) for index in range(tables)]

    def play(self, day: date) -> list[TableDay]:
        return [table.play(day) for table in self._tables]

    def play_with_stays(self, day: date) -> list[tuple[TableDay, list[Stay]]]:
        return [(table.play(day), table.stays) for table in self._tables]


def _traits(days: Iterable[TableDay], unit_minor: int) -> dict[str, float]:
    """Measure the traits of a floor on which the detectors' error rates depend."""
    sums: Counter[str] = Counter()
    for day in days:
        hands = [hand for shoe in day.shoes for hand in shoe.hands]
        bets = [bet for hand in hands for bet in hand.bets]
        bettors = {bettor for bettor, *_ in bets}
        sums.update(
            days=1,
            hands=len(hands),
            bets=len(bets),
            side_bets=sum(wager not in ("player", "banker") for _, wager, _, _ in bets),
            staked=sum(stake for _, _, stake, _ in bets),
            bettors=len(bettors),
            strangers=sum(type_of(bettor) == "visit" for bettor in bettors),
            variance=luck.evidence(stakes_of(day)).get(day.table, [0])[-1],
            boxes=len(day.boxes),
            squared=sum(box.over_short_minor**2 for box in day.boxes),
            ious=len(day.ious),
            unpaid=sum(iou.unpaid_minor > 0 for iou in day.ious),
        )

    def per(part: str, whole: str) -> float:
        return sums[part] / max(1, sums[whole])

    return {
        "hands a table-day": per("hands", "days"),
        "bettors a table-day": per("bettors", "days"),
        "strangers among them, %": 100 * per("strangers", "bettors"),
        "bets a hand": per("bets", "hands"),
        "side bets and Ties, %": 100 * per("side_bets", "bets"),
        "average stake": per("staked", "bets") / unit_minor,
        "standard deviation of a table-day": per("variance", "days") ** 0.5 / unit_minor,
        "over/short of a box, root mean square": per("squared", "boxes") ** 0.5 / unit_minor,
        "IOUs a table-day": per("ious", "days"),
        "IOUs left short, %": 100 * per("unpaid", "ious"),
    }


def compare_with_database(seed: int) -> dict[str, tuple[float, float]]:
    """Return each trait of the simulated play in the database, beside that of as many tables and days in memory."""
    dealt = Entry.objects.filter(kind=EntryKind.HAND, book__table__simulated=True)
    played = set(dealt.values_list("book", "gaming_day").distinct())
    if not played:
        raise WrongState("nothing_simulated", "There is nothing to compare. Run `simulate --hands-a-day 1000` first.")
    floor = MemoryFloor(seed, len({table for table, _ in played}))

    def in_memory() -> Iterator[TableDay]:
        for number in range(len({day for _, day in played})):
            yield from floor.play(FIRST_DAY + timedelta(days=number))

    real = _traits((read_table_day(*each) for each in sorted(played)), unit_minor())
    return {trait: (real[trait], figure) for trait, figure in _traits(in_memory(), UNIT_MINOR).items()}
