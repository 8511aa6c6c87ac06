"""A hold report as a page shows it, with each figure leading down to what it is made of."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.http import HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from casino.pit.views.hands import NOBODY
from reports import formats, series
from reports.formats import charts, sections
from reports.formats.plain import Report, bridge, count_columns
from reports.formats.titles import FIGURES, GROUPINGS
from reports.formats.values import is_nonzero, shown
from reports.hold.scope import By
from reports.hold.sources import TRACEABLE

MOST_ROWS = 500
_MOST_ROWS_UNFOLDED = 12
_COMMISSION = [
    f"commission_{name}"
    for name in ("brought_forward", "brought_in", "assessed", "collected", "written_off", "outstanding", "refunds_owed")
]


def _link(view: str, **query: object) -> str:
    return reverse(view, query={name: str(value) for name, value in query.items() if value})


def _links(report: Report, key: str | None, *, total: bool = False) -> dict[str, str]:
    """Play leads down to the row's shoes or hands, and each figure of money to the entries behind it."""
    by, where = By(report["by"]), {"first": report["from"], "last": report["to"], "table": report["table"]}
    row: dict[str, object] = {}
    if by is By.TABLE and not total:
        where["table"] = key
    elif by is By.DAY and not total:
        where |= {"first": key, "last": key}
    elif not total:
        row = {"grouping": by.value, "key": key}
    if row:
        play = _link("hands", **where, **{"wager" if by is By.BET else by.value: key or NOBODY})
    elif where["table"] and where["first"] == where["last"]:
        play = reverse("table-day", args=[where["table"], where["first"]])
    else:
        play = _link("reports", **where, by=By.DAY if where["table"] else By.TABLE)
    entries = _link("entries", **where, **row)
    return {"play": play} | {figure: f"{entries}&figure={figure}" for figure in TRACEABLE}


def _linked_tables(report: Report) -> list[dict[str, Any]]:
    commission = [name for name in _COMMISSION if "brought" not in name or Decimal(report["totals"][name] or 0)]
    tables = [(_("Play"), sections.PLAY), (_("Commission"), commission)]
    tables += [(_("Counts"), counts)] if (counts := count_columns(report)) else []
    return [
        {
            "title": title,
            "columns": [
                {"figure": name, "title": FIGURES[name], "leads_to": name if name in TRACEABLE else "play"}
                for name in names
            ],
        }
        for title, names in tables
    ]


def presented(report: Report) -> dict[str, Any]:
    rows = [row | {"links": _links(report, row["key"])} for row in report["rows"][:MOST_ROWS]]
    return {
        "report": report,
        "grouping": GROUPINGS[By(report["by"])],
        "rows": [*rows, report["totals"] | {"total": True, "links": _links(report, None, total=True)}],
        "rows_left_out": len(report["rows"]) - len(rows),
        "linked_tables": _linked_tables(report),
        "differs_while_closed": is_nonzero(report["totals"].get("over_short_while_closed")),
        "waterfall": charts.waterfall(bridge(report["totals"])),
        "chart": charts.band_chart(series.built_up(report)),
        "row_chart": charts.row_chart(report["rows"]),
        "formats": list(formats.FORMATS),
    }


def laid_out(*tables: sections.Section) -> list[dict[str, Any]]:
    """For `parts/section.html`. One with no rows is left out."""
    laid = []
    for section in (table for table in tables if table.rows):
        numeric = [
            not any(isinstance(value, str | date) for value in column) for column in zip(*section.rows, strict=True)
        ]
        rows = [
            {
                "entry_id": section.entry_ids[index] if section.entry_ids else None,
                "cells": list(zip(section.headings, map(shown, row), numeric, strict=True)),
                "total": section.has_total and row is section.rows[-1],
            }
            for index, row in enumerate(section.rows[:MOST_ROWS])
        ]
        headings = list(zip(section.headings, numeric, strict=True))
        size = {"more": len(section.rows) - len(rows), "long": len(rows) > _MOST_ROWS_UNFOLDED}
        laid.append({"section": section, "headings": headings, "rows": rows} | size)
    return laid


def download(file: formats.File) -> HttpResponse:
    disposition = content_disposition_header(True, file.name) or ""
    return HttpResponse(file.content, content_type=file.media_type, headers={"Content-Disposition": disposition})
