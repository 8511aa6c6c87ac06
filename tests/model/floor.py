"""The model: what is physically on a casino's floor, and how far its records are from that.

There is no ledger here. A tray holds real chips. Whenever chips move with no record, or a record is made with no
chips, the difference is noted against the stretch between two counts in which it happened. What the books should say
follows from those two things.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from tests.model import rules
from tests.model.rules import Cards, Rules

DAY_STARTS = timedelta(hours=6)
SHIFTS = ("day", "swing", "grave")

thing = dataclass(eq=False, repr=False)


def day_of(moment):
    return (moment - DAY_STARTS).date()


def shift_of(moment):
    return SHIFTS[(moment - DAY_STARTS).hour // 8]


@thing
class Box:
    number: int
    day: date
    opener: int
    closer: int | None = None
    cash: int = 0
    recorded_cash: int = 0
    counted: int | None = None
    count: "Count | None" = None  # The one that stands.
    # Fills, credits and markers.
    paper: Counter = field(default_factory=Counter)
    stretches: list = field(default_factory=list)

    @property
    def complete(self):
        return self.closer is not None and self.counted is not None

    @property
    def tray_over(self):
        return sum(stretch.unrecorded for stretch in self.stretches if stretch.counted)

    @property
    def rolling_over(self):
        return sum(stretch.rolling_unrecorded for stretch in self.stretches if stretch.counted)

    @property
    def cash_over(self):
        return 0 if self.counted is None else self.counted - self.recorded_cash


@thing
class Stretch:
    """From one count of a tray to the next."""

    box: Box
    unrecorded: int = 0  # Chips that the tray gained and the records do not explain.
    rolling_unrecorded: int = 0  # The part of that which is rolling chips.
    counted: bool = False


@thing
class Debt:
    kind: str
    table: "Table | None"
    patron: str | None
    arose: datetime
    visit: "Visit | None" = None
    marker: int | None = None
    id: int | None = None
    changes: Counter = field(default_factory=Counter)  # By gaming day, as are write-offs.
    written_off: Counter = field(default_factory=Counter)
    recovered: Counter = field(default_factory=Counter)  # By gaming day and the table that took the chips.
    written_off_since_limit: int = 0

    @property
    def owed(self):
        return self.owed_after(date.max)

    def owed_after(self, last):
        owed = sum(amount for day, amount in self.changes.items() if day <= last)
        owed += sum(amount for (day, _), amount in self.recovered.items() if day <= last)
        return owed - sum(amount for day, amount in self.written_off.items() if day <= last)

    @property
    def recoverable(self):
        return self.written_off.total() - self.recovered.total()

    @property
    def running_at(self):
        """The table at which its visit is still going on."""
        return self.table if self.visit and self.visit.position else None

    def forgive_no_more_than_was_owed(self):
        for day in sorted(self.written_off, reverse=True):
            self.written_off[day] -= min(self.written_off[day], self.recoverable, max(0, -self.owed))


@thing
class Fixed:
    """Commission charged, an opening balance or a refund. Like a payment or a write-off, it can be done afresh."""

    debt: Debt
    day: date
    amount: int

    def do(self):
        self.debt.changes[self.day] += self.amount

    def undo(self):
        self.debt.changes[self.day] -= self.amount


@thing
class Payment:
    debts: list
    day: date
    amount: int
    table: "Table | None"
    paid: Counter = field(default_factory=Counter)
    recovered: Counter = field(default_factory=Counter)

    def do(self):
        """Open debts first, then those written off. Anything over stays where it was, as a refund."""
        before, self.paid, self.recovered = self.paid, Counter(), Counter()
        for debt in self.debts:
            self.paid[debt] += min(self.amount - self.paid.total(), max(0, debt.owed))
        for debt in self.debts:
            self.recovered[debt] = min(self.amount - self.paid.total(), debt.recoverable)
            self.paid[debt] += self.recovered[debt]
        for debt in self.debts:
            self.paid[debt] += min(self.amount - self.paid.total(), max(0, before[debt] - self.paid[debt]))
        self._book(1)

    def undo(self):
        self._book(-1)

    def _book(self, sign):
        for debt in self.debts:
            debt.changes[self.day] -= sign * self.paid[debt]
            debt.recovered[self.day, self.table] += sign * self.recovered[debt]


@thing
class WriteOff:
    debt: Debt
    day: date
    asked: int | None
    amount: int = 0

    def do(self):
        owed = max(0, self.debt.owed)
        self.amount = min(owed, self.asked or owed)
        self.debt.written_off[self.day] += self.amount

    def undo(self):
        self.debt.written_off[self.day] -= self.amount


@thing
class Visit:
    patron: str | None
    position: "Position | None" = None
    iou: Debt | None = None
    adjustment: Debt | None = None


@thing
class Position:
    id: int
    seat: int
    behind: bool
    visit: Visit


class Bet(NamedTuple):
    position: Position
    wager: str
    stake: int
    rolling: bool = False
    coupon: int = 0


@thing
class Shoe:
    number: int
    rules: Rules
    dealt: int = 0  # At the table, whether recorded or not.
    last_hand: int | None = None
    discarded: int = 0
    hands: list = field(default_factory=list)

    @property
    def next_number(self):
        return max((hand.number for hand in self.hands), default=0) + 1

    @property
    def cards_left(self):
        dealt = sum(len(hand.cards.in_deal_order) for hand in self.hands if not hand.void)
        return rules.CARDS_IN_SHOE - self.discarded - dealt

    @property
    def finished(self):
        return self.last_hand is not None and self.next_number > self.last_hand


@thing
class Hand:
    table: "Table"
    shoe: Shoe
    number: int
    dealt_at: datetime
    stretch: Stretch
    dealer: str | None
    present: list
    cards: Cards
    bets: list
    overridden: bool = False
    true_cards: Cards | None = None  # If the dealer paid by other cards than were keyed.
    id: int | None = None
    revision: int = 0
    void: bool = False
    charges: list = field(default_factory=list)  # Its commission, in the floor's history. Its corrections share it.

    @property
    def day(self):
        return day_of(self.dealt_at)

    def at_face_value(self, bet, cards=None):
        """As if its coupon were chips."""
        return rules.settle(self.shoe.rules, bet.wager, bet.stake + bet.coupon, (cards or self.cards).ending)

    def settle(self, bet, cards=None):
        """The chips that the patron wins or loses, and the commission."""
        won, commission = self.at_face_value(bet, cards)
        return max(won, -bet.stake), commission

    def house_win(self, bet):
        won, commission = rules.settle(self.shoe.rules, bet.wager, bet.stake, self.cards.ending)
        return commission - won

    def promotion(self, bet):
        won, commission = self.settle(bet)
        return won - commission + self.house_win(bet)

    def rolling_into_tray(self, bet, cards=None):
        return bet.stake if bet.rolling and self.settle(bet, cards)[0] < 0 else 0

    def kept_from_payout(self, bet, cards=None):
        return self.settle(bet, cards)[1] if self.shoe.rules.commission_timing == "payout" else 0

    def into_tray(self, bet, cards=None):
        return self.kept_from_payout(bet, cards) - self.settle(bet, cards)[0]


@thing
class HandInProgress:
    bets: list
    overridden: bool
    cards: Cards
    shown: int = 0


@thing
class Table:
    code: str
    seats: int
    rules: Rules
    full: bool = False
    chips: int = 0
    rolling: int = 0  # The part of `chips` that is rolling chips.
    rolling_from_cage: int = 0
    stretch: Stretch | None = None  # None while the table is closed.
    dealer: str | None = None
    shoe: Shoe | None = None
    shoe_holder: int | None = None
    # (when, whether the shoe was passed, the seats then taken or None for a hand that came late)
    shoe_moves: list = field(default_factory=list)
    dealing: HandInProgress | None = None
    shoes: list = field(default_factory=list)
    boxes: list = field(default_factory=list)
    positions: list = field(default_factory=list)
    # (gaming day, box, amount) for all chips that the records say were won, lost, collected or refunded.
    play: list = field(default_factory=list)
    # By gaming day.
    collected: Counter = field(default_factory=Counter)
    adjustments: Counter = field(default_factory=Counter)
    brought_in: Counter = field(default_factory=Counter)
    odd_openers: Counter = field(default_factory=Counter)

    @property
    def is_open(self):
        return self.stretch is not None

    @property
    def box(self):
        return self.stretch.box

    @property
    def tray_on_the_books(self):
        return self.chips - (self.stretch.unrecorded if self.is_open else 0)

    @property
    def rolling_on_the_books(self):
        return self.rolling - (self.stretch.rolling_unrecorded if self.is_open else 0)

    @property
    def hands(self):
        return [hand for shoe in self.shoes for hand in shoe.hands]

    def begin_stretch(self, box):
        self.stretch = Stretch(box)
        box.stretches.append(self.stretch)

    def put_on_box(self, day):
        self.boxes.append(Box(len(self.boxes) + 1, max([day, *(box.day for box in self.boxes)]), self.chips))
        self.begin_stretch(self.boxes[-1])

    def chips_move(self, amount, rolling=0):
        """Into the tray, as yet with no record. Here and below, `rolling` is a part of the amount."""
        self.rolling += rolling
        self.stretch.rolling_unrecorded += rolling
        self.chips += amount
        self.stretch.unrecorded += amount

    def record_play(self, amount, day, stretch, rolling=0):
        """The records now say that these chips came into the tray in that stretch."""
        stretch.unrecorded -= amount
        stretch.rolling_unrecorded -= rolling
        if amount:
            self.play.append((day, stretch.box, amount))

    def take_chips(self, amount, day, rolling=0):
        self.chips_move(amount, rolling)
        self.record_play(amount, day, self.stretch, rolling)

    def is_taken(self, seat):
        return any(position.seat == seat and not position.behind for position in self.positions)

    def has_a_bet_locked(self, position):
        return bool(self.dealing) and any(bet.position is position for bet in self.dealing.bets)

    def hand_the_shoe_on(self, at, *, unless_still_seated=False, late=False):
        """The holder is whoever it would be if everything had been recorded in order."""
        seats = [position.seat for position in self.positions if not position.behind and self.full]
        self.shoe_moves.append((at, not unless_still_seated, None if late else seats))
        self.shoe_holder, seated = None, []
        for _, passed, seats in sorted(self.shoe_moves, key=lambda move: move[0]):
            first, seated = self.shoe_holder + passed if self.shoe_holder else 1, seated if seats is None else seats
            self.shoe_holder = min(((seat - first) % self.seats, seat) for seat in seated)[1] if seated else None


@thing
class Paper:
    """A slip or a buy-in."""

    id: int
    kind: str
    table: Table
    amount: int
    day: date
    status: str = "requested"
    stretch: Stretch | None = None
    happened: bool = True  # False if it was keyed and no chips moved.
    rolling: int = 0


@thing
class Count:
    id: int
    table: Table
    day: date
    by: str
    of_tray: bool
    signed: bool = False


@thing
class Floor:
    tables: list
    credit_limits: dict
    debts: list = field(default_factory=list)
    slips: list = field(default_factory=list)
    buy_ins: list = field(default_factory=list)
    counts: list = field(default_factory=list)
    # The table's code, the stretch and the day of each hand with bets that came after its count.
    entered_after_count: set = field(default_factory=set)
    offline_hands: list = field(default_factory=list)
    signed_off: set = field(default_factory=set)
    # What has happened to debts, in lists: one for each action.
    history: list = field(default_factory=list)

    def happens(self, *events, into=None):
        into = [] if into is None else into
        self.history.append(into)
        into += events
        for event in events:
            event.do()

    def rewrite(self, slot, events):
        """As if these had happened in place of what did. Only commission is charged by hands."""
        start = next(n for n, each in enumerate(self.history) if each is slot)

        def since():
            found = (event for each in self.history[start:] for event in each)
            return [
                event
                for event in found
                if (event.debts[0] if isinstance(event, Payment) else event.debt).kind == "commission"
            ]

        for event in reversed(since()):
            event.undo()
        slot[:] = events
        for event in since():
            event.do()

    def new_debt(self, *details, **more):
        self.debts.append(Debt(*details, **more))
        return self.debts[-1]

    def debts_of(self, patron, kind):
        """Oldest first."""
        theirs = [debt for debt in self.debts if patron and (debt.patron, debt.kind) == (patron, kind)]
        return sorted(theirs, key=lambda debt: debt.arose)

    def ious_at(self, table, position):
        """In the order in which they are paid. A patron who plays two seats carries old debts at the first."""
        patron = position.visit.patron
        first = next(each for each in table.positions if each.visit.patron == patron)
        old = [debt for debt in self.debts_of(patron, "commission") if not debt.running_at]
        return [*(old if first is position else ()), position.visit.iou]

    def owed_at(self, table, position):
        return sum(max(0, debt.owed) for debt in self.ious_at(table, position))

    def collect(self, table, position, amount, day):
        self.happens(Payment(self.ious_at(table, position), day, amount, table))
        table.take_chips(amount, day)
        table.collected[day] += amount
