"""The formats in which a report leaves Pitbook: PDF, XLSX, CSV, JSON and text."""

import json
from collections.abc import Callable
from typing import NamedTuple

from reports.formats.delimited import as_csv, csv_bytes, document_as_csv, journal_as_csv
from reports.formats.documents import Document
from reports.formats.plain import as_text, document_as_text
from reports.schema import HoldReport, Json, NightlyReport, as_json

__all__ = ["FORMATS", "File", "as_file", "csv_bytes", "document_file", "journal_as_csv"]


class File(NamedTuple):
    name: str
    content: bytes
    media_type: str


class Format(NamedTuple):
    ending: str
    media_type: str
    write: Callable[[HoldReport], bytes]


def _as_json(report: HoldReport | Json) -> str:
    return json.dumps(as_json(report), indent=2, ensure_ascii=False) + "\n"


def _as_pdf(report: HoldReport) -> bytes:
    # This and the workbook are imported late, since most processes never need their libraries.
    from reports.formats.pdf import as_pdf

    return as_pdf(report)


def _as_xlsx(report: HoldReport) -> bytes:
    from reports.formats.workbook import as_xlsx

    return as_xlsx(report)


def _typed(report: HoldReport | Json) -> HoldReport:
    if isinstance(report, HoldReport):
        return report
    return (NightlyReport if "revision" in report else HoldReport).from_json(report)


FORMATS = {
    "pdf": Format("pdf", "application/pdf", _as_pdf),
    "xlsx": Format("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _as_xlsx),
    "csv": Format("csv", "text/csv; charset=utf-8", lambda report: csv_bytes(as_csv(report))),
    "json": Format("json", "application/json", lambda report: _as_json(report).encode()),
    "text": Format("txt", "text/plain; charset=utf-8", lambda report: as_text(report).encode()),
}


def as_file(report: HoldReport | Json, form: str, *, stem: str = "hold") -> File:
    """Render a report, or a stored report's JSON. Given JSON and asked for JSON, it changes nothing."""
    chosen = FORMATS[form]
    content = _as_json(report).encode() if form == "json" else chosen.write(_typed(report))
    return File(f"{stem}.{chosen.ending}", content, chosen.media_type)


def document_file(document: Document, form: str, *, stem: str) -> File:
    """Render a document in one of `FORMATS`."""
    if form == "pdf":
        from reports.formats.pdf import document_as_pdf

        content = document_as_pdf(document)
    elif form == "xlsx":
        from reports.formats.workbook import document_as_xlsx

        content = document_as_xlsx(document)
    elif form == "csv":
        content = csv_bytes(document_as_csv(document))
    else:
        content = (_as_json(document.data) if form == "json" else document_as_text(document)).encode()
    return File(f"{stem}.{FORMATS[form].ending}", content, FORMATS[form].media_type)
