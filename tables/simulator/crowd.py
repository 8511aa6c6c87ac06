"""The patrons at one simulated table: arriving, buying chips, paying commission and leaving."""

from itertools import count
from random import Random

from tables.custody import markers
from tables.desk import Desk
from tables.kinds import AccountKind
from tables.models import MarkerPayment
from tables.patrons import find_patron
from tables.play import seats, shoes
from tables.simulator import held
from tables.simulator.custody import Custody, acting
from tables.simulator.miskeys import MISKEYED_BUY_INS
from tables.simulator.patrons import Regular, Visitor
from tables.simulator.plans import Crew
from tables.state import Stay
from tables.terms import Terms

UNPAID_IOUS = 0.01
UNRECORDED_BUY_INS = 0.02
KNOWN_PATRONS = 0.7
MOST_BEHIND = 3
HANDS_A_VISIT = 60


class Crowd:
    def __init__(self, random: Random, crew: Crew, custody: Custody, regulars: list[Regular], terms: Terms) -> None:
        self._random, self._crew, self._custody = random, crew, custody
        self.regulars, self._terms, self._minimum_minor = regulars, terms, terms.min_bet_minor or 0
        self.visitors: dict[int, Visitor] = {}
        self._buy_ins = count(1)
        # The share of IOUs that go unpaid, while the dealer is one who lets them go.
        self.forgiven_ious: float | None = None

    def _running_iou_minor(self, desk: Desk, visitor: Visitor) -> int:
        """The commission of this visit, which the desk knows without a query."""
        return max(0, desk.account_of(desk.stays[visitor.position_id], AccountKind.COMMISSION_DUE).balance_minor)

    def spare_minor(self, desk: Desk, visitor: Visitor) -> int:
        """What they can bet while keeping back their commission."""
        return visitor.chips_minor - self._running_iou_minor(desk, visitor)

    def follow_the_books(self, desk: Desk) -> None:
        """Forget those whom someone else has seen off, and play for those whom they have seated."""
        known, self.visitors = self.visitors, {}
        for position, stay in desk.stays.items():
            regular = next((each for each in self.regulars if each.card == stay.card), None)
            visitor = known.get(position) or Visitor.arriving(self._random, regular, self._terms)
            visitor.chips_minor = stay.chips_minor or 0
            self._place(visitor, stay)

    def come_and_go(self, desk: Desk, busyness: float) -> None:
        """What happens between two hands. `busyness` is the share of seats that tends to be taken."""
        random = self._random
        for visitor in list(self.visitors.values()):
            visitor.hands_to_stay -= 1
            if self.spare_minor(desk, visitor) < self._minimum_minor and visitor.hands_to_stay > 0:
                if visitor.buys_more(random):
                    self.buy_chips(desk, visitor)
                else:
                    visitor.hands_to_stay = 0
            if visitor.hands_to_stay <= 0:
                self.leave(desk, visitor)
        taken = {stay.seat for stay in desk.stays.values() if not stay.behind}
        free = [seat for seat in desk.table.seats if seat not in taken]
        if not taken or random.random() < busyness * len(desk.table.seats) / HANDS_A_VISIT:
            if free and (not taken or random.random() < 0.95):
                self._arrive(desk, random.choice(free), behind=False)
            elif len(desk.stays) - len(taken) < MOST_BEHIND:
                self._arrive(desk, random.choice(sorted(taken)), behind=True)
        elif free and random.random() < 0.004:
            visitor = self.visitors.pop(random.choice(list(self.visitors)))
            moved = seats.change_seat(desk, desk.stays[visitor.position_id], random.choice(free))
            self._place(visitor, moved)
        elif random.random() < 0.004:
            self._pay_early(desk, random.choice(list(self.visitors.values())))

    def _place(self, visitor: Visitor, stay: Stay) -> None:
        visitor.position_id = stay.position_id
        self.visitors[stay.position_id] = visitor

    def _arrive(self, desk: Desk, seat: str, *, behind: bool) -> None:
        random = self._random
        away = [regular for regular in self.regulars if all(v.regular is not regular for v in self.visitors.values())]
        regular = random.choice(away) if away and random.random() < KNOWN_PATRONS else None
        visitor = Visitor.arriving(random, regular, self._terms)
        if random.random() < 0.2:
            visitor.chips_minor = visitor.usual_minor * random.randint(8, 20)
        self._sit(desk, visitor, seat, behind=behind)

    def make_room_for(self, desk: Desk, visitor: Visitor) -> None:
        """Seat them, or else stand them behind the first seat."""
        taken = {stay.seat for stay in desk.stays.values() if not stay.behind}
        free = [seat for seat in desk.table.seats if seat not in taken]
        self._sit(desk, visitor, (free or desk.table.seats)[0], behind=not free)

    def _sit(self, desk: Desk, visitor: Visitor, seat: str, *, behind: bool) -> None:
        card = visitor.regular.card if visitor.regular else None
        self._place(
            visitor, seats.sit(desk, seat, card=card, chips_in_minor=visitor.chips_minor or None, behind=behind)
        )
        if not visitor.chips_minor:
            self.buy_chips(desk, visitor)

    def buy_chips(self, desk: Desk, visitor: Visitor, amount_minor: int | None = None) -> None:
        random, stay, regular = self._random, desk.stays[visitor.position_id], visitor.regular
        amount_minor = amount_minor or visitor.buy_in_minor(random)
        self._custody.keep_near_par(desk, at_least_minor=amount_minor)
        visitor.chips_minor += amount_minor
        visitor.top_ups += 1
        if regular and regular.has_credit and random.random() < 0.5:
            desk.flush()
            patron = find_patron(regular.card)
            if amount_minor <= min(markers.credit_left_minor(patron), desk.tray.balance_minor):
                with acting(desk, self._crew.pit_boss):
                    markers.issue_marker(desk, stay, amount_minor)
                self._custody.tray_minor -= amount_minor
                return
        self._custody.sell_chips(amount_minor)
        if random.random() >= UNRECORDED_BUY_INS:
            miskeys = self._custody.miskeys
            if miskeys.slips_up(MISKEYED_BUY_INS):
                miskeys.should_have_been(seats.buy_in(desk, stay, amount_minor // 10), amount_minor=amount_minor)
            elif next(self._buy_ins) % held.ONE_BUY_IN_OF == 0:
                held.buy_in(desk, stay, amount_minor, pit_boss=self._crew.pit_boss)
            else:
                seats.buy_in(desk, stay, amount_minor)

    def _hands_over(self, desk: Desk, visitor: Visitor) -> int | None:
        """What they pay if it is less than they owe. Those who pay in full clear old debts too, from their pocket."""
        owed_minor = self._running_iou_minor(desk, visitor)
        unpaid = self.forgiven_ious or UNPAID_IOUS
        paid_minor = 0 if owed_minor and self._random.random() < unpaid else min(owed_minor, visitor.chips_minor)
        visitor.chips_minor -= paid_minor
        return paid_minor if paid_minor < owed_minor else None

    def take_chips(self, visitor: Visitor, amount_minor: int) -> None:
        visitor.chips_minor -= amount_minor
        self._custody.tray_minor += amount_minor

    def _pay_early(self, desk: Desk, visitor: Visitor) -> None:
        stay = desk.stays[visitor.position_id]
        if paid_minor := min(self._running_iou_minor(desk, visitor), visitor.chips_minor):
            seats.pay_commission(desk, stay, paid_minor)
            self.take_chips(visitor, paid_minor)

    def end_shoe(self, desk: Desk) -> None:
        paid = {position: self._hands_over(desk, visitor) for position, visitor in self.visitors.items()}
        collected = shoes.end_shoe(desk, {position: short for position, short in paid.items() if short is not None})
        self._custody.tray_minor += sum(each.paid_minor for each in collected)

    def leave(self, desk: Desk, visitor: Visitor) -> None:
        stay, paid_minor = desk.stays[visitor.position_id], self._hands_over(desk, visitor)
        if visitor.regular and visitor.regular.has_credit:
            self._repay_markers(desk, visitor, visitor.regular)
        collected = seats.leave(desk, stay, paid_minor=paid_minor, chips_out_minor=visitor.chips_minor)
        self._custody.tray_minor += collected.paid_minor
        del self.visitors[visitor.position_id]

    def _repay_markers(self, desk: Desk, visitor: Visitor, regular: Regular) -> None:
        desk.flush()
        patron = find_patron(regular.card)
        owed_minor = markers.owed_minor(patron)
        if in_chips := min(owed_minor, visitor.chips_minor):
            markers.repay_at_table(desk, patron, in_chips, means=MarkerPayment.Means.CHIPS)
            self.take_chips(visitor, in_chips)
        if (in_cash := owed_minor - in_chips) and self._random.random() < 0.3:
            markers.repay_at_table(desk, patron, in_cash, means=MarkerPayment.Means.CASH)
            self._custody.box_minor += in_cash
