"""Checks that a stretch of one book still says what was written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery

from casino.core.house import currency
from casino.core.queries import among
from ledger.chain import HASH_VERSION, EntryRow, TransferRow, entry_hash
from ledger.models import Account, Book, Entry, Transfer

PAGE_ENTRIES = 500


class Fault(NamedTuple):
    """Records that contradict each other."""

    code: str
    message: str
    entry_id: int | None = None


@dataclass
class Page:
    """Consecutive entries of one book, with all that is needed to check them."""

    entries: list[EntryRow]
    hashes: list[bytes]
    previous_sequence: int
    previous_hash: bytes
    transfers: defaultdict[int, list[TransferRow]] = field(default_factory=lambda: defaultdict(list))
    transfers_by_id: dict[int, TransferRow] = field(default_factory=dict)

    @property
    def ids(self) -> list[int]:
        return [entry.id for entry in self.entries]

    @property
    def account_ids(self) -> set[int]:
        return {account for t in self.transfers_by_id.values() for account in (t.debit_id, t.credit_id)}


def pages(book: Book, *, first_sequence: int = 1, last_sequence: int | None = None) -> Iterator[Page]:
    """A book's entries in pages, so that memory stays flat however long the book is."""
    entries = Entry.objects.filter(book=book).order_by("sequence")
    if last_sequence is not None:
        entries = entries.filter(sequence__lte=last_sequence)
    before = entries.filter(sequence__lt=first_sequence).values_list("sequence", "hash").last()
    sequence, previous = before if before and first_sequence > 1 else (0, b"")
    rest = entries.filter(sequence__gte=first_sequence) if first_sequence > 1 else entries
    while rows := list(rest.values_list(*EntryRow._fields, "hash")[:PAGE_ENTRIES]):
        page = Page(
            [EntryRow._make(row[:-1]) for row in rows],
            [bytes(row[-1]) for row in rows],
            sequence,
            bytes(previous),
        )
        transfers = Transfer.objects.filter(entry__in=among(page.ids)).order_by("id")
        for row in transfers.values_list("id", *TransferRow._fields):
            transfer = page.transfers_by_id[row[0]] = TransferRow._make(row[1:])
            page.transfers[transfer.entry_id].append(transfer)
        yield page
        sequence, previous = page.entries[-1].sequence, page.hashes[-1]
        rest = entries.filter(sequence__gt=sequence)


def check_chain(page: Page) -> Iterator[Fault]:
    sequence, previous = page.previous_sequence, page.previous_hash
    for entry, stored in zip(page.entries, page.hashes, strict=True):
        name = f"Entry {entry.id} ({entry.kind}, number {entry.sequence} in its book)"
        if entry.sequence != sequence + 1:
            yield Fault("entry_missing", f"{name} follows number {sequence}: entries are missing.", entry.id)
        elif entry.hash_version != HASH_VERSION:
            yield Fault("chain_broken", f"{name} has the unknown hash version {entry.hash_version}.", entry.id)
        elif entry_hash(previous, entry, page.transfers[entry.id]) != stored:
            yield Fault("chain_broken", f"{name} or its transfers no longer match its hash.", entry.id)
        sequence, previous = entry.sequence, stored


def check_head(book: Book) -> Iterator[Fault]:
    last = Entry.objects.filter(book=book).order_by("sequence").values_list("sequence", "hash").last()
    sequence, head = last or (0, b"")
    if (sequence, bytes(head)) != (book.last_sequence, bytes(book.head)):
        yield Fault(
            "head_mismatch",
            f"The book's head is entry number {book.last_sequence}, "
            f"which does not match its last stored entry, number {sequence}.",
        )


def _last_running_balances(accounts: QuerySet[Account], among: Q) -> Iterator[tuple[int, str, int, int]]:
    """Each account's id, kind and stored balance, and its running balance after the last of these transfers."""
    last = {}
    for side in ("debit", "credit"):
        transfers = Transfer.objects.filter(among, **{side: OuterRef("pk")}).order_by("-id")
        last[f"last_{side}"] = Subquery(transfers.values("id")[:1])
        last[f"after_{side}"] = Subquery(transfers.values(f"{side}_balance_minor")[:1])
    for row in accounts.annotate(**last).values_list("id", "kind", "balance_minor", *last).iterator():
        _, running = max((row[3] or 0, row[4] or 0), (row[5] or 0, row[6] or 0))
        yield row[0], row[1], row[2], running


def check_running_balances(page: Page) -> Iterator[Fault]:
    """Each transfer must move both its accounts on from where their previous transfers left them."""
    if not page.transfers_by_id:
        return
    first, last, ids = min(page.transfers_by_id), max(page.transfers_by_id), page.account_ids
    opening = _last_running_balances(Account.objects.filter(id__in=ids), Q(id__lt=first))
    balances = {account: running for account, _, _, running in opening}
    # An entry in another book may have moved one of these accounts in between.
    elsewhere = Transfer.objects.filter(Q(debit__in=ids) | Q(credit__in=ids), id__range=(first, last))
    rows = elsewhere.exclude(entry__in=among(page.ids)).values_list("id", *TransferRow._fields)
    transfers = page.transfers_by_id | {row[0]: TransferRow._make(row[1:]) for row in rows}
    for transfer_id, transfer in sorted(transfers.items()):
        for account, change, after in (
            (transfer.debit_id, transfer.amount_minor, transfer.debit_balance_minor),
            (transfer.credit_id, -transfer.amount_minor, transfer.credit_balance_minor),
        ):
            if transfer_id in page.transfers_by_id and balances.get(account, 0) + change != after:
                message = f"Entry {transfer.entry_id} does not carry on the running balance of account {account}."
                yield Fault("running_balance", message, transfer.entry_id)
            balances[account] = after


def check_balances(accounts: QuerySet[Account]) -> Iterator[Fault]:
    for account, kind, stored, running in _last_running_balances(accounts, Q()):
        if stored != running:
            money = currency().grouped
            yield Fault(
                "balance_mismatch",
                f"Account {account} ({kind}) shows {money(stored)}, but its transfers come to {money(running)}.",
            )
