"""The forms that approve, decline and withdraw a request, and what lets another form's action wait for approval."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.pit.forms.base import Action
from casino.pit.forms.fields import ReasonField
from casino.staff.roles import May
from tables.approvals import decisions
from tables.approvals.requests import find_request, or_ask
from tables.models import ApprovalRequest
from tables.patrons.mentions import with_cards


def _what(request: ApprovalRequest) -> str:
    return with_cards(request.entry.memo)


def waits_in_words(request: ApprovalRequest) -> str:
    return _("Another pit boss or cage clerk is asked to approve this, and it waits until then: %s") % _what(request)


def left_waiting(form: Action, request: ApprovalRequest) -> str:
    """Say what waits, and keep the form from calling it done."""
    form.outcome = _("Sent for approval. %s")
    return waits_in_words(request)


def may_wait(perform: Callable[..., str]) -> Callable[..., str]:
    """Decorate a form's `perform`, so that an action which needs a second person is asked for and not refused."""

    @wraps(perform)
    def perform_or_ask(form: Action, **values: Any) -> str:
        done = or_ask(form.user, lambda: perform(form, **values))
        return left_waiting(form, done) if isinstance(done, ApprovalRequest) else done

    return perform_or_ask


class DecideRequest(Action):
    needs = (May.APPROVE,)
    confirms = False
    # A correction's transfers could tell the cage what a tray holds.
    shows_ledger = False
    trial: ClassVar[dict[str, Any] | None] = {"reason": ""}

    reason = ReasonField(label=_("Note"), required=False, help_text=_("Optional. It stays on record."))

    def prepare(self, **route: Any) -> None:
        self.asked = find_request(route["id"], self.user)
        self.subject, self.back = _("Request %s") % self.asked.pk, reverse("approval", args=[self.asked.pk])
        self.question = _("%(who)s asks: %(what)s") % {"who": self.asked.entry.actor, "what": _what(self.asked)}


class ApproveRequest(DecideRequest):
    title = _("Approve a request")
    button = _("Approve")

    def perform(self, **values: Any) -> str:
        approved = decisions.approve(self.asked.pk, self.user, reason=values["reason"] or "")
        return f"{_('Approved: %s') % _what(approved)} {approved.decision.entry.memo}".strip()


class DeclineRequest(DecideRequest):
    title = _("Decline a request")
    button = _("Decline")

    def perform(self, **values: Any) -> str:
        return _("Declined: %s") % _what(decisions.decline(self.asked.pk, self.user, reason=values["reason"] or ""))


class WithdrawRequest(DecideRequest):
    needs = (May.USE_OWN_ACCOUNT,)
    title = _("Withdraw your request")
    button = _("Withdraw")

    def perform(self, **values: Any) -> str:
        return _("Withdrawn: %s") % _what(decisions.withdraw(self.asked.pk, self.user, reason=values["reason"] or ""))
