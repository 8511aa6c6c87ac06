"""The model of the cage: front money, markers and trips, worked out from a list of what happened."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

LIMIT = 4000_00
TERMS = {"rolling_commission": Fraction(11, 1000), "loss_rebate": Fraction(1, 10)}


@dataclass(frozen=True)
class Event:
    kind: str
    patron: str
    amount: int
    id: int = 0


class Impossible(Exception):
    """The events cannot all have happened. Its argument is the code of the refusal."""


class Cage:
    def __init__(self, events=(), limit=LIMIT):
        self.limit, self.written_off = limit, Counter()
        self.held, self.owed, self.paid, self.trips, self.open = Counter(), Counter(), Counter(), [], {}
        for event in events:
            self.apply(event)

    def apply(self, event):
        getattr(self, "trip" if event.kind in TERMS else event.kind)(event, event.patron, event.amount)

    def credit_left(self, patron):
        return self.limit - self.owed[patron] - self.written_off[patron]

    def deposit(self, event, patron, amount):
        self.held[patron] += amount

    def withdrawal(self, event, patron, amount):
        if amount > self.held[patron]:
            raise Impossible("over_front_money")
        self.held[patron] -= amount

    def marker(self, event, patron, amount):
        drawn = min(amount, self.held[patron])
        self.held[patron] -= drawn
        self.owed[patron] += amount - drawn
        if self.credit_left(patron) < 0:
            raise Impossible("over_credit_limit")

    def repayment(self, event, patron, amount):
        if amount > self.owed[patron]:
            raise Impossible("amount_out_of_range")
        self.owed[patron] -= amount

    def write_off(self, event, patron, amount):
        self.owed[patron] -= amount
        self.written_off[patron] += amount

    def trip(self, event, patron, amount):
        if patron in self.open:
            raise Impossible("trip_open")
        self.open[patron] = {"id": event.id, "terms": event.kind, "turnover": 0, "bets": [], "settled": False}
        self.trips.append(self.open[patron])

    def _trip_of(self, patron):
        if patron not in self.open:
            raise Impossible("trip_settled")
        return self.open[patron]

    def roll(self, event, patron, amount):
        self._trip_of(patron)["turnover"] += amount

    def hand_back(self, event, patron, amount):
        self.roll(event, patron, -amount)
        if self.open[patron]["turnover"] < 0:
            raise Impossible("over_rolled")

    def bet(self, event, patron, amount):
        """A bet on Player, which the house wins if the amount is positive."""
        self.open.get(patron, {"bets": []})["bets"].append(amount)

    def settlement(self, event, patron, amount):
        trip = self._trip_of(patron)
        if trip["terms"] == "loss_rebate" and not trip["bets"]:
            raise Impossible("actual_win_needed")
        self.open.pop(patron)["settled"] = True
        self.paid[trip["terms"]] += self.earned(trip)

    @staticmethod
    def earned(trip):
        base = trip["turnover"] if trip["terms"] == "rolling_commission" else max(0, sum(trip["bets"]))
        return int(base * TERMS[trip["terms"]])
