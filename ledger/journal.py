"""Appending entries and their transfers to one book of the ledger."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime
from operator import attrgetter
from typing import Any, NamedTuple, Self

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from casino.core.days import Days, shift_at
from casino.core.db.queries import among_sql, id_list, lock_sql, named, run_prepared
from casino.core.db.writer import BatchWriter
from casino.core.models import Calendar, House
from ledger.chain import HASH_VERSIONS, EntryRow, SealRow, TransferRow, entry_hash, record_digest
from ledger.models import Account, Book, Entry, Record, Seal, Transfer
from ledger.seals import NewSeal, seals_of_all

HOUSE_BOOK = "house"

_ACCOUNT_FIELDS = ("id", "book_id", "kind", "holder", "party", "balance_minor")
_ENTRY_FIELDS = (*EntryRow._fields, "hash")
_SEAL_FIELDS = ("entry_id", *SealRow._fields, "salt")
ACCOUNT_COLUMNS = ", ".join(_ACCOUNT_FIELDS)
_posted = ContextVar[list[int] | None]("posted", default=None)


@dataclass(slots=True, eq=False)
class OpenAccount:
    """An account that a journal is working with. Its balance includes transfers that are not yet stored."""

    id: int
    book_id: int
    kind: str
    holder: int
    party: int | None
    balance_minor: int


class Move(NamedTuple):
    """A transfer to be made. A negative amount goes the other way, and zero makes no transfer."""

    debit: OpenAccount
    credit: OpenAccount
    amount_minor: int


class Stamp(NamedTuple):
    """Who made an entry, and the time, day, shift, dealer and box under which it is filed."""

    actor_id: int | None
    occurred_at: datetime
    gaming_day: date
    shift: str
    custodian_id: int | None = None
    period: int | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Stamp":
        return cls._make(getattr(entry, name) for name in cls._fields)


class Journal:
    """Appends entries to one book, whose row the caller's transaction has locked.

    Use it in a `with` block. Its rows are stored in batches, so one hand and a thousand cost the same few statements.
    """

    def __init__(self, book: Book) -> None:
        if not connection.in_atomic_block:
            raise RuntimeError("A journal needs a transaction.")
        self.book = book
        self.rows = BatchWriter()
        self.rows.collect_with(self._collect_balances, Account, Book)
        self._accounts: dict[tuple[int, str, int], OpenAccount] = {}
        self._loaded_holders: set[int] = set()
        self._opened: list[OpenAccount] = []
        self._moved: set[OpenAccount] = set()
        self._flushed_sequence = book.last_sequence
        self._next_entry_id: int | None = None
        self._seals: list[NewSeal] = []

    def __enter__(self) -> Self:
        self.rows.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self.rows.__exit__(*error)

    def load_accounts(self, holders: Collection[int]) -> None:
        """Read ahead, in one query, accounts that only the holder of this book's lock may change."""
        sql = f"SELECT {ACCOUNT_COLUMNS} FROM ledger_account WHERE book_id = %s AND holder {among_sql()}"
        self.adopt(run_prepared(sql, [self.book.pk, id_list(holders)]))
        self._loaded_holders.update(holders)

    def lock_accounts(self, accounts: QuerySet[Account]) -> list[OpenAccount]:
        """Lock and load accounts that other books' writers may change too."""
        # In id order, so that two tables which want the same accounts cannot deadlock.
        locked = accounts.select_for_update(no_key=True, of=["self"]).order_by("id")
        return self.adopt(locked.values_list(*_ACCOUNT_FIELDS))

    def adopt(self, rows: Iterable[Sequence[Any]]) -> list[OpenAccount]:
        """Start working with these rows of `ACCOUNT_COLUMNS`. An account that is already in use keeps its balance."""
        found = [OpenAccount(*row) for row in rows]
        return [self._accounts.setdefault((a.book_id, a.kind, a.holder), a) for a in found]

    def reread_balances(self) -> None:
        """Read the balances again, after another journal in this transaction has written."""
        accounts = {account.id: account for account in self._accounts.values()}
        for pk, balance in Account.objects.filter(pk__among=accounts).values_list("pk", "balance_minor"):
            accounts[pk].balance_minor = balance

    def accounts_in_use(self) -> Iterable[OpenAccount]:
        return self._accounts.values()

    def account(self, kind: str, holder: int = 0, party: int | None = None) -> OpenAccount:
        """Return one of this book's accounts, and open it if it is new."""
        key = (self.book.id, kind, holder)
        if key in self._accounts:
            return self._accounts[key]
        self._load(holder)
        if key not in self._accounts:
            self._accounts[key] = OpenAccount(self.rows.new_id(Account), *key, party, 0)
            self._opened.append(self._accounts[key])
        return self._accounts[key]

    def balance_minor(self, kind: str) -> int:
        """Return the balance of one of the book's own accounts, which is 0 if it has not been opened."""
        self._load(0)
        account = self._accounts.get((self.book.id, kind, 0))
        return account.balance_minor if account else 0

    def _load(self, holder: int) -> None:
        if holder not in self._loaded_holders:
            sql = f"SELECT {ACCOUNT_COLUMNS} FROM ledger_account WHERE book_id = %s AND holder = %s ORDER BY id"
            self.adopt(run_prepared(f"{sql} {lock_sql()}", [self.book.id, holder]))
            self._loaded_holders.add(holder)

    def next_entry_id(self) -> int:
        """Return the id that the next entry, and so its record, will have."""
        if self._next_entry_id is None:
            self._next_entry_id = self.rows.new_id(Entry)
            self._loaded_holders.add(self._next_entry_id)
        return self._next_entry_id

    def seal(self, *seals: NewSeal) -> None:
        """Have the next entry carry these seals."""
        self._seals += seals

    @property
    def has_seals_waiting(self) -> bool:
        return bool(self._seals)

    def log(self, kind: str, memo: str, *, actor_id: int | None, record: Record | None = None) -> int:
        """Append an entry that happens now and moves no money."""
        days, now = Days(), timezone.now()
        day = days.at(now)
        days.store(day)
        return self.post(kind, Stamp(actor_id, now, day.day, shift_at(day, now)), record=record, memo=memo)

    def post(
        self,
        kind: str,
        stamp: Stamp,
        moves: Iterable[Move] = (),
        *,
        record: Record | None = None,
        lines: Sequence[Sequence[Any]] = (),
        memo: str = "",
        reverses: int | None = None,
        corrects: int | None = None,
    ) -> int:
        """Append an entry and its record, and return their id. `lines` are sealed with the record."""
        entry_id, self._next_entry_id = self.next_entry_id(), None
        transfers = list(named(TransferRow, self._transfers(entry_id, moves)))
        seals, self._seals = self._seals, []
        if not self.book.last_sequence and self.book.name == HOUSE_BOOK:
            # Not when they are seeded, since an entry fixes its day, and first run can still change the calendar.
            seals = [*seals_of_all([House, Calendar]), *seals]
        self.book.last_sequence += 1
        sealed, if_set = (record.sealed, record.sealed_if_set) if record else ((), ())
        by_name = {name: getattr(record, name) for name in if_set}
        entry = EntryRow(
            hash_version=HASH_VERSIONS[-1],
            id=entry_id,
            book_id=self.book.id,
            sequence=self.book.last_sequence,
            kind=kind,
            actor_id=stamp.actor_id,
            custodian_id=stamp.custodian_id,
            recorded_at=timezone.now(),
            occurred_at=stamp.occurred_at.astimezone(UTC),
            gaming_day=stamp.gaming_day,
            shift=stamp.shift,
            period=stamp.period,
            reverses_id=reverses,
            memo=memo,
            digest=record_digest([getattr(record, name) for name in sealed], lines, by_name),
            corrects_id=corrects,
        )
        self.book.head = entry_hash(bytes(self.book.head), entry, transfers, [seal.row for seal in seals])
        self.rows.add(Entry, _ENTRY_FIELDS, [(*entry, self.book.head)])
        self.rows.add(Seal, _SEAL_FIELDS, [(entry_id, *row, salt) for row, salt in seals])
        self.rows.add(Transfer, TransferRow._fields, transfers)
        if record:
            record.pk = entry_id
            self.rows.add_instance(record)
        if (posted := _posted.get()) is not None:
            posted.append(entry_id)
        return entry_id

    def _transfers(self, entry_id: int, moves: Iterable[Move]) -> Iterator[tuple[int, ...]]:
        for debit, credit, amount in moves:
            if not isinstance(amount, int):
                raise TypeError(f"A ledger amount is whole minor units, not {type(amount).__name__}.")
            if amount < 0:
                debit, credit, amount = credit, debit, -amount
            if amount:
                debit.balance_minor += amount
                credit.balance_minor -= amount
                self._moved.add(debit)
                self._moved.add(credit)
                yield entry_id, debit.id, credit.id, amount, debit.balance_minor, credit.balance_minor

    def _collect_balances(self) -> None:
        book, moved = self.book, self._moved.difference(self._opened)
        self.rows.add(Account, _ACCOUNT_FIELDS, list(map(attrgetter(*_ACCOUNT_FIELDS), self._opened)))
        self.rows.update(Account, ("id", "balance_minor"), [(account.id, account.balance_minor) for account in moved])
        if book.last_sequence != self._flushed_sequence:
            self.rows.update(Book, ("id", "last_sequence", "head"), [(book.pk, book.last_sequence, book.head)])
        self._opened, self._moved, self._flushed_sequence = [], set(), book.last_sequence


@contextmanager
def entries_posted() -> Iterator[list[int]]:
    """Collect the ids of the entries that a block posts in any book, even those that it then rolls back."""
    posted: list[int] = []
    token = _posted.set(posted)
    try:
        yield posted
    finally:
        _posted.reset(token)


def lock_house_book() -> Book:
    """Lock the book of everything that belongs to no table."""
    return Book.objects.select_for_update(no_key=True).get_or_create(name=HOUSE_BOOK)[0]


@contextmanager
def house_journal() -> Iterator[Journal]:
    """Open a transaction in the house's book."""
    with transaction.atomic(), Journal(lock_house_book()) as journal:
        yield journal


def log_house_event(
    kind: str, memo: str, *, actor_id: int | None, record: Record | None = None, seals: Iterable[NewSeal] = ()
) -> int:
    """Put an event that belongs to no table, and moves no money, into the audit trail."""
    with house_journal() as journal:
        journal.seal(*seals)
        return journal.log(kind, memo, actor_id=actor_id, record=record)
