"""The ledger's pages: the trial balance, the list of accounts and each account's statement."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Case, F, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import first_or_404
from casino.pit import labels, lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import DayField, PlainForm, TableField
from casino.pit.labels import account_names
from casino.pit.lists import Column, Listing, joined, link, void_tag
from casino.staff.roles import May
from ledger import statements
from ledger.models import Account, is_void
from tables.credit import debts
from tables.kinds import AccountKind
from tables.models import Hand


class BalanceForm(PlainForm):
    table = TableField()
    as_of = DayField(label=_("At the end of day"), required=False)


@page(May.SEE_BOOKS)
def trial_balance(request: PageRequest) -> HttpResponse:
    form = BalanceForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        table, as_of = form.cleaned_data["table"], form.cleaned_data["as_of"]
        balances = statements.trial_balance(book_id=table and table.pk, as_of=as_of)
        context |= {
            "balances": {kind: balances[kind] for kind in labels.ACCOUNTS if kind in balances},
            "debits": sum(balance for balance in balances.values() if balance > 0),
            "credits": -sum(balance for balance in balances.values() if balance < 0),
            "code": table.code if table else "",
        }
    return render(request, "pit/trial_balance.html", context)


class AccountFilters(lists.Filters):
    table = lists.TableFilter(field_name="book")
    patron = lists.PatronFilter(field_name="party")
    kind = django_filters.ChoiceFilter(label=_("Kind"), choices=list(labels.ACCOUNTS.items()), empty_label=_("Any"))
    settled = django_filters.BooleanFilter(
        label=_("Include those with no balance"), widget=forms.CheckboxInput, method="with_settled"
    )

    def with_settled(self, accounts: QuerySet[Account], name: str, wanted: bool) -> QuerySet[Account]:
        return accounts if wanted else accounts.exclude(balance_minor=0)


class AccountListing(Listing):
    id = django_tables2.Column(_("Account"), linkify=("account", [django_tables2.A("pk")]))
    balance_minor = lists.money_column(_("Balance (debits positive)"))

    def before_render(self, request: PageRequest) -> None:
        self.names = account_names([row.record.pk for row in self.paginated_rows])

    def render_id(self, value: int) -> str:
        return tags.name(self.names[value])


@page(May.SEE_BOOKS)
def accounts(request: PageRequest) -> HttpResponse:
    filters = AccountFilters(request.GET, Account.objects.order_by("book", "holder", "kind"))
    return lists.list_page(request, _("Accounts"), filters, AccountListing, tabs="ledger")


class StatementFilters(lists.Filters):
    first, last = lists.day_range("entry__gaming_day")
    about = django_filters.ChoiceFilter(
        label=_("What"), field_name="entry__kind", empty_label=_("Anything"), choices=list(labels.ENTRIES.items())
    )


class StatementListing(Listing):
    entry__occurred_at = Column(_("When"), tags.moment, linkify=("entry", [django_tables2.A("entry_id")]))
    entry__kind = django_tables2.Column(_("What"))
    entry__memo = Column(_("Why"), tags.memo)
    change = Column(_("Change"), tags.signed, numeric=True)
    balance = lists.money_column(_("Balance"))

    def before_render(self, request: PageRequest) -> None:
        entries = [row.record.entry_id for row in self.paginated_rows]
        self.hands = Hand.objects.select_related("shoe").in_bulk(entries)

    def render_entry__kind(self, record: Any) -> str:
        what = tags.word(record.entry.kind, "entries")
        if hand := self.hands.get(record.entry_id):
            name = _("Shoe %(shoe)s, hand %(hand)s") % {"shoe": hand.shoe.number, "hand": hand.number}
            what = link(name, reverse("hand", args=[hand.pk]))
        return joined([what, record.is_reversed and void_tag()])


def statement(request: PageRequest, account: Account) -> dict[str, Any]:
    """Return the list of an account's transfers, each with the balance after it, and the form that searches them."""
    transfers = statements.transfers_of(account).annotate(
        change=Case(When(debit=account, then=F("amount_minor")), default=-F("amount_minor")),
        balance=Case(When(debit=account, then=F("debit_balance_minor")), default=F("credit_balance_minor")),
        is_reversed=is_void("entry"),
    )
    # An account that belongs to one visit, box or marker is short, so it is listed oldest first.
    in_order = transfers.select_related("entry").order_by("id" if account.holder else "-id")
    return lists.filtered(request, StatementFilters(request.GET, in_order), StatementListing)


@page(May.SEE_BOOKS)
def account(request: PageRequest, id: int) -> HttpResponse:
    found = first_or_404(Account.objects.filter(pk=id), "unknown_account", "There is no such account.")
    context = {"account": found, "title": account_names([id])[id], "is_debt": found.kind in debts.KIND_NAMES}
    context["is_rated_tray"] = found.kind == AccountKind.TRAY and found.book.table.rated
    return render(request, "pit/account.html", context | statement(request, found))
