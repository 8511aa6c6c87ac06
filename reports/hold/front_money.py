"""Front money on past days: what was held, and what was deposited, withdrawn and drawn by markers."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date

from django.db.models import Q, Sum

from ledger.models import Transfer
from tables.kinds import AccountKind, EntryKind
from tables.premium.front_money import accounts_of

_DEPOSITING = (EntryKind.FRONT_MONEY_DEPOSITED, EntryKind.DEPOSIT_VOIDED)


def movement_of_debit(entry_kind: str, credit: str) -> tuple[str, int]:
    """Name the movement to which a debit of front money belongs, with 1 if it adds to that or -1 if it takes off."""
    if credit == AccountKind.MARKERS:
        return "drawn", 1
    if credit == AccountKind.OPENING_BALANCES:
        return "brought_in", -1
    return ("deposited", -1) if entry_kind in _DEPOSITING else ("withdrawn", 1)


def _debits(entries: Q, card_ids: Collection[int] | None) -> Iterator[tuple[str, str, int]]:
    """Yield the net debits to front money, each with its kind of entry and the kind of the other account."""
    ids = list(accounts_of(card_ids).values_list("pk", flat=True))
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)) if ids else ():
        moved = Transfer.objects.filter(entries, **{f"{side}__among": ids}).values_list("entry__kind", f"{other}__kind")
        yield from ((kind, against, sign * total) for kind, against, total in moved.annotate(Sum("amount_minor")))


def held_at_end_of(day: date, card_ids: Collection[int] | None = None) -> int:
    """Return the front money that was held as a gaming day ended, on some cards or on all."""
    return -sum(amount for _, _, amount in _debits(Q(entry__gaming_day__lte=day), card_ids))


def moved_on(day: date) -> Counter[str]:
    totals = Counter[str]()
    for kind, against, amount in _debits(Q(entry__gaming_day=day), None):
        name, sign = movement_of_debit(kind, against)
        totals[name] += sign * amount
    return totals
