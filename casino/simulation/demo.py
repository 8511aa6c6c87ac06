"""The demo casino: its name and accounts, and simulated play that goes on in real time while people act too."""

import logging
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from itertools import cycle
from random import Random
from typing import Any, NamedTuple

from django.contrib.auth.hashers import make_password
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from casino.core.days import Days
from casino.core.errors import DomainError
from casino.core.parallel import in_parallel
from casino.core.tax import parse_tax_rate
from casino.simulation.custody import as_chips
from casino.simulation.floor import SimulatedFloor, SimulatedTable, next_table_number
from casino.simulation.plans import Recording, SimulatedStaff, acting, hire, plan_for, shift_number, unit_minor
from casino.staff import accounts, house_settings
from casino.staff.models import User
from casino.staff.roles import Role
from reports.nightly import jobs, schedule
from reports.nightly.files import publish_reports
from tables import setup
from tables.approvals import decisions
from tables.approvals.approval_limit import set_approval_limit
from tables.credit import markers
from tables.custody import counts, signatures, slips
from tables.dealers import set_dealer
from tables.models import Patron, Slip, Table
from tables.patrons import exclusions, merging
from tables.patrons.details import save_patron
from tables.transaction import TableTransaction, house_transaction, table_transaction

NAME = "Demo Casino (simulated)"
# In the simulated "1" chips. Honest mispays seldom come to more in a shift.
TOLERANCE = 75
APPROVAL_LIMIT = 10_000
# It is made up, and is no jurisdiction's.
TAX_RATE = "5%; 10% above 100000"
_USERNAMES = {Role.PIT_BOSS: "boss", Role.DEALER: "dealer", Role.CAGE: "cage", Role.AUDITOR: "auditor"}
# Passwords are typed on a tablet, so they have no capitals and no two characters that look alike.
_PASSWORD_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_MOST_WORKERS = 4

SECONDS_BETWEEN_HANDS = 2.0
# The floor opens with this much play behind it, so that seats are taken and the scoreboards have begun.
HEAD_START = timedelta(minutes=50)
# The chance, per hand, that a fill is requested while none is waiting.
CHANCE_OF_A_FILL = 0.02
MOST_FAILURES_IN_A_ROW = 5

logger = logging.getLogger(__name__)


class Account(NamedTuple):
    role: Role
    name: str
    password: str
    token: str


def set_up_house() -> None:
    house_settings.rename(NAME)
    house_settings.set_tolerance(TOLERANCE * unit_minor())
    set_approval_limit(APPROVAL_LIMIT * unit_minor())
    house_settings.set_tax_lines(["credit"])
    house_settings.set_tax_rate(parse_tax_rate(TAX_RATE))


def _password() -> str:
    return "-".join("".join(secrets.choice(_PASSWORD_CHARACTERS) for _ in range(4)) for _ in range(3))


def new_passwords() -> list[tuple[str, str]]:
    """Return a password for each role, with its hash."""
    passwords = [_password() for _ in _USERNAMES]
    return [(password, make_password(password)) for password in passwords]


@transaction.atomic
def add_accounts(passwords: list[tuple[str, str]]) -> list[Account]:
    """Add one account for each role, with one of `new_passwords` and a new API token."""
    added = []
    for (role, name), (password, hashed) in zip(_USERNAMES.items(), passwords, strict=True):
        user = accounts.add_staff(name=name, role=role, is_admin=role is Role.PIT_BOSS)
        user.password = hashed
        accounts.store_password(user, actor=None)
        added.append(Account(role, name, password, accounts.issue_token(user=user)))
    return added


def _check_book(job: jobs.Arguments) -> bool:
    return jobs.check_book(**job)


def run_nights(days: list[date]) -> None:
    """Do the nightly job for these days. As among workers, books are checked and files written side by side."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    schedule.discover()
    in_parallel(_check_book, jobs.CHECK.due(), workers)
    for day in days:
        jobs.build_report(day)
    in_parallel(publish_reports, days, workers)
    jobs.run_due_work()


def ask_for_credit(floor: SimulatedFloor) -> None:
    """Have the cage ask for two large credit limits. The pit boss approves the first, and the second waits."""
    cage, boss = (accounts.find_staff(_USERNAMES[role]) for role in (Role.CAGE, Role.PIT_BOSS))
    for table, is_approved in zip(floor.tables, (True, False), strict=False):
        patron = table.credit_patrons[0]
        limit_minor = patron.credit_limit_minor + 2 * APPROVAL_LIMIT * unit_minor()
        _, request = save_patron(card=patron.card, actor=cage, credit_limit_minor=limit_minor)
        if request and is_approved:
            decisions.approve(request.pk, boss, reason="The simulated bank's reference is in order.")


def add_people(staff: SimulatedStaff) -> None:
    """Add a patron who has had two cards merged, one who is excluded, and a likely duplicate of the first."""

    def add(card: str, name: str, **details: Any) -> Patron:
        return save_patron(card=card, name=f"Simulated {name}", actor=None, **details).patron

    twice = {"born_on": date(1971, 5, 9), "document": "SIM 000001"}
    kept = add("SIM-A1", "patron with two cards", credit_limit_minor=5000 * unit_minor(), **twice)
    second = add("SIM-A2", "patron with two cards", credit_limit_minor=3000 * unit_minor())
    with house_transaction(staff.cage) as tx:
        for card in (kept, second):
            markers.bring_in_marker(tx, card, 1500 * unit_minor())
    merging.merge(second, kept, actor=staff.pit_boss, reason="Simulated: showed the same passport for both cards.")
    add("SIM-A3", "patron with a third card", **twice)
    excluded = add("SIM-X1", "excluded patron", born_on=date(1988, 11, 2), document="SIM 000002")
    until = Days().today().day + timedelta(days=365)
    exclusions.exclude(excluded, actor=staff.pit_boss, reason="Simulated: self-excluded for a year.", until=until)


class LiveTable:
    """A simulated table in real time. It waits while a person deals at it or has closed it."""

    def __init__(self, simulated: SimulatedTable, staff: SimulatedStaff) -> None:
        self._simulated = simulated
        self._dealer_ids = {dealer.pk for dealer in staff.dealers}
        self._failures = 0
        self._sequence_seen: int | None = None
        now = timezone.now()
        simulated.now = min(now, max(now - HEAD_START, Days().at(now).starts_at))
        with table_transaction(simulated.table, None) as tx:
            tx.now = simulated.now
            tx.actor = self._dealer = self._dealer_on_duty(tx)
            simulated.start_shift(tx, self._dealer)
        while simulated.now < now:
            simulated.play(self._dealer, until=now, steps=100)
        with table_transaction(simulated.table, None) as tx:
            simulated.custody.note_unrecorded(tx)

    @property
    def is_retired(self) -> bool:
        return self._failures >= MOST_FAILURES_IN_A_ROW

    @property
    def records_hands(self) -> bool:
        return self._simulated.plan.recording is not Recording.COUNTS

    @property
    def is_due(self) -> bool:
        return self._simulated.now <= timezone.now()

    def _dealer_on_duty(self, tx: TableTransaction) -> User:
        return self._simulated.dealer_for(tx.days.at(tx.now), shift_number(tx))

    def step(self, *, request_fill: bool = False) -> None:
        """Play one hand, if the table is free. Errors are not raised, so that the other tables play on."""
        if self.is_retired:
            return
        try:
            self._simulated.visit_the_cage(timezone.now())
            with table_transaction(self._simulated.table, self._dealer) as tx:
                if not self._is_free(tx):
                    return
                self._play(tx, request_fill=request_fill)
                self._simulated.custody.note_unrecorded(tx)
            self._failures, self._sequence_seen = 0, tx.journal.book.last_sequence
        except OperationalError as error:
            self._sequence_seen = None
            logger.warning("Simulated play at %s waits for the database: %s", self._simulated.table, error)
        except Exception as error:
            # The transaction is undone but the simulated chips and cards have moved, so the books must decide.
            self._failures, self._sequence_seen = self._failures + 1, None
            if self.is_retired or not isinstance(error, DomainError):
                what = "has ended" if self.is_retired else "starts a new shoe"
                logger.warning("Simulated play at %s %s: %r", self._simulated.table, what, error)

    def _is_free(self, tx: TableTransaction) -> bool:
        dealer_id = tx.table.dealer_id
        return tx.table.is_open and (dealer_id is None or dealer_id in self._dealer_ids) and not tx.hand_in_progress

    def _play(self, tx: TableTransaction, *, request_fill: bool) -> None:
        simulated, custody = self._simulated, self._simulated.custody
        set_dealer(tx, self._dealer)
        if tx.journal.book.last_sequence != self._sequence_seen:
            simulated.resume_from_books(tx, keep_shoe=not self._failures)
        if (dealer := self._dealer_on_duty(tx)) != self._dealer:
            simulated.end_shift(tx, closing=False)
            tx.actor = self._dealer = dealer
            simulated.start_shift(tx, dealer)
            custody.count_boxes(tx)
            return
        for slip in slips.unfinished_slips().filter(table=tx.table, status=Slip.Status.ISSUED):
            # A credit for more than the tray holds is left for the pit boss to void.
            with suppress(DomainError):
                custody.receive(tx, slip)
        if request_fill:
            custody.request(tx, Slip.Kind.FILL, custody.par_minor // 6)
        simulated.now = tx.now + simulated.dealing.step(tx)


def _open_free_table(staff: SimulatedStaff, pit: str) -> Table:
    """Open a table with no dealer, for a person to deal at."""
    plan = plan_for(0, unit_minor())
    table = setup.create_table(
        code=f"SIM-{next_table_number()}",
        actor=staff.pit_boss,
        table_rules=plan.table_rules,
        kind=plan.kind,
        pit=pit,
        simulated=True,
    )
    witness = hire("sim-dealer-relief", Role.DEALER)
    with table_transaction(table, staff.pit_boss) as tx:
        opener = counts.open_table(tx, as_chips(60_000 * unit_minor()))
        set_dealer(tx, witness)
        with acting(tx, witness):
            signatures.sign_count(tx, opener.pk)
        set_dealer(tx, None)
    return table


class LiveFloor:
    """Reopens a floor whose past days have been played, with one more table at which nobody deals."""

    def __init__(self, floor: SimulatedFloor) -> None:
        self.tables = [LiveTable(table, floor.staff) for table in floor.tables]
        self.free_table = _open_free_table(floor.staff, floor.tables[0].plan.pit)
        self._turns, self._random = cycle([t for t in self.tables if t.records_hands] or self.tables), Random()
        next(self._turns).step(request_fill=True)

    def step(self) -> None:
        """Play one hand at the table whose turn it is. One that records no hands keeps to its stated pace."""
        for table in self.tables:
            if not table.records_hands and table.is_due:
                table.step()
        wants_fill = self._random.random() < CHANCE_OF_A_FILL
        next(self._turns).step(request_fill=wants_fill and not slips.unfinished_slips().exists())

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Play in the background until the block ends."""
        stop = threading.Event()

        def play() -> None:
            while not stop.wait(SECONDS_BETWEEN_HANDS):
                with suppress(OperationalError):
                    self.step()
            connection.close()

        thread = threading.Thread(target=play, name="simulated play", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
