"""Reading the rows of a CSV file, whatever separates its cells."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from casino.core.errors import DomainError, TooLarge
from tables.files.charsets import choose_encoding
from tables.files.columns import best_header
from tables.files.findings import Notes, unreadable
from tables.files.limits import LONGEST_ROW, ROWS_SEARCHED_FOR_HEADER
from tables.files.options import Options

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'\ufeff?"?sep=([^"\r\n])"?[,;\s]*', re.IGNORECASE)
_LINE_ENDS = re.compile(r"[\r\n]+")


def delimited_rows(file: IO[bytes], options: Options, notes: Notes) -> Generator[tuple[int, list[str]]]:
    """Yield each row's cells, with the line on which the row starts."""
    encoding = choose_encoding(file, options.encoding, notes)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    try:
        yield from _records(text, _choose_delimiter(text, options))
    except UnicodeError:
        raise unreadable(
            "The file is cut short, or is not {encoding}; name its encoding with --encoding.", encoding=encoding
        ) from None
    finally:
        # The file is the caller's to close.
        text.detach()


def _choose_delimiter(text: IO[str], options: Options) -> str:
    """Return the delimiter that makes the best header appear."""
    text.seek(0)
    if declared := _SEP_LINE.fullmatch(text.readline(LONGEST_ROW)):
        return declared[1]

    def rank(delimiter: str) -> tuple[bool, int, int]:
        rows: list[tuple[int, list[str]]] = []
        with suppress(DomainError):
            rows.extend(islice(_records(text, delimiter), ROWS_SEARCHED_FOR_HEADER))
        header = best_header(rows, options.columns)
        return (*header[1].rank, len(header[1].headers)) if header else (False, 0, 0)

    ranks = {delimiter: rank(delimiter) for delimiter in _DELIMITERS}
    best = max(ranks, key=ranks.__getitem__)
    # In a log of one column, commas are between cards.
    return "\t" if ranks[best] == (True, 1, 1) else best


def _records(text: IO[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    text.seek(0)
    starts_at, length = 1, 0

    def lines() -> Iterator[str]:
        nonlocal length
        while line := text.readline(LONGEST_ROW + 1):
            length += len(line)
            if length > LONGEST_ROW:
                raise TooLarge(
                    "log_too_large",
                    "line {starts_at}: The row is longer than {longest:,} characters; is a quote left open?",
                    starts_at=starts_at,
                    longest=LONGEST_ROW,
                )
            # Byte-order marks turn up mid-file where files were joined; NUL and Ctrl-Z are padding.
            yield line.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > starts_at and _swallows_rows(cells, delimiter):
                raise unreadable("line {line}: A quote is left open, and takes in the rows after it.", line=starts_at)
            yield starts_at, cells
            starts_at, length = reader.line_num + 1, 0
    except csv.Error as error:
        raise unreadable("line {line}: This is not CSV ({error}).", line=starts_at, error=error) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Detect a quote left open: one of a cell's later lines has as many cells as the row itself."""
    later_lines = (line for cell in cells for line in _LINE_ENDS.split(cell)[1:])
    return any(line and line.count(delimiter) >= len(cells) - 1 for line in later_lines)
