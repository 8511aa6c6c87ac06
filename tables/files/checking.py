"""Checking a whole log, against the rules and against what is stored, without storing anything."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import IO, NamedTuple

from django.utils import timezone

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.errors import DomainError
from tables.baccarat import CardTally
from tables.files import limits
from tables.files.findings import BadRow, Notes, Tally, unreadable
from tables.files.matching import Match, Matcher
from tables.files.options import Options, Progress, no_progress
from tables.files.play import LoggedHand, LoggedShoe, LoggedTable
from tables.files.reading import read_rows
from tables.files.scanning import Scan, scan_file
from tables.files.seating import bettors
from tables.files.shoes import ShoeSorter
from tables.files.spool import Spool
from tables.files.times import Times
from tables.files.venues import ImportTarget
from tables.play.settlement import MOST_BETS_PER_HAND
from tables.rules import TableRules


class CheckedTable(NamedTuple):
    id: int
    venue: ImportTarget
    matcher: Matcher


@dataclass
class CheckedLog:
    """It lasts until `check_log`'s block ends. `tally` is what storing it would add."""

    options: Options
    spool: Spool
    timed: bool
    tally: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)
    tables: list[CheckedTable] = field(default_factory=list)
    days: set[int] = field(default_factory=set)
    bad_row_count: int = 0

    def bad_rows(self) -> Iterator[BadRow]:
        """In order of line."""
        return self.spool.bad_rows()


@contextmanager
def check_log(source: Path | IO[bytes], options: Options, progress: Progress = no_progress) -> Iterator[CheckedLog]:
    """Raises `DomainError` for a file that cannot be read at all. Rows that are wrong are in the result."""
    with closing(Spool()) as spool:
        try:
            log = _check(source, options, spool, progress)
        except OSError as error:
            raise unreadable(f"{error.filename or 'The file'} cannot be read: {error.strerror or error}.") from error
        except sqlite3.OperationalError as error:
            raise unreadable(f"The log cannot be sorted ({error}); set TMPDIR to a folder with room.") from error
        yield log


@contextmanager
def _rewindable(source: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        if file.seekable():
            yield file
        else:
            copy = stack.enter_context(tempfile.TemporaryFile())
            while copy.tell() <= limits.LARGEST_FILE and (block := file.read(limits.MEGABYTE)):
                copy.write(block)
            yield copy


def _check(source: Path | IO[bytes], options: Options, spool: Spool, progress: Progress) -> CheckedLog:
    notes = Notes()
    with _rewindable(source) as file:
        scan = scan_file(file, options, Times(options, Days()), spool, notes, progress)
    tables = read_rows(scan, options, spool, notes, progress)
    log = CheckedLog(options, spool, scan.shape.timed)
    checker = _Checker(log, scan, notes, progress)
    for table in tables:
        # One picture of the table, though another import may be writing to it.
        with snapshot():
            checker.check_table(table)
    log.notes, log.bad_row_count = notes.sentences(), spool.count_bad_rows()
    return log


class _Checker:
    def __init__(self, log: CheckedLog, scan: Scan, notes: Notes, progress: Progress) -> None:
        self._log = log
        self._spool = log.spool
        self._scan = scan
        self._notes = notes
        self._progress = progress
        self._work_done = 0
        self._now = timezone.now().timestamp()

    def check_table(self, table: LoggedTable) -> None:
        scan, tally = self._scan, self._log.tally
        venue = ImportTarget(table.code, self._log.options, self._notes)
        matcher = Matcher(scan.shape, scan.times.day_starts)
        if venue.table:
            matcher.look_afresh(venue.table.pk)
        sorter = ShoeSorter(table, scan.shape, scan.times, self._spool, self._notes)
        for rows in sorter.spool_shoes(decks=venue.table_rules.decks):
            self._advance(rows)
        hands_before = tally.hands
        for shoe_id, shoe in self._spool.shoes_of(table.id):
            hands = list(self._new_hands(shoe, venue, matcher, matcher.match(shoe_id, shoe)))
            if hands:
                self._approve(shoe_id, hands, venue)
            self._advance(sum(len(hand.lines) for hand in shoe.hands))
        matcher.forget()
        if tally.hands > hands_before:
            self._log.tables.append(CheckedTable(table.id, venue, matcher))
            if venue.table is None:
                tally.new_tables.append(venue.code)

    def _advance(self, rows: int) -> None:
        """Each row is gone over twice: to sort it, and to check it."""
        self._work_done += rows
        self._progress("Checking hands", self._work_done // 2, self._scan.rows)

    def _new_hands(self, shoe: LoggedShoe, venue: ImportTarget, matcher: Matcher, match: Match) -> Iterator[LoggedHand]:
        for hand in shoe.hands:
            if twin := match.twins.get(hand.line):
                if cause := matcher.contradiction(hand, twin):
                    self._refuse(dict.fromkeys(hand.lines, cause))
                else:
                    self._log.tally.already_stored += 1
        if len(match.twins) == len(shoe.hands):
            return
        extended = venue.shoe_to_extend(shoe, match.shoes)
        table_rules = extended.rules.table_rules if extended else venue.table_rules
        gone = (card for stored in match.shoes for hand in stored.hands for card in hand.deal.outcome.cards)
        cards = CardTally(table_rules.decks, gone) if shoe.counts_cards else None
        for hand in shoe.hands:
            if hand.line not in match.twins:
                causes = self._too_early(hand) or _breaches(hand, venue, table_rules, cards)
                self._refuse(causes)
                if not causes:
                    yield hand

    def _too_early(self, hand: LoggedHand) -> dict[int, str]:
        """A day's grace is for a log that was kept in another zone."""
        cause = f"This hand is dated {date.fromordinal(hand.day)}, which is in the future."
        return dict.fromkeys(hand.lines, cause) if hand.at > self._now + 24 * 3600 else {}

    def _refuse(self, causes: dict[int, str]) -> None:
        for line, cause in causes.items():
            self._spool.refuse(line, cause)

    def _approve(self, shoe_id: int, hands: list[LoggedHand], venue: ImportTarget) -> None:
        self._spool.approve(shoe_id, {hand.line for hand in hands})
        self._spool.add_people("dealer", (hand.dealer for hand in hands))
        self._spool.add_people("patron", (bet.patron for hand in hands for bet in hand.bets))
        self._log.tally.add_shoe(hands)
        self._log.days.update(hand.day for hand in hands)
        venue.admit(hands)
        for hand in hands:
            if hand.at > self._now:
                self._notes.add("Some hands are dated in the future", hand.line)


def _breaches(
    hand: LoggedHand, venue: ImportTarget, table_rules: TableRules, cards: CardTally | None
) -> dict[int, str]:
    """Why the table would refuse a hand, by line. If it would not, the hand's cards leave the shoe."""
    outcome, causes = hand.deal.outcome, {}
    for bet in hand.bets:
        try:
            table_rules.wager(bet.wager).line_for(outcome.ending)
            if bet.seat:
                venue.require_seat(bet.seat)
        except DomainError as refusal:
            causes[bet.line] = refusal.message
    bets = [bet for bet in hand.bets if bet.line not in causes]
    placed = ((who, bet.seat or "?", bet.wager, bet.stake_minor) for who, bet in zip(bettors(bets), bets, strict=True))
    causes |= {bets[index].line: cause for index, cause in table_rules.breaches(placed).items()}
    for bet in hand.bets[MOST_BETS_PER_HAND:]:
        causes[bet.line] = f"A hand takes at most {MOST_BETS_PER_HAND} bets, not {len(hand.bets)}."
    try:
        venue.require_real()
        if cards and not causes:
            cards.take(outcome.cards)
    except DomainError as refusal:
        return dict.fromkeys(hand.lines, refusal.message)
    return causes
