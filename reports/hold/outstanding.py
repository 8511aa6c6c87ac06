"""What patrons owed in commission, and were owed in refunds, at the end of a day."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from django.db.models import Sum

from casino.core.days import LATEST_DAY, ONE_DAY
from ledger.models import Account, Transfer
from reports.hold import rollups
from reports.hold.scope import By, Key, Scope
from reports.models import BookDay
from tables.kinds import AccountKind
from tables.models import main_cards

BALANCES = ("commission_brought_forward", "commission_outstanding", "commission_refunds_owed")


class Iou(NamedTuple):
    account_id: int
    table_id: int
    patron_id: int | None


def iou_changes(scope: Scope) -> dict[date, list[list[int | None]]]:
    """Return each day's net change to each IOU, in the form that `BookDay.iou_changes` stores."""
    changes: Counter[tuple[date, Iou]] = Counter()
    for side, sign in (("debit", 1), ("credit", -1)):
        moves = Transfer.objects.filter(scope.entries("entry__"), **{f"{side}__kind": AccountKind.COMMISSION_DUE})
        fields = ("entry__gaming_day", side, f"{side}__book", f"{side}__party")
        for day, *iou, total in moves.values_list(*fields).annotate(total=Sum("amount_minor")):
            changes[day, Iou._make(iou)] += sign * total
    by_day: defaultdict[date, list[list[int | None]]] = defaultdict(list)
    for (day, changed), amount in sorted(item for item in changes.items() if item[1]):
        by_day[day].append([*changed, amount])
    return dict(by_day)


class IousInScope:
    """The balances of IOUs on past days.

    They are worked back from today's, so that last night's report costs the same however long the history is.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        ious = Account.objects.filter(scope.on_table("book_id"), kind=AccountKind.COMMISSION_DUE)
        rows = ious.exclude(balance_minor=0).values_list("id", "book", "party", "balance_minor")
        self._now = {Iou._make(row[:3]): row[3] for row in rows}
        self._changes: defaultdict[date, Counter[Iou]] = defaultdict(Counter)
        # A debt may have been paid at any table.
        since = Scope(scope.first, LATEST_DAY)
        stale = rollups.stale_stretches(since)
        self._note(BookDay.objects.filter(since.days(), rollups.not_in(stale)).values_list("day", "iou_changes"))
        for stretch in stale:
            self._note(iou_changes(stretch).items())

    def _note(self, changes: Iterable[tuple[date, list]]) -> None:
        tables = self._scope.table_ids
        for day, listed in changes:
            for account, table_id, patron_id, amount in listed:
                if tables is None or table_id in tables:
                    self._changes[day][Iou(account, table_id, patron_id)] += amount

    def _at_end_of(self, days: list[date]) -> dict[date, dict[Iou, int]]:
        balances, found = dict(self._now), {}
        to_undo = sorted(self._changes)
        for day in sorted(days, reverse=True):
            while to_undo and to_undo[-1] > day:
                for iou, change in self._changes[to_undo.pop()].items():
                    balances[iou] = balances.get(iou, 0) - change
            found[day] = balances = {iou: balance for iou, balance in balances.items() if balance}
            balances = dict(balances)
        return found

    def at_end_of(self, day: date) -> dict[Iou, int]:
        """Return the balance of each IOU that was open at the end of a day in scope, or of the day before it."""
        return self._at_end_of([day])[day]

    def rows(self, by: By | None, days: list[date], groups: Mapping[int, str | None]) -> dict[Key, Counter[str]] | None:
        """Return the `BALANCES` of each row, or of the total if `by` is None. `days` are the rows of a report by day.

        There are none by shift or by dealer, because a debt outlasts both.
        """
        if by in (By.SHIFT, By.DEALER):
            return None

        def key(iou: Iou, day: date) -> Key:
            keys: dict[By | None, Key] = {
                By.TABLE: iou.table_id,
                By.PATRON: people.get(iou.patron_id or 0),
                By.DAY: day,
                By.BET: "banker",
            }
            return keys.get(by, groups.get(iou.table_id))

        spans = [(day, day) for day in days] if by is By.DAY else [(self._scope.first, self._scope.last)]
        balances = self._at_end_of([day for first, last in spans for day in {first - ONE_DAY, last}])
        cards = {iou.patron_id for ious in balances.values() for iou in ious if iou.patron_id}
        people = main_cards(cards if by is By.PATRON else ())
        rows: defaultdict[Key, Counter[str]] = defaultdict(Counter)
        for first, last in spans:
            for iou, balance in balances[first - ONE_DAY].items():
                rows[key(iou, last)]["commission_brought_forward"] += balance
            for iou, balance in balances[last].items():
                figure = "commission_outstanding" if balance > 0 else "commission_refunds_owed"
                rows[key(iou, last)][figure] += abs(balance)
        return dict(rows)
