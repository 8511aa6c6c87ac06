"""Turning cards and bets into a hand, its payouts and its transfers. Every hand is stored through here."""

from collections.abc import Callable, Container, Iterable, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from casino.core.db.queries import named
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from ledger.journal import Move, OpenAccount, Stamp
from tables.baccarat import Outcome, format_cards
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, BetRow, Box, Hand
from tables.rules import TableRules, Timing
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction

MOST_BETS_PER_HAND = 200

ChipsOf = Callable[[SeatedPatron], OpenAccount]
Side = TypeVar("Side")


class PlacedBet(NamedTuple):
    seated: SeatedPatron
    wager: str
    stake_minor: int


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
        return [PlacedBet(bet.seated, bet.row.wager, bet.row.stake_minor) for bet in self.bets]


def check_bets(table_rules: TableRules, bets: Sequence[PlacedBet], *, overridden: bool = False) -> Container[int]:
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
        money.check(bet.stake_minor)
    breaches = table_rules.breaches(
        [(seated.position_id, seated.seat, wager, stake_minor) for seated, wager, stake_minor in bets]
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


def postings(
    bet: BetRow, timing: Timing, chips: Side, win: Side, iou: Side, income: Side
) -> list[tuple[Side, Side, int]]:
    """Return the debit, credit and amount of each transfer that a settled bet makes among these four accounts."""
    net, commission = bet.net_minor, bet.commission_minor
    made = [(chips, win, -net)] if net < 0 else [(win, chips, net)] if net else []
    if commission:
        made.append((iou, income, commission))
        if timing is Timing.PAYOUT:
            made.append((chips, iou, commission))
    return made


def chips_gained_minor(bet: BetRow, timing: Timing) -> int:
    """Return what a bet put into the patron's hands, or took from them."""
    return bet.net_minor - (bet.commission_minor if timing is Timing.PAYOUT else 0)


def bet_moves(tx: TableTransaction, bets: Iterable[SettledBet], timing: Timing, chips: ChipsOf | None) -> list[Move]:
    """Return these bets' transfers, in order."""
    tray, win, income = tx.tray, tx.account(AccountKind.GAME_WIN), tx.account(AccountKind.COMMISSION_INCOME)
    moves = []
    for seated, row, _ in bets:
        iou = tx.account_of(seated, AccountKind.COMMISSION_DUE)
        moves += postings(row, timing, chips(seated) if chips else tray, win, iou, income)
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
    breaches = check_bets(table_rules, bets, overridden=bool(override_reason))
    settlements = [table_rules.wager(wager).settle(stake_minor, outcome.ending) for _, wager, stake_minor in bets]
    if shoe.cards:
        shoe.cards.take(outcome.cards)
    shoe.numbers.add(number)
    shoe.free_numbers.discard(number)

    hand_id = tx.journal.next_entry_id()
    chips_before = {bet.seated: bet.seated.chips_minor for bet in bets}
    rows, settled = [], []
    for index, (seated, wager, stake_minor) in enumerate(bets):
        result, net, commission = settlements[index]
        row = BetRow(hand_id, seated.position_id, wager, stake_minor, str(result), net, commission, index in breaches)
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
    tx.post(EntryKind.HAND, hand, moves, stamp=stamp, lines=rows, memo=override_reason, corrects=corrects)
    tx.journal.rows.add(Bet, BetRow._fields, rows)
    add_to_day(tx, stamp.gaming_day, table_rules, rows)
    return SettledHand(hand, outcome, stamp, settled, chips_before)
