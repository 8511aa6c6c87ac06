"""What became of a marker: its payments, write-offs and recoveries, read from the transfers on its account.

A correction may move a payment from one marker to another, so transfers are netted by the entry as first made.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Expression, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from ledger.models import Account, Entry, Transfer, is_void, original_id
from tables.kinds import AccountKind
from tables.models import Marker, MarkerPayment
from tables.patrons.people import MergeHistory

_WRITE_OFFS = AccountKind.MARKER_WRITE_OFFS


def _written_off() -> Expression:
    """Express what was written off the outer query's account and not recovered."""

    def total(side: str, other_side: str) -> Coalesce:
        transfers = Transfer.objects.filter(**{side: OuterRef("pk"), f"{other_side}__kind": _WRITE_OFFS})
        return Coalesce(Subquery(transfers.values(side).annotate(total=Sum("amount_minor")).values("total")), 0)

    return total("credit", "debit") - total("debit", "credit")


def markers_with_balances() -> QuerySet[Any]:
    """Return markers with their `account_id`, `owed_minor`, `written_off_minor` and `voided`."""
    account = Account.objects.filter(book=OuterRef("entry__book"), holder=OuterRef("pk"), kind=AccountKind.MARKERS)
    return Marker.objects.annotate(
        account_id=Subquery(account.values("pk")),
        owed_minor=Subquery(account.values("balance_minor")),
        written_off_minor=Subquery(account.annotate(lost=_written_off()).values("lost")),
        voided=is_void(),
    )


class _Movement(NamedTuple):
    entry_id: int
    original_id: int
    marker_id: int
    change_minor: int  # In the marker's balance.
    is_write_off: bool  # Against the write-off account: a write-off, or a recovery of one.


def _movements(transfers: QuerySet[Transfer], accounts: QuerySet[Account] | None = None) -> list[_Movement]:
    found = []
    for side, other_side, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        on_markers = transfers.filter(**{f"{side}__kind": AccountKind.MARKERS})
        if accounts is not None:
            on_markers = on_markers.filter(**{f"{side}__in": accounts})
        rows = on_markers.values_list(
            "entry", original_id("entry__"), f"{side}__holder", "amount_minor", f"{other_side}__kind"
        )
        found += [
            _Movement(entry, original, marker, sign * amount, other == _WRITE_OFFS)
            for entry, original, marker, amount, other in rows
        ]
    return found


def _movements_on(markers: QuerySet[Marker]) -> list[_Movement]:
    accounts = Account.objects.filter(
        book__in=markers.values("entry__book"), holder__in=markers.values("pk"), kind=AccountKind.MARKERS
    )
    return _movements(Transfer.objects.all(), accounts)


def _with_corrections(originals: Collection[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(Q(pk__in=originals) | Q(corrects__in=originals) | Q(reverses__in=originals))


@dataclass
class Share:
    """The part of a payment that went to one marker."""

    marker_id: int
    number: int
    label: str
    paid_minor: int = 0
    recovered_minor: int = 0  # The part of that which had been written off.


def shares_of(payments: Sequence[MarkerPayment]) -> dict[int, list[Share]]:
    """Return the markers to which each payment went, by its id. A voided payment keeps the shares that it had."""
    entries = _with_corrections({payment.entry.original_id for payment in payments})
    voided_by = dict(entries.exclude(reverses=None).values_list("reverses", "pk"))
    by_original = defaultdict(list)
    for movement in (movements := _movements(Transfer.objects.filter(entry__in=entries))):
        by_original[movement.original_id].append(movement)
    markers = Marker.objects.in_bulk({each.marker_id for each in movements})
    found = {}
    for payment in payments:
        shares: dict[int, Share] = {}
        for movement in by_original[payment.entry.original_id]:
            if payment.pk in voided_by and movement.entry_id >= voided_by[payment.pk]:
                continue
            marker = markers[movement.marker_id]
            share = shares.setdefault(marker.pk, Share(marker.pk, marker.number, marker.label))
            if movement.is_write_off:
                share.recovered_minor += movement.change_minor
            else:
                share.paid_minor -= movement.change_minor
        found[payment.pk] = sorted((each for each in shares.values() if each.paid_minor), key=lambda each: each.number)
    return found


def payments_of(markers: QuerySet[Marker]) -> list[int]:
    """Return the ids of the payments, voided ones too, that have a share in these markers."""
    movements = _movements_on(markers)
    ids = {movement.marker_id for movement in movements}
    entries = _with_corrections({movement.original_id for movement in movements})
    shares = shares_of(list(MarkerPayment.objects.filter(entry__in=entries).select_related("entry")))
    return [payment for payment, parts in shares.items() if any(part.marker_id in ids for part in parts)]


class Unpaid(NamedTuple):
    by_marker: dict[int, int]  # By the marker's id, with whatever was written off.
    written_off_minor: int

    @property
    def total_minor(self) -> int:
        return sum(self.by_marker.values())


def unpaid_after(payment: MarkerPayment) -> Unpaid:
    """Return what the patron still owed on markers after this payment, so that a reprint says the same."""
    by_marker: dict[int, int] = defaultdict(int)
    written_off_minor = 0
    cards = MergeHistory([payment.patron_id]).cards_at(payment.patron_id, payment.entry.original_id)
    for movement in _movements_on(Marker.objects.filter(patron__in=cards)):
        if movement.original_id > payment.entry.original_id:
            continue
        if movement.is_write_off:
            written_off_minor -= movement.change_minor
        else:
            by_marker[movement.marker_id] += movement.change_minor
    return Unpaid(dict(by_marker), written_off_minor)
