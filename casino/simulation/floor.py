"""A simulated floor, played into the database day by day: opening, shifts, counts, old debts and closing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from itertools import pairwise
from random import Random

from casino.core.days import Days
from casino.core.errors import AgainstRules, WrongState
from casino.core.models import GamingDay
from casino.simulation.custody import Custody, Miskeys
from casino.simulation.dealing import Dealing
from casino.simulation.faults import Fault, FloorFaults, KeyedTableFaults, TableFaults, require_room
from casino.simulation.patrons import regulars_of
from casino.simulation.plans import Recording, SimulatedStaff, TablePlan, acting, floor_plan
from casino.simulation.premium import PremiumDealing
from casino.simulation.rated_dealing import RatedDealing
from casino.simulation.rated_patrons import RatedPatrons
from casino.simulation.seating import Seating
from casino.simulation.supervision import Supervision
from casino.staff.models import User
from tables import setup
from tables.corrections import hands as corrections
from tables.credit import debts, markers
from tables.custody import signatures
from tables.dealers import set_dealer
from tables.kinds import AccountKind
from tables.models import Hand, HandVoid, Occupancy, Table, TrayCount
from tables.patrons.cards import patron_with_card
from tables.patrons.details import save_patron
from tables.transaction import TableTransaction, house_transaction, table_transaction

MOST_TABLES = 1000
MOST_DAYS = 3653
FEWEST_HANDS_A_DAY, MOST_HANDS_A_DAY = 100, 3000
_STEPS_PER_TRANSACTION, _STEPS_BETWEEN_ROLLS = 500, 20
_TRAY_IN_MAXIMUM_BETS = 30
_LAST_CALL = timedelta(minutes=40)
_COUNTING = timedelta(minutes=1)
_CHANCE_OF_RECOVERY = 0.2  # Each day, for each debt that was written off.


def _require_no_real_play() -> None:
    """Refuse a database with real play. A real table that was only opened counts too, since its chips are money."""
    real = Table.objects.filter(simulated=False, withdrawn=False)
    if Hand.objects.filter(shoe__table__in=real).exists() or TrayCount.objects.filter(table__in=real).exists():
        raise WrongState(
            "holds_real_play",
            "This database holds real play, so nothing is simulated in it. "
            "Point PITBOOK_HOME or DATABASE_URL at an empty one.",
        )


def next_table_number() -> int:
    keys = Table.objects.filter(key__startswith="sim-").values_list("key", flat=True)
    used = [key.removeprefix("sim-") for key in keys]
    return 1 + max((int(number) for number in used if number.isdecimal()), default=0)


class SimulatedFloor:
    """Adds tables named SIM-1, SIM-2 and so on, and plays them. The same seed and dates give the same play."""

    def __init__(
        self,
        *,
        tables: int,
        days: int,
        seed: int,
        rated: int = 0,
        other_games: int = 0,
        premium: int = 0,
        hands_a_day: int | None = None,
        faults: Mapping[Fault, int] | None = None,
    ) -> None:
        """`tables` key their bets, `rated` are rated baccarat, and `other_games` are blackjack and roulette.

        `premium` tables key their bets too, and have rolling chips and coupons.
        With `hands_a_day`, every table stays open and deals about that many. `faults` gives the size of each.
        """
        sizes = (tables, rated, other_games, premium)
        if not (min(sizes) >= 0 and 1 <= sum(sizes) <= MOST_TABLES and 1 <= days <= MOST_DAYS):
            raise AgainstRules(
                "invalid_floor",
                "Simulate 1 to {most_tables} tables for 1 to {most_days} days.",
                most_tables=MOST_TABLES,
                most_days=MOST_DAYS,
            )
        if hands_a_day is not None and not FEWEST_HANDS_A_DAY <= hands_a_day <= MOST_HANDS_A_DAY:
            raise AgainstRules(
                "invalid_floor",
                "A table deals {fewest_hands_a_day} to {most_hands_a_day} hands a day.",
                fewest_hands_a_day=FEWEST_HANDS_A_DAY,
                most_hands_a_day=MOST_HANDS_A_DAY,
            )
        require_room(faults or {}, tables, rated + other_games)
        _require_no_real_play()
        calendar = Days()
        today = calendar.today().day
        self.days = [calendar.named(today - timedelta(days=back)) for back in range(days, 0, -1)]
        first_number = next_table_number()
        numbers = range(first_number, first_number + sum(sizes))
        plans = floor_plan(keyed=tables, rated=rated, other_games=other_games, premium=premium, hands_a_day=hands_a_day)
        self._random = Random(seed)
        self.staff = SimulatedStaff(numbers, shifts=len(self.days[0].shifts), rates_patrons=bool(rated or other_games))
        self.faults = FloorFaults(faults or {}, self.staff, numbers, tables, [day.day for day in self.days])
        self.tables = [
            SimulatedTable(
                index, number, plans[index], seed, self.staff, self.days[0].starts_at, self.faults, hands_a_day
            )
            for index, number in enumerate(numbers)
        ]

    @property
    def first_day(self) -> date:
        return self.days[0].day

    @property
    def last_day(self) -> date:
        return self.days[-1].day

    def play(self, after_each_table_day: Callable[[], object] = lambda: None, *, briefly: bool = False) -> None:
        """Play every day.

        With `briefly`, a table first opens for a day's last shift: a rated or premium one, not until the last day.
        """
        for day in self.days:
            self._open_the_cage(day)
            for table in self.tables:
                is_plain = table.plan.recording is Recording.BETS and not table.plan.is_premium
                opens_on = self.first_day if is_plain or not briefly else self.last_day
                if day.day >= opens_on:
                    table.play_day(day, is_last=day is self.days[-1], opens_late=briefly and day.day == opens_on)
                after_each_table_day()

    def _open_the_cage(self, day: GamingDay) -> None:
        """Bring in some old markers on the first day, and take repayments of markers on the others."""
        with house_transaction(self.staff.cage) as tx:
            tx.now = day.starts_at
            for table in self.tables:
                if day is self.days[0]:
                    patron = table.credit_patrons[0]
                    since = day.day - timedelta(days=self._random.randint(5, 60))
                    markers.bring_in_marker(tx, patron, patron.credit_limit_minor // 4, since=since)
                    continue
                for patron in table.credit_patrons:
                    if (owed_minor := markers.owed_minor(patron)) and self._random.random() < 0.4:
                        markers.repay_at_cage(tx, patron, owed_minor)


class SimulatedTable:
    """One table of a simulated floor. It has its own clock, `now`, and its own random numbers."""

    def __init__(
        self,
        index: int,
        number: int,
        plan: TablePlan,
        seed: int,
        staff: SimulatedStaff,
        starts_at: datetime,
        faults: FloorFaults,
        hands_a_day: int | None,
    ) -> None:
        self._index, self._staff, self.plan = index, staff, plan
        self._closes_nightly = plan.closes_nightly and hands_a_day is None
        self._random = random = Random(f"{seed} {index}")
        self.now = starts_at
        table_rules = plan.table_rules
        minimum_minor, maximum_minor = table_rules.min_bet_minor or 0, table_rules.max_bet_minor or 0
        self.table = setup.create_table(
            code=f"SIM-{number}",
            actor=staff.pit_boss,
            table_rules=table_rules,
            kind=plan.kind,
            game=plan.game,
            pit=plan.pit,
            simulated=True,
            at=starts_at,
        )
        regulars = regulars_of(random, number, table_rules)
        self.credit_patrons = [
            save_patron(
                card=regular.card,
                actor=None,
                name=f"Simulated patron {regular.card[3:]}",
                credit_limit_minor=regular.usual_minimums * minimum_minor * 60,
            ).patron
            for regular in regulars
            if regular.has_credit
        ]
        self.custody = Custody(
            random, staff, _TRAY_IN_MAXIMUM_BETS * maximum_minor, Miskeys(Random(f"{seed} {index} miskeys"))
        )
        is_keyed = plan.recording is Recording.BETS
        supervision = Supervision(Random(f"{seed} {index} ratings"), staff, self.custody.miskeys, spot_checks=is_keyed)
        self._supervision = supervision
        self._faults: TableFaults
        self.dealing: Dealing | RatedDealing
        if not is_keyed:
            rated_patrons = RatedPatrons(random, plan, self.custody, supervision, regulars)
            self._faults = TableFaults(faults, number, rated_patrons, self.custody)
            self.dealing = RatedDealing(random, plan, self.custody, rated_patrons, supervision)
            return
        seating = Seating(random, staff, self.custody, regulars, table_rules)
        self._faults = keyed_faults = KeyedTableFaults(faults, number, random, seating, self.custody)
        spot_checks = supervision if staff.supervisors else None
        parts = (random, staff, self.custody, seating, keyed_faults, spot_checks, hands_a_day)
        self.dealing = PremiumDealing(*parts, card=f"SIM{number:02}VIP") if plan.is_premium else Dealing(*parts)
        with self._tx(staff.cage) as tx:
            since = starts_at.date() - timedelta(days=random.randint(3, 40))
            debts.bring_in_iou(tx, patron_with_card(regulars[1].card, tx.journal), minimum_minor, since=since)

    @contextmanager
    def _tx(self, actor: User) -> Iterator[TableTransaction]:
        with table_transaction(self.table, actor) as tx:
            tx.now = self.now
            yield tx

    def play_day(self, day: GamingDay, *, is_last: bool, opens_late: bool = False) -> None:
        """Play each shift. The last day ends with the table closed and counted, so that its report is complete."""
        starts = [day.starts_at + timedelta(seconds=shift["after_seconds"]) for shift in day.shifts]
        last_shift = len(starts) - 1
        first_shift = last_shift if opens_late else min(1, last_shift) if self._closes_nightly else 0
        bounds = list(pairwise([*starts, day.ends_at]))
        self._faults.start_day(day.day)
        self.custody.miskeys.enabled = True
        for shift, (begins, ends) in enumerate(bounds[first_shift:], first_shift):
            dealer = self.dealer_for(day, shift)
            self.now = max(self.now, begins)
            with self._tx(dealer) as tx:
                self.start_shift(tx, dealer)
                if shift == first_shift:
                    self.custody.count_boxes(tx)
                if shift == first_shift and self.table.is_baccarat:
                    self._settle_old_business(tx, day.day)
            closing = ends == day.ends_at and (is_last or self._closes_nightly)
            # A count is rarely on the dot, which is what puts a cut-off into the report.
            until = ends - _LAST_CALL if closing else ends + timedelta(minutes=self._random.randint(0, 8))
            while self.now < until:
                self.play(dealer, until=until, steps=_STEPS_PER_TRANSACTION)
            with self._tx(dealer) as tx:
                self.end_shift(tx, closing=closing)
                if closing and is_last:
                    self.custody.count_boxes(tx)
            if closing and isinstance(self.dealing, PremiumDealing):
                self.dealing.after_closing(self.now + _COUNTING)
            # A late hand that shared the count's moment would be taken as dealt before it.
            self.now += _COUNTING
        self.custody.miskeys.enabled = False
        self._faults.end_day()

    def dealer_for(self, day: GamingDay, shift: int) -> User:
        return self._staff.dealer(self._index, day.day, shift)

    def start_shift(self, tx: TableTransaction, dealer: User) -> None:
        opener = None if tx.table.is_open else self.custody.open(tx)
        set_dealer(tx, dealer)
        self._faults.start_shift(dealer)
        if opener:
            signatures.sign_count(tx, opener.pk)

    def visit_the_cage(self, now: datetime) -> None:
        """Let a premium guest go to the cage. Call it between transactions, since the house's book is locked first."""
        if isinstance(self.dealing, PremiumDealing):
            self.dealing.visit_the_cage(now)

    def play(self, dealer: User, *, until: datetime, steps: int) -> None:
        self.visit_the_cage(self.now)
        steps = min(steps, _STEPS_BETWEEN_ROLLS) if self.plan.is_premium else steps
        with self._tx(dealer) as tx:
            while steps and self.now < until:
                self.now += self.dealing.step(tx)
                tx.now, steps = self.now, steps - 1

    def resume_from_books(self, tx: TableTransaction, *, keep_shoe: bool) -> None:
        """Take the chips, patrons and shoe from the books, in place of what was simulated before."""
        self.custody.resume_from_books(tx)
        self._supervision.resume_from_books(tx)
        self.dealing.resume_from_books(tx, keep_shoe=keep_shoe)

    def end_shift(self, tx: TableTransaction, *, closing: bool) -> None:
        if closing:
            self.dealing.clear_table(tx)
            self._supervision.before_closing(tx)
            self.custody.trim_for_the_night(tx)
        self._supervision.close_forgotten(tx)
        self._faults.before_count(tx.actor)
        self.custody.count(tx, closing=closing)
        # Tables are played one after another, so a dealer must be free for their next.
        set_dealer(tx, None)

    def _settle_old_business(self, tx: TableTransaction, today: date) -> None:
        """Void yesterday's disputed hand, and collect or write off some old debts from any table."""
        random = self._random
        if isinstance(self.dealing, Dealing) and self.dealing.disputed_hand:
            with acting(tx, self._staff.pit_boss):
                corrections.void_hand(
                    tx,
                    self.dealing.disputed_hand,
                    reason="Surveillance saw a card drawn out of turn.",
                    chips=HandVoid.Chips.PENDING,
                )
            self.dealing.disputed_hand = None
        for debt in debts.describe(debts.written_off_debts().filter(book=self.table.pk, balance_minor=0)):
            if self.custody.miskeys.random.random() < _CHANCE_OF_RECOVERY:
                debts.settle(tx, debt.id)
                self.custody.tray_minor += debt.written_off_minor
        at_other_tables = Occupancy.objects.exclude(table=self.table).values("holder")
        old = debts.open_debts().exclude(kind=AccountKind.MARKERS).exclude(holder__in=at_other_tables)
        for debt in debts.describe(old.filter(book__table__simulated=True)):
            if debt.since is None or debt.since >= today or (debt.at_table and debt.kind == "commission"):
                continue
            if random.random() < 0.15:
                debts.settle(tx, debt.id)
                self.custody.tray_minor += debt.amount_minor
            elif debt.table == self.table.code and debt.amount_minor > 0 and random.random() < 0.5:
                with acting(tx, self._staff.pit_boss):
                    debts.write_off(tx, debt.id, reason="The patron could not be reached.")
