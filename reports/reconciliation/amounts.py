"""Every entry but a hand against its record: the right amount, between the right kinds of account."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from casino.core.house import currency
from ledger.verify import Fault
from reports.reconciliation.records import Sheet
from tables.debts import KIND_NAMES, WRITTEN_OFF_TO
from tables.kinds import AccountKind as Kind
from tables.kinds import EntryKind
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
    earlier = BoxCount.objects.filter(box=count.box_id, attempt=count.attempt - 1)
    return int(count.counted_minor) - sum(earlier.values_list("counted_minor", flat=True))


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


def check_amounts(sheet: Sheet) -> Iterator[Fault]:
    for entry in sheet.page.entries:
        expected, transfers = _EXPECTED.get(entry.kind, _NOTHING), sheet.page.transfers[entry.id]
        if entry.kind in (EntryKind.HAND, EntryKind.HAND_VOIDED):
            continue
        if expected is not _NOTHING and entry.id not in sheet.records:
            continue  # Reported as a missing record.
        if entry.kind == EntryKind.BUY_IN_VOIDED and not transfers:
            continue  # Tray and box were both counted, so its two sides cancel in over/short.
        moved, strange = 0, False
        for transfer in transfers:
            debit, credit = sheet.accounts[transfer.debit_id][0], sheet.accounts[transfer.credit_id][0]
            if debit in expected.debits and credit in expected.credits:
                moved += transfer.amount_minor
            elif credit in expected.debits and debit in expected.credits:
                moved -= transfer.amount_minor
            elif entry.kind != EntryKind.BOX_COUNTED or {debit, credit} != _BOX_OR_ITS_COUNT:
                strange = True
        due, money = expected.amount_minor(sheet.records.get(entry.id)), currency().grouped
        if strange or moved != due:
            problem = "between the wrong accounts" if strange else f"{money(moved)} where its record says {money(due)}"
            facts = () if strange else (moved, due)
            yield Fault("transfers_wrong", f"Entry {entry.id} ({entry.kind}) moves {problem}.", entry.id, facts)
