"""Each record against the digest that its entry sealed."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
from django.apps import apps
from django.db.models import Exists, OuterRef, Q, Subquery

from casino.core.db.queries import many_rows, named
from ledger.chain import record_digest
from ledger.models import Account, Book, Entry, Record, Seal, Transfer
from ledger.verify import Fault, Page
from tables.kinds import EntryKind
from tables.models import Amendment, Bet, BetRow, Hand, Table


@cache
def record_models() -> dict[str, type[Record]]:
    """By kind of entry."""
    models = [model for model in apps.get_models() if issubclass(model, Record)]
    return {kind: model for model in models for kind in model.entry_kinds}


@cache
def _row_type(model: type[Record]) -> Any:
    return namedtuple("Sealed", (*model.sealed, *model.sealed_if_set, "pk"))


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
            rows = many_rows(model.objects.filter(pk__among=ids).values_list(*_row_type(model)._fields))
            self.records.update((record[-1], record) for record in named(_row_type(model), rows))
        self.corrects = {entry.id: entry.corrects_id for entry in page.entries if entry.corrects_id}
        self.bets = bets_of(entry.id for entry in page.entries if entry.kind == EntryKind.HAND)
        accounts = Account.objects.filter(id__among=page.account_ids).values_list("id", "kind", "holder", "book_id")
        # An account that has vanished is of no kind, and so matches nothing.
        self.accounts = defaultdict(lambda: ("", 0, 0), {row[0]: row[1:] for row in accounts})


def _as_first_made(record: Any, amendments: list[Amendment]) -> Any:
    """The record with its amendments undone, newest first; None if they did not lead to what it holds."""
    for amendment in amendments:
        was, now = amendment.was, amendment.now
        if not isinstance(was, dict) or not was.keys() <= set(record._fields):
            return None
        if msgspec.to_builtins({name: getattr(record, name) for name in was}) != now:
            return None
        record = record._replace(**was)
    return record


def check_digests(sheet: Sheet) -> Iterator[Fault]:
    amendments = defaultdict(list)
    amending = Entry.objects.filter(corrects__among=sheet.page.ids, kind=EntryKind.AMENDED)
    for amendment in Amendment.objects.filter(pk__in=amending.values("pk")).select_related("entry").order_by("-pk"):
        amendments[amendment.entry.corrects_id].append(amendment)
    for entry in sheet.page.entries:
        model, record = record_models().get(entry.kind), sheet.records.get(entry.id)
        if model is None:
            continue
        if record is None:
            yield Fault("record_missing", f"Entry {entry.id} has lost its {model._meta.verbose_name} record.", entry.id)
            continue
        if entry.id in amendments:
            record = _as_first_made(record, amendments[entry.id])
        split = len(model.sealed)
        if record is None or entry.digest != record_digest(
            record[:split],
            sheet.bets.get(entry.id, ()),
            dict(zip(model.sealed_if_set, record[split:-1], strict=True)),
        ):
            what = f"{str(model._meta.verbose_name).capitalize()} {entry.id}"
            what += " or its bets" if entry.kind == EntryKind.HAND else ""
            yield Fault("record_changed", f"{what} no longer matches what its entry sealed.", entry.id)


def check_strays(entries: Q) -> Iterator[Fault]:
    """Records that were attached afterwards to entries of some other kind."""
    for model in dict.fromkeys(record_models().values()):
        strays = model.objects.filter(entries).exclude(entry__kind__in=model.entry_kinds)
        for stray in strays.values_list("pk", flat=True):
            message = f"The {model._meta.verbose_name} record {stray} was never entered."
            yield Fault("record_stray", message, stray, facts=(model._meta.model_name,))


def check_orphans() -> Iterator[Fault]:
    """Rows whose entry or hand does not exist at all, which takes dropping a foreign key too."""
    parents: list[tuple[Any, str, Any]] = [(model, "entry", Entry) for model in dict.fromkeys(record_models().values())]
    parents += [(Bet, "hand", Hand), (Seal, "entry", Entry), (Entry, "book", Book)]
    for model, field, parent in parents:
        orphans = model.objects.filter(~Exists(parent.objects.filter(pk=OuterRef(f"{field}_id"))))
        for orphan in orphans.values_list("pk", flat=True):
            message = f"The {model._meta.verbose_name} record {orphan} belongs to no {field}."
            yield Fault("record_stray", message, facts=(model._meta.model_name, orphan))


def check_orphan_transfers() -> Iterator[tuple[str | None, Fault]]:
    """Each with the table whose account it debits."""
    in_a_book = Entry.objects.filter(Exists(Book.objects.filter(pk=OuterRef("book"))), pk=OuterRef("entry"))
    table = Table.objects.filter(book__accounts=OuterRef("debit")).values("code")
    for code, entry_id in Transfer.objects.filter(~Exists(in_a_book)).values_list(Subquery(table), "entry").distinct():
        yield code, Fault("entry_missing", f"Entry {entry_id} moved money, but is in no book.", entry_id)
