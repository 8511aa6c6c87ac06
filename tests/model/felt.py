"""What really happens at one full table, whatever its tablets manage to send. Amounts are in cents."""

from collections import Counter
from dataclasses import dataclass

from tests.model import rules

SEATS = range(1, 7)
RULES = rules.Rules(max_bet=1000_00)


@dataclass(eq=False)
class Patron:
    card: str
    chips: int
    owes: int = 0


class Felt:
    def __init__(self, tray):
        self.tray, self.boxes = tray, [0]
        self.seats, self.everyone, self.holder = {}, [], None
        self.shoe, self.dealt, self.last_hand, self.in_shoe = 1, 0, None, True
        # In order: (shoe, Player's cards, Banker's, bets), with each bet as (card, wager, stake, won, commission).
        self.hands = []
        self.buy_ins, self.paid, self.burnt, self.passes = [], Counter(), [], 0

    def seat_of(self, patron):
        return next(seat for seat, each in self.seats.items() if each is patron)

    def hand_on(self, *, skipping):
        first = self.holder + skipping if self.holder else 1
        self.holder = min(self.seats, key=lambda seat: (seat - first) % len(SEATS), default=None)

    def sit(self, seat, patron):
        self.seats[seat] = patron
        self.everyone += [] if patron in self.everyone else [patron]
        self.hand_on(skipping=0)

    def get_up(self, patron):
        del self.seats[self.seat_of(patron)]
        self.hand_on(skipping=0)

    def _to_patron(self, patron, amount):
        patron.chips += amount
        self.tray -= amount

    def buy_in(self, patron, amount):
        self._to_patron(patron, amount)
        self.boxes[-1] += amount
        self.buy_ins.append((patron.card, amount, len(self.boxes)))

    def pay(self, patron, amount):
        self._to_patron(patron, -amount)
        patron.owes -= amount
        self.paid[patron.card] += amount

    def deal(self, cards, bets, *, cut_card=False):
        """A bet is (patron, wager, stake)."""
        settled = []
        for patron, wager, stake in bets:
            won, commission = rules.settle(RULES, wager, stake, cards.ending)
            self._to_patron(patron, won)
            patron.owes += commission
            settled.append((patron.card, wager, stake, won, commission))
        self.hands.append((self.shoe, cards.player, cards.banker, sorted(settled)))
        self.dealt += 1
        self.last_hand = self.dealt + 1 if cut_card else self.last_hand
        if cards.ending.winner == "player":
            self.hand_on(skipping=1)

    def start_shoe(self):
        self.shoe, self.dealt, self.last_hand, self.in_shoe = self.shoe + 1, 0, None, True
