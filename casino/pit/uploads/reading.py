"""How an uploaded file is being read, for its page to show: its sheets or encodings, and what each column holds."""

from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from django.utils.translation import gettext as _

from casino.core.errors import DomainError
from tables.files.sheets import encodings
from tables.files.sheets.findings import Notes
from tables.files.sheets.headers import Vocabulary
from tables.files.sheets.limits import MOST_COLUMNS, ROWS_SEARCHED_FOR_HEADER
from tables.files.sheets.options import ReadOptions
from tables.files.sheets.reader import Sheet

_VALUES_SHOWN, _LONGEST_VALUE = 3, 40


class Column(NamedTuple):
    title: str
    values: list[str]
    # The field that it is read as, if any.
    field: str
    # Why it stops the import, if it does.
    doubt: str


@dataclass
class Reading:
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    header_line: int = 0
    columns: list[Column] = field(default_factory=list)
    # The required fields that no column holds.
    missing: list[str] = field(default_factory=list)


def read(path: Path, vocabulary: Vocabulary, options: ReadOptions, *, find_doubts: bool = False) -> Reading:
    """Describe as much of a file as can be read. Finding which unread columns may matter takes every row."""
    reading = Reading()
    # The check reports whatever stops the reading.
    with suppress(DomainError), path.open("rb") as file, closing(Sheet(file, vocabulary, options, Notes())) as sheet:
        try:
            sheet.find_header()
        finally:
            reading.sheets, reading.sheet = sheet.titles, sheet.title
        if find_doubts:
            with suppress(DomainError):
                deque(sheet.rows(), maxlen=0)
        reading.header_line, reading.columns = sheet.header_line, _columns(sheet)
        reading.missing = [name for name in vocabulary.required if name not in sheet.layout.columns]
    return reading


def encoding_previews(path: Path) -> list[encodings.Preview] | None:
    """Return None if the file needs no encoding to be named, and no previews if it is text in none."""
    content = path.read_bytes()
    return encodings.previews(content) if encodings.needs_an_encoding(content) else None


def _columns(sheet: Sheet) -> list[Column]:
    layout, rows = sheet.layout, sheet.first_rows(ROWS_SEARCHED_FOR_HEADER)
    fields, twins = {column: name for name, column in layout.columns.items()}, layout.twins()
    columns = []
    for at in range(MOST_COLUMNS):
        values = [text for row in rows if at < len(row) and (text := row[at].strip())]
        doubt = _("another column has the same header") if at in twins else sheet.doubt(at)
        # What stops the import may be far down the file.
        values = list(dict.fromkeys([*values[: _VALUES_SHOWN - 1], *sheet.samples(at)] if doubt else values))
        has_header = at < len(layout.headers) and layout.headers[at].strip()
        if values or doubt or has_header or layout.is_waved_through(at):
            shown = [text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…" for text in values]
            columns.append(Column(layout.title(at), shown[:_VALUES_SHOWN], fields.get(at, ""), doubt))
    return columns
