"""Checks of a book's hash chain and balances, which show whether it still says what was written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils.functional import cached_property

from casino.core.db.queries import many_rows, named
from casino.core.sentences import Sentence
from ledger.chain import HASH_VERSIONS, EntryRow, SealRow, TransferRow, entry_hash
from ledger.findings import Finding, fault, money
from ledger.models import Account, Book, Entry, Seal, Transfer

PAGE_ENTRIES = 2000
_ALL_BUT_LAST, _LAST = itemgetter(slice(-1)), itemgetter(-1)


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
        """The page's transfers, by the id of their entry."""
        by_entry = defaultdict(list)
        for transfer in named(TransferRow, map(_ALL_BUT_LAST, self.transfers_with_ids)):
            by_entry[transfer[0]].append(transfer)
        return by_entry

    @cached_property
    def seals(self) -> defaultdict[int, list[SealRow]]:
        """The page's seals, by the id of their entry."""
        by_entry = defaultdict(list)
        found = Seal.objects.filter(entry__among=self.ids).order_by("id")
        for entry_id, *seal in found.values_list("entry", *SealRow._fields):
            by_entry[entry_id].append(SealRow(*seal))
        return by_entry

    @cached_property
    def account_ids(self) -> set[int]:
        return {*map(itemgetter(1), self.transfers_with_ids), *map(itemgetter(2), self.transfers_with_ids)}


def _with_ids(transfers: QuerySet[Transfer]) -> list[tuple[int, ...]]:
    """Return each transfer as the fields of a `TransferRow` and then its id, sorted by id."""
    return sorted(many_rows(transfers.values_list(*TransferRow._fields, "id")), key=_LAST)


def pages(book: Book, *, first_sequence: int = 1, last_sequence: int | None = None) -> Iterator[Page]:
    """Yield a book's entries a page at a time, so that memory does not grow with the book."""
    entries = Entry.objects.filter(book=book).order_by("sequence")
    if last_sequence is not None:
        entries = entries.filter(sequence__lte=last_sequence)
    before = first_sequence > 1 and entries.filter(sequence__lt=first_sequence).values_list("sequence", "hash").last()
    sequence, previous = before or (0, b"")
    rest = entries.filter(sequence__gte=first_sequence) if first_sequence > 1 else entries
    while rows := many_rows(rest.values_list(*EntryRow._fields, "hash")[:PAGE_ENTRIES]):
        page = Page(list(named(EntryRow, map(_ALL_BUT_LAST, rows))), list(map(_LAST, rows)), sequence, bytes(previous))
        yield page
        if len(rows) < PAGE_ENTRIES:
            return
        sequence, previous = page.entries[-1].sequence, page.hashes[-1]
        rest = entries.filter(sequence__gt=sequence)


def check_chain(page: Page) -> Iterator[Finding]:
    """Check that no entry is missing, and that each one matches its hash."""
    sequence, previous = page.previous_sequence, page.previous_hash
    for entry, stored in zip(page.entries, page.hashes, strict=True):
        if entry.sequence != sequence + 1:
            text = "{entry} follows number {previous}: entries are missing."
            yield fault("entry_missing", text, entry.id, facts=(sequence,), entry=_name(entry), previous=sequence)
        elif (version := entry.hash_version) not in HASH_VERSIONS:
            text = "{entry} has the unknown hash version {version}."
            yield fault("chain_broken", text, entry.id, facts=(version,), entry=_name(entry), version=version)
        elif entry_hash(previous, entry, page.transfers[entry.id], page.seals.get(entry.id, ())) != stored:
            text = "{entry} or its transfers no longer match its hash."
            yield fault("chain_broken", text, entry.id, entry=_name(entry))
        sequence, previous = entry.sequence, stored


def _name(entry: EntryRow) -> Sentence:
    return Sentence("Entry {id} ({kind}, number {n} in its book)", id=entry.id, kind=entry.kind, n=entry.sequence)


def check_head(book: Book) -> Iterator[Finding]:
    """Check that the sequence and hash which the book keeps are those of its last entry."""
    last = Entry.objects.filter(book=book).order_by("sequence").values_list("sequence", "hash").last()
    sequence, head = last or (0, b"")
    if (sequence, bytes(head)) != (book.last_sequence, bytes(book.head)):
        text = "The book's head is entry number {head}, which does not match its last stored entry, number {last}."
        yield fault("head_mismatch", text, facts=(book.last_sequence, sequence), head=book.last_sequence, last=sequence)


def _last_running_balances(accounts: QuerySet[Account], among: Q) -> Iterator[tuple[int, str, int, int]]:
    """Yield each account's id, kind and stored balance, and its running balance after the last of these transfers."""
    last = {}
    for side in ("debit", "credit"):
        transfers = Transfer.objects.filter(among, **{side: OuterRef("pk")}).order_by("-id")
        last[f"last_{side}"] = Subquery(transfers.values("id")[:1])
        last[f"after_{side}"] = Subquery(transfers.values(f"{side}_balance_minor")[:1])
    for row in accounts.annotate(**last).values_list("id", "kind", "balance_minor", *last).iterator():
        _, running = max((row[3] or 0, row[4] or 0), (row[5] or 0, row[6] or 0))
        yield row[0], row[1], row[2], running


def check_running_balances(page: Page) -> Iterator[Finding]:
    """Check that each transfer moves both its accounts on from where their previous transfers left them."""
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


def _not_carried_on(entry_id: int, account: int) -> Finding:
    text = "Entry {entry_id} does not carry on the running balance of account {account}."
    return fault("running_balance", text, entry_id, facts=(account,), account=account)


def check_balances(accounts: QuerySet[Account]) -> Iterator[Finding]:
    """Check each account's stored balance against its last transfer."""
    for account, kind, stored, running in _last_running_balances(accounts, Q()):
        if stored != running:
            text = "Account {account} ({kind}) shows {stored}, but its transfers come to {running}."
            params = {"account": account, "kind": kind, "stored": money(stored), "running": money(running)}
            yield fault("balance_mismatch", text, facts=(account, stored, running), **params)
