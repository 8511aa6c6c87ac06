"""Starting and ending shoes."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Max

from casino.core.errors import AgainstRules, WrongState
from tables.baccarat import Card, burn_count, format_cards, parse_cards
from tables.commission import ious
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import EntryKind
from tables.models import CommissionPayment, Discard, Shoe, ShoeEnd
from tables.state import ShoeState
from tables.terms import Burn


def begin_shoe(desk: Desk, *, label: str = "", counts_cards: bool = True) -> ShoeState:
    """Record a shoe under the table's current rules, with none of the checks that live play adds."""
    if desk.last_shoe_number is None:
        desk.last_shoe_number = Shoe.objects.filter(table=desk.table).aggregate(n=Max("number"))["n"] or 0
    desk.last_shoe_number += 1
    shoe = Shoe(
        table_id=desk.table.pk,
        number=desk.last_shoe_number,
        rules=desk.table.rules,
        imported=desk.imported,
        label=label,
        first_day=desk.stamp().gaming_day,
        first_holder=None if desk.imported else desk.table.shoe_holder,
        counts_cards=counts_cards,
    )
    desk.post(EntryKind.SHOE_STARTED, shoe)
    return ShoeState.fresh(shoe)


def start_shoe(desk: Desk, *, turned_card: Card | None = None) -> ShoeState:
    """Start a shoe and burn as the rules say. Where a turned card decides the burn, it counts only if given."""
    require_dealer(desk)
    if desk.shoe:
        raise WrongState("shoe_under_way", f"Shoe {desk.shoe.record.number} is under way; end it first.")
    desk.shoe = shoe = begin_shoe(desk)
    desk.change_table(shoe=shoe.record)
    if turned_card and shoe.terms.burn is Burn.NONE:
        raise AgainstRules("no_burn", f"{desk.table}'s rules burn no card at the start of a shoe.")
    if turned_card:
        unseen = burn_count(turned_card) if shoe.terms.burn is Burn.TURNED_CARD else 0
        discard(desk, Discard.Cause.BURN, [turned_card], unseen=unseen)
    elif shoe.terms.burn is Burn.ONE_CARD:
        discard(desk, Discard.Cause.BURN, unseen=1)
    return shoe


def discard(
    desk: Desk,
    cause: Discard.Cause,
    cards: Sequence[Card] = (),
    *,
    unseen: int = 0,
    memo: str = "",
    shoe: ShoeState | None = None,
) -> Discard:
    """Take cards out of a shoe, by default the one under way, settling nothing."""
    require_dealer(desk)
    shoe = shoe or desk.require_shoe()
    if not cards and not unseen and cause != Discard.Cause.MISDEAL:
        raise AgainstRules("no_cards", "Give the cards that were seen, or how many went unseen.")
    if shoe.cards:
        on_the_table = parse_cards(desk.hand_in_progress.cards) if desk.hand_in_progress and shoe is desk.shoe else ()
        shoe.cards.check([*on_the_table, *cards], unseen=unseen)
        shoe.cards.take(cards, unseen=unseen)
    record = Discard(shoe=shoe.record, cause=cause, cards=format_cards(cards), unseen=unseen)
    desk.post(EntryKind.CARDS_DISCARDED, record, memo=memo)
    return record


def show_cut_card(desk: Desk, *, in_hand: int | None = None, shoe: ShoeState | None = None) -> None:
    """The hand being dealt, or about to be, is finished, and one more follows it."""
    require_dealer(desk)
    shoe = shoe or desk.require_shoe()
    if shoe.record.last_hand is not None:
        raise WrongState("cut_card_shown", f"The cut card has shown; hand {shoe.record.last_hand} is the last.")
    desk.flush()
    if desk.backdated and not in_hand:
        dealt = shoe.record.hands.filter(entry__occurred_at__lte=desk.stamp().occurred_at)
        in_hand = dealt.aggregate(number=Max("number", default=0))["number"] + 1
    post_cut_card(desk, shoe.record, in_hand or shoe.next_number)


def post_cut_card(desk: Desk, shoe: Shoe, in_hand: int, **posting: Any) -> None:
    shoe.last_hand = in_hand + 1
    shoe.save(update_fields=["last_hand"])
    desk.post(EntryKind.CUT_CARD_SHOWN, memo=f"Shoe {shoe.number}, in hand {in_hand}.", **posting)


def end_shoe(desk: Desk, paid: Mapping[int, int] | None = None) -> list[ious.Collected]:
    """End the shoe and collect every IOU. `paid` gives, by position, what those who paid less handed over."""
    require_dealer(desk)
    shoe = desk.require_shoe()
    desk.require_between_hands()
    stays = sorted(desk.stays.values(), key=lambda stay: desk.table.seats.index(stay.seat))
    collected = ious.collect(desk, stays, CommissionPayment.Occasion.SHOE_END, paid or {})
    post_end(desk, shoe.record)
    return collected


def post_end(desk: Desk, shoe: Shoe, **posting: Any) -> None:
    desk.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=shoe, revision=ShoeEnd.next_revision(shoe=shoe)), **posting)
    desk.change_table(shoe=None)
    desk.shoe = None
