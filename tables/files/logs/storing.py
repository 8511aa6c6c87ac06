"""Storing a checked log, in short transactions of whole shoes, so that dealers are never kept waiting."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from functools import lru_cache
from itertools import chain, count
from typing import Any, TypeVar

from django.db import connection

from casino.core.days import Days
from casino.core.errors import AgainstRules, DomainError, WrongState
from casino.core.sentences import Sentence
from casino.core.text import counted, lookup_key
from casino.staff.accounts import find_staff, named_staff
from casino.staff.models import User
from ledger.journal import Journal, house_journal
from ledger.models import Entry
from tables.corrections.base import Correction
from tables.corrections.hands import HandEntry
from tables.corrections.numbering import renumber_hands
from tables.credit import ious
from tables.files.imports.register import ImportRun, OpenPart, giving_way, importing
from tables.files.logs.checking import CheckedLog, CheckedTable
from tables.files.logs.matching import Match
from tables.files.logs.play import Bettor, LoggedBet, LoggedHand, LoggedShoe, Tally, bettors, line_of
from tables.files.sheets.options import Progress, no_progress
from tables.files.sheets.times import moment
from tables.kinds import EntryKind
from tables.models import CommissionPayment, Patron, ShoeEnd
from tables.patrons.cards import find_patron, patron_with_card
from tables.play import seats, settlement, shoes
from tables.play.settlement import PlacedBet
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction, table_transaction

BATCH_SECONDS = 0.1
# While PostgreSQL checks one table's keys, Python settles another's hands.
_TABLES_AT_ONCE = 2

Item = TypeVar("Item")


def store_log(log: CheckedLog, *, actor: User | None = None, file: str = "", progress: Progress = no_progress) -> Tally:
    """Store the log's new hands, and say what was added. If this is interrupted, the same log finishes the job.

    `file` is what the list of imports calls a file that was not read under its own name.
    """
    with importing("hands", file=file or log.file, sha256=log.sha256, actor=actor, relies_on=log.relies_on) as run:
        if log.bad_row_count and not log.options.skip_bad:
            bad_rows = counted(log.bad_row_count, "bad row")
            raise AgainstRules("bad_rows", "The log has {counted}, so nothing was imported.", counted=bad_rows)
        writer = _Writer(log, run, actor, progress)
        writer.enrol_people()
        if connection.vendor == "postgresql" and not connection.in_atomic_block and len(log.tables) > 1:
            writer.store_side_by_side()
        else:
            for table in log.tables:
                writer.store_table(table)
    writer.added.new_tables.sort(key=[table.target.code for table in log.tables].index)
    writer.added.import_id = run.record.pk if run.record else None
    return writer.added


def _batch(first: Item, rest: Iterator[Item]) -> Iterator[Item]:
    """Yield as many items as can be stored in `BATCH_SECONDS`, and at least one."""
    deadline = time.monotonic() + BATCH_SECONDS
    for item in chain([first], rest):
        yield item
        if time.monotonic() >= deadline:
            return


class _Writer:
    def __init__(self, log: CheckedLog, run: ImportRun, actor: User | None, progress: Progress) -> None:
        self._log = log
        self._run = run
        self._actor = actor
        self._progress = progress
        self._patron = lru_cache(maxsize=10_000)(find_patron)
        self._dealer = lru_cache(maxsize=1000)(find_staff)
        self._stopping, self._counting = threading.Event(), threading.Lock()
        self.added = Tally(already_stored=log.tally.already_stored)

    def enrol_people(self) -> None:
        """Add the log's new patrons and dealers, in one order and before any table is locked, to avoid deadlock."""
        enrol: dict[str, Callable[[str, Journal], object]] = {"dealer": named_staff, "patron": patron_with_card}
        known: dict[str, Any] = {"dealer": User.objects, "patron": Patron.objects}
        people = self._log.spool.people()
        new = ((role, name) for role, name in people if not known[role].filter(key=lookup_key(name)).exists())
        for first in new:
            with giving_way(), self._run.part(house=True), house_journal() as journal:
                for role, name in _batch(first, new):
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
        for day in self._log.tally.days:
            days.store(days.named(day))
        self._run.begin()
        with ThreadPoolExecutor(_TABLES_AT_ONCE) as pool:
            try:
                for stored in as_completed(pool.submit(store, table) for table in self._log.tables):
                    stored.result()
            finally:
                self._stopping.set()

    def store_table(self, table: CheckedTable) -> None:
        approved, target = self._log.spool.approved_shoes_of(table.id), table.target
        left_at_sequence = None
        for first in approved:
            if self._stopping.is_set():
                break
            _, shoe, keys = first
            starts = moment(min(hand.at for hand in shoe.hands if hand.key in keys))
            with giving_way(), self._run.part() as part:
                is_new = target.create(self._actor, starts)
                with table_transaction(target.code, self._actor, imported=True) as tx:
                    book = tx.journal.book
                    part.began[book.pk] = 0 if is_new else book.last_sequence
                    # Someone else has written here since, perhaps another import of the same log.
                    if book.last_sequence != left_at_sequence:
                        table.matcher.look_afresh(book.pk)
                    tx.now, tx.knows_time = starts, self._log.shape.timed
                    target.offer_side_bets(tx)
                    starter = _ShoeStarter(tx)
                    for item in _batch(first, approved):
                        self._store_shoe(tx, part, table, starter, *item)
                    # The entry that ends the part is still to come.
                    left_at_sequence = book.last_sequence + 1 if book.last_sequence > part.began[book.pk] else None
            with self._counting:
                self.added.new_tables += [target.code] if is_new else []
                done = self.added.hands + self.added.already_stored - self._log.tally.already_stored
                self._progress("Storing", done, self._log.tally.hands)
        table.matcher.forget()

    def _store_shoe(
        self,
        tx: TableTransaction,
        part: OpenPart,
        table: CheckedTable,
        starter: "_ShoeStarter",
        shoe_id: int,
        shoe: LoggedShoe,
        keys: set[int],
    ) -> None:
        match, hands, completed = table.matcher.match(shoe_id, shoe), [], []
        for hand in (hand for hand in shoe.hands if hand.key in keys):
            if hand.key not in match.twins:
                hands.append(hand)
            elif not (cause := table.matcher.contradiction(hand, match.twins[hand.key])):
                with self._counting:
                    self.added.already_stored += 1
            elif bets := table.matcher.cut_off_bets(hand, match):
                completed.append(hand._replace(bets=tuple(bets)))
            else:
                raise _overtaken(hand, cause)
        played = [*completed, *hands]
        if not played:
            return

        seating = _Seating(tx, self._patron, named_seats={bet.seat for hand in played for bet in hand.bets})
        for hand in completed:
            self._turn_to(tx, hand)
            _add_bets(tx, match.twins[hand.key].key, seating.place(hand.bets))
        state = self._deal(tx, table, shoe, hands, match, seating, starter) if hands else None
        self._turn_to(tx, max(reversed(played), key=lambda hand: hand.at))
        seating.clear()
        if state and state.record not in [stored.record for stored in match.shoes]:
            tx.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=state.record))
            table.matcher.claim(state.record.pk, shoe_id)
        if match.shoes:
            table.matcher.look_afresh(tx.table.pk)
        part.add(count=len(hands), total_minor=sum(bet.stake_minor for hand in played for bet in hand.bets))
        with self._counting:
            self.added.add_shoe(hands)
            for hand in completed:
                self.added.complete(hand)

    def _deal(
        self,
        tx: TableTransaction,
        table: CheckedTable,
        shoe: LoggedShoe,
        hands: list[LoggedHand],
        match: Match,
        seating: "_Seating",
        starter: "_ShoeStarter",
    ) -> ShoeState:
        """Settle a shoe's new hands, in the stored shoe that they belong to or else in a new one."""
        extended, numbers = table.target.shoe_to_extend(shoe, match.shoes), dict[int, int]()
        self._turn_to(tx, min(hands, key=lambda hand: hand.at))
        if extended and not self._log.shape.numbered:
            numbers, moves = _numbers_in_order(shoe, hands, match)
            renumber_hands(tx, extended, moves, "A longer copy of the log has another hand before it.")
        state = ShoeState.load(extended) if extended else starter.begin(shoe)
        for hand in hands:
            self._turn_to(tx, hand)
            try:
                number = numbers.get(hand.key, hand.number)
                settlement.settle_hand(tx, state, hand.deal.outcome, seating.place(hand.bets), number=number)
            except DomainError as refusal:
                raise _overtaken(hand, refusal.sentence) from refusal
        return state

    def _turn_to(self, tx: TableTransaction, hand: LoggedHand) -> None:
        tx.now = moment(hand.at)
        tx.dealer_id = self._dealer(hand.dealer).pk if hand.dealer else None


class _Seating:
    """Seats patrons during one imported shoe, from the bets that the log shows."""

    def __init__(self, tx: TableTransaction, find_patron: Callable[[str], Patron], *, named_seats: set[str]) -> None:
        self._tx = tx
        self._find_patron = find_patron
        self._seated_patrons: dict[Bettor, SeatedPatron] = {}
        self._spare_seats = [seat for seat in tx.table.seats if seat not in named_seats]

    def place(self, bets: Sequence[LoggedBet]) -> list[PlacedBet]:
        """Seat a hand's newcomers and return its bets. A newcomer displaces anyone on the seat who is not betting."""
        betting = bettors(bets)
        for bettor, bet in zip(betting, bets, strict=True):
            if bettor not in self._seated_patrons:
                for other in [
                    other for other in self._seated_patrons if other.seat == bet.seat != "" and other not in betting
                ]:
                    seats.record_departure(self._tx, self._seated_patrons.pop(other))
                self._seated_patrons[bettor] = self._sit(bet)
        return [
            PlacedBet(self._seated_patrons[who], bet.wager, bet.stake_minor)
            for who, bet in zip(betting, bets, strict=True)
        ]

    def clear(self) -> None:
        """Collect every IOU as the shoe ends, and record that every patron has left."""
        seated_patrons = list(self._seated_patrons.values())
        ious.collect(self._tx, seated_patrons, CommissionPayment.Occasion.SHOE_END, {})
        for seated in seated_patrons:
            seats.record_departure(self._tx, seated)
        self._seated_patrons.clear()

    def _sit(self, bet: LoggedBet) -> SeatedPatron:
        seat = bet.seat or (self._spare_seats.pop(0) if self._spare_seats else self._tx.table.seats[-1])
        is_taken = any(seated.seat == seat and not seated.behind for seated in self._seated_patrons.values())
        patron = self._find_patron(bet.patron) if bet.patron else None
        return seats.record_arrival(self._tx, seat, patron, behind=is_taken)


class _ShoeStarter:
    """Begins the shoes of one transaction. It reads a day's labels once, since each read stores the waiting rows."""

    def __init__(self, tx: TableTransaction) -> None:
        self._tx = tx
        self._labels: dict[date, set[str]] = {}

    def begin(self, shoe: LoggedShoe) -> ShoeState:
        """Begin a shoe under the log's label, with a suffix such as ` · 2` if another shoe of the day has it."""
        day = self._tx.days.at(self._tx.now).day
        if day not in self._labels:
            that_day = self._tx.table.shoes.standing().filter(imported=True, first_day=day)
            self._labels[day] = set(that_day.values_list("label", flat=True))
        labels = chain([shoe.label], (f"{shoe.label} · {repeat}" for repeat in count(2)))
        self._labels[day].add(label := next(label for label in labels if label not in self._labels[day]))
        return shoes.begin_shoe(self._tx, label=label, counts_cards=shoe.counts_cards)


def _numbers_in_order(shoe: LoggedShoe, new: list[LoggedHand], match: Match) -> tuple[dict[int, int], dict[int, int]]:
    """Fit hands that have no numbers in among the stored ones, by their times and their order in the log.

    Return each new hand's number by its key, and the new number of each stored hand that must move up, by its old one.
    """
    stored, new_keys = match.shoes[-1].hands, {hand.key for hand in new}
    place_of = {twin.key: place for place, twin in enumerate(stored)}
    # The new hands that come just before each stored one, or after the last.
    before: defaultdict[int, list[LoggedHand]] = defaultdict(list)
    low, waiting = 0, list[LoggedHand]()
    for hand in (*shoe.hands, None):
        high = place_of.get(match.twins[hand.key].key) if hand and hand.key in match.twins else None
        if hand and high is None:
            waiting += [hand] if hand.key in new_keys else []
            continue
        high = len(stored) if high is None else high
        for each in waiting:
            before[next((place for place in range(low, high) if stored[place].at > each.at), high)].append(each)
        low, waiting = high + 1, []
    numbers, moves, number = {}, {}, min(0, stored[0].number - 1)
    for place, twin in enumerate((*stored, None)):
        for each in before[place]:
            numbers[each.key] = number = number + 1
        if twin and (number := max(number + 1, twin.number)) != twin.number:
            moves[twin.number] = number
    return numbers, moves


def _add_bets(tx: TableTransaction, hand_id: int, bets: Sequence[PlacedBet]) -> None:
    """Replace a stored hand with one that has these bets too."""
    hand = HandEntry(Entry.objects.get(pk=hand_id))
    fix = Correction(tx, "A longer copy of the log has more of this hand's bets.")
    hand.replace(
        fix, outcome=hand.original.outcome, bets=[*hand.original.placed, *bets], dealt_at=hand.entry.occurred_at
    )


def _overtaken(hand: LoggedHand, cause: Sentence) -> WrongState:
    return WrongState(
        "changed_during_import",
        "line {line}: {cause} The table changed after the log was checked, so the import stopped part-way. Run it "
        "again: nothing will be added twice.",
        line=line_of(hand.key),
        cause=cause,
    )
