"""The report as an XLSX workbook, with a sheet for each section and real numbers and dates in its cells."""

import io
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from reports.formats import sections, wording
from reports.formats.documents import Document
from reports.formats.sections import Section
from reports.formats.wording import FIGURES, FinePercent, Marked, Value, shown
from reports.schema import ONLY_WITH_ROLLING_CHIPS, HoldReport, NightlyReport

_LONGEST_SHEET_NAME = 31
_WIDEST_COLUMN = 90
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BOLD = Font(bold=True)
_HEADING_FILL = PatternFill("solid", fgColor="E9ECE9")
_HEADING_ALIGNMENT = Alignment(wrap_text=True, vertical="bottom", horizontal="center")


def _summary(report: HoldReport) -> Section:
    rows: list[list[Value]] = [[line, None] for line in (wording.standing(report), *report.summary) if line]
    rows += [[None, None], [_("From"), report.first], [_("To"), report.last], [None, None]]
    rows += map(list[Value], sections.bridge(report.totals))
    return Section(_("Summary"), [": ".join(filter(None, (report.casino, wording.heading(report)))), ""], rows)


def _every_figure(period: str, report: HoldReport) -> Section:
    is_premium = sections.has_rolling_chips(report)
    names = [name for name in FIGURES if is_premium or name not in ONLY_WITH_ROLLING_CHIPS]
    return sections.figures(wording.period_by(period, report.by), report, [*names, "basis"])


def _hold_sheets(period: str, report: HoldReport) -> Iterator[Section]:
    yield from (_every_figure(period, report), sections.comparison(report))
    if (game_sheet := sections.game_sheet(report)).rows:
        yield game_sheet
    yield sections.commission_account(report)


def _edges(report: HoldReport) -> list[Section]:
    return [sections.edges(report), *([sections.game_edges(report)] if report.game_edges else [])]


def _sheets(report: HoldReport) -> Iterator[Section]:
    yield _summary(report)
    if not isinstance(report, NightlyReport):
        yield from (*_hold_sheets(_("Hold"), report), *_edges(report))
        return
    yield from (sections.alerts(report), sections.findings(report), *sections.changes(report))
    yield from (*_hold_sheets(_("The day"), report), *sections.months(report), sections.exceptions(report))
    if not report.without_patrons:
        yield from (sections.ratings(report), sections.cash_list(report))
    yield from (*sections.trips(report), sections.journal(report), sections.heads(report), *_edges(report))
    for title, period in sections.periods(report).items():
        if period is not report:
            yield _every_figure(title, period)
        yield from (_every_figure(title, period.view(by=by)) for by in period.breakdowns)


def _number_format(value: Value) -> str:
    match value:
        case Marked(number, mark):
            # The mark is in the cell's format, so the cell is still a number.
            plain, (before, after) = _number_format(number), (sign and f'"{sign}"' for sign in mark.split("%s"))
            return f"{before}{plain}{after};{before}-{plain}{after}"
        case Decimal():
            decimals = -int(value.as_tuple().exponent)
            return "#,##0" + ("." + "0" * decimals if decimals > 0 else "")
        case float():
            return "0.0000" if isinstance(value, FinePercent) else "0.00"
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
        number = value.figure if isinstance(value, Marked) else value
        cell.value = float(number) if isinstance(number, float) else number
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
    if section.footnote:
        sheet.append([])
        sheet.append([_cell(sheet, section.footnote)])


def _workbook(sheets: Iterable[Section]) -> bytes:
    book, out = Workbook(write_only=True), io.BytesIO()
    book.properties.creator = "Pitbook"
    for section in sheets:
        _add_sheet(book, section)
    book.save(out)
    return out.getvalue()


def as_xlsx(report: HoldReport) -> bytes:
    return _workbook(_sheets(report))


def document_as_xlsx(document: Document) -> bytes:
    rows: list[list[Value]] = [[sentence, None] for sentence in document.summary]
    rows += [[None, None], *map(list[Value], document.tiles.items())]
    heading = ": ".join(filter(None, (document.casino, document.heading)))
    return _workbook([Section(_("Summary"), [heading, ""], rows), *document.tables])
