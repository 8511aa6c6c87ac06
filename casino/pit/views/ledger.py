"""The trial balance and the accounts."""

from typing import Any

import django_filters
import django_tables2
from django import forms
from django.db.models import Case, F, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.errors import NotFound
from casino.pit import tags, words
from casino.pit.access import PageRequest, page
from casino.pit.fields import DayField, PlainForm, TableField
from casino.pit.lists import Filters, Listing, Shown, TableFilter, filtered, listed, money_column
from casino.pit.naming import name_accounts
from casino.staff.api.access import SUPERVISORS
from ledger import statements
from ledger.models import Account, Transfer
from tables.models import (
    Hand,
)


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
        return tags.word(record.entry.kind, "entries")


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
