"""Every entry: who did what, and when."""

from typing import Any

import django_filters
import django_tables2
from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import NotFound
from casino.core.text import lookup_key
from casino.pit import tags, words
from casino.pit.access import PageRequest, page
from casino.pit.actions.entries import ways_to_put_right
from casino.pit.lists import DayFilter, Filters, Listing, Shown, TableFilter, list_page, money_column
from casino.pit.naming import name_accounts
from casino.pit.views.figures import figure_entries
from casino.staff.api.access import SUPERVISORS
from ledger.models import Entry, Record, Transfer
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
    Marker,
    Position,
    ShoeEnd,
    Signature,
    SlipStep,
    WriteOff,
)

_ABOUT = {
    "commission": (_("Commission"), [Kind.COMMISSION_COLLECTED, Kind.DEBT_SETTLED, Kind.WRITTEN_OFF, Kind.OPENING_IOU]),
    "drop": (_("Buy-ins and markers"), [Kind.BUY_IN, Kind.BUY_IN_VOIDED, Kind.MARKER_ISSUED, Kind.MARKER_REPAID]),
    "counts": (
        _("Counts, slips and drop"),
        [
            *(
                Kind.TRAY_COUNTED,
                Kind.BOX_COUNTED,
                Kind.BUY_IN,
                Kind.BUY_IN_VOIDED,
                Kind.MARKER_ISSUED,
                Kind.MARKER_REPAID,
            ),
            *(Kind.FILL_RECEIVED, Kind.FILL_REVERSED, Kind.CREDIT_RECEIVED, Kind.CREDIT_REVERSED),
        ],
    ),
    "corrections": (
        _("Corrections"),
        [
            Kind.HAND_VOIDED,
            Kind.BUY_IN_VOIDED,
            Kind.SLIP_VOIDED,
            Kind.FILL_REVERSED,
            Kind.CREDIT_REVERSED,
            Kind.DEBT_SETTLED,
            Kind.WRITTEN_OFF,
        ],
    ),
}


class EntryFilters(Filters):
    table = TableFilter(field_name="book")
    first = DayFilter(label=_("From gaming day"), field_name="gaming_day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="gaming_day", lookup_expr="lte")
    by = django_filters.CharFilter(label=_("Done by"), method="done_by")
    about = django_filters.ChoiceFilter(
        label=_("What"),
        empty_label=_("Anything"),
        choices=[*((name, title) for name, (title, _kinds) in _ABOUT.items()), *words.ENTRIES.items()],
        method="of_kind",
    )

    def done_by(self, entries: QuerySet[Entry], name: str, staff: str) -> QuerySet[Entry]:
        return entries.filter(actor__key=lookup_key(staff))

    def of_kind(self, entries: QuerySet[Entry], name: str, about: str) -> QuerySet[Entry]:
        return entries.filter(kind__in=_ABOUT[about][1] if about in _ABOUT else [about])


class EntryListing(Listing):
    occurred_at = Shown(_("When"), tags.moment, linkify=("entry", [django_tables2.A("pk")]))
    book__table__code = Shown(_("Table"), tags.name)
    kind = Shown(_("What"), lambda kind: tags.word(kind, "entries"))
    actor = Shown(_("Who"), tags.name)
    memo = Shown(_("Why"), tags.name)
    moved = money_column(_("Moved"))


@page(SUPERVISORS)
def entries(request: PageRequest) -> HttpResponse:
    if "figure" in request.GET:
        return figure_entries(request)
    moved = (
        Transfer.objects.filter(entry=OuterRef("pk"))
        .values("entry")
        .annotate(total=Sum("amount_minor"))
        .values("total")
    )
    rows = Entry.objects.select_related("book__table", "actor").annotate(moved=Subquery(moved)).order_by("-pk")
    return list_page(request, _("Audit trail"), EntryFilters(request.GET, rows), EntryListing, tabs="ledger")


_PAGES: dict[str, str] = {
    Kind.HAND: "hand",
    Kind.SHOE_STARTED: "shoe",
    Kind.TRAY_COUNTED: "count",
    Kind.BOX_COUNTED: "count",
    Kind.SLIP_REQUESTED: "slip",
    Kind.MARKER_ISSUED: "marker",
    Kind.MARKER_REPAID: "receipt",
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
    (Review, "day", "night"),
]
_AT_A_SEAT: list[type[Any]] = [BuyIn, CommissionPayment, Departure, Marker]


def _record_page(found: Entry) -> str | None:
    if found.kind in _PAGES:
        return reverse(_PAGES[found.kind], args=[found.pk])
    for model, field, view in _PAGES_OF_OTHERS:
        if about := model._default_manager.filter(pk=found.pk).values_list(field, flat=True).first():
            return reverse(view, args=[about])
    stored = StoredReport.objects.filter(Q(pk=found.pk) | Q(sign_off=found.pk)).values_list("day", "revision")
    for day, revision in stored:
        return reverse("night", args=[day], query={"revision": revision})
    return None


def _position_of(found: Entry) -> Position | None:
    """The seat and patron that an entry is about."""
    seated = [model._default_manager.filter(pk=found.pk).values_list("position", flat=True) for model in _AT_A_SEAT]
    positions = [found.pk, *(position for rows in seated for position in rows)]
    return Position.objects.filter(pk__in=positions).select_related("patron").first()


@page(SUPERVISORS)
def entry(request: PageRequest, id: int) -> HttpResponse:
    found = Entry.objects.filter(pk=id).select_related("book__table", "actor", "custodian").first()
    if found is None:
        raise NotFound("unknown_entry", str(_("There is no such entry.")))
    transfers = list(found.transfers.order_by("id"))
    context = {
        "entry": found,
        "transfers": transfers,
        "names": name_accounts({account for t in transfers for account in (t.debit_id, t.credit_id)}),
        "hash": bytes(found.hash).hex(),
        "record_page": _record_page(found),
        "position": _position_of(found),
        "dealer_change": DealerChange.objects.filter(pk=id).first(),
        "reversal": Entry.objects.filter(reverses=found).first(),
        "put_right": ways_to_put_right(found) if request.user.is_pit_boss else [],
    }
    return render(request, "pit/entry.html", context)
