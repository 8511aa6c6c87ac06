"""Checks that each large write-off, credit limit and payment on a trip had a second person behind it."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from datetime import date

from django.db.models import OuterRef, Subquery

from casino.core.days import Days
from casino.core.models import House
from casino.staff.accounts import accounts_set_up
from casino.staff.models import User
from ledger.findings import Finding, fault, money, warning
from ledger.models import Seal
from tables.approvals import given_up
from tables.approvals.requests import approvals_of
from tables.models import ApprovalDecision, Patron, TripSettlement

_SETTING = "approval_above_minor"


class _ApprovalLimits:
    """The casino's approval limit through time, as its entries sealed it."""

    def __init__(self) -> None:
        seals = Seal.objects.filter(subject=House._meta.label_lower, values__has_key=_SETTING)
        self.seals = list(seals.select_related("entry").order_by("entry", "pk"))
        self._entry_ids = [seal.entry_id for seal in self.seals]

    def before(self, entry_id: int) -> int | None:
        earlier = bisect(self._entry_ids, entry_id - 1)
        return self.seals[earlier - 1].values[_SETTING] if earlier else None

    def lowest(self) -> int | None:
        return min((limit for seal in self.seals if (limit := seal.values[_SETTING]) is not None), default=None)


def _check_given_up(day: date | None, limits: _ApprovalLimits) -> Iterator[Finding]:
    """Add up by member of staff only, since a later merge or correction can change whose debt was given up."""
    for gaming_day in [Days().named(day)] if day else given_up.days_with_any():
        totals: Counter[int] = Counter()
        for each in given_up.given_up_alone(gaming_day):
            totals[each.actor_id] += each.amount_minor
            if (limit := limits.before(each.entry_id)) is not None and totals[each.actor_id] > limit:
                text = "With entry {entry_id}, one person gave up {total} of debts in a day, and nobody approved it."
                yield fault("approval_missing", text, each.entry_id, total=money(totals[each.actor_id]))


def _check_credit_limits(day: date | None, limits: _ApprovalLimits, lowest_minor: int) -> Iterator[Finding]:
    setting = Seal.objects.filter(subject=Patron._meta.label_lower, values__has_key="credit_limit_minor")
    earlier = setting.filter(subject_id=OuterRef("subject_id"), entry__lt=OuterRef("entry")).order_by("-entry", "-pk")
    large = setting.filter(entry__actor__isnull=False, values__credit_limit_minor__gt=lowest_minor)
    large = large.filter(entry__gaming_day=day) if day else large
    unapproved = set(large.values_list("entry", flat=True))
    unapproved -= approvals_of(unapproved).keys()
    highest: dict[int, int] = {}
    for entry_id, now, was in large.filter(entry__among=unapproved).values_list(
        "entry", "values", Subquery(earlier.values("values")[:1])
    ):
        limit, amount = limits.before(entry_id), now["credit_limit_minor"]
        if limit is not None and amount > max(limit, was["credit_limit_minor"] if was else 0):
            highest[entry_id] = max(amount, highest.get(entry_id, 0))
    for entry_id, amount in sorted(highest.items()):
        text = "Entry {entry_id} raised a credit limit to {amount}, and nobody approved it."
        yield fault("approval_missing", text, entry_id, amount=money(amount))


def _check_trips(day: date | None, limits: _ApprovalLimits) -> Iterator[Finding]:
    """Check each payment by itself. A correction that pays no more than an earlier version needs no approval."""
    made = TripSettlement.objects.filter(entry__actor__isnull=False, **{"entry__gaming_day": day} if day else {})
    for each in made.select_related("entry").order_by("pk"):
        if (limit := limits.before(each.pk)) is None or each.paid_minor <= limit or approvals_of([each.pk]):
            continue
        earlier = TripSettlement.objects.filter(trip=each.trip_id, pk__gte=each.entry.original_id, pk__lt=each.pk)
        if all(version.paid_minor < each.paid_minor for version in earlier):
            text = "Entry {entry_id} paid {amount} on a trip, and nobody approved it."
            yield fault("approval_missing", text, each.pk, amount=money(each.paid_minor))


def _check_approval_limit(day: date | None, limits: _ApprovalLimits) -> Iterator[Finding]:
    for seal in limits.seals:
        was, now = limits.before(seal.entry_id), seal.values[_SETTING]
        is_raised = was is not None and (now is None or now > was)
        if (
            is_raised
            and seal.entry.actor_id
            and day in (None, seal.entry.gaming_day)
            and not approvals_of([seal.entry_id])
        ):
            text = "Entry {entry_id} raised or removed the approval limit, and nobody approved it."
            yield fault("approval_missing", text, seal.entry_id)


def _check_who_approved(day: date | None) -> Iterator[Finding]:
    given, days = ApprovalDecision.objects.filter(outcome=ApprovalDecision.Outcome.APPROVED), Days()
    given = given.filter(entry__gaming_day=day) if day else given
    for decision in given.select_related("entry__actor", "request__entry__actor").defer("request__terms"):
        asked, approved = decision.request.entry, decision.entry
        if asked.actor_id == approved.actor_id:
            yield fault("approval_missing", "In entry {entry_id}, someone approved their own request.", approved.pk)
            continue
        set_up = accounts_set_up(since=days.named(asked.gaming_day).starts_at, before_entry=approved.pk)
        if makers := [pk for pk, accounts in set_up.items() if {asked.actor_id, approved.actor_id} <= accounts]:
            text = (
                "{maker} made or reset the accounts of both {one} and {other} on or since the day of the request that "
                "entry {entry_id} approved. Check that they are two people."
            )
            who = {"maker": User.objects.get(pk=min(makers)), "one": asked.actor, "other": approved.actor}
            yield warning("approval_accounts_linked", text, approved.gaming_day, approved.pk, facts=(), **who)


def check_approvals(day: date | None) -> Iterator[Finding]:
    """Check what people did during one gaming day, or ever. A command on the server needs no approval."""
    limits = _ApprovalLimits()
    if (lowest_minor := limits.lowest()) is None:
        return
    yield from _check_given_up(day, limits)
    yield from _check_credit_limits(day, limits, lowest_minor)
    yield from _check_trips(day, limits)
    yield from _check_approval_limit(day, limits)
    yield from _check_who_approved(day)
