"""Counted figures: what the trays and boxes say that the house really has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise

from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from casino.core.days import Days, shift_at
from reports.hold.flows import Flow
from reports.hold.scope import Cell, Cut, Row, Scope
from tables.custody.box_days import CHANGEOVER_WINDOW
from tables.models import Box, BoxCount, TrayCount

COUNTED_CUTS = (Cut.TABLE, Cut.SHIFT, Cut.DEALER)
# What moves with a box, whatever day it was entered on.
_BOX_FLOWS = ("credits", "fills", "markers_issued", "markers_repaid_in_cash", "markers_repaid_in_chips", "over_short")
COUNTED_AMOUNTS = ("opener", "closer", "box_count", "cut_off", *_BOX_FLOWS)
# Each is set on a row that has its counts, lacks some, or lacks some that are still to come.
# Imported play sets none of them: it needs no count, and is a step of its own in the bridge.
COUNTED_MARKS = ("counted", "uncounted", "provisional")


def is_counted(amounts: Counter[str]) -> bool:
    return bool(amounts["counted"] and not amounts["uncounted"])


def counted_figures(amounts: Mapping[str, int]) -> dict[str, int]:
    cash = amounts["box_count"] - amounts["markers_repaid_in_cash"]
    credit = amounts["markers_issued"] - amounts["markers_repaid_in_chips"]
    win = amounts["closer"] + amounts["credits"] + cash + credit - amounts["opener"] - amounts["fills"]
    derived = {"drop": cash + credit, "drop_cash": cash, "drop_credit": credit, "counted_win": win}
    return {name: amounts[name] for name in COUNTED_AMOUNTS} | derived


@dataclass
class BoxFacts:
    cell: Cell
    opener_minor: int
    closer_minor: int | None
    closed_at: datetime | None
    counted_minor: int | None
    # If it went on as another came off, with the table open throughout: that box's day.
    follows_day: date | None

    @property
    def complete(self) -> bool:
        return self.closer_minor is not None and self.counted_minor is not None


def _boxes(scope: Scope, flows: Iterable[Flow]) -> dict[int, BoxFacts]:
    elsewhere = {flow.box_id for flow in flows if flow.box_id}
    in_scope = Q(day__range=(scope.first, scope.last)) & scope.on_table("table_id")
    elsewhere -= set(Box.objects.filter(in_scope).values_list("pk", flat=True))
    closer = TrayCount.objects.standing().filter(box=OuterRef("pk"), closes_box=True)
    count = BoxCount.objects.standing().filter(box=OuterRef("pk")).order_by("-attempt")
    corrected_opener = TrayCount.objects.standing().filter(entry__corrects=OuterRef("opener"))
    rows = (
        Box.objects.standing()
        .filter(in_scope | Q(pk__in=elsewhere))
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
        )
    )
    return {row[0]: BoxFacts(Cell._make(row[1:5]), *row[5:]) for row in rows}


class CountsInScope:
    """A table-day's rows come out the same whatever else is in scope, so that they can be kept and added up."""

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

    def carried(self) -> dict[Row, tuple[int, date]]:
        """Each day's opener that was also an earlier day's closer, and that day."""
        return {
            box.cell.row(Cut.TABLE): (box.opener_minor, box.follows_day)
            for box in self._own.values()
            if box.complete and box.follows_day and box.follows_day < box.cell.day
        }

    def _play_with_no_box_of_its_own(self) -> list[tuple[Cell, BoxFacts]]:
        """As when a table runs through a whole day with no count."""
        with_a_box = {box.cell[:2] for box in self._own.values()}
        return [
            (cell, self._boxes[box_id])
            for box_id, cells in self._played.items()
            for cell in cells
            if cell.day in self._scope and cell[:2] not in with_a_box
        ]

    def _owner(self, box_id: int, cut: Cut) -> Cell | None:
        """The cell whose row gets a box's counts; None if the box straddles several rows."""
        box = self._boxes[box_id]
        if cut is Cut.DEALER:
            dealers = {cell.dealer_id for cell in self._played[box_id]} or {box.cell.dealer_id}
            return box.cell._replace(dealer_id=dealers.pop()) if len(dealers) == 1 else None
        if cut is Cut.SHIFT and box.closed_at:
            day, nearly = self._days.named(box.cell.day), box.closed_at - CHANGEOVER_WINDOW
            order = [shift["name"] for shift in day.shifts]
            if nearly >= day.ends_at or order.index(shift_at(day, nearly)) > order.index(box.cell.shift):
                return None
        return box.cell

    def rows(self, cut: Cut) -> dict[Row, Counter[str]]:
        rows: defaultdict[Row, Counter[str]] = defaultdict(Counter)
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
            elif flow.figure in _BOX_FLOWS and owner:
                rows[owner.row(cut)][flow.figure] += flow.amount_minor
        for cell in uncounted | waiting:
            rows[cell.row(cut)]["uncounted"] = 1
        for cell in waiting:
            rows[cell.row(cut)]["provisional"] = 1
        return dict(rows)

    def _continues(self, box_id: int, owners: dict[int, Cell | None], cut: Cut) -> bool:
        """Whether the count that opened this box closed the one before it, in the same row."""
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
