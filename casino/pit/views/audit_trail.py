"""Every entry: who did what, and when."""

from typing import Any

import django_filters
import django_tables2
from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.text import lookup_key
from casino.pit import tags, voids, words
from casino.pit.access import PageRequest, page
from casino.pit.lists import (
    DayFilter,
    Filters,
    Listing,
    NumberFilter,
    Shown,
    TableFilter,
    computed_column,
    joined,
    link,
    list_page,
    money_column,
    patrons_meant,
    tag,
)
from casino.pit.views.figures import figure_entries
from casino.staff.roles import May
from ledger.models import Entry, Record, Transfer
from ledger.versions import filed_under
from tables.kinds import VOIDS
from tables.kinds import EntryKind as Kind
from tables.models import (
    BuyIn,
    CommissionPayment,
    DebtSettlement,
    Departure,
    Marker,
    MarkerPayment,
    OpeningIou,
    Position,
    WriteOff,
)

_DROP = [Kind.BUY_IN, Kind.BUY_IN_VOIDED, Kind.MARKER_ISSUED, Kind.MARKER_REPAID]
_SLIPS = [Kind.FILL_RECEIVED, Kind.FILL_REVERSED, Kind.CREDIT_RECEIVED, Kind.CREDIT_REVERSED]


def _with_corrections(*kinds: Kind) -> Q:
    return Q(kind__in=kinds) | Q(corrects__kind__in=kinds)


_ABOUT = {
    "commission": (
        _("Commission"),
        _with_corrections(Kind.COMMISSION_COLLECTED, Kind.DEBT_SETTLED, Kind.WRITTEN_OFF, Kind.OPENING_IOU),
    ),
    "drop": (_("Buy-ins and markers"), _with_corrections(*_DROP)),
    "counts": (_("Counts, slips and drop"), _with_corrections(Kind.TRAY_COUNTED, Kind.BOX_COUNTED, *_DROP, *_SLIPS)),
    "corrections": (
        _("Corrections"),
        Q(kind__in=[*VOIDS, Kind.DEBT_SETTLED, Kind.WRITTEN_OFF]) | Q(corrects__isnull=False),
    ),
}
# Each record that is about one patron, and how it leads to them.
_PATRON_OF: dict[type[Record], str] = {
    Position: "patron",
    Departure: "position__patron",
    BuyIn: "position__patron",
    CommissionPayment: "position__patron",
    Marker: "patron",
    MarkerPayment: "patron",
    OpeningIou: "patron",
    DebtSettlement: "account__party",
    WriteOff: "account__party",
}


class EntryFilters(Filters):
    table = TableFilter(field_name="book")
    first = DayFilter(label=_("From gaming day"), field_name="gaming_day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="gaming_day", lookup_expr="lte")
    number = NumberFilter(label=_("Entry"), method="numbered")
    patron = django_filters.CharFilter(label=_("Patron's name or card"), method="of_patron")
    why = django_filters.CharFilter(label=_("Reason contains"), field_name="memo", lookup_expr="icontains")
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
        return entries.filter(_ABOUT[about][1] if about in _ABOUT else Q(kind=about))

    def numbered(self, entries: QuerySet[Entry], name: str, number: int) -> QuerySet[Entry]:
        """That entry, and all that corrects it or that it corrects."""
        found = Entry.objects.filter(pk=number).first()
        return entries.filter(pk__in=filed_under(found.original_id if found else number).values("pk"))

    def of_patron(self, entries: QuerySet[Entry], name: str, text: str) -> QuerySet[Entry]:
        patrons = patrons_meant(text)
        first, *others = (
            model._default_manager.filter(**{f"{field}__in": patrons}).values("pk")
            for model, field in _PATRON_OF.items()
        )
        theirs = first.union(*others)
        return entries.filter(Q(pk__in=theirs) | Q(corrects__in=theirs) | Q(reverses__in=theirs))


def bears_on(entry: Entry) -> str:
    """A link to the earlier entry that this one voids or corrects, if there is one."""
    if entry.reverses_id:
        return link(_("Voids entry %s") % entry.reverses_id, reverse("entry", args=[entry.reverses_id]))
    if entry.corrects_id:
        return link(_("Corrects entry %s") % entry.corrects_id, reverse("entry", args=[entry.corrects_id]))
    return ""


class EntryListing(Listing):
    pk = Shown(_("Entry"), str)
    occurred_at = Shown(_("When"), tags.moment, linkify=("entry", [django_tables2.A("pk")]))
    book__table__code = Shown(_("Table"), tags.name)
    kind = Shown(_("What"), lambda kind: tags.word(kind, "entries"))
    actor = Shown(_("Who"), tags.name)
    memo = Shown(_("Why"), tags.name)
    moved = money_column(_("Moved"))
    state = computed_column(_("Corrections"))

    def before_render(self, request: PageRequest) -> None:
        self.replacements = voids.replacements([row.record for row in self.paginated_rows if row.record.voided])

    def render_state(self, record: Any) -> str:
        by = self.replacements.get(record.pk)
        replaced = by and link(_("Replaced by entry %s") % by, reverse("entry", args=[by]))
        return joined([record.voided and tag(_("Void"), "bad"), joined([replaced, bears_on(record)], " · ")])


class VersionListing(EntryListing):
    """An entry as first made and all that corrects it, on the page of the `current` one."""

    occurred_at = Shown(_("Recorded"), tags.moment, accessor="recorded_at")

    def __init__(self, rows: Any, *, current: int, **options: Any) -> None:
        super().__init__(rows, exclude=["book__table__code"], **options)
        self.current = current

    def render_pk(self, value: int) -> str:
        return (
            joined([str(value), tag(_("This one"))])
            if value == self.current
            else link(str(value), reverse("entry", args=[value]))
        )


def with_totals(entries: QuerySet[Entry]) -> QuerySet[Any]:
    moved = Transfer.objects.filter(entry=OuterRef("pk")).values("entry").annotate(total=Sum("amount_minor"))
    whole = entries.select_related("book__table", "actor")
    return whole.annotate(moved=Subquery(moved.values("total")), voided=voids.voided())


@page(May.SEE_BOOKS)
def entries(request: PageRequest) -> HttpResponse:
    if "figure" in request.GET:
        return figure_entries(request)
    filters = EntryFilters(request.GET, with_totals(Entry.objects.order_by("-pk")))
    return list_page(request, _("Audit trail"), filters, EntryListing, tabs="ledger")
