"""Every shoe, dealt here or imported."""

from typing import Any

import django_filters
import django_tables2
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import DayFilter, Filters, Listing, Shown, TableFilter, computed_column, joined, list_page, tag
from casino.staff.roles import May
from ledger.models import is_void
from tables.models import Hand, Shoe


class ShoeFilters(Filters):
    table = TableFilter()
    number = django_filters.CharFilter(label=_("Number, or name in a log"), method="called")
    first = DayFilter(label=_("From gaming day"), field_name="first_day", lookup_expr="gte")
    last = DayFilter(label=_("To"), field_name="first_day", lookup_expr="lte")

    def called(self, shoes: QuerySet[Shoe], name: str, text: str) -> QuerySet[Shoe]:
        is_number = text.isdecimal() and len(text) < 19
        return shoes.filter(Q(label__iexact=text) | (Q(number=int(text)) if is_number else Q()))


class ShoeListing(Listing):
    number = Shown(_("Shoe"), lambda number: _("Shoe %s") % number, linkify=("shoe", [django_tables2.A("pk")]))
    table__code = Shown(_("Table"), tags.name)
    first_day = Shown(_("Gaming day"), tags.day)
    occurred_at = Shown(_("Started"), tags.moment)
    state = computed_column(_("State"))
    dealt = Shown(_("Hands"), tags.figure, numeric=True)

    def render_state(self, record: Any) -> str:
        if record.voided:
            return tag(_("Void"), "bad")
        if record.imported:
            return joined([_("Imported as"), tags.name(record.label)])
        return tag(_("Under way"), "good") if record.table.shoe_id == record.pk else str(_("Ended"))


@page(May.SEE_BOOKS)
def shoes(request: PageRequest) -> HttpResponse:
    hands = Hand.objects.filter(shoe=OuterRef("pk"), void__hand=None).values("shoe").annotate(dealt=Count("*"))
    rows = Shoe.objects.annotate(voided=is_void(), dealt=Coalesce(Subquery(hands.values("dealt")), 0))
    filters = ShoeFilters(request.GET, rows.select_related("entry", "table").order_by("-first_day", "-pk"))
    return list_page(request, _("Shoes"), filters, ShoeListing, tabs="hand")
