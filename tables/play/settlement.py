"""Turning cards and bets into a hand, its payouts and its transfers. Every hand is stored through here."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.queries import named
from ledger.journal import Move, OpenAccount, Stamp
from tables.baccarat import Outcome, format_cards
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, BetRow, Hand
from tables.state import ShoeState, Stay
from tables.terms import Terms, Timing

MOST_BETS_PER_HAND = 200

ChipsOf = Callable[[Stay], OpenAccount]
Side = TypeVar("Side")


class PlacedBet(NamedTuple):
    stay: Stay
    wager: str
    stake_minor: int


class SettledBet(NamedTuple):
    stay: Stay
    row: BetRow
    payout_minor: int  # The winnings handed over.


class SettledHand(NamedTuple):
    hand: Hand
    outcome: Outcome
    stamp: Stamp
    bets: list[SettledBet]
    chips_before: dict[Stay, int | None]

    @property
    def placed(self) -> list[PlacedBet]:
        return [PlacedBet(bet.stay, bet.row.wager, bet.row.stake_minor) for bet in self.bets]


def check_bets(terms: Terms, bets: Sequence[PlacedBet], *, overridden: bool = False) -> dict[int, str]:
    """Refuse bets that the table does not take. With `overridden`, return those outside its limits instead."""
    if len(bets) > MOST_BETS_PER_HAND:
        raise AgainstRules("too_many_bets", f"A hand takes at most {MOST_BETS_PER_HAND} bets, not {len(bets)}.")
    money = currency()
    for bet in bets:
        money.check(bet.stake_minor)
    breaches = terms.breaches([(stay.position_id, stay.seat, wager, stake_minor) for stay, wager, stake_minor in bets])
    if breaches and not overridden:
        raise AgainstRules("outside_limits", " ".join(breaches.values()))
    return breaches


def postings(
    bet: BetRow, timing: Timing, chips: Side, win: Side, iou: Side, income: Side
) -> list[tuple[Side, Side, int]]:
    """The debit, credit and amount of each transfer that a settled bet makes among these four accounts."""
    net, commission = bet.net_minor, bet.commission_minor
    made = [(chips, win, -net)] if net < 0 else [(win, chips, net)] if net else []
    if commission:
        made.append((iou, income, commission))
        if timing is Timing.PAYOUT:
            made.append((chips, iou, commission))
    return made


def chips_gained_minor(bet: BetRow, timing: Timing) -> int:
    """What a bet put into the patron's hands, or took from them."""
    return bet.net_minor - (bet.commission_minor if timing is Timing.PAYOUT else 0)


def bet_moves(desk: Desk, bets: Iterable[SettledBet], timing: Timing, chips: ChipsOf | None) -> list[Move]:
    """These bets' transfers, in order."""
    tray, win, income = desk.tray, desk.account(AccountKind.GAME_WIN), desk.account(AccountKind.COMMISSION_INCOME)
    moves = []
    for stay, row, _ in bets:
        iou = desk.account_of(stay, AccountKind.COMMISSION_DUE)
        moves += postings(row, timing, chips(stay) if chips else tray, win, iou, income)
    return list(named(Move, moves))


def add_to_day(desk: Desk, day: date, terms: Terms, bets: Sequence[BetRow], sign: int = 1) -> None:
    if bets:
        win_minor, mean = sum(bet.commission_minor - bet.net_minor for bet in bets), terms.exposure.rough_mean
        theo_win = sum(mean(bet.wager, bet.stake_minor) for bet in bets)
        desk.add_to_day(day, win_minor=sign * win_minor, theo_win=sign * theo_win)


def settle_hand(
    desk: Desk,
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
        raise WrongState("hand_exists", f"Shoe {shoe.record.number} already has a hand {number}.")
    terms, timing = shoe.terms, shoe.terms.commission_timing
    breaches = check_bets(terms, bets, overridden=bool(override_reason))
    settlements = [terms.wager(wager).settle(stake_minor, outcome.ending) for _, wager, stake_minor in bets]
    if shoe.cards:
        shoe.cards.take(outcome.cards)
    shoe.numbers.add(number)
    shoe.free_numbers.discard(number)

    hand_id, stamp = desk.journal.next_entry_id(), stamp or desk.stamp()
    chips_before = {bet.stay: bet.stay.chips_minor for bet in bets}
    rows, settled = [], []
    for index, (stay, wager, stake_minor) in enumerate(bets):
        result, net, commission = settlements[index]
        row = BetRow(hand_id, stay.position_id, wager, stake_minor, str(result), net, commission, index in breaches)
        gained = chips_gained_minor(row, timing)
        if chips is None:
            stay.gain_chips(gained)
        rows.append(row)
        settled.append(SettledBet(stay, row, max(0, gained)))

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
    moves = bet_moves(desk, settled, timing, chips)
    desk.post(EntryKind.HAND, hand, moves, stamp=stamp, lines=rows, memo=override_reason, corrects=corrects)
    desk.journal.rows.add(Bet, BetRow._fields, rows)
    add_to_day(desk, stamp.gaming_day, terms, rows)
    return SettledHand(hand, outcome, stamp, settled, chips_before)
