"""The tables of a simulated floor, and its staff."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from casino.core.house import currency
from casino.staff.accounts import named_staff
from casino.staff.models import User
from casino.staff.roles import Role
from ledger.journal import house_journal
from tables.models import Table
from tables.rules import Limits, TableRules, Timing


def unit_minor() -> int:
    """The value of the simulated "1" chip, which must split into quarters."""
    return max(100, currency().unit_minor)


class Plan(NamedTuple):
    kind: Table.Kind
    table_rules: TableRules
    # A table that closes opens in the day's second shift.
    closes_nightly: bool = False


def _table_rules(unit: int, minimum: int, maximum: int, side_bets: tuple[str, ...] = ()) -> TableRules:
    return TableRules(
        min_bet_minor=minimum * unit,
        max_bet_minor=maximum * unit,
        commission_step_minor=unit // 4,
        side_bets=side_bets,
        limits=dict.fromkeys(("tie", *side_bets), Limits(5 * unit, maximum // 20 * unit)),
    )


def plan_for(index: int, unit: int) -> Plan:
    """`unit` is the value of the "1" chip."""
    pairs, kind = ("player_pair", "banker_pair"), Table.Kind
    plans = [
        Plan(kind.MINI, _table_rules(unit, 25, 2000, pairs)),
        Plan(
            kind.MINI,
            _table_rules(unit, 25, 2000, ("dragon_7", "panda_8")).amended(banker_variant="three_card_7_pushes"),
        ),
        Plan(kind.MIDI, _table_rules(unit, 50, 5000, pairs).amended(pay_tables={"tie": {"win": Fraction(9)}})),
        Plan(kind.FULL, _table_rules(unit, 100, 10_000), closes_nightly=True),
        Plan(
            kind.MINI,
            _table_rules(unit, 25, 2000, ("lucky_6",)).amended(banker_variant="six_pays_half"),
            closes_nightly=True,
        ),
        Plan(kind.MIDI, _table_rules(unit, 50, 5000).amended(commission_timing=Timing.PAYOUT)),
    ]
    return plans[index % len(plans)]


@dataclass
class Crew:
    """Accounts that cannot sign in. Each dealer keeps to one shift, and moves on a table a day."""

    pit_boss: User
    cage: User
    dealers: list[list[User]]

    @classmethod
    def hire(cls, table_numbers: range, shifts: int) -> "Crew":
        dealers = [
            [_member(f"sim-dealer-{n}{chr(ord('a') + s)}", Role.DEALER) for n in table_numbers] for s in range(shifts)
        ]
        return cls(_member("sim-pit-boss", Role.PIT_BOSS), _member("sim-cage", Role.CAGE), dealers)

    def dealer(self, table_index: int, day_number: int, shift: int) -> User:
        team = self.dealers[shift % len(self.dealers)]
        return team[(table_index + day_number) % len(team)]

    def relief_dealer(self) -> User:
        """One who has no table."""
        return _member("sim-dealer-relief", Role.DEALER)


def _member(name: str, role: Role) -> User:
    with house_journal() as journal:
        member = named_staff(name, journal, role=role)
        if journal.has_seals_waiting:
            journal.log("staff_added", f"{name} was added for simulated play.", actor_id=None)
    return member
