"""The "Needs attention" list, which the floor's, the cage's and each table's page show."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from casino.core.house import house
from casino.core.models import GamingDay
from casino.pit.tags import card_and_name, duration, money, slip_total
from casino.staff.models import User
from casino.staff.roles import May
from reports.floor import TableOverview
from reports.nightly import schedule
from reports.nightly.review import open_alerts
from tables.approvals.decisions import not_separate
from tables.approvals.requests import visible_to
from tables.credit import debts
from tables.custody import slips
from tables.kinds import AccountKind
from tables.models import Box, Occupancy, Patron, Signature, Slip, Table, TrayCount
from tables.patrons.exclusions import open_calls
from tables.patrons.mentions import put_cards_in_memos
from tables.patrons.restrictions import Restriction, restriction_now, restrictions_now
from tables.play.held_entries import undecided

_SHOWN_FOR = timedelta(days=7)
_OUTCOME_SHOWN_FOR = timedelta(days=1)
_ITEMS_UNFOLDED = 6
_LONG_RATING = timedelta(hours=12)


class Item(NamedTuple):
    """One line of the list, with the label and address of its button."""

    urgent: bool
    table: str | None
    text: str
    button: str
    url: str
    is_action: bool = False  # Only a pit boss is offered the button of an action.
    is_about_barred_patron: bool = False

    @property
    def order(self) -> tuple[bool, bool]:
        return not self.urgent, not self.is_about_barred_patron


def attention_items(today: GamingDay, overviews: Sequence[TableOverview], only: Table | None = None) -> list[Item]:
    """Return what needs anyone's attention on the whole floor, or at `only` one table, with urgent items first."""
    here = Q(table=only) if only else Q()
    unfinished = list(slips.unfinished_slips().filter(here).select_related("table").order_by("pk"))
    items = [
        *_call_items(only),
        *_barred_patron_items(overviews, only),
        *(() if only else _nightly_report_items(today)),
        *_alert_items(today, only),
        *_held_entry_items(only),
        *_slip_items(unfinished),
        *_tray_and_box_items(today, overviews, {slip.table_id for slip in unfinished if slip.kind == Slip.Kind.FILL}),
        *_unkeyed_box_items(today.day - _SHOWN_FOR, here),
        *_forgotten_rating_items(overviews),
        *_debt_items(only),
        *_unsigned_count_items(today.day - _SHOWN_FOR, here),
    ]
    return sorted(items, key=lambda item: item.order)


def folded(items: Sequence[Item]) -> dict[str, Sequence[Item]]:
    """Return the context of the list's template, which shows the first few items and folds the rest away."""
    return {"first_items": items[:_ITEMS_UNFOLDED], "more_items": items[_ITEMS_UNFOLDED:]}


def approval_items(user: User) -> list[Item]:
    """Return the requests that wait for this person, then their own: those that wait, and those lately decided."""
    lately = Q(entry__actor=user, decision__entry__recorded_at__gt=timezone.now() - _OUTCOME_SHOWN_FOR)
    found = list(visible_to(user).filter(Q(decision=None) | (lately & ~Q(decision__entry__actor=user))).order_by("pk"))
    put_cards_in_memos(request.entry for request in found)
    items, barred = [], not_separate(found, user)
    for request in found:
        facts = {"who": request.entry.actor, "what": request.entry.memo}
        is_theirs_to_decide = request.entry.actor != user and May.APPROVE.allows(user) and request.pk not in barred
        if request.state != request.WAITING:
            facts |= {"who": request.decision.entry.actor or "–", "outcome": request.decision.get_outcome_display()}
            text = _("Your request was %(outcome)s by %(who)s: %(what)s")
        elif request.entry.actor == user:
            text = _("Your request waits for a second person: %(what)s")
        else:
            text = _("%(who)s asks for approval: %(what)s")
        button = _("Decide") if is_theirs_to_decide else _("View")
        items.append(Item(is_theirs_to_decide, None, text % facts, button, reverse("approval", args=[request.pk])))
    return sorted(items, key=lambda item: not item.urgent)


def approval_limit_items(user: User) -> Iterator[Item]:
    if house().approval_above_minor is None:
        text = _("No approval limit is set, so one person alone can grant any credit and write off any debt.")
        if user.is_admin:
            yield Item(False, None, text, _("Set it"), reverse("admin:core_house_change", args=[1]))
        else:
            text = f"{text} {_('Ask whoever manages staff to set one.')}"
            yield Item(False, None, text, _("Approvals"), reverse("approvals"))


def _why_barred(restriction: Restriction | None) -> str:
    if restriction is None:
        return _("no longer barred")
    return _("excluded") if restriction.exclusion else _("under age")


def _call_items(only: Table | None) -> Iterator[Item]:
    for call in open_calls().filter(Q(table=only) if only else Q()):
        facts = {"who": card_and_name(call.patron), "why": _why_barred(restriction_now(call.patron_id))}
        facts |= {"what": call.what_happened, "at": f"{timezone.localtime(call.called_at):%m-%d %H:%M}"}
        text = _("You are called: %(who)s, who is %(why)s, %(what)s at %(at)s.") % facts
        url = reverse("answer-call", args=[call.pk])
        code = call.table.code if call.table else None
        yield Item(True, code, text, _("Answer"), url, is_action=True, is_about_barred_patron=True)


def _barred_patron_items(overviews: Sequence[TableOverview], only: Table | None) -> Iterator[Item]:
    """Yield each patron who is seated or rated although they may not play."""
    seated = Occupancy.objects.filter(Q(table=only) if only else Q()).order_by("pk")
    rated = ((each.table.code, rating.patron_id) for each in overviews for rating in each.open_ratings)
    there = {(code, pk): None for code, pk in (*seated.values_list("table__code", "position__patron"), *rated) if pk}
    restrictions = restrictions_now({pk for _code, pk in there})
    for code, pk in there:
        if restriction := restrictions.get(pk):
            facts = {"who": card_and_name(Patron.objects.get(pk=pk)), "why": _why_barred(restriction)}
            text = _("%(who)s is %(why)s, and is at the table. Ask them to leave.") % facts
            yield Item(True, code, text, _("Patron"), reverse("patron", args=[pk]), is_about_barred_patron=True)


def _nightly_report_items(today: GamingDay) -> Iterator[Item]:
    for day, faults in schedule.recent_faults(today.day).items():
        text = ngettext("The books of %(day)s have %(n)s fault.", "The books of %(day)s have %(n)s faults.", faults)
        yield Item(True, None, text % {"day": day, "n": faults}, _("Read"), reverse("night", args=[day]))
    if late := schedule.overdue_night():
        text = _("The nightly report for %s is late. Is the worker running?") % late
        yield Item(True, None, text, _("Reports"), reverse("nights"))


def _alert_items(today: GamingDay, only: Table | None) -> Iterator[Item]:
    for alert in open_alerts().filter(day__gte=today.day - _SHOWN_FOR):
        if only is None or alert.body["table"] == only.code:
            yield Item(True, None, alert.body["message"], _("Evidence"), reverse("alert", args=[alert.pk]))


def _held_entry_items(only: Table | None) -> Iterator[Item]:
    for code, waiting in undecided().values_list("table__code").annotate(Count("pk")).order_by("table__code"):
        if only is None or code == only.code:
            text = ngettext(
                "%s entry that a dealer recorded is held, out of the books. Book or dismiss it.",
                "%s entries that a dealer recorded are held, out of the books. Book or dismiss each.",
                waiting,
            )
            url = reverse("held-entries", query={"table": code, "only": "waiting"})
            yield Item(True, code, text % waiting, _("Held entries"), url)


def _slip_items(unfinished: Sequence[Slip]) -> Iterator[Item]:
    for slip in unfinished:
        facts = {"slip": slip, "total": slip_total(slip)}
        if slip.status == Slip.Status.ISSUED:
            text = _("%(slip)s, for %(total)s, has been issued. Check the chips and approve it.") % facts
            yield Item(
                True, slip.table.code, text, _("Approve"), reverse("receive-slip", args=[slip.pk]), is_action=True
            )
        else:
            text = _("%(slip)s, for %(total)s, is waiting for the cage.") % facts
            yield Item(False, slip.table.code, text, _("Slip"), reverse("slip", args=[slip.pk]))


def _tray_and_box_items(today: GamingDay, overviews: Sequence[TableOverview], being_filled: set[int]) -> Iterator[Item]:
    for overview in overviews:
        table = overview.table
        if overview.tray_is_low and overview.tray_minor < 0:
            text = _("The books put %s in the tray. Look for a miskeyed buy-in or bet, or a fill not yet approved.")
            url = reverse("entries", query={"table": table.code})
            yield Item(True, table.code, text % money(overview.tray_minor), _("Audit trail"), url)
        elif overview.tray_is_low and table.pk not in being_filled:
            facts = {"tray": money(overview.tray_minor), "opener": money(overview.opener_minor)}
            text = _("The tray is low: %(tray)s, of %(opener)s at opening.") % facts
            yield Item(True, table.code, text, _("Fill"), reverse("request-fill", args=[table.code]), is_action=True)
        if overview.box_day and overview.box_day < today.day:
            text = _("The box of %s is still on the table. Count the tray to end that day.") % overview.box_day
            yield Item(True, table.code, text, _("Count"), reverse("count-tray", args=[table.code]), is_action=True)


def _unkeyed_box_items(since: date, here: Q) -> Iterator[Item]:
    unanswered = Box.objects.standing().filter(here, day__gte=since, tracking=Box.Tracking.UNKEYED)
    for box in unanswered.select_related("table").order_by("pk"):
        text = _("Box %(number)s of %(day)s took cash and has no keyed bet. Was its play rated, or was there none?")
        url = reverse("box-tracking", args=[box.table.code, box.number])
        facts = {"number": box.number, "day": box.day}
        yield Item(True, box.table.code, text % facts, _("Answer"), url, is_action=True)


def _forgotten_rating_items(overviews: Sequence[TableOverview]) -> Iterator[Item]:
    now = timezone.now()
    for overview in overviews:
        for rating in (each for each in overview.open_ratings if now - each.started_at > _LONG_RATING):
            text = _("The rating of %(who)s has been open for %(length)s. Have they left?")
            facts = {"who": rating.patron or _("an unknown patron"), "length": duration(now - rating.started_at)}
            url = reverse("close-rating", args=[rating.pk])
            yield Item(False, overview.table.code, text % facts, _("Close it"), url, is_action=True)


def _debt_items(only: Table | None) -> Iterator[Item]:
    accounts = debts.open_debts().filter(Q(book=only.pk) if only else Q()).exclude(kind=AccountKind.MARKERS)
    running = Q(kind=AccountKind.COMMISSION_DUE, balance_minor__gt=0, holder__in=Occupancy.objects.values("holder"))
    unpaid = Q(kind=AccountKind.COMMISSION_DUE, balance_minor__gt=0)
    found = accounts.exclude(running).aggregate(
        unpaid=Sum("balance_minor", filter=unpaid), ious=Count("pk", filter=unpaid), others=Count("pk", filter=~unpaid)
    )
    here = {"table": only.code} if only else {}
    if found["ious"]:
        text = ngettext(
            "%(n)s IOU was left unpaid: %(total)s.", "%(n)s IOUs were left unpaid: %(total)s.", found["ious"]
        )
        url = reverse("debts", query=here | {"kind": "commission"})
        yield Item(False, None, text % {"n": found["ious"], "total": money(found["unpaid"])}, _("Debts"), url)
    if found["others"]:
        text = ngettext(
            "Corrected hands left %s debt to settle.", "Corrected hands left %s debts to settle.", found["others"]
        )
        url = reverse("debts", query=here | {"kind": "corrected"})
        yield Item(False, None, text % found["others"], _("Debts"), url)


def _lately_unsigned(since: date) -> QuerySet[TrayCount, Any]:
    """Return the ids of recent unsigned tray counts: those since a box of the last day before `since` went on."""
    earlier_box = Box.objects.filter(day__lt=since).order_by("-day").values_list("pk", flat=True).first()
    signed = Exists(Signature.objects.filter(count=OuterRef("pk")))
    return TrayCount.objects.standing().filter(~signed, pk__gt=earlier_box or 0).values_list("pk")


def _unsigned_count_items(since: date, here: Q) -> Iterator[Item]:
    if not (ids := [pk for (pk,) in _lately_unsigned(since)]):
        return
    counts = TrayCount.objects.filter(here, pk__among=ids, entry__gaming_day__gte=since)
    for count in counts.select_related("table", "entry").order_by("pk"):
        facts = {"count": count.get_purpose_display(), "at": f"{timezone.localtime(count.occurred_at):%m-%d %H:%M}"}
        text = _("The %(count)s at %(at)s needs a second person's signature.") % facts
        yield Item(False, count.table.code, text, _("Slip"), reverse("count", args=[count.pk]))
