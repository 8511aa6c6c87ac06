"""The first pass: find the header, set aside what is not play, and see how the file spells things."""

import os
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from typing import IO

from casino.core.errors import TooLarge, quoted
from casino.core.house import currency
from casino.core.typed_numbers import require_currency
from tables.baccarat import BaccaratError, parse_cards, parse_winner
from tables.files import limits
from tables.files.amounts import Amounts
from tables.files.columns import FIELDS, HAND_FIELDS, Cells, Layout, best_header
from tables.files.dates import zone_named
from tables.files.delimited import delimited_rows
from tables.files.findings import Notes, unreadable
from tables.files.options import Options, Progress
from tables.files.play import LogShape
from tables.files.spool import Spool
from tables.files.times import Times
from tables.files.workbooks import NativeCell, workbook_rows

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old XLS workbook, or one with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed",
    b"SQLite format": "a database",
}
_NOTHING = frozenset(("-", "–", "—", "n/a", "N/A", "NULL", "null", "\\N"))
_TOTALS = re.compile(r"\W*(?:(?:grand |sub-? ?)?totals?\b|sum(?:me)?\W*$|gesamt\b|[合总總小][计計])", re.IGNORECASE)
_CHUNK_ROWS = 2000


# A row's line, its cells, their number, and whether any text lies beyond the header. A plain tuple is for speed.
RawRow = tuple[int, Cells, int, bool]


@dataclass
class Scan:
    """What the first pass found out about a log."""

    times: Times
    amounts: Amounts
    rows: int = 0
    # The fields that some row fills. An empty column is no column.
    filled: set[str] = field(default_factory=set)
    widest_row: int = 0

    @property
    def shape(self) -> LogShape:
        has = self.filled.__contains__
        return LogShape(self.times.timed, has("shoe"), has("hand"), has("bet"), has("patron"))


def scan_file(file: IO[bytes], options: Options, times: Times, spool: Spool, notes: Notes, progress: Progress) -> Scan:
    """Spool the rows of play as `RawRow`s."""
    scan = Scan(times, Amounts(currency(), options.decimal))
    size = file.seek(0, os.SEEK_END)
    is_workbook = _is_workbook(file, size)
    source: Generator[tuple[int, list[str]]] = (workbook_rows if is_workbook else delimited_rows)(file, options, notes)
    widths: Counter[int] = Counter()
    names_winners = False
    with closing(source):
        layout, rows = _split_at_header(source, options, notes)
        _apply_header_units(layout, times)
        play = _rows_of_play(rows, layout, options, notes, ragged=is_workbook)
        while chunk := list(islice(play, _CHUNK_ROWS)):
            for line, cells, width, _ in chunk:
                times.observe(cells, line)
                scan.amounts.observe(cells.amount, line)
                widths[width] += 1
            columns = Cells._make(zip(*map(itemgetter(1), chunk), strict=True))
            scan.filled.update(name for name, column in zip(FIELDS, columns, strict=True) if any(column))
            names_winners = names_winners or any(map(_is_winner, set(columns.winner)))
            scan.rows += len(chunk)
            spool.add_chunk([(line, tuple(cells), width, overflows) for line, cells, width, overflows in chunk])
            progress("Reading", min(file.tell(), size), size)
    if not scan.rows:
        raise unreadable("The log has a header, but no hands.")
    # Some programs end every row but the header with a separator.
    scan.widest_row = max(len(layout.headers), widths.most_common(1)[0][0])
    ignored = layout.ignored
    if "winner" in scan.filled and scan.filled & {"cards", "player_cards"} and not names_winners:
        header = layout.headers[layout.columns["winner"]].strip()
        # Beside cards, a `result` that never names a side is the result of the bet.
        if "winner" not in options.columns and header.casefold() in ("result", "outcome"):
            scan.filled.remove("winner")
            ignored.append(header)
    if ignored:
        notes.add("Columns ignored: {headers}", headers=", ".join(map(quoted, ignored)))
    return scan


def _is_workbook(file: IO[bytes], size: int) -> bool:
    """Tell a workbook from text by its contents, since people rename files. Other formats are refused."""
    if size > limits.LARGEST_FILE:
        raise TooLarge(
            "log_too_large",
            "The file is over {largest:,} MB; split it.",
            largest=limits.LARGEST_FILE // limits.MEGABYTE,
        )
    file.seek(0)
    start = file.read(16)
    for mark, kind in _OTHER_FORMATS.items():
        if start.startswith(mark):
            raise unreadable("The file is {kind}; save it as CSV or as a plain XLSX workbook.", kind=kind)
    return start.startswith(b"PK\x03\x04")


def _split_at_header(
    source: Iterator[tuple[int, list[str]]], options: Options, notes: Notes
) -> tuple[Layout, Iterator[tuple[int, list[str]]]]:
    rows = map(_require_few_columns, source)
    top = list(islice(rows, limits.ROWS_SEARCHED_FOR_HEADER))
    header = best_header(top, options.columns)
    if header is None:
        raise unreadable("The file is empty.")
    header_line, layout = header
    layout.require_usable(options.columns, line=header_line)
    for line, cells in top:
        if line < header_line and any(cell.strip() for cell in cells):
            above = Layout.read(cells, options.columns)
            if above.holds_hands and 2 * len(above.columns) > len(layout.columns):
                raise unreadable(
                    "line {header_line}: These columns are not those of line {line}; split the file.",
                    header_line=header_line,
                    line=line,
                )
            notes.add("Text above the header was passed over", line)
    return layout, chain((row for row in top if row[0] > header_line), rows)


def _require_few_columns(row: tuple[int, list[str]]) -> tuple[int, list[str]]:
    line, cells = row
    if len(cells) <= limits.MOST_COLUMNS:
        return row
    if any(cells[limits.MOST_COLUMNS :]):
        raise TooLarge(
            "log_too_large", "line {line}: The row has more than {most} columns.", line=line, most=limits.MOST_COLUMNS
        )
    return line, cells[: limits.MOST_COLUMNS]


def _apply_header_units(layout: Layout, times: Times) -> None:
    """Check the currency in a header such as `Amount (EUR)`, and take the zone from one such as `Time (UTC)`."""
    if unit := layout.unit("amount"):
        require_currency(unit, currency())
    times.zone = times.zone or zone_named(layout.unit("time")) or zone_named(layout.unit("date"))


def _rows_of_play(
    rows: Iterator[tuple[int, list[str]]], layout: Layout, options: Options, notes: Notes, *, ragged: bool
) -> Iterator[RawRow]:
    """Yield the rows that record play. With `ragged`, for a sheet, a cell beyond the header is only a remark."""
    header_words = {header.strip().casefold() for header in layout.headers if header.strip()}
    pick = _picker(layout)
    above = Cells()
    for line, raw in rows:
        texts = [
            cell if type(cell) is NativeCell else "" if (text := cell.strip()) in _NOTHING else text for cell in raw
        ]
        first = next(filter(None, texts), None)
        if first is None:
            above = Cells()
            continue
        if first.casefold() in header_words:
            repeated = Layout.read(raw, options.columns)
            if repeated.columns.keys() == layout.columns.keys():
                layout, pick = repeated, _picker(repeated)
                continue
        width = len(layout.headers)
        cells = Cells._make(pick([*texts, *[""] * (width - len(texts)), ""]))
        if _is_remark(cells, texts, first, layout):
            notes.add("Totals and remarks were passed over", line)
            above = Cells()
            continue
        above = cells = _filled_down(cells, above)
        yield line, cells, width if ragged else len(texts), not ragged and any(texts[width:])


def _picker(layout: Layout) -> Callable[[list[str]], tuple[str, ...]]:
    """Return a function that picks a row's cells by field. A missing field gets the last cell, which must be empty."""
    return itemgetter(*(layout.columns.get(name, -1) for name in FIELDS))


def _is_winner(text: str) -> bool:
    with suppress(BaccaratError):
        return bool(parse_winner(text))
    return False


def _shows_a_hand(cells: Cells) -> bool:
    with suppress(BaccaratError):
        return _is_winner(cells.winner) or len(parse_cards(f"{cells.cards} {cells.player_cards}")) > 1
    return False


def _is_remark(cells: Cells, texts: list[str], first: str, layout: Layout) -> bool:
    """Recognise totals, units and footers. What might be a damaged row of play is kept, to be reported as bad."""
    if _TOTALS.match(first) or first.startswith("```"):
        return not _shows_a_hand(cells)
    if cells.cards or cells.player_cards or cells.banker_cards or cells.winner or cells.bet:
        is_sentence = len(layout.columns) > 1 and first == texts[0] and len(first) > 12 and not any(texts[1:])
        return is_sentence and not first[0].isdigit() and not _shows_a_hand(cells)
    placed = (cells.time, cells.date, cells.day, cells.shoe, cells.hand, cells.seat)
    is_placed = any(text[:1].isdigit() for text in placed) and not first.endswith(":")
    return not is_placed and not (cells.patron and cells.amount[:1].isdigit())


def _filled_down(cells: Cells, above: Cells) -> Cells:
    """Copy the hand's cells from the row above if this row leaves them empty, as merged cells do."""
    ours, theirs = cells[:HAND_FIELDS], above[:HAND_FIELDS]
    if ours == theirs or not above.hand or not cells.bet or cells.hand not in ("", above.hand):
        return cells
    if any(one and one != other for one, other in zip(ours, theirs, strict=True)):
        return cells
    # With no number, a row that shows a result may be another hand, and one with no seat may be a sum by bet.
    if not cells.hand and (_shows_a_hand(cells) or (above.seat and not cells.seat)):
        return cells
    return Cells._make((*theirs, *cells[HAND_FIELDS:]))
