"""Starting and ending shoes."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Max

from casino.core.errors import AgainstRules, WrongState
from tables.baccarat import Card, burn_count, format_cards, parse_cards
from tables.credit import ious
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import CommissionPayment, Discard, Shoe, ShoeEnd
from tables.rules import Burn
from tables.state import ShoeState
from tables.transaction import TableTransaction


def begin_shoe(tx: TableTransaction, *, label: str = "", counts_cards: bool = True) -> ShoeState:
    """Record a shoe under the table's current rules, with none of the checks that live play adds."""
    if tx.last_shoe_number is None:
        tx.last_shoe_number = Shoe.objects.filter(table=tx.table).aggregate(n=Max("number"))["n"] or 0
    tx.last_shoe_number += 1
    shoe = Shoe(
        table_id=tx.table.pk,
        number=tx.last_shoe_number,
        rules=tx.table.rules,
        imported=tx.imported,
        label=label,
        first_day=tx.stamp().gaming_day,
        first_holder=None if tx.imported else tx.table.shoe_holder,
        counts_cards=counts_cards,
    )
    tx.post(EntryKind.SHOE_STARTED, shoe)
    return ShoeState.fresh(shoe)


def start_shoe(tx: TableTransaction, *, turned_card: Card | None = None) -> ShoeState:
    """Start a shoe and burn as the rules say. Where a turned card decides the burn, it counts only if given."""
    require_dealer(tx)
    if tx.shoe:
        raise WrongState("shoe_under_way", "Shoe {number} is under way; end it first.", number=tx.shoe.record.number)
    tx.shoe = shoe = begin_shoe(tx)
    tx.change_table(shoe=shoe.record)
    if turned_card and shoe.table_rules.burn is Burn.NONE:
        raise AgainstRules("no_burn", "{table}'s rules burn no card at the start of a shoe.", table=tx.table)
    if turned_card:
        unseen = burn_count(turned_card) if shoe.table_rules.burn is Burn.TURNED_CARD else 0
        discard(tx, Discard.Cause.BURN, [turned_card], unseen=unseen)
    elif shoe.table_rules.burn is Burn.ONE_CARD:
        discard(tx, Discard.Cause.BURN, unseen=1)
    return shoe


def discard(
    tx: TableTransaction,
    cause: Discard.Cause,
    cards: Sequence[Card] = (),
    *,
    unseen: int = 0,
    memo: str = "",
    shoe: ShoeState | None = None,
) -> Discard:
    """Take cards out of a shoe, by default the one under way, settling nothing."""
    require_dealer(tx)
    shoe = shoe or tx.require_shoe()
    if not cards and not unseen and cause != Discard.Cause.MISDEAL:
        raise AgainstRules("no_cards", "Give the cards that were seen, or how many went unseen.")
    if shoe.cards:
        on_the_table = parse_cards(tx.hand_in_progress.cards) if tx.hand_in_progress and shoe is tx.shoe else ()
        shoe.cards.check([*on_the_table, *cards], unseen=unseen)
        shoe.cards.take(cards, unseen=unseen)
    record = Discard(shoe=shoe.record, cause=cause, cards=format_cards(cards), unseen=unseen)
    tx.post(EntryKind.CARDS_DISCARDED, record, memo=memo)
    return record


def show_cut_card(tx: TableTransaction, *, in_hand: int | None = None, shoe: ShoeState | None = None) -> None:
    """The hand being dealt, or about to be, is finished, and one more follows it."""
    require_dealer(tx)
    shoe = shoe or tx.require_shoe()
    if shoe.record.last_hand is not None:
        raise WrongState(
            "cut_card_shown", "The cut card has shown; hand {last_hand} is the last.", last_hand=shoe.record.last_hand
        )
    if tx.backdated and not in_hand:
        dealt = shoe.record.hands.filter(entry__occurred_at__lte=tx.stamp().occurred_at)
        in_hand = dealt.aggregate(number=Max("number", default=0))["number"] + 1
        if (latest := max(shoe.numbers - shoe.free_numbers, default=0)) > in_hand + 1:
            raise WrongState(
                "played_since",
                "That would make hand {last} the shoe's last, but hand {latest} has been dealt.",
                last=in_hand + 1,
                latest=latest,
            )
    post_cut_card(tx, shoe.record, in_hand or shoe.next_number)


def post_cut_card(tx: TableTransaction, shoe: Shoe, in_hand: int, **posting: Any) -> None:
    shoe.last_hand = in_hand + 1
    shoe.save(update_fields=["last_hand"])
    tx.post(EntryKind.CUT_CARD_SHOWN, memo=f"Shoe {shoe.number}, in hand {in_hand}.", **posting)


def end_shoe(tx: TableTransaction, paid: Mapping[int, int] | None = None) -> list[ious.Collected]:
    """End the shoe and collect every IOU. `paid` gives, by position, what those who paid less handed over."""
    require_dealer(tx)
    shoe = tx.require_shoe()
    tx.require_between_hands()
    seated_patrons = sorted(tx.seated_patrons.values(), key=lambda seated: tx.table.seats.index(seated.seat))
    collected = ious.collect(tx, seated_patrons, CommissionPayment.Occasion.SHOE_END, paid or {})
    post_end(tx, shoe.record)
    return collected


def post_end(tx: TableTransaction, shoe: Shoe, **posting: Any) -> None:
    tx.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=shoe, revision=ShoeEnd.next_revision(shoe=shoe)), **posting)
    tx.change_table(shoe=None)
    tx.shoe = None
