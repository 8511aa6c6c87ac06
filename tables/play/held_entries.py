"""Held entries: requests that a dealer recorded and the books did not take, until a pit boss decides them."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet

from casino.core.db.queries import first_or_404
from casino.core.errors import DomainError, WrongState
from casino.core.text import clean_label, clean_reason
from casino.staff import idempotency
from casino.staff.models import IdempotencyKey, User
from casino.staff.roles import May
from ledger.journal import Stamp
from tables.dealers import dealer_at
from tables.kinds import EntryKind
from tables.models import HeldDecision, HeldEntry
from tables.patrons.cards import mention, patron_with_card
from tables.patrons.mentions import whole_words
from tables.play import shoe_holder
from tables.transaction import TableTransaction, table_transaction

Outcome = HeldDecision.Outcome


def whole_entries() -> QuerySet[HeldEntry]:
    decisions = HeldDecision.objects.select_related("entry__actor").order_by("pk")
    entries = HeldEntry.objects.select_related("entry__actor", "table", "keyed_by", "sent_by", "patron")
    return entries.prefetch_related(Prefetch("decisions", decisions))


def undecided() -> QuerySet[HeldEntry]:
    return HeldEntry.objects.filter(decisions__held=None)


def find_held(held_id: int) -> HeldEntry:
    found = whole_entries().filter(pk=held_id)
    return first_or_404(found, "unknown_held_entry", "There is no held entry {held_id}.", held_id=held_id)


def decision_on(held: HeldEntry) -> HeldDecision | None:
    """Return the latest decision on a held entry. There can be two, since a dismissed one can still be booked."""
    return max(held.decisions.all(), key=lambda decision: decision.pk, default=None)


def detail_of(held: HeldEntry) -> str:
    """Return why an entry was held. Only its own patron's id becomes a card, since a dealer writes and reads it."""
    return held.entry.memo.replace(mention(held.patron.pk), held.patron.card) if held.patron else held.entry.memo


def original_request(held: HeldEntry) -> IdempotencyKey | None:
    """Return the idempotency key of a held request that took effect after all, or None.

    Call this before deciding the held entry, since deciding uses the key up.
    """
    used = IdempotencyKey.objects.filter(user__in=[held.keyed_by_id, held.sent_by_id], key=held.key)
    # Its delivery may have been sent under the same key.
    return used.exclude(result_id=held.pk or 0).first()


def draft(tx: TableTransaction, *, key: str, route: str, request: Mapping[str, Any], **fields: Any) -> HeldEntry:
    """Make a held entry without storing it. The request is kept as text, so that even a malformed one can be held."""
    key, route = idempotency.require_key(key), clean_label(route, what="route", longest=200)
    text = json.dumps(request, default=str, ensure_ascii=False).encode(errors="replace").decode()
    return HeldEntry(table=tx.table, key=key, route=route, request=text, **fields)


def hold(tx: TableTransaction, held: HeldEntry, *, keyed_at: datetime | None, detail: str) -> None:
    """Store a held entry on the day when it was keyed, or on today if that day has been signed off.

    Any dealer may deliver one, at any table, open or closed. If they were not that table's dealer, it changes nothing
    there until it is booked.
    """
    May.DEAL.require(tx.actor)
    created_at = tx.table.rule_versions.get(version=1).occurred_at
    at = keyed_at if keyed_at and created_at <= keyed_at <= tx.now else tx.now
    day = tx.days.at(tx.now if tx.days.at(at).signed_off else at).day
    if not (May.SUPERVISE_DEALERS.allows(tx.actor) or _has_dealt(tx, at)):
        held.passes_shoe, held.commission = False, []
    _take_card_out(tx, held)
    stamp = tx.stamp(at=at, day=day)._replace(custodian_id=None, period=None)
    memo = detail and clean_reason(detail)
    if held.patron:
        memo = whole_words([held.patron.card]).sub(mention(held.patron.pk), memo)
    tx.post(EntryKind.ENTRY_HELD, held, stamp=stamp, memo=memo)
    if held.passes_shoe:
        shoe_holder.replay(tx, since=at)


def _has_dealt(tx: TableTransaction, at: datetime) -> bool:
    """Whether the actor is the table's dealer now or was at that time, or the table had none."""
    dealer_then = dealer_at(tx.table, at)
    return dealer_then is None or (tx.actor and tx.actor.pk) in (tx.table.dealer_id, dealer_then)


def _take_card_out(tx: TableTransaction, held: HeldEntry) -> None:
    body = held.body
    card = body.pop("patron", None)
    if type(card) in (str, int):
        # What cannot be a card number stays in the request, for the pit boss to see.
        with suppress(DomainError):
            held.patron = patron_with_card(str(card), tx.journal)
            held.request = json.dumps(body, ensure_ascii=False)


def record_decision(
    tx: TableTransaction, held: HeldEntry, outcome: Outcome, reason: str, result_id: int | None = None
) -> None:
    May.DECIDE_HELD.require(tx.actor)
    kind = EntryKind.HELD_DISMISSED if outcome == Outcome.DISMISSED else EntryKind.HELD_BOOKED
    decision = HeldDecision(held_id=held.pk, outcome=outcome, result_id=result_id)
    tx.post(kind, decision, stamp=tx.stamp_like(Stamp.of(held.entry)), memo=clean_reason(reason))
    if held.passes_shoe:
        shoe_holder.replay(tx, since=held.occurred_at)


def _use_up_key(held: HeldEntry, result_id: int | None) -> None:
    """Use up a held request's key, so that a copy which is still on its way is refused."""
    for user in {held.keyed_by, held.sent_by}:
        if not IdempotencyKey.objects.filter(user=user, key=held.key).exists():
            idempotency.once(user=user, key=held.key, request=held.pk, act=lambda: idempotency.Answer({}, result_id))


@transaction.atomic
def decide(
    held_id: int,
    actor: User | None,
    *,
    reason: str,
    find_copy: Callable[[HeldEntry], int | None],
    enter: Callable[[HeldEntry], int | None] | None,
) -> HeldEntry:
    """Book a held entry by calling `enter`, or dismiss it if `enter` is None, unless it is already in the books.

    `find_copy` returns the id of any entry that already records the same thing, and `enter` that of the new entry.
    """
    with table_transaction(find_held(held_id).table, actor) as tx:
        May.DECIDE_HELD.require(tx.actor)
    held = find_held(held_id)
    earlier = decision_on(held)
    if earlier and (earlier.outcome != Outcome.DISMISSED or enter is None):
        raise WrongState(
            "already_decided",
            "Held entry {held_id} is {outcome}.",
            held_id=held_id,
            outcome=earlier.get_outcome_display(),
        )
    original = None if earlier else original_request(held)
    result_id = original.result_id if original else find_copy(held)
    if original or result_id:
        outcome = Outcome.ALREADY_BOOKED
    else:
        outcome, result_id = (Outcome.BOOKED, enter(held)) if enter else (Outcome.DISMISSED, None)
    if not earlier and not original:
        _use_up_key(held, result_id)
    with table_transaction(held.table, actor) as tx:
        record_decision(tx, held, outcome, reason, result_id)
    return find_held(held_id)
