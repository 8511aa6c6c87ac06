"""A simulated premium table: a guest who plays rolling chips on a trip, and other patrons who have coupons."""

from datetime import datetime
from typing import Any

from casino.simulation.dealing import Dealing
from casino.simulation.patrons import Regular, Visitor
from casino.simulation.plans import acting, unit_minor
from casino.simulation.shoe import ShuffledShoe
from tables.credit import markers
from tables.kinds import ChipSet
from tables.models import Patron
from tables.patrons.details import save_patron
from tables.play.hands import BetRequest
from tables.premium import front_money, trips
from tables.premium.terms import Terms
from tables.premium.turnover import open_trips
from tables.transaction import TableTransaction, house_transaction

# These are in the simulated "1" chips. The guest keeps some cash chips back, and never rolls them.
_DEPOSIT, _DRAW, _KEPT_BACK, _COUPON = 50_000, 10_000, 500, 100
_STAKES = (300, 400, 500, 600)
_TERMS = ({"rolling_commission": "1.1%"}, {"loss_rebate": "10%"})
_CHANCE_OF_A_COUPON = 0.01  # For each bet on Banker or Player.


class PremiumDealing(Dealing):
    """Deals as any keyed table does, with one guest. Each day is a trip, on a rolling commission or else a rebate."""

    def __init__(self, *args: Any, card: str) -> None:
        super().__init__(*args)
        self._patron: Patron = save_patron(card=card, actor=None, name=f"Simulated premium guest {card[3:]}").patron
        self._trip_id: int | None = None
        self._trips = self._rolling_minor = 0
        self._guest: Visitor | None = None

    @property
    def _cash_to_roll_minor(self) -> int:
        lot = 100 * unit_minor()
        return max(0, self._guest.chips_minor - _KEPT_BACK * unit_minor()) // lot * lot if self._guest else 0

    @property
    def _is_low(self) -> bool:
        return self._rolling_minor < _DRAW * unit_minor() // 2

    def visit_the_cage(self, now: datetime) -> None:
        """Begin a trip if none is open, and roll the cash chips that the guest has drawn or won."""
        trip_id = open_trips().filter(patron=self._patron).values_list("pk", flat=True).first()
        if trip_id and not (self._is_low and self._cash_to_roll_minor):
            return
        with house_transaction(self._staff.cage) as tx:
            tx.now = now
            if not trip_id:
                front_money.deposit(tx, self._patron, _DEPOSIT * unit_minor())
                tx.actor = self._staff.pit_boss
                self._trip_id = trips.open_trip(tx, self._patron, Terms.parse(**_TERMS[self._trips % 2])).pk
                self._trips, self._rolling_minor = self._trips + 1, 0
            elif self._guest:
                trips.roll(tx, trip_id, amount_minor := self._cash_to_roll_minor)
                self._guest.chips_minor -= amount_minor
                self._rolling_minor += amount_minor

    def after_closing(self, now: datetime) -> None:
        """Hand back the rolling chips that are left, settle the trip, and withdraw what was not drawn."""
        if self._trip_id is None:
            return
        with house_transaction(self._staff.cage) as tx:
            tx.now = now
            if self._rolling_minor:
                trips.return_chips(tx, self._trip_id, self._rolling_minor)
            trips.settle(tx, self._trip_id)
            if held_minor := front_money.held_minor(self._patron):
                front_money.withdraw(tx, self._patron, held_minor)
        self._trip_id, self._rolling_minor = None, 0

    def _look_after_the_guest(self, tx: TableTransaction) -> Visitor:
        """Seat the guest if they are not at the table, and give them chips from their front money when they run low."""
        if self._guest is None or self._seating.visitors.get(self._guest.position_id) is not self._guest:
            regular = Regular(self._patron.card, usual_minimums=1, has_credit=False)
            self._guest = Visitor.arriving(self._random, regular, tx.require_shoe().table_rules)
            self._guest.chips_minor = _KEPT_BACK * unit_minor()
            self._seating.make_room_for(tx, self._guest)
        guest, draw_minor = self._guest, _DRAW * unit_minor()
        guest.hands_to_stay = max(guest.hands_to_stay, 10)
        runs_out = self._rolling_minor + self._cash_to_roll_minor < max(_STAKES) * unit_minor()
        if runs_out and front_money.held_minor(self._patron) >= draw_minor:
            with acting(tx, self._staff.pit_boss):
                markers.issue_marker(tx, tx.seated_patrons[guest.position_id], draw_minor)
            self._custody.take_chips(guest, -draw_minor)
        return guest

    def _bets(self, tx: TableTransaction, shoe: ShuffledShoe) -> list[BetRequest]:
        guest, random = self._look_after_the_guest(tx), self._random
        bets = [
            bet._replace(coupon_minor=_COUPON * unit_minor()) if self._has_a_coupon(tx, bet) else bet
            for bet in super()._bets(tx, shoe)
            if bet.position != guest.position_id
        ]
        if (stake_minor := random.choice(_STAKES) * unit_minor()) <= self._rolling_minor:
            seat, side = tx.seated_patrons[guest.position_id].seat, random.choice(("banker", "banker", "player"))
            bets.append(BetRequest(seat, side, stake_minor, guest.position_id, ChipSet.ROLLING.value))
        return bets

    def _has_a_coupon(self, tx: TableTransaction, bet: BetRequest) -> bool:
        room_minor = (tx.require_shoe().table_rules.max_bet_minor or 0) - bet.stake_minor
        fits = bet.wager in ("banker", "player") and room_minor >= _COUPON * unit_minor()
        return fits and self._random.random() < _CHANCE_OF_A_COUPON

    def _take(self, bet: BetRequest, amount_minor: int) -> None:
        if bet.chip_set == ChipSet.ROLLING and amount_minor > 0:
            self._rolling_minor -= amount_minor
            self._custody.rolling_minor += amount_minor
        else:
            super()._take(bet, amount_minor)
