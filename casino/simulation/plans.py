"""The plan of a simulated floor: its tables, its staff, and how often honest staff make mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from casino.core.house import currency
from casino.staff.accounts import named_staff
from casino.staff.models import User
from casino.staff.roles import Role
from ledger.journal import house_journal
from tables.models import Table
from tables.rules import Limits, TableRules, Timing
from tables.transaction import TableTransaction

DRAGON_TABLE = 1  # The index of the plan that offers Dragon 7.
MISPAID_UNITS = 25


class ChanceOf:
    """The chance of each honest mistake, every time that it could be made."""

    MISPAY = 0.012  # Per hand. Mispays come to about 50 units a shift, either way.
    EACH_MISHAP = 0.0015  # Per hand: a misdeal, an exposed card and so on.
    DISPUTED_HAND = EACH_MISHAP / 4
    UNRECORDED_BUY_IN = 0.02
    MISKEYED_BUY_IN = 0.01
    MISKEYED_TRAY_COUNT = 0.1
    MISCOUNTED_BOX = 0.1
    SPOILT_SLIP = 0.12


def unit_minor() -> int:
    """Return the value of the simulated "1" chip, which must split into quarters."""
    return max(100, currency().unit_minor)


class TablePlan(NamedTuple):
    kind: Table.Kind
    table_rules: TableRules
    closes_nightly: bool = False  # Such a table opens again in the day's second shift.


def plan_for(index: int, unit: int) -> TablePlan:
    """Return the plan of the floor's table at this index. `unit` is the value of the "1" chip."""

    def rules(minimum: int, maximum: int, *side_bets: str) -> TableRules:
        return TableRules(
            min_bet_minor=minimum * unit,
            max_bet_minor=maximum * unit,
            commission_step_minor=unit // 4,
            side_bets=side_bets,
            limits=dict.fromkeys(("tie", *side_bets), Limits(5 * unit, maximum // 20 * unit)),
        )

    pairs, kind = ("player_pair", "banker_pair"), Table.Kind
    plans = [
        TablePlan(kind.MINI, rules(25, 2000, *pairs)),
        TablePlan(kind.MINI, rules(25, 2000, "dragon_7", "panda_8").amended(banker_variant="three_card_7_pushes")),
        TablePlan(kind.MIDI, rules(50, 5000, *pairs).amended(pay_tables={"tie": {"win": Fraction(9)}})),
        TablePlan(kind.FULL, rules(100, 10_000), closes_nightly=True),
        TablePlan(kind.MINI, rules(25, 2000, "lucky_6").amended(banker_variant="six_pays_half"), closes_nightly=True),
        TablePlan(kind.MIDI, rules(50, 5000).amended(commission_timing=Timing.PAYOUT)),
    ]
    return plans[index % len(plans)]


def dealer_on_rota(table_index: int, day: date, shift: int, tables: int) -> int:
    """Return the index of the dealer on duty. Each dealer keeps to one shift, and moves on by one table a day."""
    return shift * tables + (table_index + day.toordinal()) % tables


class SimulatedStaff:
    """The accounts that simulated play is recorded under. They are added if need be, and none can sign in."""

    def __init__(self, table_numbers: range, shifts: int) -> None:
        self._tables, self._shifts = len(table_numbers), shifts
        self.dealers = [
            hire(f"sim-dealer-{number}{chr(ord('a') + shift)}", Role.DEALER)
            for shift in range(shifts)
            for number in table_numbers
        ]
        self.pit_boss, self.cage = hire("sim-pit-boss", Role.PIT_BOSS), hire("sim-cage", Role.CAGE)

    def dealer(self, table_index: int, day: date, shift: int) -> User:
        return self.dealers[dealer_on_rota(table_index, day, shift % self._shifts, self._tables)]


def hire(name: str, role: Role) -> User:
    with house_journal() as journal:
        member = named_staff(name, journal, role=role)
        if journal.has_seals_waiting:
            journal.log("staff_added", f"{name} was added for simulated play.", actor_id=None)
    return member


@contextmanager
def acting(tx: TableTransaction, actor: User) -> Iterator[None]:
    """Record the block's actions under another member of staff."""
    before, tx.actor = tx.actor, actor
    try:
        yield
    finally:
        tx.actor = before
