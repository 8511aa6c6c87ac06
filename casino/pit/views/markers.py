"""The pages of markers and their payments, with a receipt for each payment.

Cash paid at a table goes into its box, so the cage is not told at which table a payment was made, nor how.
"""

from typing import Any

import django_filters
import django_tables2
from django.db.models import Q, QuerySet, Sum
from django.http import HttpResponse
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import first_or_404
from casino.core.errors import Forbidden
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.debts import find_marker, means_in_words
from casino.pit.lists import Column, Listing, buttons, joined, link, tag, void_tag
from casino.pit.views.cage import printable_page
from casino.pit.views.debts import debt_actions
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import is_void
from tables import dealer_scope
from tables.credit import marker_history
from tables.credit.debts import open_debts
from tables.credit.marker_numbers import numbered
from tables.kinds import AccountKind
from tables.models import CageMeans, Marker, MarkerPayment, WriteOff
from tables.premium.draws import drawn_minor

_AT_CAGE = Q(means=MarkerPayment.Means.CAGE)


def patron_column() -> Column:
    return Column(
        _("Patron"),
        lambda patron: joined([tags.name(patron.card), patron.person.name and tags.name(patron.person.name)]),
        linkify=("patron", [django_tables2.A("patron_id")]),
    )


def _actions(request: PageRequest, marker: Any) -> list[tuple[Any, str]]:
    return list(
        debt_actions(request, marker.account_id, marker.owed_minor, marker.written_off_minor, marker_id=marker.pk)
    )


class MarkerFilters(lists.RecordFilters):
    number = lists.MarkerFilter(
        label=_("Number"), method=lambda markers, name, number: markers.filter(numbered(number))
    )
    patron = lists.PatronFilter()
    only = lists.StateFilter(
        {
            "unpaid": (_("Unpaid"), Q(owed_minor__gt=0)),
            "paid": (_("Paid"), Q(voided=False, owed_minor=0, written_off_minor=0)),
            "overpaid": (_("Overpaid"), Q(owed_minor__lt=0)),
            "written_off": (_("Written off"), Q(written_off_minor__gt=0)),
            "void": lists.VOID_STATE,
        }
    )


class MarkerListing(Listing):
    label = Column(_("Marker"), lambda number: _("Marker %s") % number, opens="marker")
    patron = patron_column()
    entry__book__table__code = Column(_("Table"), tags.name)
    entry__occurred_at = Column(_("Issued"), tags.moment)
    state = lists.computed_column(_("State"))
    amount_minor = lists.money_column(_("Amount"))
    owed_minor = lists.money_column(_("Balance"))
    actions = lists.actions_column()

    def render_state(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        lost = record.written_off_minor and tag(_("%s written off") % tags.money(record.written_off_minor), "warn")
        state = _("Unpaid") if record.owed_minor > 0 else tag(_("Overpaid"), "warn") if record.owed_minor else _("Paid")
        return joined([lost or state, record.entry.corrects_id and tag(_("Corrected"))])

    def render_actions(self, record: Any) -> str:
        return buttons(_actions(self.request, record))


@page(May.SEE_ALL_PATRONS)
def markers(request: PageRequest) -> HttpResponse:
    rows = marker_history.markers_with_balances().select_related("entry__book__table", "patron")
    filters = MarkerFilters(request.GET, rows.order_by("-number", "-revision"))
    tiles = {}
    if filters.is_valid():
        owing = open_debts().filter(kind=AccountKind.MARKERS).values_list("holder", flat=True)
        found = filters.qs.filter(pk__among=list(owing))
        tiles[_("Balance of those found")] = found.aggregate(total=Sum("owed_minor", default=0))["total"]
    return lists.list_page(request, _("Markers"), filters, MarkerListing, tabs="cage", tiles=tiles)


def _how(payment: MarkerPayment, reader: User) -> str:
    """Say how and where a payment was made, as far as this reader may know."""
    if payment.means == MarkerPayment.Means.CAGE:
        return str(capfirst(means_in_words(payment)))
    if not May.SEE_PLAY.allows(reader):
        return str(_("At a table"))
    return joined([f"{capfirst(means_in_words(payment))},", tags.name(payment.entry.book.table.code)])


class PaymentFilters(lists.RecordFilters):
    number = lists.NumberFilter(label=_("Receipt"), field_name="pk")
    marker = lists.MarkerFilter(label=_("Marker"), method="of_marker")
    patron = lists.PatronFilter()
    by = django_filters.CharFilter(label=_("Taken by"), field_name="entry__actor__username", lookup_expr="iexact")
    only = lists.StateFilter(
        {"cage": (_("At the cage"), _AT_CAGE), "table": (_("At a table"), ~_AT_CAGE)}
        | {means.value: (_("Cage: %s") % means.label, Q(cage_means=means)) for means in CageMeans}
        | {"void": lists.VOID_STATE}
    )

    def of_marker(self, payments: QuerySet[MarkerPayment], name: str, number: str) -> QuerySet[MarkerPayment]:
        return payments.filter(pk__in=marker_history.payments_of(Marker.objects.filter(numbered(number))))


class PaymentListing(Listing):
    pk = Column(_("Receipt"), lambda number: _("Receipt %s") % number, opens="receipt")
    entry__occurred_at = Column(_("When"), tags.moment)
    patron = patron_column()
    how = lists.computed_column(_("Paid"))
    entry__actor = Column(_("Taken by"), tags.name)
    went_to = lists.computed_column(_("Went to"))
    amount_minor = lists.money_column(_("Amount"))

    def before_render(self, request: PageRequest) -> None:
        self.shares = marker_history.shares_of([row.record for row in self.paginated_rows])

    def render_how(self, record: MarkerPayment) -> str:
        return _how(record, self.request.user)

    def render_went_to(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        shares = self.shares[record.pk]
        links = (link(_("Marker %s") % each.label, reverse("marker", args=[each.marker_id])) for each in shares)
        return joined([joined(links, ", "), any(each.recovered_minor for each in shares) and tag(_("Recovery"))])


def _payments() -> QuerySet[Any]:
    whole = MarkerPayment.objects.select_related("patron", "entry__actor", "entry__book__table")
    return whole.annotate(voided=is_void())


def _takings(payments: QuerySet[Any]) -> dict[Any, int]:
    """Total what the cage took by each means, so that it can balance its drawer, and what the tables took."""
    sums = {capfirst(means.label): Q(cage_means=means) for means in CageMeans}
    sums |= {_("Means not recorded"): _AT_CAGE & Q(cage_means=""), _("At the tables"): ~_AT_CAGE}
    totals = payments.filter(voided=False).aggregate(
        **{f"sum_{index}": Sum("amount_minor", filter=condition) for index, condition in enumerate(sums.values())}
    )
    return {title: total for index, title in enumerate(sums) if (total := totals[f"sum_{index}"])}


@page(May.SEE_ALL_PATRONS)
def payments(request: PageRequest) -> HttpResponse:
    filters = PaymentFilters(request.GET, lists.latest_first(_payments()))
    if not May.SEE_PLAY.allows(request.user):
        del filters.filters["table"]
    tiles = {}
    if filters.is_valid():
        # A drawer is balanced by the day, so totals over all time would mislead.
        is_searched = any(filters.form.cleaned_data.values())
        tiles = _takings(filters.qs if is_searched else filters.qs.filter(entry__gaming_day=request.today.day))
        tiles = tiles if is_searched else {_("%s today") % title: total for title, total in tiles.items()}
    return lists.list_page(request, _("Marker payments"), filters, PaymentListing, tabs="cage", tiles=tiles)


class ShareListing(PaymentListing):
    """The list of one marker's payments, each with the amount that went to this marker."""

    went_to = lists.computed_column(_("State"))
    amount_minor = lists.computed_column(_("To this marker"), style="num")

    def __init__(self, rows: Any, *, marker: Marker, **options: Any) -> None:
        super().__init__(rows, exclude=["patron"], empty_text=_("None yet."), **options)
        self.marker = marker

    def _share(self, payment: MarkerPayment) -> marker_history.Share:
        return next(share for share in self.shares[payment.pk] if share.marker_id == self.marker.pk)

    def render_went_to(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        recovered = self._share(record).recovered_minor
        return tag(_("Recovery of %s") % tags.money(recovered)) if recovered else ""

    def render_amount_minor(self, record: MarkerPayment) -> str:
        return tags.money(self._share(record).paid_minor)


@page(May.SEE_ALL_PATRONS)
def marker(request: PageRequest, id: int) -> HttpResponse:
    found = find_marker(id)
    paid_by = _payments().filter(pk__in=marker_history.payments_of(Marker.objects.filter(pk=id)))
    write_offs = WriteOff.objects.standing().filter(account=found.account_id).select_related("entry__actor")
    context = {
        "marker": found,
        "actions": _actions(request, found),
        "paid_minor": found.amount_minor - found.owed_minor - found.written_off_minor,
        "drawn_minor": drawn_minor(found),
        "write_offs": [each for each in write_offs.order_by("pk") if not each.is_change],
        "payments": lists.paginated(request, ShareListing, lists.latest_first(paid_by).reverse(), marker=found),
    }
    return printable_page(request, "pit/marker.html", found.entry, **context)


@page(May.LOOK_UP)
def receipt(request: PageRequest, id: int) -> HttpResponse:
    payment = first_or_404(_payments().filter(pk=id), "unknown_payment", "There is no such marker payment.")
    if not May.SEE_ALL_PATRONS.allows(request.user) and payment.entry.actor != request.user:
        raise Forbidden("not_your_payment", "A dealer sees only the receipts of payments that they took.")
    dealer_scope.require_seen(dealer_scope.sees_patron(request.user, payment.patron.card))
    unpaid = marker_history.unpaid_after(payment)
    shares = marker_history.shares_of([payment])[id]
    context = {
        "payment": payment,
        "how": _how(payment, request.user),
        "shares": [(share, unpaid.by_marker.get(share.marker_id)) for share in shares],
        "unpaid": unpaid,
    }
    hidden = {} if May.SEE_PLAY.allows(request.user) else {"table": None}
    return printable_page(request, "pit/receipt.html", payment.entry, **context | hidden)
