"""An honest floor in memory. It has the simulator's tables, patrons, rota and mistakes, and no books."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from itertools import count
from random import Random

import numpy as np

from casino.simulation import crowd, game
from casino.simulation.patrons import REGULARS, Visitor, busyness_at, regulars_of
from casino.simulation.plans import plan_for
from casino.simulation.trials.betting import Bets, Felt, Layout
from casino.simulation.trials.dealing import DealtShoe
from reports.alerts.card_runs import EARLIER_SHOES
from reports.alerts.records import BetRecord, BoxRecord, IouRecord, ShoeRecord, TableDay
from tables.rules import Timing
from tables.setup import DEFAULT_SEATS

TABLES, HANDS_A_DAY, SHIFTS = 20, 1000, 3
UNIT_MINOR = 100
_FIRST_HOUR = 6


@cache
def layout_for(index: int) -> Layout:
    table_rules = plan_for(index, UNIT_MINOR).table_rules
    return next((layout_for(n) for n in range(index) if layout_for(n).table_rules == table_rules), None) or Layout(
        table_rules
    )


def dealer_at(index: int, day: date, shift: int, tables: int) -> str:
    """Each keeps to one shift, and moves on a table a day."""
    return f"dealer {shift * tables + (index + day.toordinal()) % tables}"


class HonestTable:
    def __init__(self, index: int, tables: int, seed: int) -> None:
        self._index, self._tables, self._layout = index, tables, layout_for(index)
        self._random = Random(f"{seed} {index}")
        self._draws = np.random.default_rng(self._random.getrandbits(128))
        self._seats = DEFAULT_SEATS[plan_for(index, UNIT_MINOR).kind]
        self._regulars = regulars_of(self._random, index, self._layout.table_rules)
        self._visit_ids, self._shoe_numbers = count(index, tables), count(1)
        self._earlier: list[ShoeRecord] = []
        self._hands_due = 0

    def play(self, day: date) -> TableDay:
        shoes = list(self._shoes())
        felt = Felt(self._layout, shoes, self._random, self._draws)
        size = len(felt.shoe_of_hand)
        dealers = [dealer_at(self._index, day, shift, self._tables) for shift in range(SHIFTS)]
        dealer_of_hand = [dealers[hand * SHIFTS // size] for hand in range(size)]
        on_hand: list[list[BetRecord]] = [[] for _ in range(size)]
        ious = []
        for bettor, placed, end in self._visits(felt):
            for bets in placed:
                for hand, won in zip(bets.hands.tolist(), bets.house_wins.tolist(), strict=True):
                    on_hand[hand].append((bettor, bets.wager, bets.stake_minor, won))
            for hand, owed_minor in self._commission_due(felt, placed, end):
                ious.append(IouRecord(dealer_of_hand[hand], bettor, owed_minor * self._goes_unpaid()))
        records, first = [], 0
        for shoe in shoes:
            hands = slice(first, first := first + len(shoe.starts))
            records.append(shoe.record(next(self._shoe_numbers), on_hand[hands], dealer_of_hand[hands]))
        earlier, self._earlier = self._earlier, [shoe._replace(hands=()) for shoe in records[-EARLIER_SHOES:]]
        boxes = [self._box(dealer, hands) for dealer, hands in Counter(dealer_of_hand).items()]
        return TableDay(f"table {self._index}", records, earlier, boxes, ious)

    def _shoes(self) -> Iterator[DealtShoe]:
        """Whole shoes, so a day that runs over is made up for by the next."""
        self._hands_due += HANDS_A_DAY
        while self._hands_due > 0:
            shoe = DealtShoe.shuffled(self._layout.table_rules, self._draws)
            self._hands_due -= len(shoe.starts)
            yield shoe

    def _visits(self, felt: Felt) -> Iterator[tuple[str, list[Bets], int]]:
        random, size = self._random, len(felt.shoe_of_hand)
        busyness = np.array([busyness_at(_FIRST_HOUR + hour) for hour in range(24)])[np.arange(size) * 24 // size]
        arrivals = np.flatnonzero(self._draws.random(size) < busyness * self._seats / crowd.HANDS_A_VISIT)
        leaves_at: dict[str, int] = {}
        cards = {f"patron {self._index * REGULARS + n}": regular for n, regular in enumerate(self._regulars)}
        # The day opens on those who were playing as the last one ended.
        for hand in [0] * round(busyness[0] * self._seats) + arrivals.tolist():
            leaves_at = {bettor: end for bettor, end in leaves_at.items() if end > hand}
            if len(leaves_at) < self._seats + crowd.MOST_BEHIND:
                away = [card for card in cards if card not in leaves_at]
                known = random.random() < crowd.KNOWN_PATRONS
                bettor = random.choice(away) if known else f"visit {next(self._visit_ids)}"
                visitor = Visitor.arriving(random, cards.get(bettor), self._layout.table_rules)
                placed, leaves_at[bettor] = felt.visit(visitor, hand)
                yield bettor, placed, leaves_at[bettor]

    def _commission_due(self, felt: Felt, placed: Sequence[Bets], end: int) -> Iterator[tuple[int, int]]:
        """After which hand an IOU is asked for, as a shoe or the visit ends, and its amount."""
        if self._layout.table_rules.commission_timing is Timing.IOU:
            shoes = felt.shoe_of_hand[np.concatenate([bets.hands for bets in placed])]
            owed = np.bincount(shoes, np.concatenate([bets.commissions for bets in placed]))
            for shoe in np.flatnonzero(owed).tolist():
                yield min(end, int(felt.shoe_of_hand.searchsorted(shoe, "right"))) - 1, int(owed[shoe])

    def _goes_unpaid(self) -> bool:
        return self._random.random() < crowd.UNPAID_IOUS

    def _box(self, dealer: str, hands: int) -> BoxRecord:
        """An unrecorded buy-in leaves the tray short and the box over alike, so only mispays reach the net."""
        mispays = self._draws.choice((-1, 1), self._draws.binomial(hands, game.MISPAYS))
        return BoxRecord(int(mispays.sum()) * game.MISPAID_CHIPS * UNIT_MINOR, {dealer: hands})


class HonestFloor:
    def __init__(self, seed: int, tables: int = TABLES) -> None:
        self._tables = [HonestTable(index, tables, seed) for index in range(tables)]

    def play(self, day: date) -> list[TableDay]:
        return [table.play(day) for table in self._tables]
