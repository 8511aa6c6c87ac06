"""The faults that can be planted for the alerts to find, and how the simulator plants them.

A fault changes what happens at the table, and never how it is recorded.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from random import Random
from typing import NamedTuple

from casino.core.errors import AgainstRules, quoted
from casino.core.house import currency
from casino.simulation.custody import Custody
from casino.simulation.patrons import SHARE_OF_IOUS_UNPAID, Cheat, DragonCounter, FirstCardCheat
from casino.simulation.plans import DRAGON_TABLE, SimulatedStaff, unit_minor
from casino.simulation.rated_patrons import RatedPatrons
from casino.simulation.seating import Seating
from casino.simulation.shoe import ShuffledShoe
from casino.staff.models import User
from tables.transaction import TableTransaction


class Fault(StrEnum):
    OVERPAYING_DEALER = "overpaying-dealer"
    SKIMMED_DROP = "skimmed-drop"
    FORGIVEN_COMMISSION = "forgiven-commission"
    FIRST_CARD = "first-card"
    DRAGON_COUNTER = "dragon-counter"
    UNSHUFFLED_CARDS = "unshuffled-cards"
    SKIMMED_RATED_DROP = "skimmed-rated-drop"


class Size(NamedTuple):
    """A fault's default and largest size, and how a size is written. Amounts are in simulated "1" chips."""

    usual: int
    largest: int
    wording: str


SIZES = {
    Fault.OVERPAYING_DEALER: Size(200, 5000, "{} a shift"),
    Fault.SKIMMED_DROP: Size(150, 5000, "{} a day"),
    Fault.FORGIVEN_COMMISSION: Size(5, 100, "{}% of IOUs"),
    Fault.FIRST_CARD: Size(100, 500, "{} hands"),
    Fault.DRAGON_COUNTER: Size(40, 1000, "{} shoes"),
    Fault.UNSHUFFLED_CARDS: Size(52, 312, "{} cards"),
    Fault.SKIMMED_RATED_DROP: Size(500, 50_000, "{} a day"),
}
COUNTED_SHOES_A_DAY = 4  # A card counter sits through about one shift a day.
# The index of the keyed table for each fault that has one. A floor without that table uses its first.
_TABLES = {Fault.FIRST_CARD: 0, Fault.DRAGON_COUNTER: DRAGON_TABLE, Fault.SKIMMED_DROP: 2, Fault.UNSHUFFLED_CARDS: 3}
_SKIMS = (Fault.SKIMMED_DROP, Fault.SKIMMED_RATED_DROP)


def parse_fault(text: str) -> tuple[Fault, int]:
    """Read a fault and its size from text such as `skimmed-drop` or `skimmed-drop=75`."""
    name, has_size, size = text.strip().lower().partition("=")
    if name not in SIZES:
        raise AgainstRules(
            "unknown_fault", "{name} is not a fault; they are {faults}.", name=quoted(name), faults=", ".join(Fault)
        )
    fault = Fault(name)
    usual, largest, wording = SIZES[fault]
    if not has_size:
        return fault, usual
    if not (size.isdecimal() and len(size) < 9 and 1 <= int(size) <= largest):
        raise AgainstRules(
            "invalid_fault",
            "The size of {fault} is a whole number, from 1 to {largest}.",
            fault=fault,
            largest=wording.format(largest),
        )
    return fault, int(size)


def require_room(sizes: Mapping[Fault, int], keyed: int, rated: int) -> None:
    if Fault.DRAGON_COUNTER in sizes and keyed <= DRAGON_TABLE:
        raise AgainstRules("invalid_fault", "A Dragon 7 counter needs two tables or more: the second offers that bet.")
    for fault in sizes:
        if fault in _TABLES and not keyed:
            raise AgainstRules("invalid_fault", "{fault} needs a table that keys its bets.", fault=fault)
        if fault is Fault.SKIMMED_RATED_DROP and not rated:
            raise AgainstRules("invalid_fault", "{fault} needs a rated table; add --rated 1.", fault=fault)


@dataclass
class Planted:
    """The dealer, table or patron that a fault was planted on, and how much of it has been done so far."""

    on: str
    done: int = 0


class FloorFaults:
    """The faults planted on one floor.

    The first-card cheat and the unshuffled cards come on the last day. The other faults run throughout.
    """

    def __init__(
        self, sizes: Mapping[Fault, int], staff: SimulatedStaff, numbers: range, keyed: int, days: Sequence[date]
    ) -> None:
        """The first `keyed` of the tables' `numbers` key their bets, and the rest are rated."""
        self.sizes, self.days = sizes, days
        self.tables = {fault: numbers[index if index < keyed else 0] for fault, index in _TABLES.items()}
        self.tables[Fault.SKIMMED_RATED_DROP] = numbers.start + keyed
        # Every table is open in the second and third shifts, so these dealers work every day.
        self.dealers = {
            Fault.OVERPAYING_DEALER: staff.dealer(0, days[0], shift=1),
            Fault.FORGIVEN_COMMISSION: staff.dealer(0, days[0], shift=2),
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
        """Describe what was really done. In a short run, that may be less than the size that was asked for."""
        lines = []
        for fault, planted in self.planted.items():
            done = planted.done
            what = {
                Fault.OVERPAYING_DEALER: f"overpaid {currency().grouped(done)} in all",
                **dict.fromkeys(_SKIMS, f"lost {currency().grouped(done)} from its boxes"),
                Fault.FORGIVEN_COMMISSION: f"let {self.sizes[fault]}% of IOUs go, in {done} shifts",
                Fault.FIRST_CARD: f"knew the first card for {done} hands on {self.days[-1]}",
                Fault.DRAGON_COUNTER: f"counted {done} shoes",
                Fault.UNSHUFFLED_CARDS: f"had {done} cards in new-deck order on {self.days[-1]}",
            }
            lines.append(f"Planted {fault}: {planted.on} {what[fault]}.")
        return lines


class TableFaults:
    """Carries out the faults that any table can have. The table calls it at each point where one could happen."""

    def __init__(self, floor: FloorFaults, number: int, patrons: Seating | RatedPatrons, custody: Custody) -> None:
        self._floor, self._patrons, self._custody = floor, patrons, custody
        self._here = {fault for fault in floor.sizes if floor.tables.get(fault) == number}
        self._day: date | None = None
        self._to_skim_minor: dict[Fault, int] = {}

    def _is_culprit(self, fault: Fault, dealer: User | None) -> bool:
        return self._day is not None and fault in self._floor.sizes and self._floor.dealers[fault] == dealer

    def start_day(self, day: date) -> None:
        self._day = day
        self._to_skim_minor = {skim: self._floor.sizes[skim] * unit_minor() for skim in _SKIMS if skim in self._here}

    def end_day(self) -> None:
        """Stop every fault, so that any live play that follows is honest."""
        self._day, self._to_skim_minor = None, {}

    def start_shift(self, dealer: User) -> None:
        self._patrons.share_of_ious_unpaid = SHARE_OF_IOUS_UNPAID
        if self._is_culprit(Fault.FORGIVEN_COMMISSION, dealer):
            self._patrons.share_of_ious_unpaid = self._floor.sizes[Fault.FORGIVEN_COMMISSION] / 100
            self._floor.planted[Fault.FORGIVEN_COMMISSION].done += 1

    def before_count(self, dealer: User | None) -> None:
        custody, planted = self._custody, self._floor.planted
        if self._is_culprit(Fault.OVERPAYING_DEALER, dealer):
            overpaid = min(custody.tray_minor, self._floor.sizes[Fault.OVERPAYING_DEALER] * unit_minor())
            custody.tray_minor -= overpaid
            planted[Fault.OVERPAYING_DEALER].done += overpaid
        for skim, wanted_minor in self._to_skim_minor.items():
            skimmed = min(wanted_minor, custody.box_minor)
            custody.box_minor -= skimmed
            self._to_skim_minor[skim] -= skimmed
            planted[skim].done += skimmed


class KeyedTableFaults(TableFaults):
    """Adds the faults of the shoe and of cheating patrons, which are planted only where bets are keyed."""

    def __init__(self, floor: FloorFaults, number: int, random: Random, seating: Seating, custody: Custody) -> None:
        super().__init__(floor, number, seating, custody)
        self._random, self._seating = random, seating
        self._cheats: dict[Fault, Cheat] = {}
        self._shoes_to_count = 0

    def _is_due_on_last_day(self, fault: Fault) -> bool:
        return fault in self._here and self._day == self._floor.days[-1] and not self._floor.planted[fault].done

    def start_day(self, day: date) -> None:
        super().start_day(day)
        if Fault.DRAGON_COUNTER in self._here:
            size = self._floor.sizes[Fault.DRAGON_COUNTER]
            a_day = max(COUNTED_SHOES_A_DAY, math.ceil(size / len(self._floor.days)))
            self._shoes_to_count = min(a_day, size - self._floor.planted[Fault.DRAGON_COUNTER].done)

    def end_day(self) -> None:
        super().end_day()
        self._shoes_to_count = 0

    def after_shuffle(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        sizes, planted = self._floor.sizes, self._floor.planted
        if self._is_due_on_last_day(Fault.UNSHUFFLED_CARDS):
            shoe.leave_unshuffled(self._random, sizes[Fault.UNSHUFFLED_CARDS])
            planted[Fault.UNSHUFFLED_CARDS].done = sizes[Fault.UNSHUFFLED_CARDS]
            planted[Fault.UNSHUFFLED_CARDS].on += f", shoe {tx.require_shoe().record.number},"
        if self._is_due_on_last_day(Fault.FIRST_CARD):
            self._seat_cheat(tx, Fault.FIRST_CARD, FirstCardCheat)
        if self._shoes_to_count:
            self._seat_cheat(tx, Fault.DRAGON_COUNTER, DragonCounter)
            self._shoes_to_count -= 1
            planted[Fault.DRAGON_COUNTER].done += 1
        elif counter := self._seated_cheat(Fault.DRAGON_COUNTER):
            counter.hands_to_stay = 0

    def after_bets(self, positions: set[int | None]) -> None:
        cheat = self._seated_cheat(Fault.FIRST_CARD)
        if cheat and cheat.position_id in positions:
            planted = self._floor.planted[Fault.FIRST_CARD]
            planted.done += 1
            if planted.done >= self._floor.sizes[Fault.FIRST_CARD]:
                cheat.hands_to_stay = 0

    def _seated_cheat(self, fault: Fault) -> Cheat | None:
        cheat = self._cheats.get(fault)
        return cheat if cheat and self._seating.visitors.get(cheat.position_id) is cheat else None

    def _seat_cheat(self, tx: TableTransaction, fault: Fault, kind: type[Cheat]) -> None:
        if not self._seated_cheat(fault):
            self._cheats[fault] = kind.with_card(self._floor.cards[fault], tx.table.rules.table_rules)
            self._seating.make_room_for(tx, self._cheats[fault])
