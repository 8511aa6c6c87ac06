"""The patrons at one simulated rated table. They have no seats in the books, which see only their cash and debts."""

from collections import Counter
from random import Random

from casino.simulation.custody import Custody
from casino.simulation.patrons import SHARE_OF_IOUS_UNPAID, Regular, Visitor, chance_of_arrival
from casino.simulation.plans import ChanceOf, Recording, TablePlan
from casino.simulation.supervision import Supervision
from tables.credit import debts
from tables.patrons.cards import patron_with_card
from tables.ratings import actions
from tables.transaction import TableTransaction

_CHANCE_OF_A_BREAK = 0.002  # Per patron and hand.
_HANDS_IN_A_BREAK = 12
_CHANCE_OF_DOUBLING_UP = 0.01  # Per hand, for a patron with many chips.
_MANY_CHIPS = 40  # In usual stakes.


class RatedPatrons:
    """The patrons who are at one rated table now, and the commission that each owes."""

    def __init__(
        self, random: Random, plan: TablePlan, custody: Custody, supervision: Supervision, regulars: list[Regular]
    ) -> None:
        self._random, self._plan, self._custody, self._supervision = random, plan, custody, supervision
        self._regulars = regulars
        self._visitors: list[Visitor] = []
        self._hands_away: dict[Visitor, int] = {}
        self._commission_minor = Counter[Visitor]()
        # A planted fault raises this while its dealer is on duty.
        self.share_of_ious_unpaid = SHARE_OF_IOUS_UNPAID

    @property
    def playing(self) -> list[Visitor]:
        return [visitor for visitor in self._visitors if visitor not in self._hands_away]

    def spare_minor(self, visitor: Visitor) -> int:
        """Return what a patron can bet and still cover their commission, or a double at blackjack."""
        most_lost = self._plan.other_game.most_lost if self._plan.other_game else 1
        return (visitor.chips_minor - self._commission_minor[visitor]) // most_lost

    def pay(self, visitor: Visitor, won_minor: int, commission_minor: int = 0) -> None:
        """Move a patron's winnings from the tray, or their loss to it, and note any commission that they now owe."""
        self._custody.take_chips(visitor, -won_minor)
        self._commission_minor[visitor] += commission_minor

    def come_and_go(self, tx: TableTransaction) -> None:
        """Between two hands, let patrons buy chips, raise their stakes, take a break, leave or arrive."""
        random, seats = self._random, len(tx.table.seats)
        for visitor in list(self._visitors):
            if visitor in self._hands_away:
                self._stay_away(tx, visitor)
            else:
                self._play_on_or_leave(tx, visitor)
        self._supervision.follow(tx, self._visitors)
        arrives = not self._visitors or random.random() < chance_of_arrival(tx.days.local(tx.now).hour, seats)
        if arrives and len(self._visitors) < seats:
            visitor = Visitor.walking_up(random, self._regulars, self._visitors, self._plan.table_rules)
            self._visitors.append(visitor)
            self._supervision.follow(tx, self._visitors)
            if not visitor.chips_minor:
                self._buy_chips(tx, visitor, on_arrival=True)

    def _stay_away(self, tx: TableTransaction, visitor: Visitor) -> None:
        self._hands_away[visitor] -= 1
        if not self._hands_away[visitor]:
            del self._hands_away[visitor]
            self._supervision.resume(tx, visitor)

    def _play_on_or_leave(self, tx: TableTransaction, visitor: Visitor) -> None:
        random, is_broke = self._random, self.spare_minor(visitor) < (self._plan.table_rules.min_bet_minor or 0)
        visitor.hands_to_stay -= 1
        if visitor.hands_to_stay <= 0 or (is_broke and not visitor.buys_more(random)):
            self._leave(tx, visitor)
        elif is_broke:
            self._buy_chips(tx, visitor)
        elif random.random() < _CHANCE_OF_A_BREAK:
            self._hands_away[visitor] = _HANDS_IN_A_BREAK
            self._supervision.pause(tx, visitor)
        elif visitor.chips_minor > _MANY_CHIPS * visitor.usual_minor and random.random() < _CHANCE_OF_DOUBLING_UP:
            visitor.usual_minor *= 2

    def _buy_chips(self, tx: TableTransaction, visitor: Visitor, *, on_arrival: bool = False) -> None:
        """Sell chips for a marker or for cash. With no console, a patron's first cash goes only on their rating."""
        amount_minor, custody = visitor.buy_chips(self._random), self._custody
        custody.keep_near_par(tx, at_least_minor=amount_minor)
        if custody.lends_to(tx, visitor, amount_minor, seated=None):
            return
        custody.sell_chips(amount_minor)
        if self._random.random() < ChanceOf.UNRECORDED_BUY_IN:
            return
        self._supervision.note_cash(visitor, amount_minor)
        if not (on_arrival and self._plan.recording is Recording.COUNTS):
            actions.buy_in(tx, amount_minor, card=visitor.regular.card if visitor.regular else None)

    def collect_commission(self, tx: TableTransaction) -> None:
        for visitor in self._visitors:
            self._collect_from(tx, visitor)

    def _collect_from(self, tx: TableTransaction, visitor: Visitor) -> None:
        """Take a patron's commission. What is left unpaid becomes a debt, unless nobody knows who they are."""
        owed_minor = self._commission_minor.pop(visitor, 0)
        if owed_minor and self._random.random() >= self.share_of_ious_unpaid:
            paid_minor = min(owed_minor, visitor.chips_minor)
            self._custody.take_chips(visitor, paid_minor)
            owed_minor -= paid_minor
        if owed_minor and visitor.regular:
            debts.enter_unpaid_commission(tx, patron_with_card(visitor.regular.card, tx.journal), owed_minor)

    def _leave(self, tx: TableTransaction, visitor: Visitor) -> None:
        self._collect_from(tx, visitor)
        self._custody.take_marker_payments(tx, visitor)
        self._visitors.remove(visitor)
        self._hands_away.pop(visitor, None)

    def see_all_off(self, tx: TableTransaction) -> None:
        for visitor in list(self._visitors):
            self._leave(tx, visitor)
