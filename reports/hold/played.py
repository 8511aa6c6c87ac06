"""Reading the hands that stand, and cutting their play into rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from casino.core.days import Days
from casino.core.db.queries import many_rows
from reports.draws import numbered
from reports.hold.play import BET_FIELDS, BetSums, Play
from reports.hold.scope import Cell, Cut, Row, Scope, cell_fields
from tables.models import Bet, Hand, Position, Rules

_HANDS_AT_ONCE = 4000
_HAND_FIELDS = ("pk", "shoe__rules_id", "shoe__imported", "entry__occurred_at", *cell_fields("entry__"))


class Batch(NamedTuple):
    """Hands under one set of rules, as `_HAND_FIELDS`, and their bets as `BET_FIELDS` and a position."""

    rules: Rules
    hands: list[Any]
    bets: list[Any]


def batches_in(scope: Scope) -> Iterator[Batch]:
    """In flat memory."""
    hands = Hand.objects.filter(scope.entries("entry__"), void__hand=None)
    in_order = hands.order_by("entry__book_id", "entry__gaming_day", "entry__sequence")
    rows, rules = in_order.values_list(*_HAND_FIELDS).iterator(_HANDS_AT_ONCE), dict[int, Rules]()
    while some := list(islice(rows, _HANDS_AT_ONCE)):
        by_rules = defaultdict(list)
        for hand in some:
            by_rules[hand[1]].append(hand)
        rules |= Rules.objects.in_bulk(by_rules.keys() - rules.keys())
        for rules_id, alike in by_rules.items():
            bets = Bet.objects.filter(hand__among=[hand[0] for hand in alike])
            yield Batch(rules[rules_id], alike, many_rows(bets.values_list(*BET_FIELDS, "position_id")))


class PlayInScope:
    """One pass over the bets, for all the cuts given."""

    def __init__(self, scope: Scope, cuts: Collection[Cut]) -> None:
        self.rows: defaultdict[Row, Play] = defaultdict(Play)
        self.rules_ids: defaultdict[Row, set[int]] = defaultdict(set)
        self._cuts, self._days = set(cuts), Days()
        for batch in batches_in(scope):
            self._add(batch)

    def _hour(self, hand: Any) -> int:
        """A hand that was corrected on a later day goes into its own day's last hour."""
        day = self._days.named(hand[5])
        return max(0, int((min(hand[3], day.ends_at) - day.starts_at).total_seconds() - 0.001) // 3600)

    def _add(self, batch: Batch) -> None:
        places, place_of_hand = numbered([(hand[4:], self._hour(hand), hand[2]) for hand in batch.hands])
        cells = [Cell._make(cell) for cell, _, _ in places]
        for cell in cells:
            self.rules_ids[cell.row(Cut.TABLE)].add(batch.rules.pk)

        plays: defaultdict[int, Play] = defaultdict(Play)
        if batch.bets:
            sums = BetSums(batch.rules.table_rules.exposure, batch.bets)
            place_of = dict(zip(map(itemgetter(0), batch.hands), place_of_hand.tolist(), strict=True))
            place_of_bet = np.array(list(map(place_of.__getitem__, sums.columns[0])))
            plays.update(sums.by_number(place_of_bet))
            table_days, table_day_of_place = numbered([cell[:2] for cell in cells])
            for cut in self._cuts & {Cut.BET, Cut.PATRON}:
                keys, key_of_bet = numbered(sums.columns[1] if cut is Cut.BET else _patrons(sums.columns[-1]))
                for number, play in sums.by_number(table_day_of_place[place_of_bet] * len(keys) + key_of_bet):
                    table_day, key = divmod(number, len(keys))
                    self.rows[Cell._make((*table_days[table_day], "", None)).row(cut, keys[key])].add(play)
        for place, hands in Counter(place_of_hand.tolist()).items():
            plays[place].hands = hands  # Those with no bets count too.
            _, hour, imported = places[place]
            plays[place].imported_luck = float(plays[place].luck) if imported else 0.0
            for cut in self._cuts - {Cut.BET, Cut.PATRON}:
                self.rows[cells[place].row(cut, hour if cut is Cut.HOUR else None)].add(plays[place])


def _patrons(positions: tuple[int, ...]) -> list[int | None]:
    patron_of = dict(Position.objects.filter(pk__among=set(positions)).values_list("pk", "patron_id"))
    return list(map(patron_of.__getitem__, positions))
