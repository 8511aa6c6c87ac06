"""A simulated table's real chips and cash, and the paperwork that follows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from casino.staff.models import User
from tables.custody import boxes, counts, signatures, slips
from tables.desk import Desk
from tables.models import Slip, TrayCount
from tables.simulator.plans import Crew, unit_minor

# In quarters of the unit chip, with the share of a tray's value that each holds.
_DENOMINATIONS = ((4000, 40), (2000, 25), (400, 25), (100, 8), (20, 1), (4, 1), (1, 0))


def as_chips(total_minor: int) -> dict[int, int]:
    quarter, chips, left = unit_minor() // 4, {}, total_minor
    for quarters, percent in _DENOMINATIONS:
        chips[quarters * quarter] = total_minor * percent // 100 // (quarters * quarter)
        left -= chips[quarters * quarter] * quarters * quarter
    for denomination in chips:
        more, left = divmod(left, denomination)
        chips[denomination] += more
    return chips


@contextmanager
def acting(desk: Desk, actor: User) -> Iterator[None]:
    before, desk.actor = desk.actor, actor
    try:
        yield
    finally:
        desk.actor = before


class Custody:
    """`tray_minor` and `box_minor` are the truth, which the books only learn from a count."""

    def __init__(self, random: Random, crew: Crew, par_minor: int) -> None:
        self._random, self._crew = random, crew
        self.par_minor = self.tray_minor = par_minor
        self.box_minor = 0
        self._uncounted: list[tuple[int, int]] = []

    def sell_chips(self, amount_minor: int) -> None:
        self.tray_minor -= amount_minor
        self.box_minor += amount_minor

    def open(self, desk: Desk) -> TrayCount:
        with acting(desk, self._crew.pit_boss):
            return counts.open_table(desk, as_chips(self.tray_minor))

    def count(self, desk: Desk, *, closing: bool) -> None:
        """Count the tray and take the box off."""
        with acting(desk, self._crew.pit_boss):
            count = (counts.close_table if closing else counts.count_tray)(desk, as_chips(self.tray_minor))
        signatures.sign_count(desk, count.pk)
        assert count.box is not None
        self._uncounted.append((count.box.number, self.box_minor))
        self.box_minor = 0

    def count_boxes(self, desk: Desk) -> None:
        with acting(desk, self._crew.cage):
            for number, cash_minor in self._uncounted:
                if self._random.random() < 0.04:
                    boxes.count_box(desk, cash_minor + 100 * unit_minor(), number=number)
                    boxes.count_box(desk, cash_minor, number=number, reason="A bundle was counted twice.")
                else:
                    boxes.count_box(desk, cash_minor, number=number)
        self._uncounted.clear()

    def keep_near_par(self, desk: Desk, *, at_least_minor: int = 0) -> None:
        """Send for a fill, or send back a credit, when the tray has drifted far."""
        wanted, lot = max(self.par_minor, 2 * at_least_minor), 1000 * unit_minor()
        if max(self.par_minor // 2, at_least_minor) <= self.tray_minor <= wanted * 3 // 2:
            return
        kind = Slip.Kind.FILL if self.tray_minor < wanted else Slip.Kind.CREDIT
        total_minor = abs(wanted - self.tray_minor) // lot * lot
        if self._random.random() < 0.1:
            with acting(desk, self._crew.pit_boss):
                spoilt = slips.request_slip(desk, kind, as_chips(total_minor + lot))
                slips.void_slip(desk, spoilt.pk, reason="Wrong amount.")
        with acting(desk, self._crew.pit_boss):
            slip = slips.request_slip(desk, kind, as_chips(total_minor))
        with acting(desk, self._crew.cage):
            slips.issue_slip(desk, slip.pk)
        slips.receive_slip(desk, slip.pk)
        self.tray_minor += slip.into_tray_minor
