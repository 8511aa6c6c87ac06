from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from django.core.management.base import CommandError

from casino.management.commands.alert_trials import as_text
from casino.simulation.faults import Fault
from casino.simulation.memory_floor import FIRST_DAY, DealtShoe, MemoryFloor, compare_with_database
from casino.simulation.trials import BandCoverage, HonestNights, Measurements, measure
from reports.alerts import luck
from reports.alerts.detectors import DETECTORS
from reports.alerts.stakes import stakes_of
from reports.hold.play import BetSums
from tables.baccarat import replay_deal_order
from tables.rules import TableRules
from tests.support.cast import run


def test_the_budgets_come_to_at_most_one_false_alarm_a_month():
    assert sum(share for detector in DETECTORS for share in detector.budget.values()) <= 1 + 1e-9


def test_shoes_dealt_in_memory_follow_the_drawing_rules():
    random = np.random.default_rng(1)
    for _ in range(30):
        shoe = DealtShoe.shuffled(TableRules(), random)
        record = shoe.record(1)
        replayed = [replay_deal_order(record.cards[hand.start : hand.end]).ending for hand in record.hands]
        assert replayed == [hand.ending for hand in shoe.hands]
        assert [hand.before.cards_to_cut < 0 for hand in shoe.hands[-2:]] == [False, True]


def test_the_luck_that_the_trials_measure_is_the_reports():
    for day in MemoryFloor(seed=1, tables=2).play(FIRST_DAY):
        hands = enumerate(hand for shoe in day.shoes for hand in shoe.hands)
        bets = [(number, wager, stake, -won, 0) for number, hand in hands for _, wager, stake, won in hand.bets]
        play = BetSums(day.shoes[0].table_rules.exposure, bets).total()
        expected = [play.actual_win, play.theo_win, play.variance]
        assert luck.evidence(stakes_of(day))[day.table][1:] == pytest.approx(expected, abs=1)


def test_a_table_that_loses_every_hand_is_beyond_luck_and_counted_as_an_alarm():
    def always_paying(shoe):
        paid = [hand._replace(bets=[("patron 1", "player", 100_00, -100_00)]) for hand in shoe.hands]
        return shoe._replace(hands=paid)

    floor, nights = MemoryFloor(seed=1, tables=1), HonestNights()
    nights.add(FIRST_DAY, floor.play(FIRST_DAY))
    assert nights.false_alarms.total() == 0
    (day,) = floor.play(FIRST_DAY + timedelta(days=1))
    nights.add(FIRST_DAY + timedelta(days=1), [day._replace(shoes=[always_paying(day.shoes[0])])])
    # The table, its dealer and the patron.
    assert nights.false_alarms["beyond_luck"] == 3


def test_a_month_of_trials_catches_large_faults_and_misses_tiny_ones(monkeypatch):
    large = [(Fault.OVERPAYING_DEALER, 200), (Fault.SKIMMED_DROP, 300), (Fault.FORGIVEN_COMMISSION, 20)]
    large += [(Fault.FIRST_CARD, 100), (Fault.DRAGON_COUNTER, 40), (Fault.UNSHUFFLED_CARDS, 52)]
    tiny = [(fault, 1) for fault, _ in large]
    monkeypatch.setattr("casino.simulation.trials.FAULTS", large + tiny)
    monkeypatch.setattr("casino.simulation.trials.BOLD_DAYS_A_MONTH", 20)
    measured = measure(seed=1, months=1, tables=2)

    assert {fault: [after is not None for after in trials] for fault, trials in measured.catches.items()} == {
        fault: [fault in large] * 2 for fault in large + tiny
    }
    assert [each.days for each in measured.coverage.values()] == [60, 20, 20]
    assert all(each.in_band >= 0.8 * each.days for each in measured.coverage.values())


def test_misses_are_printed_beside_catches():
    catches = {(Fault.SKIMMED_DROP, 75): [9, None, 30, 12], (Fault.UNSHUFFLED_CARDS, 7): [None]}
    measured = Measurements(
        1, 4, 20, catches, Counter(first_card=1, card_run=2), {"whales": BandCoverage(200, 190, 196)}
    )
    lines = [" ".join(line.split()) for line in as_text(measured).splitlines()]

    assert "| skimmed-drop | 75 a day | 75% | 1 of 4 | night 12 | night 30 |" in lines
    assert "| unshuffled-cards | 7 cards | 0% | 1 of 1 | - | - |" in lines
    assert "| all | 3 | 0.75 | 1.00 |" in lines
    assert "| whales | 200 | 95.0% | 98.0% |" in lines


@pytest.mark.slow
def test_the_floor_in_memory_is_like_the_simulators(db, clock):
    with pytest.raises(CommandError, match="nothing to compare"):
        run("alert_trials", "--compare")
    run("simulate", "--tables", "1", "--days", "2", "--hands-a-day", "1000")
    traits = compare_with_database(seed=1)
    for trait in ("hands a table-day", "bettors a table-day", "bets a hand", "IOUs a table-day"):
        in_the_database, in_memory = traits[trait]
        assert in_memory == pytest.approx(in_the_database, rel=0.25), trait
    assert run("alert_trials", "--compare").splitlines()[2].startswith("| hands a table-day ")
