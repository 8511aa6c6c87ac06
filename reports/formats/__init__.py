"""The forms in which a hold report leaves Pitbook. Each is made from the report's JSON."""

import json
from collections.abc import Callable
from typing import NamedTuple

from reports.formats.delimited import as_csv, csv_bytes, journal_as_csv
from reports.formats.plain import Report
from reports.formats.text import as_text

__all__ = ["FORMATS", "TEXT_FORMATS", "File", "as_file", "csv_bytes", "journal_as_csv"]


class File(NamedTuple):
    name: str
    content: bytes
    media_type: str


class Format(NamedTuple):
    ending: str
    media_type: str
    write: Callable[[Report], bytes]


def _as_json(report: Report) -> str:
    return json.dumps(report, indent=2, ensure_ascii=False) + "\n"


def _as_pdf(report: Report) -> bytes:
    # These two are imported late, since most processes never need their libraries.
    from reports.formats.pdf import as_pdf

    return as_pdf(report)


def _as_xlsx(report: Report) -> bytes:
    from reports.formats.workbook import as_xlsx

    return as_xlsx(report)


TEXT_FORMATS: dict[str, Callable[[Report], str]] = {"text": as_text, "json": _as_json, "csv": as_csv}
FORMATS = {
    "pdf": Format("pdf", "application/pdf", _as_pdf),
    "xlsx": Format("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _as_xlsx),
    "csv": Format("csv", "text/csv; charset=utf-8", lambda report: csv_bytes(as_csv(report))),
    "json": Format("json", "application/json", lambda report: _as_json(report).encode()),
    "text": Format("txt", "text/plain; charset=utf-8", lambda report: as_text(report).encode()),
}


def as_file(report: Report, form: str, *, stem: str = "hold") -> File:
    chosen = FORMATS[form]
    return File(f"{stem}.{chosen.ending}", chosen.write(report), chosen.media_type)
