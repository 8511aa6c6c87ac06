"""The game at one simulated table, hand by hand, with the mishaps of a real one."""

from datetime import timedelta
from random import Random

from casino.simulation.crowd import Crowd
from casino.simulation.custody import Custody, acting
from casino.simulation.patrons import side_of_the_table
from casino.simulation.plans import Crew, unit_minor
from casino.simulation.planting import TablePlot
from casino.simulation.shoe import ShuffledShoe
from tables.baccarat import Outcome, Winner
from tables.corrections import hands as corrections
from tables.models import Discard, HandVoid
from tables.play import hands, late, shoe_holder, shoes, steps
from tables.play.hands import BetRequest
from tables.rules import Burn, Timing
from tables.transaction import TableTransaction

SHUFFLE = timedelta(minutes=6)
_HANDS_A_SHOE = 80
# The chance of each, per hand. Honest mispays come to about 50 a shift, either way.
MISPAYS = 0.012
MISPAID_CHIPS = 25
MISHAPS = 0.0015


class Game:
    def __init__(
        self, random: Random, crew: Crew, custody: Custody, crowd: Crowd, plot: TablePlot, hands_a_day: int | None
    ) -> None:
        self._plot, self._hands_a_day = plot, hands_a_day
        self._random, self._crew, self._custody, self._crowd = random, crew, custody, crowd
        self._shoe: ShuffledShoe | None = None
        self._shoe_id: int | None = None
        self._last_winner = Winner.BANKER
        # A hand that the pit boss will void on a later day, once the tray has been counted.
        self.disputed_hand: int | None = None

    def step(self, tx: TableTransaction, busyness: float) -> timedelta:
        """Shuffle, or play a hand, at the desk's time. Returns how long that takes."""
        if self._shoe is None:
            table_rules = tx.table.rules.table_rules
            self._shoe = ShuffledShoe(self._random, table_rules.decks, table_rules.cut_card)
            turned = self._shoe.turn_and_burn() if table_rules.burn is Burn.TURNED_CARD else None
            self._shoe_id = shoes.start_shoe(tx, turned_card=turned).record.pk
            self._plot.after_shuffle(tx, self._shoe)
            return SHUFFLE
        self._crowd.come_and_go(tx, busyness)
        self._custody.keep_near_par(tx)
        pace = self._pace(tx)
        # Mishaps keep clear of the cut card, so that the shoe always has the cards for its last hand.
        if self._shoe.cards_to_cut > 15 and self._random.random() < 6 * MISHAPS:
            mishaps = (self._misdeal, self._expose, self._miskey, self._void, self._send_late, self._take_big_bet)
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
        return (timedelta(days=1) / self._hands_a_day - SHUFFLE / _HANDS_A_SHOE) * self._random.uniform(0.75, 1.25)

    def end_shoe(self, tx: TableTransaction) -> None:
        if self._shoe:
            self._crowd.end_shoe(tx)
            self._shoe = None

    def follow_the_books(self, tx: TableTransaction, *, keep_shoe: bool) -> None:
        """End a shoe whose cards this game does not hold, so that the next step shuffles."""
        shoe = tx.shoe
        if not (keep_shoe and shoe and shoe.record.pk == self._shoe_id and shoe.hands_left != 0):
            if shoe:
                self._crowd.end_shoe(tx)
            self._shoe = None

    def _bets(self, tx: TableTransaction, shoe: ShuffledShoe) -> list[BetRequest]:
        random, crowd, table_rules = self._random, self._crowd, tx.require_shoe().table_rules
        table_side = side_of_the_table(random, self._last_winner)
        return [
            BetRequest(tx.seated_patrons[position].seat, wager, stake, position)
            for position, visitor in crowd.visitors.items()
            for wager, stake in visitor.bets(random, table_rules, shoe, table_side, crowd.spare_minor(tx, visitor))
        ]

    def _deal_and_pay(self, tx: TableTransaction, shoe: ShuffledShoe, bets: list[BetRequest]) -> Outcome:
        """What happens on the felt, whatever is then recorded."""
        outcome, table_rules = shoe.deal(), tx.require_shoe().table_rules
        for bet in bets:
            settled = table_rules.wager(bet.wager).settle(bet.stake_minor, outcome.ending)
            taken = settled.commission_minor if table_rules.commission_timing is Timing.PAYOUT else 0
            self._crowd.take_chips(self._crowd.visitors[bet.position or 0], taken - settled.net_minor)
        self._plot.after_bets({bet.position for bet in bets})
        if bets and self._random.random() < MISPAYS:
            self._custody.tray_minor += self._random.choice((-MISPAID_CHIPS, MISPAID_CHIPS)) * unit_minor()
        if outcome.winner is not Winner.TIE:
            self._last_winner = outcome.winner
        return outcome

    def _play(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets = self._bets(tx, shoe)
        outcome = self._deal_and_pay(tx, shoe, bets)
        cut_card = shoe.cards_to_cut < 0 and tx.require_shoe().hands_left is None
        settled = hands.deal_hand(tx, outcome, bets, cut_card=cut_card)
        if bets and self._random.random() < MISHAPS / 4:
            self.disputed_hand = settled.hand.pk

    def _misdeal(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        steps.misdeal(tx, shoe.draw(3), reason="A card went to the wrong side.")

    def _expose(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        shoes.discard(tx, Discard.Cause.EXPOSED, shoe.draw(1))

    def _miskey(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets = self._bets(tx, shoe)
        hand = hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets[1:]).hand
        if bets:
            with acting(tx, self._crew.pit_boss):
                corrections.correct_hand(
                    tx, hand.pk, reason="A bet was left out.", bets=bets, chips=HandVoid.Chips.RECORD_WRONG
                )

    def _void(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        bets, outcome = self._bets(tx, shoe), shoe.deal()
        hand = hands.deal_hand(tx, outcome, bets).hand
        with acting(tx, self._crew.pit_boss):
            corrections.void_hand(tx, hand.pk, reason="Dealt before bets were closed.")
        shoes.discard(tx, Discard.Cause.MISDEAL, outcome.cards)

    def _send_late(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        """The tablet drops one hand, and sends it after the next."""
        state, dealt_at, missed_bets = tx.require_shoe(), tx.now, self._bets(tx, shoe)
        number, missed = state.next_number, self._deal_and_pay(tx, shoe, missed_bets)
        bets = self._bets(tx, shoe)
        hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets, number=number + 1)
        late.enter_hand(tx, missed, missed_bets, shoe=state.record.number, number=number, dealt_at=dealt_at)

    def _take_big_bet(self, tx: TableTransaction, shoe: ShuffledShoe) -> None:
        """The boldest patron buys the chips for one bet above the maximum, and the pit boss allows it."""
        stake = (tx.require_shoe().table_rules.max_bet_minor or 0) * 5 // 4
        if not stake or not self._crowd.visitors:
            return
        boldest = max(self._crowd.visitors.values(), key=lambda visitor: visitor.usual_minor)
        if self._crowd.spare_minor(tx, boldest) < stake:
            self._crowd.buy_chips(tx, boldest, stake + max(0, -self._crowd.spare_minor(tx, boldest)))
        bets = [BetRequest(tx.seated_patrons[boldest.position_id].seat, "banker", stake, boldest.position_id)]
        with acting(tx, self._crew.pit_boss):
            hands.deal_hand(tx, self._deal_and_pay(tx, shoe, bets), bets, override_reason="Approved for this hand.")
