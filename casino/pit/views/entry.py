"""One entry of the audit trail, with its transfers and its corrections."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from casino.core.errors import NotFound
from casino.pit import voids
from casino.pit.access import PageRequest, page
from casino.pit.forms.entries import ways_to_put_right
from casino.pit.forms.reports import review_facts
from casino.pit.lists import listed
from casino.pit.naming import name_accounts
from casino.pit.views.audit_trail import VersionListing, bears_on, with_totals
from casino.staff.roles import May
from ledger.models import Entry, Record
from ledger.versions import filed_under
from reports.models import Review, StoredReport
from tables.kinds import EntryKind as Kind
from tables.models import (
    BuyIn,
    CommissionPayment,
    DealerChange,
    DebtSettlement,
    Departure,
    Discard,
    HandVoid,
    HeldDecision,
    Marker,
    Position,
    ShoeEnd,
    Signature,
    SlipStep,
    WriteOff,
)

_PAGES: dict[str, str] = {
    Kind.HAND: "hand",
    Kind.SHOE_STARTED: "shoe",
    Kind.TRAY_COUNTED: "count",
    Kind.BOX_COUNTED: "count",
    Kind.SLIP_REQUESTED: "slip",
    Kind.MARKER_ISSUED: "marker",
    Kind.MARKER_REPAID: "receipt",
    Kind.ENTRY_HELD: "held-entry",
    "alert_raised": "alert",
}
# Records that are shown on the page of what they belong to.
_PAGES_OF_OTHERS: list[tuple[type[Record], str, str]] = [
    (SlipStep, "slip", "slip"),
    (HandVoid, "hand", "hand"),
    (Signature, "count", "count"),
    (ShoeEnd, "shoe", "shoe"),
    (Discard, "shoe", "shoe"),
    (DebtSettlement, "account", "debt"),
    (WriteOff, "account", "debt"),
    (HeldDecision, "held", "held-entry"),
    (Review, "day", "night"),
]
_AT_A_SEAT: list[type[Any]] = [BuyIn, CommissionPayment, Departure, Marker]


def _record_page(found: Entry) -> str | None:
    if found.kind in _PAGES:
        return reverse(_PAGES[found.kind], args=[found.pk])
    for model, field, view in _PAGES_OF_OTHERS:
        if about := model._default_manager.filter(pk=found.pk).values_list(field, flat=True).first():
            return reverse(view, args=[about])
    if found.kind == Kind.OPENING_IOU:
        return reverse("debt-of-entry", args=[found.pk, "commission"])
    stored = StoredReport.objects.filter(Q(pk=found.pk) | Q(sign_off=found.pk)).values_list("day", "revision")
    for day, revision in stored:
        return reverse("night", args=[day], query={"revision": revision})
    return None


def _position_of(found: Entry) -> Position | None:
    """The seat and patron that an entry is about."""
    seated = [model._default_manager.filter(pk=found.pk).values_list("position", flat=True) for model in _AT_A_SEAT]
    positions = [found.pk, *(position for rows in seated for position in rows)]
    return Position.objects.filter(pk__in=positions).select_related("patron").first()


@page(May.SEE_BOOKS)
def entry(request: PageRequest, id: int) -> HttpResponse:
    found = Entry.objects.filter(pk=id).select_related("book__table", "actor", "custodian").first()
    if found is None:
        raise NotFound("unknown_entry", "There is no such entry.")
    transfers = list(found.transfers.order_by("id"))
    void, versions = voids.void_of(found), filed_under(found.original_id)
    context = {
        "entry": found,
        "transfers": transfers,
        "names": name_accounts({account for t in transfers for account in (t.debit_id, t.credit_id)}),
        "hash": bytes(found.hash).hex(),
        "record_page": _record_page(found),
        "review": review_facts(id),
        "position": _position_of(found),
        "dealer_change": DealerChange.objects.filter(pk=id).first(),
        "void": void,
        "replacement": void and voids.replacements([found]).get(id),
        "bears_on": bears_on(found),
        "versions": listed(request, VersionListing, with_totals(versions), current=id)
        if versions[1:].exists()
        else None,
        "put_right": ways_to_put_right(found) if May.CORRECT.allows(request.user) else [],
    }
    return render(request, "pit/entry.html", context)
