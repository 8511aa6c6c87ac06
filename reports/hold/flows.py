"""The ledger's transfers, added up under the names that a report uses."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from django.db.models import Q, Sum
from django.db.models.functions import Coalesce

from ledger.models import Transfer
from reports.hold.scope import Cell, Cut, Scope, cell_fields
from tables.kinds import VOIDS, EntryKind
from tables.kinds import AccountKind as Kind
from tables.models import Box

# In 0.1.0's corrections, over/short stands in for a tray that had been counted.
_COUNTED_CHIPS = {Kind.TRAY, Kind.OVER_SHORT}
_CHIPS = _COUNTED_CHIPS | {Kind.LOGGED_CHIPS}
_PLAY = {Kind.GAME_WIN, Kind.COMMISSION_DUE}

# Each figure is the net amount debited to the first kinds of account and credited to the second.
_FIGURES = {
    "commission_collected": (_CHIPS | {Kind.PATRON_ADJUSTMENTS}, {Kind.COMMISSION_DUE}),
    "commission_written_off": ({Kind.COMMISSION_WRITE_OFFS}, {Kind.COMMISSION_DUE}),
    "commission_brought_in": ({Kind.COMMISSION_DUE}, {Kind.OPENING_BALANCES}),
    "adjustments": (_CHIPS | _PLAY, {Kind.PATRON_ADJUSTMENTS}),
    "adjustments_written_off": ({Kind.ADJUSTMENT_WRITE_OFFS}, {Kind.PATRON_ADJUSTMENTS}),
    "chips_from_play": (_COUNTED_CHIPS, _PLAY | {Kind.PATRON_ADJUSTMENTS}),
    "over_short": (set(Kind) - {Kind.OVER_SHORT}, {Kind.OVER_SHORT}),
    "imported_win": ({Kind.LOGGED_CHIPS}, set(Kind) - {Kind.LOGGED_CHIPS}),
}
# These belong to the day on which they were entered, and not to a box. Each goes only into the cuts that can own it:
# nobody deals at a closed table, and a log's chips are kept by table.
DAY_FLOWS: dict[str, tuple[Cut, ...]] = {
    **dict.fromkeys(
        ("commission_collected", "commission_written_off", "commission_brought_in"),
        (Cut.TABLE, Cut.SHIFT, Cut.DEALER, Cut.PATRON, Cut.BET),
    ),
    **dict.fromkeys(("adjustments", "adjustments_written_off"), (Cut.TABLE, Cut.SHIFT, Cut.DEALER, Cut.PATRON)),
    "imported_win": (Cut.TABLE, Cut.SHIFT, Cut.DEALER),
    "over_short_while_closed": (Cut.TABLE, Cut.SHIFT),
}
_LENDING = {EntryKind.MARKER_ISSUED, EntryKind.MARKER_VOIDED}
# These are not netted against each other, so they go by the kind of entry.
_BY_ENTRY = {
    "fills": ({EntryKind.FILL_RECEIVED, EntryKind.FILL_REVERSED}, _COUNTED_CHIPS, {Kind.CAGE}),
    "credits": ({EntryKind.CREDIT_RECEIVED, EntryKind.CREDIT_REVERSED}, {Kind.CAGE}, _COUNTED_CHIPS),
    "markers_issued": (_LENDING, {Kind.MARKERS}, {Kind.TRAY}),
    "markers_repaid_in_chips": (set(EntryKind) - _LENDING, {Kind.TRAY}, {Kind.MARKERS}),
    "markers_repaid_in_cash": (set(EntryKind), {Kind.DROP_BOX}, {Kind.MARKERS}),
}


class Flow(NamedTuple):
    figure: str
    amount_minor: int
    cell: Cell
    box_id: int | None
    patron_id: int | None


@cache
def _figures_of(entry_kind: str, debit: str, credit: str) -> list[tuple[str, int]]:
    """The figures to which a transfer belongs, each with its sign."""
    sides = _FIGURES | {
        name: (debits, credits) for name, (kinds, debits, credits) in _BY_ENTRY.items() if entry_kind in kinds
    }
    signs = {
        name: (debit in debits and credit in credits) - (credit in debits and debit in credits)
        for name, (debits, credits) in sides.items()
    }
    return [(name, sign) for name, sign in signs.items() if sign]


def _flows(condition: Q, *, by_patron: bool) -> list[Flow]:
    net, corrected = Counter[tuple[str, Cell, int | None, int | None]](), set()
    transfers = Transfer.objects.filter(condition).annotate(patron=Coalesce("debit__party", "credit__party"))
    fields = ("entry__kind", "debit__kind", "credit__kind", "entry__period", *cell_fields("entry__"))
    for row in transfers.values_list(*fields, *["patron"] * by_patron).annotate(total=Sum("amount_minor")):
        for figure, sign in _figures_of(*row[:3]):
            name = "over_short_while_closed" if figure == "over_short" and row[3] is None else figure
            key = name, Cell._make(row[4:8]), row[3], row[8] if by_patron else None
            net[key] += sign * row[-1]
            corrected.update([key] if row[0] in VOIDS or row[0] == EntryKind.RESTATED else [])
    # What has been taken back in full leaves no row behind.
    return [Flow(key[0], amount, *key[1:]) for key, amount in net.items() if amount or key not in corrected]


def flows_in(scope: Scope, *, by_patron: bool = False) -> list[Flow]:
    """What moved on these days, and what moved on other days while these days' boxes were on their tables."""
    boxes = Box.objects.filter(scope.on_table("table_id"), day__range=(scope.first, scope.last))
    other_days = Q(entry__period__in=boxes.values("pk")) & ~Q(entry__gaming_day__range=(scope.first, scope.last))
    return [*_flows(scope.entries("entry__"), by_patron=by_patron), *_flows(other_days, by_patron=False)]
