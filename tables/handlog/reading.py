"""The second pass: turn each row's text into values, or name what is wrong with it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from casino.core.errors import DomainError, TooLarge, quoted
from casino.core.house import currency
from casino.core.queries import named
from casino.core.text import clean_label, lookup_key
from casino.core.written_money import require_currency
from casino.staff.accounts import clean_name
from tables import baccarat
from tables.handlog import limits
from tables.handlog.charsets import require_decoded
from tables.handlog.clock_changes import RepeatedHours
from tables.handlog.columns import HAND_FIELDS, Cells
from tables.handlog.findings import Notes, unreadable
from tables.handlog.identity import label_key
from tables.handlog.options import Options, Progress
from tables.handlog.play import Deal, LoggedTable, Row
from tables.handlog.scanning import RawRow, Scan
from tables.handlog.spool import Spool
from tables.handlog.times import When
from tables.patrons import clean_card
from tables.setup import clean_code, clean_seat

Value = TypeVar("Value")

_WHOLE = re.compile(r"#?\s*([0-9]{1,18})(?:[.,]0{1,2})?|([1-9][0-9]{0,2}(?:[, ][0-9]{3}){1,5})")
_POINT_ZERO = re.compile(r"([0-9]+)[.,]0{1,2}")
_AS_FORMULA = re.compile(r'="(.*)"')
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")
_NO_DEAL = Deal("", "", "")
_MOST_OF_A_DAY_SECONDS = 20 * 3600
_SAME_DATE_PAST_MIDNIGHT = (
    "The time has passed midnight, but the date has not changed. "
    "If that column is the gaming day, say --column day=HEADER."
)


class _HandCells(NamedTuple):
    """The hand's part of a row. None is a cell that could not be read."""

    table: LoggedTable | None
    label: str | None
    number: int | None
    when: When | None
    dealer: str | None
    deal: Deal | None
    causes: list[str]


def read_rows(scan: Scan, options: Options, spool: Spool, notes: Notes, progress: Progress) -> list[LoggedTable]:
    """Spool a `Row` for each raw row that can be placed, and return the log's tables."""
    _require_table_and_day(scan, options, notes)
    reader = _Reader(scan, options, spool)
    done = 0
    for chunk in spool.chunks():
        spool.put_rows(list(reader.rows(chunk)))
        done += len(chunk)
        progress("Checking rows", done, scan.rows)
    tables = list(reader.tables.values())
    reader.repeated_hours.settle(spool, tables, scan.shape, scan.times, options)
    for line, known in reader.strays:
        spool.spoil_nearest(line, dict(known))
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


class _Reader:
    def __init__(self, scan: Scan, options: Options, spool: Spool) -> None:
        self._scan = scan
        self._shape = scan.shape
        self._options = options
        self._spool = spool
        self._default_table = clean_code(options.table) if options.table is not None else ""
        self._latest: tuple[tuple[str, ...], _HandCells] | None = None
        self._latest_dates: dict[int, str] = {}
        self.tables: dict[str, LoggedTable] = {}
        self.repeated_hours = RepeatedHours()
        # Bets whose hand cannot be told, with what is known of it. That hand must not be stored without them.
        self.strays: list[tuple[int, tuple[tuple[str, object], ...]]] = []

    def rows(self, chunk: list[RawRow]) -> Iterator[Row]:
        for (line, _, width, overflows), cells in zip(chunk, named(Cells, [row[1] for row in chunk]), strict=True):
            if self._latest is None or self._latest[0] != cells[:HAND_FIELDS]:
                self._latest = cells[:HAND_FIELDS], self._hand(cells)
            table, label, number, when, dealer, deal, hand_causes = self._latest[1]
            causes = list(hand_causes)
            bet = self._bet(cells, causes)
            if overflows or width > self._scan.widest_row:
                causes = ["The row has more cells than the header; put quotes round a value that holds the separator."]
            if causes:
                self._spool.refuse(line, " ".join(dict.fromkeys(causes)))
            if table is None or label is None or number is None or when is None:
                self._keep_stray(line, cells, self._latest[1])
                continue
            table.rows += 1
            place = (line, table.rows, table.id, label, label_key(label), number, when.at, when.day)
            row = Row(*place, dealer or "", *(deal or _NO_DEAL), *bet, 1 if causes else 0)
            if cells.date and cells.time and self._passes_midnight_on_one_date(table, row, cells.date):
                self._spool.refuse(line, _SAME_DATE_PAST_MIDNIGHT)
                row = row._replace(spoilt=1)
            table.follow(row)
            self.repeated_hours.add(row, when)
            yield row

    def _passes_midnight_on_one_date(self, table: LoggedTable, row: Row, date: str) -> bool:
        before, date_before = table.latest, self._latest_dates.get(table.id)
        self._latest_dates[table.id] = date
        if before is None or date != date_before or row.label_key != before.label_key:
            return False
        return row.number == before.number + 1 and before.at - row.at > _MOST_OF_A_DAY_SECONDS

    def _keep_stray(self, line: int, cells: Cells, hand: _HandCells) -> None:
        if self._shape.numbered and (cells.bet or cells.amount):
            known = {
                "table": hand.table and hand.table.id,
                "label_key": hand.label and label_key(hand.label),
                "number": hand.number,
                "day": hand.when and hand.when.day,
                # With no number to go by, only the time tells a hand from its neighbours.
                "at": hand.when.at if hand.when and hand.number is None else None,
            } | (hand.deal._asdict() if hand.deal and hand.deal.winner else {})
            if len(self.strays) < limits.MOST_STRAY_BETS:
                self.strays.append((line, tuple((name, value) for name, value in known.items() if value is not None)))
            elif self._options.skip_bad:
                raise unreadable(
                    f"line {line}: Over {limits.MOST_STRAY_BETS:,} bets have no clear table, shoe, hand or time, "
                    "which is too many to skip. Run it without --skip-bad to see why."
                )

    def _hand(self, cells: Cells) -> _HandCells:
        causes: list[str] = []
        code = _attempt(causes, _table_code, cells.table or self._default_table)
        winner = cells.winner if "winner" in self._scan.filled else ""
        return _HandCells(
            table=None if code is None else self._table(code),
            label=_attempt(causes, _shoe_label, cells.shoe) if self._shape.labelled else "",
            number=_attempt(causes, _whole_number, cells.hand, "hand number") if self._shape.numbered else 0,
            when=_attempt(causes, self._scan.times.read, cells),
            dealer=_attempt(causes, _dealer, cells.dealer),
            deal=_attempt(causes, _deal, cells._replace(winner=winner), self._options.card_order),
            causes=causes,
        )

    def _table(self, code: str) -> LoggedTable:
        key = lookup_key(code)
        if key not in self.tables:
            if len(self.tables) == limits.MOST_TABLES:
                raise TooLarge("log_too_large", f"The log names more than {limits.MOST_TABLES:,} tables.")
            self.tables[key] = LoggedTable(len(self.tables), code)
        return self.tables[key]

    def _bet(self, cells: Cells, causes: list[str]) -> tuple[str, str, str, int]:
        """The seat, patron, wager and stake."""
        if not cells.bet:
            if cells.amount.strip("0.,$ "):
                causes.append(f"The amount {quoted(cells.amount)} has no bet beside it.")
            return "", "", "", 0
        seat = _attempt(causes, _seat, cells.seat)
        patron = _attempt(causes, _patron, cells.patron)
        wager = _attempt(causes, _wager, cells.bet)
        stake_minor = _attempt(causes, self._stake, cells)
        return seat or "", patron or "", wager or "", stake_minor or 0

    def _stake(self, cells: Cells) -> int:
        if not cells.amount:
            raise unreadable("The bet has no amount.")
        require_decoded(cells.amount)
        if cells.currency:
            require_currency(cells.currency, currency())
        return self._scan.amounts.read(cells.amount)


def _attempt(causes: list[str], read: Callable[..., Value], *arguments: object) -> Value | None:
    try:
        return read(*arguments)
    except DomainError as refusal:
        causes.append(refusal.message)
        return None


def _name(text: str) -> str:
    """A label, less what spreadsheets add to those that look like numbers."""
    require_decoded(text)
    if _ROUNDED_BY_A_SPREADSHEET.fullmatch(text):
        raise unreadable(f"{quoted(text)} is a long number that a spreadsheet has rounded; export it as text.")
    plain = _POINT_ZERO.fullmatch(text) or _AS_FORMULA.fullmatch(text)
    return plain[1] if plain else text.replace("\xa0", " ")


def _keyword(text: str) -> str:
    require_decoded(text)
    return unicodedata.normalize("NFKC", text).removesuffix(".") or text


@lru_cache(maxsize=1024)
def _table_code(text: str) -> str:
    return clean_code(_name(text))


@lru_cache(maxsize=1024)
def _shoe_label(text: str) -> str:
    return clean_label(_name(text), what="shoe's label", longest=64)


@lru_cache(maxsize=1024)
def _dealer(text: str) -> str:
    return clean_name(_name(text)) if text else ""


@lru_cache(maxsize=1024)
def _seat(text: str) -> str:
    return clean_seat(_name(text)) if text else ""


@lru_cache(maxsize=4096)
def _patron(text: str) -> str:
    return clean_card(_name(text)) if text else ""


@lru_cache(maxsize=1024)
def _wager(text: str) -> str:
    return baccarat.parse_wager(_keyword(text))


def _whole_number(text: str, what: str) -> int:
    if not text:
        raise unreadable(f"The {what} is empty.")
    match = _WHOLE.fullmatch(_keyword(text))
    if not match:
        raise unreadable(f"The {what} {quoted(text)} is not a whole number.")
    return int(match[1] or re.sub("[, ]", "", match[2]))


def _deal(cells: Cells, card_order: str) -> Deal:
    """Empty for a row that leaves the cards and winner to another row of its hand."""
    winner = baccarat.parse_winner(_keyword(cells.winner)) if cells.winner else None
    if cells.player_cards or cells.banker_cards:
        outcome = baccarat.replay(_cards(cells.player_cards), _cards(cells.banker_cards))
    elif cells.cards:
        outcome = _replay_in_order(_cards(cells.cards), card_order)
    else:
        # Totals are not read here: programs fill them with zeros where they saw no cards.
        return Deal.of(baccarat.Outcome.without_cards(winner)) if winner else _NO_DEAL

    is_one_column = not cells.player_cards and card_order == "deal"
    hint = " If Player's cards all come first, say --card-order sides." if is_one_column else ""
    if winner and winner is not outcome.winner:
        raise unreadable(f"The winner is given as {winner.title()}, but the cards say: {outcome.call}.{hint}")
    ending = outcome.ending
    for side, text, total in (
        ("Player", cells.player_total, ending.player_total),
        ("Banker", cells.banker_total, ending.banker_total),
    ):
        if text and _whole_number(text, f"{side} total") != total:
            raise unreadable(f"{side}'s total is given as {text}, but the cards make {total}.{hint}")
    return Deal.of(outcome)


def _cards(text: str) -> tuple[baccarat.Card, ...]:
    require_decoded(text)
    return baccarat.parse_cards(text)


def _replay_in_order(cards: tuple[baccarat.Card, ...], card_order: str) -> baccarat.Outcome:
    replays = {"deal": baccarat.replay_deal_order, "sides": baccarat.replay_sides}
    try:
        return replays.pop(card_order)(cards)
    except baccarat.BaccaratError as refusal:
        other_order, replay = replays.popitem()
        if _attempt([], replay, cards):
            raise unreadable(f"{refusal.message} The cards would fit --card-order {other_order}.") from None
        raise
