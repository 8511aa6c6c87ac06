"""The script of a table's premium guest: front money, markers and trips. Its model is `tests/model/premium/cage.py`."""

from collections import Counter, defaultdict
from fractions import Fraction

from tests.faults.script import APPROVAL_LIMIT, CAGE, REASON, money
from tests.model import floor, rules
from tests.model.premium.cage import TERMS, Cage, Event

CREDIT_LIMIT = 1_000_000_00
_SMALL, _LARGE = (150_00, 333_33), (APPROVAL_LIMIT + 1, 2500_00, 4000_00)


class Guest:
    def __init__(self, table):
        self._table, self._client, self._rng = table, table.client, table.rng
        self.card, self.cage = f"V-{table.code}", Cage(limit=CREDIT_LIMIT)
        # By day: the cage's figures, and what one person has given up or paid alone.
        self.flows, self._alone = defaultdict(Counter), Counter()
        self._rolling_chips, self._theo_wins = 0, Counter()
        self.odds = {
            self._take_marker: 0.004,
            self._repay_marker: 0.006,
            self._write_off_a_marker: 0.001,
            self._correct_a_marker: 0.001,
            self._deposit: 0.002,
            self._correct_a_deposit: 0.0005,
            self._withdraw: 0.002,
            self._open_trip: 0.05,
            self._roll: 0.05,
            self._settle_trip: 0.005,
        }

    @property
    def _trip(self):
        return self.cage.open.get(self.card)

    def trips(self):
        """By id: its patron, its turnover and, once it is settled, its actual and theoretical win and its payment."""
        return {
            trip["id"]: (self.card, trip["turnover"], self._settlement(trip) if trip["settled"] else None)
            for trip in self.cage.trips
        }

    def _settlement(self, trip):
        return sum(trip["bets"]), int(self._theo_wins[trip["id"]] + Fraction(1, 2)), self.cage.earned(trip)

    def _happens(self, kind, amount=0, entry_id=0, **flows):
        self.cage.apply(Event(kind, self.card, amount, entry_id))
        self.flows[self._table.day].update(flows)

    def _post_or_ask(self, staff, path, sum_of, amount, /, **body):
        """Return whether it was done. It waits if it takes one of the day's sums above the approval limit."""
        if self._alone[self._table.day, sum_of] + amount > APPROVAL_LIMIT:
            return self._table.ask(staff, path, **body)
        self._client.post(staff, path, **body)
        self._alone[self._table.day, sum_of] += amount
        return True

    def arrive(self):
        table = self._table
        for limit, decision in ((2 * CREDIT_LIMIT, "decline"), (CREDIT_LIMIT, "approve")):
            table.ask(table.boss, "/patrons", decision, patron=self.card, credit_limit=money(limit))
        self._deposit()

    # Front money.

    def _at_cage(self, route, amount, **body):
        return self._client.post(CAGE, f"/cage/{route}", patron=self.card, amount=money(amount), **body)

    def _deposit(self):
        self._at_cage("deposits", amount := self._rng.choice(_LARGE), means=self._rng.choice(("cash", "wire")))
        self._table.expect_in_house("front_money_deposited")
        self._happens("deposit", amount, front_money_deposited=amount)

    def _correct_a_deposit(self):
        table, amount = self._table, self._rng.choice(_SMALL)
        table.put_right(self._at_cage("deposits", 10 * amount)["id"], amount=money(amount))
        table.expect_in_house("front_money_deposited", "deposit_voided", "front_money_deposited")
        self._happens("deposit", amount, front_money_deposited=amount)

    def _withdraw(self):
        if amount := self.cage.held[self.card] // 2:
            self._at_cage("withdrawals", amount)
            self._table.expect_in_house("front_money_withdrawn")
            self._happens("withdrawal", amount, front_money_withdrawn=amount)
        return bool(amount)

    # Markers.

    def _may_borrow(self):
        return self.cage.credit_left(self.card) >= 3 * max(_LARGE)

    def _issue_marker(self, amount):
        answer = self._table.by_boss("seats/7/marker", amount=money(amount))
        self._table.expect("marker_issued", -amount)
        return answer

    def _has_borrowed(self, amount):
        self._table.model.chips -= amount
        self._table.model.box.paper["markers_issued"] += amount
        self._happens("marker", amount, front_money_drawn=min(amount, self.cage.held[self.card]))

    def _take_marker(self):
        if may := self._may_borrow():
            self._issue_marker(amount := self._rng.choice(_LARGE))
            self._has_borrowed(amount)
        return may

    def _write_off_a_marker(self):
        """The marker uses up the front money, and what it leaves owed is written off in part."""
        table, held = self._table, self.cage.held[self.card]
        if not self._may_borrow() or held > 50_000_00:
            return False
        lost = self._rng.choice(table.in_turn(_SMALL, _LARGE))
        answer = self._issue_marker(amount := held + lost + 100_00)
        self._has_borrowed(amount)
        debt = next(debt["id"] for debt in answer["debts"] if debt["marker"] == answer["number"])
        if self._post_or_ask(
            table.boss, f"/debts/{debt}/write-off", "given up", lost, reason=REASON, amount=money(lost)
        ):
            table.expect("written_off")
            self._happens("write_off", lost)
        return True

    def _correct_a_marker(self):
        """Void it, which gives up a debt, or double it."""
        if not self._may_borrow():
            return False
        table = self._table
        self._issue_marker(amount := self._rng.choice(_SMALL + _LARGE))
        (entry,) = self._client.get(table.boss, f"/entries?table={table.code}&limit=1")["entries"]
        if table.in_turn("void", "double") == "double":
            table.put_right(entry["id"], amount=money(2 * amount))
            table.expect("marker_voided", amount)
            table.expect("marker_issued", -2 * amount)
            self._has_borrowed(2 * amount)
        elif self._post_or_ask(table.boss, f"/entries/{entry['id']}/void", "given up", amount, reason=REASON):
            table.expect("marker_voided", amount)
        else:
            self._has_borrowed(amount)
        return True

    def _repay_marker(self):
        table, model = self._table, self._table.model
        if not (amount := min(self.cage.owed[self.card], self._rng.choice(_SMALL + _LARGE))):
            return False
        means = table.in_turn("chips", "cash", "at the cage")
        if means == "at the cage":
            self._at_cage("marker-payments", amount)
            table.expect_in_house("marker_repaid")
        else:
            table.by_dealer("marker-payments", patron=self.card, amount=money(amount), means=means)
            in_chips = amount if means == "chips" else 0
            table.expect("marker_repaid", in_chips)
            model.chips += in_chips
            model.box.cash += amount - in_chips
            model.box.recorded_cash += amount - in_chips
            model.box.paper[f"markers_repaid_in_{means}"] += amount
        self._happens("repayment", amount)
        return True

    # Trips.

    def _open_trip(self):
        if self._trip:
            return False
        terms = self._table.in_turn(*TERMS)
        body = {"patron": self.card, terms: str(TERMS[terms]), "confirm_patron_edge": True}
        self._happens(terms, entry_id=self._client.post(CAGE, "/trips", **body)["id"])
        self._table.expect_in_house("trip_opened")
        return True

    def _roll(self):
        if not self._trip or self._trip["terms"] != "rolling_commission" or self._rolling_chips >= 2000_00:
            return False
        self._client.post(CAGE, f"/trips/{self._trip['id']}/roll", amount=money(amount := 20_000_00))
        self._table.expect_in_house("chips_rolled")
        self._rolling_chips += amount
        self._happens("roll", amount, chips_rolled=amount)
        return True

    def _settle_trip(self):
        """Every rolling chip is lost in a keyed bet or handed back, so the trip's figures are exact."""
        trip = self._trip
        if not trip or not trip["bets"]:
            return False
        if amount := self._rolling_chips:
            self._client.post(CAGE, f"/trips/{trip['id']}/return", amount=money(amount))
            self._table.expect_in_house("chips_returned")
            self._rolling_chips = 0
            self._happens("hand_back", amount, chips_returned=amount)
        earned = self.cage.earned(trip)
        if self._post_or_ask(CAGE, f"/trips/{trip['id']}/settle", "paid", earned):
            self._table.expect_in_house("trip_settled")
            self._happens("settlement", **{"rebates" if trip["terms"] == "loss_rebate" else trip["terms"]: earned})
        return True

    def bets(self, position):
        if self._rng.random() < 0.5:
            return []
        stake = self._rng.choice((1000_00, 1500_00, 2000_00))
        return [floor.Bet(position, self._rng.choice(("banker", "player")), stake, stake <= self._rolling_chips)]

    def has_played(self, hand, bets):
        for bet in bets if self._trip else ():
            self._rolling_chips -= hand.rolling_into_tray(bet)
            self._theo_wins[self._trip["id"]] += rules.expected_house_win(hand.shoe.rules, bet.wager, bet.stake)
            self._table.situations["bets in rolling chips"] += bet.rolling
            self._happens("bet", hand.house_win(bet))
