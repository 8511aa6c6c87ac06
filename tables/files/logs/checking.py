"""Checking a whole log, against the rules and against what is stored, without storing anything."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from django.utils import timezone

from casino.core.db.database import snapshot
from casino.core.errors import DomainError
from casino.core.sentences import Sentence
from tables.baccarat import CardTally
from tables.files.logs.columns import LOG
from tables.files.logs.import_target import ImportTarget
from tables.files.logs.matching import Match, Matcher
from tables.files.logs.options import Options
from tables.files.logs.play import LoggedHand, LoggedShoe, LoggedTable, Tally, line_of
from tables.files.logs.reading import read_rows
from tables.files.logs.scanning import Scan, scan_sheet
from tables.files.logs.seating import bettors
from tables.files.logs.shoes import ShoeSorter
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import BadRow, Notes, unreadable
from tables.files.sheets.options import Progress, no_progress
from tables.files.sheets.reader import Source, open_sheet
from tables.models import Box
from tables.play.settlement import MOST_BETS_PER_HAND
from tables.rules import TableRules


class CheckedTable(NamedTuple):
    id: int
    venue: ImportTarget
    matcher: Matcher


@dataclass
class CheckedLog:
    """The result of a check, usable until `check_log`'s block ends. `tally` is what storing the log would add."""

    options: Options
    spool: Spool
    timed: bool
    sha256: str
    tally: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)
    tables: list[CheckedTable] = field(default_factory=list)
    days: set[int] = field(default_factory=set)
    bad_row_count: int = 0

    def bad_rows(self) -> Iterator[BadRow]:
        """Yield the bad rows in order of line."""
        return self.spool.bad_rows()

    @property
    def is_worth_skipping(self) -> bool:
        """Whether most of the log is good. If not, it is being misread, and its good rows are so only by chance."""
        return self.tally.hands > 0 and 3 * self.bad_row_count <= self.tally.hands + self.tally.already_stored + 2


@contextmanager
def check_log(source: Source, options: Options, progress: Progress = no_progress) -> Iterator[CheckedLog]:
    """Check a log. Bad rows are in the result, and a file that cannot be read at all raises `DomainError`."""
    with closing(Spool()) as spool:
        try:
            log = _check(source, options, spool, progress)
        except sqlite3.OperationalError as error:
            raise unreadable(
                "The log cannot be sorted ({error}); set TMPDIR to a folder with room.", error=error
            ) from error
        yield log


def _check(source: Source, options: Options, spool: Spool, progress: Progress) -> CheckedLog:
    notes = Notes()
    with open_sheet(source, LOG, options, notes) as sheet:
        scan = scan_sheet(sheet, options, spool, notes, progress)
    tables = read_rows(scan, options, spool, notes, progress)
    log = CheckedLog(options, spool, scan.shape.timed, scan.sha256)
    checker = _Checker(log, scan, notes, progress)
    for table in tables:
        # Another import may be writing to this table meanwhile.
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
        target = ImportTarget(table.code, self._log.options, self._notes)
        matcher = Matcher(scan.shape, scan.times.day_starts)
        if target.table:
            matcher.look_afresh(target.table.pk)
        sorter = ShoeSorter(table, scan.shape, scan.times, self._spool, self._notes)
        for rows in sorter.spool_shoes(decks=target.table_rules.decks):
            self._advance(rows)
        hands_before = tally.hands
        for shoe_id, shoe in self._spool.shoes_of(table.id):
            hands = list(self._new_hands(shoe, target, matcher, matcher.match(shoe_id, shoe)))
            if hands:
                self._approve(shoe_id, hands, target)
            self._advance(sum(len(hand.keys) for hand in shoe.hands))
        matcher.forget()
        if tally.hands > hands_before:
            self._log.tables.append(CheckedTable(table.id, target, matcher))
            if target.table is None:
                tally.new_tables.append(target.code)

    def _advance(self, rows: int) -> None:
        """Report progress. Each row is counted twice: once when it is sorted, and once when it is checked."""
        self._work_done += rows
        self._progress("Checking hands", self._work_done // 2, self._scan.rows)

    def _new_hands(
        self, shoe: LoggedShoe, target: ImportTarget, matcher: Matcher, match: Match
    ) -> Iterator[LoggedHand]:
        for hand in shoe.hands:
            if twin := match.twins.get(hand.key):
                if cause := matcher.contradiction(hand, twin):
                    self._refuse(dict.fromkeys(hand.keys, cause))
                else:
                    self._log.tally.already_stored += 1
        if len(match.twins) == len(shoe.hands):
            return
        extended = target.shoe_to_extend(shoe, match.shoes)
        table_rules = extended.rules.table_rules if extended else target.table_rules
        gone = (card for stored in match.shoes for hand in stored.hands for card in hand.deal.outcome.cards)
        cards = CardTally(table_rules.decks, gone) if shoe.counts_cards else None
        for hand in shoe.hands:
            if hand.key not in match.twins:
                causes = (
                    self._dated_in_future(hand)
                    or self._counted_already(hand, target)
                    or _breaches(hand, target, table_rules, cards)
                )
                self._refuse(causes)
                if not causes:
                    yield hand

    def _dated_in_future(self, hand: LoggedHand) -> dict[int, Sentence]:
        """Refuse a hand that is over a day ahead. One day is allowed because the log may be kept in another zone."""
        cause = Sentence("This hand is dated {day}, which is in the future.", day=date.fromordinal(hand.day))
        return dict.fromkeys(hand.keys, cause) if hand.at > self._now + 24 * 3600 else {}

    def _counted_already(self, hand: LoggedHand, target: ImportTarget) -> dict[int, Sentence]:
        """Refuse bets under a rated box, whose counts already hold their win. One only taken as rated has a note."""
        box = target.rated_box_at(hand, timed=self._log.timed)
        if box is None:
            return {}
        if not hand.bets:
            self._notes.add(
                "{code} was rated then, and its ratings do not count imported hands",
                line_of(hand.key),
                code=target.code,
            )
        elif box.tracking == Box.Tracking.UNKEYED:
            text = (
                "The win of {code}'s box {box} is taken from its counts, so these bets count twice until a pit boss "
                "says that it had no rated play"
            )
            self._notes.add(text, line_of(hand.key), code=target.code, box=box.number)
        else:
            text = "{code} was rated under box {box}, whose counts already hold the win of these bets. Leave them out."
            return dict.fromkeys(hand.keys, Sentence(text, code=target.code, box=box.number))
        return {}

    def _refuse(self, causes: dict[int, Sentence]) -> None:
        for key, cause in causes.items():
            self._spool.refuse(key, cause)

    def _approve(self, shoe_id: int, hands: list[LoggedHand], target: ImportTarget) -> None:
        self._spool.approve(shoe_id, {hand.key for hand in hands})
        self._spool.add_people("dealer", (hand.dealer for hand in hands))
        self._spool.add_people("patron", (bet.patron for hand in hands for bet in hand.bets))
        self._log.tally.add_shoe(hands)
        self._log.days.update(hand.day for hand in hands)
        target.admit(hands)
        for hand in hands:
            if hand.at > self._now:
                self._notes.add("Some hands are dated in the future", line_of(hand.key))


def _breaches(
    hand: LoggedHand, target: ImportTarget, table_rules: TableRules, cards: CardTally | None
) -> dict[int, Sentence]:
    """Return the rules that a hand breaks, by key. If it breaks none, take its cards out of `cards`."""
    outcome = hand.deal.outcome
    causes: dict[int, Sentence] = {}
    for bet in hand.bets:
        try:
            table_rules.wager(bet.wager).line_for(outcome.ending)
            if bet.seat:
                target.require_seat(bet.seat)
        except DomainError as refusal:
            causes[bet.key] = refusal.sentence
    bets = [bet for bet in hand.bets if bet.key not in causes]
    placed = ((who, bet.seat or "?", bet.wager, bet.stake_minor) for who, bet in zip(bettors(bets), bets, strict=True))
    causes |= {bets[index].key: cause for index, cause in table_rules.breaches(placed).items()}
    for bet in hand.bets[MOST_BETS_PER_HAND:]:
        causes[bet.key] = Sentence(
            "A hand takes at most {most} bets, not {count}.", most=MOST_BETS_PER_HAND, count=len(hand.bets)
        )
    try:
        target.require_real_baccarat()
        if cards and not causes:
            cards.take(outcome.cards)
    except DomainError as refusal:
        return dict.fromkeys(hand.keys, refusal.sentence)
    return causes
