"""How much debt people give up in a gaming day: by writing it off, or by a correction that comes to the same.

The services and `reconcile` both measure it here, from the ledger's own transfers.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from casino.core.days import Days
from casino.core.house import currency
from casino.core.models import GamingDay
from casino.staff.models import User
from ledger.models import Entry, Transfer
from tables.approvals.requests import approvals_of, limit_for
from tables.credit.debts import KIND_NAMES
from tables.kinds import AccountKind
from tables.kinds import EntryKind as Kind
from tables.models import FrontMoneySlip, WriteOff, main_cards

_WRITING_OFF = (Kind.WRITTEN_OFF, Kind.WRITE_OFF_VOIDED)
# As part of a correction, each of these changes what is owed with no money changing hands.
_CHANGING_A_DEBT = (
    *(Kind.MARKER_ISSUED, Kind.MARKER_VOIDED),
    *(Kind.MARKER_REPAID, Kind.MARKER_PAYMENT_VOIDED),
    *(Kind.OPENING_IOU, Kind.OPENING_IOU_VOIDED),
    *(Kind.UNPAID_COMMISSION, Kind.UNPAID_COMMISSION_VOIDED),
    *(Kind.FRONT_MONEY_DEPOSITED, Kind.DEPOSIT_VOIDED, Kind.FRONT_MONEY_WITHDRAWN, Kind.WITHDRAWAL_VOIDED),
)
# These give nothing up themselves, but each begins a correction that may.
_OTHER_BEGINNINGS = (Kind.VOID_TAKEN_BACK, Kind.COMMISSION_VOIDED, Kind.SETTLEMENT_VOIDED)
_KINDS = (*_WRITING_OFF, *_CHANGING_A_DEBT, *_OTHER_BEGINNINGS)


class GivenUp(NamedTuple):
    """What one write-off or correction gave up of one debtor's debts."""

    entry_id: int
    actor_id: int
    # A patron's id or, for a debt of someone with no card, minus the id of its account.
    debtor: int
    amount_minor: int


class Excess(NamedTuple):
    """Why an action needs a second person: the sum in question, whose it is, and a sentence."""

    amount_minor: int
    patron_id: int | None
    why: str


def _first_entry_of_action(entry_ids: Collection[int]) -> dict[int, tuple[int, int]]:
    """Map each entry to the entry that began its write-off or correction, and to who made it."""
    began: dict[int, tuple[int, datetime]] = {}
    found = {}
    entries = Entry.objects.filter(pk__among=entry_ids, kind__in=_KINDS, actor__isnull=False).order_by("pk")
    fields = ("pk", "kind", "actor", "occurred_at", "reverses", "corrects")
    for pk, kind, actor_id, at, reverses, corrects in entries.values_list(*fields):
        first = began.get(actor_id)
        # A marker that moves to another patron takes its payments with it, by voiding them at the same instant.
        is_carried_over = first and kind == Kind.MARKER_PAYMENT_VOIDED and at == first[1]
        if first is None or not corrects or (reverses and not is_carried_over):
            began[actor_id] = pk, at
        found[pk] = began[actor_id][0], actor_id
    return found


def _given_up_in(entry_ids: Collection[int]) -> Iterator[GivenUp]:
    actions = _first_entry_of_action(entry_ids)
    # By action and debtor: how much more is written off, and how much has been taken off the debt in other ways.
    changes: defaultdict[tuple[int, int, int], Counter[str]] = defaultdict(Counter)
    moved = Transfer.objects.filter(entry__among=actions, entry__kind__in=[*_WRITING_OFF, *_CHANGING_A_DEBT])
    for side, sign in (("credit", 1), ("debit", -1)) if actions else ():
        of_debts = moved.filter(**{f"{side}__kind__in": [*KIND_NAMES, AccountKind.FRONT_MONEY]})
        for pk, kind, account, party, amount in of_debts.values_list(
            "entry", "entry__kind", side, f"{side}__party", "amount_minor"
        ):
            how = "written_off" if kind in _WRITING_OFF else "removed"
            changes[*actions[pk], party or -account][how] += sign * amount
    for action, change in sorted(changes.items()):
        # Removing a debt that was written off gives up nothing new. Adding one that is written off at once does.
        if (amount := change["written_off"] + max(0, change["removed"])) > 0:
            yield GivenUp(*action, amount)


def _first_made() -> QuerySet[Entry]:
    """Select the write-offs and the opening balances of front money, as they were first made."""
    opening = FrontMoneySlip.objects.filter(means=FrontMoneySlip.BROUGHT_IN)
    return Entry.objects.filter(pk__in=WriteOff.objects.values("pk").union(opening.values("pk")), corrects=None)


def _made_on(day: GamingDay) -> set[int]:
    """Return the write-offs and corrections of debts that were made during a day, wherever they are filed."""
    first_made = _first_made().filter(gaming_day=day.day)
    corrections = Entry.objects.filter(
        corrects__gt=0, kind__in=_KINDS, recorded_at__gte=day.starts_at, recorded_at__lt=day.ends_at
    )
    return {*first_made.values_list("pk", flat=True), *corrections.values_list("pk", flat=True)}


def days_with_any() -> list[GamingDay]:
    """Return each gaming day during which a person may have given up a debt."""
    days = Days()
    first_made = _first_made().values_list("gaming_day", flat=True)
    corrections = Entry.objects.filter(corrects__gt=0, kind__in=_KINDS, actor__isnull=False)
    times = list(corrections.values_list("recorded_at", flat=True))
    days.load_around(times)
    return [days.named(day) for day in sorted({*first_made, *(days.at(time).day for time in times)})]


def given_up_alone(day: GamingDay, *, besides: Collection[int] = ()) -> list[GivenUp]:
    """Return what was given up during a day with no second person, in order."""
    entry_ids = _made_on(day).difference(besides)
    return list(_given_up_in(entry_ids - approvals_of(entry_ids).keys()))


def total_given_up_minor(entry_ids: Collection[int]) -> int:
    return sum(each.amount_minor for each in _given_up_in(entry_ids))


def excess_of(entry_ids: Collection[int], actor: User | None) -> Excess | None:
    """Say why these new entries need a second person, if they do. Lock the house's book before making them."""
    if (limit_minor := limit_for(actor)) is None or actor is None:
        return None
    if not (new := list(_given_up_in(entry_ids))):
        return None
    earlier, money = given_up_alone(Days().today(), besides=entry_ids), currency().grouped
    amount_minor, debtor = sum(each.amount_minor for each in new), max(new, key=lambda each: each.amount_minor).debtor
    person = main_cards({each.debtor for each in (*new, *earlier)})
    debtors = {person[each.debtor] for each in new}
    by_them = sum(each.amount_minor for each in earlier if each.actor_id == actor.pk)
    for_them = sum(each.amount_minor for each in earlier if person[each.debtor] in debtors)
    for already_minor, subject in (
        (0, "That"),
        (for_them, f"With {money(for_them)} of this patron's debts given up earlier in the day, that"),
        (by_them, f"With {money(by_them)} that {actor} gave up earlier in the day, that"),
    ):
        if already_minor + amount_minor > limit_minor:
            why = f"{subject} is above the approval limit of {money(limit_minor)}."
            return Excess(amount_minor, debtor if debtor > 0 else None, why)
    return None
