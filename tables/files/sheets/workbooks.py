"""Reading the rows of an XLSX workbook, as text.

openpyxl reads the workbook's structure and each cell. The loop over rows is here, because openpyxl's own builds a row
of any size in memory, and gives a formula with no saved value as an empty cell.
"""

import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from casino.core.errors import DomainError, quoted
from tables.files.sheets import limits
from tables.files.sheets.delimited import RawRow
from tables.files.sheets.findings import too_large, unreadable

# Cells that cannot be trusted are given in the form of the spreadsheet's own errors, such as `#N/A`.
UNSAVED_FORMULA, LOST_DIGITS = "#FORMULA!", "#DIGITS!"

_DIGITS_KEPT = 15
_HALF_A_SECOND = timedelta(milliseconds=500)
# Built-in formats of dates and times in Chinese, Japanese, Korean and Thai, which openpyxl takes for numbers.
_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}
# A format such as `000000` or `"P"0000-00`, which is made of digits and fixed text.
_FORMAT_PIECE = re.compile(r'"([^"]*)"|\\(.)|([-/ ])|(0)')
_PADDED_FORMAT = re.compile(f"(?:{_FORMAT_PIECE.pattern})+")
# What does not show in a positive number's digits: a colour or locale, spacing, optional digits and later sections.
_UNSHOWN_IN_FORMAT = re.compile(r'\[[^\]<>=]*\]|[_*].(?=[^"]*$)|^#+(?=0)|;.*')
_STRING_TAG, _TEXT_TAG, _RUN_TAG = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "t", "r"))

# They are about styles and extensions, which an import does not need.
warnings.filterwarnings("ignore", module="openpyxl")


class NativeCell(str):
    """A number or date that the workbook held as such, so that no local spelling applies to it."""

    __slots__ = ()
    # The day from which the workbook counts, should the number turn out to be a date.
    epoch = WINDOWS_EPOCH


class _NativeCellFrom1904(NativeCell):
    __slots__ = ()
    epoch = MAC_EPOCH


class _Archive(zipfile.ZipFile):
    """A workbook's parts, which refuses to read a large one whole. `zipfile` never exceeds a part's stated size."""

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        _require_size(f"The workbook's {quoted(name)}", self.getinfo(name).file_size, limits.LARGEST_WORKBOOK_PART)
        content = super().read(name)
        if content.count(b"<") > limits.MOST_TAGS_IN_A_PART:
            raise too_large("The workbook's {part} holds too much; save the sheet as CSV.", part=quoted(name))
        return content


def _require_size(what: str, size: int, largest: int) -> None:
    if size > largest:
        text = "{what} expands to more than {largest:,} MB; save it as CSV."
        raise too_large(text, what=what, largest=largest // limits.MEGABYTE)


class _Elements:
    """The elements with one tag in a part, one at a time. `refusal` is raised before a huge one fills memory."""

    def __init__(self, part: IO[bytes], tag: str, refusal: DomainError) -> None:
        self._part, self._tag, self._refusal = part, tag, refusal
        self._bytes_held = 0

    def read(self, size: int) -> bytes:
        self._bytes_held += size
        if self._bytes_held > limits.LARGEST_ROW_XML:
            raise self._refusal
        return self._part.read(size)

    def __iter__(self) -> Iterator[Element]:
        ancestors: list[Element] = []
        for event, element in iterparse(self, ("start", "end")):
            if event == "start":
                ancestors.append(element)
            elif ancestors.pop().tag == self._tag:
                yield element
                ancestors[-1].clear()
                self._bytes_held = 0
            elif element.tag.endswith("}sheetData"):
                return


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except DomainError:
        raise
    except Exception as error:  # openpyxl lets out whatever its zip and XML readers raise.
        raise unreadable("The file is damaged, or is not an XLSX workbook; save it again as XLSX or CSV.") from error


class Workbook:
    """An XLSX workbook. `titles` are those of its sheets, and `hidden` those that it does not show."""

    def __init__(self, file: IO[bytes]) -> None:
        with _refusing_damage():
            reader: Any = ExcelReader(file, data_only=True, keep_links=False)
            self._archive = reader.archive = _Archive(file)
            expanded = sum(part.file_size for part in self._archive.infolist())
            _require_size("The workbook", expanded, limits.LARGEST_EXPANDED_WORKBOOK)
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(self._archive, reader.wb)
            sheets = [(sheet, link) for sheet, link in reader.parser.find_sheets() if "chartsheet" not in link.Type]
            self._paths: dict[str, str] = {sheet.name: link.target for sheet, link in sheets}
            self.hidden = {sheet.name for sheet, _ in sheets if sheet.state != "visible"}
            self.titles = list(self._paths)
            strings = reader.package.find(SHARED_STRINGS)
            self._prepare(reader.wb, self._shared_strings(strings.PartName[1:]) if strings else [])
        if not self.titles:
            raise unreadable("The workbook has no sheet of cells.")

    def _prepare(self, book: Any, strings: list[str]) -> None:
        ids = [style.numFmtId for style in book._cell_styles]
        formats = BUILTIN_FORMATS | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
        self._formats = {style: _UNSHOWN_IN_FORMAT.sub("", formats.get(number, "")) for style, number in enumerate(ids)}
        dates = {*book._date_formats, *(style for style, number in enumerate(ids) if number in _ASIAN_DATE_FORMATS)}
        self._parser: Any = WorkSheetParser("", strings, True, book.epoch, dates, book._timedelta_formats)
        self._native = _NativeCellFrom1904 if book.epoch == MAC_EPOCH else NativeCell

    def _shared_strings(self, path: str) -> list[str]:
        _require_size("The workbook's text", self._archive.getinfo(path).file_size, limits.LARGEST_WORKBOOK_TEXT)
        refusal, strings = too_large("The workbook holds too much text; save the sheet as CSV."), []
        with self._archive.open(path) as part:
            for element in _Elements(part, _STRING_TAG, refusal):
                strings.append("".join(run.findtext(_TEXT_TAG, "") for run in (element, *element.findall(_RUN_TAG))))
                if len(strings) > limits.MOST_WORKBOOK_TEXTS:
                    raise refusal
        return strings

    def rows(self, title: str) -> Generator[RawRow]:
        """Yield each row of a sheet that holds anything, with its number."""
        text = "A row has more than {most} columns, or is longer than {longest:,} characters."
        refusal, number = too_large(text, most=limits.MOST_COLUMNS, longest=limits.LONGEST_ROW), 0
        with _refusing_damage(), self._archive.open(self._paths[title]) as part:
            for row in _Elements(part, ROW_TAG, refusal):
                # Rows out of order would share their numbers in messages.
                number = max(number + 1, int(float(row.get("r", 0))))
                if number > limits.MOST_SHEET_ROWS:
                    raise too_large("The sheet has more than {most:,} rows.", most=limits.MOST_SHEET_ROWS)
                self._parser.col_counter = 0
                texts = {column: text for column, text in map(self._cell, row) if text}
                if sum(map(len, texts.values())) > limits.LONGEST_ROW:
                    raise refusal
                yield number, [texts.get(column, "") for column in range(1, max(texts, default=0) + 1)]

    def _cell(self, element: Element) -> tuple[int, str]:
        cell = self._parser.parse_cell(element)
        value = cell["value"]
        # A formula whose saved result is empty text is marked as text.
        if value is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            return cell["column"], UNSAVED_FORMULA
        if isinstance(value, int | float) and not isinstance(value, bool):
            return cell["column"], self._number(value, self._formats.get(cell["style_id"], ""))
        return cell["column"], _text(value)

    def _number(self, value: float, number_format: str) -> str:
        """Return a number in full or, if its format pads it with zeros or makes it a percentage, as it is shown."""
        if abs(value) >= 10**_DIGITS_KEPT:
            return LOST_DIGITS
        # Any further digits are the noise of a spreadsheet's binary arithmetic.
        number = Decimal(f"{value:.{_DIGITS_KEPT}g}")
        if number_format.endswith("%"):
            return f"{number.scaleb(2):f}%"
        digits = f"{number:f}"
        if "00" in number_format and digits.isdecimal() and _PADDED_FORMAT.fullmatch(number_format):
            return _as_shown(digits, number_format)
        return self._native(digits)


def _as_shown(digits: str, number_format: str) -> str:
    pieces = _FORMAT_PIECE.findall(number_format)
    places = sum(bool(piece[3]) for piece in pieces)
    if not places:
        return digits
    digits = digits.zfill(places)
    # Digits beyond the format's places all go in its first.
    filling = iter([digits[: len(digits) - places + 1], *digits[len(digits) - places + 1 :]])
    return "".join(next(filling) if piece[3] else "".join(piece) for piece in pieces)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case str() | bool():
            return str(value)
        case datetime():
            rounded = (value + _HALF_A_SECOND).replace(microsecond=0)
            return NativeCell(rounded.date() if rounded.time() == time.min else rounded)
        case time():
            return NativeCell((datetime.combine(datetime.min, value) + _HALF_A_SECOND).strftime("%H:%M:%S"))  # noqa: DTZ901
        case timedelta():
            return _text((datetime.min + value).time()) if value.days in (0, 1) else str(value)  # noqa: DTZ901
    return NativeCell(value)
