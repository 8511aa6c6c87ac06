"""Reports as the pages show them: figures that link to what they are made of, sections, findings and downloads."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from casino.api.operations import attachment
from casino.core.text import lookup_key
from casino.pit.lists import PER_PAGE, page_wanted
from casino.pit.views.hands import NOBODY
from reports import formats
from reports.formats import charts, sections, wording
from reports.formats.wording import Value, shown
from reports.hold.scope import By
from reports.hold.sources import RATED_WIN, TRACEABLE
from reports.schema import AlertText, Figures, Finding, HoldReport, Row

MOST_ROWS = 500
_MOST_ROWS_UNFOLDED = 12
_TILES = ("counted_win", "drop", "hold_on_drop_pct", "handle", "theo_win", "actual_win", "luck", "z")
_SEARCHED = ("table", "code", "level", "message", "review")
# A shorter list of findings is read at a glance, and gets no search box.
_SEARCH_FROM = 10


def _link(view: str, **query: object) -> str:
    return reverse(view, query={name: str(value) for name, value in query.items() if value})


def written(value: Value) -> str:
    """Write a figure with its mark, and with a true minus sign."""
    return shown(value).replace("-", "−")


def _links(report: HoldReport, figures: Figures) -> dict[str, str]:
    """Link a row's play to its shoes, hands or ratings, and each of its amounts to the entries behind it."""
    by, where = report.by, {"first": str(report.first), "last": str(report.last), "table": report.table}
    row: dict[str, object] = {}
    if isinstance(figures, Row):
        if by is By.TABLE:
            where["table"] = figures.key
        elif by is By.DAY:
            where |= {"first": figures.key, "last": figures.key}
        else:
            row = {"grouping": by.value, "key": figures.key}
    # The list of hands has no rated play, and cannot be narrowed to a pit or a game.
    if row and figures.basis == "exact" and by not in (By.PIT, By.GAME):
        play = _link("hands", **where, **{"wager" if by is By.BET else by.value: row["key"] or NOBODY})
    elif figures.basis == "rated" and by in (By.BET, By.PIT, By.PATRON) and row.get("key"):
        play = _link("ratings", **where, **{} if by is By.BET else {by.value: row["key"]})
    elif where["table"] and where["first"] == where["last"]:
        play = reverse("table-day", args=[where["table"], where["first"]])
    else:
        play = _link("reports", **where, by=By.DAY if where["table"] else By.TABLE)
    entries = _link("entries", **where, **row)
    links = {"play": play} | {figure: f"{entries}&figure={figure}" for figure in TRACEABLE}
    return links | ({"actual_win": f"{entries}&figure={RATED_WIN}"} if figures.basis == "rated" else {})


def hold_context(report: HoldReport) -> dict[str, Any]:
    """Return the context for `parts/hold.html`."""
    rows: dict[object, Row] = {row.key: row for row in report.rows}
    links = cache(lambda key: {"links": _links(report, rows[key])})
    total = {"total": True, "links": _links(report, report.totals)}
    linked_tables = [
        _linked(table, [links(key) for key in table.keys[:MOST_ROWS]], total) for table in sections.of_rows(report)
    ]
    tiles = {name: wording.cell(report.totals, name) for name in _TILES}
    return {
        "report": report,
        "tiles": {name: written(value) for name, value in tiles.items()},
        "legend": wording.legend(tiles.values()),
        "rows_left_out": max(0, len(report.rows) - MOST_ROWS),
        "linked_tables": linked_tables,
        "waterfall": charts.waterfall(sections.bridge(report.totals)),
        "chart": charts.win_chart(report),
        "row_chart": charts.row_chart(report),
        "formats": list(formats.FORMATS),
    }


def _linked(section: sections.Section, rows: list[dict[str, Any]], total: dict[str, Any]) -> dict[str, Any]:
    """Give each cell of a table of figures its heading and its link, for `parts/figures.html`."""

    def with_cells(row: dict[str, Any], values: list[Value]) -> dict[str, Any]:
        cells = [
            (
                heading,
                written(value),
                "" if value is None or name == "basis" else row["links"].get(name, row["links"]["play"]),
            )
            for name, heading, value in zip(section.figures, section.headings[1:], values[1:], strict=True)
        ]
        return row | {"name": values[0], "cells": cells}

    return {"section": section, "rows": [*map(with_cells, rows, section.rows), with_cells(total, section.rows[-1])]}


def laid_out(*tables: sections.Section) -> list[dict[str, Any]]:
    """Prepare sections for `parts/section.html`, leaving out any that has no rows."""
    laid = []
    for section in (table for table in tables if table.rows):
        numeric = [
            not any(isinstance(value, str | date) for value in column) for column in zip(*section.rows, strict=True)
        ]
        rows: list[dict[str, Any]] = [
            {
                "entry_id": section.entry_ids[index] if section.entry_ids else None,
                # The caller may give any column an address.
                "links": {},
                "cells": [
                    (heading, written(value) if is_number else shown(value), is_number)
                    for heading, value, is_number in zip(section.headings, row, numeric, strict=True)
                ],
                "total": section.has_total and row is section.rows[-1],
            }
            for index, row in enumerate(section.rows[:MOST_ROWS])
        ]
        headings = list(zip(section.headings, numeric, strict=True))
        size = {"more": len(section.rows) - len(rows), "long": len(rows) > _MOST_ROWS_UNFOLDED}
        size["count"] = len(section.rows) - section.has_total
        laid.append({"section": section, "headings": headings, "rows": rows} | size)
    return laid


def download(file: formats.File) -> HttpResponse:
    return attachment(*file)


def finding_list(request: HttpRequest, findings: Sequence[Finding], alerts: Sequence[AlertText] = ()) -> dict[str, Any]:
    """Return the context for `parts/findings.html`. An item matches a search if it has every word."""
    typed, items = request.GET.get("q", "").strip(), [*alerts, *findings]
    words = lookup_key(typed).split()

    def matches(item: Finding | AlertText) -> bool:
        text = lookup_key(" ".join(item.get(name) or "" for name in _SEARCHED))
        return all(word in text for word in words)

    return {
        "found": Paginator(list(filter(matches, items)), PER_PAGE).get_page(page_wanted(request)),
        "searched_for": typed,
        "searchable": bool(typed) or len(items) >= _SEARCH_FROM,
        "kept_in_search": [(name, value) for name, value in request.GET.items() if name not in ("q", "page")],
        "has_findings": bool(findings),
    }
