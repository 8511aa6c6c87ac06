"""Every slip, count and buy-in. The cage sees no tray counts or buy-ins, which tell what a box should hold."""

from typing import Any

import django_filters
import django_tables2
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import (
    DayFilter,
    Filters,
    Listing,
    NumberFilter,
    PatronFilter,
    RecordFilters,
    Shown,
    StateFilter,
    TableFilter,
    buttons,
    computed_column,
    joined,
    latest_first,
    list_page,
    money_column,
    tag,
)
from casino.staff.roles import May
from ledger.models import is_void
from tables.custody.restating import posted_to_tray
from tables.models import BoxCount, BuyIn, Slip, TrayCount

_VOID = (_("Void"), Q(voided=True))
_UNSIGNED = Q(voided=False, entry__signature=None)


def _when(view: str, title: Any) -> Shown:
    return Shown(title, tags.moment, linkify=(view, [django_tables2.A("pk")]))


class SlipFilters(RecordFilters):
    kind = django_filters.ChoiceFilter(
        label=_("Kind"), choices=[(kind.value, capfirst(kind.label)) for kind in Slip.Kind], empty_label=_("Any")
    )
    number = NumberFilter()
    only = StateFilter(
        {status.value: (capfirst(status.label), Q(status=status, voided=False)) for status in Slip.Status}
        | {Slip.Status.VOIDED.value: _VOID}
    )


class SlipListing(Listing):
    slip = django_tables2.Column(_("Slip"), empty_values=(), linkify=("slip", [django_tables2.A("pk")]))
    table__code = Shown(_("Table"), tags.name)
    entry__occurred_at = Shown(_("Requested"), tags.moment)
    entry__actor = Shown(_("By"), tags.name)
    state = computed_column(_("State"))
    total_minor = money_column(_("Amount"))

    def render_slip(self, record: Slip) -> str:
        return str(record)

    def render_state(self, record: Any) -> str:
        if record.voided:
            return tag(_("Void"), "bad")
        return joined([capfirst(record.get_status_display()), record.revision and tag(_("Corrected"))])


@page(May.SEE_ALL_PATRONS)
def slips(request: PageRequest) -> HttpResponse:
    rows = Slip.objects.annotate(voided=Q(status=Slip.Status.VOIDED)).select_related("table", "entry__actor")
    filters = SlipFilters(request.GET, latest_first(rows))
    return list_page(request, _("Fills and credits"), filters, SlipListing, tabs="cage")


class CountListing(Listing):
    def render_state(self, record: Any) -> str:
        if record.voided:
            return tag(_("Void"), "bad")
        if getattr(record, "superseded", False):
            return tag(_("Superseded"), "bad")
        signature = getattr(record.entry, "signature", None)
        signed = joined([_("Signed by"), tags.name(signature.entry.actor)]) if signature else tag(_("Unsigned"), "warn")
        recount = getattr(record, "attempt", 1) > 1
        return joined([signed, recount and tag(_("Recount")), record.revision and tag(_("Corrected"))])

    def render_acts(self, record: Any) -> str:
        closed = record.voided or getattr(record, "superseded", False) or hasattr(record.entry, "signature")
        if closed or record.entry.actor_id == self.request.user.pk:
            return ""
        return buttons([(_("Sign"), tags.returning_url(self.request, "sign-count", record.pk))])


def _latest_counts(counts: Any, *related: str) -> Any:
    whole = counts.select_related("entry__actor", "entry__signature__entry__actor", *related)
    return latest_first(whole)


class BoxFilters(Filters):
    table = TableFilter()
    first = DayFilter(label=_("From gaming day"), field_name="day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="day", lookup_expr="lte")


class BoxCountFilters(Filters):
    table = TableFilter(field_name="box__table")
    first = DayFilter(label=_("From gaming day"), field_name="box__day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="box__day", lookup_expr="lte")
    number = NumberFilter(label=_("Box"), field_name="box__number")
    only = StateFilter(
        {
            "standing": (_("Those that stand"), Q(voided=False, superseded=False)),
            "unsigned": (_("Unsigned"), _UNSIGNED & Q(superseded=False)),
            "superseded": (_("Superseded"), Q(voided=False, superseded=True)),
            "void": _VOID,
        }
    )


class BoxCountListing(CountListing):
    entry__occurred_at = _when("count", _("Counted"))
    box__table__code = Shown(_("Table"), tags.name)
    box__number = Shown(_("Box"), str, numeric=True)
    box__day = Shown(_("Gaming day"), tags.day)
    entry__actor = Shown(_("By"), tags.name)
    state = computed_column(_("State"))
    counted_minor = money_column(_("Cash"))
    acts = computed_column("", style="acts")


def box_counts_with_state() -> QuerySet[Any]:
    recounts = BoxCount.objects.standing().filter(box=OuterRef("box"), attempt__gt=OuterRef("attempt"))
    return BoxCount.objects.annotate(voided=is_void(), superseded=Exists(recounts))


@page(May.SEE_ALL_PATRONS)
def box_counts(request: PageRequest) -> HttpResponse:
    filters = BoxCountFilters(request.GET, _latest_counts(box_counts_with_state(), "box__table"))
    return list_page(request, _("Box counts"), filters, BoxCountListing, tabs="cage")


def over_short_of(counts: list[TrayCount]) -> dict[int, int]:
    """By id, as restated by any correction since. A table's first opener has nothing to differ from."""
    posted = posted_to_tray(counts)
    return {count.pk: posted[count.entry.original_id] for count in counts if count.expected_minor is not None}


class TrayCountFilters(RecordFilters):
    purpose = django_filters.ChoiceFilter(
        label=_("Kind"),
        choices=[(purpose.value, capfirst(purpose.label)) for purpose in TrayCount.Purpose],
        empty_label=_("Any"),
    )
    only = StateFilter({"unsigned": (_("Unsigned"), _UNSIGNED), "void": _VOID})


class TrayCountListing(CountListing):
    entry__occurred_at = _when("count", _("Counted"))
    table__code = Shown(_("Table"), tags.name)
    purpose = Shown(_("Kind"), capfirst)
    entry__actor = Shown(_("By"), tags.name)
    state = computed_column(_("State"))
    total_minor = money_column(_("Chips"))
    over_short = computed_column(_("Over/short"), style="num")
    acts = computed_column("", style="acts")

    def before_render(self, request: PageRequest) -> None:
        self.differences = over_short_of([row.record for row in self.paginated_rows if not row.record.voided])

    def render_over_short(self, record: TrayCount) -> str:
        return tags.signed(self.differences[record.pk]) if record.pk in self.differences else tags.UNKNOWN


@page(May.SEE_BOOKS)
def tray_counts(request: PageRequest) -> HttpResponse:
    filters = TrayCountFilters(request.GET, _latest_counts(TrayCount.objects.annotate(voided=is_void()), "table"))
    return list_page(request, _("Tray counts"), filters, TrayCountListing, tabs="cage")


class BuyInFilters(RecordFilters):
    patron = PatronFilter(field_name="position__patron")
    seat = django_filters.CharFilter(label=_("Seat"), field_name="position__seat", lookup_expr="iexact")
    only = StateFilter({"standing": (_("Those that stand"), Q(voided=False)), "void": _VOID})


class BuyInListing(Listing):
    entry__occurred_at = _when("entry", _("When"))
    position__table__code = Shown(_("Table"), tags.name)
    position = Shown(_("Patron"), lambda position: tags.name(tags.who(position)))
    state = computed_column(_("State"))
    amount_minor = money_column(_("Amount"))

    def render_state(self, record: Any) -> str:
        return tag(_("Void"), "bad") if record.voided else tag(_("Corrected")) if record.entry.corrects_id else ""


@page(May.SEE_BOOKS)
def buy_ins(request: PageRequest) -> HttpResponse:
    rows = BuyIn.objects.annotate(voided=is_void()).select_related("entry", "position__table", "position__patron")
    filters = BuyInFilters(request.GET, rows.order_by("-entry__gaming_day", "-entry__occurred_at", "-pk"))
    return list_page(request, _("Buy-ins"), filters, BuyInListing, tabs="cage")
