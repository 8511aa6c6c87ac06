"""The list of debts, and each debt's page with its history."""

from collections.abc import Iterator
from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from casino.core.db.queries import first_or_404
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.labels import DEBTS, account_names, seats_of_visits
from casino.pit.lists import Column, Listing, buttons, joined, link, tag
from casino.pit.views.ledger import statement
from casino.staff.roles import May
from ledger.models import Account, Entry
from tables.credit import debts, marker_numbers
from tables.credit.debts import Debt
from tables.kinds import AccountKind
from tables.models import Marker

_KINDS = {name: (DEBTS[name], Q(kind=kind)) for kind, name in debts.KIND_NAMES.items()} | {
    "corrected": (_("Left by corrections"), Q(kind=AccountKind.PATRON_ADJUSTMENTS) | Q(balance_minor__lt=0))
}


def debt_actions(
    request: PageRequest, debt_id: int, owed_minor: int, written_off_minor: int, *, marker_id: int | None
) -> Iterator[tuple[Any, str]]:
    """Yield the label and address of each action that this user can take. A debt written off can still be paid."""
    if marker_id and (owed_minor > 0 or written_off_minor):
        if May.TAKE_TABLE_PAYMENT.allows(request.user) or May.TAKE_CAGE_PAYMENT.allows(request.user):
            yield _("Settle"), reverse("repay-marker", args=[marker_id])
    elif (owed_minor or written_off_minor) and May.TAKE_TABLE_PAYMENT.allows(request.user):
        yield _("Settle"), tags.returning_url(request, "settle-debt", debt_id)
    if owed_minor > 0 and May.WRITE_OFF.allows(request.user):
        yield _("Write off"), tags.returning_url(request, "write-off", debt_id)


def _actions(request: PageRequest, debt: Debt, account: Account) -> Iterator[tuple[Any, str]]:
    marker_id = account.holder if debt.marker else None
    return debt_actions(request, debt.id, debt.amount_minor, debt.written_off_minor, marker_id=marker_id)


class DebtListing(Listing):
    since = lists.computed_column(_("Since"))
    patron = lists.computed_column(_("Patron"))
    kind = lists.computed_column(_("For"))
    table = Column(_("Table"), tags.name)
    amount_minor = lists.computed_column(_("Owed"), style="num")
    actions = lists.actions_column()

    def before_render(self, request: PageRequest) -> None:
        self.accounts = debts.debt_accounts().in_bulk([row.record.id for row in self.paginated_rows])
        self.places = seats_of_visits([account.holder for account in self.accounts.values()])

    def render_since(self, record: Debt) -> str:
        if record.since is None:
            return tags.UNKNOWN
        age = ngettext("%s day", "%s days", record.age_days) % record.age_days if record.age_days else _("today")
        return format_html("{} <small>{}</small>", tags.day(record.since), age)

    def render_patron(self, record: Debt) -> str:
        account = self.accounts[record.id]
        if record.patron:
            return link(tags.name(record.patron), reverse("patron", args=[account.party]))
        return _("Unknown, %s") % self.places[account.holder]

    def render_kind(self, record: Debt) -> str:
        if record.marker:
            return link(_("Marker %s") % record.marker_label, reverse("marker", args=[self.accounts[record.id].holder]))
        return link(DEBTS[record.kind], reverse("debt", args=[record.id]))

    def render_amount_minor(self, record: Debt) -> str:
        lost = record.written_off_minor
        notes = (
            record.amount_minor < 0 and tag(_("To the patron")),
            lost and tag(_("%s written off") % tags.money(lost), "warn"),
        )
        return joined([*notes, tags.unsigned(record.amount_minor)])

    def render_actions(self, record: Debt) -> str:
        return buttons(_actions(self.request, record, self.accounts[record.id]))


class DebtFilters(lists.Filters):
    patron = lists.PatronFilter(field_name="party")
    kind = lists.StateFilter(_KINDS, label=_("Kind"))
    table = lists.TableFilter(field_name="book")
    number = lists.MarkerFilter(label=_("Marker or debt number"), method="numbered")
    first = lists.DayFilter(label=_("Owed since"), method="applied_later")
    last = lists.DayFilter(label=_("To"), method="applied_later")
    written_off = django_filters.BooleanFilter(
        label=_("Show those written off instead"), widget=forms.CheckboxInput, method="open_or_written_off"
    )
    running = django_filters.BooleanFilter(
        label=_("Include IOUs of patrons who are playing"), widget=forms.CheckboxInput, method="applied_later"
    )

    def numbered(self, accounts: QuerySet[Account], name: str, number: str) -> QuerySet[Account]:
        marker, markers = Q(kind=AccountKind.MARKERS), Marker.objects.filter(marker_numbers.numbered(number))
        return accounts.filter(marker & Q(holder__in=markers) | ~marker & Q(pk=marker_numbers.as_plain(number) or 0))

    def open_or_written_off(self, accounts: QuerySet[Account], name: str, wanted: bool) -> QuerySet[Account]:
        return accounts.filter(pk__in=debts.written_off_debts()) if wanted else accounts.exclude(balance_minor=0)

    def applied_later(self, accounts: QuerySet[Account], name: str, value: Any) -> QuerySet[Account]:
        """Leave the queryset as it is. These filters are not on an account's fields, so `found` applies them."""
        return accounts

    def found(self) -> list[Debt]:
        if not self.is_valid():
            return []
        first, last, running = (self.form.cleaned_data[name] for name in ("first", "last", "running"))
        return [
            debt
            for debt in debts.describe(self.qs)
            if (running or not debt.is_running)
            and (not first or (debt.since and debt.since >= first))
            and (not last or (debt.since and debt.since <= last))
        ]


@page(May.SEE_ALL_PATRONS)
def owed(request: PageRequest) -> HttpResponse:
    filters = DebtFilters(request.GET, debts.debt_accounts())
    found = filters.found()
    empty_text = _("Nothing matches.") if any(request.GET.values()) else _("Nothing is owed.")
    context = {
        "title": _("What is owed"),
        "tabs": "pit/parts/patron_tabs.html",
        "form": filters.form,
        "table": lists.paginated(request, DebtListing, found, empty_text=empty_text),
        "tiles": {tags.word(age, "ages"): total for age, total in debts.by_age(found).items()},
    }
    return render(request, "pit/list_page.html", context)


def _debt_page(request: PageRequest, accounts: QuerySet[Account]) -> HttpResponseBase:
    account = first_or_404(accounts, "unknown_debt", "There is no such debt.")
    if account.kind == AccountKind.MARKERS:
        return redirect("marker", account.holder)
    (described,) = debts.describe(debts.debt_accounts().filter(pk=account.pk))
    context = {
        "account": account,
        "debt": described,
        "whose": account_names([account.pk])[account.pk],
        "actions": list(_actions(request, described, account)),
    }
    # An IOU's history is the patron's play, which the cage does not see.
    return render(
        request, "pit/debt.html", context | (statement(request, account) if May.SEE_BOOKS.allows(request.user) else {})
    )


@page(May.SEE_ALL_PATRONS)
def debt(request: PageRequest, id: int) -> HttpResponseBase:
    return _debt_page(request, debts.debt_accounts().filter(pk=id))


@page(May.SEE_BOOKS)
def debt_of_entry(request: PageRequest, id: int, kind: str) -> HttpResponseBase:
    """Show a debt as a finding names it: by its kind, and by the entry that began the patron's visit."""
    kinds = [stored for stored, name in debts.KIND_NAMES.items() if name == kind]
    book = Entry.objects.filter(pk=id).values("book")
    return _debt_page(request, debts.debt_accounts().filter(book__in=book, holder=id, kind__in=kinds))
