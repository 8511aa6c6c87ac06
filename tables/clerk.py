"""The clerk: whoever is writing in one book, on whose behalf, and when."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from casino.core.days import Days, shift_at
from casino.staff.accounts import require_role
from casino.staff.models import Role, User
from ledger.journal import Journal, Move, OpenAccount, Stamp, lock_house_book
from ledger.models import Book, Record
from tables.kinds import AccountKind, EntryKind


class Clerk:
    """`actor` is None for a command run on the server. `now` is when the next action happens."""

    def __init__(self, book: Book, actor: User | None) -> None:
        self.actor = actor
        self.now = timezone.now()
        self.days = Days()
        self.journal = Journal(book)
        self.last_entry_id: int | None = None

    def account(self, kind: AccountKind) -> OpenAccount:
        return self.journal.account(kind)

    def stamp(self, *, at: datetime | None = None, day: date | None = None) -> Stamp:
        """Who and when for an entry: by default now, on the gaming day of that moment."""
        at = at or self.now
        gaming_day = self.days.named(day) if day else self.days.at(at)
        return Stamp(self.actor.pk if self.actor else None, at, gaming_day.day, shift_at(gaming_day, at))

    def stamp_like(self, original: Stamp) -> Stamp:
        """For a correction: made now, but filed with what it corrects."""
        return original._replace(actor_id=self.actor.pk if self.actor else None, occurred_at=self.now)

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
        """Only a pit boss posts into a signed day, unless the entry is one that the day was still waiting for."""
        stamp = stamp or self.stamp()
        day = self.days.named(stamp.gaming_day)
        # A day that has not ended can only have been signed under a wrong clock.
        if day.signed_off and not completes_day and day.ends_at <= timezone.now():
            self.require_pit_boss(to=f"post into {day.day}, which has been signed off")
        self.days.store(day)
        self.last_entry_id = self.journal.post(
            kind, stamp, moves, record=record, lines=lines, memo=memo, reverses=reverses, corrects=corrects
        )
        return self.last_entry_id

    def flush(self) -> None:
        self.journal.flush()

    def require_pit_boss(self, *, to: str) -> None:
        require_role(self.actor, Role.PIT_BOSS, to=to)


@contextmanager
def house_clerk(actor: User | None) -> Iterator[Clerk]:
    """One transaction in the house's book, for what happens at the cage."""
    with transaction.atomic():
        clerk = Clerk(lock_house_book(), actor)
        yield clerk
        clerk.flush()
