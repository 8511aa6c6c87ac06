"""The list of requests for a second person's approval, and each request's page."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.house import house
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import Column, Listing
from casino.staff.roles import May
from tables.approvals.decisions import not_separate
from tables.approvals.requests import ApprovalKind, find_request, visible_to
from tables.credit import markers
from tables.models import ApprovalDecision, ApprovalRequest, Patron
from tables.patrons.limits import raises_in
from tables.patrons.mentions import put_cards_in_memos


def _state_tag(asked: ApprovalRequest) -> str:
    if asked.state == asked.WAITING:
        return lists.tag(_("Waiting"), "warn")
    tone = "bad" if asked.state == ApprovalDecision.Outcome.DECLINED else ""
    return lists.tag(capfirst(asked.decision.get_outcome_display()), tone)


def _offered(request: PageRequest, asked: ApprovalRequest, *, is_barred: bool) -> list[tuple[Any, str]]:
    actions = {"approve": _("Approve"), "decline": _("Decline")} if May.APPROVE.allows(request.user) else {}
    if is_barred:
        actions.pop("approve", None)
    if asked.entry.actor == request.user:
        actions = {"withdraw": _("Withdraw")}
    offered = [(label, tags.returning_url(request, view, asked.pk)) for view, label in actions.items()]
    return offered if asked.state == asked.WAITING else []


class ApprovalFilters(lists.Filters):
    patron = lists.PatronFilter(field_name="patron")
    first, last = lists.day_range("entry__gaming_day")
    only = lists.StateFilter(
        {ApprovalRequest.WAITING: (_("Waiting"), Q(decision=None))}
        | {each.value: (capfirst(each.label), Q(decision__outcome=each)) for each in ApprovalDecision.Outcome}
    )


class ApprovalListing(Listing):
    entry__occurred_at = Column(_("Asked"), lambda at: tags.whole_days(tags.moment(at)), opens="approval")
    entry__actor = Column(_("By"), tags.name)
    entry__memo = Column(_("What"), tags.name)
    amount_minor = lists.money_column(_("Amount"))
    outcome = lists.computed_column(_("State"))
    actions = lists.actions_column()

    def before_render(self, request: PageRequest) -> None:
        put_cards_in_memos(row.record.entry for row in self.paginated_rows)
        self.barred = not_separate((row.record for row in self.paginated_rows), request.user)

    def render_outcome(self, record: ApprovalRequest) -> str:
        decided_by = record.state != record.WAITING and record.decision.entry.actor
        return lists.joined([_state_tag(record), decided_by and tags.name(decided_by)])

    def render_actions(self, record: ApprovalRequest) -> str:
        return lists.buttons(_offered(self.request, record, is_barred=record.pk in self.barred))


@page(May.SEE_APPROVALS)
def approval_list(request: PageRequest) -> HttpResponse:
    """List every request, with those that wait first."""
    rows = visible_to(request.user).alias(waits=Q(decision__isnull=True)).order_by("-waits", "-pk")
    limit_minor = house().approval_above_minor
    tiles = {} if limit_minor is None else {_("A second person is needed above"): limit_minor}
    filters = ApprovalFilters(request.GET, rows)
    return lists.list_page(request, _("Approvals"), filters, ApprovalListing, tabs="cage", tiles=tiles)


class LimitListing(Listing):
    patron = Column(_("Patron"), tags.card_and_name, linkify=lambda value: reverse("patron", args=[value.pk]))
    was_minor = lists.money_column(_("Limit when asked"))
    limit_minor = lists.money_column(_("Limit asked for"))

    def before_render(self, request: PageRequest) -> None:
        rows = [row.record for row in self.paginated_rows]
        patrons = Patron.objects.in_bulk([row["patron_id"] for row in rows])
        for row in rows:
            row["patron"] = patrons[row["patron_id"]]


@page(May.USE_OWN_ACCOUNT)
def approval(request: PageRequest, id: int) -> HttpResponse:
    asked = find_request(id, request.user)
    barred = not_separate([asked], request.user).get(id)
    context: dict[str, Any] = {
        "asked": asked,
        "state": _state_tag(asked),
        "actions": _offered(request, asked, is_barred=barred is not None),
        "barred": barred and May.APPROVE.allows(request.user) and barred.message,
    }
    if asked.kind == ApprovalKind.TRIP_SETTLEMENT and May.SEE_ALL_PATRONS.allows(request.user):
        context["trip"] = asked.terms["trip"]
    if asked.patron and May.SEE_ALL_PATRONS.allows(request.user):
        context |= {"patron": asked.patron.person, "markers_owed": markers.owed_minor(asked.patron.person)}
    elif (raises := raises_in(asked)) and May.SEE_ALL_PATRONS.allows(request.user):
        highest_first = [each._asdict() for each in sorted(raises, key=lambda each: -each.limit_minor)]
        context["limits"] = lists.paginated(request, LimitListing, highest_first)
    return render(request, "pit/approval.html", context)
