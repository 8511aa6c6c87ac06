"""The dealing at one simulated table, hand by hand, with the mishaps of a real one."""

from datetime import timedelta
from random import Random

from casino.simulation.custody import Custody
from casino.simulation.faults import KeyedTableFaults
from casino.simulation.patrons import Dice, TableTrend
from casino.simulation.plans import HANDS_A_SHOE, SHUFFLE, ChanceOf, SimulatedStaff, acting
from casino.simulation.seating import Seating, spare_minor
from casino.simulation.shoe import ShuffledShoe
from casino.simulation.supervision import Supervision
from tables.baccarat import Outcome
from tables.corrections import hands as corrections
from tables.models import Discard, HandVoid
from tables.play import hands, shoe_holder, shoes, steps
from tables.play.hands import BetRequest
from tables.rules import Burn, Timing
from tables.transaction import TableTransaction


class Dealing:
    """Deals one table's shoes, moves the real chips, and records each hand as a dealer would."""

    def __init__(
        self,
        random: Random,
        staff: SimulatedStaff,
        custody: Custody,
        seating: Seating,
        faults: KeyedTableFaults,
        supervision: Supervision | None,
        hands_a_day: int | None,
    ) -> None:
        self._faults, self._supervision, self._hands_a_day = faults, supervision, hands_a_day
        self._random, self._staff, self._custody, self._seating = random, staff, custody, seating
        self._shoe: ShuffledShoe | None = None
        self._shoe_id: int | None = None
        self._dice, self._trend = Dice(random), TableTrend(random)
        # A hand that the pit boss will void on a later day, once the tray has been counted.
        self.disputed_hand: int | None = None

    def step(self, tx: TableTransaction) -> timedelta:
        """Shuffle or play one hand at the time `tx.now`, and return how long that takes."""
        if self._shoe is None:
            table_rules = tx.table.rules.table_rules
            self._shoe = ShuffledShoe(self._random, table_rules.decks, table_rules.cut_card)
            turned = self._shoe.turn_and_burn() if table_rules.burn is Burn.TURNED_CARD else None
            self._shoe_id = shoes.start_shoe(tx, turned_card=turned).record.pk
            self._faults.after_shuffle(tx, self._shoe)
            return SHUFFLE
        self._seating.come_and_go(tx)
        if self._supervision:
            self._supervision.follow(tx, self._seating.visitors.values())
        self._custody.keep_near_par(tx)
        pace = self._pace(tx)
        mishaps = (
            self._misdeal,
            self._expose_a_card,
            self._leave_out_a_bet,
            self._void,
            self._send_late,
            self._take_big_bet,
        )
        # Mishaps keep clear of the cut card, so that the shoe always has the cards for its last hand.
        if self._shoe.cards_to_cut > 15 and self._random.random() < len(mishaps) * ChanceOf.EACH_MISHAP:
            self._random.choice(mishaps)(tx, self._shoe)
        else:
            self._play(tx, self._shoe)
        if tx.require_shoe().hands_left == 0:
            self.end_shoe(tx)
        elif tx.table.shoe_holder and self._random.random() < 0.02:
            shoe_holder.pass_shoe(tx)
        return pace

    def _pace(self, tx: TableTransaction) -> timedelta:
        if self._hands_a_day is None:
            return timedelta(seconds=self._random.randint(45, 80) + 4 * len(tx.seated_patrons))
        return (timedelta(days=1) / self._hands_a_day - SHUFFLE / HANDS_A_SHOE) * self._random.uniform(0.75, 1.25)

    def end_shoe(self, tx: TableTransaction) -> None:
        if self._shoe:
            self._seating.end_shoe(tx)
            self._shoe = None

    def clear_table(self, tx: TableTransaction) -> None:
        self.end_shoe(tx)
        for visitor in list(self._seating.visitors.values()):
            self._seating.leave(tx, visitor)

    def resume_from_books(self, tx: TableTransaction, *, keep_shoe: bool) -> None:
        """End any shoe that the simulator did not shuffle or cannot go on with, so that the next step shuffles."""
        self._seating.resume_from_books(tx)
        shoe = tx.shoe
        if not (keep_shoe and shoe and shoe.record.pk == self._shoe_id and shoe.hands_left != 0):
            if shoe:
                self._seating.end_shoe(tx)
            self._shoe = None

    def _bets(self, tx: TableTransaction, shoe: ShuffledShoe) -> list[BetRequest]:
        table_rules, view, table_side = tx.require_shoe().table_rules, shoe.view(), self._trend.next_side()
        return [
            BetRequest(tx.seated_patrons[position].seat, wager, stake, position)
            for position, visitor in self._seating.visitors.items()
            for wager, stake in visitor.bets(self._dice, table_rules, view, table_side, spare_minor(tx, visitor))
        ]

    def _deal_and_pay(self, tx: TableTransaction, shoe: ShuffledShoe, bets: list[BetRequest]) -> Outcome:
        """Deal the real cards and move the real chips, without recording anything."""
        outcome, table_rules = shoe.deal(), tx.require_shoe().table_rules
        for bet in bets:
            settled = table_rules.wager(bet.wager).settle(bet.stake_minor + bet.coupon_minor, outcome.ending)
            taken = settled.commission_minor if table_rules.commission_timing is Timing.PAYOUT else 0
            # A coupon that loses is no chip for the tray.
            self._take(bet, min(bet.stake_minor, taken - settled.net_minor))
        self._faults.after_bets({bet.position for bet in bets})
        if bets:
            self._custody.maybe_mispay()
        if self._supervision:
            seen = {
                visitor: [(bet.wager, bet.stake_minor) for bet in bets if bet.position == position]
                for position, visitor in self._seating.visitors.items()
            }
            self._supervision.note_hand(tx, seen)
        self._trend.note(outcome.winner)
        return outcome

    def _take(self, bet: BetRequest, amount_minor: int) -> None:
        """Move a bet's chips from its patron to the tray, or the other way for a negative amount."""
        self._custody.take_chips(self._seating.visitors[bet.position or 0], amount_minor)

    def _play(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets, first = self._bets(tx, shoe), shoe.cards_to_cut == 0
        outcome = self._deal_and_pay(tx, shoe, bets)
        cut_card = shoe.cards_to_cut < 0 and tx.require_shoe().hands_left is None
        settled = hands.deal_hand(tx, outcome, bets, cut_card=cut_card, cut_card_first=cut_card and first)
        if bets and self._random.random() < ChanceOf.DISPUTED_HAND:
            self.disputed_hand = settled.hand.pk

    def _misdeal(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        steps.misdeal(tx, shoe.draw(3), reason="A card went to the wrong side.")

    def _expose_a_card(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        shoes.discard(tx, Discard.Cause.EXPOSED, shoe.draw(1))

    def _leave_out_a_bet(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets = self._bets(tx, shoe)
        hand = hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets[1:]).hand
        if bets:
            with acting(tx, self._staff.pit_boss):
                corrections.correct_hand(
                    tx, hand.pk, reason="A bet was left out.", bets=bets, chips=HandVoid.Chips.RECORD_WRONG
                )

    def _void(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets, outcome = self._bets(tx, shoe), shoe.deal()
        hand = hands.deal_hand(tx, outcome, bets).hand
        with acting(tx, self._staff.pit_boss):
            corrections.void_hand(tx, hand.pk, reason="Dealt before bets were closed.")
        shoes.discard(tx, Discard.Cause.MISDEAL, outcome.cards)

    def _send_late(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        """Simulate a tablet that fails to send one hand, and sends it after the next."""
        state, dealt_at, missed_bets = tx.require_shoe(), tx.now, self._bets(tx, shoe)
        number, missed = state.next_number, self._deal_and_pay(tx, shoe, missed_bets)
        bets = self._bets(tx, shoe)
        hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets, number=number + 1)
        hands.deal_hand(tx, missed, missed_bets, shoe=state.record.number, number=number, dealt_at=dealt_at)

    def _take_big_bet(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        """The boldest patron buys the chips for one bet above the maximum, and the pit boss allows it."""
        stake = (tx.require_shoe().table_rules.max_bet_minor or 0) * 5 // 4
        if not stake or not self._seating.visitors:
            return
        boldest = max(self._seating.visitors.values(), key=lambda visitor: visitor.usual_minor)
        if (spare := spare_minor(tx, boldest)) < stake:
            self._seating.buy_chips(tx, boldest, stake + max(0, -spare))
        bets = [BetRequest(tx.seated_patrons[boldest.position_id].seat, "banker", stake, boldest.position_id)]
        with acting(tx, self._staff.pit_boss):
            hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets, override_reason="Approved for this hand.")
