"""One fault at a time, planted on a month of the honest floor. Only an alert about the culprit counts as a catch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from casino.simulation.cheats import dragon_is_due, side_for
from casino.simulation.faults import COUNTED_SHOES_A_DAY, Fault
from casino.simulation.shoe import ShuffledShoe
from casino.simulation.trials.dealing import DECK, DealtShoe
from casino.simulation.trials.floor import HANDS_A_DAY, SHIFTS, UNIT_MINOR, layout_for
from casino.simulation.trials.watching import Night
from reports.alerts import card_runs, commission, first_card, shortages, side_bets
from reports.alerts.examining import LONGEST_WINDOW, Detector, FloorDay, History, examine
from reports.alerts.raising import SHOES_A_DAY
from reports.alerts.records import BetRecord, ShoeRecord, TableDay

_CHEAT, _STAKE_MINOR = "patron -1", 50 * UNIT_MINOR
_DRAGON_TABLE = 1

Gather = Callable[[TableDay], dict[str, Any]]


def _raises(detector: Detector, days: Sequence[FloorDay], subject: str, tested: int = 0) -> bool:
    history = History(days[-LONGEST_WINDOW:], lambda *_: ())
    return bool(examine(detector, history, {}, only={subject}, tested_at_least=tested))


class Trial:
    """`nights` end with the month in which the fault runs. `culprit` picks the dealer or table."""

    def __init__(self, nights: Sequence[Night], culprit: int, random: Random) -> None:
        self._before, self._month = nights[:-LONGEST_WINDOW], nights[-LONGEST_WINDOW:]
        tables = len(nights[0].counts)
        self._table, self._dealer = f"table {culprit % tables}", f"dealer {culprit % (SHIFTS * tables)}"
        self._random, self._draws = random, np.random.default_rng(random.getrandbits(128))
        self._table_rules, self._shoes_a_day = layout_for(_DRAGON_TABLE).table_rules, SHOES_A_DAY * tables

    def caught_after(self, fault: Fault, size: int) -> int | None:
        """In nights, or for unshuffled cards in hands. None is a miss."""
        return {
            Fault.OVERPAYING_DEALER: self._overpay,
            Fault.SKIMMED_DROP: self._skim,
            Fault.FORGIVEN_COMMISSION: self._forgive,
            Fault.FIRST_CARD: self._know_first_card,
            Fault.DRAGON_COUNTER: self._count_dragons,
            Fault.UNSHUFFLED_CARDS: self._leave_unshuffled,
        }[fault](size)

    def _inside_job(
        self, detector: Detector, gather: Gather, subject: str, tamper: Callable[[TableDay], TableDay]
    ) -> int | None:
        days = [night.evidence for night in self._before]
        for number, night in enumerate(self._month, 1):
            tables = [
                {"table": counts.table, detector.kind: gather(tamper(counts))}
                if subject in (counts.table, *(dealer for box in counts.boxes for dealer in box.hands_by_dealer))
                else honest
                for counts, honest in zip(night.counts, night.evidence.tables, strict=True)
            ]
            days.append(FloorDay(night.evidence.day, tables))
            if _raises(detector, days, subject):
                return number
        return None

    def _overpay(self, size: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            boxes = [
                box._replace(over_short_minor=box.over_short_minor - size * UNIT_MINOR)
                if self._dealer in box.hands_by_dealer
                else box
                for box in day.boxes
            ]
            return day._replace(boxes=boxes)

        return self._inside_job(shortages.DETECTOR, shortages.evidence, self._dealer, tamper)

    def _skim(self, size: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            first, *others = day.boxes
            skimmed = first._replace(over_short_minor=first.over_short_minor - size * UNIT_MINOR)
            return day._replace(boxes=[skimmed, *others])

        return self._inside_job(shortages.DETECTOR, shortages.evidence, self._table, tamper)

    def _forgive(self, percent: int) -> int | None:
        def tamper(day: TableDay) -> TableDay:
            # The test counts IOUs, so any unpaid amount will do.
            ious = [
                iou._replace(unpaid_minor=UNIT_MINOR * (self._random.random() < percent / 100))
                if iou.dealer == self._dealer
                else iou
                for iou in day.ious
            ]
            return day._replace(ious=ious)

        return self._inside_job(commission.DETECTOR, commission.evidence, self._dealer, tamper)

    def _cheat(self, detector: Detector, gather: Gather, visits: Iterator[list[ShoeRecord]]) -> int | None:
        """A patron's test needs only their own bets, and the number of others who are tested that night."""
        days = []
        for number, (night, shoes) in enumerate(zip(self._month, visits, strict=False), 1):
            evidence = {"table": self._table, detector.kind: gather(TableDay(self._table, shoes))}
            days.append(FloorDay(night.evidence.day, [evidence]))
            if _raises(detector, days, _CHEAT, night.patrons_tested(detector.kind) + 1):
                return number
        return None

    def _shoes(self) -> Iterator[DealtShoe]:
        while True:
            yield DealtShoe.shuffled(self._table_rules, self._draws)

    def _bet(self, wager: str, ending: int) -> BetRecord:
        layout = layout_for(_DRAGON_TABLE)
        return _CHEAT, wager, _STAKE_MINOR, int(layout.settlements(layout.wagers.index(wager), _STAKE_MINOR)[ending, 0])

    def _know_first_card(self, hands: int) -> int | None:
        shoes, dealt, source = list[ShoeRecord](), 0, self._shoes()
        while dealt < HANDS_A_DAY:
            shoe = next(source)
            bets = [
                [self._bet(side_for(shoe.cards[start]), ending)] if number < hands else []
                for number, (start, ending) in enumerate(zip(shoe.starts, shoe.endings, strict=True), dealt)
            ]
            shoes.append(shoe.record(len(shoes), bets))
            dealt += len(bets)
        return self._cheat(first_card.DETECTOR, first_card.evidence, iter([shoes]))

    def _count_dragons(self, shoes: int) -> int | None:
        def counted(shoe: DealtShoe) -> ShoeRecord:
            bets = [
                [self._bet("dragon_7", ending)] if dragon_is_due(self._table_rules.decks, shoe.cards[:start]) else []
                for start, ending in zip(shoe.starts, shoe.endings, strict=True)
            ]
            return shoe.record(0, bets)

        played = map(counted, islice(self._shoes(), shoes))
        visits = iter(lambda: list(islice(played, COUNTED_SHOES_A_DAY)), [])
        return self._cheat(side_bets.DETECTOR, side_bets.evidence, visits)

    def _leave_unshuffled(self, cards: int) -> int | None:
        """The shoe is looked at after each hand, and a run that shows only on its last hand is a miss."""
        pack = ShuffledShoe(self._random, self._table_rules.decks, self._table_rules.cut_card)
        cards_before = pack.leave_unshuffled(self._random, cards)
        dealt = DealtShoe(
            self._table_rules, np.array([DECK.index(card) for card in pack.draw(52 * self._table_rules.decks)])
        )
        before = islice(self._shoes(), card_runs.EARLIER_SHOES)
        earlier = [shoe.record(number)._replace(hands=()) for number, shoe in enumerate(before)]
        shoe = dealt.record(len(earlier))
        from_the_run = [hand for hand in shoe.hands[:-1] if hand.end > cards_before - dealt.burnt]
        for number, hand in enumerate(from_the_run, 1):
            so_far = shoe._replace(cards=shoe.cards[: hand.end], hands=shoe.hands[: hand.number])
            runs = card_runs.evidence(TableDay(self._table, [so_far], earlier))
            now = FloorDay(self._month[0].evidence.day, [{"table": self._table, card_runs.DETECTOR.kind: runs}])
            if _raises(card_runs.DETECTOR, [now], f"shoe {shoe.id}", self._shoes_a_day):
                return number
        return None
