"""The trial balance, accounts, and the entries that are also the audit trail."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.errors import NotFound
from casino.core.text import lookup_key
from casino.pit import tags, words
from casino.pit.access import PageRequest, page
from casino.pit.fields import DayField, PlainForm, TableField
from casino.pit.lists import DayFilter, Filters, Listing, Shown, TableFilter, filtered, listed, money_column
from casino.pit.naming import name_accounts
from casino.staff.api.access import SUPERVISORS
from ledger import statements
from ledger.models import Account, Entry, Record, Transfer
from reports.models import Review, StoredReport
from tables.kinds import EntryKind as Kind
from tables.models import (
    BuyIn,
    CommissionPayment,
    DealerChange,
    Departure,
    Discard,
    Hand,
    HandVoid,
    Marker,
    MarkerPayment,
    Position,
    ShoeEnd,
    Signature,
    SlipStep,
)


def _entry_kind(kind: str) -> str:
    return tags.word(kind, "entries")


class BalanceForm(PlainForm):
    table = TableField()
    as_of = DayField(label=_("At the end of day"), required=False)


@page(SUPERVISORS)
def trial_balance(request: PageRequest) -> HttpResponse:
    form = BalanceForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        table, as_of = form.cleaned_data["table"], form.cleaned_data["as_of"]
        balances = statements.trial_balance(book_id=table and table.pk, as_of=as_of)
        context |= {
            "balances": {kind: balances[kind] for kind in words.ACCOUNTS if kind in balances},
            "debits": sum(balance for balance in balances.values() if balance > 0),
            "credits": -sum(balance for balance in balances.values() if balance < 0),
            "code": table.code if table else "",
        }
    return render(request, "pit/trial_balance.html", context)


class AccountFilters(Filters):
    table = TableFilter(field_name="book")
    kind = django_filters.ChoiceFilter(label=_("Kind"), choices=list(words.ACCOUNTS.items()), empty_label=_("Any"))
    settled = django_filters.BooleanFilter(
        label=_("Include those with no balance"), widget=forms.CheckboxInput, method="with_settled"
    )

    def with_settled(self, accounts: QuerySet[Account], name: str, wanted: bool) -> QuerySet[Account]:
        return accounts if wanted else accounts.exclude(balance_minor=0)


class AccountListing(Listing):
    id = django_tables2.Column(_("Account"), linkify=("account", [django_tables2.A("pk")]))
    balance_minor = money_column(_("Balance (debits positive)"))

    def before_render(self, request: PageRequest) -> None:
        self.names = name_accounts([row.record.pk for row in self.paginated_rows])

    def render_id(self, value: int) -> str:
        return tags.name(self.names[value])


@page(SUPERVISORS)
def accounts(request: PageRequest) -> HttpResponse:
    filters = AccountFilters(request.GET, Account.objects.order_by("book", "holder", "kind"))
    return render(
        request, "pit/ledger_list.html", filtered(request, filters, AccountListing) | {"title": _("Accounts")}
    )


class StatementListing(Listing):
    entry__occurred_at = Shown(_("When"), tags.moment, linkify=("entry", [django_tables2.A("entry_id")]))
    entry__kind = django_tables2.Column(_("What"))
    entry__memo = Shown(_("Why"), tags.name)
    change = Shown(_("Change"), tags.signed, numeric=True)
    balance = money_column(_("Balance"))

    def before_render(self, request: PageRequest) -> None:
        entries = [row.record.entry_id for row in self.paginated_rows]
        self.hands = Hand.objects.select_related("shoe").in_bulk(entries)

    def render_entry__kind(self, record: Transfer) -> str:
        if hand := self.hands.get(record.entry_id):
            name = _("Shoe %(shoe)s, hand %(hand)s") % {"shoe": hand.shoe.number, "hand": hand.number}
            return format_html('<a href="{}">{}</a>', reverse("hand", args=[hand.pk]), name)
        return _entry_kind(record.entry.kind)


@page(SUPERVISORS)
def account(request: PageRequest, id: int) -> HttpResponse:
    found = Account.objects.filter(pk=id).first()
    if found is None:
        raise NotFound("unknown_account", str(_("There is no such account.")))
    transfers = statements.transfers_of(found).annotate(
        change=Case(When(debit=found, then=F("amount_minor")), default=-F("amount_minor")),
        balance=Case(When(debit=found, then=F("debit_balance_minor")), default=F("credit_balance_minor")),
    )
    # One patron's account is a short story, best read from its start.
    table = listed(
        request, StatementListing, transfers.select_related("entry").order_by("id" if found.holder else "-id")
    )
    return render(request, "pit/account.html", {"account": found, "title": name_accounts([id])[id], "table": table})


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
    kind = Shown(_("What"), _entry_kind)
    actor = Shown(_("Who"), tags.name)
    memo = Shown(_("Why"), tags.name)
    moved = money_column(_("Moved"))


@page(SUPERVISORS)
def entries(request: PageRequest) -> HttpResponse:
    moved = (
        Transfer.objects.filter(entry=OuterRef("pk"))
        .values("entry")
        .annotate(total=Sum("amount_minor"))
        .values("total")
    )
    rows = Entry.objects.select_related("book__table", "actor").annotate(moved=Subquery(moved)).order_by("-pk")
    context = filtered(request, EntryFilters(request.GET, rows), EntryListing)
    return render(request, "pit/ledger_list.html", context | {"title": _("Audit trail")})


_PAGES: dict[str, str] = {
    Kind.HAND: "hand",
    Kind.SHOE_STARTED: "shoe",
    Kind.TRAY_COUNTED: "count",
    Kind.BOX_COUNTED: "count",
    Kind.SLIP_REQUESTED: "slip",
    Kind.MARKER_ISSUED: "marker",
    "alert_raised": "alert",
}
# Records that are shown on the page of what they belong to.
_PAGES_OF_OTHERS: list[tuple[type[Record], str, str]] = [
    (SlipStep, "slip", "slip"),
    (HandVoid, "hand", "hand"),
    (Signature, "count", "count"),
    (ShoeEnd, "shoe", "shoe"),
    (Discard, "shoe", "shoe"),
    (MarkerPayment, "patron", "patron"),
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
        "voidable": BuyIn.objects.filter(pk=id, void=None).exists(),
    }
    return render(request, "pit/entry.html", context)
