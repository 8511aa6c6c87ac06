"""Checks of each entry against its record: the digest that sealed it, and the amount that its transfers moved."""

from collections import Counter, defaultdict, namedtuple
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec
from django.apps import apps
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.functional import cached_property

from casino.core.db.queries import many_rows, named
from ledger.chain import EntryRow, record_digest
from ledger.findings import Finding, fault, money
from ledger.models import Account, Book, Entry, Record, Seal, Transfer, original_id
from ledger.verify import Page
from tables.credit.debts import KIND_NAMES
from tables.credit.repayment import WRITTEN_OFF_TO
from tables.kinds import TRAYS, VOIDS, EntryKind
from tables.kinds import AccountKind as Kind
from tables.models import Amendment, Bet, BetRow, BoxCount, BuyIn, Hand, Slip, Table


@cache
def record_models() -> dict[str, type[Record]]:
    """Map each kind of entry to the model of the record that it seals."""
    models = [model for model in apps.get_models() if issubclass(model, Record)]
    return {kind: model for model in models for kind in model.entry_kinds}


@cache
def _row_type(model: type[Record]) -> Any:
    return namedtuple("Sealed", (*model.sealed, *model.sealed_if_set, "pk"))


@cache
def _sealed_rows(model: type[Record]) -> QuerySet[Any, Any]:
    return model.objects.values_list(*_row_type(model)._fields)


def bets_of(hand_ids: Collection[int]) -> defaultdict[int, list[BetRow]]:
    bets = defaultdict(list)
    query = Bet.objects.filter(hand__among=hand_ids).order_by("id").values_list(*BetRow._fields)
    rows = many_rows(query) if hand_ids else []
    for bet in named(BetRow, rows):
        bets[bet[0]].append(bet)
    return bets


class RecordPage:
    """A page of a book's entries, with the sealed fields of their records, their bets and their accounts."""

    def __init__(self, page: Page) -> None:
        self.entries, self.ids, self.transfers = page.entries, page.ids, page.transfers
        ids_by_model = defaultdict(list)
        for entry in page.entries:
            if model := record_models().get(entry.kind):
                ids_by_model[model].append(entry.id)
        self.records: dict[int, Any] = {}
        for model, ids in ids_by_model.items():
            rows = many_rows(_sealed_rows(model).filter(pk__among=ids))
            self.records.update((record[-1], record) for record in named(_row_type(model), rows))
        self.bets = bets_of([entry.id for entry in page.entries if entry.kind == EntryKind.HAND])
        accounts = Account.objects.filter(id__among=page.account_ids).values_list("id", "kind", "holder", "book_id")
        # An account that has vanished is of no kind, and so matches nothing.
        self.accounts = defaultdict(lambda: ("", 0, 0), {row[0]: row[1:] for row in accounts})


def _as_first_made(record: Any, amendments: list[Amendment]) -> Any:
    """Undo a record's amendments, newest first. Return None if they do not lead to what the record now holds."""
    for amendment in amendments:
        was, now = amendment.was, amendment.now
        if not isinstance(was, dict) or not was.keys() <= set(record._fields):
            return None
        if msgspec.to_builtins({name: getattr(record, name) for name in was}) != now:
            return None
        record = record._replace(**was)
    return record


def check_digests(page: RecordPage) -> Iterator[Finding]:
    """Check that each entry still has its record, and that the record matches the entry's digest."""
    amendments = defaultdict(list)
    amending = Entry.objects.filter(corrects__among=page.ids, kind__in=Amendment.entry_kinds)
    amended = dict(amending.values_list("pk", "corrects"))
    for amendment in Amendment.objects.filter(pk__among=amended).order_by("-pk") if amended else ():
        amendments[amended[amendment.pk]].append(amendment)
    for entry in page.entries:
        model, record = record_models().get(entry.kind), page.records.get(entry.id)
        if model is None:
            continue
        if record is None:
            text = "Entry {entry_id} has lost its {kind} record."
            yield fault("record_missing", text, entry.id, kind=model._meta.verbose_name)
            continue
        if entry.id in amendments:
            record = _as_first_made(record, amendments[entry.id])
        split = len(model.sealed)
        if record is None or entry.digest != record_digest(
            record[:split],
            [bet.sealed() for bet in page.bets.get(entry.id, ())],
            dict(zip(model.sealed_if_set, record[split:-1], strict=True)),
        ):
            text = "{kind} {entry_id} no longer matches what its entry sealed."
            if entry.kind == EntryKind.HAND:
                text = "{kind} {entry_id} or its bets no longer matches what its entry sealed."
            yield fault("record_changed", text, entry.id, kind=str(model._meta.verbose_name).capitalize())


@cache
def _attached_sql(condition: str) -> str:
    """Write one query for the kinds of entry that each model has rows for. It passes over a table that is empty."""
    return " UNION ALL ".join(
        f"SELECT DISTINCT '{table}', entry.kind FROM {table} JOIN ledger_entry entry ON entry.id = {table}.entry_id "
        f"WHERE {condition} AND EXISTS (SELECT 1 FROM {table})"
        for table in dict.fromkeys(model._meta.db_table for model in record_models().values())
    )


class AttachedRecords:
    """The models that have rows for a book's entries, or for those in a range of its sequence numbers.

    It reads the records' own tables and not what the entries say, so a check of a model that it lacks has no rows.
    """

    def __init__(self, book_id: int, sequences: tuple[int, int] | None) -> None:
        self._book_id, self._sequences = book_id, sequences

    @cached_property
    def _kinds(self) -> defaultdict[str, set[str]]:
        first, last = self._sequences or (0, 0)
        in_range = " AND entry.sequence BETWEEN %(first)s AND %(last)s" if self._sequences else ""
        kinds = defaultdict(set)
        with connection.cursor() as cursor:
            sql = _attached_sql(f"entry.book_id = %(book)s{in_range}")
            cursor.execute(sql, {"book": self._book_id, "first": first, "last": last})
            for table, kind in cursor.fetchall():
                kinds[table].add(kind)
        return kinds

    def __contains__(self, model: type[Record]) -> bool:
        return bool(self._kinds[model._meta.db_table])

    def check_strays(self) -> Iterator[Finding]:
        """Find records that were attached afterwards to entries of some other kind."""
        in_range = {"entry__sequence__range": self._sequences} if self._sequences else {}
        for model in dict.fromkeys(record_models().values()):
            if not self._kinds[model._meta.db_table] <= set(model.entry_kinds):
                rows = model.objects.filter(entry__book=self._book_id, **in_range)
                for stray in rows.exclude(entry__kind__in=model.entry_kinds).values_list("pk", flat=True):
                    text, facts = "The {kind} record {entry_id} was never entered.", (model._meta.model_name,)
                    yield fault("record_stray", text, stray, facts=facts, kind=model._meta.verbose_name)


def check_orphans() -> Iterator[Finding]:
    """Find rows whose entry, hand or book does not exist, as can happen once a foreign key has been dropped."""
    parents: list[tuple[Any, str, Any]] = [(model, "entry", Entry) for model in dict.fromkeys(record_models().values())]
    parents += [(Bet, "hand", Hand), (Seal, "entry", Entry), (Entry, "book", Book)]
    for model, field, parent in parents:
        orphans = model.objects.filter(~Exists(parent.objects.filter(pk=OuterRef(f"{field}_id"))))
        for orphan in orphans.values_list("pk", flat=True):
            text, facts = "The {kind} record {id} belongs to no {parent}.", (model._meta.model_name, orphan)
            yield fault("record_stray", text, facts=facts, kind=model._meta.verbose_name, id=orphan, parent=field)


def check_orphan_transfers() -> Iterator[tuple[str | None, Finding]]:
    """Find transfers whose entry is in no book. Yield each with the code of the table whose account it debits."""
    in_a_book = Entry.objects.filter(Exists(Book.objects.filter(pk=OuterRef("book"))), pk=OuterRef("entry"))
    table = Table.objects.filter(book__accounts=OuterRef("debit")).values("code")
    for code, entry_id in Transfer.objects.filter(~Exists(in_a_book)).values_list(Subquery(table), "entry").distinct():
        yield code, fault("entry_missing", "Entry {entry_id} moved money, but is in no book.", entry_id)


class Expected(NamedTuple):
    """The net amount that an entry debits to the first kinds of account and credits to the second."""

    debits: set[Kind]
    credits: set[Kind]
    amount_minor: Callable[[Any], int]
    # The part of that which is rolling chips, for an entry whose record says.
    rolling_minor: Callable[[Any], int] | None = None


def _amount(record: Any) -> int:
    return int(record.amount_minor)


def _slip_total(step: Any) -> int:
    return sum(Slip.objects.filter(pk=step.slip_id).values_list("total_minor", flat=True))


def _slip_rolling(step: Any) -> int:
    return sum(Slip.objects.filter(pk=step.slip_id).values_list("rolling_minor", flat=True))


def _buy_in_amount(void: Any) -> int:
    return sum(BuyIn.objects.filter(pk=void.buy_in_id).values_list("amount_minor", flat=True))


def _added_by_count(count: Any) -> int:
    earlier = BoxCount.objects.filter(box=count.box_id, attempt=count.attempt - 1, pk__lt=count.pk)
    return int(count.counted_minor) - sum(earlier.order_by("-pk").values_list("counted_minor", flat=True)[:1])


_DEBTS = set(KIND_NAMES)
_CHIPS = {Kind.TRAY, Kind.LOGGED_CHIPS}
_TRAY_OR_ITS_COUNT = {Kind.TRAY, Kind.OVER_SHORT}
_TRAYS = set(TRAYS.values())
_BOX_OR_ITS_COUNT = {Kind.DROP_BOX, Kind.OVER_SHORT}

_EXPECTED: dict[str, Expected] = {
    EntryKind.BUY_IN: Expected({Kind.DROP_BOX}, {Kind.TRAY}, _amount),
    EntryKind.BUY_IN_VOIDED: Expected(_TRAY_OR_ITS_COUNT, _BOX_OR_ITS_COUNT, _buy_in_amount),
    EntryKind.COMMISSION_COLLECTED: Expected(_CHIPS, {Kind.COMMISSION_DUE}, lambda paid: paid.paid_minor),
    EntryKind.TRAY_COUNTED: Expected(
        _TRAYS,
        {Kind.OVER_SHORT, Kind.RATED_WIN, Kind.CAGE},
        lambda count: count.total_minor - (count.expected_minor or 0),
        lambda count: count.rolling_minor - count.rolling_expected_minor,
    ),
    EntryKind.BOX_COUNTED: Expected({Kind.CAGE}, {*_BOX_OR_ITS_COUNT, Kind.RATED_WIN}, _added_by_count),
    EntryKind.FILL_RECEIVED: Expected(_TRAYS, {Kind.CAGE}, _slip_total, _slip_rolling),
    EntryKind.FILL_REVERSED: Expected({Kind.CAGE}, _TRAYS | _TRAY_OR_ITS_COUNT, _slip_total, _slip_rolling),
    EntryKind.CREDIT_RECEIVED: Expected({Kind.CAGE}, _TRAYS, _slip_total, _slip_rolling),
    EntryKind.CREDIT_REVERSED: Expected(_TRAYS | _TRAY_OR_ITS_COUNT, {Kind.CAGE}, _slip_total, _slip_rolling),
    EntryKind.MARKER_ISSUED: Expected({Kind.MARKERS}, {Kind.TRAY, Kind.OPENING_BALANCES}, _amount),
    EntryKind.MARKER_REPAID: Expected({Kind.TRAY, Kind.DROP_BOX, Kind.CAGE}, {Kind.MARKERS}, _amount),
    EntryKind.OPENING_IOU: Expected({Kind.COMMISSION_DUE}, {Kind.OPENING_BALANCES}, _amount),
    EntryKind.UNPAID_COMMISSION: Expected({Kind.COMMISSION_DUE}, {Kind.COMMISSION_INCOME}, _amount),
    EntryKind.DEBT_SETTLED: Expected(_CHIPS | _TRAYS, _DEBTS, _amount),
    EntryKind.WRITTEN_OFF: Expected(set(WRITTEN_OFF_TO.values()), _DEBTS, _amount),
    EntryKind.FRONT_MONEY_DEPOSITED: Expected({Kind.CAGE, Kind.OPENING_BALANCES}, {Kind.FRONT_MONEY}, _amount),
    EntryKind.FRONT_MONEY_WITHDRAWN: Expected({Kind.CAGE}, {Kind.FRONT_MONEY}, _amount),
    EntryKind.TRIP_SETTLED: Expected(
        {Kind.ROLLING_COMMISSION, Kind.REBATES}, {Kind.CAGE}, lambda paid: paid.commission_minor + paid.rebate_minor
    ),
}
_NOTHING = Expected(set(), set(), lambda record: 0)
_RECOVERY = [{debt, write_offs} for debt, write_offs in WRITTEN_OFF_TO.items()]
# The pairs of accounts between which an entry may also move an amount that its record does not give.
_ALSO_ALLOWED: dict[str, list[set[Kind]]] = {
    EntryKind.BOX_COUNTED: [_BOX_OR_ITS_COUNT, {Kind.DROP_BOX, Kind.RATED_WIN}],
    EntryKind.MARKER_ISSUED: [{Kind.FRONT_MONEY, Kind.MARKERS}],
    EntryKind.MARKER_REPAID: _RECOVERY,
    EntryKind.COMMISSION_COLLECTED: _RECOVERY,
    EntryKind.DEBT_SETTLED: _RECOVERY,
}


def _sound_voids(voids: list[EntryRow]) -> set[int]:
    """Return the voids that, with the entry which each reverses and its restatements, net to zero in every account."""
    if not voids:
        return set()
    reversed_entries = Entry.objects.filter(pk__among=[void.reverses_id or 0 for void in voids])
    originals = dict(reversed_entries.values_list("pk", original_id()))
    firsts, filed_under = set(originals.values()), defaultdict(list)
    filed = Entry.objects.filter(Q(pk__among=firsts) | Q(corrects__among=firsts) | Q(reverses__among=firsts))
    transfers = Transfer.objects.filter(entry__in=filed.values("pk"))
    fields = ("entry__corrects", "entry__reverses", "entry", "debit", "credit", "amount_minor")
    for corrects, reverses, *transfer in transfers.values_list(*fields):
        for first in {corrects, reverses, transfer[0]} & firsts:
            filed_under[first].append(transfer)
    sound = set()
    for void in (void for void in voids if void.reverses_id in originals):
        net: Counter[int] = Counter()
        for entry_id, debit, credit, amount in filed_under[originals[void.reverses_id or 0]]:
            if void.reverses_id <= entry_id <= void.id:
                net[debit] += amount
                net[credit] -= amount
        sound |= set() if any(net.values()) else {void.id}
    return sound


def _restates_soundly(page: RecordPage, entry: EntryRow) -> bool:
    """Say whether a restatement only moves a count's postings, or moves a payment from one debt to another."""
    kind = Entry.objects.filter(pk=entry.corrects_id or 0).values_list("kind", flat=True).first()
    net: Counter[str] = Counter()
    for transfer in page.transfers[entry.id]:
        net[page.accounts[transfer.debit_id][0]] += transfer.amount_minor
        net[page.accounts[transfer.credit_id][0]] -= transfer.amount_minor
    if kind in (EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED):
        return net.keys() <= {*_TRAYS, Kind.DROP_BOX, Kind.CAGE, Kind.OVER_SHORT, Kind.RATED_WIN}
    if kind == EntryKind.MARKER_ISSUED and Kind.FRONT_MONEY in net:
        return net.keys() <= {Kind.FRONT_MONEY, Kind.MARKERS}
    if kind == EntryKind.UNPAID_COMMISSION:
        return net.keys() <= {Kind.COMMISSION_DUE, Kind.COMMISSION_INCOME}
    return kind is not None and {name for name, amount in net.items() if amount} <= {*_DEBTS, *WRITTEN_OFF_TO.values()}


def check_amounts(page: RecordPage) -> Iterator[Finding]:
    """Check that each entry other than a hand moves its record's amount between the right kinds of account."""
    sound_voids = _sound_voids(
        [entry for entry in page.entries if entry.reverses_id and entry.kind != EntryKind.HAND_VOIDED]
    )
    for entry in page.entries:
        expected, transfers = _EXPECTED.get(entry.kind, _NOTHING), page.transfers[entry.id]
        if entry.kind in (EntryKind.HAND, EntryKind.HAND_VOIDED):
            continue
        if entry.kind == EntryKind.RESTATED:
            if not _restates_soundly(page, entry):
                yield fault("transfers_wrong", "Entry {entry_id} restates more than it may.", entry.id)
            continue
        if entry.kind in VOIDS and expected is _NOTHING and entry.kind != EntryKind.SLIP_VOIDED:
            if entry.id not in sound_voids:
                text = "Void {entry_id} does not reverse entry {original}."
                yield fault("transfers_wrong", text, entry.id, original=entry.reverses_id)
            continue
        if expected is not _NOTHING and entry.id not in page.records:
            continue  # Reported as a missing record.
        if entry.kind == EntryKind.BUY_IN_VOIDED and not transfers:
            continue  # In 0.1.0, where tray and box were both counted, its two sides cancelled in over/short.
        moved, rolling, wrong_accounts = 0, 0, False
        for transfer in transfers:
            debit, credit = page.accounts[transfer.debit_id][0], page.accounts[transfer.credit_id][0]
            if debit in expected.debits and credit in expected.credits:
                moved += transfer.amount_minor
                rolling += transfer.amount_minor * (Kind.ROLLING_TRAY in (debit, credit))
            elif credit in expected.debits and debit in expected.credits:
                moved -= transfer.amount_minor
                rolling -= transfer.amount_minor * (Kind.ROLLING_TRAY in (debit, credit))
            elif {debit, credit} not in _ALSO_ALLOWED.get(entry.kind, ()):
                wrong_accounts = True
        due = expected.amount_minor(page.records.get(entry.id))
        if wrong_accounts:
            text = "Entry {entry_id} ({kind}) moves between the wrong accounts."
            yield fault("transfers_wrong", text, entry.id, kind=entry.kind)
        elif moved != due:
            text = "Entry {entry_id} ({kind}) moves {moved} where its record says {due}."
            params = {"kind": entry.kind, "moved": money(moved), "due": money(due)}
            yield fault("transfers_wrong", text, entry.id, facts=(moved, due), **params)
        elif expected.rolling_minor and rolling != (due := expected.rolling_minor(page.records[entry.id])):
            text = "Entry {entry_id} ({kind}) moves {moved} in rolling chips where its record says {due}."
            params = {"kind": entry.kind, "moved": money(rolling), "due": money(due)}
            yield fault("transfers_wrong", text, entry.id, facts=("rolling", rolling, due), **params)
