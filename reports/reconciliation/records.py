"""Each record against the digest that its entry sealed."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import Exists, OuterRef, Q, Subquery

from casino.core.queries import many_rows, named
from ledger.chain import record_digest
from ledger.models import Account, Book, Entry, Record, Transfer
from ledger.verify import Fault, Page
from tables.kinds import EntryKind
from tables.models import Bet, BetRow, Hand, Table


@cache
def record_models() -> dict[str, type[Record]]:
    """By kind of entry."""
    models = [model for model in apps.get_models() if issubclass(model, Record)]
    return {kind: model for model in models for kind in model.entry_kinds}


@cache
def _row_type(model: type[Record]) -> Any:
    return namedtuple("Sealed", model.sealed)


def bets_of(hand_ids: Iterable[int]) -> defaultdict[int, list[BetRow]]:
    bets = defaultdict(list)
    rows = many_rows(Bet.objects.filter(hand__among=list(hand_ids)).order_by("id").values_list(*BetRow._fields))
    for bet in named(BetRow, rows):
        bets[bet[0]].append(bet)
    return bets


class Sheet:
    """A page of entries with their records' sealed fields, their bets and their accounts."""

    def __init__(self, page: Page) -> None:
        self.page = page
        ids_by_model = defaultdict(list)
        for entry in page.entries:
            if model := record_models().get(entry.kind):
                ids_by_model[model].append(entry.id)
        self.records: dict[int, Any] = {}
        for model, ids in ids_by_model.items():
            rows = many_rows(model._default_manager.filter(pk__among=ids).values_list("pk", *model.sealed))
            records = named(_row_type(model), [row[1:] for row in rows])
            self.records.update(zip([row[0] for row in rows], records, strict=True))
        self.bets = bets_of(entry.id for entry in page.entries if entry.kind == EntryKind.HAND)
        accounts = Account.objects.filter(id__among=page.account_ids).values_list("id", "kind", "holder", "book_id")
        # An account that has vanished is of no kind, and so matches nothing.
        self.accounts = defaultdict(lambda: ("", 0, 0), {row[0]: row[1:] for row in accounts})


def check_digests(sheet: Sheet) -> Iterator[Fault]:
    for entry in sheet.page.entries:
        model, record = record_models().get(entry.kind), sheet.records.get(entry.id)
        if model is None:
            continue
        if record is None:
            yield Fault("record_missing", f"Entry {entry.id} has lost its {model._meta.verbose_name} record.", entry.id)
        elif record_digest(record, sheet.bets.get(entry.id, ())) != entry.digest:
            what = f"{str(model._meta.verbose_name).capitalize()} {entry.id}"
            what += " or its bets" if entry.kind == EntryKind.HAND else ""
            yield Fault("record_changed", f"{what} no longer matches what its entry sealed.", entry.id)


def check_strays(entries: Q) -> Iterator[Fault]:
    """Records that were attached afterwards to entries of some other kind."""
    for model in dict.fromkeys(record_models().values()):
        strays = model._default_manager.filter(entries).exclude(entry__kind__in=model.entry_kinds)
        for stray in strays.values_list("pk", flat=True):
            yield Fault("record_stray", f"The {model._meta.verbose_name} record {stray} was never entered.", stray)


def check_orphans() -> Iterator[Fault]:
    """Rows whose entry or hand does not exist at all, which takes dropping a foreign key too."""
    parents: list[tuple[Any, str, Any]] = [(model, "entry", Entry) for model in dict.fromkeys(record_models().values())]
    for model, field, parent in [*parents, (Bet, "hand", Hand), (Entry, "book", Book)]:
        orphans = model.objects.filter(~Exists(parent.objects.filter(pk=OuterRef(f"{field}_id"))))
        for orphan in orphans.values_list("pk", flat=True):
            yield Fault("record_stray", f"The {model._meta.verbose_name} record {orphan} belongs to no {field}.")


def check_orphan_transfers() -> Iterator[tuple[str | None, Fault]]:
    """Each with the table whose account it debits."""
    in_a_book = Entry.objects.filter(Exists(Book.objects.filter(pk=OuterRef("book"))), pk=OuterRef("entry"))
    table = Table.objects.filter(book__accounts=OuterRef("debit")).values("code")
    for code, entry_id in Transfer.objects.filter(~Exists(in_a_book)).values_list(Subquery(table), "entry").distinct():
        yield code, Fault("entry_missing", f"Entry {entry_id} moved money, but is in no book.", entry_id)
