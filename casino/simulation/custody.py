"""A simulated table's real chips and cash, and the counts and slips that record them."""

from random import Random
from typing import Any

from casino.simulation.patrons import Visitor
from casino.simulation.plans import MISPAID_UNITS, ChanceOf, SimulatedStaff, acting, unit_minor
from tables.corrections import entries
from tables.credit import markers
from tables.custody import boxes, counts, signatures, slips
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import MarkerPayment, Slip, TrayCount
from tables.patrons.cards import find_patron
from tables.state import SeatedPatron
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
        # `tray_minor` is the cash chips alone.
        self.rolling_minor = self.box_minor = 0
        self._uncounted: list[tuple[int, int]] = []
        # The last entry that the simulator saw, and what the tray and the box then held beyond the books.
        self._unrecorded: tuple[int, int, int] | None = None

    def sell_chips(self, amount_minor: int) -> None:
        self.tray_minor -= amount_minor
        self.box_minor += amount_minor

    def take_chips(self, visitor: Visitor, amount_minor: int) -> None:
        """Move chips from a patron to the tray, or the other way for a negative amount."""
        visitor.chips_minor -= amount_minor
        self.tray_minor += amount_minor

    def maybe_mispay(self) -> None:
        if self._random.random() < ChanceOf.MISPAY:
            self.tray_minor += self._random.choice((-MISPAID_UNITS, MISPAID_UNITS)) * unit_minor()

    def lends_to(
        self, tx: TableTransaction, visitor: Visitor, amount_minor: int, *, seated: SeatedPatron | None
    ) -> bool:
        """Give chips for a marker, half the times that a patron has the credit, and say whether it was done."""
        if not (visitor.regular and visitor.regular.has_credit and self._random.random() < 0.5):
            return False
        patron = find_patron(visitor.regular.card)
        if amount_minor > min(markers.credit_left_minor(patron), tx.tray.balance_minor if seated else self.tray_minor):
            return False
        with acting(tx, self._staff.pit_boss):
            if seated:
                markers.issue_marker(tx, seated, amount_minor)
            else:
                markers.issue_marker_with_no_seat(tx, patron, amount_minor)
        self.tray_minor -= amount_minor
        return True

    def take_marker_payments(self, tx: TableTransaction, visitor: Visitor) -> None:
        """Have a patron who is leaving repay their markers with their chips, and sometimes the rest in cash."""
        if not (visitor.regular and visitor.regular.has_credit):
            return
        patron = find_patron(visitor.regular.card)
        owed_minor = markers.owed_minor(patron)
        if in_chips := min(owed_minor, visitor.chips_minor):
            markers.repay_at_table(tx, patron, in_chips, means=MarkerPayment.Means.CHIPS)
            self.take_chips(visitor, in_chips)
        if (in_cash := owed_minor - in_chips) and self._random.random() < 0.3:
            markers.repay_at_table(tx, patron, in_cash, means=MarkerPayment.Means.CASH)
            self.box_minor += in_cash

    def note_unrecorded(self, tx: TableTransaction) -> None:
        """Remember what a rated table holds beyond its books, so that a person's entries can be added to it."""
        if tx.table.rated:
            beyond = self.tray_minor - tx.tray.balance_minor, self.box_minor - tx.drop_box.balance_minor
            self._unrecorded = (tx.journal.book.last_sequence, *beyond)

    def resume_from_books(self, tx: TableTransaction) -> None:
        """Set the tray and the boxes to what the books say, after a person has acted at the table."""
        self.tray_minor, self.box_minor = tx.tray.balance_minor, tx.drop_box.balance_minor
        self.rolling_minor = tx.in_tray_minor(ChipSet.ROLLING)
        if self._unrecorded and not tx.table.tray_counts.filter(entry__sequence__gt=self._unrecorded[0]).exists():
            self.tray_minor = max(0, self.tray_minor + self._unrecorded[1])
            self.box_minor = max(0, self.box_minor + self._unrecorded[2])
        self._uncounted = [
            (box.number, tx.journal.account(AccountKind.DROP_BOX, box.pk).balance_minor)
            for box in boxes.boxes_to_count().filter(table=tx.table)
        ]

    def open(self, tx: TableTransaction) -> TrayCount:
        with acting(tx, self._staff.pit_boss):
            return counts.open_table(tx, as_chips(self.tray_minor), as_chips(self.rolling_minor))

    def count(self, tx: TableTransaction, *, closing: bool) -> None:
        """Count the tray and take the box off."""
        chips, miskeyed = as_chips(self.tray_minor), self.miskeys.happens(ChanceOf.MISKEYED_TRAY_COUNT)
        keyed = chips | {max(chips): 10 * chips[max(chips)] + 10} if miskeyed else chips
        with acting(tx, self._staff.pit_boss):
            count = (counts.close_table if closing else counts.count_tray)(tx, keyed, as_chips(self.rolling_minor))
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
        if self.rolling_minor:
            with acting(tx, self._staff.pit_boss):
                slip = slips.request_slip(tx, Slip.Kind.CREDIT, {}, as_chips(self.rolling_minor))
            self._issue_and_receive(tx, slip)

    def request(self, tx: TableTransaction, kind: Slip.Kind, total_minor: int) -> Slip:
        with acting(tx, self._staff.pit_boss):
            return slips.request_slip(tx, kind, as_chips(total_minor))

    def receive(self, tx: TableTransaction, slip: Slip) -> None:
        slips.receive_slip(tx, slip.pk)
        sign = 1 if slip.kind == Slip.Kind.FILL else -1
        self.tray_minor += sign * slip.amounts[ChipSet.CASH]
        self.rolling_minor += sign * slip.rolling_minor

    def _send_slip(self, tx: TableTransaction, kind: Slip.Kind, about_minor: int) -> None:
        lot = 1000 * unit_minor()
        total_minor = about_minor // lot * lot
        if total_minor <= 0:
            return
        if self._random.random() < ChanceOf.SPOILT_SLIP:
            spoilt = self.request(tx, kind, total_minor + lot)
            with acting(tx, self._staff.pit_boss):
                slips.withdraw_slip(tx, spoilt.pk, reason="Wrong amount.")
        self._issue_and_receive(tx, self.request(tx, kind, total_minor))

    def _issue_and_receive(self, tx: TableTransaction, slip: Slip) -> None:
        with acting(tx, self._staff.cage):
            slips.issue_slip(tx, slip.pk)
        self.receive(tx, slip)
