"""The plan of a simulated floor: its tables, its staff, and how often honest staff make mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from casino.core.days import shift_at
from casino.core.house import currency
from casino.simulation.other_games import OTHER_GAMES, OtherGame
from casino.staff.accounts import named_staff
from casino.staff.models import User
from casino.staff.roles import Role
from ledger.journal import house_journal
from tables.models import BACCARAT, Table
from tables.rules import Limits, TableRules, Timing, Tracking
from tables.transaction import TableTransaction

DRAGON_TABLE = 1  # The index of the plan that offers Dragon 7.
MISPAID_UNITS = 25
SHUFFLE = timedelta(minutes=6)
HANDS_A_SHOE = 80
_RATED_HANDS_PER_HOUR = 45
# The standard deviation of each supervisor's error, as a share of the real average bet.
_SUPERVISORS_ERRORS = (0.1, 0.15, 0.2)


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
    RATING_LEFT_OPEN = 0.05
    MISKEYED_RATING = 0.01


def unit_minor() -> int:
    """Return the value of the simulated "1" chip, which must split into quarters."""
    return max(100, currency().unit_minor)


class Recording(Enum):
    """How much of a table's play reaches the books. All but the first are rated."""

    BETS = auto()
    CARDS = auto()
    RESULTS = auto()
    COUNTS = auto()


class TablePlan(NamedTuple):
    kind: Table.Kind
    table_rules: TableRules
    closes_nightly: bool = False  # Such a table opens again in the day's second shift.
    recording: Recording = Recording.BETS
    other_game: OtherGame | None = None
    pit: str = ""
    is_premium: bool = False

    @property
    def game(self) -> str:
        return self.other_game.name if self.other_game else BACCARAT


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


def _rated_plan(index: int, unit: int) -> TablePlan:
    like, recording = ((0, Recording.CARDS), (4, Recording.RESULTS), (5, Recording.COUNTS))[index % 3]
    keyed = plan_for(like, unit)
    table_rules = keyed.table_rules.amended(tracking=Tracking.RATINGS, hands_per_hour=_RATED_HANDS_PER_HOUR)
    return TablePlan(Table.Kind.MINI, table_rules, closes_nightly=True, recording=recording)


def _plan_of_other_game(index: int, unit: int) -> TablePlan:
    game = OTHER_GAMES[index % len(OTHER_GAMES)]
    table_rules = TableRules(
        min_bet_minor=game.limits[0] * unit,
        max_bet_minor=game.limits[1] * unit,
        tracking=Tracking.RATINGS,
        hands_per_hour=game.hands_per_hour,
        house_edge=game.house_edge,
        std_dev=game.std_dev,
    )
    return TablePlan(Table.Kind.MINI, table_rules, True, Recording.COUNTS, game, pit="Main")


def floor_plan(*, keyed: int, rated: int, other_games: int, premium: int, hands_a_day: int | None) -> list[TablePlan]:
    """Return the plans of a floor's tables in order. One with rated tables is divided into pits."""
    unit = unit_minor()
    plans = [plan_for(index, unit) for index in range(keyed)] + [_rated_plan(index, unit) for index in range(rated)]
    if rated or other_games:
        plans = [plan._replace(pit=("East", "West")[index % 2]) for index, plan in enumerate(plans)]
    plans += [_plan_of_other_game(index, unit) for index in range(other_games)]
    if hands_a_day:
        pace = round(hands_a_day / 24)
        plans[keyed:] = [p._replace(table_rules=p.table_rules.amended(hands_per_hour=pace)) for p in plans[keyed:]]
    # These come last, so that they do not change the play that a seed gives at the other tables.
    salon = plan_for(0, unit).table_rules
    pit = "Salon" if rated or other_games else ""
    return plans + [TablePlan(Table.Kind.MIDI, salon, closes_nightly=True, pit=pit, is_premium=True)] * premium


def shift_number(tx: TableTransaction) -> int:
    """Return the index, among the day's shifts, of the one at the transaction's time."""
    day = tx.days.at(tx.now)
    return [shift["name"] for shift in day.shifts].index(shift_at(day, tx.now))


def dealer_on_rota(table_index: int, day: date, shift: int, tables: int) -> int:
    """Return the index of the dealer on duty. Each dealer keeps to one shift, and moves on by one table a day."""
    return shift * tables + (table_index + day.toordinal()) % tables


class Supervisor(NamedTuple):
    user: User
    error: float


class SimulatedStaff:
    """The accounts that simulated play is recorded under. They are added if need be, and none can sign in."""

    def __init__(self, table_numbers: range, shifts: int, *, rates_patrons: bool = False) -> None:
        self._tables, self._shifts = len(table_numbers), shifts
        self.dealers = [
            hire(f"sim-dealer-{number}{chr(ord('a') + shift)}", Role.DEALER)
            for shift in range(shifts)
            for number in table_numbers
        ]
        self.pit_boss, self.cage = hire("sim-pit-boss", Role.PIT_BOSS), hire("sim-cage", Role.CAGE)
        self.supervisors = [
            Supervisor(hire(f"sim-supervisor-{number}", Role.PIT_BOSS), error)
            for number, error in enumerate(_SUPERVISORS_ERRORS if rates_patrons else (), 1)
        ]

    def supervisor(self, tx: TableTransaction) -> Supervisor:
        """Return the supervisor on duty. Each keeps to one shift, and covers the whole floor."""
        return self.supervisors[shift_number(tx) % len(self.supervisors)]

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
