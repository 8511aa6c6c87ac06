"""Checking a whole log, against its tables' rules and against what is stored, without storing anything."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone
from django.utils.functional import cached_property

from casino.core.db.database import snapshot
from casino.core.errors import AgainstRules, DomainError, NotFound, WrongState, quoted
from casino.core.sentences import Sentence
from casino.staff.models import User
from tables import setup
from tables.baccarat import SIDE_BETS, CardTally
from tables.custody.box_spans import BoxSpan, spans_of
from tables.files.logs.columns import LOG
from tables.files.logs.live_play import LivePlay
from tables.files.logs.matching import Match, Matcher, StoredShoe
from tables.files.logs.parsing import parse_rows
from tables.files.logs.play import LoggedHand, LoggedShoe, LoggedTable, LogShape, Options, Tally, bettors, line_of
from tables.files.logs.reading import Scan, read_log
from tables.files.logs.shoes import ShoeSorter
from tables.files.logs.spool import Spool
from tables.files.logs.totals import check_total
from tables.files.sheets.findings import BadRow, Notes, unreadable
from tables.files.sheets.options import Progress, no_progress
from tables.files.sheets.reader import Source, open_sheet
from tables.files.sheets.times import moment
from tables.models import RATED_TRACKING, Box, Shoe, Table, being_undone
from tables.play.settlement import MOST_BETS_PER_HAND
from tables.rules import TableRules
from tables.transaction import TableTransaction, find_table


class ImportTarget:
    """The table into which a log's hands go. A table known only from logs accepts any seats and side bets."""

    def __init__(self, code: str, options: Options, notes: Notes) -> None:
        try:
            self.table: Table | None = find_table(code)
        except NotFound:
            self.table = None
        self.code = self.table.code if self.table else code
        self._only_from_logs = self.table is None or _is_known_only_from_logs(self.table)
        self._seats: set[str] = set()
        self._side_bets: set[str] = set()
        self._table_rules = self.table.rules.table_rules if self.table else _default_rules(options)
        self.table_rules = (
            replace(self._table_rules, side_bets=tuple(SIDE_BETS)) if self._only_from_logs else self._table_rules
        )
        tie_pays = self._table_rules.wagers["tie"].pay_table["win"]
        if options.decks not in (None, self._table_rules.decks) or options.tie_pays not in (None, tie_pays):
            notes.add("{code} keeps its own rules; --decks and --tie-pays apply to new tables", code=self.code)

    def require_real_baccarat(self) -> None:
        if self.table and self.table.simulated:
            raise WrongState(
                "simulated_table", "{code} holds simulated play, so it takes no real hands.", code=self.code
            )
        if self.table and not self.table.is_baccarat:
            text = "{code} is a table of {game}, so it takes no hands of baccarat."
            raise WrongState("not_baccarat", text, code=self.code, game=self.table.game)

    @cached_property
    def _rated_spans(self) -> list[BoxSpan]:
        return spans_of(self.table.boxes.standing().filter(tracking__in=RATED_TRACKING)) if self.table else []

    def rated_box_at(self, hand: LoggedHand, *, timed: bool) -> Box | None:
        """Return the rated box that was on the table for a hand or, if the log has no times, on its day."""
        if not self._rated_spans:
            return None
        at, day = moment(hand.at), date.fromordinal(hand.day)
        found = (span for span in self._rated_spans if (span.overlaps(at, at) if timed else span.box.day == day))
        return next((span.box for span in found), None)

    def require_seat(self, seat: str) -> None:
        if self.table and not self._only_from_logs:
            if seat not in self.table.seats:
                seats = ", ".join(self.table.seats)
                raise AgainstRules(
                    "unknown_seat",
                    "{code} has no seat {seat}; its seats are {seats}.",
                    code=self.code,
                    seat=quoted(seat),
                    seats=seats,
                )
        elif seat not in self._seats and len(self._seats) >= setup.MOST_SEATS:
            raise AgainstRules(
                "invalid_seats", "A table has up to {most} seats, and this is one more.", most=setup.MOST_SEATS
            )
        self._seats.add(seat)

    def admit(self, hands: Iterable[LoggedHand]) -> None:
        self._side_bets.update(bet.wager for hand in hands for bet in hand.bets if bet.wager in SIDE_BETS)

    def shoe_to_extend(self, shoe: LoggedShoe, parts: list[StoredShoe]) -> Shoe | None:
        """Return the stored shoe to which the new hands are added, or None if they need a new one."""
        if not parts or (parts[-1].record.counts_cards and not shoe.counts_cards):
            return None
        record = parts[-1].record
        wagers = {bet.wager for hand in shoe.hands for bet in hand.bets}
        # A shoe keeps its rules, so a side bet that first shows in a longer copy cannot go into it.
        return None if self._only_from_logs and not wagers <= record.rules.table_rules.wagers.keys() else record

    def create(self, actor: User | None, at: datetime) -> bool:
        """Create the table and return True, or return False if it exists, perhaps only since the log was checked."""
        if self.table:
            return False
        kind, seats = _kind_and_seats(self._seats)
        table_rules = self._with_side_bets(self._table_rules)
        try:
            self.table = setup.create_table(
                code=self.code, actor=actor, table_rules=table_rules, kind=kind, seats=seats, at=at
            )
        except DomainError as refusal:
            if refusal.code != "table_exists":
                raise
            self.table = find_table(self.code)
            self.require_real_baccarat()
            return False
        return True

    def offer_side_bets(self, tx: TableTransaction) -> None:
        table_rules = tx.table.rules.table_rules
        if self._only_from_logs and not self._side_bets <= set(table_rules.side_bets):
            setup.change_rules(tx, self._with_side_bets(table_rules))

    def _with_side_bets(self, table_rules: TableRules) -> TableRules:
        return replace(
            table_rules,
            side_bets=tuple(name for name in SIDE_BETS if name in {*self._side_bets, *table_rules.side_bets}),
        )


def _default_rules(options: Options) -> TableRules:
    table_rules = TableRules() if options.decks is None else TableRules(decks=options.decks)
    if options.tie_pays is not None:
        table_rules = replace(table_rules, pay_tables={"tie": {"win": Fraction(options.tie_pays)}})
        if table_rules.edges["tie"].per_bet < 0:
            raise AgainstRules(
                "patron_edge", "A Tie that pays {tie_pays} to 1 favours the patron.", tie_pays=options.tie_pays
            )
    return table_rules


def _is_known_only_from_logs(table: Table) -> bool:
    """Return whether an import created this table, and it has never been opened or given limits."""
    table_rules = table.rules.table_rules
    if (
        table_rules.min_bet_minor
        or table_rules.max_bet_minor
        or table_rules.limits
        or Box.objects.filter(table=table).exists()
    ):
        return False
    created_at = table.rule_versions.get(version=1).occurred_at
    return table.shoes.filter(number=1, imported=True, entry__occurred_at=created_at).exists()


def _kind_and_seats(used: set[str]) -> tuple[Table.Kind, list[str]]:
    """Return the smallest kind of table that has these seats, and all its seats."""
    for kind, count in setup.DEFAULT_SEATS.items():
        usual = [str(number + 1) for number in range(count)]
        if used <= set(usual):
            return kind, usual
    kind = next((kind for kind, count in setup.DEFAULT_SEATS.items() if len(used) <= count), Table.Kind.FULL)
    return kind, sorted(used, key=lambda seat: (len(seat), seat))


class CheckedTable(NamedTuple):
    id: int
    target: ImportTarget
    matcher: Matcher


@dataclass
class CheckedLog:
    """The result of a check, usable until `check_log`'s block ends. `tally` is what storing the log would add."""

    options: Options
    spool: Spool
    shape: LogShape
    file: str
    sha256: str
    tally: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)
    tables: list[CheckedTable] = field(default_factory=list)
    # The ids of the earlier imports that hold some of its shoes.
    relies_on: set[int] = field(default_factory=set)
    bad_row_count: int = 0

    @property
    def days(self) -> set[int]:
        return self.tally.day_numbers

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
    for record in being_undone():
        text = "Import {id} is still being undone. Wait for the workers to finish that, or run `undo_import` again."
        raise WrongState("import_being_undone", text, id=record.pk)
    notes = Notes()
    with open_sheet(source, LOG, options, notes) as sheet:
        scan = read_log(sheet, options, spool, notes, progress)
    tables = parse_rows(scan, options, spool, notes, progress)
    check_total(sheet.remarks, scan, spool, notes)
    log = CheckedLog(options, spool, scan.shape, source.name if isinstance(source, Path) else "-", scan.sha256)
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

    def check_table(self, logged: LoggedTable) -> None:
        scan, tally = self._scan, self._log.tally
        target = ImportTarget(logged.code, self._log.options, self._notes)
        matcher = Matcher(scan.shape, scan.times.day_starts, newest_first=logged.newest_first)
        table, live = CheckedTable(logged.id, target, matcher), LivePlay(target.table, timed=scan.shape.timed)
        if target.table:
            matcher.look_afresh(target.table.pk)
        sorter = ShoeSorter(logged, scan.shape, scan.times, self._spool, self._notes)
        for rows in sorter.spool_shoes(decks=target.table_rules.decks):
            self._advance(rows)
        before = tally.hands, tally.completed
        for shoe_id, shoe in self._spool.shoes_of(table.id):
            self._check_shoe(shoe_id, shoe, table, live)
            self._advance(sum(len(hand.keys) for hand in shoe.hands))
        matcher.forget()
        if (tally.hands, tally.completed) != before:
            self._log.tables.append(table)
            if target.table is None:
                tally.new_tables.append(target.code)

    def _advance(self, rows: int) -> None:
        """Report progress. Each row is counted twice: once when it is sorted, and once when it is checked."""
        self._work_done += rows
        self._progress("Checking hands", self._work_done // 2, self._scan.rows)

    def _check_shoe(self, shoe_id: int, shoe: LoggedShoe, table: CheckedTable, live: LivePlay) -> None:
        target, match = table.target, table.matcher.match(shoe_id, shoe)
        self._log.relies_on.update(match.imports.values())
        completed = list(self._check_twins(shoe, table, match))
        hands = [hand for hand in shoe.hands if hand.key not in match.twins]
        if hands := hands and self._not_dealt_live(hands, shoe, target, live):
            hands = list(self._within_rules(hands, shoe, target, match))
        if not hands and not completed:
            return
        self._log.tally.add_shoe(hands)
        for hand in completed:
            self._log.tally.complete(hand)
        hands += completed
        self._spool.approve(shoe_id, {hand.key for hand in hands})
        self._spool.add_people("dealer", (hand.dealer for hand in hands))
        self._spool.add_people("patron", (bet.patron for hand in hands for bet in hand.bets))
        target.admit(hands)
        for hand in hands:
            if hand.at > self._now:
                self._notes.add("Some hands are dated in the future", line_of(hand.key))

    def _check_twins(self, shoe: LoggedShoe, table: CheckedTable, match: Match) -> Iterator[LoggedHand]:
        """Compare the hands that are stored already. Yield any that was stored in part, with the bets that it lacks."""
        for hand in (hand for hand in shoe.hands if hand.key in match.twins):
            cause = table.matcher.contradiction(hand, match.twins[hand.key])
            if cause is None:
                self._log.tally.already_stored += 1
            elif not (bets := table.matcher.cut_off_bets(hand, match)):
                self._spool.refuse_each(dict.fromkeys(hand.keys, cause))
            elif causes := _breaches(hand, table.target, match.shoes[-1].record.rules.table_rules, None):
                self._spool.refuse_each(causes)
            else:
                text = "An earlier copy of the log ended part-way through a hand, which gains the rest of its bets"
                self._notes.add(text, line_of(hand.key))
                yield hand._replace(bets=tuple(bets))

    def _not_dealt_live(
        self, hands: list[LoggedHand], shoe: LoggedShoe, target: ImportTarget, live: LivePlay
    ) -> list[LoggedHand]:
        found = live.compare(shoe)
        for hand in (hand for hand in hands if hand.key in found):
            if cause := found[hand.key]:
                self._spool.refuse_each(dict.fromkeys(hand.keys, cause))
            else:
                self._log.tally.already_stored += 1
                text = "Hands that were already dealt live at {code} are not stored again"
                self._notes.add(text, line_of(hand.key), code=target.code)
        hands = [hand for hand in hands if hand.key not in found]
        if hands and not self._log.shape.timed and not hands[0].deal.has_cards and live.was_dealt_on(hands[0].day):
            text = "{code} has live play on the same day, and winners alone may not show that a hand is one of those"
            self._notes.add(text, line_of(hands[0].key), code=target.code)
        return hands

    def _within_rules(
        self, hands: list[LoggedHand], shoe: LoggedShoe, target: ImportTarget, match: Match
    ) -> Iterator[LoggedHand]:
        extended = target.shoe_to_extend(shoe, match.shoes)
        table_rules = extended.rules.table_rules if extended else target.table_rules
        gone = (card for stored in match.shoes for hand in stored.hands for card in hand.deal.outcome.cards)
        cards = CardTally(table_rules.decks, gone) if shoe.counts_cards else None
        for hand in hands:
            causes = (
                self._dated_in_future(hand)
                or self._counted_already(hand, target)
                or _breaches(hand, target, table_rules, cards)
            )
            self._spool.refuse_each(causes)
            if not causes:
                yield hand

    def _dated_in_future(self, hand: LoggedHand) -> dict[int, Sentence]:
        """Refuse a hand that is over a day ahead. One day is allowed because the log may be kept in another zone."""
        cause = Sentence("This hand is dated {day}, which is in the future.", day=date.fromordinal(hand.day))
        return dict.fromkeys(hand.keys, cause) if hand.at > self._now + 24 * 3600 else {}

    def _counted_already(self, hand: LoggedHand, target: ImportTarget) -> dict[int, Sentence]:
        """Refuse bets under a rated box, whose counts already hold their win. One only taken as rated has a note."""
        box = target.rated_box_at(hand, timed=self._log.shape.timed)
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
    placed = (
        (who, bet.seat or "?", bet.wager, bet.stake_minor, 0) for who, bet in zip(bettors(bets), bets, strict=True)
    )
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
