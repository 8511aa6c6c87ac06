"""Planting faults on a simulated floor. Each changes what happens on the felt, and never the record of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from random import Random

from casino.core.errors import AgainstRules
from casino.core.house import currency
from casino.simulation.cheats import Cheat, DragonCounter, FirstCardCheat
from casino.simulation.crowd import Crowd
from casino.simulation.custody import Custody
from casino.simulation.faults import COUNTED_SHOES_A_DAY, Fault
from casino.simulation.patrons import Regular
from casino.simulation.plans import Crew, unit_minor
from casino.simulation.shoe import ShuffledShoe
from casino.staff.models import User
from tables.transaction import TableTransaction

_DRAGON_TABLE = 1
# The index of the table for each fault that has one. A small floor uses its first instead.
_TABLES = {Fault.FIRST_CARD: 0, Fault.DRAGON_COUNTER: _DRAGON_TABLE, Fault.SKIMMED_DROP: 2, Fault.UNSHUFFLED_CARDS: 3}


def require_room(sizes: Mapping[Fault, int], tables: int) -> None:
    if Fault.DRAGON_COUNTER in sizes and tables <= _DRAGON_TABLE:
        raise AgainstRules("invalid_fault", "A Dragon 7 counter needs two tables or more: the second offers that bet.")


@dataclass
class Planted:
    """On whom a fault fell, and how much of it there has been so far."""

    on: str
    done: int = 0


class Plot:
    """A floor's faults. Those that take weeks to show run throughout; the two quick ones come on the last day."""

    def __init__(self, sizes: Mapping[Fault, int], crew: Crew, numbers: range, days: Sequence[date]) -> None:
        self.sizes, self.days = sizes, days
        self.tables = {fault: numbers[index if index < len(numbers) else 0] for fault, index in _TABLES.items()}
        # These shifts have every table open.
        self.dealers = {
            Fault.OVERPAYING_DEALER: crew.dealer(0, days[0].toordinal(), shift=1),
            Fault.FORGIVEN_COMMISSION: crew.dealer(0, days[0].toordinal(), shift=2),
        }
        self.cards = {
            Fault.FIRST_CARD: f"SIM{self.tables[Fault.FIRST_CARD]:02}901",
            Fault.DRAGON_COUNTER: f"SIM{self.tables[Fault.DRAGON_COUNTER]:02}902",
        }
        names = {fault: f"table SIM-{number}" for fault, number in self.tables.items()}
        names |= {fault: f"dealer {dealer.username}" for fault, dealer in self.dealers.items()}
        names |= {fault: f"patron {card}" for fault, card in self.cards.items()}
        self.planted = {fault: Planted(names[fault]) for fault in sizes}

    def summary(self) -> list[str]:
        """What was really done, which a short run may leave below the size that was asked for."""
        lines = []
        for fault, planted in self.planted.items():
            done = planted.done
            what = {
                Fault.OVERPAYING_DEALER: f"overpaid {currency().grouped(done)} in all",
                Fault.SKIMMED_DROP: f"lost {currency().grouped(done)} from its boxes",
                Fault.FORGIVEN_COMMISSION: f"let {self.sizes[fault]}% of IOUs go, in {done} shifts",
                Fault.FIRST_CARD: f"knew the first card for {done} hands on {self.days[-1]}",
                Fault.DRAGON_COUNTER: f"counted {done} shoes",
                Fault.UNSHUFFLED_CARDS: f"had {done} cards in new-deck order on {self.days[-1]}",
            }
            lines.append(f"Planted {fault}: {planted.on} {what[fault]}.")
        return lines


class TablePlot:
    """The part of a plot that falls at one table."""

    def __init__(self, plot: Plot, number: int, random: Random, crowd: Crowd, custody: Custody) -> None:
        self._plot, self._random, self._crowd, self._custody = plot, random, crowd, custody
        self._here = {fault for fault in plot.sizes if plot.tables.get(fault) == number}
        self._day: date | None = None
        self._cheats: dict[Fault, Cheat] = {}
        self._to_skim_minor = self._shoes_to_count = 0

    def _is_by(self, fault: Fault, dealer: User | None) -> bool:
        return self._day is not None and fault in self._plot.sizes and self._plot.dealers[fault] == dealer

    def _is_due(self, fault: Fault) -> bool:
        return fault in self._here and self._day == self._plot.days[-1] and not self._plot.planted[fault].done

    def start_day(self, day: date) -> None:
        self._day, sizes = day, self._plot.sizes
        if Fault.SKIMMED_DROP in self._here:
            self._to_skim_minor = sizes[Fault.SKIMMED_DROP] * unit_minor()
        if Fault.DRAGON_COUNTER in self._here:
            size = sizes[Fault.DRAGON_COUNTER]
            a_day = max(COUNTED_SHOES_A_DAY, math.ceil(size / len(self._plot.days)))
            self._shoes_to_count = min(a_day, size - self._plot.planted[Fault.DRAGON_COUNTER].done)

    def end_day(self) -> None:
        """Live play, which may follow, is honest."""
        self._day, self._to_skim_minor, self._shoes_to_count = None, 0, 0

    def start_shift(self, dealer: User) -> None:
        self._crowd.forgiven_ious = None
        if self._is_by(Fault.FORGIVEN_COMMISSION, dealer):
            self._crowd.forgiven_ious = self._plot.sizes[Fault.FORGIVEN_COMMISSION] / 100
            self._plot.planted[Fault.FORGIVEN_COMMISSION].done += 1

    def before_count(self, dealer: User | None) -> None:
        custody, planted = self._custody, self._plot.planted
        if self._is_by(Fault.OVERPAYING_DEALER, dealer):
            overpaid = min(custody.tray_minor, self._plot.sizes[Fault.OVERPAYING_DEALER] * unit_minor())
            custody.tray_minor -= overpaid
            planted[Fault.OVERPAYING_DEALER].done += overpaid
        if skimmed := min(self._to_skim_minor, custody.box_minor):
            custody.box_minor -= skimmed
            self._to_skim_minor -= skimmed
            planted[Fault.SKIMMED_DROP].done += skimmed

    def after_shuffle(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        sizes, planted = self._plot.sizes, self._plot.planted
        if self._is_due(Fault.UNSHUFFLED_CARDS):
            shoe.leave_unshuffled(self._random, sizes[Fault.UNSHUFFLED_CARDS])
            planted[Fault.UNSHUFFLED_CARDS].done = sizes[Fault.UNSHUFFLED_CARDS]
            planted[Fault.UNSHUFFLED_CARDS].on += f", shoe {tx.require_shoe().record.number},"
        if self._is_due(Fault.FIRST_CARD):
            self._seat(tx, Fault.FIRST_CARD, FirstCardCheat)
        if self._shoes_to_count:
            self._seat(tx, Fault.DRAGON_COUNTER, DragonCounter)
            self._shoes_to_count -= 1
            planted[Fault.DRAGON_COUNTER].done += 1
        elif counter := self._seated(Fault.DRAGON_COUNTER):
            counter.hands_to_stay = 0

    def after_bets(self, positions: set[int | None]) -> None:
        cheat = self._seated(Fault.FIRST_CARD)
        if cheat and cheat.position_id in positions:
            planted = self._plot.planted[Fault.FIRST_CARD]
            planted.done += 1
            if planted.done >= self._plot.sizes[Fault.FIRST_CARD]:
                cheat.hands_to_stay = 0

    def _seated(self, fault: Fault) -> Cheat | None:
        cheat = self._cheats.get(fault)
        return cheat if cheat and self._crowd.visitors.get(cheat.position_id) is cheat else None

    def _seat(self, tx: TableTransaction, fault: Fault, kind: type[Cheat]) -> None:
        if not self._seated(fault):
            regular = Regular(self._plot.cards[fault], usual_bets=2, has_credit=False)
            stake_minor = regular.usual_bets * (tx.table.rules.table_rules.min_bet_minor or 0)
            self._cheats[fault] = kind(regular, stake_minor, hands_to_stay=10**6)
            self._crowd.make_room_for(tx, self._cheats[fault])
