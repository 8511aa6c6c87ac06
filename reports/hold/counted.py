"""Counted figures: what the trays and boxes say that the house really has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from django.db.models import OuterRef, Q, Subquery

from casino.core.days import Days, shift_at
from reports.hold.flows import Flow
from reports.hold.scope import By, Cell, Key, Scope
from tables.custody.counts import CHANGEOVER_WINDOW
from tables.models import Box, BoxCount, TrayCount

# What moves with a box, whatever day it was entered on.
_BOX_FLOWS = {"fills", "credits", "markers_issued", "markers_repaid_in_chips", "markers_repaid_in_cash", "over_short"}


@dataclass
class Counted:
    """One row's counts. `known` is None while there is nothing to count, and False while a count is missing."""

    known: bool | None = None
    amounts: Counter[str] = field(default_factory=Counter)

    def figures(self) -> dict[str, int]:
        amounts = self.amounts
        cash = amounts["box_count"] - amounts["markers_repaid_in_cash"]
        credit = amounts["markers_issued"] - amounts["markers_repaid_in_chips"]
        win = amounts["closer"] + amounts["credits"] + cash + credit - amounts["opener"] - amounts["fills"]
        listed = {name: amounts[name] for name in ("opener", "closer", "box_count", "cut_off", *sorted(_BOX_FLOWS))}
        return listed | {"drop": cash + credit, "drop_cash": cash, "drop_credit": credit, "counted_win": win}


@dataclass
class BoxFacts:
    cell: Cell
    opener_minor: int
    closer_minor: int | None
    closed_at: datetime | None
    counted_minor: int | None
    follows_on: bool  # It went on as the previous box came off, with the table open throughout.

    @property
    def complete(self) -> bool:
        return self.closer_minor is not None and self.counted_minor is not None


def _boxes(scope: Scope, flows: Iterable[Flow]) -> dict[int, BoxFacts]:
    elsewhere = {flow.box_id for flow in flows if flow.box_id}
    in_scope = Q(day__range=(scope.first, scope.last)) & scope.on_table("table_id")
    elsewhere -= set(Box.objects.filter(in_scope).values_list("pk", flat=True))
    closer = TrayCount.objects.filter(box=OuterRef("pk"), closes_box=True)
    count = BoxCount.objects.filter(box=OuterRef("pk")).order_by("-attempt")
    rows = (
        Box.objects.filter(in_scope | Q(pk__in=elsewhere))
        .order_by("table", "number")
        .values_list(
            "pk",
            "table_id",
            "day",
            "shift",
            Subquery(closer.values("entry__custodian_id")),
            "opener__total_minor",
            Subquery(closer.values("total_minor")),
            Subquery(closer.values("entry__occurred_at")),
            Subquery(count.values("counted_minor")[:1]),
            "opener__closes_box",
        )
    )
    return {row[0]: BoxFacts(Cell._make(row[1:5]), *row[5:]) for row in rows}


class CountsInScope:
    def __init__(self, scope: Scope, flows: Sequence[Flow], imported_cells: Collection[Cell]) -> None:
        self._scope, self._imported_cells, self._days = scope, imported_cells, Days()
        self._flows = [flow for flow in flows if flow.box_id]
        self._boxes = _boxes(scope, self._flows)
        self._own = {box_id: box for box_id, box in self._boxes.items() if box.cell.day in scope}
        self._previous = {later: earlier for earlier, later in pairwise(self._own) if self._same_table(earlier, later)}
        self._played: defaultdict[int, set[Cell]] = defaultdict(set)
        for flow in self._flows:
            if flow.figure == "chips_from_play":
                self._played[flow.box_id or 0].add(flow.cell)

    def _same_table(self, *box_ids: int) -> bool:
        return len({self._boxes[box_id].cell.table_id for box_id in box_ids}) == 1

    @property
    def provisional(self) -> bool:
        """Whether a count that these days need has still to come."""
        return any(not box.complete for box in self._own.values()) or any(
            not box.complete for _, box in self._play_with_no_box_of_its_own()
        )

    def _play_with_no_box_of_its_own(self) -> list[tuple[Cell, BoxFacts]]:
        """As when a table runs through a whole day with no count."""
        with_a_box = {box.cell[:2] for box in self._own.values()}
        return [
            (cell, self._boxes[box_id])
            for box_id, cells in self._played.items()
            for cell in cells
            if cell.day in self._scope and cell[:2] not in with_a_box
        ]

    def _owner(self, box_id: int, by: By | None) -> Cell | None:
        """The cell whose row gets a box's counts; None if the box straddles several rows."""
        box = self._boxes[box_id]
        if by is By.DEALER:
            dealers = {cell.dealer_id for cell in self._played[box_id]} or {box.cell.dealer_id}
            return box.cell._replace(dealer_id=dealers.pop()) if len(dealers) == 1 else None
        if by is By.SHIFT and box.closed_at:
            day, nearly = self._days.named(box.cell.day), box.closed_at - CHANGEOVER_WINDOW
            order = [shift["name"] for shift in day.shifts]
            if nearly >= day.ends_at or order.index(shift_at(day, nearly)) > order.index(box.cell.shift):
                return None
        return box.cell

    def rows(self, by: By | None) -> dict[Key, Counted]:
        if by in (By.BET, By.PATRON):
            return {}
        rows: defaultdict[Key, Counted] = defaultdict(Counted)
        unknown = set(self._imported_cells)
        owners = {box_id: self._owner(box_id, by) for box_id in self._own}
        for box_id, box in self._own.items():
            owner = owners[box_id]
            if owner is None:
                unknown |= {cell for cell in self._played[box_id] if cell.day in self._scope}
                unknown |= {box.cell} if by is By.SHIFT else set()
            elif not box.complete:
                unknown |= {owner} | (
                    self._played[box_id] if by in (By.SHIFT, By.DEALER) and not box.closed_at else set()
                )
            else:
                self._add_counts(rows[owner.key(by)], box, continues=self._continues(box_id, owners, by))
        for cell, box in self._play_with_no_box_of_its_own():
            rows[cell.key(by)].known = True
            unknown |= set() if box.complete else {cell}

        for flow in self._flows:
            owner = owners.get(flow.box_id or 0)
            if flow.figure == "chips_from_play":
                # Chips count where their box belongs, and the play where it was dealt. Mostly the two cancel.
                if owner:
                    rows[owner.key(by)].amounts["cut_off"] += flow.amount_minor
                if flow.cell.day in self._scope:
                    rows[flow.cell.key(by)].amounts["cut_off"] -= flow.amount_minor
            elif flow.figure in _BOX_FLOWS and owner:
                rows[owner.key(by)].amounts[flow.figure] += flow.amount_minor
        for cell in unknown:
            if cell.day in self._scope:
                rows[cell.key(by)].known = False
        return dict(rows)

    def _continues(self, box_id: int, owners: dict[int, Cell | None], by: By | None) -> bool:
        """Whether the count that opened this box closed the one before it, in the same row."""
        box = self._boxes[box_id]
        before, owner = owners.get(self._previous.get(box_id, 0)), owners[box_id]
        return bool(box.follows_on and before and owner and before.key(by) == owner.key(by))

    @staticmethod
    def _add_counts(row: Counted, box: BoxFacts, *, continues: bool) -> None:
        row.known = True
        row.amounts.update(closer=box.closer_minor or 0, box_count=box.counted_minor or 0)
        # A count in the middle of a row is neither its opener nor its closer.
        if continues:
            row.amounts["closer"] -= box.opener_minor
        else:
            row.amounts["opener"] += box.opener_minor
