"""Entering a hand card by card: lock the bets, then deal until it settles."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from casino.core.errors import WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from tables import baccarat
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import Discard, HandInProgress
from tables.play.hands import BetRequest, checked_override, finish_hand, place_bets, shoe_for_next_hand
from tables.play.settlement import PlacedBet, SettledHand, check_bets, require_keyed
from tables.play.shoes import discard
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction


class Step(NamedTuple):
    progress: baccarat.Progress
    bets: list[PlacedBet]
    settled: SettledHand | None = None


def lock_bets(tx: TableTransaction, bets: Sequence[BetRequest], *, override_reason: str | None = None) -> Step:
    require_dealer(tx)
    reason = checked_override(tx, override_reason)
    shoe, placed = shoe_for_next_hand(tx, overridden=bool(reason)), place_bets(tx, bets)
    if placed:
        require_keyed(tx, tx.table.box_id)
    check_bets(shoe.table_rules, placed, overridden=bool(reason))
    tx.hand_in_progress = HandInProgress.objects.create(
        table=tx.table,
        bets=[[bet.seated.position_id, bet.wager, bet.stake_minor] for bet in placed],
        override_reason=reason,
        locked_at=tx.now,
    )
    return Step(baccarat.progress(()), placed)


def _in_progress(tx: TableTransaction) -> tuple[HandInProgress, tuple[baccarat.Card, ...], list[PlacedBet]]:
    require_dealer(tx)
    hand = tx.hand_in_progress
    if hand is None:
        raise WrongState("no_hand_in_progress", "No hand is being dealt; lock the bets first.")
    return hand, baccarat.parse_cards(hand.cards), locked_bets(hand, tx.seated_patrons)


def locked_bets(hand: HandInProgress, seated_patrons: Mapping[int, SeatedPatron]) -> list[PlacedBet]:
    return [PlacedBet(seated_patrons[position], wager, stake) for position, wager, stake in hand.bets]


def _keep_cards(hand: HandInProgress, cards: Sequence[baccarat.Card]) -> None:
    hand.cards = baccarat.format_cards(cards)
    hand.save(update_fields=["cards"])


def _finish(tx: TableTransaction, hand: HandInProgress) -> None:
    hand.delete()
    tx.hand_in_progress = None


def deal_card(tx: TableTransaction, card: baccarat.Card, *, place: int | None = None) -> Step:
    """Add the next card; the last one settles the hand. `place`, from 1, guards against a lost or repeated card."""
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
    # Ask now for a rank that a pair bet will need, not when the last card comes.
    for bet in bets:
        shoe.table_rules.wager(bet.wager).require_ranks(progress.player_cards, progress.banker_cards)
    if progress.outcome is None:
        _keep_cards(hand, cards)
        return Step(progress, bets)
    settled = finish_hand(tx, progress.outcome, bets, reason=hand.override_reason)
    _finish(tx, hand)
    return Step(progress, bets, settled)


def take_back_card(tx: TableTransaction) -> Step:
    hand, cards, bets = _in_progress(tx)
    if not cards:
        raise WrongState("no_card_dealt", "This hand has no card to take back.")
    _keep_cards(hand, cards[:-1])
    tx.post(EntryKind.CARD_TAKEN_BACK, memo=f"{cards[-1]}, card {len(cards)} of the hand, was taken back.")
    return Step(baccarat.progress(cards[:-1]), bets)


def _returned_stakes(bets: Sequence[PlacedBet]) -> str:
    stakes = ", ".join(f"seat {b.seated.seat} {currency().text(b.stake_minor)} on {b.wager}" for b in bets)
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
