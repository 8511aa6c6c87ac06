"""Opening a CSV or XLSX file, and reading its rows by field. Nothing that may matter is passed over in silence."""

import hashlib
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from casino.core.errors import DomainError, quoted
from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from tables.files.sheets import limits
from tables.files.sheets.delimited import DelimitedFile, RawRow
from tables.files.sheets.findings import Notes, too_large, unreadable
from tables.files.sheets.headers import Layout, Vocabulary, best_header
from tables.files.sheets.options import ReadOptions
from tables.files.sheets.workbooks import LOST_DIGITS, UNSAVED_FORMULA, NativeCell, Workbook

Source = Path | IO[bytes]

# What stands in a row for a cell that cannot be trusted. No field accepts it.
BAD_CELL = "\0"

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old XLS workbook, or one with a password",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis": "an OpenDocument file",
    rb"%PDF": "a PDF",
    rb"\x1f\x8b": "compressed",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"SQLite format": "a database",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*"|\[\s*["0-9])': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "a web page or XML",
}
_NOTHING = frozenset(("-", "–", "—", "n/a", "N/A", "NULL", "null", "\\N", "None", "nan", "NaT", "<NA>"))
# As spreadsheets show them in several languages, and a cell that was too narrow for its number.
_ERROR = re.compile(r"#(?:N/?[AVDB]|Н/Д|#{2,}|[^\s\d#]+[!?]|¡?(?:DIV|ДЕЛ)/0!|GETTING_DATA)|Err:[0-9]{3}")
_BAD_CELL_CAUSES = {
    UNSAVED_FORMULA: "{column} is a formula with no saved value; open the workbook in a spreadsheet and save it again.",
    LOST_DIGITS: "{column} is a number of over 15 digits, which a spreadsheet does not keep; export it as text.",
}
_WITH_DECIMALS = re.compile(r".*[0-9][.,][0-9]{2}")
_VALUES_SAMPLED = 30
_ROWS_PREVIEWED = 5
_REMARKS_KEPT = 5000


class SheetRow(NamedTuple):
    line: int
    # By field, in the vocabulary's order. A field with no column is empty.
    cells: tuple[str, ...]
    # The cells of the columns that are neither read nor waved through.
    unread: tuple[str, ...]
    # What is wrong with the row, whatever its cells mean.
    fault: Sentence | None
    # Whether the line above it is blank, a remark or a header.
    follows_gap: bool


class Sheet:
    """An open file: its header, its first rows, and the means to read the rest."""

    def __init__(self, file: IO[bytes], vocabulary: Vocabulary, options: ReadOptions, notes: Notes) -> None:
        self._file, self._vocabulary, self._options, self._notes = file, vocabulary, options, notes
        self.size = file.seek(0, os.SEEK_END)
        if self.size > limits.LARGEST_FILE:
            raise too_large("The file is over {most:,} MB; split it.", most=limits.LARGEST_FILE // limits.MEGABYTE)
        file.seek(0)
        self.sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        # Those of a workbook's sheets, and of the one that is being read.
        self.titles: list[str] = []
        self.title = ""
        # The line and cells of each total or remark that has been passed over, up to a limit.
        self.remarks: list[tuple[int, dict[str, str]]] = []
        self._delimited: DelimitedFile | None = None
        self._unread_values: defaultdict[int, set[str]] = defaultdict(set)
        self._source = self._raw_rows()

    def find_header(self) -> None:
        self._rest = map(_require_few_columns, self._source)
        self._top = list(islice(self._rest, limits.ROWS_SEARCHED_FOR_HEADER))
        header = best_header(self._top, self._vocabulary, self._options)
        if header is None:
            raise unreadable("The file is empty.")
        self.header_line, self.layout = header

    def close(self) -> None:
        self._source.close()

    @property
    def bytes_read(self) -> int:
        return min(self._file.tell(), self.size)

    def first_rows(self, most: int = _ROWS_PREVIEWED) -> list[list[str]]:
        """Return a few rows from under the header, by column, to show how the file is being read."""
        rows = (cells for line, cells in self._top if line > self.header_line and any(cells))
        return list(islice(rows, most))

    def rows(self) -> Iterator[SheetRow]:
        """Yield the rows under the header. At their end, refuse the file if an unread column may matter."""
        self.layout.require_usable(line=self.header_line)
        self._pass_over_titles()
        yield from self._body()
        self._require_no_doubt()

    def doubt(self, column: int) -> str:
        """Say why an unread column may matter, from the rows read so far."""
        values = self._unread_values.get(column)
        if values and UNSAVED_FORMULA in values:
            return "it has formulas with no saved values, which could be anything"
        return self._vocabulary.doubt(self.layout.name(column), values, self.layout.columns) if values else ""

    def samples(self, column: int) -> list[str]:
        """Return some values of an unread column from the rows read so far, with any word such as `void` first."""
        warning_in = self._vocabulary.warning_words.search
        return sorted(self._unread_values.get(column, ()), key=lambda text: (not warning_in(text), text))

    def _raw_rows(self) -> Generator[RawRow]:
        """Tell a workbook from text by its contents, since people rename files. Other formats are refused."""
        self._file.seek(0)
        start = self._file.read(256)
        for mark, kind in _OTHER_FORMATS.items():
            if re.match(mark, start, re.DOTALL):
                raise unreadable("The file is {kind}; save it as CSV or as a plain XLSX workbook.", kind=kind)
        if start.startswith(b"PK\x03\x04"):
            book = Workbook(self._file)
            self.title = self._choose_sheet(book)
            yield from book.rows(self.title)
        else:
            self._delimited = DelimitedFile(self._file, self._options.encoding)
            yield from self._delimited.rows(self._rank)

    def _rank(self, rows: list[RawRow]) -> tuple[bool, int, int]:
        narrow = [(line, cells[: limits.MOST_COLUMNS]) for line, cells in rows]
        header = best_header(narrow, self._vocabulary, self._options)
        return header[1].rank if header else (False, 0, 0)

    def _choose_sheet(self, book: Workbook) -> str:
        self.titles, wanted = book.titles, self._options.sheet
        if wanted is not None:
            fitting = [title for title in book.titles if lookup_key(title) == lookup_key(wanted)]
            if not fitting:
                text = "There is no sheet {sheet}; there are {sheets}."
                raise unreadable(text, sheet=quoted(wanted), sheets=", ".join(map(quoted, book.titles)))
            return fitting[0]
        if len(book.titles) == 1:
            return book.titles[0]
        tops = {title: islice(book.rows(title), limits.ROWS_SEARCHED_FOR_HEADER) for title in book.titles}
        fitting = [title for title, top in tops.items() if self._rank(list(top))[0]]
        fitting = [title for title in fitting if title not in book.hidden] or fitting
        if len(fitting) > 1:
            text = "The sheets {sheets} all hold {rows}; choose one at a time with --sheet."
            raise unreadable(text, sheets=", ".join(map(quoted, fitting)), rows=self._vocabulary.rows_are)
        title = (fitting or book.titles)[0]
        self._notes.add("Only the sheet {sheet} was read", sheet=quoted(title))
        return title

    def _pass_over_titles(self) -> None:
        for line, cells in self._top:
            if line < self.header_line and any(cell.strip() for cell in cells):
                above = Layout(self._vocabulary, self._options, cells)
                if above.rank[0] and 2 * len(above.columns) > len(self.layout.columns):
                    text = "line {header_line}: These columns are not those of line {line}; split the file."
                    raise unreadable(text, header_line=self.header_line, line=line)
                self._notes.add("Text above the header was passed over", line)

    def _body(self) -> Iterator[SheetRow]:
        top = [row for row in self._top if row[0] > self.header_line]
        # Some programs end every row but the header with a separator.
        usual_width = Counter(len(raw) for _, raw in top if any(raw)).most_common(1) or [(0, 0)]
        picker = _Picker(self.layout, usual_width[0][0], self._unread_values, is_csv=self._delimited is not None)
        header_words = {header.strip().casefold() for header in self.layout.headers if header.strip()}
        follows_gap, expected_line = True, 0
        for line, raw in chain(top, self._rest):
            # A workbook leaves out its empty rows.
            follows_gap, expected_line = follows_gap or (not self._delimited and line > expected_line), line + 1
            texts = [*map(str.strip, raw)]
            if not self._delimited or not _NOTHING.isdisjoint(texts):
                texts = [
                    cell if isinstance(cell, NativeCell) else "" if text in _NOTHING else text
                    for cell, text in zip(raw, texts, strict=True)
                ]
            first = next(filter(None, texts), None)
            if first is None or (first.casefold() in header_words and picker.takes_header(raw)):
                follows_gap = True
                continue
            cells = picker.cells(texts)
            if not self._vocabulary.is_plainly_a_record(first, cells):
                by_field = dict(zip(self._vocabulary.fields, cells, strict=True))
                if self._vocabulary.is_remark(by_field, picker.padded(texts)) and not _ERROR.fullmatch(first):
                    self.remarks[_REMARKS_KEPT:] = [(line, by_field)]
                    self._notes.add("Totals and remarks were passed over", line)
                    follows_gap = True
                    continue
            # The first rows were read ahead, so the file's end says nothing of any but the last of them.
            is_last = bool(self._delimited and self._delimited.ends_abruptly and line >= top[-1][0])
            yield picker.row(line, texts, cells, follows_gap=follows_gap, ends_abruptly=is_last)
            follows_gap = False

    def _require_no_doubt(self) -> None:
        titles = {column: self.layout.title(column) for column in sorted(self._unread_values)}
        doubts = [
            Sentence("The column {title} is not read, but {why}.", title=quoted(title), why=why)
            for column, title in titles.items()
            if (why := self.doubt(column))
        ]
        if doubts:
            raise DomainError(
                "unread_column",
                "{doubts} Say what it holds with --column FIELD=HEADER, or that it does not matter with "
                "--ignore HEADER.",
                doubts=" ".join(map(str, doubts)),
            )
        if titles:
            self._notes.add("Columns ignored: {headers}", headers=", ".join(map(quoted, titles.values())))


class _Picker:
    """Picks a row's cells by field, finds what is wrong with its shape, and samples the columns that are not read."""

    def __init__(self, layout: Layout, usual_width: int, samples: defaultdict[int, set[str]], *, is_csv: bool) -> None:
        self._samples, self._is_csv = samples, is_csv
        self._widest = max(len(layout.headers), usual_width)
        self._narrowest, self._warning_in = 0, layout.vocabulary.warning_words.search
        # Whether the rows so far have ended in an amount with decimals, in anything else, or in both.
        self._endings: set[bool] = set()
        self._use(layout)

    def _use(self, layout: Layout) -> None:
        self._layout, self._width = layout, len(layout.headers)
        # A field with no column gets the empty cell that `cells` puts at the end.
        self._pick = itemgetter(*(layout.columns.get(field, -1) for field in layout.vocabulary.fields), -1)
        others = (column for column in range(limits.MOST_COLUMNS) if column not in layout.columns.values())
        self._unread = [column for column in others if not layout.is_waved_through(column)]

    def takes_header(self, raw: list[str]) -> bool:
        """Return whether a row is the header again, perhaps in another order, which then applies."""
        repeated = Layout(self._layout.vocabulary, self._layout.options, raw)
        is_header = repeated.columns.keys() == self._layout.columns.keys()
        if is_header and raw != self._layout.headers:
            self._use(repeated)
        return is_header

    def padded(self, texts: list[str]) -> list[str]:
        return texts + [""] * (self._width - len(texts))

    def cells(self, texts: list[str]) -> tuple[str, ...]:
        return self._pick([*self.padded(texts), ""])[:-1]  # type: ignore[no-any-return]

    def row(
        self, line: int, texts: list[str], cells: tuple[str, ...], *, follows_gap: bool, ends_abruptly: bool
    ) -> SheetRow:
        fault = self._wrong_shape(texts, ends_abruptly) if self._is_csv else None
        if "#" in (joined := "".join(cells)) or "Err:" in joined:
            fault = fault or self._bad_cell(texts)
            cells = tuple(BAD_CELL if _ERROR.fullmatch(cell) else cell for cell in cells)
        unread = []
        for column in self._unread:
            if column >= len(texts):
                break
            if text := texts[column]:
                unread.append(text)
                sampled = len(self._samples[column])
                if sampled < _VALUES_SAMPLED or (sampled < 2 * _VALUES_SAMPLED and self._warning_in(text)):
                    self._samples[column].add(text)
        return SheetRow(line, cells, tuple(unread), fault, follows_gap)

    def _wrong_shape(self, texts: list[str], ends_abruptly: bool) -> Sentence | None:
        if len(texts) > self._widest or any(texts[self._width :]):
            del texts[self._width :]
            return Sentence(
                "The row has more cells than the header; put quotes round a value that holds the separator."
            )
        has_decimals = bool(_WITH_DECIMALS.fullmatch(texts[-1])) if texts[-1] else None
        lacks_decimals = has_decimals is False and self._endings == {True}
        if ends_abruptly and (len(texts) < self._narrowest or lacks_decimals):
            return Sentence("The file seems to stop in the middle of this row. If the row is whole, add a line end.")
        self._narrowest = min(self._narrowest or len(texts), len(texts))
        if has_decimals is not None:
            self._endings.add(has_decimals)
        return None

    def _bad_cell(self, texts: list[str]) -> Sentence | None:
        for column in sorted(self._layout.columns.values()):
            if column < len(texts) and _ERROR.fullmatch(text := texts[column]):
                template = _BAD_CELL_CAUSES.get(text, "{column} holds {error}, which is a spreadsheet's error.")
                return Sentence(template, column=quoted(self._layout.title(column)), error=quoted(text))
        return None


def _require_few_columns(row: RawRow) -> RawRow:
    line, cells = row
    if len(cells) <= limits.MOST_COLUMNS:
        return row
    if any(cells[limits.MOST_COLUMNS :]):
        raise too_large("line {line}: The row has more than {most} columns.", line=line, most=limits.MOST_COLUMNS)
    return line, cells[: limits.MOST_COLUMNS]


@contextmanager
def _rewindable(source: Source) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        if file.seekable():
            yield file
        else:
            copy = stack.enter_context(tempfile.TemporaryFile())
            while copy.tell() <= limits.LARGEST_FILE and (block := file.read(limits.MEGABYTE)):
                copy.write(block)
            yield copy


@contextmanager
def open_sheet(source: Source, vocabulary: Vocabulary, options: ReadOptions, notes: Notes) -> Iterator[Sheet]:
    """Open a file and find its header. One that cannot be read at all raises `DomainError`, here or from `rows`."""
    try:
        with _rewindable(source) as file, closing(Sheet(file, vocabulary, options, notes)) as sheet:
            sheet.find_header()
            yield sheet
    except OSError as error:
        name, cause = error.filename or "The file", error.strerror or error
        raise unreadable("{file} cannot be read: {cause}.", file=name, cause=cause) from error
