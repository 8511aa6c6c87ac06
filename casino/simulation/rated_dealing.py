"""The dealing at one simulated rated table. Every bet is really played, and none is recorded."""

from datetime import timedelta
from random import Random

from casino.simulation.custody import Custody
from casino.simulation.other_games import OtherGame
from casino.simulation.patrons import Dice, TableTrend, Visitor
from casino.simulation.plans import HANDS_A_SHOE, SHUFFLE, Recording, TablePlan
from casino.simulation.rated_patrons import RatedPatrons
from casino.simulation.shoe import ShuffledShoe
from casino.simulation.supervision import Supervision
from tables.baccarat import Outcome
from tables.play import hands, shoes
from tables.rules import Timing
from tables.transaction import TableTransaction

Bets = dict[Visitor, list[tuple[str, int]]]


class RatedDealing:
    """Deals baccarat or another game, moves the real chips, and records as much of each hand as its plan says."""

    def __init__(
        self, random: Random, plan: TablePlan, custody: Custody, patrons: RatedPatrons, supervision: Supervision
    ) -> None:
        self._random, self._plan, self._custody = random, plan, custody
        self._patrons, self._supervision = patrons, supervision
        self._shoe: ShuffledShoe | None = None
        self._shoe_id: int | None = None
        self._cut_card_has_shown = False
        self._dice, self._trend = Dice(random), TableTrend(random)

    def step(self, tx: TableTransaction) -> timedelta:
        """Shuffle or play one hand at the time `tx.now`, and return how long that takes."""
        game, pace = self._plan.other_game, timedelta(hours=1) / self._plan.table_rules.hands_per_hour
        if not game and not self._shoe:
            self._shuffle(tx)
            return SHUFFLE
        self._patrons.come_and_go(tx)
        self._custody.keep_near_par(tx)
        bets = self._play_round(game) if game else self._play_baccarat(tx)
        if any(bets.values()):
            self._custody.maybe_mispay()
        self._supervision.note_hand(tx, bets)
        return (pace if game else pace - SHUFFLE / HANDS_A_SHOE) * self._random.uniform(0.75, 1.25)

    def _play_round(self, game: OtherGame) -> Bets:
        patrons, table_rules = self._patrons, self._plan.table_rules
        bets = {each: each.plain_bets(self._dice, table_rules, patrons.spare_minor(each)) for each in patrons.playing}
        for (visitor, placed), won in zip(bets.items(), game.play_round(self._random, len(bets)), strict=True):
            patrons.pay(visitor, int(won * sum(stake_minor for _, stake_minor in placed)))
        return bets

    def _shuffle(self, tx: TableTransaction) -> None:
        table_rules, recording = self._plan.table_rules, self._plan.recording
        self._shoe = ShuffledShoe(self._random, table_rules.decks, table_rules.cut_card)
        turned, self._cut_card_has_shown = self._shoe.turn_and_burn(), False
        if recording is not Recording.COUNTS:
            self._shoe_id = shoes.start_shoe(tx, turned_card=turned if recording is Recording.CARDS else None).record.pk

    def _play_baccarat(self, tx: TableTransaction) -> Bets:
        shoe, patrons, table_rules = self._shoe, self._patrons, self._plan.table_rules
        assert shoe
        view, side = shoe.view(), self._trend.next_side()
        bets = {v: v.bets(self._dice, table_rules, view, side, patrons.spare_minor(v)) for v in patrons.playing}
        outcome = shoe.deal()
        self._trend.note(outcome.winner)
        for visitor, placed in bets.items():
            for wager, stake_minor in placed:
                settled = table_rules.wager(wager).settle(stake_minor, outcome.ending)
                taken = settled.commission_minor if table_rules.commission_timing is Timing.PAYOUT else 0
                patrons.pay(visitor, settled.net_minor - taken, settled.commission_minor - taken)
        is_last, self._cut_card_has_shown = self._cut_card_has_shown, shoe.cards_to_cut < 0
        if self._plan.recording is not Recording.COUNTS:
            shown = outcome if self._plan.recording is Recording.CARDS else Outcome.without_cards(outcome.winner)
            hands.deal_hand(tx, shown, cut_card=self._cut_card_has_shown and tx.require_shoe().hands_left is None)
            is_last = tx.require_shoe().hands_left == 0
        if is_last:
            self._end_shoe(tx)
        return bets

    def _end_shoe(self, tx: TableTransaction) -> None:
        self._patrons.collect_commission(tx)
        if tx.shoe:
            shoes.end_shoe(tx, {})
        self._shoe = None

    def clear_table(self, tx: TableTransaction) -> None:
        self._end_shoe(tx)
        self._patrons.see_all_off(tx)

    def resume_from_books(self, tx: TableTransaction, *, keep_shoe: bool) -> None:
        """End any shoe that the simulator did not shuffle or cannot go on with, so that the next step shuffles."""
        shoe = tx.shoe
        is_own = shoe and shoe.record.pk == self._shoe_id and shoe.hands_left != 0
        if self._plan.recording is not Recording.COUNTS and not (keep_shoe and is_own):
            self._end_shoe(tx)
