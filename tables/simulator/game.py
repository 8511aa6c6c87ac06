"""The game at one simulated table, hand by hand, with the mishaps of a real one."""

from datetime import timedelta
from random import Random

from tables.baccarat import Outcome, Winner
from tables.corrections import hands as corrections
from tables.desk import Desk
from tables.models import Discard, HandVoid
from tables.play import hands, late, shoe_holder, shoes, steps
from tables.play.hands import BetRequest
from tables.simulator.crowd import Crowd
from tables.simulator.custody import Custody, acting
from tables.simulator.patrons import side_of_the_table
from tables.simulator.plans import Crew, unit_minor
from tables.simulator.planting import TablePlot
from tables.simulator.shoe import ShuffledShoe
from tables.terms import Burn, Timing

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

    def step(self, desk: Desk, busyness: float) -> timedelta:
        """Shuffle, or play a hand, at the desk's time. Returns how long that takes."""
        if self._shoe is None:
            terms = desk.table.rules.terms
            self._shoe = ShuffledShoe(self._random, terms.decks, terms.cut_card)
            turned = self._shoe.turn_and_burn() if terms.burn is Burn.TURNED_CARD else None
            self._shoe_id = shoes.start_shoe(desk, turned_card=turned).record.pk
            self._plot.after_shuffle(desk, self._shoe)
            return SHUFFLE
        self._crowd.come_and_go(desk, busyness)
        self._custody.keep_near_par(desk)
        pace = self._pace(desk)
        # Mishaps keep clear of the cut card, so that the shoe always has the cards for its last hand.
        if self._shoe.cards_to_cut > 15 and self._random.random() < 6 * MISHAPS:
            mishaps = (self._misdeal, self._expose, self._miskey, self._void, self._send_late, self._take_big_bet)
            self._random.choice(mishaps)(desk, self._shoe)
        else:
            self._play(desk, self._shoe)
        if desk.require_shoe().hands_left == 0:
            self.end_shoe(desk)
        elif desk.table.shoe_holder and self._random.random() < 0.02:
            shoe_holder.pass_shoe(desk)
        return pace

    def _pace(self, desk: Desk) -> timedelta:
        if self._hands_a_day is None:
            return timedelta(seconds=self._random.randint(45, 80) + 4 * len(desk.stays))
        return (timedelta(days=1) / self._hands_a_day - SHUFFLE / _HANDS_A_SHOE) * self._random.uniform(0.75, 1.25)

    def end_shoe(self, desk: Desk) -> None:
        if self._shoe:
            self._crowd.end_shoe(desk)
            self._shoe = None

    def follow_the_books(self, desk: Desk, *, keep_shoe: bool) -> None:
        """End a shoe whose cards this game does not hold, so that the next step shuffles."""
        shoe = desk.shoe
        if not (keep_shoe and shoe and shoe.record.pk == self._shoe_id and shoe.hands_left != 0):
            if shoe:
                self._crowd.end_shoe(desk)
            self._shoe = None

    def _bets(self, desk: Desk, shoe: ShuffledShoe) -> list[BetRequest]:
        random, crowd, terms = self._random, self._crowd, desk.require_shoe().terms
        table_side = side_of_the_table(random, self._last_winner)
        return [
            BetRequest(desk.stays[position].seat, wager, stake, position)
            for position, visitor in crowd.visitors.items()
            for wager, stake in visitor.bets(random, terms, shoe, table_side, crowd.spare_minor(desk, visitor))
        ]

    def _deal_and_pay(self, desk: Desk, shoe: ShuffledShoe, bets: list[BetRequest]) -> Outcome:
        """What happens on the felt, whatever is then recorded."""
        outcome, terms = shoe.deal(), desk.require_shoe().terms
        for bet in bets:
            settled = terms.wager(bet.wager).settle(bet.stake_minor, outcome.ending)
            taken = settled.commission_minor if terms.commission_timing is Timing.PAYOUT else 0
            self._crowd.take_chips(self._crowd.visitors[bet.position or 0], taken - settled.net_minor)
        self._plot.after_bets({bet.position for bet in bets})
        if bets and self._random.random() < MISPAYS:
            self._custody.tray_minor += self._random.choice((-MISPAID_CHIPS, MISPAID_CHIPS)) * unit_minor()
        if outcome.winner is not Winner.TIE:
            self._last_winner = outcome.winner
        return outcome

    def _play(self, desk: Desk, shoe: ShuffledShoe) -> None:
        bets = self._bets(desk, shoe)
        outcome = self._deal_and_pay(desk, shoe, bets)
        cut_card = shoe.cards_to_cut < 0 and desk.require_shoe().hands_left is None
        settled = hands.deal_hand(desk, outcome, bets, cut_card=cut_card)
        if bets and self._random.random() < MISHAPS / 4:
            self.disputed_hand = settled.hand.pk

    def _misdeal(self, desk: Desk, shoe: ShuffledShoe) -> None:
        steps.misdeal(desk, shoe.draw(3), reason="A card went to the wrong side.")

    def _expose(self, desk: Desk, shoe: ShuffledShoe) -> None:
        shoes.discard(desk, Discard.Cause.EXPOSED, shoe.draw(1))

    def _miskey(self, desk: Desk, shoe: ShuffledShoe) -> None:
        bets = self._bets(desk, shoe)
        hand = hands.deal_hand(desk, self._deal_and_pay(desk, shoe, bets), bets[1:]).hand
        if bets:
            with acting(desk, self._crew.pit_boss):
                corrections.correct_hand(
                    desk, hand.pk, reason="A bet was left out.", bets=bets, chips=HandVoid.Chips.RECORD_WRONG
                )

    def _void(self, desk: Desk, shoe: ShuffledShoe) -> None:
        bets, outcome = self._bets(desk, shoe), shoe.deal()
        hand = hands.deal_hand(desk, outcome, bets).hand
        with acting(desk, self._crew.pit_boss):
            corrections.void_hand(desk, hand.pk, reason="Dealt before bets were closed.")
        shoes.discard(desk, Discard.Cause.MISDEAL, outcome.cards)

    def _send_late(self, desk: Desk, shoe: ShuffledShoe) -> None:
        """The tablet drops one hand, and sends it after the next."""
        state, dealt_at, missed_bets = desk.require_shoe(), desk.now, self._bets(desk, shoe)
        number, missed = state.next_number, self._deal_and_pay(desk, shoe, missed_bets)
        bets = self._bets(desk, shoe)
        hands.deal_hand(desk, self._deal_and_pay(desk, shoe, bets), bets, number=number + 1)
        late.enter_hand(desk, missed, missed_bets, shoe=state.record.number, number=number, dealt_at=dealt_at)

    def _take_big_bet(self, desk: Desk, shoe: ShuffledShoe) -> None:
        """The boldest patron buys the chips for one bet above the maximum, and the pit boss allows it."""
        stake = (desk.require_shoe().terms.max_bet_minor or 0) * 5 // 4
        if not stake or not self._crowd.visitors:
            return
        boldest = max(self._crowd.visitors.values(), key=lambda visitor: visitor.usual_minor)
        if self._crowd.spare_minor(desk, boldest) < stake:
            self._crowd.buy_chips(desk, boldest, stake + max(0, -self._crowd.spare_minor(desk, boldest)))
        bets = [BetRequest(desk.stays[boldest.position_id].seat, "banker", stake, boldest.position_id)]
        with acting(desk, self._crew.pit_boss):
            hands.deal_hand(desk, self._deal_and_pay(desk, shoe, bets), bets, override_reason="Approved for this hand.")
