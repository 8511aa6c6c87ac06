"""A table as it stands: who is there, what they owe, and who may run out of chips."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from casino.core.house import currency
from ledger.models import Account
from tables.credit.ious import owed_by_position
from tables.kinds import TRAYS, ChipSet
from tables.models import Table
from tables.play.settlement import PlacedBet, SettledHand
from tables.premium.turnover import rolled_since_sitting
from tables.rules import Timing
from tables.state import SeatedPatron


@dataclass
class SeatView:
    seated: SeatedPatron
    commission_owed_minor: int
    refund_owed_minor: int
    # The cage sells rolling chips in another book, so the table's running estimate of a patron's chips lacks this.
    rolled_minor: int = 0

    @property
    def chips_minor(self) -> int | None:
        """The estimate of the patron's cash chips."""
        return self.less_rolled(self.seated.chips_minor)

    def less_rolled(self, chips_minor: int | None) -> int | None:
        """Take the chips that were rolled off an estimate. One who rolled more had others, so theirs are unknown."""
        return None if chips_minor is None or chips_minor < self.rolled_minor else chips_minor - self.rolled_minor


class LowChips(NamedTuple):
    seat: str
    position: int
    message: str
    code: str = "low_chips"


def tray_minor(table: Table) -> int:
    return sum(tray_by_set(table).values())


def tray_by_set(table: Table) -> dict[ChipSet, int]:
    """Return what the books put in a tray, of each set of chips."""
    trays = Account.objects.filter(book_id=table.pk, holder=0, kind__in=TRAYS.values())
    balances = dict(trays.values_list("kind", "balance_minor"))
    return {chip_set: balances.get(kind, 0) for chip_set, kind in TRAYS.items()}


def seat_views(
    table: Table, seated_patrons: Collection[SeatedPatron] | None = None, *, with_rolls: bool = True
) -> list[SeatView]:
    """Describe each patron at a table, in the order of the seats and with each seat's own patron first."""
    seated_patrons = SeatedPatron.all_at(table.pk) if seated_patrons is None else seated_patrons
    owed = owed_by_position(table, seated_patrons) if seated_patrons else {}
    rolled = rolled_since_sitting(seated_patrons if with_rolls else ())
    in_order = sorted(
        seated_patrons, key=lambda seated: (table.seats.index(seated.seat), seated.behind, seated.position_id)
    )
    return [SeatView(seated, *owed[seated.position_id], rolled[seated.position_id]) for seated in in_order]


def _low_chips(seated: SeatedPatron, chips_minor: int | None, staked_minor: int, owed_minor: int) -> LowChips | None:
    if chips_minor is None or owed_minor <= 0 or chips_minor - staked_minor >= owed_minor:
        return None
    money = currency().grouped
    left = money(max(0, chips_minor - staked_minor))
    risk = f"this bet could leave about {left} in chips" if staked_minor else f"has about {left} in chips"
    return LowChips(
        seated.seat, seated.position_id, f"Seat {seated.seat} owes {money(owed_minor)} in commission, and {risk}."
    )


def warnings_before(seats: Iterable[SeatView], bets: Iterable[PlacedBet]) -> list[LowChips]:
    """Warn of each patron whom losing these bets would leave with fewer cash chips than they owe."""
    staked: Counter[int] = Counter()
    for bet in bets:
        staked[bet.seated.position_id] += bet.stake_minor if bet.chip_set == ChipSet.CASH else 0
    found = (
        _low_chips(seat.seated, seat.chips_minor, staked[seat.seated.position_id], seat.commission_owed_minor)
        for seat in seats
    )
    return [warning for warning in found if warning]


def warnings_after(seats: Iterable[SeatView], settled: SettledHand) -> list[LowChips]:
    """Warn of each patron who has fewer chips than they owe, or would have if this hand had gone against them."""
    timing, found = settled.hand.shoe.rules.table_rules.commission_timing, []
    for seat in seats:
        seated, owed = seat.seated, seat.commission_owed_minor
        bets = [bet.row for bet in settled.bets if bet.seated is seated]
        added = sum(bet.whole_commission_minor for bet in bets) if timing is Timing.IOU else 0
        staked = sum(bet.stake_minor for bet in bets if not bet.is_rolling)
        found.append(
            _low_chips(seated, seat.chips_minor, 0, owed)
            or _low_chips(seated, seat.less_rolled(settled.chips_before.get(seated)), staked, owed - added)
        )
    return [warning for warning in found if warning]
