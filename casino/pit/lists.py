"""Long lists: a query, a filter set and a table, a page at a time and without counting them."""

from collections.abc import Callable, Iterable
from typing import Any

import django_filters
import django_tables2
from django.core.paginator import EmptyPage
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from casino.pit import tags
from casino.pit.fields import DayField, PlainForm, TableField

PER_PAGE = 50
_MOST_PAGES = 10**6


class Filters(django_filters.FilterSet):
    class Meta:
        form = PlainForm


class DayFilter(django_filters.Filter):
    field_class = DayField


class TableFilter(django_filters.Filter):
    """Filters on a book, whose id is its table's."""

    field_class = TableField

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(label=_("Table"), **kwargs)

    def filter(self, qs: QuerySet[Any], value: Any) -> QuerySet[Any]:
        return super().filter(qs, value and value.pk)


class Listing(django_tables2.Table):  # type: ignore[misc]
    def __init__(self, rows: Iterable[Any], **options: Any) -> None:
        # Not in a Meta, which subclasses would not inherit.
        usual = {"orderable": False, "default": tags.UNKNOWN, "empty_text": _("Nothing matches.")}
        super().__init__(rows, **usual | options)


class Shown(django_tables2.Column):  # type: ignore[misc]
    """A column that one of the templates' filters formats."""

    def __init__(self, title: Any, show: Callable[[Any], Any], *, numeric: bool = False, **kwargs: Any) -> None:
        style = {"class": "num"} if numeric else {}
        super().__init__(verbose_name=title, attrs={"th": style, "td": style}, **kwargs)
        self._show = show

    def render(self, value: Any) -> Any:
        return self._show(value)


def money_column(title: Any, **kwargs: Any) -> Shown:
    return Shown(title, tags.money, numeric=True, **kwargs)


def page_wanted(request: HttpRequest) -> int:
    wanted = request.GET.get("page", "1")
    return max(1, min(int(wanted), _MOST_PAGES)) if wanted.isascii() and wanted.isdigit() and len(wanted) < 12 else 1


def listed(
    request: HttpRequest,
    listing: type[Listing],
    rows: Iterable[Any],
    *,
    per_page: int = PER_PAGE,
    **options: Any,
) -> Listing:
    table = listing(rows, **options)
    try:
        return table.paginate(django_tables2.LazyPaginator, per_page=per_page, page=page_wanted(request))  # type: ignore[no-any-return]
    except EmptyPage:
        return table.paginate(django_tables2.LazyPaginator, per_page=per_page, page=1)  # type: ignore[no-any-return]


def filtered(request: HttpRequest, filters: Filters, listing: type[Listing]) -> dict[str, Any]:
    """A filter that cannot be read shows its error and no rows, never all of them."""
    rows = filters.qs if filters.is_valid() else []
    return {"form": filters.form, "table": listed(request, listing, rows)}
