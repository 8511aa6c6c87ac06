"""Which payments of rolling commission and rebates need a second person."""

from collections.abc import Collection

from django.db.models import Q

from casino.core.days import Days
from casino.core.house import currency
from casino.staff.models import User
from ledger.models import Entry
from tables.approvals.given_up import Excess
from tables.approvals.requests import approvals_of, limit_for
from tables.kinds import EntryKind
from tables.models import Amendment, TripSettlement


def paying_more(entry_ids: Collection[int]) -> TripSettlement | None:
    """Return a settlement among these entries that is new, pays more than the one it replaces, or pays someone else."""
    made = TripSettlement.objects.standing().filter(pk__among=entry_ids).select_related("entry", "trip__patron")
    for settlement in made:
        voids = Entry.objects.filter(pk__among=entry_ids, kind=EntryKind.TRIP_SETTLEMENT_VOIDED)
        replaced = TripSettlement.objects.filter(pk__in=voids.values("reverses")).first()
        changes = Amendment.objects.filter(pk__among=entry_ids).values_list("now", flat=True)
        was_minor = replaced.paid_minor if replaced and not any("patron_id" in now for now in changes) else 0
        if settlement.paid_minor > was_minor:
            return settlement
    return None


def excess_paid(entry_ids: Collection[int], actor: User | None) -> Excess | None:
    """Say why a payment in these new entries needs a second person, if it does. Lock the house's book first.

    It counts with the person's other unapproved payments that are filed under its day or were entered today.
    """
    if (limit_minor := limit_for(actor)) is None or not (new := paying_more(entry_ids)):
        return None
    same_day = Q(entry__gaming_day=new.entry.gaming_day) | Q(entry__recorded_at__gte=Days().today().starts_at)
    theirs = TripSettlement.objects.standing().filter(same_day, trip__patron__in=new.trip.patron.card_ids())
    others = theirs.exclude(pk=new.pk).exclude(entry__actor=None).in_bulk()
    already_minor = sum(others[pk].paid_minor for pk in others.keys() - approvals_of(others).keys())
    if already_minor + new.paid_minor <= limit_minor:
        return None
    money = currency().grouped
    subject = "That"
    if new.paid_minor <= limit_minor:
        subject = f"With {money(already_minor)} paid on this patron's other trips that day, that"
    return Excess(new.paid_minor, new.trip.patron_id, f"{subject} is above the approval limit of {money(limit_minor)}.")
