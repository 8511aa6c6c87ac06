"""Asking a second person to approve something that is above the casino's approval limit.

A service that finds a sum above `limit_for(actor)` raises `ApprovalNeeded` with a `Draft`, and its route or form
stores that through `or_ask`. `decisions.CARRY_OUT` says how each kind is done once it is approved.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from casino.core.db.queries import first_or_404
from casino.core.errors import WrongState
from casino.core.house import house
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from tables.kinds import EntryKind
from tables.models import ApprovalDecision, ApprovalRequest

Result = TypeVar("Result")
Outcome = ApprovalDecision.Outcome

_ENTRY_KINDS = {
    Outcome.APPROVED: EntryKind.APPROVAL_GIVEN,
    Outcome.DECLINED: EntryKind.APPROVAL_DECLINED,
    Outcome.WITHDRAWN: EntryKind.APPROVAL_WITHDRAWN,
}
_is_approved = ContextVar("is_approved", default=False)


class ApprovalKind(StrEnum):
    """What can be asked for. These values are stored: never rename one."""

    CREDIT_LIMIT = "credit_limit"
    WRITE_OFF = "write_off"
    CORRECTION = "correction"
    UNDO_MERGE = "undo_merge"
    UNDO_IMPORT = "undo_import"
    APPROVAL_LIMIT = "approval_limit"
    TRIP_SETTLEMENT = "trip_settlement"
    OPENING_FRONT_MONEY = "opening_front_money"


class Draft(NamedTuple):
    """A request that is not stored yet. Two with the same kind and terms ask for the same thing."""

    kind: ApprovalKind
    terms: dict[str, Any]
    summary: str
    amount_minor: int | None
    patron_id: int | None = None
    reason: str = ""


class ApprovalNeeded(WrongState):
    """An action needs a second person. With a `draft` it can wait for one, and with none it is refused."""

    def __init__(self, template: str, /, *, draft: Draft | None = None, **params: object) -> None:
        super().__init__("approval_needed", template, **params)
        self.draft = draft


def out_of_date(template: str, /, **params: object) -> WrongState:
    """Return the refusal of an approval whose request no longer fits the books."""
    return WrongState("approval_out_of_date", template, **params)


def limit_for(actor: User | None) -> int | None:
    """Return the most that this person may do alone, or None if nothing that they do now needs approval."""
    return None if actor is None or _is_approved.get() else house().approval_above_minor


@contextmanager
def approved() -> Iterator[None]:
    """Let the services in this block do what a second person has approved."""
    token = _is_approved.set(True)
    try:
        yield
    finally:
        _is_approved.reset(token)


def waiting() -> QuerySet[ApprovalRequest]:
    return ApprovalRequest.objects.filter(decision=None)


def visible_to(user: User | None) -> QuerySet[ApprovalRequest]:
    """Return the requests that this person may read, without their terms, which an upload makes long."""
    found = ApprovalRequest.objects.select_related("entry__actor", "patron", "decision__entry__actor").defer("terms")
    return found if May.SEE_APPROVALS.allows(user) else found.filter(entry__actor=user)


def find_request(request_id: int, user: User | None) -> ApprovalRequest:
    found = visible_to(user).filter(pk=request_id)
    return first_or_404(
        found, "unknown_approval", "There is no request for approval {request_id}.", request_id=request_id
    )


def approvals_of(entry_ids: Collection[int]) -> dict[int, ApprovalDecision]:
    """Return the approval behind each of these entries that has one."""
    if not (wanted := set(entry_ids)):
        return {}
    # An approved entry lies between its request and its decision.
    around = ApprovalDecision.objects.filter(pk__gt=min(wanted), request__lt=max(wanted)).select_related("entry__actor")
    given = around.filter(outcome=Outcome.APPROVED)
    return {entry_id: decision for decision in given for entry_id in wanted.intersection(decision.entry_ids)}


def ask(journal: Journal, actor: User | None, draft: Draft) -> ApprovalRequest:
    """Store a request in the house's journal, or return the one that already waits for the same thing."""
    assert actor is not None, "A command on the server needs no approval."
    terms = msgspec.json.decode(msgspec.json.encode(draft.terms))
    alike = waiting().filter(kind=draft.kind, patron=draft.patron_id, amount_minor=draft.amount_minor)
    # One whose requester can no longer do it would never be approved.
    for earlier in alike.filter(entry__actor__is_active=True, entry__actor__role=actor.role):
        if earlier.terms == terms:
            return earlier
    request = ApprovalRequest(
        kind=draft.kind.value,
        terms=terms,
        amount_minor=draft.amount_minor,
        patron_id=draft.patron_id,
        reason=draft.reason,
    )
    journal.log(EntryKind.APPROVAL_ASKED, draft.summary, actor_id=actor.pk, record=request)
    return request


@transaction.atomic
def or_ask(actor: User | None, act: Callable[[], Result]) -> Result | ApprovalRequest:
    """Return what `act` returns. If it needs a second person, undo it and return the request that now waits."""
    try:
        with transaction.atomic():
            return act()
    except ApprovalNeeded as needed:
        if needed.draft is None:
            raise
        with house_journal() as journal:
            return ask(journal, actor, needed.draft)


def record_decision(
    journal: Journal, request_id: int, actor: User | None, outcome: Outcome, memo: str, entry_ids: list[int]
) -> None:
    decision = ApprovalDecision(request_id=request_id, outcome=outcome.value, entry_ids=entry_ids)
    journal.log(_ENTRY_KINDS[outcome], memo, actor_id=actor.pk if actor else None, record=decision)


def withdraw_if_waiting(journal: Journal, request_id: int, actor: User | None, *, reason: str) -> None:
    """Withdraw a request in the house's journal, whoever made it, as when the upload that it covers is undone."""
    if waiting().filter(pk=request_id).exists():
        record_decision(journal, request_id, actor, Outcome.WITHDRAWN, reason and clean_reason(reason), [])
