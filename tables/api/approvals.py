"""Requests that wait for a second person, and the decisions on them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import Body, DayField, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes, Waiting
from casino.staff.models import User
from casino.staff.roles import May
from tables.api.fields import ReasonField
from tables.approvals import decisions, requests
from tables.approvals.requests import or_ask
from tables.models import ApprovalDecision, ApprovalRequest, Patron
from tables.patrons.limits import raises_in
from tables.patrons.mentions import put_cards_in_memos

routes = Routes("Approvals")


def or_wait(handler: Callable[..., Done]) -> Callable[..., Done | Waiting]:
    """Decorate a route's handler, so that an action which needs a second person is asked for and not refused."""

    @wraps(handler)
    def do_or_ask(user: User, **given: Any) -> Done | Waiting:
        done = or_ask(user, lambda: handler(user, **given))
        return done if isinstance(done, Done) else Waiting(done.pk)

    return do_or_ask


class ApprovalOutcome(serializers.Serializer):
    by = serializers.CharField(source="entry.actor", allow_null=True)
    at = MomentField(source="occurred_at")
    reason = serializers.CharField(source="entry.memo")
    entries = serializers.ListField(source="entry_ids", child=serializers.IntegerField(), help_text="Those it made.")


class Approval(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    kind = serializers.ChoiceField([kind.value for kind in requests.ApprovalKind])
    state = serializers.ChoiceField([ApprovalRequest.WAITING, *ApprovalDecision.Outcome.values])
    summary = serializers.CharField(source="entry.memo", help_text="What is asked for, in words.")
    amount = MoneyField(source="amount_minor", allow_null=True, help_text="Null for removing the approval limit.")
    patron = serializers.CharField(allow_null=True)
    reason = serializers.CharField()
    asked_by = serializers.CharField(source="entry.actor")
    asked_at = MomentField(source="occurred_at")
    gaming_day = DayField(source="entry.gaming_day")
    decision = ApprovalOutcome(allow_null=True)


def _with_cards(found: list[ApprovalRequest]) -> list[ApprovalRequest]:
    put_cards_in_memos(request.entry for request in found)
    return found


class ApprovalQuery(Paging):
    waiting = serializers.BooleanField(default=False, help_text="Only those that nobody has decided.")


class ApprovalList(serializers.Serializer):
    approvals = Approval(many=True, help_text="Newest first.")


@routes.get("approvals", may=May.SEE_APPROVALS, takes=ApprovalQuery, answers=ApprovalList)
def list_approvals(user: User, *, waiting: bool, **paging: Any) -> dict[str, Any]:
    """What has needed a second person, and what became of it."""
    found = requests.visible_to(user)
    return {"approvals": _with_cards(newest_first(found.filter(decision=None) if waiting else found, **paging))}


class AskedLimit(serializers.Serializer):
    patron = serializers.CharField()
    credit_limit = MoneyField(source="limit_minor")
    was = MoneyField(source="was_minor")


class WholeApproval(Approval):
    limits = serializers.SerializerMethodField(help_text="Each credit limit that it asks for.")

    @extend_schema_field(AskedLimit(many=True))
    def get_limits(self, request: ApprovalRequest) -> Any:
        raises = raises_in(request)
        cards = dict(Patron.objects.filter(pk__among=[each.patron_id for each in raises]).values_list("pk", "card"))
        return AskedLimit([each._asdict() | {"patron": cards[each.patron_id]} for each in raises], many=True).data


@routes.get("approvals/<id:id>", may=May.USE_OWN_ACCOUNT, answers=WholeApproval)
def get_approval(user: User, id: int) -> ApprovalRequest:
    """One request.

    A dealer can read only their own.
    """
    return _with_cards([requests.find_request(id, user)])[0]


class Remark(Body):
    reason = ReasonField(default="", allow_blank=True)


def _decided(request: ApprovalRequest) -> Done:
    return Done(_with_cards([request])[0], request.decision.pk)


@routes.post("approvals/<id:id>/approve", may=May.APPROVE, takes=Remark, answers=Approval)
def approve_request(user: User, id: int, *, reason: str) -> Done:
    """Approve another person's request, which is then carried out.

    It is refused if either of you made or reset the other's account that day, or if it no longer fits the books.
    """
    return _decided(decisions.approve(id, user, reason=reason))


@routes.post("approvals/<id:id>/decline", may=May.APPROVE, takes=Remark, answers=Approval)
def decline_request(user: User, id: int, *, reason: str) -> Done:
    """Decline another person's request."""
    return _decided(decisions.decline(id, user, reason=reason))


@routes.post("approvals/<id:id>/withdraw", may=May.USE_OWN_ACCOUNT, takes=Remark, answers=Approval)
def withdraw_request(user: User, id: int, *, reason: str) -> Done:
    """Withdraw your own request."""
    return _decided(decisions.withdraw(id, user, reason=reason))
