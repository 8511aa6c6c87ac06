"""Turning cards and bets into a hand, its payouts and its transfers. Every hand is stored through here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from casino.core.db.queries import named
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.sentences import Sentence
from ledger.journal import Move, OpenAccount, Stamp
from tables.baccarat import Ending, Outcome, Wager, format_cards
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import PLAIN_BET_FIELDS, Bet, BetRow, Box, Hand
from tables.rules import OverMaximum, TableRules, Timing
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction

MOST_BETS_PER_HAND = 200

ChipsOf = Callable[[SeatedPatron], OpenAccount]
Side = TypeVar("Side")


class PlacedBet(NamedTuple):
    seated: SeatedPatron
    wager: str
    stake_minor: int
    chip_set: str = ChipSet.CASH.value
    coupon_minor: int = 0


class SettledBet(NamedTuple):
    seated: SeatedPatron
    row: BetRow
    payout_minor: int  # The winnings handed over.


class SettledHand(NamedTuple):
    hand: Hand
    outcome: Outcome
    stamp: Stamp
    bets: list[SettledBet]
    chips_before: dict[SeatedPatron, int | None]

    @property
    def placed(self) -> list[PlacedBet]:
        return [
            PlacedBet(seated, row.wager, row.stake_minor, row.chip_set, row.coupon_minor)
            for seated, row, _ in self.bets
        ]


def in_action(table_rules: TableRules, bets: Sequence[PlacedBet], *, overridden: bool) -> Sequence[PlacedBet]:
    """Return the bets as they play. Where a bet settles at the maximum, its chips beyond that are handed back.

    A patron's further bet on the wager is handed back whole, if less than the minimum is left for it.
    """
    if overridden or table_rules.over_maximum is OverMaximum.REFUSED:
        return bets
    playing: list[PlacedBet] = []
    staked: Counter[tuple[int, str]] = Counter()
    for bet in bets:
        (low, high), whose = table_rules.limits_for(bet.wager), (bet.seated.position_id, bet.wager)
        room = bet.stake_minor if high is None else high - staked[whose] - bet.coupon_minor
        # A coupon cannot be cut, so one that is itself too large is left for the limits to refuse.
        stake_minor = min(bet.stake_minor, max(room, 0))
        if stake_minor == bet.stake_minor or bet.coupon_minor or stake_minor >= (low or 1):
            staked[whose] += stake_minor + bet.coupon_minor
            chip_set = bet.chip_set if stake_minor else ChipSet.CASH.value
            playing.append(bet._replace(stake_minor=stake_minor, chip_set=chip_set))
    return playing


def check_bets(table_rules: TableRules, bets: Sequence[PlacedBet], *, overridden: bool = False) -> dict[int, Sentence]:
    """Refuse bets that the table does not take. With `overridden`, return those outside its limits instead."""
    if len(bets) > MOST_BETS_PER_HAND:
        raise AgainstRules(
            "too_many_bets",
            "A hand takes at most {most_bets_per_hand} bets, not {count}.",
            most_bets_per_hand=MOST_BETS_PER_HAND,
            count=len(bets),
        )
    money = currency()
    for bet in bets:
        money.check(bet.stake_minor, allow_zero=bool(bet.coupon_minor))
        if bet.coupon_minor:
            money.check(bet.coupon_minor)
    breaches = table_rules.breaches(
        [(seated.position_id, seated.seat, wager, stake, coupon) for seated, wager, stake, _, coupon in bets]
    )
    if breaches and not overridden:
        raise AgainstRules("outside_limits", " ".join(map(str, breaches.values())))
    return breaches


def require_keyed(tx: TableTransaction, box_id: int | None) -> None:
    """Refuse bets under a rated box. One that was only taken as rated, for want of bets, takes them."""
    if tx.is_rated(box_id) and Box.objects.get(pk=box_id or 0).tracking == Box.Tracking.RATED:
        raise WrongState(
            "table_rated",
            "{table} is rated under this box, so its hands carry no bets. Send the hand without them.",
            table=tx.table,
        )


def settle_coupon(wager: Wager, stake_minor: int, coupon_minor: int, ending: Ending) -> tuple[int, int]:
    """Return what a coupon wins, and the commission on that.

    The dealer pays the stake and the coupon as one bet, so the coupon's share is what it adds to that payment.
    """
    alone, together = wager.settle(stake_minor, ending), wager.settle(stake_minor + coupon_minor, ending)
    return max(0, together.net_minor - alone.net_minor), together.commission_minor - alone.commission_minor


def postings(
    bet: BetRow, timing: Timing, chips: Side, stakes: Side, win: Side, iou: Side, income: Side, promotions: Side
) -> list[tuple[Side, Side, int]]:
    """Return the debit, credit and amount of each transfer that a settled bet makes among these accounts.

    A win is paid from `chips`, and a lost stake goes to `stakes`.
    """
    net, commission = bet.net_minor, bet.commission_minor
    made = [(stakes, win, -net)] if net < 0 else [(win, chips, net)] if net else []
    if commission:
        made.append((iou, income, commission))
    if bet.coupon_minor:
        of_coupon = (promotions, chips, bet.coupon_net_minor), (iou, promotions, bet.coupon_commission_minor)
        made += [posting for posting in of_coupon if posting[2]]
        commission += bet.coupon_commission_minor
    if commission and timing is Timing.PAYOUT:
        made.append((chips, iou, commission))
    return made


def chips_gained_minor(bet: BetRow, timing: Timing) -> int:
    """Return the cash chips that a bet put into the patron's hands, or took from them."""
    if bet.net_minor < 0:
        return 0 if bet.is_rolling else bet.net_minor
    return bet.net_minor + bet.coupon_net_minor - (bet.whole_commission_minor if timing is Timing.PAYOUT else 0)


def rolling_lost_minor(bet: BetRow) -> int:
    """Return the rolling chips that a bet left in the tray. One that wins or pushes stays with the patron."""
    return max(0, -bet.net_minor) if bet.is_rolling else 0


def bet_moves(tx: TableTransaction, bets: Iterable[SettledBet], timing: Timing, chips: ChipsOf | None) -> list[Move]:
    """Return these bets' transfers, in order."""
    tray, win, income = tx.tray, tx.account(AccountKind.GAME_WIN), tx.account(AccountKind.COMMISSION_INCOME)
    moves = []
    for seated, row, _ in bets:
        iou = tx.account_of(seated, AccountKind.COMMISSION_DUE)
        cash = chips(seated) if chips else tray
        # A table with no premium play never opens these two accounts.
        stakes = tx.tray_of(ChipSet.ROLLING) if row.is_rolling and cash is tray else cash
        promotions = tx.account(AccountKind.PROMOTIONS) if row.coupon_minor else win
        moves += postings(row, timing, cash, stakes, win, iou, income, promotions)
    return list(named(Move, moves))


def add_to_day(tx: TableTransaction, day: date, table_rules: TableRules, bets: Sequence[BetRow], sign: int = 1) -> None:
    if bets:
        win_minor, mean = sum(bet.commission_minor - bet.net_minor for bet in bets), table_rules.exposure.rough_mean
        theo_win = sum(mean(bet.wager, bet.stake_minor) for bet in bets)
        tx.add_to_day(day, win_minor=sign * win_minor, theo_win=sign * theo_win)


def settle_hand(
    tx: TableTransaction,
    shoe: ShoeState,
    outcome: Outcome,
    bets: Sequence[PlacedBet],
    *,
    number: int,
    stamp: Stamp | None = None,
    chips: ChipsOf | None = None,
    corrects: int | None = None,
    late: bool = False,
    counted_by_id: int | None = None,
    override_reason: str = "",
) -> SettledHand:
    """Check a hand against its shoe and limits, and record it.

    `chips` gives the account that stands in for the tray, for a hand whose chips are not moving now.
    """
    revision = 0
    if number in shoe.free_numbers:
        revision = Hand.objects.filter(shoe=shoe.record, number=number).count()
    elif number in shoe.numbers:
        raise WrongState(
            "hand_exists",
            "Shoe {number} already has a hand {other_number}.",
            number=shoe.record.number,
            other_number=number,
        )
    table_rules, timing, stamp = shoe.table_rules, shoe.table_rules.commission_timing, stamp or tx.stamp()
    if bets:
        require_keyed(tx, stamp.period)
    bets = in_action(table_rules, bets, overridden=bool(override_reason))
    breaches = check_bets(table_rules, bets, overridden=bool(override_reason))
    settlements = [table_rules.wager(bet.wager).settle(bet.stake_minor, outcome.ending) for bet in bets]
    if shoe.cards:
        shoe.cards.take(outcome.cards)
    shoe.numbers.add(number)
    shoe.free_numbers.discard(number)

    hand_id = tx.journal.next_entry_id()
    chips_before = {bet.seated: bet.seated.chips_minor for bet in bets}
    rows, settled = [], []
    for index, (seated, wager, stake_minor, chip_set, coupon_minor) in enumerate(bets):
        result, net, commission = settlements[index]
        row = BetRow(
            hand_id, seated.position_id, wager, stake_minor, str(result), net, commission, index in breaches, chip_set
        )
        if coupon_minor:
            won, charged = settle_coupon(table_rules.wager(wager), stake_minor, coupon_minor, outcome.ending)
            row = row._replace(coupon_minor=coupon_minor, coupon_net_minor=won, coupon_commission_minor=charged)
        gained = chips_gained_minor(row, timing)
        if chips is None:
            seated.gain_chips(gained)
        rows.append(row)
        settled.append(SettledBet(seated, row, max(0, gained)))

    hand = Hand(
        shoe=shoe.record,
        number=number,
        player_cards=format_cards(outcome.player_cards),
        banker_cards=format_cards(outcome.banker_cards),
        winner=outcome.winner.value,
        revision=revision,
        late=late,
        counted_by_id=counted_by_id,
    )
    moves = bet_moves(tx, settled, timing, chips)
    lines = [row.sealed() for row in rows]
    tx.post(EntryKind.HAND, hand, moves, stamp=stamp, lines=lines, memo=override_reason, corrects=corrects)
    if all(len(line) == len(PLAIN_BET_FIELDS) for line in lines):
        tx.journal.rows.add(Bet, PLAIN_BET_FIELDS, lines)
    else:
        tx.journal.rows.add(Bet, BetRow._fields, rows)
    add_to_day(tx, stamp.gaming_day, table_rules, rows)
    return SettledHand(hand, outcome, stamp, settled, chips_before)
