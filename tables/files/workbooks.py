"""Reading the rows of an XLSX workbook, as text."""

import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import IO, Any

import openpyxl

from casino.core.errors import DomainError, TooLarge, quoted
from casino.core.text import lookup_key
from tables.files import limits
from tables.files.columns import best_header
from tables.files.findings import Notes, unreadable
from tables.files.options import Options

_HALF_A_SECOND = timedelta(milliseconds=500)

# They are about styles and extensions, which a log does not need.
warnings.filterwarnings("ignore", module="openpyxl")


class NativeCell(str):
    """A number or date that the workbook held as such, so that no local spelling applies to it."""

    __slots__ = ()


def workbook_rows(file: IO[bytes], options: Options, notes: Notes) -> Generator[tuple[int, list[str]]]:
    """Yield each row of the sheet that holds the log, with its number."""
    with _refusing_damage():
        with zipfile.ZipFile(file) as archive:
            _require_size_limits(archive)
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            sheet = _choose_sheet(workbook.worksheets, options)
            if len(workbook.worksheets) > 1:
                notes.add("Only the sheet {sheet} was read", sheet=quoted(sheet.title))
            yield from _rows(sheet)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except DomainError:
        raise
    except Exception as error:  # openpyxl lets out whatever its zip and XML readers raise.
        raise unreadable("The file is damaged, or is not an XLSX workbook; save it again as XLSX or CSV.") from error


def _require_size_limits(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that expands too far. `zipfile` never expands a part beyond its stated size."""
    parts = archive.infolist()
    sizes = [("The workbook", sum(part.file_size for part in parts), limits.LARGEST_EXPANDED_WORKBOOK)]
    for part in parts:
        name = part.filename.lower()
        if "sharedstrings" in name:
            sizes.append(("The workbook's text", part.file_size, limits.LARGEST_WORKBOOK_TEXT))
        elif name.endswith(".rels") or not any(word in name for word in ("worksheets/", "media/", "cache", "calc")):
            sizes.append((f"The workbook's {quoted(part.filename)}", part.file_size, limits.LARGEST_WORKBOOK_PART))
    for what, size, largest in sizes:
        if size > largest:
            raise TooLarge(
                "log_too_large",
                "{what} expands to more than {largest:,} MB; save it as CSV.",
                what=what,
                largest=largest // limits.MEGABYTE,
            )
    for part in parts:
        if "worksheets/" in part.filename.lower() and part.file_size > limits.LARGEST_WORKBOOK_PART:
            _require_short_rows(archive, part)


def _require_short_rows(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> None:
    """Refuse a sheet with a huge row before openpyxl loads the whole of that row into memory."""
    with archive.open(sheet) as content:
        while len(block := content.read(limits.LARGEST_WORKBOOK_PART)) == limits.LARGEST_WORKBOOK_PART:
            if b"row>" not in block and b"<row " not in block:
                raise TooLarge("log_too_large", "A sheet holds too much besides rows of a log; save it as CSV.")


def _choose_sheet(sheets: list[Any], options: Options) -> Any:
    if options.sheet is not None:
        for sheet in sheets:
            if lookup_key(sheet.title) == lookup_key(options.sheet):
                return sheet
        raise unreadable(
            "There is no sheet {sheet}; there are {sheets}.", sheet=quoted(options.sheet), sheets=_titles(sheets)
        )
    logs = [sheet for sheet in sheets if _holds_hands(sheet, options)]
    logs = [sheet for sheet in logs if sheet.sheet_state == "visible"] or logs
    if len(logs) > 1:
        raise unreadable("The sheets {sheets} all hold hands; choose one at a time with --sheet.", sheets=_titles(logs))
    return (logs or sheets)[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(quoted(sheet.title) for sheet in sheets)


def _holds_hands(sheet: Any, options: Options) -> bool:
    header = best_header(islice(_rows(sheet), limits.ROWS_SEARCHED_FOR_HEADER), options.columns)
    return header is not None and header[1].holds_hands


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some programs state a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > limits.MOST_SHEET_ROWS:
            raise TooLarge("log_too_large", "The sheet has more than {most:,} rows.", most=limits.MOST_SHEET_ROWS)
        cells = [_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if sum(map(len, cells)) > limits.LONGEST_ROW:
            raise TooLarge(
                "log_too_large",
                "line {number}: The row is longer than {longest:,} characters.",
                number=number,
                longest=limits.LONGEST_ROW,
            )
        yield number, cells


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case str() | bool():
            return str(value)
        case float():
            # A spreadsheet keeps fifteen digits; any beyond are the noise of its binary arithmetic.
            return NativeCell(format(Decimal(f"{value:.15g}"), "f"))
        case datetime():
            rounded = (value + _HALF_A_SECOND).replace(microsecond=0)
            return NativeCell(rounded.date() if rounded.time() == time.min else rounded)
        case time():
            return NativeCell((datetime.combine(datetime.min, value) + _HALF_A_SECOND).strftime("%H:%M:%S"))  # noqa: DTZ901
        case timedelta():
            return _text((datetime.min + value).time()) if value.days in (0, 1) else str(value)  # noqa: DTZ901
    return NativeCell(value)
