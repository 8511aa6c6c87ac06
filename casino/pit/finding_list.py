"""Alerts and findings as a page lists them: searched, and a page at a time."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from casino.core.text import lookup_key
from casino.pit.lists import PER_PAGE, page_wanted
from reports.formats.plain import Report

_SEARCHED = ("table", "code", "level", "message", "review")
# Fewer than this are read at a glance.
_SEARCH_FROM = 10


def finding_list(request: HttpRequest, findings: Sequence[Report], alerts: Sequence[Report] = ()) -> dict[str, Any]:
    """The context for `parts/findings.html`. An item matches if it has every word."""
    typed, items = request.GET.get("q", "").strip(), [*alerts, *findings]
    words = lookup_key(typed).split()

    def matches(item: Report) -> bool:
        text = lookup_key(" ".join(item.get(name) or "" for name in _SEARCHED))
        return all(word in text for word in words)

    return {
        "found": Paginator(list(filter(matches, items)), PER_PAGE).get_page(page_wanted(request)),
        "searched_for": typed,
        "searchable": bool(typed) or len(items) >= _SEARCH_FROM,
        "kept_in_search": [(name, value) for name, value in request.GET.items() if name not in ("q", "page")],
        "has_findings": bool(findings),
    }
