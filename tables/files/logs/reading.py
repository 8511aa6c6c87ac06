"""Reading a log: bring each row to the form of one hand and one bet, and see how the file spells things."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter

from casino.core.days import Days
from casino.core.errors import DomainError, quoted
from casino.core.house import currency
from casino.core.sentences import Sentence
from casino.core.typed_numbers import require_currency
from tables.files.logs import values
from tables.files.logs.columns import (
    CARD_FIELDS,
    HAND_FIELDS,
    LOG,
    STAKE_FIELDS,
    WHOLE_SHOE_FIELDS,
    Cells,
    shows_a_hand,
)
from tables.files.logs.play import KEYS_PER_LINE, MOST_HANDS_PER_SHOE, LogShape, Options, line_of
from tables.files.logs.spool import Spool
from tables.files.sheets.dates import zone_named
from tables.files.sheets.findings import Notes, unreadable
from tables.files.sheets.headers import TOTALS, VOID_WORDS, Layout
from tables.files.sheets.options import Progress
from tables.files.sheets.reader import Sheet, SheetRow
from tables.files.sheets.times import Times
from tables.files.sheets.values import Amounts, is_zero

_CHUNK_ROWS = 2000
# Two shoes of this many hands have the same winners about once in 6,000 tries.
_UNLIKELY_TWICE = 10

# A row's key, its cells, a hash of its unread cells, and any fault. A plain tuple is for speed.
ScannedRow = tuple[int, tuple[str, ...], int, Sentence | None]


@dataclass
class Scan:
    """What the first pass found out about a log."""

    times: Times
    amounts: Amounts
    sha256: str
    rows: int = 0
    # The fields that some row fills. An empty column is no column.
    filled: set[str] = field(default_factory=set)
    shoe_per_line: bool = False
    # The line of each void row that has a ticket, by its bet.
    void_tickets: dict[tuple[str, ...], int] = field(default_factory=dict)
    # How often each amount stands on a void row, since the log's own total may count those.
    void_amounts: Counter[str] = field(default_factory=Counter)

    @property
    def shape(self) -> LogShape:
        has = self.filled.__contains__
        return LogShape(self.times.timed, has("shoe"), has("hand"), has("bet"), has("patron"), self.shoe_per_line)


def read_log(sheet: Sheet, options: Options, spool: Spool, notes: Notes, progress: Progress) -> Scan:
    """Spool the rows of play as `ScannedRow`s."""
    layout, times = sheet.layout, Times(options, Days(), options.day)
    scan = Scan(times, Amounts(currency(), options.decimal), sheet.sha256, shoe_per_line=_has_a_shoe_per_line(sheet))
    times.zone = times.zone or zone_named(layout.unit("time")) or zone_named(layout.unit("date"))
    rows, names_winners = _rows_of_play(sheet, scan, notes), False
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        for key, cells, _, _ in chunk:
            times.observe(line_of(key), cells.time, cells.date, cells.day)
            scan.amounts.observe(cells.amount, line_of(key))
        columns = Cells._make(zip(*map(itemgetter(1), chunk), strict=True))
        scan.filled.update(name for name, column in zip(Cells._fields, columns, strict=True) if any(column))
        names_winners = names_winners or any(map(values.is_winner, set(columns.winner)))
        scan.rows += len(chunk)
        spool.add_chunk([(key, tuple(cells), unread, fault) for key, cells, unread, fault in chunk])
        progress("Reading", sheet.bytes_read, sheet.size)
    if not scan.rows:
        raise unreadable("The log has a header, but no hands.")
    if "winner" in scan.filled and scan.filled & {"cards", "player_cards", "player_total"} and not names_winners:
        column = layout.columns["winner"]
        # Beside cards, a `result` that never names a side is the result of the bet.
        if "winner" not in options.columns and layout.name(column) in ("result", "outcome"):
            scan.filled.remove("winner")
            notes.add("Columns ignored: {header}, which names no side", header=quoted(layout.title(column)))
    return scan


def _has_a_shoe_per_line(sheet: Sheet) -> bool:
    columns = sheet.layout.columns
    if "winner" not in columns or not columns.keys() <= WHOLE_SHOE_FIELDS:
        return False
    cells = _first_cells(sheet, "winner")
    runs = [len(values.run_of_winners(text)) for text in cells if not values.is_winner(text)]
    # Among single letters, `PP` is a slip of the finger.
    return max(runs, default=0) > 3 or 2 * sum(length > 1 for length in runs) > len(cells)


def _sides_hold_totals(sheet: Sheet) -> bool:
    """Say whether the columns `Player` and `Banker` hold a digit each, which cannot be their cards."""
    columns, sides = sheet.layout.columns, ("player_cards", "banker_cards")
    if any(side not in columns or "card" in sheet.layout.name(columns[side]) for side in sides):
        return False
    cells = [text for side in sides for text in _first_cells(sheet, side)]
    return "player_total" not in columns and bool(cells) and all(len(text) == 1 and text.isdigit() for text in cells)


def _first_cells(sheet: Sheet, name: str) -> list[str]:
    column = sheet.layout.columns[name]
    return [text for row in sheet.first_rows() if column < len(row) and (text := row[column].strip())]


def _require_whole_bets(layout: Layout) -> None:
    for name, other in (("bet", "amount"), ("amount", "bet")):
        if name in layout.columns and other not in layout.columns:
            raise unreadable(
                "There is a column for {field} but none for {other}. Name it with --column {other}=HEADER, or leave "
                "the bets out with --column {field}=.",
                field=name,
                other=other,
            )
    for name in ("amount", *STAKE_FIELDS):
        if unit := layout.unit(name):
            require_currency(unit, currency())


def _rows_of_play(sheet: Sheet, scan: Scan, notes: Notes) -> Iterator[tuple[int, Cells, int, Sentence | None]]:
    if sheet.layout.rank[0]:
        _require_whole_bets(sheet.layout)
    found, place = sheet.layout.columns, LOG.fields.index
    cards = {name: [place(one) for one in ones] for name, ones in CARD_FIELDS.items() if found.keys() & set(ones)}
    stakes = {wager: place(name) for name, wager in STAKE_FIELDS.items() if name in found}
    shoe_per_line, sides_hold_totals = scan.shoe_per_line, _sides_hold_totals(sheet)
    above, run_above, is_under_a_void = Cells(), "", False
    for row in sheet.rows():
        cells, fault = Cells._make(row.cells[: len(Cells._fields)]), row.fault
        if sides_hold_totals:
            totals = {"player_total": cells.player_cards, "banker_total": cells.banker_cards}
            cells = cells._replace(player_cards="", banker_cards="", **totals)
        if cells.winner and not values.is_winner(cells.winner) and VOID_WORDS.search(cells.winner):
            cells = cells._replace(status=cells.winner)
        for name, places in cards.items():
            joined = " ".join(filter(None, (row.cells[column] for column in places)))
            cells = cells._replace(**{name: getattr(cells, name) or joined})
        parts = _hands_of_a_shoe(cells) if shoe_per_line else _bets_by_column(cells, row, stakes) if stakes else [cells]
        if len(parts) > MOST_HANDS_PER_SHOE:
            parts, fault = parts[:1], Sentence("The shoe has more than {most:,} hands.", most=MOST_HANDS_PER_SHOE)
        if shoe_per_line and len(parts) >= _UNLIKELY_TWICE and cells.winner == run_above:
            notes.add("A shoe has the same winners as the one above it; check that it was not written twice", row.line)
        above, run_above = Cells() if row.follows_gap else above, cells.winner
        parts = [above := _filled_down(part, above) for part in parts]
        has_status = bool(cells.status or cells.void)
        is_under_a_void = is_under_a_void and not has_status and above[:HAND_FIELDS] != cells[:HAND_FIELDS]
        if is_under_a_void:
            fault = fault or Sentence("The row above is void. Give this row of the same hand a status of its own.")
        try:
            if has_status and not fault and _is_void(cells):
                notes.add("Rows marked as void were left out", row.line)
                scan.void_tickets |= {part.ticketed_bet: row.line for part in parts if part.ticket}
                scan.void_amounts.update(part.amount for part in parts)
                is_under_a_void = True
                continue
        except DomainError as refusal:
            fault = refusal.sentence
        for key, part in enumerate(parts, row.line * KEYS_PER_LINE):
            yield key, part, hash(row.unread) if row.unread else 0, fault


def _is_void(cells: Cells) -> bool:
    is_void = values.is_void(cells.status, cells.void)
    if is_void and cells.amount.startswith(("-", "(")):
        raise unreadable(values.TAKES_BACK_A_BET)
    return is_void


def _hands_of_a_shoe(cells: Cells) -> list[Cells]:
    winners = values.run_of_winners(cells.winner) or [cells.winner]
    return [cells._replace(hand=str(number), winner=winner) for number, winner in enumerate(winners, 1)]


def _bets_by_column(cells: Cells, row: SheetRow, stakes: dict[str, int]) -> list[Cells]:
    """Return a row for each wager whose column has a stake."""
    staked = {wager: row.cells[column] for wager, column in stakes.items() if not is_zero(row.cells[column])}
    bets = [cells._replace(bet=wager, amount=amount) for wager, amount in staked.items()]
    return [cells, *bets] if cells.bet or cells.amount or not bets else bets


def _filled_down(cells: Cells, above: Cells) -> Cells:
    """Copy the hand's cells from the row above if this row leaves them empty, as merged cells do."""
    ours, theirs = cells[:HAND_FIELDS], above[:HAND_FIELDS]
    if ours == theirs or not above.hand or not cells.bet or cells.hand not in ("", above.hand):
        return cells
    if any(one and one != other for one, other in zip(ours, theirs, strict=True)):
        return cells
    # With no number, a row that shows a result may be another hand, and one with no seat may be a sum by bet.
    if not cells.hand and (
        shows_a_hand(cells._asdict()) or (above.seat and not cells.seat) or TOTALS.match(cells.patron)
    ):
        return cells
    return Cells._make((*theirs, *cells[HAND_FIELDS:]))
