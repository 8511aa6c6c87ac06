"""XLSX, with real numbers and dates: a sheet for each of the report's tables."""

import io
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from reports.formats import revisions, sections
from reports.formats.plain import Report, bridge, heading
from reports.formats.sections import Section
from reports.formats.titles import FIGURES, GROUPINGS
from reports.formats.values import Edge, Value, shown

_LONGEST_SHEET_NAME = 31
_WIDEST_COLUMN = 90
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BOLD = Font(bold=True)
_HEADING_FILL = PatternFill("solid", fgColor="E9ECE9")
_HEADING_ALIGNMENT = Alignment(wrap_text=True, vertical="bottom", horizontal="center")


def _summary(report: Report) -> Section:
    rows: list[list[Value]] = [[line, None] for line in (revisions.standing(report), *report["summary"]) if line]
    rows += [[None, None], [_("From"), date.fromisoformat(report["from"])], [_("To"), date.fromisoformat(report["to"])]]
    rows += [[None, None], *map(list[Value], bridge(report["totals"]) or ())]
    return Section(_("Summary"), [": ".join(filter(None, (report["casino"], heading(report)))), ""], rows)


def _alerts(report: Report) -> Section:
    rows: list[list[Value]] = [
        [
            *(date.fromisoformat(alert["day"]), alert["name"], alert["message"]),
            alert["chance"] and round(1 / alert["chance"]),
            *("; ".join(map(": ".join, alert["evidence"])), sections.review_of(report, alert)),
        ]
        for alert in (*report["alerts"], *report["earlier_alerts"])
    ]
    headings = [_("Raised"), _("About"), _("Alert"), _("Chance in fair play: 1 in"), _("Evidence"), _("Review")]
    return Section(_("Alerts"), headings, rows)


def _groupings(report: Report) -> Iterator[Section]:
    for title, period in (sections.periods(report) if "revision" in report else {_("Hold"): report}).items():
        for by in (period["by"], *period.get("breakdowns", ())):
            name = _("%(period)s by %(grouping)s") % {"period": title, "grouping": GROUPINGS[by].lower()}
            yield sections.figures(name, sections.grouped(period, by), list(FIGURES))


def _sheets(report: Report) -> Iterator[Section]:
    nightly = "revision" in report
    yield _summary(report)
    if nightly:
        yield from (_alerts(report), sections.findings(report), *revisions.changes(report))
    first, *other_groupings = _groupings(report)
    yield first
    yield sections.comparison(report)
    if sections.is_counted(report):
        yield sections.game_sheet(report)
    yield sections.commission_account(report)
    if nightly:
        yield from sections.months(report)
        yield sections.exceptions(report)
        if not report.get("without_patrons"):
            yield from (sections.ratings(report), sections.cash_watch(report))
        yield from (sections.journal(report), sections.heads(report))
    yield sections.edges(report)
    yield from other_groupings


def _number_format(value: Value) -> str:
    match value:
        case Decimal():
            decimals = -int(value.as_tuple().exponent)
            return "#,##0" + ("." + "0" * decimals if decimals > 0 else "")
        case float():
            return "0.0000" if isinstance(value, Edge) else "0.00"
        case int():
            return "#,##0"
        case datetime():
            return "yyyy-mm-dd hh:mm"
    return "yyyy-mm-dd" if isinstance(value, date) else "@"


def _cell(sheet: Any, value: Value, **style: Any) -> Any:
    if value in (None, ""):
        return None
    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: f"[U+{ord(found[0]):04X}]", value))
        # Otherwise openpyxl would store `=…` as a formula, and `#N/A` as an error.
        cell.data_type = "s"
    else:
        cell = WriteOnlyCell(sheet)
        cell.value = float(value) if isinstance(value, float) else value
    for name, setting in (style | {"number_format": _number_format(value)}).items():
        setattr(cell, name, setting)
    return cell


def _add_sheet(book: Workbook, section: Section) -> None:
    sheet = book.create_sheet(re.sub(r"[\[\]:*?/\\]", " ", section.title)[:_LONGEST_SHEET_NAME])
    widths = [
        min(_WIDEST_COLUMN, 3 + max([9, *(len(shown(row[index])) for row in section.rows)]))
        for index in range(len(section.headings))
    ]
    for index, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(index)].width = width
    sheet.freeze_panes = "B2" if widths[0] < _WIDEST_COLUMN / 2 else "A2"
    sheet.append(
        [_cell(sheet, h, font=_BOLD, fill=_HEADING_FILL, alignment=_HEADING_ALIGNMENT) for h in section.headings]
    )
    wrapped = {"alignment": Alignment(wrap_text=True, vertical="top")}
    for row in section.rows:
        style: dict[str, Any] = {"font": _BOLD} if section.has_total and row is section.rows[-1] else {}
        sheet.append(
            [
                _cell(sheet, value, **style, **(wrapped if width == _WIDEST_COLUMN else {}))
                for value, width in zip(row, widths, strict=True)
            ]
        )
    if section.note:
        sheet.append([])
        sheet.append([_cell(sheet, section.note)])


def as_xlsx(report: Report) -> bytes:
    book, out = Workbook(write_only=True), io.BytesIO()
    book.properties.creator = "Pitbook"
    for section in _sheets(report):
        _add_sheet(book, section)
    book.save(out)
    return out.getvalue()
