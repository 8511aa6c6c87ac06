"""The table at which a log's hands will be stored, and the rules that they must keep."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from fractions import Fraction

from django.utils.functional import cached_property

from casino.core.errors import AgainstRules, DomainError, NotFound, WrongState, quoted
from casino.staff.models import User
from tables import setup
from tables.baccarat import SIDE_BETS
from tables.custody.box_spans import BoxSpan, spans_of
from tables.files.logs.matching import StoredShoe
from tables.files.logs.options import Options
from tables.files.logs.play import LoggedHand, LoggedShoe
from tables.files.sheets.findings import Notes
from tables.files.sheets.times import moment
from tables.models import RATED_TRACKING, Box, Shoe, Table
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
