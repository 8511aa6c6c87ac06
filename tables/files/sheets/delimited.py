"""Reading the rows of a CSV file, whatever separates its cells."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import webencodings

from casino.core.errors import DomainError
from tables.files.sheets.findings import too_large, unreadable
from tables.files.sheets.limits import LONGEST_ROW, ROWS_SEARCHED_FOR_HEADER
from tables.files.sheets.options import parse_encoding

# A row's cells, with the line on which it starts.
RawRow = tuple[int, list[str]]
# Says how well some rows begin with a header: whether it is complete, the fields that it names, and its columns.
Rank = Callable[[list[RawRow]], tuple[bool, int, int]]

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'\ufeff?"?sep=([^"\r\n])"?[,;\s]*', re.IGNORECASE)
_LINE_ENDS = re.compile(r"[\r\n]+")
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_NOT_THE_ENCODING = (
    "{where} is not {encoding} text. Save it as “CSV UTF-8”, or name its encoding, such as --encoding cp1252 for "
    "Western Europe and the Americas, or --encoding gbk for Simplified Chinese."
)


class DelimitedFile:
    """A CSV file in UTF-8, in UTF-16 with a byte-order mark, or in the encoding that is named."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        codec = codecs.lookup(parse_encoding(encoding or "utf-8"))
        file.seek(0)
        # UTF-32's byte-order mark begins like UTF-16's.
        mark = b"" if codec.name.startswith("utf-32") else file.read(3)
        self._encoding = webencodings.decode(mark, webencodings.Encoding(codec.name, codec))[1].name
        self._text = io.TextIOWrapper(file, self._encoding, errors="surrogateescape", newline="")
        # Whether the row that was read last ends the file with no line end.
        self.ends_abruptly = False

    def rows(self, rank: Rank) -> Generator[RawRow]:
        try:
            yield from self._records(self._delimiter(rank))
        except UnicodeError:
            text = f"{_NOT_THE_ENCODING} It may also have been cut short."
            raise unreadable(text, where="The file", encoding=self._encoding.upper()) from None
        finally:
            # The file is the caller's to close.
            self._text.detach()

    def _delimiter(self, rank: Rank) -> str:
        """Return the delimiter that makes the best header appear. `csv.Sniffer` is misled by titles and by cards."""
        self._text.seek(0)
        if declared := _SEP_LINE.fullmatch(self._text.readline(LONGEST_ROW)):
            return declared[1]
        ranks = {}
        for delimiter in _DELIMITERS:
            rows: list[RawRow] = []
            with suppress(DomainError):
                rows.extend(islice(self._records(delimiter), ROWS_SEARCHED_FOR_HEADER))
            ranks[delimiter] = rank(rows)
        best = max(ranks, key=ranks.__getitem__)
        # In a file of one column, commas are within its cells.
        return "\t" if ranks[best] == (True, 1, 1) else best

    def _records(self, delimiter: str) -> Iterator[RawRow]:
        self._text.seek(0)
        starts_at, length, has_ended = 1, 0, False

        def lines() -> Iterator[str]:
            nonlocal length, has_ended
            while line := self._text.readline(LONGEST_ROW + 1):
                length += len(line)
                # Byte-order marks turn up mid-file where files were joined. NUL and Ctrl-Z at the end are padding.
                line = line.lstrip("\ufeff").rstrip("\0\x1a")
                if _UNDECODED.search(line):
                    where = f"line {reader.line_num + 1}: The file"
                    raise unreadable(_NOT_THE_ENCODING, where=where, encoding=self._encoding.upper())
                if length > LONGEST_ROW:
                    text = "line {line}: The row is longer than {longest:,} characters; is a quote left open?"
                    raise too_large(text, line=starts_at, longest=LONGEST_ROW)
                self.ends_abruptly = not line.endswith(("\n", "\r"))
                yield line
            has_ended = True

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if reader.line_num > starts_at and _swallows_rows(cells, delimiter):
                    text = "line {line}: A quote is left open, and takes in the rows after it."
                    raise unreadable(text, line=starts_at)
                if has_ended:
                    text = "line {line}: The file ends inside a quote, so it seems to have been cut short."
                    raise unreadable(text, line=starts_at)
                yield starts_at, cells
                starts_at, length = reader.line_num + 1, 0
        except csv.Error as error:
            raise unreadable("line {line}: This is not CSV ({error}).", line=starts_at, error=error) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Detect a quote left open: one of a cell's later lines has as many cells as the row itself."""
    later_lines = (line for cell in cells for line in _LINE_ENDS.split(cell)[1:])
    return any(line and line.count(delimiter) >= len(cells) - 1 for line in later_lines)
