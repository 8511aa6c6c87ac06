"""Storing a checked log, in short transactions of whole shoes, so that dealers are never kept waiting."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from django.db import connection, transaction

from casino.core.days import Days
from casino.core.errors import AgainstRules, DomainError, WrongState
from casino.core.sentences import Sentence
from casino.core.text import counted
from casino.staff.accounts import find_staff, named_staff
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from tables.files.logs.checking import CheckedLog, CheckedTable
from tables.files.logs.identity import free_label
from tables.files.logs.play import LoggedHand, LoggedShoe, Tally, line_of
from tables.files.logs.seating import Seating
from tables.files.sheets.options import Progress, no_progress
from tables.files.sheets.times import moment
from tables.kinds import EntryKind
from tables.models import ShoeEnd, Table
from tables.patrons.cards import find_patron, patron_with_card
from tables.play import settlement, shoes
from tables.state import ShoeState
from tables.transaction import TableTransaction, table_transaction

BATCH_SECONDS = 0.1
# With no table open, other writers get a turn this often. It outlasts the longest gap between SQLite's tries at a lock.
_TURN_SECONDS, _LONGEST_RETRY_SECONDS = 2, 0.11
# While PostgreSQL checks one table's keys, Python settles another's hands.
_TABLES_AT_ONCE = 2

Item = TypeVar("Item")


def store_log(log: CheckedLog, *, actor: User | None = None, progress: Progress = no_progress) -> Tally:
    """Store the log's new hands, and say what was added. If this is interrupted, the same log finishes the job."""
    May.IMPORT_FILES.require(actor)
    if log.bad_row_count and not log.options.skip_bad:
        raise AgainstRules(
            "bad_rows", "The log has {counted}, so nothing was imported.", counted=counted(log.bad_row_count, "bad row")
        )
    writer = _Writer(log, actor, progress)
    writer.enrol_people()
    if connection.vendor == "postgresql" and not connection.in_atomic_block and len(log.tables) > 1:
        writer.store_side_by_side()
    else:
        for table in log.tables:
            writer.store_table(table)
    writer.added.new_tables.sort(key=[table.venue.code for table in log.tables].index)
    return writer.added


@contextmanager
def _batch(first: Item, rest: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """Open a transaction, and yield an iterator over as many items as can be stored in `BATCH_SECONDS`."""
    began = time.monotonic()

    def items() -> Iterator[Item]:
        deadline = time.monotonic() + BATCH_SECONDS
        for item in chain([first], rest):
            yield item
            if time.monotonic() >= deadline:
                return

    with transaction.atomic():
        yield items()
    # SQLite has one writer and no queue: a dealer gets in only while nobody else is writing.
    if connection.vendor == "sqlite" and Table.objects.filter(box__isnull=False).exists():
        time.sleep(min(time.monotonic() - began, 10 * BATCH_SECONDS))
    elif connection.vendor == "sqlite" and began // _TURN_SECONDS != time.monotonic() // _TURN_SECONDS:
        time.sleep(_LONGEST_RETRY_SECONDS)


class _Writer:
    def __init__(self, log: CheckedLog, actor: User | None, progress: Progress) -> None:
        self._log = log
        self._actor = actor
        self._progress = progress
        self._patron = lru_cache(maxsize=10_000)(find_patron)
        self._dealer = lru_cache(maxsize=1000)(find_staff)
        self._stopping, self._counting = threading.Event(), threading.Lock()
        self.added = Tally(already_stored=log.tally.already_stored)

    def enrol_people(self) -> None:
        """Add the log's new patrons and dealers, in one order and before any table is locked, to avoid deadlock."""
        enrol: dict[str, Callable[[str, Journal], object]] = {"dealer": named_staff, "patron": patron_with_card}
        people = self._log.spool.people()
        for first in people:
            with _batch(first, people) as batch, house_journal() as journal:
                for role, name in batch:
                    enrol[role](name, journal)
                if journal.has_seals_waiting:
                    actor_id = self._actor.pk if self._actor else None
                    journal.log("records_sealed", "The new patrons and dealers of a hand log.", actor_id=actor_id)

    def store_side_by_side(self) -> None:
        def store(table: CheckedTable) -> None:
            try:
                self.store_table(table)
            except BaseException:
                self._stopping.set()
                raise
            finally:
                connection.close()

        # Two transactions that each began a day could deadlock.
        days = Days()
        for day in self._log.days:
            days.store(days.named(date.fromordinal(day)))
        with ThreadPoolExecutor(_TABLES_AT_ONCE) as pool:
            try:
                for stored in as_completed(pool.submit(store, table) for table in self._log.tables):
                    stored.result()
            finally:
                self._stopping.set()

    def store_table(self, table: CheckedTable) -> None:
        approved = self._log.spool.approved_shoes_of(table.id)
        left_at_sequence = None
        for first in approved:
            if self._stopping.is_set():
                break
            with _batch(first, approved) as batch:
                _, shoe, keys = first
                starts = moment(min(hand.at for hand in shoe.hands if hand.key in keys))
                if table.venue.create(self._actor, starts):
                    self.added.new_tables.append(table.venue.code)
                with table_transaction(table.venue.code, self._actor, imported=True) as tx:
                    # Someone else has written here since, perhaps another import of the same log.
                    if tx.journal.book.last_sequence != left_at_sequence:
                        table.matcher.look_afresh(tx.table.pk)
                    tx.now, tx.knows_time = starts, self._log.timed
                    table.venue.offer_side_bets(tx)
                    for item in batch:
                        self._store_shoe(tx, table, *item)
                    left_at_sequence = tx.journal.book.last_sequence
            with self._counting:
                done = self.added.hands + self.added.already_stored - self._log.tally.already_stored
                self._progress("Storing", done, self._log.tally.hands)
        table.matcher.forget()

    def _store_shoe(
        self, tx: TableTransaction, table: CheckedTable, shoe_id: int, shoe: LoggedShoe, keys: set[int]
    ) -> None:
        match = table.matcher.match(shoe_id, shoe)
        hands = []
        for hand in shoe.hands:
            if hand.key in keys and hand.key not in match.twins:
                hands.append(hand)
            elif hand.key in keys:
                if cause := table.matcher.contradiction(hand, match.twins[hand.key]):
                    raise _overtaken(hand, cause)
                with self._counting:
                    self.added.already_stored += 1
        if not hands:
            return

        extended = table.venue.shoe_to_extend(shoe, match.shoes)
        self._turn_to(tx, min(hands, key=lambda hand: hand.at))
        state = ShoeState.load(extended) if extended else _begin_shoe(tx, shoe)
        seating = Seating(tx, self._patron, named_seats={bet.seat for hand in hands for bet in hand.bets})
        for hand in hands:
            self._turn_to(tx, hand)
            number = hand.number + (match.offset if extended else 0)
            # Only in a log without numbers, where a hand turns up between two that are stored.
            if number in state.numbers:
                number = state.next_number
            try:
                settlement.settle_hand(tx, state, hand.deal.outcome, seating.place(hand.bets), number=number)
            except DomainError as refusal:
                raise _overtaken(hand, refusal.sentence) from refusal
        self._turn_to(tx, max(reversed(hands), key=lambda hand: hand.at))
        seating.clear()
        if not extended:
            tx.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=state.record))
            table.matcher.claim(state.record.pk, shoe_id)
        if extended:
            table.matcher.look_afresh(tx.table.pk)
        with self._counting:
            self.added.add_shoe(hands)

    def _turn_to(self, tx: TableTransaction, hand: LoggedHand) -> None:
        tx.now = moment(hand.at)
        tx.dealer_id = self._dealer(hand.dealer).pk if hand.dealer else None


def _begin_shoe(tx: TableTransaction, shoe: LoggedShoe) -> ShoeState:
    that_day = tx.table.shoes.filter(imported=True, first_day=tx.days.at(tx.now).day)
    taken = set(that_day.values_list("label", flat=True))
    return shoes.begin_shoe(tx, label=free_label(shoe.label, taken), counts_cards=shoe.counts_cards)


def _overtaken(hand: LoggedHand, cause: Sentence) -> WrongState:
    return WrongState(
        "changed_during_import",
        "line {line}: {cause} The table changed after the log was checked, so the import stopped part-way. Run it "
        "again: nothing will be added twice.",
        line=line_of(hand.key),
        cause=cause,
    )
