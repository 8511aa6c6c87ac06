"""A simulated table's real chips and cash, and the counts and slips that record them."""

from random import Random
from typing import Any

from casino.simulation.plans import ChanceOf, SimulatedStaff, acting, unit_minor
from tables.corrections import entries
from tables.custody import boxes, counts, signatures, slips
from tables.kinds import AccountKind, EntryKind
from tables.models import Slip, TrayCount
from tables.transaction import TableTransaction

# Each chip's value in quarters of a unit, and the percentage of a tray's value that is held in that chip.
_DENOMINATIONS = ((4000, 40), (2000, 25), (400, 25), (100, 8), (20, 1), (4, 1), (1, 0))


def as_chips(total_minor: int) -> dict[int, int]:
    """Split an amount into a likely mix of chips, and return the number of each denomination."""
    quarter, chips, left = unit_minor() // 4, {}, total_minor
    for quarters, percent in _DENOMINATIONS:
        chips[quarters * quarter] = total_minor * percent // 100 // (quarters * quarter)
        left -= chips[quarters * quarter] * quarters * quarter
    # A person at the table may have bet an amount that no chip makes.
    for denomination in (*chips, 1):
        more, left = divmod(left, denomination)
        chips[denomination] = chips.get(denomination, 0) + more
    return chips


class Miskeys:
    """Amounts that staff key wrongly, and that the pit boss corrects when the boxes are next counted.

    They have their own `Random`, so that they do not change the play that a seed gives.
    """

    def __init__(self, random: Random) -> None:
        self.random = random
        # Live play has no miskeys, because no morning may follow on which they would be found.
        self.enabled = False
        self._to_correct: list[tuple[int, dict[str, Any]]] = []

    def happens(self, chance: float) -> bool:
        return self.enabled and self.random.random() < chance

    def correct_later(self, entry_id: int, **right: Any) -> None:
        self._to_correct.append((entry_id, right))

    def correct_all(self, tx: TableTransaction, staff: SimulatedStaff) -> None:
        for entry_id, right in self._to_correct:
            wrong = entries.correctable(entries.find_entry(entry_id))
            with acting(tx, staff.pit_boss):
                replacement = wrong.correct(tx, "It was keyed a zero out.", **right).replacement
            if replacement and replacement.kind == EntryKind.TRAY_COUNTED:
                with acting(tx, staff.cage):
                    signatures.sign_count(tx, replacement.pk)
        self._to_correct.clear()


class Custody:
    """What is really in one table's tray and drop box. The books only learn these amounts from a count."""

    def __init__(self, random: Random, staff: SimulatedStaff, par_minor: int, miskeys: Miskeys) -> None:
        self._random, self._staff, self.miskeys = random, staff, miskeys
        self.par_minor = self.tray_minor = par_minor
        self.box_minor = 0
        self._uncounted: list[tuple[int, int]] = []

    def sell_chips(self, amount_minor: int) -> None:
        self.tray_minor -= amount_minor
        self.box_minor += amount_minor

    def resume_from_books(self, tx: TableTransaction) -> None:
        """Set the tray and the boxes to what the books say, after a person has acted at the table."""
        self.tray_minor, self.box_minor = tx.tray.balance_minor, tx.drop_box.balance_minor
        self._uncounted = [
            (box.number, tx.journal.account(AccountKind.DROP_BOX, box.pk).balance_minor)
            for box in boxes.boxes_to_count().filter(table=tx.table)
        ]

    def open(self, tx: TableTransaction) -> TrayCount:
        with acting(tx, self._staff.pit_boss):
            return counts.open_table(tx, as_chips(self.tray_minor))

    def count(self, tx: TableTransaction, *, closing: bool) -> None:
        """Count the tray and take the box off."""
        chips, miskeyed = as_chips(self.tray_minor), self.miskeys.happens(ChanceOf.MISKEYED_TRAY_COUNT)
        keyed = chips | {max(chips): 10 * chips[max(chips)] + 10} if miskeyed else chips
        with acting(tx, self._staff.pit_boss):
            count = (counts.close_table if closing else counts.count_tray)(tx, keyed)
        if miskeyed:
            self.miskeys.correct_later(count.pk, chips=chips)
        signatures.sign_count(tx, count.pk)
        assert count.box is not None
        self._uncounted.append((count.box.number, self.box_minor))
        self.box_minor = 0

    def count_boxes(self, tx: TableTransaction) -> None:
        with acting(tx, self._staff.cage):
            for number, cash_minor in self._uncounted:
                if self._random.random() < ChanceOf.MISCOUNTED_BOX:
                    boxes.count_box(tx, cash_minor + 100 * unit_minor(), number=number)
                    boxes.count_box(tx, cash_minor, number=number, reason="A bundle was counted twice.")
                else:
                    boxes.count_box(tx, cash_minor, number=number)
        self._uncounted.clear()
        self.miskeys.correct_all(tx, self._staff)

    def keep_near_par(self, tx: TableTransaction, *, at_least_minor: int = 0) -> None:
        """Send for a fill, or send back a credit, when the tray is far from its usual amount."""
        wanted = max(self.par_minor, 2 * at_least_minor)
        if self.tray_minor < max(self.par_minor // 2, at_least_minor):
            self._send_slip(tx, Slip.Kind.FILL, wanted - self.tray_minor)
        elif self.tray_minor > wanted * 3 // 2:
            self._send_slip(tx, Slip.Kind.CREDIT, self.tray_minor - wanted)

    def trim_for_the_night(self, tx: TableTransaction) -> None:
        """Send chips back to the cage, since a closed table keeps only part of them."""
        self._send_slip(tx, Slip.Kind.CREDIT, self.tray_minor - self.par_minor * 2 // 3)

    def request(self, tx: TableTransaction, kind: Slip.Kind, total_minor: int) -> Slip:
        with acting(tx, self._staff.pit_boss):
            return slips.request_slip(tx, kind, as_chips(total_minor))

    def receive(self, tx: TableTransaction, slip: Slip) -> None:
        slips.receive_slip(tx, slip.pk)
        self.tray_minor += slip.into_tray_minor

    def _send_slip(self, tx: TableTransaction, kind: Slip.Kind, about_minor: int) -> None:
        lot = 1000 * unit_minor()
        total_minor = about_minor // lot * lot
        if total_minor <= 0:
            return
        if self._random.random() < ChanceOf.SPOILT_SLIP:
            spoilt = self.request(tx, kind, total_minor + lot)
            with acting(tx, self._staff.pit_boss):
                slips.withdraw_slip(tx, spoilt.pk, reason="Wrong amount.")
        slip = self.request(tx, kind, total_minor)
        with acting(tx, self._staff.cage):
            slips.issue_slip(tx, slip.pk)
        self.receive(tx, slip)
