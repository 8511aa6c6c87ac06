"""The transactions in which every action is recorded: one in a table's book, or one in the house's.

An action is a function that takes one of them, as `tx`. A request does one action in it, and an import does hundreds.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from casino.core.days import Days, shift_at
from casino.core.db.queries import fetch_one, lock_sql
from casino.core.errors import AgainstRules, NotFound, WrongState, quoted
from casino.core.house import currency
from casino.core.text import lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, Move, OpenAccount, Stamp, house_journal
from ledger.models import Entry, Record
from tables.kinds import TRAYS, AccountKind, ChipSet, EntryKind
from tables.models import Box, DayTotals, HandInProgress, Occupancy, Shoe, Table
from tables.state import SeatedPatron, ShoeState

_TOTALS_FIELDS = ("table_id", "day", "win_minor", "theo_win", "drop_minor")


class BookTransaction:
    """One locked book, and who is writing in it. `actor` is None for a command run on the server."""

    def __init__(self, journal: Journal, actor: User | None) -> None:
        self.actor = actor
        # When the next action happens. The importer and the simulator move it.
        self.now = timezone.now()
        self.days = Days()
        self.journal = journal
        self.last_entry_id: int | None = None

    @property
    def action_time(self) -> datetime:
        """When the action happened, which for a late one is before `now`."""
        return self.stamp().occurred_at

    def account(self, kind: AccountKind) -> OpenAccount:
        return self.journal.account(kind)

    def stamp(self, *, at: datetime | None = None, day: date | None = None) -> Stamp:
        """Say who makes an entry and when: by default now, on the gaming day of that moment."""
        at = at or self.now
        gaming_day = self.days.named(day) if day else self.days.at(at)
        return Stamp(self.actor.pk if self.actor else None, at, gaming_day.day, shift_at(gaming_day, at))

    def stamp_like(self, original: Stamp) -> Stamp:
        """Stamp a correction, which is made now but filed with what it corrects."""
        return original._replace(actor_id=self.actor.pk if self.actor else None, occurred_at=self.now)

    def voiding(self, entry: Entry, reason: str, filed: Stamp | None = None) -> dict[str, Any]:
        """Return the arguments of `post` that make a new entry the void of this one, which may have been refiled."""
        stamp = self.stamp_like(filed or Stamp.of(entry))
        return {"stamp": stamp, "memo": reason, "reverses": entry.pk, "corrects": entry.original_id}

    def post(
        self,
        kind: EntryKind,
        record: Record | None = None,
        moves: Iterable[Move] = (),
        *,
        stamp: Stamp | None = None,
        lines: Sequence[Sequence[Any]] = (),
        memo: str = "",
        reverses: int | None = None,
        corrects: int | None = None,
        completes_day: bool = False,
    ) -> int:
        """Append an entry and return its id.

        Only a pit boss posts into a signed day, unless the entry `completes_day`.
        """
        stamp = stamp or self.stamp()
        day = self.days.named(stamp.gaming_day)
        # A day that has not ended can only have been signed under a wrong clock.
        if day.signed_off and not completes_day and day.ends_at <= timezone.now():
            May.CHANGE_SIGNED_DAY.require(self.actor)
        self.days.store(day)
        self.last_entry_id = self.journal.post(
            kind, stamp, moves, record=record, lines=lines, memo=memo, reverses=reverses, corrects=corrects
        )
        return self.last_entry_id


class Backdated(NamedTuple):
    """The stamp of a late action, and the tray count made since, if any."""

    stamp: Stamp
    counted_by_id: int | None  # The first count of the tray since then.
    # So recent that, by a clock which is a little slow, it may really have come after the latest play.
    just_now: bool


class TableTransaction(BookTransaction):
    """One locked table, with its seated patrons and its shoe."""

    def __init__(self, journal: Journal, table: Table, actor: User | None, *, imported: bool = False) -> None:
        super().__init__(journal, actor)
        journal.rows.collect_with(self._collect_state, Occupancy, DayTotals)
        self.table = table
        self.imported = imported
        # Who is dealing. For imported play it is whoever the log names.
        self.dealer_id = None if imported else table.dealer_id
        # False for imported play with no times, which then belongs to no shift.
        self.knows_time = True
        self.last_shoe_number: int | None = None
        # Set inside `late.as_of`.
        self.backdated: Backdated | None = None
        self._stored_chips: dict[int, int | None] = {}
        self._day_totals: dict[date, tuple[int, float, int]] = {}

    @cached_property
    def seated_patrons(self) -> dict[int, SeatedPatron]:
        """Everyone at the table, by position, in order of arrival."""
        seated_patrons = SeatedPatron.all_at(self.table.pk)
        self._stored_chips = {seated.position_id: seated.chips_minor for seated in seated_patrons}
        self.journal.load_accounts([0, *(seated.holder for seated in seated_patrons)])
        return {seated.position_id: seated for seated in seated_patrons}

    @property
    def by_device(self) -> bool:
        return self.actor is not None and self.actor.is_device

    def custodian(self, dealer_id: int | None) -> int | None:
        """Return who answers for an action: this dealer or, with none, the person who acts. A device never does."""
        return dealer_id or (self.actor.pk if self.actor and not self.by_device else None)

    def vacate(self, seated: SeatedPatron) -> None:
        del self.seated_patrons[seated.position_id]
        if seated.position_id in self._stored_chips:
            del self._stored_chips[seated.position_id]
            self.journal.rows.delete(Occupancy, seated.position_id)

    def present(self, seated: SeatedPatron) -> SeatedPatron | None:
        """Return the same patron as they are at the table now, perhaps in another seat, or None if they have left."""
        return next((here for here in self.seated_patrons.values() if here.holder == seated.holder), None)

    @cached_property
    def shoe(self) -> ShoeState | None:
        shoe = self.table.shoe_id and fetch_one(
            Shoe, "WHERE tables_shoe.entry_id = %s", self.table.shoe_id, related="rules"
        )
        return ShoeState.load(shoe) if shoe else None

    def reread(self, shoe: Shoe) -> ShoeState:
        """Load a shoe's state afresh, and keep it if it is the shoe under way."""
        state = ShoeState.load(shoe)
        if shoe.pk == self.table.shoe_id:
            self.shoe = state
        return state

    @cached_property
    def hand_in_progress(self) -> HandInProgress | None:
        return fetch_one(HandInProgress, "WHERE table_id = %s", self.table.pk)

    def account_of(self, seated: SeatedPatron, kind: AccountKind) -> OpenAccount:
        return self.journal.account(kind, seated.holder, seated.patron_id)

    @property
    def tray(self) -> OpenAccount:
        return self.account(AccountKind.LOGGED_CHIPS if self.imported else AccountKind.TRAY)

    def tray_of(self, chip_set: ChipSet) -> OpenAccount:
        """Return the account of one set of the tray's chips. `tray` is that of the cash chips."""
        return self.tray if self.imported else self.account(TRAYS[chip_set])

    def in_tray_minor(self, chip_set: ChipSet) -> int:
        """Return what the books put in the tray of one set of chips, without opening an account for it."""
        return self.journal.balance_minor(TRAYS[chip_set])

    def tray_moves(self, other: OpenAccount, amounts: Mapping[ChipSet, int]) -> list[Move]:
        """Return the transfers that put these amounts of each set into the tray, from another account."""
        return [Move(self.tray_of(chip_set), other, amount) for chip_set, amount in amounts.items() if amount]

    @property
    def drop_box(self) -> OpenAccount:
        box_id = self.backdated and self.backdated.stamp.period
        return self.journal.account(AccountKind.DROP_BOX, box_id or self.require_open())

    @property
    def counted_by_id(self) -> int | None:
        return self.backdated.counted_by_id if self.backdated else None

    def stamp(self, *, at: datetime | None = None, day: date | None = None) -> Stamp:
        """Stamp an entry with the table's dealer and box too. Inside `late.as_of`, those of that time."""
        if self.backdated and at is None and day is None:
            return self.backdated.stamp
        actor_id, at, day, shift, _, _ = super().stamp(at=at, day=day)
        box_id = None if self.imported else self.table.box_id
        return Stamp(actor_id, at, day, shift if self.knows_time else "", self.dealer_id, box_id)

    def stamp_under(self, box: Box) -> Stamp:
        """Stamp an entry that is made now and filed with a box, on the box's day and under no dealer."""
        return self.stamp(day=box.day)._replace(period=box.pk, custodian_id=None)

    def set_box(self, box: Box | None) -> None:
        self.change_table(box=box, rated=bool(box and box.is_rated))

    def change_table(self, **state: object) -> None:
        for name, value in state.items():
            setattr(self.table, name, value)
        Table.objects.filter(pk=self.table.pk).update(**state)

    def add_to_day(self, day: date, *, win_minor: int = 0, theo_win: float = 0, drop_minor: int = 0) -> None:
        win, theo, drop = self._day_totals.get(day, (0, 0, 0))
        self._day_totals[day] = win + win_minor, theo + theo_win, drop + drop_minor

    def _collect_state(self) -> None:
        rows = self.journal.rows
        if "seated_patrons" in self.__dict__:
            chips = {position: seated.chips_minor for position, seated in self.seated_patrons.items()}
            changed = dict(chips.items() - self._stored_chips.items())
            newcomers = [self.seated_patrons[position] for position in chips if position not in self._stored_chips]
            occupied = [(new.position_id, self.table.pk, new.holder, changed.pop(new.position_id)) for new in newcomers]
            rows.add(Occupancy, ("position_id", "table_id", "holder", "chips_minor"), occupied)
            rows.update(Occupancy, ("position_id", "chips_minor"), list(changed.items()))
            self._stored_chips = chips
        totals, self._day_totals = [(self.table.pk, day, *sums) for day, sums in self._day_totals.items()], {}
        rows.increase(DayTotals, _TOTALS_FIELDS, totals, key=2)

    def require_open(self) -> int:
        """Refuse a closed table, and return the id of the box that is on it."""
        if self.table.box_id is None:
            raise WrongState("table_not_open", "{table} is not open.", table=self.table)
        return int(self.table.box_id)

    def is_rated(self, box_id: int | None) -> bool:
        if box_id == self.table.box_id:
            return self.table.rated
        return box_id is not None and Box.objects.get(pk=box_id).is_rated

    def require_rated(self, instead: str) -> None:
        """Refuse what only a rated table takes. `instead` says how a table that keys its bets does it."""
        if not self.is_rated(self.stamp().period or self.require_open()):
            raise WrongState("table_not_rated", "{table} keys every bet. {instead}", table=self.table, instead=instead)

    def require_in_tray(
        self,
        amount_minor: int,
        *,
        what: str,
        held_minor: int | None = None,
        box_id: int | None = None,
        chip_set: ChipSet = ChipSet.CASH,
    ) -> None:
        """Refuse an amount above what the tray holds: by default its balance, under the box that is on the table.

        Nobody knows what a rated table's tray holds between counts.
        """
        held_minor = self.tray_of(chip_set).balance_minor if held_minor is None else held_minor
        if amount_minor > held_minor and not self.is_rated(box_id or self.table.box_id):
            money = currency().grouped
            # From the tray, the cage could work out the drop that it must count blind.
            held = f" the {money(held_minor)} that" if May.SEE_PLAY.allows(self.actor) else ""
            text = (
                "{what} of {amount} is more than{held} the books put in the tray. Check the amount, and count the"
                " tray if that figure is wrong."
            )
            if chip_set is ChipSet.ROLLING:
                text = (
                    "{what} of {amount} in rolling chips is more than{held} the books put in the tray. Count the tray"
                    " if that figure is wrong."
                )
            raise AgainstRules("tray_too_low", text, what=what, amount=money(amount_minor), held=held)

    def require_between_hands(self) -> None:
        if self.hand_in_progress:
            raise WrongState("hand_in_progress", "A hand is being dealt; finish or cancel it first.")

    def require_shoe(self) -> ShoeState:
        if self.shoe is None:
            raise WrongState("no_shoe", "{table} has no shoe under way; start one first.", table=self.table)
        return self.shoe


def _unknown(code: str) -> NotFound:
    return NotFound("unknown_table", "There is no table {code}.", code=quoted(code))


def find_table(code: str) -> Table:
    """Find a table by its code, in any letter case."""
    for table in Table.objects.filter(key=lookup_key(code)) if code.isprintable() else ():
        return table
    raise _unknown(code)


def locked_tables() -> QuerySet[Table]:
    # A plain FOR UPDATE would also block inserts that merely refer to the table.
    return Table.objects.select_related("book").select_for_update(no_key=True).order_by("pk")


def _lock(code: str) -> Table:
    clauses = f"WHERE tables_table.key = %s {lock_sql()}"
    if code.isprintable() and (table := fetch_one(Table, clauses, lookup_key(code), related="book")):
        if table.withdrawn:
            raise WrongState("table_withdrawn", "{table} went with the import that created it.", table=table)
        return table
    raise _unknown(code)


@contextmanager
def table_transaction(
    table: Table | str, actor: User | None, *, imported: bool = False, savepoint: bool = True
) -> Iterator[TableTransaction]:
    """Lock a table, given as a row or by its code, for one transaction. Any exception leaves nothing behind.

    A caller whose own transaction ends on any exception needs no `savepoint`.
    """
    with transaction.atomic(savepoint=savepoint):
        locked = _lock(table if isinstance(table, str) else table.code)
        with Journal(locked.book) as journal:
            yield TableTransaction(journal, locked, actor, imported=imported)


@contextmanager
def house_transaction(actor: User | None) -> Iterator[BookTransaction]:
    """Open a transaction in the house's book, for what happens at the cage."""
    with house_journal() as journal:
        yield BookTransaction(journal, actor)


@contextmanager
def book_transaction(book_id: int, actor: User | None, *, imported: bool = False) -> Iterator[BookTransaction]:
    """Open the transaction of the table that keeps this book, or else the house's."""
    table = Table.objects.filter(pk=book_id).first()
    with table_transaction(table, actor, imported=imported) if table else house_transaction(actor) as tx:
        yield tx
