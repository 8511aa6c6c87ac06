"""The patrons at one simulated table: arriving, buying chips, paying commission and leaving."""

from itertools import count
from random import Random

from casino.simulation import held
from casino.simulation.custody import Custody, acting
from casino.simulation.miskeys import MISKEYED_BUY_INS
from casino.simulation.patrons import Regular, Visitor
from casino.simulation.plans import Crew
from tables.credit import markers
from tables.kinds import AccountKind
from tables.models import MarkerPayment
from tables.patrons import find_patron
from tables.play import seats, shoes
from tables.rules import TableRules
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

UNPAID_IOUS = 0.01
UNRECORDED_BUY_INS = 0.02
KNOWN_PATRONS = 0.7
MOST_BEHIND = 3
HANDS_A_VISIT = 60


class Crowd:
    def __init__(
        self, random: Random, crew: Crew, custody: Custody, regulars: list[Regular], table_rules: TableRules
    ) -> None:
        self._random, self._crew, self._custody = random, crew, custody
        self.regulars, self._table_rules, self._minimum_minor = regulars, table_rules, table_rules.min_bet_minor or 0
        self.visitors: dict[int, Visitor] = {}
        self._buy_ins = count(1)
        # The share of IOUs that go unpaid, while the dealer is one who lets them go.
        self.forgiven_ious: float | None = None

    def _running_iou_minor(self, tx: TableTransaction, visitor: Visitor) -> int:
        """The commission of this visit, which the desk knows without a query."""
        return max(0, tx.account_of(tx.seated_patrons[visitor.position_id], AccountKind.COMMISSION_DUE).balance_minor)

    def spare_minor(self, tx: TableTransaction, visitor: Visitor) -> int:
        """What they can bet while keeping back their commission."""
        return visitor.chips_minor - self._running_iou_minor(tx, visitor)

    def follow_the_books(self, tx: TableTransaction) -> None:
        """Forget those whom someone else has seen off, and play for those whom they have seated."""
        known, self.visitors = self.visitors, {}
        for position, seated in tx.seated_patrons.items():
            regular = next((each for each in self.regulars if each.card == seated.card), None)
            visitor = known.get(position) or Visitor.arriving(self._random, regular, self._table_rules)
            visitor.chips_minor = seated.chips_minor or 0
            self._place(visitor, seated)

    def come_and_go(self, tx: TableTransaction, busyness: float) -> None:
        """What happens between two hands. `busyness` is the share of seats that tends to be taken."""
        random = self._random
        for visitor in list(self.visitors.values()):
            visitor.hands_to_stay -= 1
            if self.spare_minor(tx, visitor) < self._minimum_minor and visitor.hands_to_stay > 0:
                if visitor.buys_more(random):
                    self.buy_chips(tx, visitor)
                else:
                    visitor.hands_to_stay = 0
            if visitor.hands_to_stay <= 0:
                self.leave(tx, visitor)
        taken = {seated.seat for seated in tx.seated_patrons.values() if not seated.behind}
        free = [seat for seat in tx.table.seats if seat not in taken]
        if not taken or random.random() < busyness * len(tx.table.seats) / HANDS_A_VISIT:
            if free and (not taken or random.random() < 0.95):
                self._arrive(tx, random.choice(free), behind=False)
            elif len(tx.seated_patrons) - len(taken) < MOST_BEHIND:
                self._arrive(tx, random.choice(sorted(taken)), behind=True)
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
        random = self._random
        away = [regular for regular in self.regulars if all(v.regular is not regular for v in self.visitors.values())]
        regular = random.choice(away) if away and random.random() < KNOWN_PATRONS else None
        visitor = Visitor.arriving(random, regular, self._table_rules)
        if random.random() < 0.2:
            visitor.chips_minor = visitor.usual_minor * random.randint(8, 20)
        self._sit(tx, visitor, seat, behind=behind)

    def make_room_for(self, tx: TableTransaction, visitor: Visitor) -> None:
        """Seat them, or else stand them behind the first seat."""
        taken = {seated.seat for seated in tx.seated_patrons.values() if not seated.behind}
        free = [seat for seat in tx.table.seats if seat not in taken]
        self._sit(tx, visitor, (free or tx.table.seats)[0], behind=not free)

    def _sit(self, tx: TableTransaction, visitor: Visitor, seat: str, *, behind: bool) -> None:
        card = visitor.regular.card if visitor.regular else None
        self._place(visitor, seats.sit(tx, seat, card=card, chips_in_minor=visitor.chips_minor or None, behind=behind))
        if not visitor.chips_minor:
            self.buy_chips(tx, visitor)

    def buy_chips(self, tx: TableTransaction, visitor: Visitor, amount_minor: int | None = None) -> None:
        random, seated, regular = self._random, tx.seated_patrons[visitor.position_id], visitor.regular
        amount_minor = amount_minor or visitor.buy_in_minor(random)
        self._custody.keep_near_par(tx, at_least_minor=amount_minor)
        visitor.chips_minor += amount_minor
        visitor.top_ups += 1
        if regular and regular.has_credit and random.random() < 0.5:
            tx.flush()
            patron = find_patron(regular.card)
            if amount_minor <= min(markers.credit_left_minor(patron), tx.tray.balance_minor):
                with acting(tx, self._crew.pit_boss):
                    markers.issue_marker(tx, seated, amount_minor)
                self._custody.tray_minor -= amount_minor
                return
        self._custody.sell_chips(amount_minor)
        if random.random() >= UNRECORDED_BUY_INS:
            miskeys = self._custody.miskeys
            if miskeys.slips_up(MISKEYED_BUY_INS):
                miskeys.should_have_been(seats.buy_in(tx, seated, amount_minor // 10), amount_minor=amount_minor)
            elif next(self._buy_ins) % held.ONE_BUY_IN_OF == 0:
                held.buy_in(tx, seated, amount_minor, pit_boss=self._crew.pit_boss)
            else:
                seats.buy_in(tx, seated, amount_minor)

    def _hands_over(self, tx: TableTransaction, visitor: Visitor) -> int | None:
        """What they pay if it is less than they owe. Those who pay in full clear old debts too, from their pocket."""
        owed_minor = self._running_iou_minor(tx, visitor)
        unpaid = self.forgiven_ious or UNPAID_IOUS
        paid_minor = 0 if owed_minor and self._random.random() < unpaid else min(owed_minor, visitor.chips_minor)
        visitor.chips_minor -= paid_minor
        return paid_minor if paid_minor < owed_minor else None

    def take_chips(self, visitor: Visitor, amount_minor: int) -> None:
        visitor.chips_minor -= amount_minor
        self._custody.tray_minor += amount_minor

    def _pay_early(self, tx: TableTransaction, visitor: Visitor) -> None:
        seated = tx.seated_patrons[visitor.position_id]
        if paid_minor := min(self._running_iou_minor(tx, visitor), visitor.chips_minor):
            seats.pay_commission(tx, seated, paid_minor)
            self.take_chips(visitor, paid_minor)

    def end_shoe(self, tx: TableTransaction) -> None:
        paid = {position: self._hands_over(tx, visitor) for position, visitor in self.visitors.items()}
        collected = shoes.end_shoe(tx, {position: short for position, short in paid.items() if short is not None})
        self._custody.tray_minor += sum(each.paid_minor for each in collected)

    def leave(self, tx: TableTransaction, visitor: Visitor) -> None:
        seated, paid_minor = tx.seated_patrons[visitor.position_id], self._hands_over(tx, visitor)
        if visitor.regular and visitor.regular.has_credit:
            self._repay_markers(tx, visitor, visitor.regular)
        collected = seats.leave(tx, seated, paid_minor=paid_minor, chips_out_minor=visitor.chips_minor)
        self._custody.tray_minor += collected.paid_minor
        del self.visitors[visitor.position_id]

    def _repay_markers(self, tx: TableTransaction, visitor: Visitor, regular: Regular) -> None:
        tx.flush()
        patron = find_patron(regular.card)
        owed_minor = markers.owed_minor(patron)
        if in_chips := min(owed_minor, visitor.chips_minor):
            markers.repay_at_table(tx, patron, in_chips, means=MarkerPayment.Means.CHIPS)
            self.take_chips(visitor, in_chips)
        if (in_cash := owed_minor - in_chips) and self._random.random() < 0.3:
            markers.repay_at_table(tx, patron, in_cash, means=MarkerPayment.Means.CASH)
            self._custody.box_minor += in_cash
