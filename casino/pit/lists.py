"""The filters, columns and paging that every list shares. A list is paged without counting its rows."""

from collections.abc import Callable, Iterable
from typing import Any

import django_filters
import django_tables2
from django.core.paginator import EmptyPage
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from casino.api.fields import LARGEST_ID
from casino.core.text import lookup_key
from casino.pit import tags
from casino.pit.forms.fields import DayField, MarkerField, PlainForm, TableField, WholeNumberField
from ledger.models import Records, original_id
from tables.models import Patron
from tables.patrons.people import with_other_cards

PER_PAGE = 50
_MOST_PAGES = 10**6
# Each word of a search is a condition, and SQLite takes only so many.
LONGEST_SEARCH = 200
_LATEST_FIRST = (original_id("entry__").desc(), "-pk")


class Filters(django_filters.FilterSet):
    """A list's search form. It limits the length of a search, and refuses a last day that is before the first."""

    class Meta:
        form = PlainForm

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for each in self.filters.values():
            if isinstance(each, django_filters.CharFilter):
                each.extra["max_length"] = LONGEST_SEARCH

    def is_valid(self) -> bool:
        if super().is_valid():
            first, last = map(self.form.cleaned_data.get, ("first", "last"))
            if first and last and first > last:
                self.form.add_error("last", _("This is before the first day."))
        return super().is_valid()


class DayFilter(django_filters.Filter):
    field_class = DayField


def day_range(field_name: str | None = None, *, method: str | None = None) -> tuple[DayFilter, DayFilter]:
    """Return a list's `first` and `last` filters, on this field of its rows or through this method of its own."""
    return (
        DayFilter(label=_("From gaming day"), field_name=field_name, lookup_expr="gte", method=method),
        DayFilter(label=_("To"), field_name=field_name, lookup_expr="lte", method=method),
    )


class TableFilter(django_filters.Filter):
    """A choice of table. It can filter on a ledger book too, since a table and its book share an id."""

    field_class = TableField

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(label=_("Table"), **kwargs)

    def filter(self, qs: QuerySet[Any], value: Any) -> QuerySet[Any]:
        return super().filter(qs, value and value.pk)


class NumberFilter(django_filters.Filter):
    field_class = WholeNumberField

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("label", _("Number"))
        super().__init__(min_value=1, max_value=LARGEST_ID, **kwargs)


class MarkerFilter(django_filters.Filter):
    """Reads a marker's number or old number, for the filter's `method`."""

    field_class = MarkerField


def people_matching(text: str) -> QuerySet[Patron]:
    """Return the main card of each person who has every word of `text` in their name or in any of their cards."""
    people, further_cards = (
        Patron.objects.filter(merged_into=None, removed=""),
        Patron.objects.exclude(merged_into=None),
    )
    for word in lookup_key(text).split():
        has_word = Q(key__contains=word) | Q(name_key__contains=word)
        people = people.filter(has_word | Q(pk__in=further_cards.filter(has_word).values("merged_into")))
    return people


def patrons_by_card_or_name(text: str) -> QuerySet[Patron]:
    """Return all the cards of this card's holder, so that P1 is never mixed with P10, or else of all who match."""
    with_card = Patron.objects.filter(key=lookup_key(text))
    return with_other_cards(with_card if with_card.exists() else people_matching(text))


class PatronFilter(django_filters.CharFilter):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(label=_("Patron's name or card"), **kwargs)

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        return qs.filter(**{f"{self.field_name}__in": patrons_by_card_or_name(value)}) if value else qs


class StateFilter(django_filters.ChoiceFilter):
    """A choice among conditions. `states` maps the name of each to its label and its query."""

    def __init__(self, states: dict[str, tuple[Any, Q]], **kwargs: Any) -> None:
        kwargs.setdefault("label", _("Only"))
        choices = [(name, label) for name, (label, _condition) in states.items()]
        super().__init__(choices=choices, empty_label=_("All"), **kwargs)
        self.states = states

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        return qs.filter(self.states[value][1]) if value else qs


class RecordFilters(Filters):
    """Filters for any kind of record, by the table and gaming day of its ledger entry."""

    table = TableFilter(field_name="entry__book")
    first, last = day_range("entry__gaming_day")


# The choice of a `StateFilter` that finds the rows annotated as `voided`.
VOID_STATE = (_("Void"), Q(voided=True))


def _row_class(record: Any) -> str | None:
    return "void" if getattr(record, "voided", False) else None


class Listing(django_tables2.Table):  # type: ignore[misc]
    """A list's table. The amounts of a row that is annotated as `voided` are struck out."""

    def __init__(self, rows: Iterable[Any], **options: Any) -> None:
        # Not in a Meta, which subclasses would not inherit.
        usual = {"orderable": False, "default": tags.UNKNOWN, "empty_text": _("Nothing matches.")}
        super().__init__(rows, **usual | {"row_attrs": {"class": _row_class}} | options)


class Column(django_tables2.Column):  # type: ignore[misc]
    """A column whose values `show` formats. With `opens`, each links to that page of the row's record."""

    def __init__(
        self, title: Any, show: Callable[[Any], Any], *, numeric: bool = False, opens: str = "", **kwargs: Any
    ) -> None:
        if opens:
            kwargs["linkify"] = (opens, [django_tables2.A("pk")])
        style = {"class": "num"} if numeric else {}
        super().__init__(verbose_name=title, attrs={"th": style, "td": style}, **kwargs)
        self._show = show

    def render(self, value: Any) -> Any:
        return self._show(value)


def money_column(title: Any, **kwargs: Any) -> Column:
    return Column(title, tags.money, numeric=True, **kwargs)


def computed_column(title: Any, *, style: str = "") -> django_tables2.Column:
    """Return a column that its listing's `render_` method fills from the whole row."""
    attrs = {"class": style} if style else {}
    return django_tables2.Column(title, empty_values=(), attrs={"th": attrs, "td": attrs})


def actions_column() -> django_tables2.Column:
    """Return an untitled column for a row's buttons."""
    return computed_column("", style="acts")


def link(text: Any, url: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def tag(text: Any, tone: str = "") -> SafeString:
    return format_html('<span class="tag {}">{}</span>', tone, text)


def void_tag() -> SafeString:
    return tag(_("Void"), "bad")


def buttons(offered: Iterable[tuple[Any, str]]) -> SafeString:
    return format_html_join("", '<a class="button" href="{1}">{0}</a>', offered)


def joined(parts: Iterable[Any], separator: str = " ") -> SafeString:
    return format_html_join(separator, "{}", ((part,) for part in parts if part))


def latest_first(records: QuerySet[Any]) -> QuerySet[Any]:
    """Order records newest first, with a replacement just above the record that it corrects."""
    return records.order_by(*_LATEST_FIRST)


def page_wanted(request: HttpRequest, field: str = "page") -> int:
    wanted = request.GET.get(field, "1")
    return max(1, min(int(wanted), _MOST_PAGES)) if wanted.isascii() and wanted.isdigit() and len(wanted) < 12 else 1


def paginated(
    request: HttpRequest,
    listing: type[Listing],
    rows: Iterable[Any],
    *,
    per_page: int = PER_PAGE,
    **options: Any,
) -> Listing:
    """Return the requested page of these rows. A second list on a page needs a `prefix`, to be paged separately."""
    wanted = page_wanted(request, f"{options.get('prefix', '')}page")
    if isinstance(rows, Records) and rows.query.order_by == _LATEST_FIRST and rows.query.standard_ordering:
        # One more row than the page holds tells whether another page follows.
        rows = rows.recent(wanted * per_page + 1)
    table = listing(rows, **options)
    table.request = request
    try:
        return table.paginate(django_tables2.LazyPaginator, per_page=per_page, page=wanted)  # type: ignore[no-any-return]
    except EmptyPage:
        return table.paginate(django_tables2.LazyPaginator, per_page=per_page, page=1)  # type: ignore[no-any-return]


def filtered(request: HttpRequest, filters: Filters, listing: type[Listing], **options: Any) -> dict[str, Any]:
    """Return a list's `form` and `table` for a template. An invalid filter shows its error and no rows."""
    rows = filters.qs if filters.is_valid() else []
    return {"form": filters.form, "table": paginated(request, listing, rows, **options)}


def list_page(
    request: HttpRequest, title: Any, filters: Filters, listing: type[Listing], *, tabs: str, **context: Any
) -> HttpResponse:
    """Render a page that is one list, under the tabs of its section."""
    context |= filtered(request, filters, listing) | {"title": title, "tabs": f"pit/parts/{tabs}_tabs.html"}
    return render(request, "pit/list_page.html", context)
