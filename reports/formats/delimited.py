"""The report and the journal as CSV, in which nothing that a user typed can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable

from casino.core.house import currency
from reports.formats import wording
from reports.formats.documents import Document
from reports.schema import FIGURE_NAMES, Figures, HoldReport, JournalLine, Json, NightlyReport, as_json, is_estimate

# A spreadsheet that splits on semicolons or tabs ignores a comma file's quotes, so a cell can start inside our text.
_START_OF_A_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?=[\t\r])')


def inert(text: str | None) -> str:
    """Put an apostrophe wherever a spreadsheet could take the text for the start of a formula."""
    return _START_OF_A_FORMULA.sub("'", text or "")


def csv_bytes(text: str) -> bytes:
    # Excel reads a CSV as UTF-8 only if it has a byte-order mark, which plain ASCII does not need.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def as_csv(report: HoldReport) -> str:
    """Write a line for each row, and then the total. An unknown figure or key is an empty cell.

    The last column names the figures of its line that are estimates.
    """
    marks = {"simulated": report.simulated, "provisional": report.provisional}
    if isinstance(report, NightlyReport):
        marks = {"superseded": bool(report.superseded_by), "out_of_date": bool(report.staleness)} | marks
    note = " ".join(mark for mark, applies in marks.items() if applies)
    shared = {"from": report.first, "to": report.last, "currency": report.currency, "note": note}

    def line(row: Figures, key: str, row_type: str) -> Json:
        estimates = [
            name for name in FIGURE_NAMES if is_estimate(row, name, report.by if row_type != "total" else None)
        ]
        own = {"key": key, "row_type": row_type, "estimated": " ".join(estimates)}
        if isinstance(wording.cell(row, "over_short"), wording.Marked):
            own["note"] = f"{note} rated_trays_unchecked".strip()
        figures: Json = as_json(row)
        return figures | shared | own

    out = io.StringIO()
    writer = csv.DictWriter(out, ["key", *as_json(report.totals), "row_type", *shared, "estimated"])
    writer.writeheader()
    writer.writerows(line(row, inert(row.key), report.by) for row in report.rows)
    writer.writerow(line(report.totals, "Total", "total"))
    return out.getvalue()


def document_as_csv(document: Document) -> str:
    """Write a line for each cell of each table, named by its section, row and column. An unknown figure is empty."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["section", "row", "column", "value", "estimated", "report"])
    for section in document.tables:
        for label, *cells in section.rows:
            for heading, cell in zip(section.headings[1:], cells, strict=True):
                value, mark = cell if isinstance(cell, wording.Marked) else (cell, None)
                estimated = "yes" if mark is wording.Mark.ESTIMATE else ""
                line = (section.title, label, heading, value, estimated, document.heading)
                writer.writerow([inert(each) if isinstance(each, str) else each for each in line])
    return out.getvalue()


def journal_as_csv(lines: Iterable[JournalLine], *, revision: int | None = None, reference: str = "") -> str:
    """Write journal lines. Unless a `reference` is given, each line's names its day and any revision."""
    out = io.StringIO()
    writer = csv.DictWriter(out, ["reference", "day", "table", "account", "gl_account", "debit", "credit", "currency"])
    writer.writeheader()
    for line in lines:
        texts = {"table": inert(line.table), "gl_account": inert(line.gl_account)}
        own = f"pitbook-{line.day}" + (f"-r{revision}" if revision else "")
        writer.writerow(as_json(line) | texts | {"reference": reference or own, "currency": currency().code})
    return out.getvalue()
