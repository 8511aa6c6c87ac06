"""The steps that every void and correction shares. Each kind of entry adds how it is reversed and entered again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, NoReturn

from django.db.models import Q, QuerySet

from casino.core.days import shift_at
from casino.core.errors import AgainstRules, Malformed, WrongState
from casino.core.text import clean_reason, listed
from casino.staff.roles import May
from ledger.journal import Stamp
from ledger.models import Entry, Record, Transfer, is_void, original_id
from ledger.versions import filed_under, filing, net_moves, reversal
from tables.corrections.debt_history import DebtHistory, places_of_unlinked_hands
from tables.corrections.second_person import require_small_enough
from tables.custody.restating import TrayHistory
from tables.custody.tracking import review_box
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import Box, Position
from tables.patrons.cards import patron_with_card
from tables.play.late import CLOCK_SLACK, require_not_in_future
from tables.premium.draws import redraws_after
from tables.transaction import BookTransaction, TableTransaction, book_transaction

Details = dict[str, Any]


class Corrected(NamedTuple):
    """The result of a void or correction. `entries` is all that was posted, with whatever followed from it."""

    void: Entry | None
    replacement: Entry | None
    entries: list[Entry]


class Correction:
    """One void or correction in progress, in the book that `tx` has locked."""

    def __init__(self, tx: BookTransaction, reason: str) -> None:
        May.CORRECT.require(tx.actor)
        self.tx, self.reason = tx, clean_reason(reason)
        # Boxes and debts that it bears on, beyond those in its own entries.
        self.box_ids: set[int] = set()
        self.debt_ids: set[int] = set()
        self._began = {tx.journal.book.pk: tx.journal.book.last_sequence}

    @property
    def table_tx(self) -> TableTransaction:
        assert isinstance(self.tx, TableTransaction)
        return self.tx

    @contextmanager
    def in_book(self, book_id: int) -> Iterator[BookTransaction]:
        """Continue the correction in another book, such as that of the table at which a debt was paid."""
        first = self.tx
        if book_id == first.journal.book.pk:
            yield first
            return
        with book_transaction(book_id, first.actor) as self.tx:
            self.tx.now = first.now
            self._began.setdefault(book_id, self.tx.journal.book.last_sequence)
            yield self.tx
        self.tx = first
        first.journal.reread_balances()

    def entries(self) -> QuerySet[Entry]:
        newer = (Q(book=book_id, sequence__gt=sequence) for book_id, sequence in self._began.items())
        return Entry.objects.filter(Q(*newer, _connector=Q.OR)).order_by("pk")

    def voiding(self, entry: Entry) -> Details:
        return self.tx.voiding(entry, self.reason, filing(entry))

    def reverse(self, entry: Entry, kind: EntryKind, record: Record | None = None) -> None:
        self.tx.post(kind, record, reversal(net_moves(self.tx.journal, entry)), **self.voiding(entry))

    def stamp_of(self, entry: Entry, at: datetime | None = None) -> Stamp:
        """Stamp a replacement with the original's time, dealer and box, unless `at` gives another time."""
        stamp = self.tx.stamp_like(filing(entry))._replace(occurred_at=at or entry.occurred_at)
        if at in (None, entry.occurred_at):
            return stamp
        day = self.tx.days.at(stamp.occurred_at)
        return stamp._replace(gaming_day=day.day, shift=shift_at(day, stamp.occurred_at))

    def replacing(self, entry: Entry, at: datetime | None = None) -> Details:
        """Return the arguments of `post` that make a new entry the replacement of this one."""
        return {"stamp": self.stamp_of(entry, at), "memo": entry.memo, "corrects": entry.original_id}

    def gain_chips(self, position: Position, amount_minor: int, *, bought: bool = False) -> None:
        """Adjust the estimate of a patron's chips, if the patron is still at the table."""
        for seated in self.table_tx.seated_patrons.values():
            if seated.holder == (position.origin_id or position.pk):
                (seated.buy_chips if bought and amount_minor > 0 else seated.gain_chips)(amount_minor)

    def require_between(self, at: datetime, earliest: Entry | None, latest: Entry | None) -> None:
        """Refuse a time that is in the future, or is not between two entries.

        An entry that is dated in the future or out of order had a wrong clock, and sets no bound.
        """
        require_not_in_future(self.tx, at)
        now = self.tx.now
        low = earliest.occurred_at if earliest and earliest.occurred_at <= now else None
        high = latest.occurred_at if latest and latest.occurred_at >= (low or latest.occurred_at) else None
        for bound, side in (
            (earliest if low and at < low else None, "after"),
            (latest if high and at > high else None, "before"),
        ):
            if bound:
                self._refuse_time(side, bound, bound.occurred_at)

    def require_in_order(self, was: datetime, at: datetime, after: Iterable[Record], before: Iterable[Record]) -> None:
        """Refuse to move an entry back past a record that it depends on, or on past one that depends on it."""
        for record in after if at < was else before:
            bound = record.occurred_at
            if at < was and at + CLOCK_SLACK < bound <= self.tx.now:
                self._refuse_time("after", record.entry, bound)
            if at > was and at - CLOCK_SLACK > bound:
                self._refuse_time("before", record.entry, bound)

    def _refuse_time(self, side: str, other: Entry, its_time: datetime) -> NoReturn:
        raise AgainstRules(
            "time_out_of_order",
            "This came {side} {other}, whose time is {time:%Y-%m-%d %H:%M}. If that time is wrong too, correct it "
            "first.",
            side=side,
            other=named(other),
            time=self.tx.days.local(its_time),
        )

    def require_in_tray(self, entry: Entry, amount_minor: int, *, what: str, chip_set: ChipSet = ChipSet.CASH) -> None:
        """Refuse an amount that the tray did not hold at the entry's time. Reverse the entry first."""
        held_minor = TrayHistory(Box.objects.get(pk=entry.period or 0), chip_set).before(entry.original_id)
        self.table_tx.require_in_tray(
            amount_minor, what=what, held_minor=held_minor, box_id=entry.period, chip_set=chip_set
        )

    def finish(self, debt_kinds: Iterable[AccountKind]) -> None:
        """Work out afresh each count, draw, payment and write-off that came after what has been corrected."""
        for redraw in redraws_after(list(self.entries().values_list("pk", flat=True))):
            with self.in_book(redraw.record.entry.book_id) as tx:
                redraw.post(tx, self.reason)
        made = list(self.entries().values_list("pk", "period", original_id()))
        self.box_ids.update(period for _, period, _ in made if period)
        for box in Box.objects.standing().filter(pk__in=self.box_ids, table=self.tx.journal.book.pk).order_by("pk"):
            review_box(self.table_tx, box, self.reason)
            if box.is_rated and not self.entries().filter(period=box.pk).exists():
                # A count's time divides ratings between two boxes, so the later one's day must be worked out again.
                stamp = self.table_tx.stamp_under(box)
                self.tx.post(EntryKind.RESTATED, stamp=stamp, memo=self.reason, corrects=box.pk)
        for pair in Transfer.objects.filter(entry__in=[pk for pk, _, _ in made]).values_list("debit", "credit"):
            self.debt_ids.update(pair)
        places = {place for _, _, place in made}
        since = min([*places, *places_of_unlinked_hands(places).values()])
        for kind in debt_kinds:
            history = DebtHistory(kind, self.debt_ids, since=since)
            refuse_stranding(history.stranded)
            for change in history.changes():
                with self.in_book(change.entry.book_id) as tx:
                    change.post(tx, self.reason)


def named(entry: Entry) -> str:
    return f"entry {entry.pk} ({entry.kind.replace('_', ' ')})"


def refuse_stranding(entry_ids: Iterable[int]) -> None:
    """Refuse a void that later entries depend on, and name them."""
    if later := list(Entry.objects.filter(pk__among=list(entry_ids)).order_by("pk")):
        raise WrongState(
            "later_entries",
            "Voiding this would leave behind {names}. Correct it instead, or void those first.",
            names=listed(list(map(named, later))),
        ).with_details(entries=[entry.pk for entry in later])


def standing_entries() -> QuerySet[Entry]:
    return Entry.objects.filter(~is_void(), reverses=None)


class Correctable:
    """How one kind of entry is voided and entered again. Each kind subclasses this."""

    void_kind: ClassVar[EntryKind]
    # The kinds of debt whose payments and write-offs may depend on it.
    debt_kinds: tuple[AccountKind, ...] = ()
    # What a request may say about the correction itself.
    options: ClassVar[tuple[str, ...]] = ()
    # Where its void cannot be taken back: what to do instead.
    instead_of_restoring = ""
    # Whether its patron can be one with no card.
    allows_unknown_patron = False

    def __init__(self, entry: Entry) -> None:
        self.entry = entry

    def details(self) -> Details:
        """Return each value that can be corrected, as it stands."""
        raise NotImplementedError

    def resolve(self, fix: Correction, changes: Details) -> Details:
        """Return the details with these changes made, in the form in which `details` gives them."""
        return self.details() | changes

    def reverse(self, fix: Correction) -> None:
        fix.reverse(self.entry, self.void_kind)

    def enter(self, fix: Correction, *args: Any, **details: Any) -> None:
        """Post the replacement."""
        raise NotImplementedError

    def remove(self, fix: Correction) -> None:
        """Void the entry with no replacement."""
        self.reverse(fix)

    def replace(self, fix: Correction, *args: Any, **details: Any) -> None:
        self.reverse(fix)
        self.enter(fix, **details)

    def neighbours(self) -> tuple[Entry | None, Entry | None]:
        """Return the tray counts just before and just after the entry."""
        box = Box.objects.filter(pk=self.entry.period or 0).first()
        if box is None:
            return None, None
        tray, place = TrayHistory(box), self.place_among_counts()
        counts = [count.entry for count in (tray.opener, *tray.counts)]
        later = (count for count in counts if count.original_id >= place)
        return [count for count in counts if count.original_id < place][-1], next(later, None)

    def place_among_counts(self) -> int:
        """Return the id by which the entry is ordered among counts: after lower ids, and before the rest."""
        return self.entry.original_id

    def comes_after(self) -> Iterable[Record]:
        """Return the records that the entry depends on, such as a buy-in's seating. None of them may be void."""
        return ()

    def comes_before(self) -> Iterable[Record]:
        """Return the records that the entry cannot be later than, such as the patron's leaving."""
        return ()

    def is_void(self) -> bool:
        return Entry.objects.filter(reverses=self.entry).exists()

    def standing_version(self) -> Entry | None:
        versions = filed_under(self.entry.original_id).filter(kind=self.entry.kind)
        return versions.filter(~is_void()).first()

    def require_standing(self) -> None:
        if self.is_void():
            now = self.standing_version()
            hint = f"Entry {now.pk} replaced it." if now else "To enter it again, correct its void or take that back."
            raise WrongState("already_void", "Entry {entry} is already void. {hint}", entry=self.entry.pk, hint=hint)

    def void(self, tx: BookTransaction, reason: str, **options: Any) -> Corrected:
        fix = self._begin(tx, reason, options, takes=())
        self.require_standing()
        self.remove(fix)
        return self._finish(fix)

    def correct(self, tx: BookTransaction, reason: str, **changes: Any) -> Corrected:
        fix = self._begin(tx, reason, changes, takes=self.details())
        self.require_standing()
        details = self._checked(fix, changes)
        if self._changes_nothing(fix, details):
            raise AgainstRules("nothing_to_correct", "That is what the entry already says.")
        self.replace(fix, **details)
        return self._finish(fix)

    def restore(self, tx: BookTransaction, void: Entry, reason: str, **changes: Any) -> Corrected:
        """Take back the entry's void, and enter the entry again with any changes."""
        fix = self._begin(tx, reason, changes, takes=self.details())
        if now := self.standing_version():
            raise WrongState("already_replaced", "Entry {now} stands in its place; void or correct that.", now=now.pk)
        if self.instead_of_restoring:
            raise AgainstRules(
                "entry_final",
                "This void cannot be taken back. {instead_of_restoring}",
                instead_of_restoring=self.instead_of_restoring,
            )
        if last := filed_under(self.entry.original_id).filter(kind=void.kind, pk__gt=void.pk).last():
            raise WrongState("already_replaced", "It has been voided again since, by entry {last}.", last=last.pk)
        if self.entry.period and not Box.objects.standing().filter(pk=self.entry.period).exists():
            raise WrongState("box_void", "The count that began its box has been voided, so enter it afresh.")
        if gone := Entry.objects.filter(is_void(), pk__in=[record.pk for record in self.comes_after()]).first():
            raise WrongState(
                "earlier_entry_void", "It depends on {gone}, which is void, so enter it afresh.", gone=named(gone)
            )
        details = self._checked(fix, changes)
        tx.post(EntryKind.VOID_TAKEN_BACK, **fix.voiding(void))
        self.enter(fix, **details)
        return self._finish(fix)

    def _begin(self, tx: BookTransaction, reason: str, given: Details, *, takes: Iterable[str]) -> Correction:
        fix, known = Correction(tx, reason), [*takes, *self.options]
        if unknown := [name.removesuffix("_minor") for name in given if name not in known]:
            fields = ", ".join(name.removesuffix("_minor") for name in ("reason", *known))
            raise Malformed(
                "invalid_request",
                "{unknown} does not apply to {entry}; it takes {fields}.",
                unknown=unknown[0],
                entry=named(self.entry),
                fields=fields,
            )
        if (
            "chips" in given
            and given["chips"] is not None
            and isinstance(given["chips"], str) != ("chips" in self.options)
        ):
            wanted = "what became of them" if "chips" in self.options else 'how many of each, like {"100": 200}'
            raise Malformed(
                "invalid_request", "chips: for {entry}, say {wanted}.", entry=named(self.entry), wanted=wanted
            )
        if given.get("patron", "") is None and not self.allows_unknown_patron:
            raise AgainstRules("patron_unknown", "Credit needs a patron with a card.")
        for name in given.keys() & set(self.options):
            setattr(self, name, given.pop(name))
        return fix

    def _checked(self, fix: Correction, changes: Details) -> Details:
        if (at := changes.get("occurred_at")) and at != self.details()["occurred_at"]:
            fix.require_between(at, *self.neighbours())
            fix.require_in_order(self.details()["occurred_at"], at, self.comes_after(), self.comes_before())
        return self.resolve(fix, changes)

    def _changes_nothing(self, fix: Correction, details: Details) -> bool:
        return details == self.resolve(fix, {})

    def _finish(self, fix: Correction) -> Corrected:
        fix.finish(self.debt_kinds)
        require_small_enough(fix.entries(), fix.tx.actor)
        entries, now = list(fix.entries()), self.standing_version()
        void = next((entry for entry in entries if entry.reverses_id), None)
        return Corrected(void, now if now in entries else None, entries)


class FollowsAPatron(Correctable):
    """An entry that follows another record to a new patron, until a correction of its own says whose it is."""

    patron_corrected: bool
    _confirms_patron = False

    def has_patron_from_another_record(self) -> bool:
        raise NotImplementedError

    def _checked(self, fix: Correction, changes: Details) -> Details:
        details = super()._checked(fix, changes)
        if "patron" in changes and not self.patron_corrected:
            # A patron who is only repeated beside other changes has not been checked.
            self._confirms_patron = len(changes) == 1 and self.has_patron_from_another_record()
            self.patron_corrected = self._confirms_patron or details["patron"] != self.details()["patron"]
        return details

    def _changes_nothing(self, fix: Correction, details: Details) -> bool:
        return not self._confirms_patron and super()._changes_nothing(fix, details)


class OfAnyPatron(Correctable):
    """An entry whose patron may have no card, or a card that the correction brings in for the first time."""

    allows_unknown_patron = True

    def resolve(self, fix: Correction, changes: Details) -> Details:
        details = super().resolve(fix, changes)
        return details | {"patron": details["patron"] and patron_with_card(details["patron"], fix.tx.journal).card}


def refuse_as_final(entry: Entry, instead: str) -> NoReturn:
    raise AgainstRules(
        "entry_final",
        "{entry} cannot be voided or corrected. {instead}",
        entry=named(entry).capitalize(),
        instead=instead,
    )
