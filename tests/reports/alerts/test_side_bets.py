"""The alert for side bets that come just when the cards left favour them."""

from datetime import date
from random import Random

import pytest

from reports.alerts import side_bets
from reports.alerts.detection import Case, SubjectDay
from reports.alerts.table_day import HandRecord, ShoeRecord, TableDay
from tables.baccarat import RANKS, SIDE_BETS, SUITS, Card, QuickOdds, shoe_states
from tables.rules import TableRules

STARTS = (380, 390, 400)


def examine(wager, *, counts):
    """The result for a patron who bets late in shoes: in the best few of many, or in the first few."""
    rules, odds, shoes = TableRules(side_bets=(wager,)), QuickOdds([SIDE_BETS[wager]]), []
    for number in range(60):
        cards = Random(number).sample([Card(rank, suit) for rank in RANKS for suit in SUITS] * 8, 405)
        hands = [HandRecord(n, n, None, n, n + 4, [("patron 1", wager, 100, 0)]) for n in STARTS]
        worth = odds.expectations(shoe_states(8, cards)[list(STARTS)]).sum()
        shoes.append((-worth * counts, number, ShoeRecord(number, number, rules, cards, hands)))
    figures = side_bets.evidence(TableDay("table 1", [shoe for *_, shoe in sorted(shoes)[:8]]))["patron 1"]
    window = [SubjectDay(date(2026, 3, 14), "table 1", figures)]
    return side_bets.DETECTOR.prepare(None)(Case("patron 1", window, window, 1e-4))


@pytest.mark.parametrize("wager", ["perfect_pair", "either_pair", "big_tiger", "super_lucky_7", "dragon_bonus_player"])
def test_a_counter_stands_out_from_a_patron_who_bets_as_late(wager):
    assert examine(wager, counts=True).chance < 1e-4
    assert examine(wager, counts=False) is None
