"""One simulated table through its days: opening, shifts, counts and closing."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from itertools import pairwise
from random import Random

from casino.core.models import GamingDay
from casino.simulation.crowd import Crowd
from casino.simulation.custody import Custody, acting
from casino.simulation.game import Game
from casino.simulation.miskeys import Miskeys
from casino.simulation.patrons import busyness_at, regulars_of
from casino.simulation.plans import Crew, plan_for, unit_minor
from casino.simulation.planting import Plot, TablePlot
from casino.staff.models import User
from tables import patrons, setup
from tables.corrections import hands as corrections
from tables.credit import debts
from tables.custody import signatures
from tables.dealers import set_dealer
from tables.kinds import AccountKind
from tables.models import HandVoid, Occupancy
from tables.transaction import TableTransaction, table_transaction

_STEPS_PER_TRANSACTION = 500
_LAST_CALL = timedelta(minutes=40)
_COUNTING = timedelta(minutes=1)
# The share of debts written off that come in after all, each day.
_RECOVERIES = 0.2


class SimulatedTable:
    def __init__(
        self, index: int, number: int, seed: int, crew: Crew, starts_at: datetime, plot: Plot, hands_a_day: int | None
    ) -> None:
        self._index, self._crew, self._plan = index, crew, plan_for(index, unit_minor())
        self._closes_nightly = self._plan.closes_nightly and hands_a_day is None
        self._random = random = Random(f"{seed} {index}")
        self.now = starts_at
        table_rules = self._plan.table_rules
        minimum_minor, maximum_minor = table_rules.min_bet_minor or 0, table_rules.max_bet_minor or 0
        self.table = setup.create_table(
            code=f"SIM-{number}",
            actor=crew.pit_boss,
            table_rules=table_rules,
            kind=self._plan.kind,
            simulated=True,
            at=starts_at,
        )
        regulars = regulars_of(random, number, table_rules)
        self.credit_patrons = [
            patrons.save_patron(
                card=regular.card,
                actor=crew.cage,
                name=f"Simulated patron {regular.card[3:]}",
                credit_limit_minor=regular.usual_bets * minimum_minor * 60,
            )
            for regular in regulars
            if regular.has_credit
        ]
        self.custody = Custody(random, crew, 30 * maximum_minor, Miskeys(Random(f"{seed} {index} miskeys")))
        self._crowd = Crowd(random, crew, self.custody, regulars, table_rules)
        self._plot = TablePlot(plot, number, random, self._crowd, self.custody)
        self._game = Game(random, crew, self.custody, self._crowd, self._plot, hands_a_day)
        with self._tx(crew.cage) as tx:
            since = starts_at.date() - timedelta(days=random.randint(3, 40))
            debts.bring_in_iou(tx, patrons.patron_with_card(regulars[1].card, tx.journal), minimum_minor, since=since)

    @contextmanager
    def _tx(self, actor: User) -> Iterator[TableTransaction]:
        with table_transaction(self.table, actor) as tx:
            tx.now = self.now
            yield tx

    def play_day(self, day: GamingDay, *, is_last: bool) -> None:
        """The last day ends with the table closed and its boxes counted, so that its report is complete."""
        starts = [day.starts_at + timedelta(seconds=shift["after_seconds"]) for shift in day.shifts]
        first_shift = min(1, len(starts) - 1) if self._closes_nightly else 0
        bounds = list(pairwise([*starts, day.ends_at]))
        self._plot.start_day(day.day)
        self.custody.miskeys.enabled = True
        for shift, (begins, ends) in enumerate(bounds[first_shift:], first_shift):
            dealer = self.dealer_for(day, shift)
            self.now = max(self.now, begins)
            with self._tx(dealer) as tx:
                self.start_shift(tx, dealer)
                if shift == first_shift:
                    self.custody.count_boxes(tx)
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
            # A late hand that shared the count's moment would be taken as dealt before it.
            self.now += _COUNTING
        self.custody.miskeys.enabled = False
        self._plot.end_day()

    def dealer_for(self, day: GamingDay, shift: int) -> User:
        return self._crew.dealer(self._index, day.day.toordinal(), shift)

    def start_shift(self, tx: TableTransaction, dealer: User) -> None:
        opener = None if tx.table.is_open else self.custody.open(tx)
        set_dealer(tx, dealer)
        self._plot.start_shift(dealer)
        if opener:
            signatures.sign_count(tx, opener.pk)

    def play(self, dealer: User, *, until: datetime, steps: int) -> None:
        with self._tx(dealer) as tx:
            while steps and self.now < until:
                self.now += self.step(tx)
                tx.now, steps = self.now, steps - 1

    def step(self, tx: TableTransaction) -> timedelta:
        """Shuffle or play a hand."""
        return self._game.step(tx, busyness_at(tx.days.local(tx.now).hour))

    def follow_the_books(self, tx: TableTransaction, *, keep_shoe: bool) -> None:
        """Take up the table as its records have it, whatever was simulated before."""
        self.custody.follow_the_books(tx)
        self._crowd.follow_the_books(tx)
        self._game.follow_the_books(tx, keep_shoe=keep_shoe)

    def end_shift(self, tx: TableTransaction, *, closing: bool) -> None:
        if closing:
            self._game.end_shoe(tx)
            for visitor in list(self._crowd.visitors.values()):
                self._crowd.leave(tx, visitor)
            self.custody.trim_for_the_night(tx)
        self._plot.before_count(tx.actor)
        self.custody.count(tx, closing=closing)
        # Tables are played one after another, so a dealer must be free for their next.
        set_dealer(tx, None)

    def _settle_old_business(self, tx: TableTransaction, today: date) -> None:
        """Yesterday's dispute is upheld, and old debts from any table are paid here or given up."""
        random = self._random
        if self._game.disputed_hand:
            with acting(tx, self._crew.pit_boss):
                corrections.void_hand(
                    tx,
                    self._game.disputed_hand,
                    reason="Surveillance saw a card drawn out of turn.",
                    chips=HandVoid.Chips.PENDING,
                )
            self._game.disputed_hand = None
        tx.flush()
        for debt in debts.describe(debts.written_off_debts().filter(book=self.table.pk, balance_minor=0)):
            if self.custody.miskeys.random.random() < _RECOVERIES:
                debts.settle(tx, debt.id)
                self.custody.tray_minor += debt.written_off_minor
        tx.flush()
        at_other_tables = Occupancy.objects.exclude(table=self.table).values("holder")
        old = debts.open_debts().exclude(kind=AccountKind.MARKERS).exclude(holder__in=at_other_tables)
        for debt in debts.describe(old.filter(book__table__simulated=True)):
            if debt.since is None or debt.since >= today or (debt.at_table and debt.kind == "commission"):
                continue
            if random.random() < 0.15:
                debts.settle(tx, debt.id)
                self.custody.tray_minor += debt.amount_minor
            elif debt.table == self.table.code and debt.amount_minor > 0 and random.random() < 0.5:
                with acting(tx, self._crew.pit_boss):
                    debts.write_off(tx, debt.id, reason="The patron could not be reached.")
