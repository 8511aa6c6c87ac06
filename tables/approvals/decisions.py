"""Approving, declining and withdrawing a request. Each is decided once, under the lock of the house's book."""

from collections.abc import Callable, Iterable
from functools import cache

from django.db import transaction
from django.utils import timezone

from casino.core.days import Days
from casino.core.errors import DomainError, Forbidden, WrongState
from casino.core.text import clean_reason
from casino.staff.accounts import accounts_set_up
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import entries_posted, house_journal, lock_house_book
from ledger.models import Entry
from tables.approvals import approval_limit, requests
from tables.approvals.requests import (
    ApprovalKind,
    Outcome,
    find_request,
    out_of_date,
    record_decision,
    withdraw_if_waiting,
)
from tables.corrections import entries
from tables.credit import write_offs
from tables.files.imports import undoing
from tables.models import ApprovalRequest
from tables.patrons import limits, merging
from tables.premium import front_money, trips

# Each does an approved request in its requester's name, or refuses it. It may return a note for the decision's memo.
CARRY_OUT: dict[str, Callable[[ApprovalRequest], str | None]] = {
    ApprovalKind.CREDIT_LIMIT: limits.carry_out,
    ApprovalKind.WRITE_OFF: write_offs.carry_out,
    ApprovalKind.CORRECTION: entries.carry_out,
    ApprovalKind.UNDO_MERGE: merging.carry_out,
    ApprovalKind.UNDO_IMPORT: undoing.carry_out,
    ApprovalKind.APPROVAL_LIMIT: approval_limit.carry_out,
    ApprovalKind.TRIP_SETTLEMENT: trips.carry_out,
    ApprovalKind.OPENING_FRONT_MONEY: front_money.carry_out,
}


def _lock_waiting(request_id: int, actor: User) -> ApprovalRequest:
    lock_house_book()
    request = find_request(request_id, actor)
    if request.state != request.WAITING:
        raise WrongState(
            "already_decided",
            "Request {id} has been {outcome} already, by {name}.",
            id=request.pk,
            outcome=request.decision.get_outcome_display(),
            name=request.decision.entry.actor or "a command on the server",
        )
    return request


def _require_another(request: ApprovalRequest, actor: User) -> None:
    if request.entry.actor == actor:
        raise Forbidden("own_request", "Your own request needs another pit boss or cage clerk. You can withdraw it.")


def not_separate(asked: Iterable[ApprovalRequest], approver: User) -> dict[int, Forbidden]:
    """Return, by id, the refusal of each waiting request whose account may be in the same hands as the approver's.

    The requester may be acting as the approver now, and the approver may have acted as the requester when they asked.
    """
    days, now, refusals = Days(), timezone.now(), {}
    set_up = cache(accounts_set_up)
    for request in (each for each in asked if each.state == each.WAITING):
        requester = request.entry.actor
        assert requester is not None
        if approver.pk in set_up(since=days.at(now).starts_at)[requester.pk]:
            refusals[request.pk] = Forbidden(
                "account_not_separate",
                "{one} made or reset {other}'s account today, so someone else must approve this, or it must wait a "
                "day.",
                one=requester,
                other=approver,
            )
        elif requester.pk in set_up(since=days.at(min(request.entry.recorded_at, now)).starts_at)[approver.pk]:
            refusals[request.pk] = Forbidden(
                "account_not_separate",
                "{one} made or reset {other}'s account on or since the day of this request, so someone else must "
                "approve it. It can also be withdrawn, and asked for again on a later gaming day.",
                one=approver,
                other=requester,
            )
    return refusals


def _carry_out(request: ApprovalRequest, requester: User, approver: User) -> str | None:
    try:
        if not requester.is_active:
            raise out_of_date("{name}, who asked for it, has been disabled.", name=requester)
        with requests.approved():
            return CARRY_OUT[request.kind](request)
    except DomainError as error:
        # The refusal was worded for the requester, and the cage must not learn what a tray holds.
        is_hidden = error.code == "tray_too_low" and not May.SEE_PLAY.allows(approver)
        raise out_of_date(
            "This can no longer be done as it was asked. {cause} Decline it, and it can be asked for afresh.",
            cause="The tray did not hold that much." if is_hidden else error.sentence,
        ) from error


@transaction.atomic
def approve(request_id: int, actor: User, *, reason: str = "") -> ApprovalRequest:
    """Do what was asked, in the requester's name, if it can still be done as it was asked."""
    May.APPROVE.require(actor)
    request = _lock_waiting(request_id, actor)
    requester = request.entry.actor
    assert requester is not None
    _require_another(request, actor)
    if refusal := not_separate([request], actor).get(request.pk):
        raise refusal
    with entries_posted() as posted:
        note = _carry_out(request, requester, actor)
    made = Entry.objects.filter(pk__among=posted).order_by("pk").values_list("pk", flat=True)
    with house_journal() as journal:
        memo = " ".join(filter(None, (note, reason and clean_reason(reason))))
        record_decision(journal, request.pk, actor, Outcome.APPROVED, memo, list(made))
    return find_request(request_id, actor)


@transaction.atomic
def decline(request_id: int, actor: User, *, reason: str = "") -> ApprovalRequest:
    May.APPROVE.require(actor)
    _require_another(_lock_waiting(request_id, actor), actor)
    with house_journal() as journal:
        record_decision(journal, request_id, actor, Outcome.DECLINED, reason and clean_reason(reason), [])
    return find_request(request_id, actor)


@transaction.atomic
def withdraw(request_id: int, actor: User, *, reason: str = "") -> ApprovalRequest:
    requester = _lock_waiting(request_id, actor).entry.actor
    if requester != actor:
        raise Forbidden("not_your_request", "Only {name}, who asked for it, can withdraw it.", name=requester)
    with house_journal() as journal:
        withdraw_if_waiting(journal, request_id, actor, reason=reason)
    return find_request(request_id, actor)
