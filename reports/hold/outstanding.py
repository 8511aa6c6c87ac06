"""What patrons owed in commission, and were owed in refunds, at the end of a day."""

from collections import Counter, defaultdict
from datetime import date

from django.db.models import Sum

from casino.core.days import ONE_DAY
from ledger.models import Account, Transfer
from reports.hold.scope import By, Key, Scope
from tables.kinds import AccountKind

Balances = Counter[str]


class IousInScope:
    """Worked back from today's balances, so that last night costs the same however long the history."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        ious = Account.objects.filter(scope.on_table("book_id"), kind=AccountKind.COMMISSION_DUE)
        # An IOU is known by its account, its table and its patron.
        self._now = {
            row[:3]: row[3] for row in ious.exclude(balance_minor=0).values_list("id", "book", "party", "balance_minor")
        }
        self._changes: defaultdict[date, Counter[tuple[int, int, int | None]]] = defaultdict(Counter)
        for side, sign in (("debit", 1), ("credit", -1)):
            since = Transfer.objects.filter(
                scope.on_table(f"{side}__book_id"),
                entry__gaming_day__gte=scope.first,
                **{f"{side}__kind": AccountKind.COMMISSION_DUE},
            )
            fields = (side, f"{side}__book", f"{side}__party", "entry__gaming_day")
            for account, book, party, day, total in since.values_list(*fields).annotate(total=Sum("amount_minor")):
                self._changes[day][account, book, party] += sign * total

    def _at_end_of(self, days: list[date]) -> dict[date, dict[tuple[int, int, int | None], int]]:
        balances, found = dict(self._now), {}
        to_undo = sorted(self._changes)
        for day in sorted(days, reverse=True):
            while to_undo and to_undo[-1] > day:
                for iou, change in self._changes[to_undo.pop()].items():
                    balances[iou] = balances.get(iou, 0) - change
            found[day] = balances = {iou: balance for iou, balance in balances.items() if balance}
            balances = dict(balances)
        return found

    def rows(self, by: By | None, days: list[date]) -> dict[Key, Balances] | None:
        """None by shift or dealer: a debt outlasts both. `days` are the rows of a report by day."""
        if by in (By.SHIFT, By.DEALER):
            return None
        spans = [(day, day) for day in days] if by is By.DAY else [(self._scope.first, self._scope.last)]
        balances = self._at_end_of([day for first, last in spans for day in {first - ONE_DAY, last}])
        rows: defaultdict[Key, Balances] = defaultdict(Counter)
        for first, last in spans:
            for (_, table_id, patron_id), balance in balances[first - ONE_DAY].items():
                rows[_key(by, table_id, patron_id, last)]["commission_brought_forward"] += balance
            for (_, table_id, patron_id), balance in balances[last].items():
                figure = "commission_outstanding" if balance > 0 else "commission_refunds_owed"
                rows[_key(by, table_id, patron_id, last)][figure] += abs(balance)
        return dict(rows)


def _key(by: By | None, table_id: int, patron_id: int | None, day: date) -> Key:
    keys: dict[By | None, Key] = {None: None, By.TABLE: table_id, By.PATRON: patron_id, By.DAY: day, By.BET: "banker"}
    return keys[by]
