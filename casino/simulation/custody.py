"""A simulated table's real chips and cash, and the paperwork that follows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from casino.simulation.miskeys import MISKEYED_COUNTS, Miskeys
from casino.simulation.plans import Crew, unit_minor
from casino.staff.models import User
from tables.custody import boxes, counts, signatures, slips
from tables.kinds import AccountKind
from tables.models import Slip, TrayCount
from tables.transaction import TableTransaction

# In quarters of the unit chip, with the share of a tray's value that each holds.
_DENOMINATIONS = ((4000, 40), (2000, 25), (400, 25), (100, 8), (20, 1), (4, 1), (1, 0))
RECOUNTS = 0.1
SPOILT_SLIPS = 0.12


def as_chips(total_minor: int) -> dict[int, int]:
    quarter, chips, left = unit_minor() // 4, {}, total_minor
    for quarters, percent in _DENOMINATIONS:
        chips[quarters * quarter] = total_minor * percent // 100 // (quarters * quarter)
        left -= chips[quarters * quarter] * quarters * quarter
    # A person at the table may have bet an amount that no chip makes.
    for denomination in (*chips, 1):
        more, left = divmod(left, denomination)
        chips[denomination] = chips.get(denomination, 0) + more
    return chips


@contextmanager
def acting(tx: TableTransaction, actor: User) -> Iterator[None]:
    before, tx.actor = tx.actor, actor
    try:
        yield
    finally:
        tx.actor = before


class Custody:
    """`tray_minor` and `box_minor` are the truth, which the books only learn from a count."""

    def __init__(self, random: Random, crew: Crew, par_minor: int, miskeys: Miskeys) -> None:
        self._random, self._crew, self.miskeys = random, crew, miskeys
        self.par_minor = self.tray_minor = par_minor
        self.box_minor = 0
        self._uncounted: list[tuple[int, int]] = []

    def sell_chips(self, amount_minor: int) -> None:
        self.tray_minor -= amount_minor
        self.box_minor += amount_minor

    def follow_the_books(self, tx: TableTransaction) -> None:
        """Take the books' word for the tray and the boxes, after someone else has had a hand in them."""
        self.tray_minor, self.box_minor = tx.tray.balance_minor, tx.drop_box.balance_minor
        self._uncounted = [
            (box.number, tx.journal.account(AccountKind.DROP_BOX, box.pk).balance_minor)
            for box in boxes.boxes_to_count().filter(table=tx.table)
        ]

    def open(self, tx: TableTransaction) -> TrayCount:
        with acting(tx, self._crew.pit_boss):
            return counts.open_table(tx, as_chips(self.tray_minor))

    def count(self, tx: TableTransaction, *, closing: bool) -> None:
        """Count the tray and take the box off."""
        chips, miskeyed = as_chips(self.tray_minor), self.miskeys.slips_up(MISKEYED_COUNTS)
        keyed = chips | {max(chips): 10 * chips[max(chips)] + 10} if miskeyed else chips
        with acting(tx, self._crew.pit_boss):
            count = (counts.close_table if closing else counts.count_tray)(tx, keyed)
        if miskeyed:
            self.miskeys.should_have_been(count.pk, chips=chips)
        signatures.sign_count(tx, count.pk)
        assert count.box is not None
        self._uncounted.append((count.box.number, self.box_minor))
        self.box_minor = 0

    def count_boxes(self, tx: TableTransaction) -> None:
        with acting(tx, self._crew.cage):
            for number, cash_minor in self._uncounted:
                if self._random.random() < RECOUNTS:
                    boxes.count_box(tx, cash_minor + 100 * unit_minor(), number=number)
                    boxes.count_box(tx, cash_minor, number=number, reason="A bundle was counted twice.")
                else:
                    boxes.count_box(tx, cash_minor, number=number)
        self._uncounted.clear()
        with acting(tx, self._crew.pit_boss):
            self.miskeys.put_right(tx, signer=self._crew.cage)

    def keep_near_par(self, tx: TableTransaction, *, at_least_minor: int = 0) -> None:
        """Send for a fill, or send back a credit, when the tray has drifted far."""
        wanted = max(self.par_minor, 2 * at_least_minor)
        if self.tray_minor < max(self.par_minor // 2, at_least_minor):
            self._send_slip(tx, Slip.Kind.FILL, wanted - self.tray_minor)
        elif self.tray_minor > wanted * 3 // 2:
            self._send_slip(tx, Slip.Kind.CREDIT, self.tray_minor - wanted)

    def trim_for_the_night(self, tx: TableTransaction) -> None:
        """A closed table keeps only part of its chips; the rest go back to the cage."""
        self._send_slip(tx, Slip.Kind.CREDIT, self.tray_minor - self.par_minor * 2 // 3)

    def request(self, tx: TableTransaction, kind: Slip.Kind, total_minor: int) -> Slip:
        with acting(tx, self._crew.pit_boss):
            return slips.request_slip(tx, kind, as_chips(total_minor))

    def receive(self, tx: TableTransaction, slip: Slip) -> None:
        slips.receive_slip(tx, slip.pk)
        self.tray_minor += slip.into_tray_minor

    def _send_slip(self, tx: TableTransaction, kind: Slip.Kind, about_minor: int) -> None:
        lot = 1000 * unit_minor()
        total_minor = about_minor // lot * lot
        if total_minor <= 0:
            return
        if self._random.random() < SPOILT_SLIPS:
            spoilt = self.request(tx, kind, total_minor + lot)
            with acting(tx, self._crew.pit_boss):
                slips.withdraw_slip(tx, spoilt.pk, reason="Wrong amount.")
        slip = self.request(tx, kind, total_minor)
        with acting(tx, self._crew.cage):
            slips.issue_slip(tx, slip.pk)
        self.receive(tx, slip)
