"""The patrons at one simulated table: arriving, buying chips, paying commission and leaving."""

from itertools import count
from random import Random

from casino.core.house import currency
from casino.simulation.custody import Custody
from casino.simulation.patrons import (
    MOST_STANDING_BEHIND,
    SHARE_OF_IOUS_UNPAID,
    Regular,
    Visitor,
    chance_of_arrival,
)
from casino.simulation.plans import ChanceOf, SimulatedStaff, acting
from casino.staff.models import User
from tables.kinds import AccountKind
from tables.models import HeldDecision, HeldEntry
from tables.play import held_entries, seats, shoes
from tables.rules import TableRules
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

# One buy-in in this many is held for the pit boss. Counting them uses no random number, so a seed's play is unchanged.
_HOLD_EVERY = 60


class Seating:
    """The patrons who are at one table now. `visitors` holds them by position."""

    def __init__(
        self, random: Random, staff: SimulatedStaff, custody: Custody, regulars: list[Regular], table_rules: TableRules
    ) -> None:
        self._random, self._staff, self._custody = random, staff, custody
        self._regulars, self._table_rules = regulars, table_rules
        self.visitors: dict[int, Visitor] = {}
        self._buy_ins = count(1)
        # A planted fault raises this while its dealer is on duty.
        self.share_of_ious_unpaid = SHARE_OF_IOUS_UNPAID

    def resume_from_books(self, tx: TableTransaction) -> None:
        """Play for the patrons whom the books show, after a person has seated some or seen some off."""
        known, self.visitors = self.visitors, {}
        for position, seated in tx.seated_patrons.items():
            regular = next((each for each in self._regulars if each.card == seated.card), None)
            visitor = known.get(position) or Visitor.arriving(self._random, regular, self._table_rules)
            visitor.chips_minor = seated.chips_minor or 0
            self._place(visitor, seated)

    def come_and_go(self, tx: TableTransaction) -> None:
        """Between two hands, let patrons buy chips, leave, arrive, change seats or pay commission early."""
        random = self._random
        for visitor in list(self.visitors.values()):
            visitor.hands_to_stay -= 1
            if spare_minor(tx, visitor) < (self._table_rules.min_bet_minor or 0) and visitor.hands_to_stay > 0:
                if visitor.buys_more(random):
                    self.buy_chips(tx, visitor)
                else:
                    visitor.hands_to_stay = 0
            if visitor.hands_to_stay <= 0:
                self.leave(tx, visitor)
        taken, free = _taken_and_free_seats(tx)
        if not taken or random.random() < chance_of_arrival(tx.days.local(tx.now).hour, len(tx.table.seats)):
            if free and (not taken or random.random() < 0.95):
                self._arrive(tx, random.choice(free), behind=False)
            elif len(tx.seated_patrons) - len(taken) < MOST_STANDING_BEHIND:
                self._arrive(tx, random.choice(taken), behind=True)
        elif free and random.random() < 0.004:
            visitor = self.visitors.pop(random.choice(list(self.visitors)))
            moved = seats.change_seat(tx, tx.seated_patrons[visitor.position_id], random.choice(free))
            self._place(visitor, moved)
        elif random.random() < 0.004:
            self._pay_early(tx, random.choice(list(self.visitors.values())))

    def _place(self, visitor: Visitor, seated: SeatedPatron) -> None:
        visitor.position_id = seated.position_id
        self.visitors[seated.position_id] = visitor

    def _arrive(self, tx: TableTransaction, seat: str, *, behind: bool) -> None:
        visitor = Visitor.walking_up(self._random, self._regulars, self.visitors.values(), self._table_rules)
        self._sit(tx, visitor, seat, behind=behind)

    def make_room_for(self, tx: TableTransaction, visitor: Visitor) -> None:
        """Seat this patron, or stand them behind the first seat if the table is full."""
        _, free = _taken_and_free_seats(tx)
        self._sit(tx, visitor, (free or tx.table.seats)[0], behind=not free)

    def _sit(self, tx: TableTransaction, visitor: Visitor, seat: str, *, behind: bool) -> None:
        card = visitor.regular.card if visitor.regular else None
        self._place(visitor, seats.sit(tx, seat, card=card, chips_in_minor=visitor.chips_minor or None, behind=behind))
        if not visitor.chips_minor:
            self.buy_chips(tx, visitor)

    def buy_chips(self, tx: TableTransaction, visitor: Visitor, amount_minor: int | None = None) -> None:
        """Sell chips for a marker or for cash. A cash sale may be left unrecorded, miskeyed or held."""
        random, seated = self._random, tx.seated_patrons[visitor.position_id]
        amount_minor = visitor.buy_chips(random, amount_minor)
        self._custody.keep_near_par(tx, at_least_minor=amount_minor)
        if self._custody.lends_to(tx, visitor, amount_minor, seated=seated):
            return
        self._custody.sell_chips(amount_minor)
        if random.random() >= ChanceOf.UNRECORDED_BUY_IN:
            miskeys = self._custody.miskeys
            if miskeys.happens(ChanceOf.MISKEYED_BUY_IN):
                miskeys.correct_later(seats.buy_in(tx, seated, amount_minor // 10), amount_minor=amount_minor)
            elif next(self._buy_ins) % _HOLD_EVERY == 0:
                _held_buy_in(tx, seated, amount_minor, self._staff.pit_boss)
            else:
                seats.buy_in(tx, seated, amount_minor)

    def _ask_for_commission(self, tx: TableTransaction, visitor: Visitor) -> int | None:
        """Take the commission from a patron's chips. Return what they paid if it fell short, and None otherwise.

        A patron who pays in full also clears their old debts, from their pocket.
        """
        owed_minor = _commission_owed_minor(tx, visitor)
        refuses = owed_minor and self._random.random() < self.share_of_ious_unpaid
        paid_minor = 0 if refuses else min(owed_minor, visitor.chips_minor)
        visitor.chips_minor -= paid_minor
        return paid_minor if paid_minor < owed_minor else None

    def _pay_early(self, tx: TableTransaction, visitor: Visitor) -> None:
        seated = tx.seated_patrons[visitor.position_id]
        if paid_minor := min(_commission_owed_minor(tx, visitor), visitor.chips_minor):
            seats.pay_commission(tx, seated, paid_minor)
            self._custody.take_chips(visitor, paid_minor)

    def end_shoe(self, tx: TableTransaction) -> None:
        paid = {position: self._ask_for_commission(tx, visitor) for position, visitor in self.visitors.items()}
        collected = shoes.end_shoe(tx, {position: short for position, short in paid.items() if short is not None})
        self._custody.tray_minor += sum(each.paid_minor for each in collected)

    def leave(self, tx: TableTransaction, visitor: Visitor) -> None:
        seated, paid_minor = tx.seated_patrons[visitor.position_id], self._ask_for_commission(tx, visitor)
        self._custody.take_marker_payments(tx, visitor)
        collected = seats.leave(tx, seated, paid_minor=paid_minor, chips_out_minor=visitor.chips_minor)
        self._custody.tray_minor += collected.paid_minor
        del self.visitors[visitor.position_id]


def _taken_and_free_seats(tx: TableTransaction) -> tuple[list[str], list[str]]:
    taken = {seated.seat for seated in tx.seated_patrons.values() if not seated.behind}
    return sorted(taken), [seat for seat in tx.table.seats if seat not in taken]


def _commission_owed_minor(tx: TableTransaction, visitor: Visitor) -> int:
    """Return the commission owed from this visit alone, which the transaction knows without a query."""
    return max(0, tx.account_of(tx.seated_patrons[visitor.position_id], AccountKind.COMMISSION_DUE).balance_minor)


def spare_minor(tx: TableTransaction, visitor: Visitor) -> int:
    """Return what a patron can bet while keeping back the commission that they owe."""
    return visitor.chips_minor - _commission_owed_minor(tx, visitor)


def _held_buy_in(tx: TableTransaction, seated: SeatedPatron, amount_minor: int, pit_boss: User) -> None:
    """Record a buy-in that got no answer on the tablet and was keyed twice. The pit boss books one of the two."""
    dealer, route = tx.actor or pit_boss, f"seats/{seated.seat}/buy-in"
    amount = currency().text(amount_minor)
    request = {"position": seated.position_id, "amount": amount, "occurred_at": tx.now.isoformat()}

    def hold(cause: HeldEntry.Cause, detail: str) -> HeldEntry:
        key = f"simulated-{tx.journal.next_entry_id()}"
        held = held_entries.draft(
            tx, key=key, route=route, request=request, cause=cause, keyed_by=dealer, sent_by=dealer
        )
        held_entries.hold(tx, held, keyed_at=tx.now, detail=detail)
        return held_entries.find_held(held.pk)

    first, copy = hold(HeldEntry.Cause.UNANSWERED, ""), hold(HeldEntry.Cause.DISCARDED, "Keyed twice.")
    with acting(tx, pit_boss):
        result_id = seats.buy_in(tx, seated, amount_minor)
        held_entries.record_decision(tx, first, HeldDecision.Outcome.BOOKED, "Seen on camera.", result_id)
        held_entries.record_decision(tx, copy, HeldDecision.Outcome.DISMISSED, "There was only one buy-in.")
