"""Reading the books into rows of one table and one day. Every report is a sum of these."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date

from reports.hold.counted import COUNTED_CUTS, CountsInScope
from reports.hold.flows import DAY_FLOWS, flows_in
from reports.hold.play import Play
from reports.hold.played import PlayInScope
from reports.hold.scope import Cut, Row, Scope


@dataclass(slots=True)
class Tally:
    """All of a row that adds up."""

    play: Play = field(default_factory=Play)
    amounts: Counter[str] = field(default_factory=Counter)

    @property
    def is_unknown(self) -> bool:
        """Whether damaged records were left out of it, and no hands remain."""
        return bool(self.amounts["left_out"] and not self.play.hands)

    def add(self, other: "Tally") -> None:
        self.play.add(other.play)
        self.amounts.update(other.amounts)


@dataclass
class Reading:
    rows: dict[Row, Tally]
    carried: dict[Row, tuple[int, date]]
    rules_ids: dict[Row, set[int]]


def read_books(scope: Scope, cuts: Collection[Cut]) -> Reading:
    """Use it inside a `snapshot`."""
    play, flows = PlayInScope(scope, cuts), flows_in(scope, by_patron=Cut.PATRON in cuts)
    counts = CountsInScope(scope, flows)
    rows = defaultdict(Tally, {row: Tally(played) for row, played in play.rows.items()})
    for cut in set(cuts) & set(COUNTED_CUTS):
        for row, amounts in counts.rows(cut).items():
            rows[row].amounts.update(amounts)
    for flow in flows:
        if flow.figure in DAY_FLOWS and flow.cell.day in scope:
            keys: dict[Cut, object] = {Cut.PATRON: flow.patron_id, Cut.BET: "banker"}
            for cut in set(DAY_FLOWS[flow.figure]) & set(cuts):
                rows[flow.cell.row(cut, keys.get(cut))].amounts[flow.figure] += flow.amount_minor
    return Reading(dict(rows), counts.carried(), dict(play.rules_ids))
