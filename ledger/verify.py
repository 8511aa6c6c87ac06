"""Checks that a stretch of one book still says what was written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils.functional import cached_property

from casino.core.db.queries import many_rows, named
from casino.core.house import currency
from ledger.chain import HASH_VERSIONS, EntryRow, SealRow, TransferRow, entry_hash
from ledger.models import Account, Book, Entry, Seal, Transfer

PAGE_ENTRIES = 2000
_ALL_BUT_LAST, _LAST = itemgetter(slice(-1)), itemgetter(-1)

# The values, beyond its code and entry, that tell a finding from any other. If one changes it is a new finding,
# which needs a new review; its message can be reworded freely.
Facts = tuple[int | str | None, ...]


class Fault(NamedTuple):
    """Records that contradict each other."""

    code: str
    message: str
    entry_id: int | None = None
    facts: Facts = ()


@dataclass
class Page:
    """Consecutive entries of one book, with all that is needed to check them."""

    entries: list[EntryRow]
    hashes: list[bytes]
    previous_sequence: int
    previous_hash: bytes

    @cached_property
    def ids(self) -> list[int]:
        return [entry.id for entry in self.entries]

    @cached_property
    def transfers_with_ids(self) -> list[tuple[int, ...]]:
        return _with_ids(Transfer.objects.filter(entry__among=self.ids))

    @cached_property
    def transfers(self) -> defaultdict[int, list[TransferRow]]:
        """By entry."""
        by_entry = defaultdict(list)
        for transfer in named(TransferRow, map(_ALL_BUT_LAST, self.transfers_with_ids)):
            by_entry[transfer[0]].append(transfer)
        return by_entry

    @cached_property
    def seals(self) -> defaultdict[int, list[SealRow]]:
        """By entry."""
        by_entry = defaultdict(list)
        found = Seal.objects.filter(entry__among=self.ids).order_by("id")
        for entry_id, *seal in found.values_list("entry", *SealRow._fields):
            by_entry[entry_id].append(SealRow(*seal))
        return by_entry

    @cached_property
    def account_ids(self) -> set[int]:
        return {*map(itemgetter(1), self.transfers_with_ids), *map(itemgetter(2), self.transfers_with_ids)}


def _with_ids(transfers: QuerySet[Transfer]) -> list[tuple[int, ...]]:
    """Each is a `TransferRow` and then its id, in that order."""
    return sorted(many_rows(transfers.values_list(*TransferRow._fields, "id")), key=_LAST)


def pages(book: Book, *, first_sequence: int = 1, last_sequence: int | None = None) -> Iterator[Page]:
    """A book's entries in pages, so that memory stays flat however long the book is."""
    entries = Entry.objects.filter(book=book).order_by("sequence")
    if last_sequence is not None:
        entries = entries.filter(sequence__lte=last_sequence)
    before = entries.filter(sequence__lt=first_sequence).values_list("sequence", "hash").last()
    sequence, previous = before if before and first_sequence > 1 else (0, b"")
    rest = entries.filter(sequence__gte=first_sequence) if first_sequence > 1 else entries
    while rows := many_rows(rest.values_list(*EntryRow._fields, "hash")[:PAGE_ENTRIES]):
        page = Page(list(named(EntryRow, map(_ALL_BUT_LAST, rows))), list(map(_LAST, rows)), sequence, bytes(previous))
        yield page
        sequence, previous = page.entries[-1].sequence, page.hashes[-1]
        rest = entries.filter(sequence__gt=sequence)


def _name(entry: EntryRow) -> str:
    return f"Entry {entry.id} ({entry.kind}, number {entry.sequence} in its book)"


def check_chain(page: Page) -> Iterator[Fault]:
    sequence, previous = page.previous_sequence, page.previous_hash
    for entry, stored in zip(page.entries, page.hashes, strict=True):
        if entry.sequence != sequence + 1:
            message = f"{_name(entry)} follows number {sequence}: entries are missing."
            yield Fault("entry_missing", message, entry.id, facts=(sequence,))
        elif entry.hash_version not in HASH_VERSIONS:
            message = f"{_name(entry)} has the unknown hash version {entry.hash_version}."
            yield Fault("chain_broken", message, entry.id, facts=(entry.hash_version,))
        elif entry_hash(previous, entry, page.transfers[entry.id], page.seals.get(entry.id, ())) != stored:
            yield Fault("chain_broken", f"{_name(entry)} or its transfers no longer match its hash.", entry.id)
        sequence, previous = entry.sequence, stored


def check_head(book: Book) -> Iterator[Fault]:
    last = Entry.objects.filter(book=book).order_by("sequence").values_list("sequence", "hash").last()
    sequence, head = last or (0, b"")
    if (sequence, bytes(head)) != (book.last_sequence, bytes(book.head)):
        yield Fault(
            "head_mismatch",
            f"The book's head is entry number {book.last_sequence}, "
            f"which does not match its last stored entry, number {sequence}.",
            facts=(book.last_sequence, sequence),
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
    if not (own := page.transfers_with_ids):
        return
    first, last, ids = own[0][-1], own[-1][-1], page.account_ids
    opening = _last_running_balances(Account.objects.filter(id__among=ids), Q(id__lt=first))
    balances = dict.fromkeys(ids, 0) | {account: running for account, _, _, running in opening}
    # An entry in another book may have moved one of these accounts in between.
    between = Transfer.objects.filter(Q(debit__among=ids) | Q(credit__among=ids), id__range=(first, last))
    others = _with_ids(between.exclude(entry__among=page.ids)) if last - first >= len(own) else []
    not_ours = set(map(_LAST, others))
    for entry_id, debit, credit, amount, debit_after, credit_after, transfer_id in sorted(own + others, key=_LAST):
        if transfer_id not in not_ours:
            if balances[debit] + amount != debit_after:
                yield _not_carried_on(entry_id, debit)
            if balances[credit] - amount != credit_after:
                yield _not_carried_on(entry_id, credit)
        balances[debit], balances[credit] = debit_after, credit_after


def _not_carried_on(entry_id: int, account: int) -> Fault:
    message = f"Entry {entry_id} does not carry on the running balance of account {account}."
    return Fault("running_balance", message, entry_id, facts=(account,))


def check_balances(accounts: QuerySet[Account]) -> Iterator[Fault]:
    for account, kind, stored, running in _last_running_balances(accounts, Q()):
        if stored != running:
            money = currency().grouped
            yield Fault(
                "balance_mismatch",
                f"Account {account} ({kind}) shows {money(stored)}, but its transfers come to {money(running)}.",
                facts=(account, stored, running),
            )
