"""Every entry but a hand against its record: the right amount, between the right kinds of account."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from casino.core.house import currency
from ledger.chain import EntryRow
from ledger.models import Entry, Transfer
from ledger.verify import Fault
from ledger.versions import filed_under
from reports.reconciliation.records import Sheet
from tables.credit.debts import KIND_NAMES
from tables.credit.repayment import WRITTEN_OFF_TO
from tables.kinds import VOIDS, EntryKind
from tables.kinds import AccountKind as Kind
from tables.models import BoxCount, BuyIn, Slip


class Expected(NamedTuple):
    """The net amount that an entry debits to the first kinds of account and credits to the second."""

    debits: set[Kind]
    credits: set[Kind]
    amount_minor: Callable[[Any], int]


def _amount(record: Any) -> int:
    return int(record.amount_minor)


def _slip_total(step: Any) -> int:
    return sum(Slip.objects.filter(pk=step.slip_id).values_list("total_minor", flat=True))


def _buy_in_amount(void: Any) -> int:
    return sum(BuyIn.objects.filter(pk=void.buy_in_id).values_list("amount_minor", flat=True))


def _added_by_count(count: Any) -> int:
    earlier = BoxCount.objects.filter(box=count.box_id, attempt=count.attempt - 1, pk__lt=count.pk)
    return int(count.counted_minor) - sum(earlier.order_by("-pk").values_list("counted_minor", flat=True)[:1])


_CHIPS = {Kind.TRAY, Kind.LOGGED_CHIPS}
_TRAY_OR_ITS_COUNT = {Kind.TRAY, Kind.OVER_SHORT}
_BOX_OR_ITS_COUNT = {Kind.DROP_BOX, Kind.OVER_SHORT}

_EXPECTED: dict[str, Expected] = {
    EntryKind.BUY_IN: Expected({Kind.DROP_BOX}, {Kind.TRAY}, _amount),
    EntryKind.BUY_IN_VOIDED: Expected(_TRAY_OR_ITS_COUNT, _BOX_OR_ITS_COUNT, _buy_in_amount),
    EntryKind.COMMISSION_COLLECTED: Expected(_CHIPS, {Kind.COMMISSION_DUE}, lambda paid: paid.paid_minor),
    EntryKind.TRAY_COUNTED: Expected(
        {Kind.TRAY}, {Kind.OVER_SHORT, Kind.CAGE}, lambda count: count.total_minor - (count.expected_minor or 0)
    ),
    EntryKind.BOX_COUNTED: Expected({Kind.CAGE}, _BOX_OR_ITS_COUNT, _added_by_count),
    EntryKind.FILL_RECEIVED: Expected({Kind.TRAY}, {Kind.CAGE}, _slip_total),
    EntryKind.FILL_REVERSED: Expected({Kind.CAGE}, _TRAY_OR_ITS_COUNT, _slip_total),
    EntryKind.CREDIT_RECEIVED: Expected({Kind.CAGE}, {Kind.TRAY}, _slip_total),
    EntryKind.CREDIT_REVERSED: Expected(_TRAY_OR_ITS_COUNT, {Kind.CAGE}, _slip_total),
    EntryKind.MARKER_ISSUED: Expected({Kind.MARKERS}, {Kind.TRAY, Kind.OPENING_BALANCES}, _amount),
    EntryKind.MARKER_REPAID: Expected({Kind.TRAY, Kind.DROP_BOX, Kind.CAGE}, {Kind.MARKERS}, _amount),
    EntryKind.OPENING_IOU: Expected({Kind.COMMISSION_DUE}, {Kind.OPENING_BALANCES}, _amount),
    EntryKind.DEBT_SETTLED: Expected(_CHIPS, set(KIND_NAMES), _amount),
    EntryKind.WRITTEN_OFF: Expected(set(WRITTEN_OFF_TO.values()), set(KIND_NAMES), _amount),
}
_NOTHING = Expected(set(), set(), lambda record: 0)


_DEBTS = set(KIND_NAMES)
_RECOVERY = [{debt, write_offs} for debt, write_offs in WRITTEN_OFF_TO.items()]
# The pairs of accounts between which an entry may also move an amount that its record does not give.
_BESIDES: dict[str, list[set[Kind]]] = {
    EntryKind.BOX_COUNTED: [_BOX_OR_ITS_COUNT],
    EntryKind.MARKER_REPAID: _RECOVERY,
    EntryKind.COMMISSION_COLLECTED: _RECOVERY,
    EntryKind.DEBT_SETTLED: _RECOVERY,
}


def _undoes_its_entry(void: EntryRow) -> bool:
    """With the entry's own postings and its restatements, it must leave every account as it was."""
    reversed_entry = Entry.objects.filter(pk=void.reverses_id or 0).first()
    if reversed_entry is None:
        return False
    entries = filed_under(reversed_entry.original_id).filter(pk__range=(reversed_entry.pk, void.id))
    net: Counter[int] = Counter()
    for debit, credit, amount in Transfer.objects.filter(entry__in=entries.values("pk")).values_list(
        "debit", "credit", "amount_minor"
    ):
        net[debit] += amount
        net[credit] -= amount
    return not any(net.values())


def _restates_soundly(sheet: Sheet, entry: EntryRow) -> bool:
    """It may move a count's postings, or a payment from one debt to another, but never add to what was paid."""
    kind = Entry.objects.filter(pk=sheet.corrects.get(entry.id, 0)).values_list("kind", flat=True).first()
    net: Counter[str] = Counter()
    for transfer in sheet.page.transfers[entry.id]:
        net[sheet.accounts[transfer.debit_id][0]] += transfer.amount_minor
        net[sheet.accounts[transfer.credit_id][0]] -= transfer.amount_minor
    if kind in (EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED):
        return net.keys() <= {Kind.TRAY, Kind.DROP_BOX, Kind.CAGE, Kind.OVER_SHORT}
    return kind is not None and {name for name, amount in net.items() if amount} <= {*_DEBTS, *WRITTEN_OFF_TO.values()}


def check_amounts(sheet: Sheet) -> Iterator[Fault]:
    for entry in sheet.page.entries:
        expected, transfers = _EXPECTED.get(entry.kind, _NOTHING), sheet.page.transfers[entry.id]
        if entry.kind in (EntryKind.HAND, EntryKind.HAND_VOIDED):
            continue
        if entry.kind == EntryKind.RESTATED:
            if not _restates_soundly(sheet, entry):
                yield Fault("transfers_wrong", f"Entry {entry.id} restates more than it may.", entry.id)
            continue
        if entry.kind in VOIDS and expected is _NOTHING and entry.kind != EntryKind.SLIP_VOIDED:
            if not _undoes_its_entry(entry):
                yield Fault("transfers_wrong", f"Void {entry.id} does not reverse entry {entry.reverses_id}.", entry.id)
            continue
        if expected is not _NOTHING and entry.id not in sheet.records:
            continue  # Reported as a missing record.
        if entry.kind == EntryKind.BUY_IN_VOIDED and not transfers:
            continue  # In 0.1.0, where tray and box were both counted, its two sides cancelled in over/short.
        moved, strange = 0, False
        for transfer in transfers:
            debit, credit = sheet.accounts[transfer.debit_id][0], sheet.accounts[transfer.credit_id][0]
            if debit in expected.debits and credit in expected.credits:
                moved += transfer.amount_minor
            elif credit in expected.debits and debit in expected.credits:
                moved -= transfer.amount_minor
            elif {debit, credit} not in _BESIDES.get(entry.kind, ()):
                strange = True
        due, money = expected.amount_minor(sheet.records.get(entry.id)), currency().grouped
        if strange or moved != due:
            problem = "between the wrong accounts" if strange else f"{money(moved)} where its record says {money(due)}"
            facts = () if strange else (moved, due)
            yield Fault("transfers_wrong", f"Entry {entry.id} ({entry.kind}) moves {problem}.", entry.id, facts)
