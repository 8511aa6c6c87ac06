"""The figures that come from the ledger's transfers and from the counts of trays and drop boxes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from casino.core.days import Days, shift_at
from ledger.models import Entry, Transfer
from reports.hold.scope import Cell, Cut, RowKey, Scope, cell_fields
from tables.custody.box_days import CHANGEOVER_WINDOW
from tables.kinds import VOIDS, EntryKind
from tables.kinds import AccountKind as Kind
from tables.models import RATED_TRACKING, Box, BoxCount, TrayCount, main_cards

# In 0.1.0's corrections, over/short stands in for a tray that had been counted.
_COUNTED_CHIPS = {Kind.TRAY, Kind.ROLLING_TRAY, Kind.OVER_SHORT}
_CHIPS = _COUNTED_CHIPS | {Kind.LOGGED_CHIPS}
_PLAY = {Kind.GAME_WIN, Kind.COMMISSION_DUE, Kind.PROMOTIONS}

# Each figure is the net amount debited to the first kinds of account and credited to the second.
FLOW_ACCOUNTS = {
    "commission_collected": (_CHIPS | {Kind.PATRON_ADJUSTMENTS}, {Kind.COMMISSION_DUE}),
    "commission_written_off": ({Kind.COMMISSION_WRITE_OFFS}, {Kind.COMMISSION_DUE}),
    "commission_brought_in": ({Kind.COMMISSION_DUE}, {Kind.OPENING_BALANCES}),
    "adjustments": (_CHIPS | _PLAY, {Kind.PATRON_ADJUSTMENTS}),
    "adjustments_written_off": ({Kind.ADJUSTMENT_WRITE_OFFS}, {Kind.PATRON_ADJUSTMENTS}),
    "chips_from_play": (_COUNTED_CHIPS, _PLAY | {Kind.PATRON_ADJUSTMENTS}),
    "over_short": (set(Kind) - {Kind.OVER_SHORT}, {Kind.OVER_SHORT}),
    "rated_win": (set(Kind) - {Kind.RATED_WIN}, {Kind.RATED_WIN}),
    # What counts found of rolling chips beyond the books: a keyed box's over/short in them, or a rated box's turnover.
    "rolling_counted": ({Kind.ROLLING_TRAY}, {Kind.OVER_SHORT, Kind.RATED_WIN}),
    "imported_win": ({Kind.LOGGED_CHIPS}, set(Kind) - {Kind.LOGGED_CHIPS}),
    "drawn_in_box": ({Kind.FRONT_MONEY}, {Kind.MARKERS}),
    "promotions_in_box": ({Kind.PROMOTIONS}, set(Kind) - {Kind.PROMOTIONS}),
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
LEFT_UNPAID = {EntryKind.UNPAID_COMMISSION, EntryKind.UNPAID_COMMISSION_VOIDED}
# These share their accounts but must not be netted against each other, so the kind of entry tells them apart.
_BY_ENTRY = {
    "fills": ({EntryKind.FILL_RECEIVED, EntryKind.FILL_REVERSED}, _COUNTED_CHIPS, {Kind.CAGE}),
    "credits": ({EntryKind.CREDIT_RECEIVED, EntryKind.CREDIT_REVERSED}, {Kind.CAGE}, _COUNTED_CHIPS),
    "commission_left_unpaid": (LEFT_UNPAID, {Kind.COMMISSION_DUE}, {Kind.COMMISSION_INCOME}),
    "markers_issued": (_LENDING, {Kind.MARKERS}, {Kind.TRAY}),
    "markers_repaid_in_chips": (set(EntryKind) - _LENDING, {Kind.TRAY}, {Kind.MARKERS}),
    "markers_repaid_in_cash": (set(EntryKind), {Kind.DROP_BOX}, {Kind.MARKERS}),
}

COUNTED_CUTS = (Cut.TABLE, Cut.SHIFT, Cut.DEALER)
# These belong to the box that was on the table, on whatever day they were entered.
_BOX_FLOWS = ("credits", "fills", "markers_issued", "markers_repaid_in_cash", "markers_repaid_in_chips", "over_short")
# So do these, which only a month's worksheet reads: what markers drew on front money, and what coupons won.
PREMIUM_BOX_FLOWS = ("drawn_in_box", "promotions_in_box")
COUNTED_AMOUNTS = ("opener", "closer", "box_count", "cut_off", *_BOX_FLOWS)
# The parts of drop and counted win that are the old system's figures for days before Pitbook.
BROUGHT_IN = ("drop_brought_in", "win_brought_in")
# Flags on a row: it has its counts, it lacks some, and those that it lacks are still to come.
# Imported play sets none of them: it needs no count, and is a step of its own in the bridge.
COUNTED_MARKS = ("counted", "uncounted", "provisional")


class Flow(NamedTuple):
    """The net of the transfers that belong to one figure, in one cell and box."""

    figure: str
    amount_minor: int
    cell: Cell
    box_id: int | None
    patron_id: int | None


@cache
def _figures_of(entry_kind: str, debit: str, credit: str) -> list[tuple[str, int]]:
    """Return the figures to which a transfer belongs, each with its sign."""
    sides = FLOW_ACCOUNTS | {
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
    rows = list(transfers.values_list(*fields, *["patron"] * by_patron).annotate(total=Sum("amount_minor")))
    people = main_cards({row[8] for row in rows if by_patron and row[8]})
    for row in rows:
        for figure, sign in _figures_of(*row[:3]):
            name = "over_short_while_closed" if figure == "over_short" and row[3] is None else figure
            key = name, Cell._make(row[4:8]), row[3], people.get(row[8]) if by_patron else None
            net[key] += sign * row[-1]
            corrected.update([key] if row[0] in VOIDS or row[0] == EntryKind.RESTATED else [])
    # What has been taken back in full leaves no row behind.
    return [Flow(key[0], amount, *key[1:]) for key, amount in net.items() if amount or key not in corrected]


def flows_in(scope: Scope, *, by_patron: bool = False) -> list[Flow]:
    """Return what moved on these days, and what moved on other days while these days' boxes were on their tables."""
    boxes = Box.objects.filter(scope.on_table("table_id"), day__range=(scope.first, scope.last))
    other_days = Q(entry__period__in=boxes.values("pk")) & ~Q(entry__gaming_day__range=(scope.first, scope.last))
    return [*_flows(scope.entries("entry__"), by_patron=by_patron), *_flows(other_days, by_patron=by_patron)]


def is_counted(amounts: Counter[str]) -> bool:
    """Say whether a row's drop and win are known, from its own counts or from figures that were brought in."""
    return bool((amounts["counted"] or amounts["days_brought_in"]) and not amounts["uncounted"])


def counted_figures(amounts: Counter[str]) -> dict[str, int]:
    """Return a row's counts and movements, with the drop and the counted win that follow from them."""
    cash = amounts["box_count"] - amounts["markers_repaid_in_cash"]
    credit = amounts["markers_issued"] - amounts["markers_repaid_in_chips"]
    win = amounts["closer"] + amounts["credits"] + cash + credit - amounts["opener"] - amounts["fills"]
    drop, win = cash + credit + amounts["drop_brought_in"], win + amounts["win_brought_in"]
    derived = {"drop": drop, "drop_cash": cash, "drop_credit": credit, "counted_win": win}
    return {name: amounts[name] for name in (*COUNTED_AMOUNTS, *BROUGHT_IN)} | derived


@dataclass
class BoxFacts:
    """A drop box, with its count and the tray's counts as it went on and came off."""

    cell: Cell
    opener_minor: int
    closer_minor: int | None
    closed_at: datetime | None
    counted_minor: int | None
    # The day of the box before it, if the two were exchanged while the table stayed open.
    follows_day: date | None
    tracking: str

    @property
    def is_rated(self) -> bool:
        return self.tracking in RATED_TRACKING

    @property
    def complete(self) -> bool:
        return self.closer_minor is not None and self.counted_minor is not None


@cache
def _box_rows() -> QuerySet[Box, Any]:
    """Build the query for `BoxFacts` once, since the ORM is slow over so many subqueries."""
    closer = TrayCount.objects.standing().filter(box=OuterRef("pk"), closes_box=True)
    count = BoxCount.objects.standing().filter(box=OuterRef("pk")).order_by("-attempt")
    corrected_opener = TrayCount.objects.standing().filter(entry__corrects=OuterRef("opener"))
    return (
        Box.objects.standing()
        .order_by("table", "number")
        .values_list(
            "pk",
            "table_id",
            "day",
            "shift",
            Subquery(closer.values("entry__custodian_id")),
            Coalesce(Subquery(corrected_opener.values("total_minor")), "opener__total_minor"),
            Subquery(closer.values("total_minor")),
            Subquery(closer.values("entry__occurred_at")),
            Subquery(count.values("counted_minor")[:1]),
            "opener__box__day",
            "tracking",
        )
    )


def _boxes(scope: Scope, flows: Iterable[Flow]) -> dict[int, BoxFacts]:
    """Return the boxes of the days in scope and any others that the flows went into, by id."""
    in_scope = Box.objects.filter(scope.on_table("table_id"), day__range=(scope.first, scope.last))
    ids = {*in_scope.values_list("pk", flat=True), *(flow.box_id for flow in flows if flow.box_id)}
    rows = _box_rows().filter(pk__among=ids) if ids else ()
    return {row[0]: BoxFacts(Cell._make(row[1:5]), *row[5:]) for row in rows}


class CountsInScope:
    """Assigns the counts of trays and boxes to rows.

    The rows of a table's day do not depend on what else is in scope, so they can be stored and added up later.
    """

    def __init__(self, scope: Scope, flows: Sequence[Flow]) -> None:
        self._scope, self._days = scope, Days()
        self._boxes = _boxes(scope, flows)
        self._flows = [flow for flow in flows if flow.box_id in self._boxes]
        self._own = {box_id: box for box_id, box in self._boxes.items() if box.cell.day in scope}
        self._previous = {later: earlier for earlier, later in pairwise(self._own)}
        self._played: defaultdict[int, set[Cell]] = defaultdict(set)
        for flow in self._flows:
            if flow.figure == "chips_from_play":
                self._played[flow.box_id or 0].add(flow.cell)

    @property
    def has_rated_boxes(self) -> bool:
        return any(box.is_rated for box in self._own.values())

    def box(self, box_id: int) -> BoxFacts:
        return self._boxes[box_id]

    @cached_property
    def _dealers_of_rated(self) -> dict[int | None, set[int]]:
        dealers = defaultdict(set)
        entries = Entry.objects.filter(period__among=[pk for pk, box in self._own.items() if box.is_rated])
        for box_id, dealer_id in entries.exclude(custodian=None).values_list("period", "custodian").distinct():
            dealers[box_id].add(dealer_id)
        return dealers

    def cell_of_rated(self, box_id: int, cut: Cut) -> Cell:
        """Return the cell that gets a rated box. Its win cannot be divided, so if it spans several it is nobody's."""
        cell = self._boxes[box_id].cell
        if cut is Cut.DEALER:
            dealers = self._dealers_of_rated.get(box_id, set())
            return cell._replace(dealer_id=next(iter(dealers)) if len(dealers) == 1 else None)
        return cell._replace(shift="") if cut is Cut.SHIFT and self._spans_shifts(self._boxes[box_id]) else cell

    def _spans_shifts(self, box: BoxFacts) -> bool:
        if box.closed_at is None:
            return False
        day, nearly = self._days.named(box.cell.day), box.closed_at - CHANGEOVER_WINDOW
        order = [shift["name"] for shift in day.shifts]
        return nearly >= day.ends_at or order.index(shift_at(day, nearly)) > order.index(box.cell.shift)

    def carried(self) -> dict[RowKey, tuple[int, date]]:
        """Return each day's opener that was also an earlier day's closer, with that earlier day."""
        return {
            box.cell.row(Cut.TABLE): (box.opener_minor, box.follows_day)
            for box in self._own.values()
            if box.complete and box.follows_day and box.follows_day < box.cell.day
        }

    def _play_with_no_box_of_its_own(self) -> list[tuple[Cell, BoxFacts]]:
        """Return the play of days on which no box went on, as when a table runs through a day with no count."""
        with_a_box = {box.cell[:2] for box in self._own.values()}
        return [
            (cell, self._boxes[box_id])
            for box_id, cells in self._played.items()
            for cell in cells
            if cell.day in self._scope and cell[:2] not in with_a_box
        ]

    def _owner(self, box_id: int, cut: Cut) -> Cell | None:
        """Return the cell whose row gets a box's counts, or None if the box spans several rows."""
        box = self._boxes[box_id]
        if box.is_rated:
            return self.cell_of_rated(box_id, cut)
        if cut is Cut.DEALER:
            dealers = {cell.dealer_id for cell in self._played[box_id]} or {box.cell.dealer_id}
            return box.cell._replace(dealer_id=dealers.pop()) if len(dealers) == 1 else None
        return None if cut is Cut.SHIFT and self._spans_shifts(box) else box.cell

    def rows(self, cut: Cut) -> dict[RowKey, Counter[str]]:
        rows: defaultdict[RowKey, Counter[str]] = defaultdict(Counter)
        uncounted, waiting = set[Cell](), set[Cell]()
        owners = {box_id: self._owner(box_id, cut) for box_id in self._own}
        for box_id, box in self._own.items():
            owner, played = owners[box_id], {cell for cell in self._played[box_id] if cell.day == box.cell.day}
            if owner is None:
                uncounted |= played | ({box.cell} if cut is Cut.SHIFT or not played else set())
            elif not box.complete:
                waiting |= {owner} | (set() if box.closed_at else played)
            else:
                self._add_counts(rows[owner.row(cut)], box, continues=self._continues(box_id, owners, cut))
        for cell, box in self._play_with_no_box_of_its_own():
            rows[cell.row(cut)]["counted"] = 1
            waiting |= set() if box.complete else {cell}

        for flow in self._flows:
            owner = owners.get(flow.box_id or 0)
            if flow.figure == "chips_from_play":
                # Chips count where their box belongs, and the play where it was dealt. Mostly the two cancel.
                if owner:
                    rows[owner.row(cut)]["cut_off"] += flow.amount_minor
                if flow.cell.day in self._scope:
                    rows[flow.cell.row(cut)]["cut_off"] -= flow.amount_minor
            elif owner and (flow.figure in _BOX_FLOWS or flow.figure in PREMIUM_BOX_FLOWS):
                rows[owner.row(cut)][flow.figure] += flow.amount_minor
            elif flow.figure == "rolling_counted" and owner and not self._boxes[flow.box_id or 0].is_rated:
                rows[owner.row(cut)]["rolling_over_short"] += flow.amount_minor
        for cell in uncounted | waiting:
            rows[cell.row(cut)]["uncounted"] = 1
        for cell in waiting:
            rows[cell.row(cut)]["provisional"] = 1
        return dict(rows)

    def _continues(self, box_id: int, owners: dict[int, Cell | None], cut: Cut) -> bool:
        """Say whether the count that opened this box also closed the one before it, in the same row."""
        before, owner = owners.get(self._previous.get(box_id, 0)), owners[box_id]
        return bool(self._boxes[box_id].follows_day and before and owner and before.row(cut) == owner.row(cut))

    @staticmethod
    def _add_counts(row: Counter[str], box: BoxFacts, *, continues: bool) -> None:
        row["counted"] = 1
        row.update(closer=box.closer_minor or 0, box_count=box.counted_minor or 0)
        # A count in the middle of a row is neither its opener nor its closer.
        if continues:
            row["closer"] -= box.opener_minor
        else:
            row["opener"] += box.opener_minor
