"""Starting and ending shoes, burning cards and showing the cut card, on time or late."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet

from casino.core.errors import AgainstRules, WrongState
from tables.baccarat import Card, burn_count, format_cards, parse_cards
from tables.credit import ious
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import (
    CommissionPayment,
    Discard,
    Position,
    Shoe,
    ShoeEnd,
    Table,
    time_of,
)
from tables.play import late
from tables.play.history import find_shoe
from tables.rules import Burn
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction

Occasion = CommissionPayment.Occasion


def start_shoe(tx: TableTransaction, *, turned_card: Card | None = None, overrule: bool = False) -> ShoeState:
    """Start a shoe, and burn as the rules say. Where a turned card decides the burn, it counts only if given.

    A late shoe ends where the table closed or, for a pit boss who may `overrule`, where the next shoe began.
    """
    require_dealer(tx)
    under_way, successor = tx.shoe, _successor(tx, overrule=overrule) if tx.backdated else None
    if under_way and not successor:
        raise WrongState("shoe_under_way", "Shoe {number} is under way; end it first.", number=under_way.record.number)
    tx.shoe = shoe = begin_shoe(tx)
    tx.change_table(shoe=shoe.record)
    if turned_card and shoe.table_rules.burn is Burn.NONE:
        raise AgainstRules("no_burn", "{table}'s rules burn no card at the start of a shoe.", table=tx.table)
    if turned_card:
        unseen = burn_count(turned_card) if shoe.table_rules.burn is Burn.TURNED_CARD else 0
        discard(tx, Discard.Cause.BURN, [turned_card], unseen=unseen)
    elif shoe.table_rules.burn is Burn.ONE_CARD:
        discard(tx, Discard.Cause.BURN, unseen=1)
    if ended_by := late.earliest(successor, late.closer_since(tx)):
        memo = "The shoe's start came late, and the shoe had ended by this time."
        post_end(tx, shoe.record, stamp=late.stamp_just_before(tx, ended_by), memo=memo)
    if under_way:
        tx.shoe = under_way
        tx.change_table(shoe=under_way.record)
    return shoe


def _successor(tx: TableTransaction, *, overrule: bool) -> Shoe | None:
    """With `overrule`, return the shoe that follows a late start. Otherwise refuse it if a shoe has ended since."""
    after = tx.action_time + late.CLOCK_SLACK
    if overrule and not shoes_at(tx.table, after).exists():
        successor: Shoe | None = live_shoes(tx.table).filter(started_at__gt=after).first()
        return successor
    ends = ShoeEnd.objects.standing().filter(late.since(tx), shoe__table=tx.table, shoe__imported=False)
    if ends.filter(entry__occurred_at__gt=after).exists():
        raise WrongState("shoe_under_way", "Another shoe has been dealt since that time.")
    return None


def begin_shoe(tx: TableTransaction, *, label: str = "", counts_cards: bool = True) -> ShoeState:
    """Record a shoe under the table's current rules, with none of the checks that live play adds."""
    if not tx.table.is_baccarat:
        raise WrongState(
            "not_baccarat", "{table} is a table of {game}, and records no shoes.", table=tx.table, game=tx.table.game
        )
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


def show_cut_card(
    tx: TableTransaction, *, in_hand: int | None = None, shoe: ShoeState | None = None, first: bool = False
) -> None:
    """Mark the shoe's last hand: the one being dealt, or about to be, is finished, and as a rule one more follows it.

    `first` says that the cut card came before that hand's first card.
    """
    require_dealer(tx)
    shoe = shoe or tx.require_shoe()
    if shoe.record.last_hand is not None:
        raise WrongState(
            "cut_card_shown", "The cut card has shown; hand {last_hand} is the last.", last_hand=shoe.record.last_hand
        )
    if tx.backdated and not in_hand:
        dealt = shoe.record.hands.filter(entry__occurred_at__lte=tx.action_time)
        in_hand = dealt.aggregate(number=Max("number", default=0))["number"] + 1
        last = in_hand + shoe.table_rules.hands_after_cut_card(first=first)
        if (latest := max(shoe.numbers - shoe.free_numbers, default=0)) > last:
            raise WrongState(
                "played_since",
                "That would make hand {last} the shoe's last, but hand {latest} has been dealt.",
                last=last,
                latest=latest,
            )
    post_cut_card(tx, shoe.record, in_hand or shoe.next_number, first=first)


def post_cut_card(tx: TableTransaction, shoe: Shoe, in_hand: int, *, first: bool, **posting: Any) -> None:
    shoe.last_hand = in_hand + shoe.rules.table_rules.hands_after_cut_card(first=first)
    shoe.save(update_fields=["last_hand"])
    where = "before" if first else "in"
    tx.post(EntryKind.CUT_CARD_SHOWN, memo=f"Shoe {shoe.number}, {where} hand {in_hand}.", **posting)


def end_shoe(tx: TableTransaction, paid: Mapping[int, int] | None = None) -> list[ious.Collected]:
    """End the shoe and collect every IOU. `paid` gives, by position, what those who paid less handed over."""
    require_dealer(tx)
    shoe = tx.require_shoe()
    tx.require_between_hands()
    seated_patrons = sorted(tx.seated_patrons.values(), key=lambda seated: tx.table.seats.index(seated.seat))
    collected = ious.collect(tx, seated_patrons, Occasion.SHOE_END, paid or {})
    post_end(tx, shoe.record)
    return collected


def end_shoe_uncollected(tx: TableTransaction, shoe: ShoeState) -> None:
    """End a shoe at the action's time and leave every IOU as it is, since a device cannot know what was paid."""
    _require_still_under_way(shoe, gone_on=_has_gone_on(tx, shoe.record))
    tx.require_between_hands()
    post_end(tx, shoe.record)


def _has_gone_on(tx: TableTransaction, shoe: Shoe) -> bool:
    dealt_since = late.is_long_ago(tx) and shoe.hands.standing().filter(late.since(tx)).exists()
    return shoe.pk != tx.table.shoe_id or dealt_since


def _require_still_under_way(shoe: ShoeState, *, gone_on: bool) -> None:
    if gone_on:
        raise WrongState("played_since", "Shoe {number} has been dealt from or ended since.", number=shoe.record.number)


def end_shoe_then(
    tx: TableTransaction, shoe: ShoeState, paid: Mapping[SeatedPatron, int], *, others_pay: bool, overrule: bool = False
) -> list[ious.Collected]:
    """End a shoe at the action's time, or with `overrule` just take the payments if play has gone on.

    `paid` may name patrons who have left since. With `others_pay`, anyone else pays all that they owed.
    """
    if tx.backdated is None:
        return end_shoe(tx, {seated.position_id: amount for seated, amount in paid.items()})
    record = shoe.record
    gone_on = _has_gone_on(tx, record)
    _require_still_under_way(shoe, gone_on=gone_on and not overrule)
    newcomers = Position.objects.filter(late.since(tx), pk__in=tx.seated_patrons, origin=None).values_list(
        "pk", flat=True
    )
    there = {tx.seated_patrons[position] for position in tx.seated_patrons.keys() - set(newcomers)}
    amounts = {tx.present(seated) or seated: amount for seated, amount in paid.items()}
    amounts = amounts if others_pay or gone_on else dict.fromkeys(there, 0) | amounts
    payers = {*amounts, *(there if others_pay else ())}
    seated_patrons = sorted(payers, key=lambda seated: (tx.table.seats.index(seated.seat), seated.position_id))
    by_position = {seated.position_id: amount for seated, amount in amounts.items()}
    collected = ious.collect(tx, seated_patrons, Occasion.EARLY if gone_on else Occasion.SHOE_END, by_position)
    if not gone_on:
        tx.require_between_hands()
        post_end(tx, record)
    return collected


def post_end(tx: TableTransaction, shoe: Shoe, **posting: Any) -> None:
    tx.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=shoe, revision=ShoeEnd.next_revision(shoe=shoe)), **posting)
    tx.change_table(shoe=None)
    tx.shoe = None


def shoe_then(tx: TableTransaction, number: int | None) -> ShoeState:
    """Return the shoe of that number, or else the one that was under way at the action's time."""
    shoe = None if number is None else find_shoe(tx.table, number)
    if tx.backdated is None:
        if shoe and shoe.pk != tx.table.shoe_id:
            raise WrongState("shoe_ended", "Shoe {number} has ended; give the time, as occurred_at.", number=number)
        return tx.require_shoe()
    at = tx.backdated.stamp.occurred_at
    begun = live_shoes(tx.table).filter(started_at__lte=at)
    shoe = shoe or begun.select_related("rules").last() or tx.require_shoe().record
    if shoe.imported:
        raise WrongState("shoe_imported", "Shoe {number} came from a hand log.", number=shoe.number)
    late.require_within_shoe(tx, shoe, at)
    return tx.reread(shoe)


def shoes_at(table: Table, at: datetime) -> QuerySet[Shoe]:
    """Return the shoe that was under way at a past time, if there was one."""
    ended = ShoeEnd.objects.standing().filter(shoe=OuterRef("pk"), entry__occurred_at__lt=at)
    return live_shoes(table).filter(~Exists(ended), started_at__lte=at)


def live_shoes(table: Table) -> QuerySet[Any]:
    """Return the shoes that were dealt at the table and not imported, in order of `started_at`."""
    return table.shoes.standing().filter(imported=False).alias(started_at=time_of()).order_by("started_at", "pk")
