"""Correcting the drop and win of a past day that was brought in."""

from casino.core.errors import WrongState
from casino.core.house import currency
from ledger.models import Entry
from tables.corrections.base import Correctable, Correction, Details
from tables.custody import history
from tables.kinds import EntryKind
from tables.models import PastDay


class PastDayEntry(Correctable):
    void_kind = EntryKind.HISTORY_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.past = PastDay.objects.select_related("table").get(pk=entry.pk)

    def details(self) -> Details:
        return {"drop_minor": self.past.drop_minor, "win_minor": self.past.win_minor}

    def enter(self, fix: Correction, *, drop_minor: int, win_minor: int) -> None:
        table, day = self.past.table, self.past.day
        for amount_minor in (drop_minor, abs(win_minor)):
            currency().check(amount_minor, allow_zero=True)
        if history.days_counted_here([(table.pk, day)]):
            raise history.already_counted(table.code, day)
        if other := table.past_days.standing().filter(day=day).first():
            text = "{day} has been brought in again since, as entry {other}; void or correct that."
            raise WrongState("already_replaced", text, day=day, other=other.pk)
        past = PastDay(table=table, day=day, drop_minor=drop_minor, win_minor=win_minor)
        past.revision = PastDay.next_revision(table=table, day=day)
        stamp, memo = fix.stamp_of(self.entry), history.in_words(past)
        fix.tx.post(EntryKind.HISTORY_BROUGHT_IN, past, stamp=stamp, memo=memo, corrects=self.entry.original_id)
