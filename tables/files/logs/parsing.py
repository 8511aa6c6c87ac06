"""Parsing a log's rows into values, or naming what is wrong with them. Some times need the whole log to judge."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple, TypeVar

from casino.core.db.queries import named
from casino.core.errors import DomainError, quoted
from casino.core.house import currency
from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from casino.core.typed_numbers import require_currency
from tables.files.logs import values
from tables.files.logs.columns import HAND_FIELDS, Cells
from tables.files.logs.play import (
    MOST_STRAY_BETS,
    MOST_TABLES,
    Deal,
    LoggedTable,
    LogShape,
    Options,
    Row,
    label_key,
    line_of,
)
from tables.files.logs.reading import Scan, ScannedRow
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import Notes, too_large, unreadable
from tables.files.sheets.options import Progress
from tables.files.sheets.times import Times, When
from tables.files.sheets.values import is_zero, whole_number
from tables.files.sheets.values import label as read_label
from tables.setup import clean_code

Value = TypeVar("Value")

_MOST_OF_A_DAY_SECONDS = 20 * 3600
_SAME_DATE_PAST_MIDNIGHT = Sentence(
    "The time has passed midnight, but the date has not changed. "
    "If that column is the gaming day, say --column day=HEADER."
)
# A smaller step back in time is rows slightly out of order.
_SHORTEST_JUMP_SECONDS = 5 * 60
_UNCLEAR_TIME = (
    "The clocks went back, so {time} came twice, and the order of the rows does not show which is meant; "
    "say --repeated-hour first or --repeated-hour second."
)
_FEWEST_HANDS_ON_A_REAL_DAY, _FAR_DAYS, _SHORT_LOG_DAYS, _ENOUGH_HANDS = 4, 30, 7, 20
_STRAY_DAY = (
    "This row is dated {day}, far from the rows dated {usual}. Correct the date or, if it is right, import the row in "
    "a file of its own."
)


class _HandCells(NamedTuple):
    """The values in a row that describe its hand. A cell that could not be read is None."""

    table: LoggedTable | None
    label: str | None
    number: int | None
    when: When | None
    dealer: str | None
    deal: Deal | None
    causes: list[Sentence]


def parse_rows(scan: Scan, options: Options, spool: Spool, notes: Notes, progress: Progress) -> list[LoggedTable]:
    """Spool a `Row` for each raw row that can be placed, and return the log's tables."""
    _require_table_and_day(scan, options, notes)
    parser = _Parser(scan, options, spool)
    done = 0
    for chunk in spool.chunks():
        spool.put_rows(list(parser.rows(chunk)))
        done += len(chunk)
        progress("Checking rows", done, scan.rows)
    tables = list(parser.tables.values())
    parser.repeated_hours.settle(spool, tables, scan.shape, scan.times, options)
    parser.stray_days.refuse(spool)
    for key, known in parser.stray_bets:
        spool.spoil_nearest(key, dict(known))
    return tables


def _require_table_and_day(scan: Scan, options: Options, notes: Notes) -> None:
    missing = []
    if "table" not in scan.filled and options.table is None:
        missing.append("The log names no table; give one with --table.")
    if not scan.times.dated and options.day is None and (scan.times.timed or not scan.filled & {"time", "date", "day"}):
        missing.append("The log has no dates; give its gaming day with --day.")
    if missing:
        raise unreadable(" ".join(missing))
    if "table" in scan.filled and options.table is not None:
        notes.add("The log names its own tables, so --table applies only to rows that name none")
    if scan.times.dated and options.day is not None:
        notes.add("The log has its own dates, so --day was not used")


class _Parser:
    def __init__(self, scan: Scan, options: Options, spool: Spool) -> None:
        self._scan = scan
        self._shape = scan.shape
        self._options = options
        self._spool = spool
        self._default_table = clean_code(options.table) if options.table is not None else ""
        self._latest: tuple[tuple[str, ...], _HandCells] | None = None
        self._latest_dates: dict[int, str] = {}
        self.tables: dict[str, LoggedTable] = {}
        self.repeated_hours, self.stray_days = RepeatedHours(), StrayDays()
        self._totals_alone = not scan.filled & {"winner", "cards", "player_cards"}
        # Bets whose hand cannot be told, with what is known of it. That hand must not be stored without them.
        self.stray_bets: list[tuple[int, tuple[tuple[str, object], ...]]] = []

    def rows(self, chunk: list[ScannedRow]) -> Iterator[Row]:
        for (key, _, unread, fault), cells in zip(chunk, named(Cells, [row[1] for row in chunk]), strict=True):
            if self._latest is None or self._latest[0] != cells[:HAND_FIELDS]:
                self._latest = cells[:HAND_FIELDS], self._hand(cells)
            table, label, number, when, dealer, deal, hand_causes = self._latest[1]
            causes = list(hand_causes)
            bet = self._bet(cells, causes)
            if causes := [fault] if fault else causes:
                self._spool.refuse(key, *causes)
            if table is None or label is None or number is None or when is None:
                self._keep_stray_bet(key, cells, self._latest[1])
                continue
            table.rows += 1
            place = (key, table.rows, table.id, label, label_key(label), number, when.at, when.day)
            row = Row._make((*place, dealer or "", *(deal or values.NO_DEAL), *bet, unread, 1 if causes else 0))
            if cells.date and cells.time and self._passes_midnight_on_one_date(table, row, cells.date):
                self._spool.refuse(key, _SAME_DATE_PAST_MIDNIGHT)
                row = row._replace(spoilt=1)
            if not self._shape.shoe_per_line:
                table.follow(row)
            self.stray_days.add(row)
            self.repeated_hours.add(row, when)
            yield row

    def _passes_midnight_on_one_date(self, table: LoggedTable, row: Row, date: str) -> bool:
        before, date_before = table.latest, self._latest_dates.get(table.id)
        self._latest_dates[table.id] = date
        if before is None or date != date_before or row.label_key != before.label_key:
            return False
        return row.number == before.number + 1 and before.at - row.at > _MOST_OF_A_DAY_SECONDS

    def _keep_stray_bet(self, key: int, cells: Cells, hand: _HandCells) -> None:
        if self._shape.numbered and (cells.bet or cells.amount):
            known = {
                "table": hand.table and hand.table.id,
                "label_key": hand.label and label_key(hand.label),
                "number": hand.number,
                "day": hand.when and hand.when.day,
                # With no number to go by, only the time tells a hand from its neighbours.
                "at": hand.when.at if hand.when and hand.number is None else None,
            } | (hand.deal._asdict() if hand.deal and hand.deal.winner else {})
            if len(self.stray_bets) < MOST_STRAY_BETS:
                facts = tuple((name, value) for name, value in known.items() if value is not None)
                self.stray_bets.append((key, facts))
            elif self._options.skip_bad:
                raise unreadable(
                    "line {line}: Over {most:,} bets have no clear table, shoe, hand or time, which is too many to "
                    "skip. Run it without --skip-bad to see why.",
                    line=line_of(key),
                    most=MOST_STRAY_BETS,
                )

    def _hand(self, cells: Cells) -> _HandCells:
        causes: list[Sentence] = []
        code = _try_read(causes, values.table_code, cells.table or self._default_table)
        return _HandCells(
            table=None if code is None else self._table(code),
            label=_try_read(causes, values.shoe_label, cells.shoe) if self._shape.labelled else "",
            number=_try_read(causes, whole_number, cells.hand, "hand number") if self._shape.numbered else 0,
            when=_try_read(causes, self._scan.times.read, cells.time, cells.date, cells.day),
            dealer=_try_read(causes, values.dealer, cells.dealer),
            deal=_try_read(causes, self._deal, cells),
            causes=causes,
        )

    def _deal(self, cells: Cells) -> Deal:
        cells = cells if "winner" in self._scan.filled else cells._replace(winner="")
        return values.deal(cells, self._options.card_order, totals_alone=self._totals_alone)

    def _table(self, code: str) -> LoggedTable:
        key = lookup_key(code)
        if key not in self.tables:
            if len(self.tables) == MOST_TABLES:
                raise too_large("The log names more than {most:,} tables.", most=MOST_TABLES)
            self.tables[key] = LoggedTable(len(self.tables), code)
        return self.tables[key]

    def _bet(self, cells: Cells, causes: list[Sentence]) -> tuple[str, str, str, int, str]:
        """Return the row's seat, patron, wager, stake and ticket, and add anything wrong with them to `causes`."""
        if not cells.bet:
            if not is_zero(cells.amount):
                causes.append(Sentence("The amount {amount} has no bet beside it.", amount=quoted(cells.amount)))
            return "", "", "", 0, ""
        seat = _try_read(causes, values.seat, cells.seat)
        patron = _try_read(causes, values.patron, cells.patron)
        wager = _try_read(causes, values.wager, cells.bet)
        stake_minor = _try_read(causes, self._stake, cells)
        if cells.ticket and (line := self._scan.void_tickets.get(cells.ticketed_bet)):
            causes.append(Sentence("Line {line} has the same ticket as void; take one of them out.", line=line))
        ticket = cells.ticket and _try_read(causes, read_label, cells.ticket)
        return seat or "", patron or "", wager or "", stake_minor or 0, ticket or ""

    def _stake(self, cells: Cells) -> int:
        if not cells.amount:
            raise unreadable("The bet has no amount.")
        if cells.currency:
            require_currency(cells.currency, currency())
        return self._scan.amounts.read(cells.amount)


def _try_read(causes: list[Sentence], read: Callable[..., Value], *arguments: object) -> Value | None:
    try:
        return read(*arguments)
    except DomainError as refusal:
        causes.append(refusal.sentence)
        return None


class RepeatedHours:
    """Collects rows in a repeated hour. They start in its first pass, and `settle` moves those of its second."""

    def __init__(self) -> None:
        self._second_times: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)

    def add(self, row: Row, when: When) -> None:
        if when.second_at is not None:
            week = row.day // 7
            self._second_times[row.table, week][row.key] = when.second_at

    def settle(
        self, spool: Spool, tables: Sequence[LoggedTable], shape: LogShape, times: Times, options: Options
    ) -> None:
        for (table, _), second_times in self._second_times.items():
            rows = spool.rows_at(second_times)
            later = _after_the_change(rows, tables[table], shape)
            if later is None and options.repeated_hour:
                later = rows if options.repeated_hour == "second" else []
            if later is None:
                spool.drop_rows(second_times)
                for row in rows:
                    spool.refuse(row.key, Sentence(_UNCLEAR_TIME, time=times.on_the_clock(row.at)))
            for row in later or ():
                at = second_times[row.key]
                spool.put_rows([row._replace(at=at, day=times.day_at(at))])


def _after_the_change(rows: list[Row], table: LoggedTable, shape: LogShape) -> list[Row] | None:
    """Return the rows after the place where time jumps back, or None unless there is exactly one such place."""
    in_file_order = rows[::-1] if table.newest_first else rows
    orders = [] if table.shuffled else [in_file_order]
    if shape.labelled and shape.numbered:
        labels = list(dict.fromkeys(row.label_key for row in in_file_order))
        orders.append(sorted(rows, key=lambda row: (labels.index(row.label_key), row.number, row.at)))
    for order in orders:
        # A hand written out twice must not pass for the jump.
        hands = list({_hand(row): row.at for row in order}.items())
        jumps = [i for i, (one, other) in enumerate(pairwise(hands), 1) if one[1] - other[1] > _SHORTEST_JUMP_SECONDS]
        if len(jumps) == 1:
            later = {hand for hand, _ in hands[jumps[0] :]}
            return [row for row in rows if _hand(row) in later]
    return None


def _hand(row: Row) -> tuple[object, ...]:
    return row.label_key, row.number, row.at, row.deal


class StrayDays:
    """Finds a day of a few hands, far from any other, that looks like a slip in typing the date."""

    def __init__(self) -> None:
        self._hands: Counter[int] = Counter()
        self._keys: defaultdict[int, list[int]] = defaultdict(list)
        self._latest: tuple[object, ...] = ()

    def add(self, row: Row) -> None:
        if (hand := row[2:8]) != self._latest or not row.number:
            self._latest = hand
            self._hands[row.day] += 1
        if self._hands[row.day] < _FEWEST_HANDS_ON_A_REAL_DAY:
            self._keys[row.day].append(row.key)

    def refuse(self, spool: Spool) -> None:
        days = sorted(self._hands)
        for place, day in enumerate(days):
            gaps = [abs(other - day) for other in days[max(0, place - 1) : place + 2] if other != day]
            is_lone = self._hands[day] < _FEWEST_HANDS_ON_A_REAL_DAY and min(gaps, default=0) > _FAR_DAYS
            if is_lone and (usual := self._meant(day, days)):
                cause = Sentence(_STRAY_DAY, day=date.fromordinal(day), usual=date.fromordinal(usual))
                for row in spool.rows_at(self._keys[day]):
                    spool.refuse(row.key, cause)
                    spool.drop_rows([row.key])
                    # The hand that a bet was meant for must not be stored without it.
                    spool.spoil_nearest(row.key, {"table": row.table, "label": row.label, "number": row.number or -1})

    def _meant(self, day: int, days: list[int]) -> int | None:
        """Return the day that was probably meant: the same date in another year, or the log's only stretch of days."""
        others = [other for other in days if other != day]
        if others[-1] - others[0] < _SHORT_LOG_DAYS and self._hands.total() > _ENOUGH_HANDS:
            return others[0]
        alike = (other for other in others if abs(_day_of_year(other) - _day_of_year(day)) <= 2)
        return next((other for other in alike if self._hands[other] >= self._hands[day]), None)


def _day_of_year(day: int) -> int:
    return date.fromordinal(day).timetuple().tm_yday
