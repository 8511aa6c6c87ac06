"""Entering a hand in steps: lock the bets, then send its cards, one by one or all together."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from casino.core.errors import WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.roles import May
from tables import baccarat
from tables.dealers import require_dealer
from tables.devices import has_device
from tables.kinds import ChipSet, EntryKind
from tables.models import Discard, HandInProgress
from tables.play.hands import BetRequest, checked_override, deal_hand, finish_hand, place_bets, shoe_for_next_hand
from tables.play.late import not_in_future
from tables.play.settlement import PlacedBet, SettledHand, check_bets, in_action, require_keyed
from tables.play.shoes import discard
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction

# How far before the lock a device may date the hand that settles those bets. An earlier hand is a different one.
LOCK_SLACK = timedelta(seconds=5)


class Step(NamedTuple):
    progress: baccarat.Progress
    bets: list[PlacedBet]
    settled: SettledHand | None = None


def lock_bets(
    tx: TableTransaction,
    bets: Sequence[BetRequest],
    *,
    shoe_number: int | None = None,
    number: int | None = None,
    locked_at: datetime | None = None,
    override_reason: str | None = None,
) -> Step:
    """Lock bets for the next hand. `shoe_number` and `number` keep them off any hand but the one that was meant."""
    require_dealer(tx)
    if not _is_next(tx.require_shoe(), shoe_number, number):
        raise WrongState("not_next_hand", "These bets came too late: their hand is no longer the next to be dealt.")
    reason = checked_override(tx, override_reason)
    shoe, placed = shoe_for_next_hand(tx, overridden=bool(reason)), place_bets(tx, bets)
    if placed:
        require_keyed(tx, tx.table.box_id)
    check_bets(shoe.table_rules, in_action(shoe.table_rules, placed, overridden=bool(reason)), overridden=bool(reason))
    tx.hand_in_progress = HandInProgress.objects.create(
        table=tx.table,
        bets=[[bet.seated.position_id, *bet[1:]] for bet in placed],
        override_reason=reason,
        locked_at=not_in_future(tx, locked_at or tx.now),
    )
    return Step(baccarat.progress(()), placed)


def _is_next(shoe: ShoeState, shoe_number: int | None, number: int | None) -> bool:
    return shoe_number in (None, shoe.record.number) and number in (None, shoe.next_number)


def _in_progress(tx: TableTransaction) -> tuple[HandInProgress, tuple[baccarat.Card, ...], list[PlacedBet]]:
    require_dealer(tx)
    hand = tx.hand_in_progress
    if hand is None:
        raise WrongState("no_hand_in_progress", "No hand is being dealt; lock the bets first.")
    return hand, baccarat.parse_cards(hand.cards), locked_bets(hand, tx.seated_patrons)


def locked_bets(hand: HandInProgress, seated_patrons: Mapping[int, SeatedPatron]) -> list[PlacedBet]:
    return [PlacedBet(seated_patrons[position], *rest) for position, *rest in hand.bets]


def _keep_cards(hand: HandInProgress, cards: Sequence[baccarat.Card]) -> None:
    hand.cards = baccarat.format_cards(cards)
    hand.save(update_fields=["cards"])


def _finish(tx: TableTransaction, hand: HandInProgress) -> None:
    hand.delete()
    tx.hand_in_progress = None


def deal_card(tx: TableTransaction, card: baccarat.Card, *, place: int | None = None) -> Step:
    """Add the next card; the last one settles the hand. `place`, from 1, guards against a lost or repeated card."""
    if tx.by_device and tx.hand_in_progress is None:
        lock_bets(tx, ())
    hand, cards, bets = _in_progress(tx)
    if place not in (None, len(cards) + 1):
        raise WrongState(
            "card_out_of_turn",
            "The next card is number {count} of the hand, not {place}.",
            count=len(cards) + 1,
            place=place,
        )
    shoe, cards = tx.require_shoe(), (*cards, card)
    if shoe.cards:
        shoe.cards.check(cards)
    progress = baccarat.progress(cards)
    # Ask now for a rank or suit that a pair bet will need, not when the last card comes.
    for bet in bets:
        shoe.table_rules.wager(bet.wager).check_cards(progress.player_cards, progress.banker_cards)
    if progress.outcome is None:
        _keep_cards(hand, cards)
        return Step(progress, bets)
    settled = finish_hand(tx, progress.outcome, bets, reason=hand.override_reason)
    _finish(tx, hand)
    return Step(progress, bets, settled)


def deal_whole_hand(
    tx: TableTransaction,
    outcome: baccarat.Outcome,
    bets: Sequence[BetRequest] = (),
    *,
    shoe: int | None = None,
    number: int | None = None,
    dealt_at: datetime | None = None,
    **details: Any,
) -> SettledHand:
    """Enter a whole hand. At a table with a device, it can finish the hand in progress and settle its locked bets.

    A device's hand does so unless it names another. A dealer's must have that hand's number and the same bets.
    """
    if bets:
        May.DEAL.require(tx.actor)
    may_finish = tx.by_device or number is not None
    if may_finish and tx.hand_in_progress and _is_next(tx.require_shoe(), shoe, number) and has_device(tx.table):
        hand, cards, locked = _in_progress(tx)
        asked = list(map(BetRequest.of, locked))
        if tx.by_device or set(asked) == set(bets):
            _require_same_hand(tx, hand, cards, outcome, dealt_at)
            _finish(tx, hand)
            bets, shoe, number = asked, tx.require_shoe().record.number, tx.require_shoe().next_number
            details["overridden_for"] = hand.override_reason
    return deal_hand(tx, outcome, bets, shoe=shoe, number=number, dealt_at=dealt_at, **details)


def _require_same_hand(
    tx: TableTransaction,
    hand: HandInProgress,
    cards: Sequence[baccarat.Card],
    outcome: baccarat.Outcome,
    dealt_at: datetime | None,
) -> None:
    if [card.rank for card in outcome.cards[: len(cards)]] != [card.rank for card in cards]:
        raise WrongState(
            "hand_in_progress",
            "The hand being dealt began with other cards: {cards}. Take those back, or cancel it.",
            cards=baccarat.format_cards(cards),
        )
    if tx.by_device and dealt_at and dealt_at < hand.locked_at - LOCK_SLACK:
        raise WrongState(
            "dealt_before_lock",
            "This hand was dealt before the bets were locked, so it cannot settle them. Send it again once they are "
            "unlocked, or check the device's clock.",
        )


def take_back_card(tx: TableTransaction) -> Step:
    hand, cards, bets = _in_progress(tx)
    if not cards:
        raise WrongState("no_card_dealt", "This hand has no card to take back.")
    _keep_cards(hand, cards[:-1])
    if tx.by_device and not cards[:-1] and not bets:
        # Only that card began the hand, so the dealer can lock bets again.
        _finish(tx, hand)
    tx.post(EntryKind.CARD_TAKEN_BACK, memo=f"{cards[-1]}, card {len(cards)} of the hand, was taken back.")
    return Step(baccarat.progress(cards[:-1]), bets)


def _returned_stakes(bets: Sequence[PlacedBet]) -> str:
    def staked(bet: PlacedBet) -> str:
        chips = currency().text(bet.stake_minor) + " in rolling chips" * (bet.chip_set == ChipSet.ROLLING)
        return f"{chips} and a coupon of {currency().text(bet.coupon_minor)}" if bet.coupon_minor else chips

    stakes = ", ".join(f"seat {bet.seated.seat} {staked(bet)} on {bet.wager}" for bet in bets)
    return f"Stakes returned: {stakes or 'none'}."


def cancel_hand(tx: TableTransaction, *, reason: str | None = None) -> None:
    """Return the stakes and forget the cards, as never dealt. The audit trail keeps both."""
    hand, cards, bets = _in_progress(tx)
    memo = f"{_returned_stakes(bets)} Cards entered: {baccarat.format_cards(cards) or 'none'}."
    tx.post(EntryKind.HAND_CANCELLED, memo=f"{clean_reason(reason)} {memo}" if reason else memo)
    _finish(tx, hand)


def misdeal(
    tx: TableTransaction,
    cards: Sequence[baccarat.Card] = (),
    *,
    unseen: int = 0,
    reason: str,
    shoe: ShoeState | None = None,
) -> Discard:
    """Record a hand that uses up its cards and settles nothing. Cards already entered count with `cards`."""
    memo = clean_reason(reason)
    if tx.hand_in_progress and tx.hand_in_progress.locked_at <= tx.action_time:
        hand, entered, bets = _in_progress(tx)
        cards, memo = [*entered, *cards], f"{memo} {_returned_stakes(bets)}"
        _finish(tx, hand)
    return discard(tx, Discard.Cause.MISDEAL, cards, unseen=unseen, memo=memo, shoe=shoe)
